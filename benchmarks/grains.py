"""Grains on two threads, beside the same on one."""

from collections.abc import Iterator
from functools import partial

import motes as m
from benchmarks.timing import THREADS, Result, race

_BLOCK = m.Emitter(
    shape=m.Box((1, 1, 1)),
    position=(0, 0.55, 0),
    region="fill",
    lifetime=float("inf"),
    offset=m.Range((-0.002, 0, -0.002), (0.002, 0, 0.002)),
    forces=[m.Gravity(), m.Repel(spacing=0.04)],
    collide=[m.Slide()],
)


def run() -> Iterator[Result]:
    heap = m.Effect(_BLOCK, objects={"floor": m.Object(m.Plane())})
    for name, effect, start in (
        ("a heap in 3D", heap, 0.5),
        ("`hourglass`", m.load("hourglass"), 1.5),
    ):
        sims = [m.Simulation(effect, threads=threads) for threads in (THREADS, 1)]
        for sim in sims:
            sim.advance(start)
        shared, alone = race(*(partial(sim.advance, 1 / 60) for sim in sims), rounds=41)
        workload = f"{len(sims[0]):,} grains, {name}"
        yield Result(workload, shared * 1e3, "one thread", alone * 1e3, "ms a step")
