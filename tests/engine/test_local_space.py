"""Being carried by a local emitter is motion like any other."""

import numpy as np
import pytest
from pytest import approx
from support.running import FRAME_TIMES, after, lone, same_state

import motes as m

CONTACTS = [m.Bounce(restitution=0.5, friction=0.2), m.Slide(friction=0.3), m.Stick(), m.Kill()]
each_contact = pytest.mark.parametrize("contact", CONTACTS, ids=lambda each: type(each).__name__)
CARRIERS = {
    "moving": {"position": ["40 * t", 0, 0]},
    "turning": {"rotation": [0, 0, "200 * t"]},
    "growing": {"scale": "1 + 3 * t"},
    "mirrored": {"scale": (-1, 1, 1), "position": ["2 * t", 0, 0], "rotation": [0, "90 * t", 0]},
}


@each_contact
@pytest.mark.parametrize("pose", CARRIERS.values(), ids=CARRIERS)
def test_carried_particles_stay_in_a_closed_box(pose, contact):
    objects = {"box": m.Object(m.Box((2, 0.6, 2))), "hand": m.Object(m.Point(), **pose)}
    sim = lone(
        burst=50,
        lifetime=9,
        space="local",
        object="hand",
        shape=m.Sphere(0.2),
        position=(0.6, 0, 0),
        collide=[contact.replace(object="box")],
        objects=objects,
    )
    for _ in range(70):
        assert (np.abs(after(sim, 0.0213).position) <= (1, 0.3, 1)).all()
    assert len(sim) == (0 if isinstance(contact, m.Kill) else 50)


@each_contact
@pytest.mark.parametrize("wall", [m.Plane(), m.Rect((4000, 1e-3))], ids=["plane", "box"])
def test_a_steady_carrier_meets_a_wall_as_a_thrown_particle_does(wall, contact):
    def run(**fields):
        drop = m.Emitter(
            rate=23,
            lifetime=9,
            position="vec(200 * t, 20 + 30 * t)",
            velocity=(10, 60),
            forces=[m.Gravity()],
            collide=[contact],
            rules=[m.Rule("hit", emit="splash")],
            **fields,
        )
        seen = {"came": "parent.velocity", "struck": "parent.hit_speed"}
        emitters = {"drop": drop, "splash": m.Emitter(lifetime=9, attributes=seen)}
        sim = m.Simulation(m.Effect(emitters, {"floor": m.Object(wall, (0, 70))}, canvas=(99, 99)))
        sim.advance(0.71)
        return sim

    carried, thrown = run(space="local"), run(inherit=1)
    assert len(thrown["splash"]) > 5
    assert carried["drop"].position == approx(thrown["drop"].position, abs=0.01)
    for name in ("position", "age", "came", "struck"):
        assert carried["splash"][name] == approx(thrown["splash"][name], abs=0.05)


def test_a_moved_emitter_is_swept_and_a_teleported_one_is_not():
    sim = lone(
        burst=1, lifetime=9, space="local", collide=m.Stick(), objects={"a": m.Object(m.Box(2))}
    )
    sim.move("particles", (0, 0, 0))
    sim.advance(0.1)
    sim.move("particles", (5, 0, 0), teleport=True)
    assert after(sim, 0.1).position[0] == approx((5, 0, 0))
    sim.move("particles", (-5, 0, 0))
    assert after(sim, 0.1).position[0] == approx((1, 0, 0), abs=1e-4)
    sim.move("particles", (0, 9, 0), teleport=True)
    assert after(sim, 0.1).position[0] == approx((1, 0, 0), abs=1e-4)


def test_an_emitter_that_a_param_nudges_is_swept():
    objects = {"box": m.Object(m.Box(2))}
    fields = {"position": ["x", 0, 0], "params": {"x": 0}, "objects": objects}
    sim = lone(burst=1, lifetime=9, space="local", collide=m.Slide(), **fields)
    for frame in range(30):
        sim.params["x"] = frame / 10
        assert after(sim, 1 / 60).position[0, 0] <= 1


def test_a_break_in_the_formula_of_a_pose_lends_no_speed():
    fastest = m.Rule(set={"top": "max(top, speed)"})
    fields = {"attributes": {"top": 0}, "rules": fastest}
    sim = lone(burst=1, lifetime=9, space="local", position=["(2 * t) % 0.77", 0, 0], **fields)
    carried = after(sim, 1)
    assert carried.position[0, 0] == approx(2 % 0.77, abs=1e-5)
    assert carried["top"] == approx(2, abs=1e-2)


def test_a_rule_sets_the_velocity_within_the_frame():
    halve = m.Rule("born", set={"velocity": "velocity / 2"})
    sim = lone(burst=1, lifetime=9, speed=2, space="local", position=["t", 0, 0], rules=halve)
    assert after(sim, 1).velocity[0] == approx((0, 1, 0))


def test_children_and_births_by_hand_are_carried_from_their_own_moment():
    parent = m.Emitter(burst=1, lifetime=0.31, rules=m.Rule("dying", emit="child"))
    child = m.Emitter(lifetime=9, space="local", position=["6 * t", 0, 0])
    sim = m.Simulation(m.Effect({"parent": parent, "child": child}))
    sim.advance(0.51)
    sim.emit("child", position=(0, 1, 0))
    assert sim["child"].position == approx(np.array([(1.2, 0, 0), (0, 1, 0)]), abs=1e-5)
    later = after(sim, 0.5, emitter="child")
    assert later.position == approx(np.array([(4.2, 0, 0), (3, 1, 0)]), abs=1e-5)


def test_carried_grains_stay_in_their_box():
    fields = {"forces": m.Repel(0.1), "collide": m.Slide(), "objects": {"a": m.Object(m.Box(2))}}
    sim = lone(
        burst=9, lifetime=9, shape=m.Sphere(0.5), space="local", position=["3 * t", 0, 0], **fields
    )
    assert after(sim, 0.1).position[:, 0].mean() > 0.1
    assert np.abs(after(sim, 0.9).position).max() <= 1


def test_frames_back_ends_and_checkpoints_change_no_bit(tmp_path):
    swing = {"position": ["sin(5 * t)", 0.4, 0], "rotation": [0, 0, "170 * t"]}
    emitter = m.Emitter(rate=90, speed=1, spread=90, space="local", collide=CONTACTS[0], **swing)
    effect = m.Effect(emitter, {"floor": m.Object(m.Plane())})
    plain, oracle = m.Simulation(effect), m.Simulation(effect, backend="numpy")
    plain.advance(0.875)
    after(oracle, 0.375, FRAME_TIMES["uneven"])
    oracle.save(tmp_path / "half.motes")
    resumed = m.Simulation.restore(tmp_path / "half.motes")
    resumed.advance(0.5)
    assert same_state(plain, resumed)


@pytest.mark.parametrize("space", ["world", "local"])
@pytest.mark.parametrize("scale", [(-1, 1, 1), (1, -1, -1), -1])
@pytest.mark.parametrize(
    "launch",
    [
        {"direction": (1, 2, 2), "speed": 3},
        {"velocity": (1, 2, 2)},
        {"direction": "normal", "speed": 3, "shape": m.Sphere(1), "burst": 20},
    ],
)
def test_a_mirrored_object_mirrors_the_way_that_its_emitter_fires(launch, scale, space):
    def fired(scale):
        fields = {"burst": 1, "shape": m.Point(), "position": (1, 1, 0)} | launch
        hero = m.Object(m.Box(), scale=scale)
        return after(lone(object="hero", space=space, objects={"hero": hero}, **fields), 0.1)

    mirrored, plain = fired(scale), fired(1)
    assert mirrored.position == approx(plain.position * scale, abs=1e-5)
    assert mirrored.velocity == approx(plain.velocity * scale, abs=1e-5)


def test_particles_born_on_a_spinning_ball_start_outside_it():
    ball = m.Object(m.Sphere(1), rotation=[0, 0, "900 * t"])
    fields = {"direction": "normal", "speed": 1, "collide": m.Bounce(), "objects": {"ball": ball}}
    born = after(lone(rate=300, space="local", object="ball", **fields), 0.5)
    assert np.linalg.norm(born.position, axis=1).min() >= 1
