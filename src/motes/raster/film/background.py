"""A background that is a colour or a formula. A plain one needs no layers to be drawn over."""

from motes.engine.view import View
from motes.formula import library as f
from motes.formula.scope import BoundField
from motes.formula.vectors import Color, Vec, column_vector
from motes.raster.projection import Projector


def background_field(view: View) -> BoundField[Color]:
    """Only for a background that is neither a gradient nor an image."""
    background = view.effect.film.background
    assert isinstance(background, BoundField)
    return background


def background_formula(view: View, pixel: Vec) -> Vec:
    uv = pixel * 2 / f.vec(Projector.width, Projector.height) - 1
    return view.scope().given(uv=uv)(background_field(view))


def is_one_color(view: View) -> bool:
    if not isinstance(view.effect.film.background, BoundField):
        return False
    return not any(part.varying for part in background_formula(view, column_vector("pixel", 2)))
