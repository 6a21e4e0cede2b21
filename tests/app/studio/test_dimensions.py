import tomllib

import numpy as np
import pytest

import motes as m
from motes.app.studio.dimensions import in_other_dimensions
from motes.app.studio.opening import BLANK
from motes.engine.checks import warnings_for
from motes.model import gallery
from motes.model.effect_file import parse_effect

THROW = """\
[params]
power = 3

[camera]
fov = 30

[emitters.ball]
burst = 1
lifetime = 9
position = [1, "power / 2", 0]
rotation = [0, 0, 30]
direction = [1, 2, 0]
speed = "power"
forces = [{ type = "gravity", acceleration = 5 }, { type = "wind", velocity = [2, 1, 0] }]
collide = [{ type = "bounce", radius = 0.1 }]

[objects.floor]
shape = { type = "box", size = [20, 1, 3] }
"""


def landing(text):
    sim = m.Simulation(parse_effect(text), backend="numpy")
    sim.advance(3)
    return sim["ball"].position[0]


def test_a_throw_takes_the_same_path_in_either_space():
    x, y, _ = landing(THROW)
    flat, unconverted = in_other_dimensions(THROW)
    assert not unconverted and "camera" not in flat
    assert landing(flat) == pytest.approx([480 + 100 * x, 440 - 100 * y], abs=1)
    assert landing(in_other_dimensions(flat).text) == pytest.approx([x, y, 0], abs=0.01)


def test_the_blank_effect_fills_a_canvas():
    text, unconverted = in_other_dimensions(BLANK.read_text())
    sim = m.Simulation(parse_effect(text))
    sim.advance(0.5)
    assert not unconverted
    assert np.median(sim["sparks"].position, axis=0) == pytest.approx([480, 360], abs=25)


@pytest.mark.parametrize("scene", gallery.names())
def test_a_scene_converts_or_its_mistake_is_one_that_the_user_must_decide(scene):
    path = gallery.path_of(scene)
    text, unconverted = in_other_dimensions(original := path.read_text("utf-8"))
    assert ("canvas" in tomllib.loads(text)) != ("canvas" in tomllib.loads(original))
    if not unconverted:
        warnings_for(parse_effect(text, path))


@pytest.mark.parametrize("canvas", ["", "canvas = [400, 300]\n"])
@pytest.mark.parametrize(
    ("line", "field"),
    [
        ("position = []", "position"),
        ("rotation = []", "rotation"),
        ("scale = []", "scale"),
        ("velocity = { min = [], max = [1, 2] }", "velocity"),
        ('shape = { type = "box", size = [] }', "shape.size"),
        ('shape = { type = "line", points = [[]] }', "shape.points"),
        ('forces = [{ type = "gas", bounds = [] }]', "forces.0.bounds"),
    ],
)
def test_a_half_typed_vector_is_left_to_its_author(canvas, line, field):
    text, unconverted = in_other_dimensions(f"{canvas}[emitters.a]\n{line}\n")
    assert unconverted == [f"emitters.a.{field}"] and line in text
