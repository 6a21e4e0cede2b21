import numpy as np
import pytest
from pytest import approx
from support.staging import EVEN, FLOOR, FRONT, light_of, middle_of, pixels_of, placed_at, staged

import motes as m

SOLIDS = {
    "ball": lambda **fields: m.Ball(gloss=0, **fields),
    "model": lambda **fields: m.Model(m.Sphere(0.5), gloss=0, **fields),
}
each_solid = pytest.mark.parametrize("solid", SOLIDS.values(), ids=SOLIDS)


def alpha_of(emitters, **fields):
    return light_of(staged(emitters, **fields or {"camera": FRONT}), transparent=True)[..., 3]


@each_solid
def test_it_covers_a_disc_where_it_is(solid):
    alpha = alpha_of(placed_at((0.5, 0.25, 0), solid(size=2)))
    assert alpha.sum() == approx(np.pi * 24**2, rel=0.01)
    assert middle_of(alpha) == approx((60, 42), abs=0.1)


def test_a_ball_on_a_canvas_is_round_and_lit_from_the_upper_left():
    effect = staged(placed_at((40, 50), m.Ball(size=40)), canvas=(96, 96))
    light = light_of(effect, transparent=True)
    assert light[..., 3].sum() == approx(np.pi * 20**2, rel=0.01)
    assert (middle_of(light[..., 0]) < (38.5, 48.5)).all()


def test_a_ball_is_shaded_by_the_cosine_law():
    ball = placed_at(0, m.Ball(size=4, gloss=0))
    light = light_of(staged(ball, camera=FRONT, lights=[m.Sun((-1, 0, 0), shadows=False)]))
    assert light[48, 4:92, 0] == approx(np.maximum(np.arange(4, 92) + 0.5 - 48, 0) / 48, abs=0.01)


@each_solid
def test_two_that_overlap_meet_halfway(solid):
    emitters = {
        "left": placed_at((-0.5, 0, 0), solid(size=2, color="red")),
        "right": placed_at((0.5, 0, 0), solid(size=2, color="blue")),
    }
    pixels = pixels_of(staged(emitters, camera=FRONT, lights=EVEN))
    assert pixels[48, 46, :3] == approx((255, 0, 0), abs=1)
    assert pixels[48, 49, :3] == approx((0, 0, 255), abs=1)


@each_solid
def test_half_clear_ones_show_each_other(solid):
    pair = placed_at(0, solid(size=2, opacity=0.5), 2, offset="vec(0, 0, 3 * index)")
    assert alpha_of(pair)[48, 48] == approx(0.75, abs=0.005)


@each_solid
def test_on_a_canvas_the_newer_is_on_top(solid):
    look = solid(size=40, color="where(id < 1, red, blue)")
    pair = placed_at((40, 48), look, 2, offset="vec(16 * index, 0)")
    assert pixels_of(staged(pair, canvas=(96, 96), lights=EVEN))[48, 40, :3] == approx((0, 0, 255))


def test_a_ball_smaller_than_a_pixel_keeps_its_light():
    areas = [alpha_of(placed_at((x, x / 3, 0), m.Ball(size=0.02))).sum() for x in (0, 0.01, 0.03)]
    assert areas == approx([np.pi * 0.24**2] * 3, rel=0.2)


def test_a_model_turns_and_scales_its_shape():
    rod = m.Model(m.Box((1, 0.25, 0.25)), size=2, rotation=(0, 0, 90))
    alpha = alpha_of(placed_at(0, rod))
    assert (alpha[:, 48].sum(), alpha[48].sum()) == approx((48, 12), abs=0.1)


def test_an_aligned_model_points_along_its_motion():
    dart = m.Model(m.Cone(0.5, 2), align="velocity")
    alpha = alpha_of(placed_at(0, dart, velocity=(5, 0, 0)))
    assert middle_of(alpha) == approx((48 - 8, 48), abs=0.2)


def test_what_is_brighter_than_white_glows_in_the_dark():
    ember = placed_at(0, m.Ball(size=2, color="red", gloss=0, intensity=3, light=0))
    assert light_of(staged(ember, camera=FRONT, lights=[]))[48, 48, :3] == approx(
        (2, 0, 0), abs=0.01
    )


LOOKS = [m.Ball, m.Water, lambda **fields: m.Model(m.Box(), **fields)]


@pytest.mark.parametrize("look", LOOKS)
def test_threads_do_not_change_the_picture(look):
    emitter = placed_at((0, 1, 0), look(size=0.3, opacity="0.6 + random()"), 300, shape=m.Sphere(1))
    effect = staged(emitter, {"floor": FLOOR}, camera=m.Camera((0, 2, 4), (0, 1, 0)))
    assert np.array_equal(*(light_of(effect, (160, 160), threads=n) for n in (1, 3)))


@pytest.mark.parametrize("look", LOOKS)
@pytest.mark.parametrize("size", ["1 / age", "sqrt(age - 1)", 1e-9, 1e9, 30.0])
def test_strange_sizes_leave_the_picture_finite(look, size):
    emitter = placed_at(0, look(size=size), 20, shape=m.Sphere(5))
    assert np.isfinite(light_of(staged(emitter, camera=m.Camera((0, 0, 5)), lights=EVEN))).all()


@pytest.mark.parametrize("look", [m.Ball(), m.Model(), m.Water()])
def test_solids_that_are_off_screen_are_the_reason_for_an_empty_picture(look):
    renderer = m.Renderer((16, 16))
    for x, reason in ((50, '3 of "particles" are off screen'), (0, "")):
        renderer.draw(m.Simulation(staged(placed_at((x, 0, 0), look, 3), camera=FRONT)))
        assert renderer.why_empty().split(",")[0] == reason
