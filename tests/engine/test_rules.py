from math import inf

import numpy as np
import pytest
from pytest import approx
from support.running import FRAME_TIMES, after, lone

import motes as m

FLOOR = {"floor": m.Object(m.Plane())}


def family(parent, child=None, **effect):
    child = m.Emitter(**{"lifetime": inf} | (child or {}))
    return m.Simulation(m.Effect({"child": child, "parent": m.Emitter(**parent)}, **effect))


@pytest.mark.parametrize("steps", [10, 60, 240])
def test_a_thrown_particle_follows_the_parabola(steps):
    sim = lone(burst=1, lifetime=2, velocity=(3, 10, 0), forces=m.Gravity(), steps_per_second=steps)
    assert after(sim, 1.537).position[0] == approx(
        (4.611, 15.37 - 9.81 * 1.537**2 / 2, 0), abs=1e-3
    )


@pytest.mark.parametrize("lifetime", [10, 9.993])
def test_children_are_born_where_and_when_the_parent_dies(lifetime):
    rule = m.Rule("dying", emit="child", count=5)
    sim = family({"burst": 1, "velocity": (1, 0, 0), "lifetime": lifetime, "rules": rule})
    assert len(after(sim, 9.9, emitter="child")) == 0
    born = after(sim, 0.1, emitter="child")
    assert born.position[:, 0] == approx([lifetime] * 5, abs=1e-4)
    assert born.age == approx(10 - lifetime, abs=1e-5)


@pytest.mark.parametrize("when", ["dying", "born"])
@pytest.mark.parametrize("births", [{"burst": 1000}, {"rate": 1000, "stop": 1}])
def test_every_parent_has_its_event_exactly_once(when, births):
    parent = {"lifetime": "max(random(-0.1, 1), 0)", "rules": m.Rule(when, emit="child", count=5)}
    children = after(family(parent | births, steps_per_second=10), 3, emitter="child")
    assert len(children) == 5000
    assert (np.diff(children.age) <= 0).all()


def test_a_birth_event_is_at_the_birthplace():
    parent = {
        "rate": 7,
        "speed": 50,
        "position": ["t", 0, 0],
        "rules": m.Rule("born", emit="child"),
    }
    born = after(family(parent), 0.9, emitter="child")
    assert born.position == approx(np.outer(np.arange(7) / 7, (1, 0, 0)), abs=1e-5)
    assert born.age == approx(0.9 - np.arange(7) / 7, abs=1e-5)


def test_a_kill_by_a_later_rule_is_a_death_to_earlier_ones():
    rules = [m.Rule("dying", emit="child"), m.Rule("position.y > 1", kill=True)]
    sim = family({"burst": 3, "speed": 2, "lifetime": inf, "rules": rules})
    assert after(sim, 2, emitter="child").position[:, 1] == approx([1] * 3, abs=2 / 60 + 1e-5)
    assert len(sim["parent"]) == 0


@pytest.mark.parametrize("steps", [7, 60])
def test_a_rate_spreads_children_along_the_way(steps):
    parent = {"burst": 1, "velocity": (10, 0, 0), "rules": m.Rule(emit="child", rate=40)}
    trail = after(family(parent, steps_per_second=steps), 2, emitter="child")
    assert trail.position[:, 0] == approx(np.arange(40) / 4, abs=1e-4)
    assert trail.age == approx(2 - np.arange(40) / 40, abs=1e-5)


@pytest.mark.parametrize("contact", [m.Bounce(restitution=0), m.Kill()])
def test_a_hit_emits_at_its_own_place_and_moment(contact):
    parent = {"burst": 1, "position": (0, 1.01, 0), "velocity": (1, -4, 0), "collide": contact}
    child = {"attributes": {"impact": "parent.hit_speed", "side": "parent.hit_normal"}}
    sim = family(parent | {"rules": m.Rule("hit", emit="child")}, child, objects=FLOOR)
    splash = after(sim, 0.5, emitter="child")
    assert splash.position == approx(np.array([(0.2525, 0, 0)]), abs=1e-4)
    assert (splash.age[0], splash["impact"][0], *splash["side"][0]) == approx(
        (0.2475, 4, 0, 1, 0), abs=1e-4
    )


def test_children_take_after_their_parents():
    parent = {"burst": 20, "spread": 180, "speed": 3, "attributes": {"tint": "hsv(index / count)"}}
    child = {
        "inherit": 0.5,
        "attributes": {"tint": "parent.tint", "of": "parent.id", "nth": "index"},
    }
    sim = family(parent | {"rules": m.Rule("dying", emit="child", count=3)}, child)
    parents, children = sim["parent"], after(sim, 1.5, emitter="child")
    of = children["of"].astype(int)
    assert np.array_equal(children["tint"], parents["tint"][of])
    assert children.velocity == approx(parents.velocity[of] / 2)
    assert sorted(zip(of, children["nth"], strict=True)) == [
        (n, k) for n in range(20) for k in range(3)
    ]


def test_a_fractional_count_is_a_chance():
    sim = family({"burst": 20_000, "rules": m.Rule("dying", emit="child", count=1.25)})
    assert len(after(sim, 1, emitter="child")) == approx(25_000, abs=250)


def test_a_chain_runs_to_its_end_within_one_step():
    again = m.Rule("dying and generation < 5", emit="particles", count=2)
    sim = lone(
        burst=1,
        lifetime="0.001 if generation < 5 else 9",
        attributes={"generation": "parent.generation + 1"},
        rules=again,
    )
    assert after(sim, 1 / 60).age == approx([1 / 60 - 0.004] * 16, abs=1e-6)


@pytest.mark.parametrize(("when", "count"), [("born", 1), ("true", 5000)])
def test_an_emitter_that_feeds_itself_for_ever_names_the_rule(when, count):
    rule = m.Rule(when == "true" or when, emit="particles", count=count)
    with pytest.raises(m.EffectError, match=r"rules\[0\]: .*limit"):
        lone(burst=1, rules=rule).advance(1)


@pytest.mark.parametrize("frames", FRAME_TIMES.values(), ids=FRAME_TIMES)
def test_set_sees_the_time_that_each_particle_has_lived(frames):
    cooling = m.Rule(set={"heat": "heat * exp(-2 * dt)"})
    alive = after(lone(rate=37, lifetime=9, attributes={"heat": 1}, rules=cooling), 1, frames)
    assert alive["heat"] == approx(np.exp(-2 * alive.age), abs=1e-5)


def test_rules_run_in_order_and_may_set_the_built_ins():
    rules = [
        m.Rule("born", set={"mass": 4, "position": "up", "lifetime": 2}),
        m.Rule("born", set={"velocity": "position * mass"}),
    ]
    alive = after(lone(burst=1, rules=rules, steps_per_second=2), 1.5)
    assert (*alive.position[0], alive.lifetime[0]) == (0, 5, 0, 2)


def test_a_script_changes_live_particles_once_a_step():
    calls = []

    def script(particles, dt):
        calls.append((len(particles), dt))
        particles.position[:, 0] += 1
        particles.velocity = (0, 0, 0)
        particles["heat"] *= 2
        particles.lifetime[particles.id == 0] = 0

    doubled = m.Rule(set={"heat": "heat + 1"})
    sim = lone(
        burst=3, attributes={"heat": 0}, rules=[doubled, m.Script(script)], steps_per_second=10
    )
    alive = after(sim, 0.25, [0.01])
    assert calls == [(3, 0.1), (2, 0.1)]
    assert (alive.position[:, 0].tolist(), alive["heat"].tolist()) == ([2, 2], [6, 6])


@pytest.mark.parametrize("name", ["key", "lead", "gap", "place", "stride", "self", "rotation"])
def test_a_child_reads_its_parents_attribute_whatever_its_name(name):
    parent = {"burst": 1, "attributes": {name: 7}, "rules": m.Rule("dying", emit="child")}
    sim = family(parent, {"attributes": {"got": f"parent.{name}"}})
    assert after(sim, 1.1, emitter="child")["got"].tolist() == [7]


@pytest.mark.parametrize("name", ["a|b", "a.b", "a b", "trail.0", "étincelles"])
def test_an_emitter_of_any_name_emits_and_is_restored(name, tmp_path):
    parent = m.Emitter(burst=1, space="local", rules=m.Rule(emit="child", rate=10))
    sim = m.Simulation(m.Effect({name: parent, "child": m.Emitter(lifetime=inf)}))
    sim.advance(0.45)
    sim.save(tmp_path / "shot.motes")
    assert len(after(m.Simulation.restore(tmp_path / "shot.motes"), 1, emitter="child")) == 10


def test_after_an_interruption_the_time_is_that_of_the_last_whole_step():
    def interrupt_once(particles, dt):
        calls.append(dt)
        if len(calls) == 31:
            raise KeyboardInterrupt

    calls = []
    sim = lone(burst=1, lifetime=9, rules=m.Script(interrupt_once))
    with pytest.raises(KeyboardInterrupt):
        sim.advance(2)
    assert sim.time == 0.5
    assert after(sim, 0.25).age == approx([0.75])


@pytest.mark.parametrize(
    "meddle", [len, lambda sim: sim.advance(1), lambda sim: sim.emit("particles")]
)
def test_a_script_cannot_disturb_the_step_that_it_runs_in(meddle):
    sim = lone(burst=1, rules=m.Script(lambda *_: meddle(sim)))
    with pytest.raises(m.EffectError, match="middle of a step"):
        sim.advance(0.1)
