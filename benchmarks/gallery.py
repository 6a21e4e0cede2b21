"""What a 720p frame of each scene costs to step and to draw, beside pygame drawing the sparks."""

import time
from collections.abc import Iterator
from statistics import median

import motes as m
from benchmarks.sprites import SIZE, pygame_frame
from benchmarks.timing import THREADS, Result, race
from motes.model.gallery import names

_MOMENTS = (0.25, 0.5, 0.75)
_FRAMES = 5


def run() -> Iterator[Result]:
    sparks = pygame_frame("sparks")
    for name in names():
        step, draw = max(_costs(m.load(name)), key=lambda costs: costs[1])
        (peer,) = race(sparks, rounds=_FRAMES)
        workload = f"drawing `{name}` (a step takes {step * 1e3:.3g} ms)"
        yield Result(workload, draw * 1e3, "pygame, sparks", peer * 1e3, "ms a frame")


def _costs(effect: m.Effect) -> Iterator[tuple[float, float]]:
    """The seconds for a step and for a picture, at a few moments of the scene."""
    sim, renderer = m.Simulation(effect, threads=THREADS), m.Renderer(SIZE)
    for moment in _MOMENTS:
        sim.seek(
            round(moment * effect.duration * effect.steps_per_second) / effect.steps_per_second
        )
        steps, draws = [], []
        for _ in range(_FRAMES):
            began = time.perf_counter()
            sim.advance(1 / effect.steps_per_second)
            stepped = time.perf_counter()
            renderer.draw(sim)
            steps.append(stepped - began)
            draws.append(time.perf_counter() - stepped)
        yield median(steps), median(draws)
