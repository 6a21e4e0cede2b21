"""A million live particles: a cone, gravity, drag, and a bounce on the floor."""

import contextlib
import ctypes
import io
import shutil
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import motes as m
from benchmarks.timing import THREADS, Result, race

DT, RATE, LIVE = 1 / 60, 500_000, 1_000_000
BIRTHS = round(RATE * DT)
LOWEST = np.cos(np.radians(20))
STEPS = 120
"""Long enough to take in several of motes's squeezes of the dead."""

Step = Callable[[], object]


def fountain(rate: float) -> m.Simulation:
    jet = m.Emitter(
        rate=rate,
        spread=20,
        speed=m.Range(4, 8),
        lifetime=m.Range(1.5, 2.5),
        forces=[m.Gravity(), m.Drag(0.3)],
        collide=[m.Bounce("floor", restitution=0.5)],
    )
    return m.Simulation(m.Effect(jet, {"floor": m.Object(m.Plane())}), threads=THREADS)


def in_motes(rate: float = RATE) -> Step:
    sim = fountain(rate)
    return lambda: sim.advance(DT)


def in_c() -> Step:
    flags = "-O3 -march=native -fopenmp -fno-math-errno -fno-trapping-math -shared -fPIC"
    with tempfile.TemporaryDirectory() as folder:
        built, source = Path(folder, "fountain.so"), Path(__file__).with_suffix(".c")
        subprocess.run(["gcc", *flags.split(), source, "-o", built, "-lm"], check=True)
        library = ctypes.CDLL(str(built))
    return lambda: library.step(BIRTHS, THREADS)


class InNumpy:
    """In place, with one array per component. Births fill the holes that the dead leave."""

    def __init__(self) -> None:
        self.state, self.live = np.zeros((8, 1_100_000), np.float32), 0
        self.scratch, self.random = np.empty(1_100_000, np.float32), np.random.default_rng(0)

    def __call__(self) -> None:
        state = self.state[:, : self.live]
        state[4] -= 9.81 * DT
        for position, velocity in zip(state[:3], state[3:6], strict=True):
            velocity *= 1 - 0.3 * DT
            position += np.multiply(velocity, DT, out=self.scratch[: self.live])
        below = np.flatnonzero(state[1] < 0)
        state[1][below] *= -0.5
        state[4][below] *= -0.5
        state[6] += DT
        holes = self._as_many_as_births(np.flatnonzero(state[6] >= state[7]))
        tilt, turn, pace, life = self.random.random((4, BIRTHS), np.float32)
        height, speed = 1 - tilt * np.float32(1 - LOWEST), 4 + 4 * pace
        aside, angle = speed * np.sqrt(1 - height * height), turn * (2 * np.pi)
        born = 0, 0, 0, aside * np.cos(angle), speed * height, aside * np.sin(angle), 0, 1.5 + life
        for column, values in zip(self.state, born, strict=True):
            column[holes] = values

    def _as_many_as_births(self, holes: np.ndarray) -> np.ndarray:
        before, self.live = self.live, self.live + BIRTHS - len(holes)
        if self.live >= before:
            return np.concatenate([holes, np.arange(before, self.live)])
        spare = holes[BIRTHS:]
        tail = np.setdiff1d(np.arange(self.live, before), spare, assume_unique=True)
        self.state[:, spare[spare < self.live]] = self.state[:, tail]
        return holes[:BIRTHS]


def in_taichi() -> Step:
    with contextlib.redirect_stdout(io.StringIO()):
        import taichi as ti

        ti.init(ti.cpu, cpu_max_num_threads=THREADS, offline_cache=False)
    capacity = 1_020_000
    position, velocity = (ti.Vector.field(3, ti.f32, capacity, layout=ti.Layout.SOA) for _ in "xv")
    age, lifetime = ti.field(ti.f32, capacity), ti.field(ti.f32, capacity)
    holes, spare = ti.field(ti.i32, capacity), ti.field(ti.i32, ())
    holes.from_numpy(np.arange(capacity, dtype=np.int32)[::-1].copy())
    spare[None] = capacity

    @ti.kernel
    def step():
        ti.loop_config(block_dim=8192)
        for i in range(capacity):
            if lifetime[i] > 0:
                v = (velocity[i] - ti.Vector([0.0, 9.81 * DT, 0.0])) * (1 - 0.3 * DT)
                x = position[i] + v * DT
                rebound = ti.Vector([1.0, ti.select(x.y < 0, -0.5, 1.0), 1.0])
                position[i], velocity[i], age[i] = x * rebound, v * rebound, age[i] + DT
                if age[i] >= lifetime[i]:
                    lifetime[i] = 0
                    holes[ti.atomic_add(spare[None], 1)] = i
        for n in range(BIRTHS):
            i = holes[spare[None] - 1 - n]
            height, angle = 1 - ti.random() * (1 - LOWEST), ti.random() * 2 * np.pi
            aside = ti.sqrt(1 - height * height)
            way = ti.Vector([aside * ti.cos(angle), height, aside * ti.sin(angle)])
            position[i], velocity[i] = way * 0, way * (4 + 4 * ti.random())
            age[i], lifetime[i] = 0, 1.5 + ti.random()
        spare[None] -= BIRTHS

    return lambda: (step(), ti.sync())


def in_steady_state(step: Step) -> Step:
    def many() -> None:
        for _ in range(STEPS):
            step()

    many()
    return many


def bytes_each(seconds: float) -> float:
    tracemalloc.start()
    sim = fountain(RATE)
    for _ in range(round(seconds / DT)):
        sim.advance(DT)
    used = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return used / len(sim)


def run() -> Iterator[Result]:
    peers = {"Taichi": in_taichi(), "tuned NumPy": InNumpy()}
    if shutil.which("gcc"):
        peers["C with OpenMP"] = in_c()
    else:
        print("No gcc, so the fountain has no C peer.", file=sys.stderr)
    steps = [in_motes(), in_motes(RATE / 10), *peers.values()]
    ours, tenth, *theirs = (t / STEPS / LIVE * 1e9 for t in race(*map(in_steady_state, steps)))
    for name, cost in zip(peers, theirs, strict=True):
        yield Result("fountain", ours, name, cost, "ns/particle")
    yield Result("fountain", ours, "a tenth of the particles", tenth, "ms/step")
    if "C with OpenMP" in peers:
        pair = [in_steady_state(step) for step in (steps[0], peers["C with OpenMP"])]
        runs = sorted((race(*pair, summary=min) for _ in range(5)), key=lambda x: x[1] / x[0])
        ours, theirs = (t / STEPS / LIVE * 1e9 for t in runs[2])
        yield Result("fountain, by minima", ours, "C with OpenMP", theirs, "ns/particle")
    early, late = bytes_each(4), bytes_each(40)
    yield Result("fountain, memory after 40 s", late, "after 4 s", early, "bytes/particle")
