"""Ribbons, against the exact distance to their line; and textures on ribbons and trails."""

from itertools import pairwise

import numpy as np
import pytest
from PIL import Image
from raster.drawing import FRONT_VIEW, SIZE, offsets, one, simulation
from support.opengl import needs_opengl

import motes as m

HALF_WHITE = m.Ribbon(size=10, softness=0, opacity=0.5)
PATHS = {
    "straight": [(10, 48), (64, 48), (118, 48)],
    "square corners": [(20, 20), (100, 20), (100, 70), (40, 70)],
    "zigzag": [(10, 80), (25, 15), (40, 80), (55, 15), (120, 30)],
    "doubles back": [(20, 40), (100, 50), (40, 42.5)],
    "far apart": [(-5000, -3000), (5128, 3096)],
    "repeats": [(20, 20), (20, 20), (60, 60), (60, 60), (60, 60), (100, 20)],
    "dense": [(64 + 30 * np.cos(a), 48 + 30 * np.sin(a)) for a in np.linspace(0, 5, 400)],
}
both_renderers = pytest.mark.parametrize("gpu", [False, pytest.param(True, marks=needs_opengl)])


def through(look, *paths, **fields):
    sim = simulation(m.Emitter(lifetime=9, look=look), **fields)
    for path in paths:
        sim.emit("e0", len(path), position=path)
    return sim


def light(sim, gpu=False):
    return m.Renderer(SIZE, gpu=gpu).draw_linear(sim)


def distance_to(path):
    pixels, found = np.stack(offsets((0, 0)), axis=2), []
    for start, end in pairwise(np.array(path, float)):
        chord = end - start
        share = np.clip((pixels - start) @ chord / max(chord @ chord, 1e-12), 0, 1)
        found.append(np.linalg.norm(pixels - start - share[..., None] * chord, axis=2))
    return np.min(found, axis=0)


def assert_is_band(picture, *paths, radius=5):
    distance = np.min([distance_to(path) for path in paths], axis=0)
    assert np.abs(picture[distance < radius - 0.6] - 0.5).max() < 1e-3, "a gap or a bead"
    assert picture[distance > radius + 0.6].max() == 0 and picture.max() < 0.501


@both_renderers
@pytest.mark.parametrize("name", PATHS)
def test_every_pixel_of_the_band_is_painted_once(name, gpu):
    assert_is_band(light(through(HALF_WHITE, PATHS[name]), gpu)[..., 0], PATHS[name])


@both_renderers
def test_random_corners_are_clean(gpu):
    random, sim = np.random.default_rng(5), through(HALF_WHITE)
    for _ in range(40):
        path = random.uniform(0, SIZE, (5, 2))
        sim.clear()
        sim.emit("e0", 5, position=path)
        assert_is_band(light(sim, gpu)[..., 0], path)


@both_renderers
def test_in_3d_it_faces_the_camera_all_along(gpu):
    turns = np.linspace(0, 11, 60)
    helix = np.column_stack([turns - 5.5, 3 * np.sin(turns), 3 * np.cos(turns)])
    picture = light(through(HALF_WHITE.replace(size=1), helix, camera=FRONT_VIEW), gpu)
    assert_is_band(picture[..., 0], helix[:, :2] * (10, -10) + (64, 48))


@both_renderers
def test_a_beam_may_pass_the_camera_and_go_behind_an_object(gpu):
    camera, look = m.Camera(position=(0, 0, 5), fov=90), m.Ribbon(size=0.3, softness=0, color="red")
    beam, wall = (
        [(1, 0, -40), (1, 0, 30)],
        m.Object(m.Box((20, 20, 1)), (0, 0, 0.5), color="black", gloss=0),
    )
    free, hidden = (
        light(through(look, beam, camera=camera, objects=objects), gpu)[47, :, 0]
        for objects in ({}, {"wall": wall})
    )
    assert (free[70:] > 0.99).all() and not free[:63].any()
    assert (hidden[77:] > 0.99).all() and (hidden[:74] < 0.1).all()  # It enters at 64 + 48 / 4.


def test_calls_bursts_and_parents_make_separate_ribbons():
    rows = [[(20, y), (100, y)] for y in (20, 50, 80)]
    assert_is_band(light(through(HALF_WHITE, *rows))[..., 0], *rows)
    place = "vec(20 + 80 * index, 20 + 300 * t)"
    bursts = one(HALF_WHITE, place, burst=m.Burst(2, every=0.1), stop=0.25)
    assert_is_band(light(simulation(bursts, time=0.5))[..., 0], *rows)
    parents = one(
        [],
        "vec(20, 20 + 30 * index)",
        burst=3,
        velocity=(80, 0),
        rules=m.Rule(emit="e1", rate=10, when="age < 1.05"),
    )
    sim = simulation(parents, m.Emitter(lifetime=9, look=HALF_WHITE), time=1.2)
    assert_is_band(light(sim)[..., 0], *rows)


def test_it_survives_a_checkpoint_and_bridges_the_dead(tmp_path):
    sim = through(HALF_WHITE, [(20, 80), (100, 80)])
    sim.emit("e0", 3, position=[(20, 20), (60, 60), (100, 20)], lifetime=[9, 0.1, 9])
    sim.advance(0.2)
    sim.save(tmp_path / "state")
    picture = light(m.Simulation.restore(tmp_path / "state"))[..., 0]
    assert_is_band(picture, [(20, 80), (100, 80)], [(20, 20), (100, 20)])


@both_renderers
def test_along_runs_by_length_from_the_oldest(gpu):
    look = m.Ribbon(size="4 + 30 * sin(pi * along)", softness=0, opacity="along")
    picture = light(through(look, [(14, 48), (24, 48), (114, 48)]), gpu)[..., 0]
    along = (np.arange(14, 114) + 0.5 - 14) / 100
    assert picture[48, 14:114] == pytest.approx(along, abs=0.002)
    assert picture[:, 14:114].sum(axis=0) / along == pytest.approx(
        4 + 30 * np.sin(np.pi * along), abs=0.3
    )


@pytest.fixture
def stripes(tmp_path):
    """Red, green, blue and white along it, with its lower half clear."""
    top = [(255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255), (255, 255, 255, 255)]
    Image.fromarray(np.array([top, [(0,) * 4] * 4], np.uint8)).save(tmp_path / "stripes.png")
    return tmp_path / "stripes.png"


def letters(row):
    return "".join(".bg?r??w"[int(x)] for x in (row[:, :3] > 0.5) @ (4, 2, 1))


@both_renderers
def test_a_texture_is_stretched_or_repeated_and_scrolled(stripes, gpu):
    def band(time=0.0, **fields):
        look = m.Ribbon(size=8, texture=stripes, **fields)
        sim = through(look, [(10, 48), (17, 48), (26, 48)], film=m.Film(pixelated=True))
        sim.advance(time)
        picture = light(sim, gpu)
        assert not picture[49:, :, :3].any()
        return letters(picture[46, 9:28])

    assert band() == "..rrrrggggbbbbwwww."
    assert band(repeat=8) == "..rrggbbwwrrggbbww."
    assert band(0.5, repeat=8, scroll=0.5) == "..wwrrggbbwwrrggbb."


def test_a_texture_keeps_its_side_round_a_hairpin(stripes):
    sim = through(m.Ribbon(size=20, texture=stripes), [(10, 40), (100, 48), (10, 56)])
    x, y = offsets((100, 48))
    outside = (x > 2) & (np.hypot(x, y) > 6) & (np.hypot(x, y) < 9)
    assert light(sim)[outside, :3].max(axis=1).min() > 0.2


@both_renderers
def test_a_trail_has_a_texture_from_its_head(stripes, gpu):
    def band(**fields):
        look = m.Trail(0.5, size=16, taper=0, texture=stripes, **fields)
        picture = light(simulation(one(look, (110, 48), velocity=(-160, 0)), time=0.6), gpu)
        return letters(picture[42])

    assert band()[24:104:20] == "rgbw" and band()[:13] == "." * 13
    assert band(repeat=40)[19:99:10] == "rgbwrgbw"
    with pytest.raises(m.EffectError, match='scroll: needs a "texture"'):
        m.Trail(scroll=1)


@both_renderers
def test_the_newest_ribbon_is_on_top_in_every_cycle_of_a_loop(gpu):
    bands = m.Emitter(
        burst=m.Burst(2, at=[0.1, 0.2, 0.3]),
        position=["20 + 80 * index", 48],
        attributes={"tint": "where(t < 0.25, red, lime)"},
        lifetime=0.6,
        look=m.Ribbon(size=10, softness=0, color="tint"),
    )
    sim = m.Simulation(m.Effect(bands, canvas=SIZE, duration=1, loop=True))
    for cycle in range(6):
        sim.seek(cycle + 0.5)
        assert tuple(m.Renderer(SIZE, gpu=gpu).draw(sim)[48, 60, :3]) == (0, 255, 0)
