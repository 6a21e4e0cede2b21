"""Small lit scenes whose pictures can be worked out by hand."""

import numpy as np

import motes as m

SIDE = 96
ABOVE = m.Camera((0, 10, 0), (0, 0, 0), height=4)
"""Looks straight down: x runs to the right, z down the picture, and a meter is 24 pixels."""
FRONT = m.Camera((0, 0, 10), (0, 0, 0), height=4)
EVEN = [m.Ambient()]
FLOOR = m.Object(m.Plane(), color="white", gloss=0)


def placed_at(position, look, count=1, **fields):
    """Particles that stay where they are."""
    return m.Emitter(burst=count, position=position, lifetime=np.inf, look=look, **fields)


def staged(emitters=None, objects=None, **fields):
    return m.Effect(emitters or m.Emitter(), objects=objects or {}, **fields)


def light_of(effect, size=(SIDE, SIDE), time=0.0, transparent=False, **options):
    """The picture in linear light, as (height, width, 4)."""
    sim = m.Simulation(effect, **options)
    sim.seek(time)
    return m.Renderer(size, transparent).draw_linear(sim)


def pixels_of(effect, size=(SIDE, SIDE), transparent=False):
    return m.Renderer(size, transparent).draw(m.Simulation(effect)).astype(int)


def middle_of(weights):
    """The x and y of a picture's centre of mass, in pixels."""
    rows, columns = np.indices(weights.shape) + 0.5
    return np.array([(weights * columns).sum(), (weights * rows).sum()]) / weights.sum()
