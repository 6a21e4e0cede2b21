"""A background that is a colour, a gradient or a formula. A plain one needs no layers."""

from itertools import pairwise

from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import Node, editable
from motes.formula.scope import BoundField
from motes.formula.vectors import Color, Vec, column_vector
from motes.model.scene import Gradient
from motes.raster.projection import Projector


def background_field(view: View) -> BoundField[Color]:
    """The film's background field, which must be neither a gradient nor an image."""
    background = view.effect.film.background
    assert isinstance(background, BoundField)
    return background


def background_formula(view: View, pixel: Vec) -> Vec:
    """The graph of the background at a pixel, in sRGB. It must not be an image."""
    if isinstance(background := view.effect.film.background, Gradient):
        return _gradient(view, background, pixel.y / Projector.height)
    uv = pixel * 2 / Projector.size - 1
    return view.scope().given(uv=uv)(background_field(view))


def _gradient(view: View, gradient: Gradient, share: Node) -> Vec:
    p = view.scope()
    color, *colors = (Vec(p(each)) for each in gradient.gradient)
    stops = gradient.at or [n / len(colors) for n in range(len(colors) + 1)]
    for following, (start, end) in zip(colors, pairwise(map(editable, stops)), strict=True):
        color = f.mix(color, following, f.clamp((share - start) / f.max(end - start, 1e-9)))
    return f.max(color, 0.0)


def is_one_color(view: View) -> bool:
    if not isinstance(view.effect.film.background, BoundField):
        return False
    return not any(part.varying for part in background_formula(view, column_vector("pixel", 2)))
