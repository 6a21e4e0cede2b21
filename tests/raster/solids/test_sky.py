import numpy as np
import pytest
from PIL import Image
from pytest import approx
from support.staging import FRONT, light_of, pixels_of, staged

import motes as m


def background(value, size=(96, 96)):
    return pixels_of(staged(film=m.Film(value), camera=FRONT), size)[..., :3]


def test_a_gradient_runs_down_through_its_stops():
    pixels = background(m.Gradient(["red", "lime", "blue"], at=[0, 0.25, 0.75]), (4, 400))
    assert pixels[50, 0] == approx((127, 127, 0), abs=3)
    assert pixels[200, 3] == approx((0, 127, 127), abs=3)
    assert pixels[300:] == approx(np.broadcast_to((0, 0, 255), (100, 4, 3)), abs=1)


def test_a_formula_knows_its_place_in_the_frame():
    pixels = background("rgb(0.5 + 0.5 * uv.x, 0.5 + 0.5 * uv.y, 0)", (200, 100))
    assert pixels[25, 150] == approx((192, 65, 0), abs=2)


def test_an_image_covers_the_frame_without_being_squeezed(tmp_path):
    stripes = np.uint8([[(255, 0, 0), (51, 102, 204), (0, 255, 0)]]).repeat(40, 0).repeat(50, 1)
    Image.fromarray(stripes).save(tmp_path / "wide.PNG")
    pixels = background(str(tmp_path / "wide.PNG"))
    assert np.abs(pixels - (51, 102, 204)).max() <= 1


def test_a_missing_image_is_named_with_its_field(tmp_path):
    with pytest.raises(m.EffectError, match=r"sky\.png.*film\.background|background.*sky\.png"):
        background(tmp_path / "sky.png")


def test_a_transparent_picture_has_no_background():
    effect = staged(film=m.Film(m.Gradient(["red", "blue"])), camera=FRONT)
    assert not light_of(effect, transparent=True).any()
