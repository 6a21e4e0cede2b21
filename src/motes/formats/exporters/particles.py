"""What exporters read of the particles, and the space that they write in.

That space is in metres, right-handed, with y up. A canvas stands in it at z = 0, facing +z, with
its bottom left corner at the origin.
"""

import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from motes.base.errors import EffectWarning
from motes.compiler.scales import scaled_size
from motes.engine.view import EmitterView, View
from motes.formats.exporters.exporter import Arrays
from motes.formula import library as f
from motes.formula.colors import to_linear
from motes.formula.graph import Node
from motes.formula.scope import Scope
from motes.formula.vectors import Color, Vec
from motes.model.description import bind
from motes.model.effect import Effect
from motes.model.looks import Look, Model, Pyro, Sprite
from motes.raster.appearance import opacity_of

Columns = dict[str, Node | Vec]
"""The graph of each value that is exported of a particle."""

_PLAIN_LOOK = bind(Sprite())


def space_from_world(effect: Effect) -> np.ndarray:
    """The (3, 4) matrix from the effect's world to the exporters' space."""
    if effect.canvas is None:
        return np.eye(3, 4)
    return np.array([(1, 0, 0, 0), (0, -1, 0, effect.canvas[1]), (0, 0, -1, 0)]) / effect.meter


def looks_of(emitter: EmitterView) -> Sequence[Look]:
    """An emitter's looks. Particles that are not drawn get a plain one, for size and colour."""
    looks = emitter.emitter.look or (_PLAIN_LOOK,)
    return [_PLAIN_LOOK if isinstance(look, Pyro) else look for look in looks]


def warn_of_gas(view: View) -> None:
    """Warns of each `Pyro` look, for a format that holds only the particles."""
    for look in (x for each in view.emitters for x in each.emitter.look if isinstance(x, Pyro)):
        message = (
            f"{look.path}: this format has the particles, but not their gas. Export that to .vdb."
        )
        warnings.warn(message, EffectWarning, stacklevel=2)


def in_space(p: Scope, effect: Effect) -> Columns:
    """The position and velocity, in the exporters' space."""
    if effect.canvas is None:
        return {"position": p.position, "velocity": p.velocity}
    (x, y), (vx, vy) = p.position, p.velocity
    return {
        "position": f.vec(x, effect.canvas[1] - y, 0.0) / p.meter,
        "velocity": f.vec(vx, -vy, 0.0) / p.meter,
    }


def appearance(p: Scope, look: Look) -> Columns:
    """`size` is a diameter in the effect's units, and `color` is sRGB."""
    p = look.at_middle(p)
    size, color = scaled_size(p, look), p(look.color)
    if isinstance(look, Model):
        size = size * float(min(np.ptp(look.shape.extent(p.dimensions), axis=0).max(), 1e6))
    return {
        "size": f.max(size[0] if isinstance(size, Vec) else size, 0.0),
        "color": f.max(Vec(color), 0.0),
        "opacity": opacity_of(p, look),
        "intensity": f.max(p(look.intensity), 0.0),
    }


def physical_appearance(p: Scope, look: Look) -> Columns:
    """As `appearance`, in metres and linear light."""
    seen = appearance(p, look)
    return seen | {
        "size": seen["size"] / p.meter,
        "color": Vec(to_linear(Color(f.vec(seen["color"])))),
    }


def attributes_of(p: Scope, emitter: EmitterView) -> Columns:
    """The emitter's own attributes, each as `attribute.<name>`."""
    values = {f"attribute.{name}": p.variable(name) for name in emitter.emitter.attributes}
    return {name: Vec(v) if isinstance(v, Color) else v for name, v in values.items()}


def captured(view: View, key: str, build: Callable[[EmitterView, Scope], Columns]) -> Arrays:
    """For the nth emitter, its `id` and each value that `build` names, as `<n>/<name>`."""
    arrays: Arrays = {}
    for n, emitter in enumerate(view.emitters):
        values = emitter.evaluate(key, partial(build, emitter))
        arrays |= prefixed(n, {"id": emitter.ids(), **values})
    return arrays


def prefixed(prefix: object, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def part_of(arrays: Arrays, prefix: object) -> Arrays:
    """Undoes `prefixed`."""
    start = f"{prefix}/"
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}


def identifiers(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """The names in ASCII letters, digits and underscores, all different even in any case."""
    used, found = {name.lower() for name in taken}, []
    for name in names:
        unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
        word = re.sub(r"[^A-Za-z0-9_]|^(?=[0-9])", "_", unaccented)[:60] or "_"
        while word.lower() in used:
            word += "_"
        used.add(word.lower())
        found.append(word)
    return found
