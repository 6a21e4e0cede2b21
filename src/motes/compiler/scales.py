"""`Emitter.scale`, as looks see it: two factors, for a particle's width and its height."""

from motes.formula import library as f
from motes.formula.graph import Node
from motes.formula.scope import Scope, bound
from motes.formula.vectors import Value, Vec
from motes.model.effect import Effect
from motes.model.emitter import Emitter
from motes.model.looks import Look, Sprite
from motes.model.scene import Object

VARIABLE = "particle.scale"
"""The scale's name in a scope. Only particles that may be scaled have one."""


def is_scalable(thing: Emitter | Object) -> bool:
    """Whether a bound emitter or object states a scale, and so has a track for one."""
    return bound(thing.scale).value != 1


def with_stated_scale(effect: Effect, name: str) -> Effect:
    """An effect that behaves the same, in which that emitter or object `is_scalable`."""
    group = "emitters" if name in effect.emitters else "objects"
    things = getattr(effect, group)
    stated = things[name].replace(scale=(1.0,) * effect.dimensions)
    return effect.replace(**{group: {**things, name: stated}})


def particle_scale(own: Value, mount: Value | None = None) -> Vec:
    """From an emitter's scale, and that of the object that it rides on, which only mirrors."""
    x, y, *depth = own if isinstance(own, Vec) else (own, own)
    scale = f.vec(f.sign(x) * f.sqrt(abs(x * depth[0])) if depth else x, y)
    if mount is None:
        return scale
    return scale * signs_of(Vec(mount[:2] if isinstance(mount, Vec) else (mount, mount)))


def signs_of(scale: Vec) -> Vec:
    return Vec(f.where(part < 0, -1.0, 1.0) for part in scale)


def mean_factor(scale: Vec, dimensions: int) -> Node:
    """The even scale that changes an area, or in 3D a volume, by as much."""
    width, height = f.abs(scale)
    return f.sqrt(width * height) if dimensions == 2 else f.pow(width * width * height, 1 / 3)


def scaled_size(p: Scope, look: Look) -> Value:
    """A look's `size`, times the particle's scale. Only a sprite's sides can differ."""
    size, scale = p(look.size), p.variables.get(VARIABLE)
    if not isinstance(scale, Vec):
        return size
    return size * (f.abs(scale) if isinstance(look, Sprite) else mean_factor(scale, p.dimensions))


def scaled_diameter(p: Scope, look: Look) -> Node:
    """The `scaled_size` as one number."""
    size = scaled_size(p, look)
    return f.sqrt(size.x * size.y) if isinstance(size, Vec) else size
