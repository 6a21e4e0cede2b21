"""Every shape, through the public interface."""

import pickle

import numpy as np
import pytest
from PIL import Image

import motes as m

SHAPES = [
    m.Point(),
    m.Line([(0, 0), (1, 2), (3, 0)], 0.2, closed=True),
    m.Circle(1),
    m.Rect((1, 2)),
    m.Polygon([(0, 0), (2, 0), (0, 1)]),
    m.Tiles([[1, 0], [1, 5]], 1),
    m.Text('a"\né', height=1, depth=0.2),
    m.Sphere(1),
    m.Box(1),
    m.Cylinder(1, 2),
    m.Cone(1, 2),
    m.Torus(1, 0.5),
    m.Mesh(vertices=np.eye(3) / 3, faces=[(0, 1, 2)]),
    m.Implicit(lambda position: m.math.length(position) - 1, [(-2,) * 3, (2,) * 3], resolution=8),
]
every_shape = pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: type(shape).__name__)


def born(emitter, backend="numpy", **fields):
    return m.Simulation(m.Effect(emitter, **fields), backend=backend)["particles"]


@every_shape
def test_it_follows_a_moved_turned_and_scaled_object(shape):
    emitter = m.Emitter(burst=200, object="it", direction="normal", speed=1)
    plain = born(emitter, objects={"it": m.Object(shape)})
    posed = born(emitter, objects={"it": m.Object(shape, (5, 6, 7), (0, 0, 90), scale=2)})
    turn = np.array([(0, 1, 0), (-1, 0, 0), (0, 0, 1)])
    assert np.allclose(posed.position, 2 * plain.position @ turn + (5, 6, 7), atol=1e-4)
    assert np.allclose(posed.velocity, plain.velocity @ turn, atol=1e-4)
    assert np.allclose(np.linalg.norm(posed.velocity, axis=1), 1, atol=1e-4)


@every_shape
def test_both_back_ends_draw_the_same_bits(shape):
    emitter = m.Emitter(burst=200, shape=shape)
    assert (born(emitter).position == born(emitter, "native").position).all()


@every_shape
def test_it_survives_saving_pickling_and_printing(shape, tmp_path):
    effect = m.Effect(m.Emitter(shape=shape))
    effect.save(tmp_path / "a.toml")
    assert m.load(tmp_path / "a.toml") == effect
    assert pickle.loads(pickle.dumps(shape)) == shape
    assert eval(repr(shape), {name: getattr(m, name) for name in m.__all__}) == shape


def test_two_emitters_on_one_object_draw_apart():
    rider = m.Emitter(burst=20_000, object="it")
    sim = m.Simulation(m.Effect({"a": rider, "b": rider}, objects={"it": m.Object(m.Sphere())}))
    assert abs(np.corrcoef(sim["a"].position[:, 0], sim["b"].position[:, 0])[0, 1]) < 0.03


def test_shape_color_is_the_pixel(tmp_path):
    Image.new("RGB", (3, 3), (51, 102, 204)).save(tmp_path / "a.png")
    emitter = m.Emitter(
        burst=5, shape=m.Image(tmp_path / "a.png"), attributes={"ink": "shape_color"}
    )
    assert np.allclose(born(emitter, canvas=(100, 100))["ink"][:, :3], (0.2, 0.4, 0.8))
