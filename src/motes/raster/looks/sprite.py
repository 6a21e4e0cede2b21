"""Sprites: flat pictures, each a mask or a texture."""

import math
from functools import cached_property, reduce
from operator import or_

from motes.formula import library as f
from motes.formula.graph import Node
from motes.formula.program import inputs_of
from motes.formula.scope import BoundField, Scope
from motes.formula.vectors import Vec
from motes.model.looks import Sprite
from motes.raster.looks.bokeh import Bokeh
from motes.raster.looks.masks import MASKS, PIXEL_ART_MASKS, Mask, SpritePixel, soft, square
from motes.raster.looks.placement import Billboard, Decal, SpritePose
from motes.raster.looks.puff_light import PuffLight
from motes.raster.looks.texture import FrameChoice, MipTexture, Sampling, TexturedShader
from motes.raster.looks.waves import randoms_of, relief
from motes.raster.splats import PIXEL, Paint, RenderState, Splat, rotated, strength_of

_COARSE_RADIUS = 40
_FAINTEST = 1 / 4
"""Fainter sprites gain no more: they come in heaps, and small ones are as quick in full."""
_EDGE_PER_BLUR = 1.6
_PROBES = [(math.modf(0.5 + n * 0.6180339887)[0] * 2 - 1, (n + 0.5) / 4 - 1) for n in range(8)]
"""Evenly spread places at which a formula's mean is taken."""


class SpriteShader(TexturedShader[Sprite]):
    """The splat shader of a `Sprite`."""

    draws = Sprite

    def splat(self, p: Scope, state: RenderState) -> Splat:
        return _SpriteGraph(self.look, p, state, self.texture).splat(self.is_additive)


class _SpriteGraph:
    """The graph of one sprite."""

    def __init__(
        self, look: Sprite, p: Scope, state: RenderState, texture: MipTexture | None
    ) -> None:
        self._look, self._p, self._state, self._texture = look, p, state, texture
        self._mask, self._random = self._choose_mask(), randoms_of(p, look.stream)
        self._pose = pose = SpritePose.of(look, p, texture.pivot if texture else (0.0, 0.0))
        self._placed: Billboard | Decal = (
            Billboard(pose, self._mask, p, state)
            if look.normal is None
            else Decal(pose, p(look.normal), p, state)
        )

    def _choose_mask(self) -> Mask:
        mask, is_pixel_art = self._look.mask, self._state.is_pixelated
        masks = PIXEL_ART_MASKS if is_pixel_art else MASKS
        if isinstance(mask, BoundField):
            mean = sum(self._formula(mask, f.vec(*probe)) for probe in _PROBES) / len(_PROBES)
            return Mask(
                lambda spot: self._formula(mask, spot.uv) * masks["square"].cover(spot),
                mean,
                (0.7, 2.0),
                is_hard=True,
                is_round=False,
            )
        plain = "square" if self._texture else "disc" if is_pixel_art else "soft"
        return masks[str(mask) if mask else plain]

    def _scope_at(self, uv: Vec) -> Scope:
        """A formula's `uv` has y running the way that the effect's own y does."""
        uv = f.clamp(uv, -1.0, 1.0)
        return self._p.given(uv=uv if self._p.dimensions == 2 else f.vec(uv.x, -uv.y))

    def _formula(self, mask: BoundField[Node], uv: Vec) -> Node:
        return f.clamp(self._scope_at(uv)(mask))

    def splat(self, is_additive: bool) -> Splat:
        placed = self._placed
        is_blurred = isinstance(placed, Billboard) and placed.blur is not None
        splat = self._defocused() if is_blurred else placed.splat(self._shade)
        if not self._reads_uv:
            splat = splat._replace(strength=strength_of(self._tint, is_additive))
        if isinstance(self._placed, Decal):
            return splat
        is_hard = self._mask.is_hard and not self._texture
        fade = (splat.size * -0.25, 0.0) if is_hard else None
        smooth = [x for x in (splat.is_smooth, self._is_smooth()) if x is not None]
        return splat._replace(fade=fade, is_smooth=reduce(or_, smooth) if smooth else None)

    def _defocused(self) -> Splat:
        """The splat out of focus: details soften, and it becomes the lens's disc as that grows."""
        placed, mask, middle = self._placed, self._mask, f.vec(0.0, 0.0)
        assert isinstance(placed, Billboard) and placed.blur is not None
        bokeh = Bokeh(placed.radii, mask.area, placed.blur)
        is_plain = mask is MASKS["soft"] and not (self._texture or self._reads_uv)
        mean = self._paint(middle, f.vec(0.1, 0.1)).times(bokeh.gain)
        share = f.smoothstep(0.3, 1.0, placed.blur / f.max(*placed.radii))

        def shade(place: Vec) -> Paint:
            disc = self._paint(place, placed.radii).times(bokeh.gain) if is_plain else mean
            disc = disc.times(bokeh.cover(place * (placed.radii / bokeh.radii)))
            return disc if is_plain else self._shade(place).mix(disc, share)

        own = placed.radii * (math.sqrt(2) if placed.inner_rotation else 1) + 0.75 + placed.blur
        extent = bokeh.radii if is_plain else f.max(bokeh.radii, f.where(share < 1, own, 0.0))
        is_smooth = bokeh.is_smooth(f.max(*mean.light, mean.alpha * (self._look.blend != "add")))
        return placed.splat(shade, extent)._replace(is_smooth=is_smooth & ((share >= 1) | is_plain))

    @cached_property
    def _reads_uv(self) -> bool:
        return bool(inputs_of([*self._tint.light, self._tint.alpha]) & {"x", "y"})

    @cached_property
    def _tint(self) -> Paint:
        """The look's colour at the pixel. It is constant unless a formula reads `uv`."""
        return self._state.paint_of(self._look, self._scope_at(PIXEL))

    @cached_property
    def _puff_light(self) -> PuffLight:
        return PuffLight(self._state, self._placed.in_view, 0.5 * f.min(*self._pose.size))

    @cached_property
    def _sampling(self) -> Sampling:
        state = self._state
        is_nearest = self._look.pixelated or state.is_pixelated
        return Sampling(state.is_linear, is_nearest, is_pixel_art=state.is_pixelated)

    @cached_property
    def _frame(self) -> FrameChoice:
        assert self._texture
        look, p = self._look, self._look.at_middle(self._p)
        if look.frame is None:
            return self._texture.frame_at(p.progress, blends=not self._sampling.is_nearest)
        return self._texture.frame_numbered(p(look.frame))

    def _is_smooth(self) -> Node | None:
        look, minimum = self._look, self._mask.smooth
        if self._state.is_pixelated:
            return None
        if self._texture:
            minimum = None if look.mask or look.pixelated else self._texture.smooth_radius
        if look.coarse:
            minimum = _COARSE_RADIUS
        elif minimum is None or self._reads_uv:
            return None
        if self._texture or look.coarse:
            return f.min(*self._placed.radii) > minimum
        # Interpolating errs by the curvature, summed over both axes. The eye sees about the square
        # root of a light, so a sprite with a quarter of it may be twice as curved.
        curvature = f.dot(1 / self._placed.radii, 1 / self._placed.radii) * 0.5
        return curvature * f.sqrt(f.clamp(self._contrast(), _FAINTEST)) < 1 / minimum**2

    def _contrast(self) -> Node:
        """The most by which it changes a channel."""
        light, alpha = self._tint
        light = light * self._puff_light.at(f.vec(0.0, 0.0)) if self._look.lit else light
        return f.max(*light, alpha * (self._look.blend != "add"))

    def _shade(self, place: Vec) -> Paint:
        # Drawn as if it had fewer pixels, it gets wider edges and a coarser mip map.
        radii, blur = self._placed.radii, self._placed.blur
        radii = radii if blur is None else f.max(radii / f.max(_EDGE_PER_BLUR * blur, 1.0), 0.5)
        return self._paint(place, radii).times(self._cover(self._spot(place, radii)))

    def _spot(self, place: Vec, radii: Vec) -> SpritePixel:
        inner, uv = self._placed.inner_rotation, place
        uv = (rotated(uv, inner * f.vec(1, -1)) if inner else uv) * (self._pose.flips or 1.0)
        return SpritePixel(uv, radii, self._pose.is_oblong, self._random, self._p.progress)

    def _paint(self, place: Vec, radii: Vec) -> Paint:
        """The sprite's paint before its mask, if its radii are so many pixels."""
        look, spot = self._look, self._spot(place, radii)
        paint = (
            self._state.paint_of(look, self._scope_at(spot.uv)) if self._reads_uv else self._tint
        )
        paint = paint.times(self._placed.gain)
        if self._texture:
            paint = paint.tinted(self._texture.at(spot.uv, radii, self._frame, self._sampling))
        if look.lit:
            paint = Paint(paint.light * self._light_at(place, spot), paint.alpha)
        return paint

    def _light_at(self, place: Vec, spot: SpritePixel) -> Vec:
        across, inner_rotation = self._placed.across, self._placed.inner_rotation
        light = self._puff_light.at(rotated(place, across) if across else place)
        if not self._mask.has_billows:
            return light
        toward = self._puff_light.toward
        for rotation in filter(None, (across, inner_rotation)):
            toward = rotated(toward, rotation * f.vec(1, -1))
        toward *= self._pose.flips or 1.0
        return light * relief(spot.uv, toward, spot.random, spot.progress)

    def _cover(self, spot: SpritePixel) -> Node:
        mask = self._mask
        if mask.detail is None or self._state.is_pixelated:
            return mask.cover(spot)
        sharpness = f.smoothstep(*mask.detail, f.min(*spot.radii))
        blur, area = (square, 1.0) if mask.is_hard else (soft, MASKS["soft"].area)
        return mask.cover(spot) * sharpness + blur(spot) * (mask.area / area * (1 - sharpness))
