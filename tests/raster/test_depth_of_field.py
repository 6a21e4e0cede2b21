"""The lens, against the thin-lens circle of confusion."""

import numpy as np
import pytest
from PIL import Image
from pytest import approx
from raster.drawing import MIDDLE, SIZE, offsets, one, simulation
from scipy.signal import fftconvolve
from support.opengl import needs_opengl

import motes as m

on_either = pytest.mark.parametrize("gpu", [False, pytest.param(True, marks=needs_opengl)])
FOCAL = 100
_FOV = 2 * np.degrees(np.arctan(SIZE[1] / 2 / FOCAL))


def seen(*emitters, gpu=False, objects=None, **lens):
    camera = m.Camera((0, 0, 10), fov=_FOV, **lens)
    sim = simulation(
        *emitters, camera=camera, objects=objects or {}, lights=[m.Ambient()], time=0.5
    )
    return m.Renderer(SIZE, gpu=gpu).draw_linear(sim)[..., 0]


def diameter(aperture, depth, focus=10):
    return aperture * FOCAL * abs(1 / focus - 1 / depth)


def convolved(picture, across):
    disc = np.clip(across / 2 + 0.5 - np.hypot(*np.mgrid[-30:31, -30:31]), 0, 1)
    return fftconvolve(np.pad(picture, 30, "edge"), disc / disc.sum(), "valid")


@on_either
@pytest.mark.parametrize("mask", ["soft", "disc", "star"])
@pytest.mark.parametrize(("depth", "focus"), [(5, None), (40, None), (10, 4)])
def test_a_point_becomes_an_even_disc_of_the_same_energy(gpu, mask, depth, focus):
    point = one(
        m.Sprite(size=0.002 * depth, mask=mask, blend="add", intensity=99), (0, 0, 10 - depth)
    )
    sharp, blurred = seen(point, gpu=gpu), seen(point, gpu=gpu, aperture=3, focus=focus)
    across, radii = diameter(3, depth, focus or 10), np.hypot(*offsets())
    inside = blurred[radii < across / 2 - 2]
    assert 2 * np.sqrt((blurred > inside.mean() / 2).sum() / np.pi) == approx(across, rel=0.03)
    assert np.ptp(inside) < 0.01 * inside.mean() and not blurred[radii > across / 2 + 2].any()
    assert blurred.sum() == approx(sharp.sum(), rel=0.05)


@on_either
def test_a_textured_point_keeps_its_light(gpu, tmp_path):
    Image.new("RGBA", (8, 8), "white").save(tmp_path / "white.png")
    look = m.Sprite(size=0.2, texture=tmp_path / "white.png", blend="add")
    blurred = seen(one(look, (0, 0, 5)), gpu=gpu, aperture=3)
    assert blurred.sum() == approx(4 * 4, rel=0.05)
    assert blurred.max() == approx(4 * 4 / (np.pi * diameter(3, 5) ** 2 / 4), rel=0.05)


@pytest.mark.parametrize("aperture", [0.2, 0.6, 1.5, 3])
@pytest.mark.parametrize(
    "look",
    [
        m.Sprite(size=0.6),
        m.Sprite(size=1.5, mask="disc"),
        m.Sprite(size=1, mask="square", rotation=30),
        m.Sprite(size=0.1, stretch=2),
        m.Volume(size=1, density=0.3),
        m.Trail(size=0.1, seconds=0.5),
    ],
    ids=lambda look: repr(look)[:24],
)
def test_every_look_spreads_about_as_a_convolution_does(look, aperture):
    thing = one(
        look if isinstance(look, m.Volume) else look.replace(blend="add"),
        (-1, 0, 5),
        velocity=(4, 0, 0) if isinstance(look, m.Trail) else (0.7, 0, 0),
    )
    sharp, blurred = seen(thing), seen(thing, aperture=aperture)
    expected = convolved(sharp, diameter(aperture, 5))
    assert blurred.sum() == approx(sharp.sum(), rel=0.12)
    assert np.abs(blurred - expected).sum() < 0.45 * expected.sum()


@on_either
def test_what_is_in_focus_stays_as_it_was(gpu):
    things = [
        one(m.Sprite(size=1, mask=mask), (x, 0, 0)) for x, mask in ((-2, "soft"), (2, "ring"))
    ]
    card = {"a": m.Object(m.Box((2, 2, 0.01)), (0, 2, 0))}
    sharp, focused = (seen(*things, objects=card, gpu=gpu, aperture=x) for x in (0, 0.5))
    assert focused == approx(sharp, abs=2e-3)


@on_either
@pytest.mark.parametrize("depth", [5, 30])
def test_a_solids_edge_blurs_by_its_circle_of_confusion(gpu, depth):
    half = m.Object(
        m.Box((depth, 2 * depth, 0.01)), (-depth / 2, 0, 10 - depth), color="white", gloss=0
    )
    sharp, blurred = (seen(objects={"a": half}, gpu=gpu, aperture=x) for x in (0, 1.5))
    assert blurred[48] == approx(convolved(sharp, diameter(1.5, depth))[48], abs=0.1)


def test_a_sharp_solid_keeps_its_edge_before_a_blurred_one():
    wall = m.Object(m.Box((99, 99, 1)), (0, 0, -30), color="rgb(0, 0, fract(position.x))")
    card = m.Object(m.Box((4, 4, 0.01)), color="red", gloss=0)
    row = seen(objects={"a": wall, "b": card}, aperture=2)[48]
    assert row[45:83].min() > 0.95 and row[:42].max() < 0.05 > row[86:].max()


@on_either
def test_a_rolled_camera_turns_the_picture_the_other_way(gpu):
    picture = seen(one(m.Sprite(size=0.5), (3, 0, 0)), gpu=gpu, roll="180 * t")
    row, column = np.unravel_index(picture.argmax(), picture.shape)
    assert (column, row) == approx((MIDDLE[0], MIDDLE[1] - 30), abs=1)
