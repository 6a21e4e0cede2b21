"""Rain: 100,000 drops on a sphere of 81,920 triangles, of which about 1 % hit in each step."""

from collections.abc import Callable, Iterator
from itertools import count

import numpy as np
import trimesh
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

import motes as m
from benchmarks.timing import THREADS, Result, race

DROPS, STEPS = 100_000, 20
DT, GRAVITY, RESTITUTION = 1 / 60, 9.81, 0.5
TOP, BOTTOM, SIDE, SPEED = 2.0, -1.5, 2.4, 3.0

Triangles = tuple[np.ndarray, np.ndarray]


def sphere(subdivisions: int) -> Triangles:
    mesh = trimesh.creation.icosphere(subdivisions)
    return mesh.vertices.astype(np.float32), mesh.faces.astype(np.int32)


def globe(rings: int) -> Triangles:
    """A sphere of any fineness: four times the square of `rings` triangles."""
    mesh = trimesh.creation.uv_sphere(count=(rings, rings))
    return mesh.vertices.astype(np.float32), mesh.faces.astype(np.int32)


def starts() -> np.ndarray:
    places = np.random.default_rng(3).uniform(-SIDE / 2, SIDE / 2, (DROPS, 3)).astype(np.float32)
    places[:, 1] = np.random.default_rng(4).uniform(1.1, 6, DROPS)
    return places


def with_motes(mesh: Triangles | None, place: tuple = (0, 0, 0)) -> Callable[[], None]:
    """As in the peer, a drop that falls off the bottom starts again at the top."""
    restart = {"position": "home", "velocity": (0, -SPEED, 0)}
    drops = m.Emitter(
        burst=DROPS,
        lifetime=float("inf"),
        shape=m.Box((SIDE, 4.9, SIDE)),
        region="volume",
        position=(0, 3.55, 0),
        velocity=(0, -SPEED, 0),
        attributes={"home": ("position.x", TOP, "position.z")},
        forces=[m.Gravity(GRAVITY)],
        collide=[m.Bounce(restitution=RESTITUTION)],
        rules=[m.Rule(when=f"position.y < {BOTTOM}", set=restart)],
    )
    objects = (
        {"ball": m.Object(m.Mesh(vertices=mesh[0], faces=mesh[1]), position=place)} if mesh else {}
    )
    return stepper(m.Effect(drops if mesh else drops.replace(collide=[]), objects=objects))


def stepper(effect: m.Effect) -> Callable[[], None]:
    sim = m.Simulation(effect, threads=THREADS)
    sim.advance(180 * DT)
    return lambda: sim.advance(STEPS * DT)


def embree_scene(mesh: Triangles) -> EmbreeScene:
    scene = EmbreeScene()
    TriangleMesh(scene, *mesh)
    scene.run(np.ones((1, 3), np.float32), np.ones((1, 3), np.float32))
    return scene


def with_embree(mesh: Triangles) -> Callable[[], None]:
    """Casts only the paths that overlap the mesh's bounds."""
    scene, position = embree_scene(mesh), starts()
    normals = trimesh.Trimesh(*mesh, process=False).face_normals.astype(np.float32)
    home, velocity = position.copy(), np.zeros_like(position)
    home[:, 1], velocity[:, 1] = TOP, -SPEED

    def steps(number: int = STEPS) -> None:
        nonlocal position
        for _ in range(number):
            velocity[:, 1] -= np.float32(GRAVITY * DT)
            way = velocity * np.float32(DT)
            end = position + way
            near = (np.minimum(position, end) <= 1) & (np.maximum(position, end) >= -1)
            cast = np.flatnonzero(near[:, 0] & near[:, 1] & near[:, 2])
            reach = np.ones(len(cast), np.float32)
            found = scene.run(position.take(cast, 0), way.take(cast, 0), dists=reach, output=1)
            met = np.flatnonzero((found["primID"] >= 0) & (found["tfar"] <= 1))
            rows, normal = cast[met], normals[found["primID"][met]]
            end[rows] = position[rows] + way[rows] * found["tfar"][met, None] + normal * 1e-4
            closing = (velocity[rows] * normal).sum(axis=1, keepdims=True)
            velocity[rows] -= normal * ((1 + RESTITUTION) * closing)
            fallen = np.flatnonzero(end[:, 1] < BOTTOM)
            end[fallen], velocity[fallen] = home[fallen], (0, -SPEED, 0)
            position = end

    steps(180)
    return steps


def building(mesh: Triangles) -> list[float]:
    """From arrays to the first collision. Each round moves the mesh, so that no cache has it."""
    rounds = count(1)

    def ours() -> None:
        shape = m.Mesh(vertices=mesh[0] + np.float32(1e-3 * next(rounds)), faces=mesh[1])
        drop = m.Emitter(burst=1, position=(0, 1.1, 0), speed=-20, collide=[m.Bounce()])
        m.Simulation(m.Effect(drop, objects={"ball": m.Object(shape)}), threads=THREADS).advance(DT)

    return race(ours, lambda: embree_scene(mesh), rounds=3)


def run() -> Iterator[Result]:
    def each(*contenders: Callable[[], None]) -> list[float]:
        return [seconds * 1e9 / (DROPS * STEPS) for seconds in race(*contenders)]

    unit, ball = "ns per particle-step", sphere(6)
    ours, peer = each(with_motes(ball), with_embree(ball))
    yield Result("rain", ours, "Embree with NumPy", peer, unit)
    fine, coarse = each(with_motes(globe(453)), with_motes(globe(143)))
    yield Result("rain on ten times the triangles", fine, "rain", coarse, unit)
    far, alone = each(with_motes(ball, (50, 0, 0)), with_motes(None))
    yield Result("rain far from the mesh", far, "no objects", alone, unit)
    ours, peer = building(globe(500))
    yield Result("a million triangles made ready", ours, "Embree", peer, "s")
