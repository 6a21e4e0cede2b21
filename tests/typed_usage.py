"""Code that must pass mypy: what users write, and what a force may rely on."""

from pathlib import Path
from typing import assert_type

import numpy as np

import motes as m
from motes.formula import library as f
from motes.formula.graph import Node
from motes.formula.scope import BoundField, Scope, bound
from motes.formula.vectors import Color, Vec
from motes.model.description import described
from motes.model.fields import Amount, Vector
from motes.model.forces import Force, Pull


def constructors_take_what_users_write() -> None:
    sparks = m.Emitter(rate=m.Range(1, 2), forces=[m.Gravity(9.8)], look=m.Sprite(), burst=50)
    m.Gravity((0, -1, 0)), m.Gravity(np.zeros(3)), m.Gravity(np.float32(2)), m.Gravity("2 * t")
    m.Drag(lambda age: m.math.sin(age) + 1), m.Drag({"min": 1, "max": 2})
    m.Curve([0, m.Range(1, 2), "t"], over="age"), m.Choice(["red", (1, 0, 0)])
    m.Sprite(texture="a.png", frames=(2, 2), size=(1, 2), mask="star")
    m.Box(), m.Box(2), m.Rect([1, 2]), m.Line([(0, 0), (1, 1)]), m.Tiles(["#.#"]), m.Image("a.png")
    m.Mesh(vertices=np.eye(3), faces=[[0, 1, 2]]), m.Gas(bounds=[(0, 0), (1, 1)])
    m.Film("sky.png"), m.Film(m.Gradient(["red", "blue"]))
    m.Effect({"sparks": sparks}, params={"power": 2, "tint": m.Param("red")})

    effect = m.Effect(sparks)
    assert_type(effect.emitters["particles"], m.Emitter)
    assert_type(effect.params["power"], m.Param)
    assert_type(m.Image("a.png").file, Path)


@described
class Spring(Force):
    position: Vector = 0.0
    stiffness: Amount = 4.0

    def act(self, p: Scope) -> Pull:
        assert_type(bound(self.position), BoundField[Vec])
        stretch = assert_type(p.position - p(self.position), Vec)
        stiffness = assert_type(p(self.stiffness), Node)
        assert_type(stiffness * stretch, Vec)
        assert_type(2 * stiffness < f.length(stretch), Node)
        assert_type(f.clamp(stiffness, 0, 1), Node)
        assert_type(f.where(p.age > 1, 0.0, stretch), Vec)
        assert_type(f.mix(p.shape_color * 2, f.rgb(1, 0, 0), p.progress), Color)
        return Pull(acceleration=-stretch * stiffness / p.mass)
