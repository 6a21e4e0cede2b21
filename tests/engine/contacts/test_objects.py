"""Objects that move, meet each other, change shape, or are the edges of a canvas."""

import math

import numpy as np
import pytest
import trimesh
from pytest import approx

import motes as m


def run(objects, contacts, seconds=0.0, canvas=None, options=None, **fields):
    emitter = m.Emitter(**{"burst": 1, "lifetime": math.inf, "collide": contacts} | fields)
    sim = m.Simulation(m.Effect(emitter, objects=objects, canvas=canvas), **options or {})
    sim.advance(seconds)
    return sim


def state(sim):
    return np.concatenate([sim["particles"].position[0], sim["particles"].velocity[0]])


@pytest.mark.parametrize("shape", [m.Plane(), m.Box((2, 0, 2)), m.Rect((2, 2))], ids=repr)
@pytest.mark.parametrize("speed", [2, 500])
def test_a_moving_bat_throws_a_ball_at_twice_its_speed(shape, speed):
    bat = m.Object(shape, position=(0, f"{speed} * t - 1", 0))
    sim = run({"bat": bat}, [m.Bounce(restitution=1)], 1)
    assert state(sim) == approx((0, 2 * (speed - 1), 0, 0, 2 * speed, 0), rel=1e-4, abs=1e-4)


def test_a_turning_bat_throws_along_its_face():
    bat = m.Object(m.Box((4, 0, 1)), rotation=(0, 0, "900 * t - 37"))
    sim = run({"bat": bat}, [m.Bounce(restitution=1)], 0.1, position=(1.5, 0, 0))
    assert sim["particles"].velocity[0] == approx((0, 2 * 1.5 * math.radians(900), 0), abs=0.3)


def test_a_swelling_ball_pushes():
    sim = run(
        {"ball": m.Object(m.Sphere(1), scale="1 + 3 * t")}, [m.Slide()], 1, position=(2, 0, 0)
    )
    assert state(sim) == approx((4, 0, 0, 3, 0, 0), rel=0.02, abs=1e-4)


def test_an_object_that_grows_from_nothing_is_harmless():
    sim = run({"ball": m.Object(m.Sphere(1), scale="t")}, [m.Slide()], 1, position=(0.5, 0, 0))
    assert sim["particles"].position[0] == approx((1, 0, 0), abs=0.03)


@pytest.mark.parametrize("shape", [m.Plane(), m.Box(1), m.Sphere(1), m.Cylinder(1, 1)], ids=repr)
def test_an_object_that_is_scaled_flat_is_still_met(shape):
    fields = {"position": (0.1, 1, 0.2), "velocity": (0, -2, 0)}
    sim = run({"mat": m.Object(shape, scale=(3, 0, 3))}, [m.Bounce()], 1, **fields)
    assert state(sim) == approx((0.1, 0.5, 0.2, 0, 1, 0), abs=1e-4)


@pytest.mark.parametrize(
    "shape", [m.Rect((9, 9)), m.Polygon([(-9, -9), (9, -9), (0, 9)])], ids=repr
)
def test_a_figure_that_is_scaled_flat_is_still_met(shape):
    fields = {"position": (10, 1), "velocity": (-20, 0)}
    sim = run({"bar": m.Object(shape, scale=(0, 1))}, [m.Bounce()], 1, (99, 99), **fields)
    assert state(sim) == approx((5, 1, 10, 0), abs=1e-2)


def test_a_ball_that_begins_sunk_in_a_mesh_comes_straight_out():
    fields = {"position": (0.1, 0.6, 0.2), "forces": [m.Gravity()]}
    sim = run({"drum": m.Object(m.Cylinder(1, 1))}, [m.Bounce(radius=0.4)], 1, **fields)
    assert state(sim) == approx((0.1, 0.9, 0.2, 0, 0, 0), abs=1e-4)


def test_friction_brings_a_particle_up_to_the_speed_of_a_belt():
    belt = m.Object(m.Plane(), position=("2 * t", 0, 0))
    sim = run({"belt": belt}, [m.Slide(friction=0.5)], 1, forces=[m.Gravity()])
    assert state(sim) == approx((2 - 2**2 / 9.81, 0, 0, 2, 0, 0), abs=1e-3)


def test_a_stuck_particle_turns_with_its_object():
    wheel = m.Object(m.Sphere(1), rotation=(0, 0, "90 * t"))
    fields = {"position": (2, 0, 0), "velocity": (-1, 0, 0)}
    sim = run({"wheel": wheel}, [m.Stick(radius=0.25)], 1.75, **fields)
    assert state(sim) == approx((0, 1.25, 0, -1.25 * math.pi / 2, 0, 0), abs=0.03)


def test_a_stuck_particle_defies_forces_until_its_object_is_moved():
    fields = {"position": (0.2, 2, 0), "forces": [m.Gravity()]}
    sim = run({"box": m.Object(m.Box(1))}, [m.Stick()], 2, **fields)
    assert state(sim) == approx((0.2, 0.5, 0, 0, 0, 0), abs=1e-5)
    sim.move("box", (5, 0, 0), (0, 0, 180), teleport=True)
    sim.advance(0.1)
    assert state(sim) == approx((4.8, -0.5, 0, 0, 0, 0), abs=1e-5)


def test_a_stuck_particle_falls_when_its_ground_is_taken_away():
    fields = {"position": (16, -20), "forces": [m.Gravity()]}
    sim = run(
        {"level": m.Object(m.Tiles([[1, 1], [1, 1]], 32))}, [m.Stick()], 1, (99, 99), **fields
    )
    sim.reshape("level", m.Tiles([[1, 0], [1, 1]], 32))
    sim.advance(1)
    assert sim["particles"].position[0] == approx((16, 0), abs=1e-2)
    sim.reshape("level", m.Tiles([[0, 0], [1, 1]], 32))
    sim.advance(1)
    assert sim["particles"].position[0] == approx((16, 32), abs=1e-2)


@pytest.mark.parametrize(("teleport", "height"), [(False, 3), (True, 1)])
def test_a_steered_plane_sweeps_unless_it_teleports(teleport, height):
    sim = run({"lift": m.Object(m.Plane())}, [m.Slide()], 0.1, position=(0, 1, 0))
    sim.move("lift", (0, 0, 0))
    sim.advance(0.1)
    sim.move("lift", (0, 3, 0), teleport=teleport)
    sim.advance(0.1)
    assert sim["particles"].position[0, 1] == approx(height, abs=1e-3)


def test_an_object_that_jumps_back_at_the_end_of_a_loop_throws_nothing():
    objects = {"wall": m.Object(m.Box((0.1, 9, 9)), position=("t", 0, 0))}
    dots = m.Emitter(
        burst=m.Burst(1, at=[0.9]), lifetime=0.3, position=(0.5, 0, 0), collide=[m.Bounce()]
    )
    sim = m.Simulation(m.Effect(dots, objects=objects, duration=1, loop=True))
    sim.advance(1.1)
    assert state(sim) == approx((0.5, 0, 0, 0, 0, 0))


@pytest.mark.parametrize("slope", [5, 45, 80])
def test_a_particle_settles_in_the_groove_between_two_objects_and_runs_along_it(slope):
    objects = {f"side{n}": m.Object(m.Plane(), rotation=(0, 0, n * slope)) for n in (1, -1)}
    fields = {"position": (0.001, 0.02, 0), "forces": [m.Gravity((0, -9.81, 1))]}
    sim = run(objects, [m.Slide()], 3, **fields)
    assert state(sim) == approx((0, 0, 4.5, 0, 0, 3), abs=0.02)


def test_a_particle_comes_to_rest_in_the_tip_of_a_funnel():
    funnel = m.Object(m.Cone(0.5, 2), rotation=(180, 0, 0))
    sim = run(
        {"funnel": funnel},
        [m.Bounce(friction=0.2)],
        4,
        position=(0.2, 0.8, 0.1),
        forces=[m.Gravity()],
    )
    assert state(sim) == approx((0, -1, 0, 0, 0, 0), abs=1e-3)


@pytest.mark.parametrize("is_mesh", [False, True])
def test_a_ball_glances_off_the_edge_of_a_box(is_mesh):
    cube = trimesh.creation.box((2, 2, 2))
    shape = m.Mesh(vertices=cube.vertices, faces=cube.faces) if is_mesh else m.Box(2)
    fields = {"position": (1 + 0.5 * math.sqrt(0.5), 3, 0), "velocity": (0, -4, 0)}
    sim = run({"box": m.Object(shape)}, [m.Bounce(restitution=1, radius=0.5)], 1, **fields)
    assert sim["particles"].velocity[0] == approx((4, 0, 0), abs=1e-3)


def test_an_object_takes_the_contact_that_names_it():
    objects = {"floor": m.Object(m.Plane()), "lid": m.Object(m.Plane(), position=(0, 2, 0))}
    sim = run(objects, [m.Bounce(), m.Kill("lid")], 2.9, position=(0, 1, 0), velocity=(0, -2, 0))
    assert len(sim) == 0
    sim.seek(2.4)
    assert sim["particles"].position[0, 1] == approx(1.9, abs=1e-4)


def test_each_of_many_objects_is_met():
    objects = {f"peg{n}": m.Object(m.Sphere(0.4), position=(n, 0, 0)) for n in range(20)}
    sim = run(objects, [m.Stick()], burst=None)
    starts = np.array([(n, 3, 0) for n in range(20)])
    sim.emit("particles", 20, position=starts, velocity=(0, -5, 0))
    sim.advance(1)
    assert sim["particles"].position == approx(starts * (1, 0.4 / 3, 0), abs=1e-4)


def test_flipped_and_empty_faces_work_as_a_surface():
    vertices = [(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1), (0, 0, 0)]
    sheet = m.Mesh(vertices=vertices, faces=[(0, 1, 2), (0, 3, 2), (0, 4, 2), (4, 4, 4)])
    fields = {"burst": 500, "shape": m.Rect((1.9, 1.9)), "position": (0, 1, 0)}
    sim = run({"sheet": m.Object(sheet)}, [m.Bounce()], 1, velocity=(0, -2, 0), **fields)
    assert sim["particles"].position[:, 1] == approx(0.5, abs=1e-4)


@pytest.mark.parametrize(
    "shape",
    [
        m.Circle(50),
        m.Rect((80, 100)),
        m.Line([(-50, -50), (50, -50)]),
        m.Polygon([(-40, -50), (40, -50), (0, 50)]),
        m.Implicit("length(position) - 50", bounds=((-60, -60), (60, 60))),
    ],
    ids=lambda shape: type(shape).__name__,
)
def test_shapes_on_a_canvas_are_met_from_above(shape):
    objects = {"thing": m.Object(shape, position=(100, 150))}
    fields = {"position": (100, 0), "velocity": (0, 200)}
    sim = run(objects, [m.Stick(radius=4)], 1, (200, 200), **fields)
    assert sim["particles"].position[0] == approx((100, 96), abs=0.2)


def test_edges_fold_a_straight_path_like_mirrors():
    fields = {"position": (50, 50), "velocity": (1234, -777)}
    sim = run({}, [m.Bounce("edges", restitution=1, radius=5)], 1, (110, 70), **fields)
    folded = [5 + abs((x - 5 + side) % (2 * side) - side) for x, side in ((1284, 100), (-727, 60))]
    assert sim["particles"].position[0] == approx(folded, abs=0.02)


@pytest.mark.parametrize(("speed", "end"), [(-60, (-90, -60)), (60, (30, 60)), (160, (70, -160))])
def test_outside_the_canvas_nothing_is_trapped_at_the_border(speed, end):
    fields = {"position": (-30, 50), "velocity": (speed, 0)}
    sim = run({}, [m.Bounce("edges", restitution=1)], 1, (100, 100), **fields)
    assert state(sim)[[0, 2]] == approx(end, abs=1e-2)


@pytest.mark.parametrize("extra", [{}, {"ring": m.Object(m.Torus(), rotation=("90 * t", 0, 0))}])
def test_neither_back_end_threads_nor_frame_rate_change_a_bit(extra):
    def end(frames, **options):
        objects = {"floor": m.Object(m.Plane(), position=(0, -1, 0))} | extra
        fields = {"rate": 4000, "spread": 180, "speed": 2, "forces": [m.Gravity(), m.Drag(0.2)]}
        contacts = [m.Bounce(friction=0.1, roughness=0.3)]
        sim = run(objects, contacts, options=options, **fields)
        for _ in range(frames):
            sim.advance(1 / frames)
            len(sim["particles"])
        return sim["particles"].position.tobytes()

    assert end(1, threads=1) == end(7, threads=3) == end(1, backend="numpy")


def test_a_mesh_file_that_is_edited_is_met_as_it_now_is(tmp_path):
    for height in (1, 2.5):
        corners = "".join(f"v {x} {height} {z}\n" for x, z in ((-9, -9), (0, 9), (9, -9)))
        (tmp_path / "shelf.obj").write_text(corners + "f 1 2 3\n")
        shelf = m.Object(m.Mesh(tmp_path / "shelf.obj"))
        sim = run({"shelf": shelf}, [m.Stick()], 1, velocity=(0, 5, 0))
        assert sim["particles"].position[0, 1] == approx(height, abs=1e-4)
