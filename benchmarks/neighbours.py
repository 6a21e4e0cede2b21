"""The neighbour search against SciPy, and the liquid against the same method in Taichi."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from scipy.spatial import cKDTree

import motes as m
from benchmarks.timing import THREADS, Result, race
from motes.backend.blocks import Struct, struct
from motes.backend.functions.entries import bound, code_of
from motes.backend.functions.requests import Resumable
from motes.backend.functions.requests import run as run_native
from motes.engine.simulation import playhead_of
from motes.geometry.neighbours import NeighbourSearch
from motes.geometry.quads import padded
from motes.geometry.scratch import Scratch
from motes.runtime.solvers.liquid import to_material

POINTS = 100_000
STEP = 1 / 60
METERS = 0.05
"""The liquid's spacing."""


def run() -> Iterator[Result]:
    yield search(2)
    yield search(3)
    yield liquid_step((400, 50))
    yield liquid_step((40, 20, 40))
    yield tenfold()


@struct
class Cloud(Struct):
    """Points, as quads."""

    points: Annotated[np.ndarray, np.float32, (-1, 4)]


def count_neighbours(
    search: NeighbourSearch, cloud: Cloud, scratch: Scratch, threads: int
) -> Resumable[int]:
    near = yield from search.among(cloud.points, scratch, threads)
    total = 0
    for count in near.counts:
        total += count
    return total


def search(dimensions: int) -> Result:
    """With 13 neighbours each in 2D and 33 in 3D. The tree lists each pair only once."""
    side = POINTS ** (1 / dimensions)
    points = np.random.default_rng(0).uniform(0, side, (POINTS, dimensions)).astype(np.float32)

    def ours() -> int:
        search = NeighbourSearch(dimensions=dimensions, radius=2, maximum=32 * (dimensions - 1))
        given = search, Cloud(points=padded(points)), Scratch(), THREADS
        return run_native(code_of(count_neighbours), given)

    def tree() -> np.ndarray:
        quickest = cKDTree(points, balanced_tree=False, compact_nodes=False)
        return quickest.query_pairs(2, output_type="ndarray")

    assert abs(ours() / (2 * len(tree())) - 1) < 1e-4
    own, peer = race(ours, tree, rounds=5)
    workload = f"neighbours of {POINTS:,} points, {dimensions}D"
    return Result(workload, own * 1e3, "cKDTree, build and query", peer * 1e3, "ms")


def water(block: tuple[int, ...], tank: tuple[int, ...]) -> m.Simulation:
    """A block of water in the corner of a tank. Sizes are in spacings."""
    is_flat = len(block) == 2
    scale = METERS * np.array([100, -100] if is_flat else [1, 1, 1])
    size, room = np.array(block) * scale, np.array(tank) * scale
    origin = np.array([0, -room[1]]) if is_flat else 0
    emitter = m.Emitter(
        shape=m.Box(abs(size)),
        position=origin + size / 2,
        region="fill",
        lifetime=np.inf,
        forces=[m.Gravity(), m.Liquid()],
        collide=[m.Slide()],
    )
    walls = m.Object(m.Box(abs(room)), position=origin + room / 2, visible=False)
    canvas = abs(room).tolist() if is_flat else None
    return m.Simulation(m.Effect(emitter, objects={"tank": walls}, canvas=canvas), threads=THREADS)


def liquid_step(block: tuple[int, ...]) -> Result:
    """Water that sloshes in a tank. Taichi takes as many sub-steps as motes chooses to."""
    from benchmarks.liquid_in_taichi import TaichiLiquid

    tank, dimensions = (block[0] * 1.2, block[1] * 3, *block[2:]), len(block)
    sim = water(block, tank)
    sim.advance(1)
    (solver,) = playhead_of(sim).instance.runtime.world.solvers
    sub_steps = int(np.ceil(solver.rate * STEP - 1e-6))
    seconds, liquid = STEP / sub_steps, m.Liquid()
    traits = np.float32([[liquid.viscosity, liquid.cohesion, 0, 0]])
    bound(to_material, traits, seconds, METERS)(0, 1)
    peer = TaichiLiquid(
        np.indices(block).reshape(dimensions, -1).T + 0.5,
        [float(side) for side in tank],
        [0, -9.81 / METERS * seconds**2, 0][:dimensions],
        traits[0].tolist(),
    )

    def peer_step() -> None:
        for _ in range(sub_steps):
            peer.sub_step()

    for _ in range(60):
        peer_step()
    heights = sim["particles"].position[:, 1] / METERS
    heights = tank[1] - heights / 100 if dimensions == 2 else heights
    assert abs(peer.next_x.to_numpy()[:, 1].mean() / heights.mean() - 1) < 0.03
    own, other = race(lambda: sim.advance(STEP), peer_step)
    workload = f"liquid, {len(sim):,} in {dimensions}D, {sub_steps} sub-steps"
    return Result(workload, own * 1e3, "Taichi", other * 1e3, "ms a step")


def tenfold() -> Result:
    """The larger pool is both wider and deeper."""
    small, large = water((125, 40), (125, 80)), water((400, 125), (400, 250))
    for sim in small, large:
        sim.advance(0.5)
    few, many = race(lambda: small.advance(STEP), lambda: large.advance(STEP))
    return Result("liquid, 50,000 at rest", many * 1e3, "15 times 5,000", 15e3 * few, "ms a step")
