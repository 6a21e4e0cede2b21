"""Drawing at 720p: many small additive sprites, and fewer large sheer ones, beside pygame."""

import os
from collections.abc import Callable, Iterator

import numpy as np
import pygame

import motes as m
from benchmarks.timing import THREADS, Result, race

SIZE = (1280, 720)
_TINTS = 256
WORKLOADS = {"sparks": (100_000, 8), "smoke": (5000, 64)}
"""The count and the diameter of each."""


def soft_sprite(diameter: int, color: np.ndarray) -> pygame.Surface:
    """Tinted by a premultiplied colour."""
    along = (np.arange(diameter) + 0.5) / diameter * 2 - 1
    mask = np.clip(1 - along[:, None] ** 2 - along**2, 0, 1) ** 2
    levels = (mask[..., None] * color * 255 + 0.5).astype(np.uint8)
    return pygame.image.frombuffer(levels.tobytes(), (diameter, diameter), "RGBA")


def hidden_screen() -> pygame.Surface:
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    pygame.display.init()
    return pygame.display.set_mode(SIZE, depth=32)


def pygame_frame(workload: str) -> Callable[[], None]:
    """The quickest way there: one call blits them all, from a palette of ready tints."""
    (count, diameter), is_additive = WORKLOADS[workload], workload == "sparks"
    screen, random = hidden_screen(), np.random.default_rng(2)
    places = (random.random((count, 2)) * SIZE).astype(np.float32)
    colors = random.uniform(0.1, 1, (_TINTS, 4))
    colors[:, 3] = 1 if is_additive else colors[:, 3] / 2
    colors[:, :3] *= 0.4 if is_additive else colors[:, 3:]
    convert = pygame.Surface.convert if is_additive else pygame.Surface.convert_alpha
    palette = [convert(soft_sprite(diameter, color)) for color in colors]
    sprites = [palette[n % _TINTS] for n in range(count)]
    blend = pygame.BLEND_RGB_ADD if is_additive else pygame.BLEND_PREMULTIPLIED

    def draw() -> None:
        screen.fill(0)
        x, y = (places - diameter / 2).astype(np.int32).T.tolist()
        screen.fblits(zip(sprites, zip(x, y, strict=True), strict=True), blend)

    return draw


def sprites(workload: str, threads: int = THREADS) -> m.Simulation:
    count, diameter = WORKLOADS[workload]
    look = m.Sprite(size=diameter, color="rgb(random(0.1, 1), random(0.1, 1), random(0.1, 1))")
    if workload == "sparks":
        look = look.replace(blend="add", intensity=0.4)
    else:
        look = look.replace(opacity=m.Range(0.05, 0.5))
    emitter = m.Emitter(burst=count, shape=m.Rect(SIZE), position=(640, 360), look=look)
    return m.Simulation(m.Effect(emitter, canvas=SIZE), threads=threads)


def motes_frame(workload: str, threads: int = THREADS, gpu: bool = False) -> Callable[[], object]:
    sim, renderer = sprites(workload, threads), m.Renderer(SIZE, gpu=gpu)
    return lambda: renderer.draw(sim)


def run() -> Iterator[Result]:
    for workload in WORKLOADS:
        ours, peer = race(motes_frame(workload), pygame_frame(workload), rounds=25)
        yield Result(workload, ours * 1e3, "pygame, cached tints", peer * 1e3, "ms a frame")
