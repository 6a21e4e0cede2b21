import numpy as np
import pytest
from pytest import approx
from raster.drawing import FRONT_VIEW, SIZE, extent, light, offsets, one, simulation

import motes as m

WHITE = m.Film("white")


@pytest.mark.parametrize("density", [0.002, 0.02, 0.1])
def test_a_volume_lets_light_through_by_beers_law(density):
    picture = light(one(m.Volume(density, size=80, color="black")), film=WHITE)
    chords = 2 * np.sqrt(np.maximum(40**2 - np.hypot(*offsets()) ** 2, 0))
    assert np.abs(picture - np.exp(-density * chords)).max() < 0.005


def test_beers_law_holds_along_slanted_rays():
    camera, center = m.Camera(position=(0, 0, 0), look_at=(0, 0, -1), fov=90), (1.6, 0.8, -2.5)
    picture = light(one(m.Volume(0.7, size=2, color="black"), center), camera=camera, film=WHITE)
    x, y = offsets()
    rays = np.stack([x / 48, -y / 48, -np.ones_like(x)], -1)
    aside = np.linalg.norm(np.cross(rays, center), axis=-1) / np.linalg.norm(rays, axis=-1)
    expected = np.exp(-0.7 * 2 * np.sqrt(np.maximum(1 - aside**2, 0)))
    assert np.abs(picture - expected).max() < 0.01


def test_a_soft_volume_integrates_its_thinning_density():
    picture = light(one(m.Volume(0.05, size=60, color="black", softness=0.8)), film=WHITE)
    way = np.linspace(-30, 30, 6001)
    for x in (0, 12, 24):
        square = (way**2 + (x + 0.5) ** 2 + 0.25) / 900
        depth = 0.05 * 0.01 * ((1 - 0.8 * square) ** 2)[square < 1].sum()
        assert picture[48, 64 + x] == approx(np.exp(-depth), abs=0.003)


def test_a_volume_glows_by_what_it_absorbs():
    picture = light(one(m.Volume(0.5, size=4, intensity=3), (0, 0, 0)), camera=FRONT_VIEW)
    assert picture[48, 64] == approx(3 * (1 - np.exp(-2)), rel=0.005)


def test_a_lit_volume_takes_the_colour_of_the_light():
    puff = one(m.Volume(9, size=4, lit=True), (0, 0, 0))
    sim = simulation(puff, camera=FRONT_VIEW, lights=[m.Ambient(color="red", intensity=0.5)])
    assert m.Renderer(SIZE).draw_linear(sim)[48, 64, :3] == approx((0.5, 0, 0), abs=0.01)


def test_a_trail_reaches_back_so_many_seconds_and_is_as_wide_as_its_size():
    flier = one(m.Trail(0.5, size=6, taper=0, softness=0), (10, 48), velocity=(100, 0))
    picture = light(flier, time=1)
    assert extent(picture, 0.5) == approx((56, 6), abs=1)
    assert picture[:, 60:110].sum(0) == approx(6, abs=0.01)


@pytest.mark.parametrize("blend", ["alpha", "add"])
def test_a_curved_trail_is_round_with_neither_gaps_nor_beads(blend):
    look = m.Trail(0.6, size=8, opacity=0.5, taper=0, softness=0, blend=blend)
    spring = m.Push("(vec(64, 48) - position) * 64")
    orbiter = one(look, (99, 48), velocity=(0, 280), forces=[spring])
    picture, (x, y) = light(orbiter, time=0.6), offsets()
    is_passed = (np.arctan2(y, x) % (2 * np.pi) - 2.4) ** 2 < 2.2**2
    aside = np.abs(np.hypot(x, y) - 35)
    assert picture[is_passed & (aside < 3)] == approx(0.5, abs=0.001)
    assert not picture[aside > 5].any()


def test_a_trail_is_shaded_along_its_length_and_fades_to_its_tail():
    look = m.Trail(1, size=10, color=m.Curve(["red", "blue"], over="along"))
    sim = simulation(one(look, (10, 48), velocity=(100, 0)), time=1)
    red, _, blue, alpha = m.Renderer(SIZE, transparent=True).draw_linear(sim)[48].T
    assert red[105] > 10 * blue[105]
    assert blue[25] > 10 * red[25]
    assert np.all(np.diff(alpha[15:108]) > 0)


def test_very_many_trails_skip_places_and_keep_their_length():
    look = m.Trail(0.5, size=2, taper=0, opacity="id == 0")
    swarm = one(look, (10, 48), burst=40_000, velocity=(100, 0))
    assert extent(light(swarm, time=1), 0.2)[0] == approx(52, abs=2)


def test_each_particle_has_its_own_trail_and_none_reaches_before_its_birth():
    look = m.Trail(2, size=4, taper=0, color="rgb(id == 1, 1, 1)")
    fan = one(look, (30, 20), burst=3, offset="vec(0, 20 * index)", velocity=(100, 0))
    picture = light(fan, time=0.505)
    assert picture[[20, 40, 60], 50] == approx([0, 1, 0], abs=0.1)
    assert extent(picture, 0.3)[0] == approx(53, abs=2)
    assert not light(fan).any()
