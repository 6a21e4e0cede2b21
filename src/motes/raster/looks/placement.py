"""Where a sprite lies on the picture: facing the camera, or in a plane of the world."""

import math
from collections.abc import Callable
from typing import NamedTuple

from motes.compiler import scales
from motes.compiler.headings import heading_of
from motes.formula import library as f
from motes.formula.graph import Node, as_node
from motes.formula.rotations import cos_sin
from motes.formula.scope import Scope, bound
from motes.formula.vectors import Vec, each
from motes.model.looks import Sprite
from motes.raster.looks.masks import Mask
from motes.raster.pixel_art import whole_radius
from motes.raster.splats import PIXEL, Footprint, Paint, RenderState, Splat, rotated

MIN_SOFT_RADIUS = 1.21
"""In pixels. A soft spot of this radius adds up to the same light wherever it lies among them."""
_MIN_HARD_RADIUS = 0.5
_LIFT = 0.002
"""A sprite in a plane counts as nearer by this share of its depth, so it shows on a surface."""

Shade = Callable[[Vec], Paint]
"""From a place along a sprite's sides, from -1 to 1, to the paint there."""


class SpritePose(NamedTuple):
    """A sprite's fields that place it, with its emitter's scale and mirroring worked in."""

    size: Vec
    is_oblong: bool
    rotation: Vec | None
    """The cosine and sine."""
    flips: Vec | None
    """-1 along each side that is mirrored, and else 1."""
    pivot: Vec | None
    """After mirroring, with y downward."""
    stretch: Node | None
    is_aligned: bool

    @classmethod
    def of(cls, look: Sprite, p: Scope, pivot_of_texture: tuple[float, float]) -> "SpritePose":
        size, is_stretched = scales.scaled_size(p, look), bound(look.stretch).value != 0
        is_aligned = bool(look.align) or is_stretched
        angle = p(look.rotation) if bound(look.rotation).value != 0 else None
        flips = Vec(f.where(p(x), -1.0, 1.0) for x in look.flip) if look.flip else None
        if isinstance(scale := p.variables.get(scales.VARIABLE), Vec):
            x, y = signs = scales.signs_of(scale)
            # Its motion is mirrored already, and so is whatever points along that.
            flips = (f.vec(x * y, 1.0) if is_aligned else signs) * (flips or 1.0)
            angle = None if angle is None else angle * x * y
        pivot = Vec(pivot_of_texture) if any(pivot_of_texture) else None
        if look.pivot:
            pivot = Vec(map(p, look.pivot)) * f.vec(1, 1 if p.dimensions == 2 else -1)
        return cls(
            size=f.max(0.0, size if isinstance(size, Vec) else f.vec(size, size)),
            is_oblong=is_stretched or isinstance(size, Vec) or look.normal is not None,
            rotation=None if angle is None else Vec(cos_sin(angle)),
            flips=flips,
            pivot=pivot * flips if pivot and flips else pivot,
            stretch=f.max(0.0, p(look.stretch)) if is_stretched else None,
            is_aligned=is_aligned,
        )

    def rotations(self, heading: Vec | None) -> tuple[Vec | None, Vec | None]:
        """The direction of its width, and the turn of the picture within a streak."""
        across = None
        if heading is not None:
            ahead = f.normalize(heading)
            across = f.where(f.dot(ahead, ahead) > 0.5, f.vec(-ahead.y, ahead.x), f.vec(1.0, 0.0))
        if across is None or self.rotation is None:
            return across or self.rotation, None
        if self.stretch is not None:
            return across, self.rotation
        return rotated(self.rotation, across), None


class Billboard:
    """A sprite that faces the camera. Its `radii` are in pixels."""

    def __init__(self, pose: SpritePose, mask: Mask, p: Scope, state: RenderState) -> None:
        self._pose, self._mask, self._p, self._state = pose, mask, p, state
        projector = state.projector
        self.in_view = in_view = projector.to_view(p.position)

        def on_screen(way: Vec) -> Vec:
            return projector.pixel_velocity(in_view, projector.direction_to_view(way))

        true = pose.size * (0.5 * projector.scale_at(in_view.z))
        if pose.stretch is not None:
            true += f.vec(0.0, 0.5 * f.length(on_screen(p.velocity)) * pose.stretch)
        heading = on_screen(heading_of(p)) if pose.is_aligned else None
        self.across, self.inner_rotation = pose.rotations(heading)
        if state.is_pixelated:
            self.radii = true = each(whole_radius, true)
            self.gain = as_node(1.0)
        else:
            # A sprite that is too small to draw is drawn larger and, by `gain`, as much fainter.
            self.radii = f.max(_MIN_HARD_RADIUS if mask.is_hard else MIN_SOFT_RADIUS, true)
            self.gain = true.x * true.y / (self.radii.x * self.radii.y)
        self.blur = state.blur_at(in_view.z)
        self._center = projector.to_pixel(in_view)
        if pose.pivot is not None:
            arm = _turned(pose.pivot, self.inner_rotation) * true
            self._center -= _turned(arm, self.across)
        if state.is_pixelated:
            self._center = self._on_whole_pixels(self._center)

    def _on_whole_pixels(self, center: Vec) -> Vec:
        """Moves a centre so that the sides lie between pixels, also after a quarter turn."""
        radii, across = self.radii, self.across
        if across is not None:
            radii = f.where(abs(across.y) > abs(across.x), f.vec(radii.y, radii.x), radii)
        moved: Vec = f.floor(center - (radii - 0.5)) + radii
        return moved

    def splat(self, shade: Shade, blurred: Vec | None = None) -> Splat:
        """`blurred` is how far it reaches when it is out of focus."""
        mask, state, in_view = self._mask, self._state, self.in_view
        extent = self.radii * (math.sqrt(2) if self.inner_rotation and not mask.is_round else 1)
        if state.is_pixelated:
            extent += 0.0 if self.across is None else 0.1
        elif mask.is_hard:
            extent += 0.75 if mask.is_round else 0.5
        extent = blurred or extent
        motion = state.motion_of(in_view, self._p.velocity)
        footprint = Footprint(self._center, extent, mask.is_round, self.across, motion)
        paint = footprint.motion_blurred(shade, self.radii)
        return Splat(footprint, paint, depth=in_view.z, size=f.min(*self._pose.size))


class Decal:
    """A sprite that lies in a plane. Its `radii` are the pixels that it would span face on,
    shortened as they are at its middle."""

    gain = as_node(1.0)

    def __init__(self, pose: SpritePose, normal: Vec, p: Scope, state: RenderState) -> None:
        self._pose, self._projector = pose, state.projector
        projector, normal = state.projector, f.normalize(normal)
        normal = f.where(f.dot(normal, normal) > 0.5, normal, p.up)
        level = f.normalize(f.cross(p.up, normal))
        right = f.where(f.dot(level, level) > 0.5, level, f.vec(1.0, 0.0, 0.0))
        down: Vec = f.cross(right, normal)

        def in_plane(way: Vec) -> Vec:
            return f.vec(f.dot(way, right), f.dot(way, down))

        half = pose.size * 0.5
        if pose.stretch is not None:
            half += f.vec(0.0, 0.5 * f.length(in_plane(p.velocity)) * pose.stretch)
        heading = in_plane(heading_of(p)) if pose.is_aligned else None
        self.across, self.inner_rotation = pose.rotations(heading)
        cos, sin = self.across or f.vec(1.0, 0.0)
        self._u = projector.direction_to_view(right * cos + down * sin) * half.x
        self._v = projector.direction_to_view(down * cos - right * sin) * half.y
        self.in_view = projector.to_view(p.position)
        if pose.pivot is not None:
            x, y = _turned(pose.pivot, self.inner_rotation)
            self.in_view -= self._u * x + self._v * y
        self.blur = state.blur_at(f.max(self.in_view.z, projector.near))
        ahead = f.vec(self.in_view[:2], f.max(self.in_view.z, projector.near))
        u, v = (projector.pixel_velocity(ahead, side) for side in (self._u, self._v))
        self.radii = f.max(abs(f.cross(u, v)) / f.vec(f.length(v), f.length(u)), _MIN_HARD_RADIUS)

    def splat(self, shade: Shade) -> Splat:
        projector, center, u, v = self._projector, self.in_view, self._u, self._v
        # Where the pixel's ray meets the plane, by Cramer's rule.
        origin = projector.from_pixel(PIXEL, as_node(0.0))
        ray = projector.from_pixel(PIXEL, as_node(1.0)) if projector.is_perspective else _AHEAD
        normal, to_center = f.cross(u, v), center - origin
        slowness = 1 / f.dot(ray, normal)
        place = Vec(f.dot(ray, f.cross(to_center, side)) for side in (-v, u)) * slowness
        depth = f.dot(to_center, normal) * slowness
        shows = (depth > projector.near) & (f.dot(place, place) < 16)
        paint = shade(f.where(shows, place, 0.0)).times(shows.as_float())
        slant = f.length(normal) * abs(slowness) / projector.scale_at(depth)
        size, reach = f.min(*self._pose.size), math.sqrt(2) if self.inner_rotation else 1.0
        return Splat(
            self._footprint(u * reach, v * reach),
            paint,
            depth=center.z + (abs(u.z) + abs(v.z)) * reach,
            size=size,
            fade=(size * -0.01, 0.0),
            pixel_depth=f.where(shows, depth * (1 - _LIFT) - slant, 0.0),
        )

    def _footprint(self, u: Vec, v: Vec) -> Footprint:
        """The box round its corners, or the whole frame if one of those is behind the camera."""
        projector = self._projector
        corners = [self.in_view + u * x + v * y for x in (-1, 1) for y in (-1, 1)]
        pixels = [projector.to_pixel(corner) for corner in corners]
        is_ahead = f.min(*(corner.z for corner in corners)) > projector.near
        margin = 1 if self.blur is None else 1 + self.blur
        low = f.where(is_ahead, f.min(*pixels) - margin, 0.0)
        high = f.where(is_ahead, f.max(*pixels) + margin, projector.size)
        return Footprint((low + high) * 0.5, (high - low) * 0.5, False)


_AHEAD = f.vec(0.0, 0.0, 1.0)


def _turned(vector: Vec, rotation: Vec | None) -> Vec:
    return vector if rotation is None else rotated(vector, rotation)
