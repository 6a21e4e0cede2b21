"""Burning gas: its step beside Blender's Mantaflow, and its picture beside one of sprites."""

import json
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median

import motes as m
from benchmarks.sprites import SIZE
from benchmarks.timing import THREADS, Result
from motes.engine.simulation import present_of

_PEER = Path(__file__).parents[2] / "shared" / "peers" / "w6_mantaflow.py"
_SIDE, _TEN_TIMES = 96, 207
_STEPS, _FPS = 24, 30


def run() -> Iterator[Result]:
    step, size = _step_of(_SIDE)
    workload = f"burning gas, all of {_SIDE}³ cells"
    if shutil.which("blender") and _PEER.exists():
        yield Result(workload, step * 1e3, "Mantaflow", _mantaflow(), "ms a step")
    larger, larger_size = _step_of(_TEN_TIMES)
    yield Result("burning gas, memory", size, "ten times the cells", larger_size, "bytes/cell")
    yield Result(
        "burning gas, ten times the cells", larger * 1e3, f"{_SIDE}³", step * 1e3, "ms a step"
    )
    fire, camp = _frames_of("fireball", "campfire")
    draws, peer = [draw for _, draw in fire], median(draw for _, draw in camp) * 1e3
    unit = "ms a frame"
    yield Result("drawing `fireball`, on average", mean(draws) * 1e3, "`campfire`", peer, unit)
    late = median(draws[-_FPS // 2 :]) * 1e3
    yield Result("`fireball` at its largest", late, "`campfire`", peer, unit)
    yield Result("`fireball`'s costliest frame", max(draws) * 1e3, "`campfire`", peer, unit)
    both = [mean(map(sum, frames)) * 1e3 for frames in (fire, camp)]
    yield Result(
        "stepping and drawing `fireball`, on average", both[0], "`campfire`", both[1], unit
    )


def _step_of(side: int) -> tuple[float, float]:
    """The peer's scene: a burning sphere in a box of 4 meters. Gives seconds, and bytes a cell."""
    gas = m.Gas(fuel=1, smoke=1, heat=1, radius=0.08, drag=0, spacing=4 / side)
    gas = gas.replace(bounds=[[-2, 0, -2], [2, 4, 2]])
    ball = m.Emitter(burst=400, lifetime=9, shape=m.Sphere(0.4), position=(0, 0.6, 0), forces=[gas])
    effect = m.Effect(ball.replace(look="pyro"), steps_per_second=_FPS)
    sim, costs = m.Simulation(effect, threads=THREADS), []
    air = present_of(sim).instance.runtime.world.solvers[0].air
    air.follows_gas = False  # Else only the cells near the fire would be worked on.
    for _ in range(_STEPS):
        began = time.perf_counter()
        sim.advance(1 / _FPS)
        costs.append(time.perf_counter() - began)
    buffers = [air.blocks, *(x for level in air.levels for x in (level.memory, level.lists))]
    return median(costs[_STEPS // 2 :]), sum(len(x.memory) for x in buffers) / side**3


def _mantaflow() -> float:
    command = ["blender", "-b", "--factory-startup", "-P", str(_PEER), "--", str(_SIDE)]
    said = subprocess.check_output(command, env={"PATH": "/usr/bin:/bin"}, text=True)
    return json.loads(said.splitlines()[-1])["median"]


def _frames_of(*names: str) -> list[list[tuple[float, float]]]:
    """The seconds to step and to draw each frame of the first scene's length. They take turns."""
    effects = [m.load(name) for name in names]
    players = [(m.Simulation(x, threads=THREADS), m.Renderer(SIZE)) for x in effects]
    costs: list[list[tuple[float, float]]] = [[] for _ in names]
    for _ in range(round(effects[0].duration * _FPS)):
        for (sim, renderer), own in zip(players, costs, strict=True):
            began = time.perf_counter()
            sim.advance(1 / _FPS)
            stepped = time.perf_counter()
            renderer.draw(sim)
            own.append((stepped - began, time.perf_counter() - stepped))
    return [own[2:] for own in costs]  # The first two load code.
