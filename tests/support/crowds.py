"""Scenes for the tests of forces between particles. They are in meters, with y up."""

import numpy as np
import pytest
from scipy.spatial import cKDTree

import motes as m

SPACING = 0.05

in_2d_and_3d = pytest.mark.parametrize("dimensions", [2, 3])


class Scene:
    """States places in meters, and reads them back so, on a canvas as in 3D."""

    def __init__(self, dimensions):
        self.dimensions = dimensions
        self.meter = 100 if dimensions == 2 else 1
        self._axes = np.array([100, -100] if dimensions == 2 else [1, 1, 1])

    def at(self, x, y, z=0):
        return (np.array([x, y, z][: self.dimensions]) * self._axes).tolist()

    def box(self, x, y, z):
        return m.Box([abs(side) for side in self.at(x, y, z)])

    def tank(self, width, depth=0.25, **fields):
        """A closed box, 4 meters high, that stands on the origin."""
        return m.Object(self.box(width, 4, depth), **{"position": self.at(0, 2)} | fields)

    def block(self, force, width, height, depth=0.25, x=0, y=0, **fields):
        """An emitter that fills a box, whose base is at x and y."""
        filling = {"shape": self.box(width, height, depth), "region": "fill"}
        return self.falling(force, position=self.at(x, y + height / 2), **filling | fields)

    def falling(self, force, **fields):
        usual = {"lifetime": np.inf, "forces": [m.Gravity(), force], "collide": [m.Bounce()]}
        return m.Emitter(**usual | fields)

    def effect(self, emitters, **objects):
        canvas = [400, 400] if self.dimensions == 2 else None
        return m.Effect(emitters, objects=objects, canvas=canvas)

    def run(self, seconds, emitters, **objects):
        sim = m.Simulation(self.effect(emitters, **objects), threads=1)
        sim.advance(seconds)
        return sim

    def places(self, sim, name="particles"):
        return sim[name].position / self._axes

    def velocities(self, sim, name="particles"):
        return sim[name].velocity / self._axes

    def speeds(self, sim, name="particles"):
        return np.linalg.norm(self.velocities(sim, name), axis=1)


def gaps(places):
    """Each one's distance to its nearest neighbour."""
    return cKDTree(places).query(places, 2)[0][:, 1]
