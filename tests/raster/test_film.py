import numpy as np
import pytest
from pytest import approx
from raster.drawing import (
    FRONT_VIEW,
    SIZE,
    extent,
    light,
    one,
    pixels,
    simulation,
    to_levels,
    to_linear,
)

import motes as m

GLOW = one(m.Sprite(size=70, color="#ff8030", blend="add", intensity=1.5))


def disc(**fields):
    return one(m.Sprite(size=40, mask="disc", **fields))


@pytest.mark.parametrize("blending", ["linear", "srgb"])
def test_every_grey_comes_out_as_typed(blending):
    look = m.Sprite(size=4, mask="square", color="rgb(id, id, id) / 255")
    greys = one(look, (2, 2), burst=256, offset="vec(index % 32, floor(index / 32)) * 4")
    picture = pixels(greys, film=m.Film(blending=blending))
    assert np.array_equal(
        picture[:32, :, 1], np.arange(256).reshape(8, 32).repeat(4, 0).repeat(4, 1)
    )


def test_blending_is_in_linear_light_or_in_srgb():
    assert pixels(disc(opacity=0.4))[48, 64, 0] == round(float(to_levels(0.4)))
    assert pixels(disc(opacity=0.4), film=m.Film(blending="srgb"))[48, 64, 0] == 102


def test_a_flat_background_is_flat_even_between_two_levels():
    picture = pixels(one(m.Sprite(), (-99, 0)), film=m.Film((0.1, 0.1, 0.1)))
    assert len(np.unique(picture.reshape(-1, 4), axis=0)) == 1


def test_half_opaque_white_has_no_dark_fringe():
    picture = pixels(disc(opacity=0.5), transparent=True)
    assert tuple(picture[48, 64]) == (255, 255, 255, 128)
    assert picture[picture[..., 3] > 0, :3].min() == 255
    assert tuple(picture[0, 0]) == (0, 0, 0, 0)
    assert pixels(*[disc(opacity=0.5)] * 2, transparent=True)[48, 64, 3] == 191


@pytest.mark.parametrize("size", [31, 40, 47, 60])
def test_flat_colour_is_never_dithered(size):
    picture = pixels(one(m.Sprite(size=size, mask="disc", opacity=0.5)), transparent=True)
    assert (picture[40:56, 56:72, 3] == 128).all()


def test_a_sheer_colour_keeps_its_hue_when_transparent():
    picture = pixels(disc(color="#3366cc", opacity=0.2), transparent=True)
    assert tuple(picture[48, 64]) == (51, 102, 204, 51)


@pytest.mark.parametrize("film", [m.Film(), m.Film(bloom=0.6, tonemap="filmic")])
@pytest.mark.parametrize("smoke", [[], [one(m.Sprite(size=90, color="black", opacity=0.5))]])
def test_a_transparent_glow_over_black_looks_as_it_does_on_black(film, smoke):
    clear = pixels(GLOW, *smoke, film=film, transparent=True)
    over_black = clear[..., :3] * (clear[..., 3:] / 255)
    assert np.abs(over_black - pixels(GLOW, *smoke, film=film)[..., :3]).max() < 2.5


def test_each_stop_of_exposure_doubles_the_light():
    assert light(disc(intensity=0.1), film=m.Film(exposure=2))[48, 64] == approx(0.4)


@pytest.mark.parametrize(
    ("tonemap", "white"), [("reinhard", 0.5), ("aces", 2.54 / 3.16), ("filmic", 0.6)]
)
def test_tone_maps_keep_bright_light_apart(tonemap, white):
    film = m.Film(tonemap=tonemap)
    levels = [int(pixels(disc(intensity=n), film=film)[48, 64, 0]) for n in (1.001, 2, 4)]
    assert levels[0] == approx(to_levels(white), abs=0.6)
    assert levels[0] < levels[1] < levels[2] < 255


def test_bloom_adds_its_share_of_the_light_evenly_all_round():
    spark, frame = one(m.Sprite(size=8, intensity=50), (160, 120)), (320, 240)
    plain = light(spark, size=frame, canvas=frame)
    glow = light(spark, size=frame, canvas=frame, film=m.Film(bloom=0.5)) - plain
    assert glow.sum() == approx(0.5 * plain.sum(), rel=0.04)
    assert np.all(np.diff(glow[120, 162:260]) < 0)
    assert glow[120, 190] == approx(glow[120, 129], rel=0.02)
    assert glow[120, 190] == approx(glow[150, 160], rel=0.1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [(1, 1), (7, 3), (64, 36), (96, 54), (160, 90)])
def test_bloom_is_finite_in_small_frames(size):
    assert np.isfinite(light(disc(), size=size, film=m.Film(bloom=1))).all()


def test_the_background_does_not_bloom():
    picture = pixels(disc(color="black"), film=m.Film("#808080", bloom=1))
    assert (picture[5, 5, 0], picture[48, 64, 0]) == (128, 0)


def test_the_picture_and_its_glow_are_the_same_at_any_size():
    sparks = m.Emitter(
        burst=60,
        shape=m.Circle(120),
        position=(320, 180),
        look=m.Sprite(size=m.Range(8, 40), color="orange", blend="add", intensity=3),
    )
    scene = {"canvas": (640, 360), "film": m.Film(bloom=0.8)}
    small, large = (light(sparks, size=(640 * n, 360 * n), **scene) for n in (1, 3))
    difference = to_levels(small) - to_levels(large.reshape(360, 3, 640, 3).mean((1, 3)))
    assert np.abs(difference).mean() < 0.6
    assert np.percentile(np.abs(difference), 99.5) < 8


def test_a_dark_glow_has_no_bands():
    faint = one(m.Sprite(size=400, blend="add", intensity=0.002), (0, 48))
    exact = to_levels(light(faint))[44:52].mean(0).reshape(-1, 4).mean(1)
    drawn = pixels(faint)[44:52, :, 0].mean(0).reshape(-1, 4).mean(1)
    assert np.ptp(exact) > 4
    assert np.abs(drawn - exact).max() < 0.2


def test_linear_frames_are_premultiplied_and_not_clipped():
    sim = simulation(disc(color="#808080", opacity=0.5, intensity=20))
    picture = m.Renderer(SIZE, transparent=True).draw_linear(sim)
    assert picture[48, 64] == approx([10 * to_linear(128)] * 3 + [0.5], rel=1e-3)


@pytest.mark.parametrize("mask", ["disc", "square"])
def test_a_blur_is_as_long_as_the_way_gone_and_keeps_the_light(mask):
    fast = one(m.Sprite(size=10, mask=mask), velocity=(3600, 0))
    blurred = light(fast, film=m.Film(shutter=0.5))
    assert extent(blurred, 0.002) == approx((10 + 3600 * 0.5 / 30, 10), abs=2)
    assert blurred.sum() == approx(light(fast).sum(), rel=0.08)
    assert blurred[48, 64] == approx(10 / 60, rel=0.1)


def test_an_open_shutter_leaves_a_still_sprite_sharp():
    assert np.abs(light(disc(), film=m.Film(shutter=1)) - light(disc())).max() < 0.01


def test_a_moving_camera_blurs_what_is_still():
    camera = FRONT_VIEW.replace(position=("90 * t", 0, 10), look_at=("90 * t", 0, 0))
    still = one(m.Sprite(size=1, mask="square"), (9, 0, 0))
    blurred = light(still, camera=camera, film=m.Film(shutter=1), time=0.1)
    assert extent(blurred, 0.002) == approx((40, 10), abs=2)


def test_solids_blur_too():
    ball = one(m.Ball(size=20, intensity=5), (4, 48), velocity=(1200, 0))
    assert extent(light(ball, film=m.Film(shutter=1), time=0.05))[0] == approx(60, abs=7)
