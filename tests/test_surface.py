"""What users may rely on is listed in surface.txt. A line there may be added, and never removed.

After adding to the interface, run `python tests/test_surface.py` and read the difference.
"""

import inspect
import re
from pathlib import Path
from types import ModuleType

from typer.main import get_command

import motes as m
from motes.app.cli.commands import app
from motes.engine.events import ParticleEvent
from motes.formats import web
from motes.formats.exporters import EXPORTERS
from motes.formats.pictures import WRITERS
from motes.formula.graph import constant
from motes.formula.parser import FUNCTIONS
from motes.formula.scope import BUILT_INS, GAS_VARIABLES
from motes.formula.sound import sound_variables
from motes.model import gallery, presets
from motes.model.description import Description, fields_of

LISTED = Path(__file__).with_name("surface.txt")


def arguments(function):
    signature = inspect.signature(function)
    bare = [
        each.replace(annotation=each.empty)
        for each in signature.parameters.values()
        if each.name != "self"
    ]
    return str(inspect.Signature(bare))


def public(names):
    return sorted(name for name in names if not name.startswith("_"))


def lines_of_class(name, cls):
    if issubclass(cls, Warning):
        yield name
        return
    yield name + arguments(cls)
    if issubclass(cls, Description):
        for field in fields_of(cls).values():
            yield from (f'{name}.{field.name} = "{word}"' for word in field.type.words)
        members = set(dir(object.__new__(cls))) - {*fields_of(cls), "replace"}
    else:
        members = vars(cls)
    for member in public(members):
        value = getattr(cls, member)
        yield f"{name}.{member}{arguments(value) if callable(value) else ''}"


def lines_of_module(module):
    for short in public(dir(module)):
        name, value = f"{module.__name__}.{short}", getattr(module, short)
        if isinstance(value, ModuleType):
            yield from lines_of_module(value)
        elif isinstance(value, type):
            yield from lines_of_class(name, value)
        else:
            yield name + (arguments(value) if callable(value) else "")


def lines_of_command(name, command):
    for each in command.params:
        is_flag = each.param_type_name == "option"
        spelling = " ".join(each.opts) if is_flag else each.metavar
        yield f"{name} {spelling}" + (" (required)" if each.required else f" = {each.default!r}")
    for word, subcommand in getattr(command, "commands", {}).items():
        yield f"{name} {word}"
        yield from lines_of_command(f"{name} {word}", subcommand)


def lines_of_formulas():
    sound = sound_variables(constant(0), constant(0), 99)
    yield from (
        f"variable {name}" for name in (*sorted(BUILT_INS), "along", *GAS_VARIABLES, *sound)
    )
    yield from (f"function {name}" for name in sorted(FUNCTIONS))


def lines_of_element():
    """The members of <motes-effect>, and the attributes that the player asks it for."""
    player = Path(web.__file__).with_name("player")
    element = (player / "element.mjs").read_text("utf-8").partition("class MotesEffect")[2]
    members = re.findall(r"^  (?:get )?([a-z]\w*)(?:\(| = )", element, re.MULTILINE)
    yield from (f"<motes-effect>.{x}" for x in sorted({*members}) if not x.endswith("Callback"))
    source = "".join(file.read_text("utf-8") for file in player.glob("*.mjs"))
    asked = re.findall(r'(?:(?:get|has)Attribute\("|:not\(\[)(\w+)', source)
    yield from (f"<motes-effect {name}>" for name in sorted({*asked}))


def surface():
    snapshot = m.Simulation(m.Effect(m.Emitter()))["particles"]
    return [
        *lines_of_module(m),
        *(f"particles.{name}" for name in public(dir(snapshot))),
        *(f"event.{name}" for name in ParticleEvent._fields),
        *lines_of_formulas(),
        *lines_of_command("motes", get_command(app)),
        *(f"render {suffix}" for suffix in WRITERS),
        *(f"export {suffix}" for suffix in (*EXPORTERS, *web.SUFFIXES)),
        *lines_of_element(),
        *(f"gallery {name}" for name in gallery.names()),
        *(f"preset {name}" for name in presets.names()),
    ]


def test_the_public_surface_is_as_listed():
    assert surface() == LISTED.read_text("utf-8").splitlines()


if __name__ == "__main__":
    LISTED.write_text("\n".join(surface()) + "\n", "utf-8")
