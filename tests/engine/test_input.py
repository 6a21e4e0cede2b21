from math import inf

import numpy as np
import pytest
from pytest import approx
from support.running import FRAME_TIMES, after, lone

import motes as m


def test_emitted_particles_live_from_their_own_moments():
    sim, alive = lone(), []
    for wait, emits in [(0, 1), (0.5, 1), (0.25, 0), (0.5, 0), (0.25, 1), (0.25, 0)]:
        sim.advance(wait)
        sim.emit("particles", 10 * emits)
        alive.append(len(sim))
    assert alive == [10, 20, 20, 10, 10, 10]


def test_two_emits_in_one_frame_between_steps_keep_their_places():
    sim = lone(speed=1, position=(9, 9, 9))
    sim.advance(0.01)
    sim.emit("particles", 2, position=(1, 0, 0))
    sim.emit("particles", 1, position=(2, 0, 0))
    assert sim["particles"].position.tolist() == [[1, 0, 0], [1, 0, 0], [2, 0, 0]]
    assert after(sim, 0.5).position[:, 1] == approx(0.5)


def test_emit_takes_any_birth_field_in_any_form():
    sim = lone(attributes={"heat": 1, "tint": "red"}, forces=m.Push((0, 0, 2)))
    rows = np.arange(9.0).reshape(3, 3)
    sim.emit(
        "particles", 3, position=rows, mass=[1, 2, 4], lifetime=inf, heat=[5, 6, 7], tint="lime"
    )
    sim.emit(
        "particles", 50, shape=m.Sphere(2), speed=m.Range(1, 2), attributes={"tint": (0, 0, 1)}
    )
    born = sim["particles"]
    assert np.array_equal(born.position[:3], rows)
    assert np.linalg.norm(born.position[3:], axis=1) == approx(2)
    assert born["heat"].tolist() == [5, 6, 7] + [1] * 50
    assert born["tint"].tolist() == [[0, 1, 0]] * 3 + [[0, 0, 1]] * 50
    assert 1 <= born.velocity[3:, 1].min() < born.velocity[3:, 1].max() <= 2
    assert after(sim, 1).velocity[:, 2] == approx([2, 1, 0.5])


def test_a_snapshot_has_the_masses_that_were_given():
    sim = lone()
    sim.emit("particles", 2, mass=[3, 4])
    assert sim["particles"].mass.tolist() == [3, 4]


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda sim: sim.emit("particle"), 'Did you mean "particles"'),
        (lambda sim: sim.emit("particles", -1), "count"),
        (lambda sim: sim.emit("particles", 10**12), "limit"),
        (lambda sim: sim.emit("particles", 3, sped=1), 'Did you mean "speed"'),
        (lambda sim: sim.emit("particles", 3, speed=[1, 2]), r"speed: .*shape \(3,\)"),
        (lambda sim: sim.emit("particles", position=(0, np.nan, 0)), "finite"),
        (lambda sim: sim.move("particles", (1, 2)), "3 finite numbers"),
        (lambda sim: sim.advance(-1), "seconds"),
        (lambda sim: sim.advance(np.nan), "seconds"),
        (lambda sim: sim.seek(1e300), "limit"),
        (lambda sim: sim.params.update(powr=1), 'Did you mean "power"'),
        (lambda sim: sim.params.update(power=(1, 2, 3)), "params.power: must be a number"),
        (lambda sim: sim.params.update(power=np.nan), "params.power"),
        (lambda sim: sim["particles"]["heat"], 'no "heat"'),
        (lambda sim: m.Simulation(sim.effect, backend="nativ"), 'Did you mean "native"'),
        (lambda sim: m.Simulation("campfire"), "motes.load"),
        (lambda sim: m.Renderer((8, 8)).draw(sim.effect), r"Simulation\(effect\)"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(action, message):
    sim = lone(rate=10, params={"power": 1})
    with pytest.raises(m.EffectError, match=message):
        action(sim)
    assert len(after(sim, 0.45)) == 5


@pytest.mark.parametrize("fps", [24, 60, 144])
def test_a_move_is_swept_over_the_next_advance(fps):
    sim = lone(rate=1000, lifetime=9, inherit=1)
    sim.move("particles", (0, 0, 0))
    for frame in range(1, fps // 2 + 1):
        sim.move("particles", (100 * frame / fps, 0, 0))
        sim.advance(1 / fps)
    born = sim["particles"]
    assert born.velocity[:-1, 0] == approx(100, rel=1e-4)
    assert born.position[:, 0] == approx(50, abs=1e-2)


def test_a_first_move_and_a_teleport_leave_no_streak():
    sim = lone(rate=1000, lifetime=9)
    sim.move("particles", (5, 0, 0))
    sim.advance(0.11)
    sim.move("particles", (9, 0, 0), teleport=True)
    assert set(after(sim, 0.1).position[:, 0]) == {5, 9}


def test_a_turn_takes_the_short_way_round():
    sim = lone(canvas=(9, 9), rate=600, speed=1)
    for angle in (350, 10):
        sim.move("particles", (0, 0), angle)
    x, y = after(sim, 0.1).velocity.T
    assert np.degrees(np.arctan2(x, -y)) == approx(np.linspace(-10, 10, 61), abs=1e-3)


def test_the_pointer_starts_in_the_middle_and_is_swept_for_poses():
    sim = lone(canvas=(200, 100), rate=100, position="pointer", lifetime=9)
    assert sim.pointer == (100, 50)
    sim.pointer = (0, 0)
    sim.pointer = (10, 0)
    assert after(sim, 0.1).position[:, 0] == approx(np.arange(11), abs=1e-4)


def test_a_click_lasts_one_step_and_a_press_until_it_ends():
    counting = m.Rule(set={"clicks": "clicks + clicked", "presses": "presses + pressed"})
    sim = lone(burst=1, lifetime=9, attributes={"clicks": 0, "presses": 0}, rules=counting)
    sim.click()
    sim.pressed = True
    after(sim, 0.5, FRAME_TIMES["144 fps"])
    sim.pressed = False
    counted = after(sim, 0.5)
    assert (counted["clicks"][0], counted["presses"][0]) == (1, 30)


def test_params_of_every_kind_can_be_set_while_it_runs():
    params = {"flow": 10, "wind": (0, 0, 0), "tint": "red"}
    sim = lone(rate="flow", velocity="wind", attributes={"c": "tint"}, params=params, lifetime=9)
    sim.advance(1)
    sim.params.update(flow=100, wind=(1, 2, 3), tint=(0, 1, 0))
    born = after(sim, 0.995)
    assert len(born) == 110
    assert (*born.velocity[-1], *born["c"][-1], *born["c"][0]) == (1, 2, 3, 0, 1, 0, 1, 0, 0)


def test_stop_and_start_hold_from_their_own_moments():
    sim = lone(rate=100, lifetime=9)
    sim.advance(0.105)
    sim.stop("particles")
    assert len(after(sim, 1)) == 11
    sim.start("particles")
    assert after(sim, 0.025).age[11:] == approx([0.025, 0.015, 0.005], abs=1e-6)


def test_starting_a_burst_again_fires_it_anew():
    sim = lone(burst=5, spread=180, speed=1, lifetime=9)
    sim.advance(0.31)
    sim.start("particles")
    assert len({tuple(velocity) for velocity in sim["particles"].velocity}) == 10


def test_clear_removes_the_living_and_births_go_on():
    sim = lone(rate=100, burst=50)
    sim.advance(0.205)
    sim.clear()
    assert (len(sim), len(after(sim, 0.1))) == (0, 10)


def test_finished_waits_for_the_last_birth_death_and_child():
    parent = m.Emitter(
        burst=m.Burst(1, at=[1]), lifetime=0.505, rules=m.Rule("dying", emit="child")
    )
    sim = m.Simulation(m.Effect({"parent": parent, "child": m.Emitter()}))
    while not sim.finished:
        sim.advance(0.002)
    assert sim.time == approx(2.505, abs=0.003)
    assert not lone(rate=0.01, lifetime=0).finished
    assert lone().finished


def test_reshaping_an_object_reshapes_its_riders():
    sim = lone(object="ball", objects={"ball": m.Object(m.Sphere(1))}, rate=10, lifetime=9)
    sim.advance(0.55)
    sim.reshape("ball", m.Sphere(3))
    assert np.linalg.norm(after(sim, 0.4).position, axis=1) == approx([1] * 6 + [3] * 4)


@pytest.mark.parametrize(
    ("give", "message"),
    [
        (lambda sim: sim.emit("particles", mass=0), "mass: must be more than 0"),
        (lambda sim: sim.emit("particles", tint=(255, 128, 0)), "tint: is a colour"),
        (lambda sim: sim.move("particles", (1e300, 0, 0)), "position: must be 3 finite"),
        (lambda sim: setattr(sim, "pressed", (False,) * 3), "pressed: must be True or False"),
        (lambda sim: sim.reshape("particles", m.Sphere()), "no edge"),
    ],
)
def test_refused_input_leaves_the_simulation_as_it_was(give, message):
    fields = {"rate": 10, "shape": m.Circle(), "region": "edge", "attributes": {"tint": "red"}}
    sim, untouched = lone(**fields), lone(**fields)
    with pytest.raises(m.EffectError, match=message):
        give(sim)
    assert np.array_equal(after(sim, 0.5).position, after(untouched, 0.5).position)


def test_seeking_back_after_a_move_without_a_rotation_keeps_the_pose():
    sim = m.Simulation(m.Effect(m.Emitter(burst=1, lifetime=9)))
    sim.move("particles", (1, 2, 3))
    sim.advance(1)
    sim.seek(0.5)
    assert sim["particles"].position.tolist() == [[1, 2, 3]]
