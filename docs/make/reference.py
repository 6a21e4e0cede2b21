"""Writes docs/reference.md from the classes, so that it cannot fall behind them."""

from collections.abc import Iterator
from pathlib import Path

import motes as m
from motes.model import presets
from motes.model.contacts import Contact
from motes.model.description import REQUIRED, Description, FieldInfo, fields_of, members, type_name
from motes.model.fields import Varying
from motes.model.forces import Force
from motes.model.looks import Look
from motes.model.scene import Light
from motes.model.schema import help_of, help_of_fields
from motes.model.shapes import Shape
from motes.model.toml_writing import inline
from motes.model.wording import with_commas

PAGE = Path(__file__).parents[1] / "reference.md"

INTRODUCTION = """\
# Reference

<!-- Written by docs/make/reference.py. Edit the docstrings of the classes instead. -->

TOML keys and Python arguments are the same words, and `type = "drag"` is `m.Drag`. A heading shows
the arguments that Python takes without names. Times are in seconds and angles in degrees. `meter`
is 1 in 3D and 100 pixels on a canvas.

A field that takes a number, vector or colour takes any [form of value](formulas.md), unless it
says "constant" or "whole". `motes schema` prints the same facts as JSON Schema, for editors.

Every class here is immutable, compares by value, pickles, and prints as the code that makes it.
Its fields are its attributes, and `x.replace(**fields)` gives a changed copy. Any other member that
this page does not name serves the engine, and may change."""

NOTES = {
    m.Effect: """\
| Member | Meaning |
|---|---|
| `save(path)` | Writes it as TOML, which `m.load(path)` reads. |
| `dimensions` | 3, or 2 on a canvas. |
| `meter` | 1, or 100 on a canvas. |
| `file` | The path that it was loaded from, or `None`. |""",
    presets.Preset: 'In Python it is `m.preset("fire", scale=2, ...)`, which gives an `Emitter`.',
}

MISTAKES = """\
## Mistakes

A mistake in an effect, in a file that it names, or in an argument raises `m.EffectError`, which is
a `ValueError`. It prints as `file:line: path: message`, and has those four as attributes. A `file`
or `line` that is not known is `None`, and a `path` is empty.

Spelling, ranges and names are checked when an effect is made. The types in its formulas and the
files that it names are checked when it first runs or is drawn, or by `motes check`.

What works, but probably not as you meant, gives an `m.EffectWarning` through Python's `warnings`:
a render that shows no particles, or an imported setting that has no match."""

CHAPTERS: dict[str, list[type[Description]] | type[Description]] = {
    "Effects": [m.Effect, m.Param, m.Camera, m.Film, m.Gradient, m.Object],
    "Emitters": [m.Emitter, m.Burst, presets.Preset],
    "Values": Varying,
    "Shapes": Shape,
    "Forces": Force,
    "Contacts": Contact,
    "Rules": [m.Rule, m.Script],
    "Looks": Look,
    "Lights": Light,
}


def page() -> str:
    contents = [
        f"| [{title}](#{title.lower()}) | {', '.join(f'`{c.__name__}`' for c in _classes(title))} |"
        for title in CHAPTERS
    ]
    blocks = [INTRODUCTION, "\n".join(["| Chapter | Classes |", "|---|---|", *contents])]
    blocks += [block for title in CHAPTERS for block in _chapter(title)]
    return "\n\n".join([*blocks, MISTAKES]) + "\n"


def _classes(title: str) -> list[type[Description]]:
    chapter = CHAPTERS[title]
    if isinstance(chapter, list):
        return chapter
    ours = [cls for cls in members(chapter).values() if cls.__module__.startswith("motes.")]
    return sorted(ours, key=type_name)


def _chapter(title: str) -> Iterator[str]:
    yield f"## {title}"
    family, shared = CHAPTERS[title], []
    if not isinstance(family, list):
        yield help_of(family)
        shared = _rows(family)
    if shared:
        yield from ("They all have these fields.", _table(shared))
    for cls in _classes(title):
        positional = [name for name, field in fields_of(cls).items() if field.positional]
        yield f"### {cls.__name__}" + (f"({', '.join(positional)})" if positional else "")
        yield help_of(cls)
        if rows := [row for row in _rows(cls) if row not in shared]:
            yield _table(rows)
        if cls in NOTES:
            yield NOTES[cls]


def _rows(cls: type[Description]) -> list[tuple[str, ...]]:
    helps = help_of_fields(cls)
    return [
        (f"`{name}`", field.type.wording + _bounds(field), _default(field), helps.get(name, ""))
        for name, field in fields_of(cls).items()
    ]


def _bounds(field: FieldInfo) -> str:
    facts = field.type.schema()
    words = {"minimum": "from", "exclusiveMinimum": "above", "maximum": "up to"}
    bounds = [f"{word} {with_commas(facts[key])}" for key, word in words.items() if key in facts]
    return f", {' '.join(bounds)}" if bounds else ""


def _default(field: FieldInfo) -> str:
    if field.default is REQUIRED:
        return "required"
    written = None if field.default is None else field.type.write(field.default)
    return "" if written in (None, [], {}, "") else f"`{inline(written)}`"


def _table(rows: list[tuple[str, ...]]) -> str:
    lines = [" | ".join(" ".join(cell.replace("|", r"\|").split()) for cell in row) for row in rows]
    heading = ["| Field | Takes | Default | Meaning |", "|---|---|---|---|"]
    return "\n".join(heading + [f"| {line} |" for line in lines])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
