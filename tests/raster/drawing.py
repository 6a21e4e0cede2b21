"""Small scenes for the tests of pictures, and exact measures of what was drawn."""

import numpy as np

import motes as m

SIZE = (128, 96)
MIDDLE = (64, 48)
FRONT_VIEW = m.Camera(position=(0, 0, 10), look_at=(0, 0, 0), height=9.6)
"""Ten pixels to the unit."""


def one(look, position=MIDDLE, **fields):
    """An emitter of one lasting particle."""
    return m.Emitter(**{"burst": 1, "lifetime": 10, "position": position, "look": look} | fields)


def simulation(*emitters, time=0.0, threads=None, **fields):
    """On a canvas of `SIZE`, unless a camera is given."""
    if "camera" not in fields:
        fields.setdefault("canvas", SIZE)
    effect = m.Effect({f"e{n}": emitter for n, emitter in enumerate(emitters)}, **fields)
    sim = m.Simulation(effect, threads=threads)
    sim.advance(time)
    return sim


def pixels(*emitters, size=SIZE, transparent=False, **fields):
    return m.Renderer(size, transparent).draw(simulation(*emitters, **fields))


def light(*emitters, size=SIZE, **fields):
    """The linear light of the red channel."""
    return m.Renderer(size).draw_linear(simulation(*emitters, **fields))[..., 0]


def to_linear(levels):
    x = np.asarray(levels) / 255
    return np.where(x > 0.04045, ((x + 0.055) / 1.055) ** 2.4, x / 12.92)


def to_levels(linear):
    x = np.clip(linear, 0, 1)
    return 255 * np.where(x > 0.0031308, 1.055 * x ** (1 / 2.4) - 0.055, x * 12.92)


def offsets(center=MIDDLE, size=SIZE):
    """x and y of every pixel's middle, from a point."""
    y, x = np.mgrid[: size[1], : size[0]] + 0.5
    return x - center[0], y - center[1]


def soft_spot(center, radius, size=SIZE):
    x, y = offsets(center, size)
    return np.maximum(1 - (x * x + y * y) / radius**2, 0) ** 3


def extent(picture, above=0.02):
    """The width and height of what is lit."""
    rows, columns = np.nonzero(picture > above)
    return np.ptp(columns) + 1, np.ptp(rows) + 1
