"""Splats: what a blended look leaves on the picture for one particle, as graph code.

A splat shader writes one graph from the particle to the pixel. What does not depend on `PIXEL` runs
once per particle, as a vertex shader would. The rest runs per pixel, as a fragment shader would,
inside the look's own painter.
"""

from collections.abc import Callable, Hashable
from functools import reduce
from typing import TYPE_CHECKING, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from motes.backend.blocks import struct
from motes.backend.functions.requests import Buffer
from motes.base.errors import EffectError
from motes.engine.view import EmitterView
from motes.formula import library as f
from motes.formula.colors import to_linear
from motes.formula.graph import Node, column, uniform
from motes.formula.scope import Scope
from motes.formula.vectors import Vec, uniform_vector
from motes.model.looks import Look
from motes.raster.appearance import is_additive, multiplies
from motes.raster.projection import Projector
from motes.raster.tasks import FrameState, Task
from motes.runtime.linker import NamedTable

if TYPE_CHECKING:
    from motes.raster.lighting.shading import Shading

LookType = TypeVar("LookType", bound=Look, covariant=True)

PIXEL = f.vec(column("x"), column("y"))
_BRIGHTEST, _BRIGHTEST_COLOR = 1e6, 100.0
_GAUSS_LEGENDRE = {
    0.04691: 0.118463,
    0.230765: 0.239314,
    0.5: 0.284446,
    0.769235: 0.239314,
    0.95309: 0.118463,
}
"""When a moving splat is shaded, within the time that it covers the pixel, and the weights."""


class Paint(NamedTuple):
    """A pixel's premultiplied colour and alpha."""

    light: Vec
    alpha: Node

    def plus(self, other: "Paint") -> "Paint":
        return Paint(self.light + other.light, self.alpha + other.alpha)

    def mix(self, other: "Paint", share: Node) -> "Paint":
        return Paint(f.mix(self.light, other.light, share), f.mix(self.alpha, other.alpha, share))

    def tinted(self, other: "Paint") -> "Paint":
        return Paint(self.light * other.light, self.alpha * other.alpha)

    def times(self, share: Node | float) -> "Paint":
        return Paint(self.light * share, self.alpha * share)


class RenderState(NamedTuple):
    """What every splat shader must know of the frame. Equal states make equal graphs."""

    projector: Projector
    is_linear: bool
    is_blurred: bool
    shading: "Shading | None"
    """Only if some look is `lit`."""
    is_pixelated: bool = False
    has_lens: bool = False

    def blur_at(self, depth: Node) -> Node | None:
        """The radius in pixels of the disc into which the lens spreads a point, if there is one."""
        return abs(self.projector.blur_at(depth)) if self.has_lens else None

    def light_of(self, color: Vec) -> Vec:
        """A colour, in the terms in which the film blends."""
        return Vec(to_linear(color) if self.is_linear else color)

    def paint_of(self, look: Look, p: Scope) -> Paint:
        """What a look's `color`, `opacity` and `intensity` come to."""
        color = p(look.color)
        alpha = f.clamp(p(look.opacity) * color.alpha)
        strength = alpha * f.clamp(p(look.intensity), 0.0, _BRIGHTEST)
        return Paint(self.light_of(f.clamp(color, 0.0, _BRIGHTEST_COLOR)) * strength, alpha)

    def motion_of(self, in_view: Vec, velocity: Vec) -> Vec | None:
        """The pixels by which a point moves while the shutter is open, with the camera's part."""
        if not self.is_blurred:
            return None
        rows = [uniform_vector(f"shutter.drift.{n}", 4) for n in range(3)]
        drift = Vec(f.dot(row, f.vec(in_view, 1.0)) for row in rows)
        way = self.projector.direction_to_view(velocity) * uniform("shutter.seconds")
        return self.projector.pixel_velocity(in_view, way + drift)


class Footprint(NamedTuple):
    """An ellipse or a rectangle, in pixels, outside which a splat is clear.

    `across` is the direction of its first radius, or None if it is upright. `motion` is how far it
    moves while the shutter is open.
    """

    center: Vec
    radii: Vec
    is_round: bool
    across: Vec | None = None
    motion: Vec | None = None

    def to_local(self, offset: Vec, scale: Vec) -> Vec:
        """An offset on the screen, along its own axes and multiplied by `scale`."""
        if self.across is None:
            return offset * scale
        return f.vec(f.dot(offset, self.across * scale.x), f.cross(self.across * scale.y, offset))

    def to_screen(self, local: Vec) -> Vec:
        """Turns a vector from its own axes to the screen's."""
        return local if self.across is None else rotated(local, self.across)

    def extent_along(self, direction: Vec) -> Node:
        """The support function: the greatest dot product of the direction with an offset inside."""
        parts = f.abs(self.to_local(direction, self.radii))
        is_plain = not self.is_round or any(part.equals(0) for part in parts)
        extent = parts.x + parts.y if is_plain else f.length(parts)
        return extent if self.motion is None else extent + abs(f.dot(self.motion, direction)) * 0.5

    def major_axis(self) -> Vec | None:
        """The direction in which it is longest, if that may be slanted."""
        if self.across is None:
            return self.motion
        down = f.vec(-self.across.y, self.across.x)
        axis = f.where(self.radii.x > self.radii.y, self.across * self.radii.x, down * self.radii.y)
        if self.motion is None:
            return axis
        return f.where(f.dot(self.motion, self.motion) > 4 * f.dot(axis, axis), self.motion, axis)

    def motion_blurred(self, shade: Callable[[Vec], Paint], radii: Vec | None = None) -> Paint:
        """The pixel's paint, averaged over the time for which the shutter is open.

        `shade` takes a place along the footprint's own axes, in units of the radii.
        """
        scale = 1 / (radii or self.radii)
        offset = self.to_local(PIXEL - self.center, scale)
        if self.motion is None:
            return shade(offset)
        # It is never quite at rest, so that it can be divided by.
        way = self.to_local(self.motion, scale) + 1e-5
        crossing = _through_disc if self.is_round else _through_square
        shrunk = 1 / (scale * self.radii)
        enters, leaves = crossing(offset * shrunk, way * shrunk)
        enters = f.clamp(enters, -0.5, 0.5)
        lasts = f.clamp(leaves, enters, 0.5) - enters
        paints = [
            shade(offset - way * (enters + lasts * moment)).times(weight)
            for moment, weight in _GAUSS_LEGENDRE.items()
        ]
        return reduce(Paint.plus, paints).times(lasts)


def rotated(vector: Vec, rotation: Vec) -> Vec:
    """Rotates a vector clockwise. `rotation` is the cosine and sine of the angle."""
    return rotation * vector.x + f.vec(-rotation.y, rotation.x) * vector.y


def _through_disc(point: Vec, way: Vec) -> tuple[Node, Node]:
    """The times between which `point - time * way` is within the unit circle."""
    slowness = 1 / f.length(way)
    direction = way * slowness
    aside, middle = f.cross(direction, point), f.dot(direction, point) * slowness
    half = f.sqrt(f.max(1 - aside * aside, 0.0)) * slowness
    return middle - half, middle + half


def _through_square(point: Vec, way: Vec) -> tuple[Node, Node]:
    middle, half = point * (1 / way), f.abs(1 / way)
    return f.max(*(middle - half)), f.min(*(middle + half))


class Splat(NamedTuple):
    """The graph of one splat: where it lies, and the colour that it gives a pixel."""

    footprint: Footprint
    paint: Paint
    """The colour that it gives the pixel at `PIXEL`."""
    depth: Node
    size: Node
    """Its diameter in the world."""
    strength: Node | float = 1.0
    """Where this is zero, the splat would not show and is skipped."""
    fade: tuple[Node | float, Node | float] | None = None
    """How far behind its depth a solid is where the splat begins to show, and where it is whole.
    By default it fades over about half of its size."""
    is_smooth: Node | None = None
    """Where this holds, it need only be shaded every few pixels."""
    pixel_depth: Node | None = None
    """Its depth at `PIXEL`, if it is slanted. `depth` must then be its greatest."""


@struct
class SplatPieces(Task):
    """Counts the splats of a look that has several for a particle, and fills their tables."""

    emitter: int
    count: int = 0
    needs_particles: bool = True
    """If so, it need not run while there are none."""
    texels: Buffer | None = None
    """Those of a look that makes them anew for each frame."""
    texel_count: int = 0

    def named_tables(self) -> list[NamedTable]:
        """What the look's graph looks up."""
        raise NotImplementedError


class SplatShader(Generic[LookType]):
    """The maker of one look's splats. A subclass names the kind of look that it `draws`."""

    draws: ClassVar[type[Look]]
    _by_look: ClassVar[dict[type, type["SplatShader[Look]"]]] = {}

    def __init_subclass__(cls) -> None:
        if "draws" in vars(cls):
            SplatShader._by_look[cls.draws] = cls

    @classmethod
    def of(cls, look: Look) -> "SplatShader[Look]":
        for kind in type(look).__mro__:
            if kind in cls._by_look:
                return cls._by_look[kind](look)
        raise EffectError(f"no SplatShader draws a {type(look).__name__}.", look.path)

    def __init__(self, look: LookType) -> None:
        self.look, self.is_additive = look, is_additive(look)
        self.multiplies = multiplies(look)
        self.is_lit: bool = getattr(look, "lit", False)

    def splat(self, p: Scope, state: RenderState) -> Splat:
        """Builds the graph of a particle's splat."""
        raise NotImplementedError

    def is_alive(self, p: Scope) -> Node:
        """Graph code for whether a splat has anything to show."""
        return p.alive

    def pieces(self, frame: FrameState, emitter: EmitterView) -> "SplatPieces | None":
        """What counts a frame's splats, unless each particle has one."""
        return None

    @property
    def tables(self) -> dict[str, np.ndarray]:
        """Constant arrays that its graph looks up for each splat."""
        return {}

    def per_splat(self, node: Node) -> Node | None:
        """Replaces a node of the particle's graph, where a particle has several splats."""
        return None

    @property
    def structure(self) -> Hashable:
        """What its graph depends on, beside the effect's description."""
        return None

    @property
    def texels(self) -> np.ndarray | None:
        """The table of that name, which its painter may read."""
        return None


def strength_of(paint: Paint, only_adds: bool) -> Node:
    """A number that is zero only where the paint changes nothing."""
    light = sum(paint.light[1:], paint.light.x)
    return light if only_adds else light + paint.alpha
