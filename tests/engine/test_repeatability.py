import gc
import os
import threading
import tracemalloc

import numpy as np
import pytest
from hypothesis import assume, given, settings
from support.formulas import random_formulas
from support.running import FRAME_TIMES, after, busy_effect, lone, same_state

import motes as m
from motes.backend import jit
from motes.base import limits
from motes.engine.checks import warnings_for
from motes.engine.view import view_of
from motes.runtime.host import Runtime


def run(effect, seconds, frames=None, **options):
    sim = m.Simulation(effect, **options)
    after(sim, seconds, frames, next(iter(effect.emitters)))
    return sim


@pytest.fixture
def steps_taken(monkeypatch):
    taken, take_step = [], Runtime.step
    monkeypatch.setattr(Runtime, "step", lambda runtime: taken.append(take_step(runtime)))
    return taken


@pytest.mark.parametrize("frames", FRAME_TIMES.values(), ids=FRAME_TIMES)
def test_the_frame_rate_changes_no_bit(frames):
    assert same_state(run(busy_effect(), 2.507, frames), run(busy_effect(), 2.507))


def test_600_steps_equal_one_leap():
    effect = m.Effect(m.Emitter(rate=333, spread=30, speed=3, forces=[m.Gravity(), m.Drag()]))
    assert same_state(run(effect, 10, [1 / 60]), run(effect, 10))


def test_the_seed_decides_everything():
    assert not same_state(run(busy_effect(), 1, seed=1), run(busy_effect(), 1, seed=2))
    assert same_state(run(busy_effect(), 1, seed=2), run(busy_effect(seed=2), 1))


def test_the_back_ends_agree_on_a_whole_effect():
    assert same_state(run(busy_effect(), 1.01), run(busy_effect(), 1.01, backend="numpy"))


@settings(max_examples=12)
@given(text=random_formulas(["age", "position.x", "speed", "t", "id"]))
def test_random_forces_agree_across_back_ends_threads_and_saving(text, tmp_path_factory):
    force = m.Gravity([0, f"clamp({text}, -9, 9)", 0])
    effect = m.Effect(m.Emitter(burst=60_000, spread=180, speed=2, forces=force))
    path = tmp_path_factory.mktemp("saved") / "effect.toml"
    effect.save(path)
    try:
        oracle = run(effect, 0.04, backend="numpy", threads=1)
    except m.EffectError:
        assume(False)
    assert same_state(run(m.load(path), 0.04, threads=3), oracle)


def test_advancing_by_nothing_changes_nothing():
    sim, twin = run(busy_effect(), 0.508), run(busy_effect(), 0.508)
    for _ in range(100):
        sim.advance(0)
        len(sim)
    columns, twins = (view_of(each).emitters[1].columns for each in (sim, twin))
    count, trails = view_of(sim).emitters[1].count, [x for x in columns if x.startswith("trail.")]
    assert same_state(sim, twin)
    assert trails and all(np.array_equal(columns[x][:count], twins[x][:count]) for x in trails)


@pytest.mark.parametrize("duration", [1.3, 0.777])
def test_a_loop_closes_bit_for_bit(duration):
    effect = busy_effect(loop=True, duration=duration)
    start = m.Simulation(effect)
    assert len(start) > 100
    assert same_state(start, run(effect, duration), ids=False)
    assert same_state(run(effect, 0.31), run(effect, 0.31 + 3 * duration), ids=False)
    assert warnings_for(effect) == []


def test_a_loop_has_even_gaps_and_smooth_turbulence_across_its_seam():
    stirred = m.Turbulence(speed=0.7, drift=(0.3, 1, 0))
    sim = lone(rate=100.4, forces=[stirred, m.Drag(300)], lifetime=0.5, loop=True, duration=1)
    assert np.diff(after(sim, 1.2).age) == pytest.approx(-0.01, abs=1e-6)
    flow = np.array([after(sim, 1 / 60).velocity[-10] for _ in range(120)])
    changes = np.linalg.norm(np.diff(flow, axis=0), axis=1)
    assert changes[45:50].max() < 3 * np.median(changes)


@pytest.mark.parametrize(
    ("fields", "warning"),
    [
        ({"position": ["t", 0, 0]}, "position: it jumps"),
        ({"speed": m.Curve([0, 1])}, "speed: it jumps"),
        ({"forces": m.Wind(["sin(t)", 0, 0])}, "velocity: it jumps"),
        ({"lifetime": np.inf}, "lifetime: it is endless"),
        ({"rules": m.Rule("dying and random() < 0.1", emit="particles")}, "cycle of emitters"),
        ({"rules": m.Script(print)}, "script"),
        ({"forces": m.Flock()}, "forces between particles"),
        ({"capacity": 5}, "capacity"),
        ({"speed": "id % 3"}, '"id"'),
        ({"capacity": 20, "rotation": [0, "720 * progress", 0]}, None),
        ({"look": m.Sprite(size=m.Curve([0, 1])), "speed": m.Curve([1, 3, 1])}, None),
    ],
)
def test_check_says_what_keeps_a_loop_from_closing(fields, warning):
    found = warnings_for(m.Effect(m.Emitter(rate=10, **fields), loop=True))
    assert [warning in each for each in found] == [True] * bool(warning)


def test_an_emitters_name_does_not_hide_a_jump():
    effect = m.Effect({"lookout": m.Emitter(rate=10, speed=m.Curve([0, 1]))}, loop=True)
    assert "lookout.speed: it jumps" in warnings_for(effect)[0]


@pytest.mark.parametrize("loop", [False, True])
def test_seeking_by_any_route_gives_the_same_particles(loop):
    effect = busy_effect(loop=loop)
    sim = m.Simulation(effect)
    for time in (7.21, 0.5, 3, 2.999, 0):
        sim.seek(time)
        assert sim.time == pytest.approx(time)
        assert same_state(sim, run(effect, time, [0.2]), ids=False)


@pytest.mark.parametrize("loop", [False, True])
def test_a_late_frame_costs_one_lifetime(loop, steps_taken):
    sim = m.Simulation(busy_effect(loop=loop))
    sim.seek(300)
    assert len(sim) > 50
    assert len(steps_taken) < 1.5 * 60


def test_seeking_back_in_an_endless_effect_starts_from_a_keyframe(steps_taken):
    effect = m.Effect(m.Emitter(rate=20, lifetime=np.inf, forces=m.Wander()))
    sim = m.Simulation(effect)
    sim.seek(30)
    steps_taken.clear()
    sim.seek(25.3)
    assert len(steps_taken) < 3 * 60
    assert same_state(sim, run(effect, 25.3))


def test_seeking_back_replays_with_the_params_as_they_are_now():
    effect = m.Effect(m.Emitter(rate=20, lifetime=np.inf, speed="power"), params={"power": 1})
    sim = m.Simulation(effect)
    sim.seek(5)
    sim.params["power"] = 3
    sim.emit("particles", 9)
    sim.seek(8)
    sim.seek(7)
    assert same_state(sim, run(effect, 7, params={"power": 3}))


def test_a_changed_number_and_a_second_copy_compile_nothing():
    def effect(name, k):
        forces = [m.Gravity(9 * k), m.Drag(0.3 * k), m.Turbulence(2 * k, size=0.4 * k)]
        return m.Effect({name: m.Emitter(rate=99 * k, speed=m.Range(2, 3 * k), forces=forces)})

    len(run(effect("a", 1), 1))
    before = jit.compilations
    assert len(run(effect("b", 1.7), 1, seed=5)) > 0
    assert jit.compilations == before


def test_a_fountain_particle_takes_at_most_64_bytes_and_memory_stays_flat():
    fields = {"spread": 20, "speed": m.Range(4, 8), "lifetime": m.Range(1.5, 2.5)}
    life = {"forces": [m.Gravity(), m.Drag(0.3)], "collide": m.Bounce()}
    effect = m.Effect(m.Emitter(rate=100_000, **fields, **life), {"floor": m.Object(m.Plane())})
    run(effect, 2.5)
    gc.collect()
    tracemalloc.start()
    try:
        sim = run(effect, 4, [1 / 60])
        early = tracemalloc.get_traced_memory()[0]
        tracemalloc.reset_peak()
        for _ in range(600):
            sim.advance(1 / 60)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert early / len(sim) <= 64
    assert peak < early * 1.01


def test_dropped_simulations_leave_nothing_behind():
    def churn(count):
        for n in range(count):
            after(lone(burst=50, speed=2 + n / 1000, forces=m.Gravity()), 0.05)
        gc.collect()
        return len(gc.get_objects())

    before = churn(20)
    assert churn(200) - before < 50


def test_two_simulations_run_in_two_threads():
    effects = [busy_effect(seed=seed, params={"power": 5}) for seed in (1, 2)]
    sims = {}
    threads = [threading.Thread(target=lambda e=e: sims.update({e: run(e, 2)})) for e in effects]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert all(same_state(sims[effect], run(effect, 2)) for effect in effects)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_goes_on_with_threads_of_its_own():
    effect = m.Effect(m.Emitter(burst=300_000, spread=180, speed=1, forces=m.Turbulence()))
    sim, expected = run(effect, 0.1, threads=2), run(effect, 0.2, threads=2)
    if not (child := os.fork()):
        try:
            sim.advance(0.1)
            os._exit(0 if same_state(sim, expected) and len(lone(burst=3, speed="tan(t)")) else 1)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def test_a_grandchild_that_reads_its_parents_id_is_the_same_after_a_far_seek():
    emitters = {
        "a": m.Emitter(rate=9, lifetime=0.4, rules=m.Rule("dying", emit="b")),
        "b": m.Emitter(lifetime=0.4, rules=m.Rule("dying", emit="c")),
        "c": m.Emitter(lifetime=0.4, speed="parent.id % 7"),
    }
    sim = m.Simulation(m.Effect(emitters))
    sim.seek(10)
    born = [n for n in range(90) if 10 - 0.4 < n / 9 + 0.8 <= 10]
    assert sim["c"].velocity[:, 1].tolist() == [n % 7 for n in born]
    (warning,) = warnings_for(m.Effect(emitters, loop=True))
    assert warning.startswith('emitters.c: it reads "parent.id"')


def test_only_the_living_count_toward_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "PARTICLES", 1000)

    def after_both_bursts(lifetime):
        early, late = m.Emitter(burst=600, lifetime=lifetime), m.Emitter(burst=m.Burst(600, at=0.1))
        return run(m.Effect({"early": early, "late": late}), 0.2)

    assert len(after_both_bursts(0.02)) == 600
    with pytest.raises(m.EffectError, match="limit of 1,000 live"):
        after_both_bursts(1)
