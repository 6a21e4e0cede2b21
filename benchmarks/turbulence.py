"""200,000 particles in two octaves of turbulence with drag, and the wait after editing them."""

import os
import time
from collections.abc import Iterator
from statistics import median

import numpy as np

import motes as m
from benchmarks.timing import THREADS, Result, race

COUNT, STEPS = 200_000, 15


def cloud(*more_forces: object, strength: float = 2) -> m.Simulation:
    forces = [m.Turbulence(strength, octaves=2), m.Drag(1), *more_forces]
    fields = {"shape": m.Box((8, 8, 8)), "region": "volume", "look": m.Sprite(size=0.02)}
    dust = m.Emitter(burst=COUNT, lifetime=np.inf, forces=forces, **fields)
    return m.Simulation(m.Effect(dust, camera=m.Camera((0, 0, 16))), threads=THREADS)


def seconds_to_next_frame(renderer: m.Renderer, *more_forces: object, **numbers: float) -> float:
    start = time.perf_counter()
    sim = cloud(*more_forces, **numbers)
    sim.advance(1 / 60)
    renderer.draw(sim)
    return time.perf_counter() - start


def run() -> Iterator[Result]:
    os.environ["MOTES_CACHE_DIR"] = ""  # An edit must really be compiled.
    import numba

    from benchmarks import curl_peer

    numba.set_num_threads(THREADS)
    position = np.random.default_rng(1).uniform(-4, 4, (3, COUNT)).astype(np.float32)
    velocity, sim = np.zeros_like(position), cloud()
    numba.njit(lambda: 0)()  # Numba's own start-up is not part of compiling the peer.
    start = time.perf_counter()
    curl_peer.step(position, velocity)
    compiling = (time.perf_counter() - start) * 1e3

    costs = race(
        lambda: [sim.advance(1 / 60) for _ in range(STEPS)],
        lambda: [curl_peer.step(position, velocity) for _ in range(STEPS)],
        rounds=15,
    )
    ours, theirs = (cost / STEPS / COUNT * 1e9 for cost in costs)
    yield Result("turbulence", ours, "hand-vectorised Numba", theirs, "ns/particle")

    renderer, peer = m.Renderer((1280, 720)), "Numba compiling the turbulence"
    seconds_to_next_frame(renderer)
    forces = m.Gravity(), m.Attract(), m.Vortex(), m.Wind((2, 0, 0)), m.Limit(3)
    edit = median(seconds_to_next_frame(renderer, force) for force in forces) * 1e3
    yield Result("a new force, to its next frame", edit, peer, compiling, "ms")
    nudge = median(seconds_to_next_frame(renderer, strength=2.5 + n) for n in range(5)) * 1e3
    yield Result("a changed number, to its next frame", nudge, peer, compiling, "ms")
