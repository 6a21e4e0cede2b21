"""What the looks that draw lines share: a width in pixels, the edges, and a texture along them."""

from typing import Generic, TypeVar

from motes.formula import library as f
from motes.formula.graph import Node
from motes.formula.scope import Scope, bound
from motes.formula.vectors import Vec
from motes.model.looks import Strip
from motes.raster.looks.texture import Sampling, TexturedShader
from motes.raster.pixel_art import whole_radius
from motes.raster.splats import PIXEL, Paint, RenderState

StripType = TypeVar("StripType", bound=Strip, covariant=True)

NUDGED_PIXEL = PIXEL - (0.0061, 0.0043)
"""A little off the pixel's middle, so that no line between whole numbers leaves it in a tie."""
_SOFTNESS_OF_BLUR = 0.7


def half_width(size: Node, depth: Node, state: RenderState) -> tuple[Node, Node | float]:
    """A line's half width in pixels, and the factor that dims one too thin to draw."""
    true = 0.5 * size * state.projector.scale_at(depth)
    if state.is_pixelated:
        return whole_radius(true), 1.0
    radius, blur = f.max(0.5, true), state.blur_at(depth)
    radius = radius if blur is None else radius + blur
    return radius, true / radius


def defocused(
    state: RenderState, softness: Node | float, radius: Node, depth: Node
) -> tuple[Node | float, Node | float]:
    """A line's softness when its `half_width` holds a blur, and the gain that keeps its light."""
    if (blur := state.blur_at(depth)) is None:
        return softness, 1.0
    blurred = f.mix(softness, _SOFTNESS_OF_BLUR, f.clamp(blur / radius))
    return blurred, (2 - softness) / (2 - blurred)


def line_end(in_view: Vec, state: RenderState) -> Vec:
    """Where a line ends on the picture. In pixel art, that is the middle of a pixel."""
    pixel = state.projector.to_pixel(in_view)
    return f.floor(pixel) + 0.5 if state.is_pixelated else pixel


def hard_cover(distance: Node, radius: Node, along: Vec) -> Node:
    """A line's coverage in pixel art. A thin one has a pixel a column or row, as Bresenham's."""
    return (distance < radius - 0.5 * (1 - f.max(*f.abs(along)))).as_float()


class StripShader(TexturedShader[StripType], Generic[StripType]):
    """The splat shader of a band. A subclass finds where on the band a pixel is."""

    def cover(
        self, p: Scope, state: RenderState, distance: Node, radius: Node, along: Vec, depth: Node
    ) -> Node:
        """The share of a pixel that it covers, at that distance from its middle line."""
        if state.is_pixelated:
            return hard_cover(distance, radius, along)
        look = self.look
        softness = 0.0 if look.texture else f.clamp(look.at_middle(p)(look.softness))
        softness, gain = defocused(state, softness, radius, depth)
        return f.smoothstep(0.0, 1.0, (radius + 0.5 - distance) / (1 + radius * softness)) * gain

    def copies_until(self, p: Scope, along: Node, length: Node) -> Node:
        """How many copies of the texture lie before a point that is so far along."""
        look, middle = self.look, self.look.at_middle(p)
        copies = along if look.repeat is None else length / f.max(middle(look.repeat), 1e-9)
        return copies - f.fract(middle(look.scroll) * p.t)

    def textured(self, paint: Paint, p: Scope, state: RenderState, place: Vec, radii: Vec) -> Paint:
        """`place` is the copies until the pixel, and where it is across, from -1 to 1.

        `radii` are half of a copy's length and width, in pixels.
        """
        assert self.texture
        wraps = self.look.repeat is not None or bound(self.look.scroll).value != 0
        uv = f.vec(2 * (f.fract(place.x) if wraps else place.x) - 1, place.y)
        sampling = Sampling(state.is_linear, state.is_pixelated, state.is_pixelated, wraps)
        frame = self.texture.frame_at(p.progress, blends=not state.is_pixelated)
        return paint.tinted(self.texture.at(uv, radii, frame, sampling))
