"""`Rule.event` and `Simulation.events`: each once, at its exact time and place."""

import math

import pytest

import motes as m
from motes.base.limits import UNREAD_EVENTS


def dropping(rate=10, **fields):
    """Each drop falls 100 pixels, which takes the root of a half of a second."""
    drops = m.Emitter(
        rate=rate,
        position="vec(50 + 10 * id, 100)",
        lifetime=2,
        forces=[m.Gravity(400)],
        collide=[m.Kill()],
        rules=[m.Rule("born", event="drip"), m.Rule("hit", event="splash")],
    )
    floor = m.Object(m.Plane(), (0, 200))
    return m.Effect({"drops": drops}, {"floor": floor}, canvas=(400, 300), **fields)


def played(sim, seconds, fps):
    events = []
    for _ in range(round(seconds * fps)):
        sim.advance(1 / fps)
        len(sim), sim["drops"]
        events += sim.events()
    return events


@pytest.mark.parametrize("backend", ["native", "numpy"])
def test_events_have_their_exact_time_and_place(backend):
    events = played(m.Simulation(dropping(7), backend=backend), 2, 60)
    assert [x.time for x in events] == sorted(x.time for x in events)
    for name, delay, y, count in (("drip", 0, 100, 14), ("splash", math.sqrt(0.5), 200, 10)):
        own = [x for x in events if x.name == name]
        assert [(x.emitter, x.id) for x in own] == [("drops", n) for n in range(count)]
        assert [x.time for x in own] == pytest.approx(
            [n / 7 + delay for n in range(count)], abs=2e-4
        )
        for x in own:
            assert x.position == pytest.approx((50 + 10 * x.id, y), abs=0.05)


def test_the_frame_rate_changes_nothing():
    runs = [played(m.Simulation(dropping()), 3, fps) for fps in (1, 24, 60, 144)]
    assert len(runs[0]) == 53 and all(run == runs[0] for run in runs)


def test_a_long_advance_leaps_over_none():
    sim = m.Simulation(dropping())
    sim.advance(100)
    assert len(sim.events()) == 1000 + 993 and sim.events() == []


@pytest.mark.parametrize("fields", [{"prewarm": 3}, {"loop": True, "duration": 1}])
def test_a_warm_up_is_silent(fields):
    events = played(m.Simulation(dropping(**fields)), 1, 30)
    assert len(events) == 20 and min(x.time for x in events) >= 0


@pytest.mark.parametrize("reads_first", [False, True])
@pytest.mark.parametrize("back_to", [0, 1, 1.207])
def test_a_seek_back_repeats_none_before_its_time(back_to, reads_first):
    whole, sim = played(m.Simulation(dropping()), 3, 60), m.Simulation(dropping())
    sim.advance(2)
    early = [x for x in sim.events() if x.time < back_to] if reads_first else []
    sim.seek(back_to)
    sim.advance(3 - back_to)
    assert early + sim.events() == whole


def test_a_seek_forward_is_silent():
    sim = m.Simulation(dropping())
    sim.seek(50.05)
    assert sim.events() == []
    sim.advance(0.1)
    assert [x.name for x in sim.events()] == ["drip", "splash"]


def test_the_last_death_is_reported_before_the_effect_is_finished():
    rule = m.Rule("dying", event="gone")
    sim = m.Simulation(m.Effect(m.Emitter(burst=1, lifetime=0.105, velocity=(1, 2, 3), rules=rule)))
    while not sim.finished:
        sim.advance(0.002)
    (event,) = sim.events()
    assert event.time == pytest.approx(0.105) and event.velocity == (1, 2, 3)
    assert event.position == pytest.approx((0.105, 0.21, 0.315))


def test_a_rule_may_kill_emit_and_report_at_once():
    rule = m.Rule("position.x > 1", kill=True, emit="sparks", count=3, event="coin")
    coins = m.Emitter(burst=500, velocity="vec(random(2, 9), 0, 0)", rules=rule)
    sim = m.Simulation(m.Effect({"coins": coins, "sparks": m.Emitter(lifetime=9)}))
    sim.advance(1)
    assert sorted(x.id for x in sim.events()) == list(range(500)) and len(sim) == 1500


def test_unread_events_are_bounded():
    sim = m.Simulation(m.Effect(m.Emitter(burst=1000, lifetime=9, rules=m.Rule(event="tick"))))
    sim.advance(5)
    with pytest.warns(m.EffectWarning, match="oldest 200,000 events were lost"):
        events = sim.events()
    assert len(events) == UNREAD_EVENTS and events[-1].time == 5


def test_the_effect_and_its_unread_events_are_saved(tmp_path):
    dropping().save(tmp_path / "drops.toml")
    sim = m.Simulation(m.load(tmp_path / "drops.toml"))
    sim.advance(1.01)
    sim.save(tmp_path / "state")
    restored = m.Simulation.restore(tmp_path / "state")
    assert played(restored, 1, 30) == played(sim, 1, 30) != []
