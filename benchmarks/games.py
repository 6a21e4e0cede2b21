"""Stepping and drawing sprites in a game, beside Python particle lists."""

import math
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pygame

import motes as m
import motes.pygame
from benchmarks.sprites import SIZE, hidden_screen, soft_sprite
from benchmarks.timing import THREADS, Result, race

_STEP = 1 / 60
_GRAVITY = 60.0
_DIAMETER = 8
_FADES = 32
_FRAMES = 10
_PIXEL_COLORS = ["#ffffff", "#fff08a", "#ffb52e", "#f0702e", "#b8323f", "#63404a"]


class _Particle:
    __slots__ = ("age", "vx", "vy", "x", "y")

    def __init__(self, x: float, y: float, vx: float, vy: float) -> None:
        self.x, self.y, self.vx, self.vy, self.age = x, y, vx, vy, 0.0

    def update(self, seconds: float) -> None:
        self.vy += _GRAVITY * seconds
        self.x += self.vx * seconds
        self.y += self.vy * seconds
        self.age += seconds


class _PlainList:
    """As games are written: a list of objects, each blitted from a list of ready tints."""

    def __init__(self, place: tuple[float, float], count: int, speed: float) -> None:
        self._place, self._rate, self._speed = place, count, speed
        self._particles: list[Any] = []
        self._owed = 0.0
        fades = [np.array([1, 0.6, 0.2, 1]) * (1 - n / _FADES) for n in range(_FADES)]
        self._tints = [soft_sprite(_DIAMETER, color).convert() for color in fades]

    def _births(self) -> Iterator[tuple[float, ...]]:
        self._owed += self._rate * _STEP
        while self._owed >= 1:
            self._owed -= 1
            angle, speed = random.random() * math.tau, self._speed * (0.2 + 0.8 * random.random())
            yield *self._place, math.cos(angle) * speed, math.sin(angle) * speed

    def frame(self, screen: pygame.Surface) -> None:
        self._particles += [_Particle(*birth) for birth in self._births()]
        for p in self._particles:
            p.update(_STEP)
        self._particles = [p for p in self._particles if p.age < 1]
        for p in self._particles:
            screen.blit(self._tints[int(p.age * _FADES)], (p.x, p.y), None, pygame.BLEND_RGB_ADD)


class _TunedList(_PlainList):
    """As quick as Python gets: lists of numbers, one loop, and one call that blits them all."""

    flags = pygame.BLEND_RGB_ADD

    def frame(self, screen: pygame.Surface) -> None:
        self._particles += [[*birth, 0.0] for birth in self._births()]
        living, blits, tints, step, fall = [], [], self._tints, _STEP, _GRAVITY * _STEP
        for p in self._particles:
            p[4] = age = p[4] + step
            if age < 1:
                p[3] += fall
                p[0] = x = p[0] + p[2] * step
                p[1] = y = p[1] + p[3] * step
                living.append(p)
                blits.append((tints[int(age * _FADES)], (x, y)))
        self._particles = living
        screen.fblits(blits, self.flags)


class _Effect:
    look = m.Sprite(size=_DIAMETER, color="#ff9933", opacity=m.Curve([1, 0]), blend="add")
    film = m.Film()

    def __init__(self, place: tuple[float, float], count: int, speed: float) -> None:
        emitter = m.Emitter(
            rate=count,
            position=place,
            spread=180,
            speed=m.Range(0.2 * speed, speed),
            forces=[m.Gravity(_GRAVITY)],
            look=self.look,
        )
        self._sim = m.Simulation(m.Effect(emitter, canvas=SIZE, film=self.film), threads=THREADS)

    def frame(self, screen: pygame.Surface) -> None:
        self._sim.advance(_STEP)
        motes.pygame.draw(self._sim, screen)


class _PixelList(_TunedList):
    """Opaque squares of two pixels, in the colour for their age."""

    flags = 0

    def __init__(self, place: tuple[float, float], count: int, speed: float) -> None:
        super().__init__(place, count, speed)
        self._tints = [pygame.Surface((2, 2)).convert() for _ in range(_FADES)]
        for n, tint in enumerate(self._tints):
            tint.fill(_PIXEL_COLORS[n * len(_PIXEL_COLORS) // _FADES])


class _PixelEffect(_Effect):
    look = m.Sprite(size=2, color=m.Curve(_PIXEL_COLORS, ease="step"))
    film = m.Film(pixelated=True, blending="srgb")


class _PaletteEffect(_PixelEffect):
    film = _PixelEffect.film.replace(palette=[*_PIXEL_COLORS, *(f"#{n}{n}f" for n in range(10))])


def pixel_game(kind: type) -> Callable[[], None]:
    """The same for 5,000 particles that fill a screen of 320 x 180."""
    hidden_screen()
    screen, effect = pygame.Surface((320, 180)).convert(), kind((160, 75), 5000, 110.0)

    def play(frames: int = _FRAMES) -> None:
        for _ in range(frames):
            screen.fill("#101828")
            effect.frame(screen)

    play(70)
    return play


def game(kind: type, effects: int, count: int, speed: float) -> Callable[[], None]:
    """Plays some frames of a game whose effects have filled up."""
    screen = hidden_screen()
    places = [(140 + n % 6 * 200, 100 + n // 6 * 120) for n in range(effects)]
    playing = [kind(place if effects > 1 else (640, 340), count, speed) for place in places]

    def play(frames: int = _FRAMES) -> None:
        for _ in range(frames):
            screen.fill("#101828")
            for effect in playing:
                effect.frame(screen)

    play(70)
    return play


def run() -> Iterator[Result]:
    for name, shape in (
        ("30 effects of 200 in a game", (30, 200, 100.0)),
        ("one effect of 50,000 in a game", (1, 50_000, 350.0)),
    ):
        games = [game(kind, *shape) for kind in (_Effect, _PlainList, _TunedList)]
        ours, plain, tuned = (seconds * 1e3 / _FRAMES for seconds in race(*games, rounds=5))
        yield Result(name, ours, "a plain list, cached blits", plain, "ms a frame")
        yield Result(name, ours, "a tuned list, one fblits", tuned, "ms a frame")
    games = [pixel_game(kind) for kind in (_PixelEffect, _PaletteEffect, _PixelList)]
    ours, rounded, tuned = (seconds * 1e3 / _FRAMES for seconds in race(*games, rounds=41))
    name, peer = "5,000 of pixel art at 320 x 180", "a tuned list, one fblits"
    yield Result(name, ours, peer, tuned, "ms a frame")
    yield Result(f"{name}, with a palette of 16", rounded, peer, tuned, "ms a frame")
