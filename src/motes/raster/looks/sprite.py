"""Sprites: flat pictures that face the camera."""

import math
from collections.abc import Hashable
from functools import cached_property

import numpy as np

from motes.assets.cache import stamp
from motes.compiler.headings import heading_of
from motes.formula import library as f
from motes.formula.graph import Node
from motes.formula.program import inputs_of
from motes.formula.scope import BoundField, Scope, bound
from motes.formula.vectors import Vec
from motes.model.looks import Sprite
from motes.raster.looks.masks import MASKS, Mask, SpritePixel, soft, square
from motes.raster.looks.puff_light import PuffLight
from motes.raster.looks.texture import MipTexture, texture_of
from motes.raster.looks.waves import randoms_of, relief
from motes.raster.splats import (
    PIXEL,
    Footprint,
    Paint,
    RenderState,
    Splat,
    SplatShader,
    rotated,
    strength_of,
)

MIN_SOFT_RADIUS = 1.21
"""In pixels. A soft spot of this radius adds up to the same light wherever it lies among them."""
_MIN_HARD_RADIUS = 0.5
_COARSE_RADIUS = 40
_PROBES = [(math.modf(0.5 + n * 0.6180339887)[0] * 2 - 1, (n + 0.5) / 4 - 1) for n in range(8)]
"""Evenly spread places at which a formula's mean is taken."""


class SpriteShader(SplatShader[Sprite]):
    """The splat shader of a `Sprite`: a mask or a texture, rotated and stretched."""

    draws = Sprite

    @cached_property
    def _texture(self) -> MipTexture | None:
        return texture_of(self.look) if self.look.texture else None

    @property
    def structure(self) -> Hashable:
        return self.look.texture and stamp(self.look.texture)

    @property
    def texels(self) -> np.ndarray | None:
        return self._texture.texels if self._texture else None

    @property
    def tables(self) -> dict[str, np.ndarray]:
        return {"levels": self._texture.levels} if self._texture else {}

    def splat(self, p: Scope, state: RenderState) -> Splat:
        return _SpriteGraph(self.look, p, state, self._texture).splat(self.is_additive)


class _SpriteGraph:
    """The graph of one sprite."""

    def __init__(
        self, look: Sprite, p: Scope, state: RenderState, texture: MipTexture | None
    ) -> None:
        self._look, self._p, self._state, self._texture = look, p, state, texture
        self._mask, self._random = self._choose_mask(), randoms_of(p, look.stream)
        projector, size = state.projector, p(look.size)
        self._in_view = in_view = projector.to_view(p.position)
        self._is_stretched = bound(look.stretch).value != 0
        self._is_oblong = self._is_stretched or isinstance(size, tuple)
        self._size = f.max(0.0, size if isinstance(size, tuple) else f.vec(size, size))
        # A sprite that is too small to draw is drawn larger and, by `_gain`, as much fainter.
        true = self._size * (0.5 * projector.scale_at(in_view.z))
        self._velocity = projector.pixel_velocity(in_view, projector.direction_to_view(p.velocity))
        if self._is_stretched:
            true += f.vec(0.0, 0.5 * f.length(self._velocity) * f.max(0.0, p(look.stretch)))
        self._radii = f.max(_MIN_HARD_RADIUS if self._mask.is_hard else MIN_SOFT_RADIUS, true)
        self._gain = true.x * true.y / (self._radii.x * self._radii.y)
        self._across, self._inner_rotation = self._rotations()

    def _choose_mask(self) -> Mask:
        mask = self._look.mask
        if isinstance(mask, BoundField):
            mean = sum(self._formula(mask, f.vec(*probe)) for probe in _PROBES) / len(_PROBES)
            return Mask(
                lambda spot: self._formula(mask, spot.uv) * square(spot),
                mean,
                (0.7, 2.0),
                is_hard=True,
                is_round=False,
            )
        return MASKS[str(mask) if mask else ("square" if self._texture else "soft")]

    def _scope_at(self, uv: Vec) -> Scope:
        """A formula's `uv` has y running the way that the effect's own y does."""
        uv = f.clamp(uv, -1.0, 1.0)
        return self._p.given(uv=uv if self._p.dimensions == 2 else f.vec(uv.x, -uv.y))

    def _formula(self, mask: BoundField[Node], uv: Vec) -> Node:
        return f.clamp(self._scope_at(uv)(mask))

    def _rotations(self) -> tuple[Vec | None, Vec | None]:
        """The direction of its width on the screen, and the turn of the picture within a streak."""
        look, rotation, heading = self._look, None, None
        if bound(look.rotation).value != 0:
            angle = f.radians(self._p(look.rotation))
            rotation = f.vec(f.cos(angle), f.sin(angle))
        if look.align or self._is_stretched:
            projector = self._state.projector
            way = projector.direction_to_view(heading_of(self._p))
            ahead = f.normalize(projector.pixel_velocity(self._in_view, way))
            heading = f.where(f.dot(ahead, ahead) > 0.5, f.vec(-ahead.y, ahead.x), f.vec(1.0, 0.0))
        if heading is None or rotation is None:
            return heading or rotation, None
        if self._is_stretched:
            return heading, rotation
        return rotated(rotation, heading), None

    def splat(self, is_additive: bool) -> Splat:
        mask, in_view, state = self._mask, self._in_view, self._state
        extent = self._radii * (math.sqrt(2) if self._inner_rotation and not mask.is_round else 1)
        if mask.is_hard:
            extent += 0.75 if mask.is_round else 0.5
        motion = state.motion_of(in_view, self._p.velocity)
        footprint = Footprint(
            state.projector.to_pixel(in_view), extent, mask.is_round, self._across, motion
        )
        diameter = f.min(*self._size)
        paint = footprint.motion_blurred(self._shade, self._radii)
        return Splat(
            footprint,
            paint,
            depth=in_view.z,
            size=diameter,
            strength=1.0 if self._reads_uv else strength_of(self._tint, is_additive),
            fade=(diameter * -0.25, 0.0) if mask.is_hard and not self._texture else None,
            is_smooth=self._is_smooth(),
        )

    @cached_property
    def _reads_uv(self) -> bool:
        return bool(inputs_of([*self._tint.light, self._tint.alpha]) & {"x", "y"})

    @cached_property
    def _tint(self) -> Paint:
        """The look's colour at the pixel. It is constant unless a formula reads `uv`."""
        return self._state.paint_of(self._look, self._scope_at(PIXEL))

    @cached_property
    def _puff_light(self) -> PuffLight:
        return PuffLight(self._state, self._in_view, 0.5 * f.min(*self._size))

    def _is_smooth(self) -> Node | None:
        look, minimum = self._look, self._mask.smooth
        if self._texture:
            minimum = None if look.mask or look.pixelated else self._texture.smooth_radius
        if look.coarse:
            minimum = _COARSE_RADIUS
        elif minimum is None or self._reads_uv:
            return None
        return f.min(*self._radii) > minimum

    def _shade(self, place: Vec) -> Paint:
        look, uv = self._look, place
        if self._inner_rotation:
            uv = rotated(uv, self._inner_rotation * f.vec(1, -1))
        paint = self._state.paint_of(look, self._scope_at(uv)) if self._reads_uv else self._tint
        paint = paint.times(self._gain)
        if self._texture:
            light, alpha = self._texture.at(
                uv, self._radii, self._p.progress, look.pixelated, self._state
            )
            paint = Paint(paint.light * light, paint.alpha * alpha)
        spot = SpritePixel(uv, self._radii, self._is_oblong, self._random, self._p.progress)
        if look.lit:
            paint = Paint(paint.light * self._light_at(place, spot), paint.alpha)
        return paint.times(self._cover(spot))

    def _light_at(self, place: Vec, spot: SpritePixel) -> Vec:
        light = self._puff_light.at(rotated(place, self._across) if self._across else place)
        if not self._mask.has_billows:
            return light
        toward = self._puff_light.toward
        for rotation in filter(None, (self._across, self._inner_rotation)):
            toward = rotated(toward, rotation * f.vec(1, -1))
        return light * relief(spot.uv, toward, spot.random, spot.progress)

    def _cover(self, spot: SpritePixel) -> Node:
        mask = self._mask
        if mask.detail is None:
            return mask.cover(spot)
        sharpness = f.smoothstep(*mask.detail, f.min(*spot.radii))
        blur, area = (square, 1.0) if mask.is_hard else (soft, MASKS["soft"].area)
        return mask.cover(spot) * sharpness + blur(spot) * (mask.area / area * (1 - sharpness))
