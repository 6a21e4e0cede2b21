"""Editing, scrubbing and looking round an effect while it plays."""

import math

import numpy as np
import pytest
from support.waiting import eventually

import motes as m
from motes.app.live.dynamic_resolution import DynamicResolution
from motes.app.live.orbit import Orbit, seen_point
from motes.app.live.playback import Playback
from motes.app.live.player import Player
from motes.engine.framing import Viewpoint
from motes.model.overrides import overridden
from motes.raster.projection import camera_projection

CAMERA = Viewpoint((0.0, 0.0, 5.0), (0.0, 0.0, 0.0), 40.0, None)


def effect(power=10, **fields):
    fields = {"rate": 10, "lifetime": 5, "velocity": ("power", 0)} | fields
    return m.Effect(m.Emitter(**fields), params={"power": power}, canvas=(100, 50))


def at(time, playback):
    playback.start_seek(time)
    return caught_up(playback)


def caught_up(playback):
    while not playback.catch_up():
        pass
    return playback


def oldest(playback):
    return caught_up(playback).sim["particles"].position[0]


def test_a_slider_changes_the_running_simulation_and_a_scrub_makes_it_exact():
    playback = at(1, Playback(effect()))
    sim = playback.sim
    playback.change(effect(power=20), must_be_exact=False)
    assert playback.sim is sim
    sim.advance(0.5)
    assert sim["particles"].velocity[[0, -1], 0].tolist() == [10, 20]
    assert oldest(at(2, playback)) == pytest.approx((40, 0))


def test_a_new_force_acts_on_the_living_from_now_on():
    playback = at(1.01, Playback(effect()))
    playback.change(effect(forces=[m.Push((0, 8))]), must_be_exact=False)
    assert playback.sim.time == pytest.approx(1.01)
    playback.sim.advance(0.99)
    assert oldest(playback) == pytest.approx((20, 4), rel=1e-4)
    assert len(playback.sim) == 21


@pytest.mark.parametrize(
    ("before", "change", "must_be_exact"),
    [
        ({}, {"power": 20}, True),
        ({}, {"forces": [m.Gravity()]}, True),
        ({}, {"look": m.Sprite(color="red")}, True),
        ({}, {"look": m.Trail(1)}, True),
        ({}, {"attributes": {"heat": 1}}, False),
        ({}, {"start": 0.5}, False),
        ({"rate": None, "burst": 5}, {"power": 20}, False),
        ({"rate": None, "burst": 5}, {"burst": 9}, False),
    ],
)
def test_edits_that_give_what_a_render_would(before, change, must_be_exact):
    playback, edited = at(1, Playback(effect(**before))), effect(**before | change)
    playback.change(edited, must_be_exact)
    plain = m.Simulation(edited)
    plain.seek(1)
    assert np.array_equal(
        caught_up(playback).sim["particles"].position, plain["particles"].position
    )


def test_it_starts_again_at_the_end_only_if_it_repeats_or_has_finished():
    for fields, repeats, is_again in [
        ({}, True, True),
        ({}, False, False),
        ({"stop": 0}, False, True),
    ]:
        playback = at(5, Playback(effect(**fields)))
        playback.run(0.02, repeats)
        assert (playback.sim.time == 0) == is_again


def test_an_effect_that_fails_later_gives_way_to_the_one_before():
    player, good = Player(), effect()
    player.show(good)
    player.next_frame()
    player.show(effect(rate="where(t > 1, 1e12, 10)"))
    assert player.next_frame() is not None and player.problem is None
    player.seek(2)
    eventually(lambda: player.next_frame() is not None and player.playback.sim.time, 2)
    assert "limit" in player.problem.message
    assert player.effect == good


@pytest.mark.parametrize("fields", [{"rate": 5e8}, {"rate": "power", "stop": 0.5}])
def test_a_rate_far_past_the_limit_is_refused_before_any_birth(fields):
    player = Player()
    player.show(effect(power=5e8, **fields))
    assert player.problem.path == "emitters.particles.rate"
    assert "limit" in player.problem.message


@pytest.mark.parametrize(
    ("fields", "count"),
    [
        ({"capacity": 9}, 9),
        # Births within a millionth of a step of the stop count as being at it.
        ({"stop": 1e-6}, math.ceil(5e8 * (1e-6 - 1e-6 / 60))),
    ],
)
def test_a_high_rate_that_makes_few_particles_plays(fields, count):
    player = Player()
    player.show(effect(rate=5e8, **fields))
    player.seek(0.1)
    eventually(lambda: player.next_frame() is not None and player.playback.sim.time >= 0.1, True)
    assert len(player.playback.sim) == count
    assert player.problem is None


@pytest.mark.parametrize("camera", [CAMERA, CAMERA._replace(height=3.0)])
def test_the_view_follows_the_hand(camera):
    orbit = Orbit().turned(-0.5, 0, camera).zoomed(3)
    seen = orbit.applied(camera)
    assert np.divide(seen.position, math.hypot(*seen.position)) == pytest.approx((1, 0, 0))
    heights = [camera_projection((100, 100), c).project((0, 1, 0))[1] for c in (camera, seen)]
    assert heights[1] < heights[0] < 50

    panned = orbit.panned(0.1, 0.2, camera).applied(camera)
    lens = camera_projection((200, 100), panned)
    assert lens.project((0, 0, 0))[:2] == pytest.approx((110, 70))
    assert seen_point(panned, (200, 100), (110, 70)) == pytest.approx((0, 0, 0), abs=1e-9)


def test_the_view_stops_at_the_top_and_comes_straight_back():
    position = Orbit().turned(0, 9, CAMERA).turned(0, -0.25, CAMERA).applied(CAMERA).position
    assert math.degrees(math.atan2(position[1], position[2])) == pytest.approx(89 - 45)


def settled_scale(resolution, fixed, per_area):
    scales = []
    for _ in range(100):
        resolution.record(fixed + per_area * resolution.scale**2)
        scales.append(resolution.scale)
    [scale] = set(scales[50:])
    return scale


def test_resolution_drops_to_keep_up_and_comes_back():
    resolution = DynamicResolution()
    assert settled_scale(resolution, 0.002, 0.02) == 1
    assert 1 / 70 < 0.002 + 0.15 * settled_scale(resolution, 0.002, 0.15) ** 2 <= 1 / 30
    assert settled_scale(resolution, 0.012, 0.008) == 1


def test_resolution_is_not_given_up_when_particles_are_the_cost():
    assert settled_scale(DynamicResolution(), 0.08, 0.005) >= 0.55


def test_a_drag_builds_one_simulation_and_draws_what_a_render_would():
    def dragged(n):
        look = m.Sprite(size=m.Curve([10 + n, 2], at=[0.1, 0.9]), color=f"#{n}0ff00")
        return effect(position=(20, 10 + n), speed=m.Range(0, n), forces=[m.Drag(n)], look=look)

    playback, sims = at(1, Playback(dragged(2))), set()
    for n in (3, 4, 5):
        playback.change(dragged(n), must_be_exact=True)
        sims.add(caught_up(playback).sim)
    assert len(sims) == 1
    plain, renderer = m.Simulation(dragged(5)), m.Renderer((100, 50))
    plain.seek(1)
    assert np.allclose(renderer.draw(playback.sim), renderer.draw(plain), atol=1)


def test_an_edit_of_another_kind_amid_a_drag_is_not_lost():
    playback = at(1, Playback(effect(position=(1, 5))))
    edits = [(2, 10, "power", 12), (3, 10, "power", 13), (4, 7, "power", 11), (5, 7, "-power", -2)]
    for x, power, velocity, expected in edits:
        playback.change(effect(power, position=(x, 5), velocity=(velocity, 0)), must_be_exact=True)
        assert oldest(playback) == pytest.approx((expected, 5), abs=1e-4)


def test_a_force_that_is_refused_changes_nothing():
    playback = at(1, Playback(effect()))
    with pytest.raises(m.EffectError, match="hit_speed"):
        playback.change(effect(forces=[m.Drag("hit_speed")]), must_be_exact=False)
    assert oldest(at(2, playback)) == pytest.approx((20, 0))


@pytest.mark.parametrize("is_paused", [False, True])
def test_an_edit_to_a_look_takes_no_step_of_the_prewarm_again(is_paused, monkeypatch):
    campfire = m.load("campfire")
    playback, steps = at(1, Playback(campfire)), []
    monkeypatch.setattr("motes.engine.instance.Instance.step", steps.append)
    for field, value in (("intensity", 2), ("intensity", 3), ("blend", "alpha"), ("color", "red")):
        campfire = overridden(campfire, {f"emitters.flames.look.{field}": value})
        playback.change(campfire, must_be_exact=is_paused)
        assert len(caught_up(playback).sim) > 10_000
    assert not steps


def test_mistakes_in_a_row_all_fall_back_to_the_last_good_effect():
    player, good = Player(), effect()
    player.show(good)
    player.next_frame()
    for size in (1, 2):
        player.show(effect(look=m.Sprite(size=size, color="shape_color")))
        assert player.next_frame() is None and player.problem
    assert player.effect is good
