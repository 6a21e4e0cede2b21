"""Meshes that move: their poses, and the particles that are born on them and meet them."""

import json

import numpy as np
import pytest
import trimesh
from pytest import approx
from support import DATA, needs_data
from support.gltf import TRIANGLE, Gltf
from support.opengl import difference, needs_opengl, on_both
from support.running import after, lone, same_state

import motes as m
from motes.engine.checks import warnings_for
from motes.geometry.topology import winding_numbers

FILES = {"Fox.glb": "Run", "CesiumMan.glb": 0}


def about_z(degrees):
    return 0, 0, np.sin(np.radians(degrees / 2)), np.cos(np.radians(degrees / 2))


def turned(points, degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array(points) @ [(cos, sin, 0), (-sin, cos, 0), (0, 0, 1)]


@pytest.fixture
def mesh_of(tmp_path):
    return lambda gltf, **fields: m.Mesh(gltf.save(tmp_path / "a.gltf"), animation="act", **fields)


def sliding(vertices=TRIANGLE, faces=(0, 1, 2), way=(0, 0, 4)):
    """It goes that way in two seconds."""
    return Gltf().shaped(vertices, faces).animate("translation", [0, 2], [(0, 0, 0), way])


@needs_data
@pytest.mark.parametrize("name", FILES)
def test_real_models_have_their_published_bounds(name):
    expected = json.loads((DATA / "animated" / "expected.json").read_text())[name]["bounds_at"]
    mesh = m.Mesh(DATA / "animated" / name, animation=FILES[name])
    for time, bounds in expected.items():
        posed, size = mesh.motion().vertices_at(float(time)), np.ptp(bounds, axis=0).max()
        assert [posed.min(axis=0), posed.max(axis=0)] == approx(np.array(bounds), abs=5e-4 * size)
        points = after(lone(burst=m.Burst(60_000, at=float(time)), shape=mesh), 0.6).position
        assert [points.min(axis=0), points.max(axis=0)] == approx(np.array(bounds), abs=0.01 * size)


@pytest.mark.parametrize(
    ("channel", "expected"),
    [
        (
            ("translation", [0, 2], [(0, 0, 0), (4, 0, 0)]),
            lambda t: np.add(TRIANGLE, (2 * t, 0, 0)),
        ),
        (
            ("scale", [1, 2], [(1, 1, 1), (3, 3, 3)]),
            lambda t: np.multiply(TRIANGLE, max(2 * t - 1, 1)),
        ),
        (
            ("rotation", [0, 2], [about_z(0), np.negative(about_z(160))]),
            lambda t: turned(TRIANGLE, 80 * t),
        ),
        (
            ("rotation", [0, 1, 2], [about_z(x) for x in (0, 90, 9)], "STEP"),
            lambda t: turned(TRIANGLE, 90 * (t >= 1)),
        ),
        (
            ("translation", [0, 2], [(0, 0, x) for x in (0, 0, 0, 12, 8, 0)], "CUBICSPLINE"),
            lambda t: np.add(TRIANGLE, (0, 0, t**3)),
        ),
    ],
)
def test_each_interpolation_follows_the_specification_and_loops(mesh_of, channel, expected):
    motion = mesh_of(Gltf().animate(*channel)).motion()
    for time in (0, 0.37, 0.9999, 1, 1.61, 2.37, -0.39):
        assert motion.vertices_at(time) == approx(expected(time % 2), abs=5e-4)


def test_morphs_come_before_the_skin_and_the_joints_parents(mesh_of):
    gltf = Gltf()
    gltf.primitive["targets"] = [{"POSITION": gltf.accessor([way] * 3)} for way in np.eye(3)[:2]]
    gltf.rig([{"children": [2]}, {"translation": [1, 0, 0]}], ((0, 1, 0, 0), (51, 204, 0, 0)))
    gltf.animate("weights", [0, 1], [0, 1, 3, 0]).animate(
        "rotation", [0, 1], [about_z(0), about_z(90)], node=1
    )
    mesh = mesh_of(gltf)
    expected = turned(np.add(TRIANGLE, (1.5 + 0.8, 0.5, 0)), 45)
    assert mesh.motion().vertices_at(0.5) == approx(expected, abs=5e-4)
    born = after(lone(burst=m.Burst(20_000, at=0.5), shape=mesh, inherit=1), 0.5001)
    middle = expected.mean(axis=0)
    assert born.position.mean(axis=0) == approx(middle, abs=0.02)
    velocity = turned((3, -1, 0), 45) + turned(middle, 90) * np.pi / 2
    assert born.velocity.mean(axis=0) == approx(velocity, abs=0.1)


@pytest.mark.parametrize("backend", ["native", "numpy"])
@pytest.mark.parametrize(("time", "pace"), [("t", 1), ("t / 4", 0.25), ("2 - t", -1)])
def test_particles_are_born_at_their_own_moment_with_the_surfaces_velocity(
    mesh_of, backend, time, pace
):
    thing = m.Object(mesh_of(sliding(), time=time), scale=3)
    emitter = m.Emitter(
        rate=997, object="a", inherit=0.5, attributes={"z": "position.z", "at": "t"}
    )
    sim = m.Simulation(m.Effect(emitter, {"a": thing}, steps_per_second=5), backend=backend)
    born = after(sim, 0.9)
    assert born["z"] == approx(6 * (pace * born["at"] + 2 * (pace < 0)), abs=1e-4)
    assert born.velocity == approx(np.broadcast_to((0, 0, 3 * pace), born.velocity.shape), abs=1e-3)


def _paddle(mesh_of, **fields):
    """A box that sweeps through resting particles."""
    box = trimesh.creation.box((1, 1, 0.2)).subdivide().subdivide()
    mesh = mesh_of(sliding(box.vertices, box.faces))
    fields = {"shape": m.Box((0.8, 0.8, 1)), "position": (0, 0, 1), "region": "volume"} | fields
    return lone(burst=500, lifetime=9, collide=m.Slide(), objects={"a": m.Object(mesh)}, **fields)


def test_a_moving_surface_pushes_particles_ahead_of_it(mesh_of):
    pushed = after(_paddle(mesh_of), 1)
    assert pushed.position[:, 2].min() >= 2.1 - 1e-4 and pushed.velocity[:, 2] == approx(
        2, abs=0.05
    )


def test_it_collides_alike_at_any_frame_rate_and_after_a_checkpoint(mesh_of, tmp_path):
    one, other = _paddle(mesh_of), _paddle(mesh_of)
    after(one, 0.45, [0.007])
    one.save(tmp_path / "a.motes")
    after(one := m.Simulation.restore(tmp_path / "a.motes"), 0.55, [0.031])
    after(other, 1)
    assert same_state(one, other)


@needs_data
def test_little_rain_ends_up_inside_a_walking_man():
    mesh = m.Mesh(DATA / "animated" / "CesiumMan.glb", animation=0)
    rain = {"shape": m.Rect(0.7), "position": (0, 1.7, 0), "forces": m.Gravity()}
    sim = lone(rate=4000, lifetime=0.8, collide=m.Bounce(), objects={"man": m.Object(mesh)}, **rain)
    points, surface = after(sim, 1.5).position, mesh.surface()
    corners = mesh.motion().vertices_at(1.5)[surface.faces]
    assert (winding_numbers(corners, surface.outward, points[::3]) > 0.5).mean() < 0.005


def _drawn(mesh, time, gpu=False, **fields):
    effect = m.Effect(
        objects={
            "a": m.Object(mesh, gloss=0, **fields),
            "wall": m.Object(m.Plane(), (0, 0, -1), (90, 0, 0)),
        },
        camera=m.Camera((0, 0, 9), height=8),
        lights=[m.Sun((0, -3, -1), intensity=2)],
    )
    sim = m.Simulation(effect)
    m.Renderer((80, 80), gpu=gpu).draw(sim)  # What it keeps of this frame must not show later.
    sim.advance(time)
    return m.Renderer((80, 80), gpu=gpu).draw(sim)[..., :3]


@pytest.mark.parametrize("gpu", [False, pytest.param(True, marks=needs_opengl)])
def test_it_and_its_shadow_are_drawn_posed_and_can_be_wiped_away(mesh_of, gpu):
    mesh = mesh_of(sliding(way=(4, 0, 0)))
    body, shadow = (35, 62), (64, 61)
    moved = _drawn(mesh, 1, gpu, color="red")
    assert moved[body][0] > 150 and not moved[body][1] and moved[shadow].max() < 40
    assert moved[35, 42, 1] > 100 and moved[65, 42, 1] > 100
    wiped = _drawn(mesh, 1, gpu, color="rgb(1, 0, 0, position.x < 1.5)")
    assert wiped[body][1] > 100 and wiped[shadow][1] > 100


@needs_data
@needs_opengl
@pytest.mark.parametrize("name", FILES)
def test_both_renderers_draw_a_real_model_alike(name):
    mesh = m.Mesh(DATA / "animated" / name, size=4, animation=FILES[name])
    sim = m.Simulation(
        m.Effect(objects={"a": m.Object(mesh, rotation=(0, 60, 0))}, camera=m.Camera())
    )
    sim.advance(0.4)
    cpu, gpu = on_both(sim)
    assert np.ptp(cpu[..., :3], axis=2).max() > 60 and difference(cpu, gpu, 20).max() < 12


def test_mistakes_are_named(mesh_of):
    mesh = mesh_of(sliding())
    for attempt, words in [
        (lambda: mesh.replace(animation="Akt").surface(), 'no animation "Akt". Did you mean "Act"'),
        (lambda: mesh.replace(animation=1).surface(), 'It has "Act"'),
        (lambda: m.Mesh(mesh.file, time="2 * t"), 'without an "animation"'),
        (lambda: lone(shape=mesh, region="volume"), "only on its surface"),
        (lambda: lone(shape=mesh, canvas=(9, 9)), "shape.animation: is for 3D"),
        (lambda: lone(look=m.Model(mesh)), "keeps one pose"),
    ]:
        with pytest.raises(m.EffectError, match=words):
            attempt()


@pytest.mark.parametrize(("duration", "jumps"), [(2, False), (4, False), (3, True)])
def test_a_loop_of_whole_animations_has_no_seam(mesh_of, duration, jumps):
    mesh = mesh_of(Gltf().animate("translation", [0, 1, 2], [(0, 0, 0), (1, 0, 0), (0, 0, 0)]))
    effect = m.Effect(m.Emitter(rate=9, shape=mesh), loop=True, duration=duration)
    assert ["shape.time: it jumps" in x for x in warnings_for(effect)] == [True] * jumps


def test_a_mesh_without_an_animation_does_not_keep_a_loop_from_closing():
    still = m.Mesh(vertices=[[0, 0, 0], [1, 0, 0], [0, 1, 0]], faces=[[0, 1, 2]])
    effect = m.Effect(m.Emitter(rate=9, shape=still), {"sail": m.Object(still)}, loop=True)
    assert warnings_for(effect) == []
