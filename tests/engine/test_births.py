from math import inf

import numpy as np
import pytest
from pytest import approx
from support.running import FRAME_TIMES, after, lone

import motes as m

at_any_rate = pytest.mark.parametrize("frames", FRAME_TIMES.values(), ids=FRAME_TIMES)


@at_any_rate
@pytest.mark.parametrize(("rate", "births"), [(100, 1000), (0.5, 5), ("20 * t", 1000)])
def test_a_rate_gives_its_births_until_it_stops(frames, rate, births):
    assert len(after(lone(rate=rate, stop=10, lifetime=inf), 11, frames)) == births


@at_any_rate
def test_a_window_inside_one_step(frames):
    born = after(lone(rate=1000, start=0.1005, stop=0.1055), 0.5, frames)
    assert 0.5 - born.age == approx(0.1005 + np.arange(5) / 1000, abs=1e-6)


def test_a_burst_is_aged_from_its_own_moment():
    assert after(lone(burst=m.Burst(50, at=[0.03])), 0.5).age == approx([0.47] * 50)


def test_what_is_born_at_time_0_exists_at_time_0():
    assert (len(lone(burst=7)), len(lone(rate=3)), len(lone()), len(lone(burst=7, start=1))) == (
        7,
        1,
        0,
        0,
    )


@at_any_rate
def test_bursts_repeat_from_the_start_until_the_stop(frames):
    sim = lone(burst=m.Burst(2, at=[0, 0.1], every=0.5), start=1, stop=2, lifetime=inf)
    assert 3 - after(sim, 3, frames).age == approx(np.repeat([1, 1.1, 1.5, 1.6], 2))


def test_index_and_count_number_a_burst():
    assert lone(burst=4, offset=["index", "count", "id"])["particles"].position.tolist() == [
        [n, 4, n] for n in range(4)
    ]


@at_any_rate
def test_a_moving_emitter_leaves_no_clumps(frames):
    born = after(lone(rate=1000, position=["100 * t", 0, 0]), 0.5, frames)
    assert np.diff(born.position[:, 0]) == approx(0.1, abs=1e-5)
    assert np.diff(born.age) == approx(-0.001, abs=1e-7)


def test_one_long_advance_leaves_one_lifetime_of_particles():
    alive = after(lone(rate=100), 10)
    assert len(set(alive.age)) == len(alive) == approx(100, abs=1)


def test_a_particle_is_gone_at_exactly_its_lifetime():
    sim = lone(burst=1, lifetime=1)
    assert (len(after(sim, 59 / 60)), len(after(sim, 1 / 60))) == (1, 0)


def test_a_day_later_the_gaps_ages_and_noise_are_as_good():
    sim = lone(rate=50, position=["sin(2 * pi * t)", "noise(t)", 0], lifetime=2)
    early, late = after(sim, 10), after(sim, 86_400)
    assert late.id[0] - early.id[0] == 50 * 86_400
    assert late.age == approx(early.age, abs=1e-6)
    assert late.position[:, 0] == approx(early.position[:, 0], abs=1e-5)
    assert 0 < np.abs(np.diff(late.position[:, 1], 2)).max() < 0.01


def test_ids_go_on_past_32_bits():
    ids = after(lone(rate=100_000, lifetime=0.05), 2**32 / 100_000 + 0.02).id
    assert ids[0] < 2**32 < ids[-1]
    assert (np.diff(ids) == 1).all()


@at_any_rate
def test_spacing_leaves_one_particle_per_distance(frames):
    born = after(lone(spacing=0.25, position=["min(t, 1) ** 2 * 10", 0, 0], lifetime=9), 2, frames)
    assert born.position[:, 0] == approx(np.arange(40) * 0.25, abs=2e-3)


def test_prewarm_starts_steady_rates_early_but_not_bursts():
    sim = lone(rate=10, burst=3, lifetime=9, prewarm=2)
    assert sim.time == 0
    assert sim["particles"].age == approx([*np.arange(20, -1, -1) / 10, 0, 0, 0], abs=1e-6)


def test_several_sources_of_births_stay_oldest_first():
    born = after(lone(rate=500, burst=m.Burst(3, at=[0.005, 0.021])), 0.03)
    assert (np.diff(born.age) <= 0).all()


@pytest.mark.parametrize("axis", [*np.eye(3), *-np.eye(3), np.ones(3)], ids=str)
def test_a_cone_is_even_about_any_axis(axis):
    velocity = lone(burst=100_000, direction=axis.tolist(), spread=60, speed=75)[
        "particles"
    ].velocity
    cosines = velocity @ axis / np.linalg.norm(axis) / 75
    np.testing.assert_allclose(np.linalg.norm(velocity, axis=1), 75, 1e-5)
    assert cosines.min() >= 0.5 - 1e-5
    assert cosines.mean() == approx(0.75, abs=0.002)


def test_a_canvas_spreads_evenly_round_its_up():
    x, y = lone(canvas=(9, 9), burst=50_000, spread=30, speed=1)["particles"].velocity.T
    assert np.percentile(np.degrees(np.arctan2(x, -y)), [0, 25, 100]) == approx(
        [-30, -15, 30], abs=0.3
    )


@pytest.mark.parametrize(
    ("fields", "velocity"),
    [
        ({"rotation": (90, 0, 0)}, (0, 0, 2)),
        ({"rotation": (90, 90, 0)}, (2, 0, 0)),
        ({"rotation": (0, 0, 90), "velocity": (1, 0, 0)}, (-2, 1, 0)),
        ({"rotation": 90, "canvas": (9, 9)}, (2, 0)),
        ({"position": [0, 0, "-t"], "align": "velocity"}, (0, 0, -2)),
        ({"position": [0, "-t", 0], "align": "velocity"}, (0, -2, 0)),
        ({"position": ["3 * t", 0, 0], "inherit": 0.5}, (1.5, 2, 0)),
        ({"align": "velocity"}, (0, 2, 0)),
    ],
)
def test_launches_are_in_the_emitters_frame(fields, velocity):
    assert lone(burst=1, speed=2, **fields)["particles"].velocity[0] == approx(velocity, abs=1e-6)


def test_a_rider_takes_its_objects_shape_pose_and_spin():
    ball = m.Object(m.Sphere(1), position=(5, 0, 0), rotation=[0, "90 * t", 0], scale=2)
    born = lone(object="ball", objects={"ball": ball}, burst=500, inherit=1)["particles"]
    arm = born.position - (5, 0, 0)
    assert np.linalg.norm(arm, axis=1) == approx(2, abs=1e-5)
    assert born.velocity == approx(np.cross((0, np.pi / 2, 0), arm), abs=1e-3)


def test_normals_stay_square_to_a_stretched_object():
    egg = m.Object(m.Sphere(1), scale=(1, 3, 1))
    born = lone(object="egg", objects={"egg": egg}, burst=200, direction="normal", speed=1)[
        "particles"
    ]
    slope = born.position / (1, 9, 1)
    assert born.velocity == approx(slope / np.linalg.norm(slope, axis=1)[:, None], abs=1e-5)


@at_any_rate
def test_local_space_carries_particles_along(frames):
    sim = lone(
        rate=10,
        speed=1,
        space="local",
        position=["4 * t", 0, 0],
        rotation=[0, 0, "-90 * t"],
        lifetime=5,
    )
    carried = after(sim, 1, frames)
    assert carried.position == approx(
        np.outer(carried.age, (1, 0, 0)) + np.array((4, 0, 0)), abs=1e-4
    )


@pytest.mark.parametrize(("when_full", "first"), [("skip", 0), ("recycle", 951)])
def test_a_full_emitter_skips_or_recycles(when_full, first):
    sim = lone(rate=1000, lifetime=9, capacity=50, when_full=when_full)
    assert after(sim, 1, FRAME_TIMES["uneven"]).id.tolist() == list(range(first, first + 50))


def test_a_full_emitter_takes_births_again_as_particles_die():
    sim = lone(rate=1e7, lifetime=0.1, capacity=20)
    assert max(len(after(sim, 0.007)) for _ in range(100)) == 20
    assert after(sim, 0.05).id.min() > 100


def test_too_many_particles_are_refused_by_the_field_that_asks():
    with pytest.raises(m.EffectError, match=r"emitters\.particles\.rate: .* limit of 20,000,000"):
        lone(rate="1e12 * (1 + t)").advance(1)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"rate": "age"}, r'rate: "age" is not known before a particle is born'),
        ({"rate": "-5"}, "rate: must not be negative"),
        ({"speed": "up"}, "speed: must be a number"),
        ({"forces": m.Drag("hit_speed")}, r'forces\[0\].strength: "hit_speed" is not known'),
        ({"speed": "parent.speed"}, "parent"),
        ({"attributes": {"a": 1}, "rules": m.Rule(set={"a": "up"})}, '"a" is a number'),
    ],
)
def test_a_formula_in_the_wrong_place_is_refused_at_once(fields, message):
    with pytest.raises(m.EffectError, match=message):
        lone(**fields)


def test_a_shape_that_is_to_be_filled_is_filled_once():
    sim = lone(shape=m.Box((0.2, 0.2, 0.2)), region="fill", lifetime=9)
    assert len({tuple(place) for place in after(sim, 1).position}) == len(sim) == 4**3


def test_the_pose_may_differ_by_particle():
    fields = {"position": ["index", "height", 0], "rotation": [0, 0, "-90 * id"], "speed": 1}
    born = lone(burst=2, attributes={"height": "3 * count"}, **fields)["particles"]
    assert born.position.tolist() == [[0, 6, 0], [1, 6, 0]]
    assert born.velocity.tolist() == [[0, 1, 0], [1, 0, 0]]
