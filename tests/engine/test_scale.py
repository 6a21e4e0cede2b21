"""`Emitter.scale` and `move(scale=)`: shapes, speeds and sizes, and mirror images."""

import numpy as np
import pytest
from PIL import Image
from raster.drawing import MIDDLE, SIZE, extent, one, simulation
from support.opengl import needs_opengl

import motes as m

SPRAY = m.Emitter(
    burst=50,
    shape=m.Box((1, 2, 3)),
    offset=(1, 0.5, 0),
    direction=(1, 1, 0),
    spread=30,
    speed=m.Range(1, 2),
    velocity=(0, 0, 1),
)


def after(emitter, seconds=0.5, **move):
    sim = m.Simulation(m.Effect(emitter))
    sim.move("particles", **move)
    sim.advance(seconds)
    return sim["particles"]


@pytest.mark.parametrize("space", ["world", "local"])
@pytest.mark.parametrize("scale", [2.5, (-1, 1, 1), (2, -3, 0.5)])
def test_shape_and_speeds_are_scaled(scale, space):
    spray = SPRAY.replace(space=space)
    plain = after(spray)
    for scaled in (after(spray.replace(scale=scale)), after(spray, scale=scale)):
        assert scaled.position == pytest.approx(plain.position * scale, abs=1e-4)
        assert scaled.velocity == pytest.approx(plain.velocity * scale, abs=1e-4)


def test_speed_along_the_normal_is_scaled():
    ball = m.Emitter(burst=20, shape=m.Sphere(1), direction="normal", speed=2)
    assert after(ball, scale=-3).position == pytest.approx(after(ball).position * -3, abs=1e-4)


LOOKS = {
    "sprite": m.Sprite(size=10, mask="disc"),
    "volume": m.Volume(9, size=10),
    "ball": m.Ball(size=10),
    "model": m.Model(m.Rect((10, 10))),
}


@pytest.mark.parametrize("name", LOOKS)
def test_sizes_are_scaled(name):
    picture = m.Renderer(SIZE, True).draw(simulation(one(LOOKS[name], scale=3)))
    assert extent(picture[..., 3], 128) == (30, 30)


@pytest.fixture
def slash(tmp_path):
    """Nothing about it is symmetrical."""
    Image.fromarray(np.random.default_rng(3).integers(0, 256, (6, 8, 3), np.uint8)).save(
        tmp_path / "a.png"
    )
    sprite = m.Sprite(
        size=(16, 12), texture=tmp_path / "a.png", rotation="20 + 90 * age", pivot=(0.5, 1)
    )
    looks = [sprite, sprite.replace(align="velocity"), sprite.replace(stretch=0.1), m.Trail(size=3)]
    return one(
        looks,
        burst=4,
        shape=m.Rect((30, 10)),
        offset=(9, 4),
        direction=(1, -1),
        spread=40,
        speed=60,
    )


def picture_of(sim, seconds=0.4, gpu=False):
    sim.advance(seconds)
    return m.Renderer(SIZE, gpu=gpu).draw(sim).astype(int)


def assert_alike(picture, right):
    assert right[..., :3].mean() > 2 and np.abs(picture - right).mean() < 0.02


@pytest.mark.parametrize("gpu", [False, pytest.param(True, marks=needs_opengl)])
@pytest.mark.parametrize(("x", "y"), [(-1, 1), (1, -1), (-1, -1)])
def test_a_negative_scale_gives_the_mirror_image(x, y, slash, gpu):
    sim = simulation(slash)
    m.Renderer(SIZE, gpu=gpu).draw(sim)
    sim.move("e0", scale=(x, y))
    assert_alike(picture_of(sim, gpu=gpu), picture_of(simulation(slash), gpu=gpu)[::y, ::x])


def test_an_object_mirrors_what_rides_on_it(slash):
    riding = slash.replace(object="hero", position=(5, 0), rotation=30, offset=0)
    left, right = (
        simulation(riding, objects={"hero": m.Object(m.Point(), MIDDLE, visible=False)})
        for _ in "lr"
    )
    left.move("hero", scale=(-1, 1))
    assert_alike(picture_of(left), picture_of(right)[:, ::-1])


@pytest.mark.parametrize("space", ["world", "local"])
def test_only_local_particles_turn_with_the_hero(space, slash):
    emitter = slash.replace(space=space, look=slash.look[:3])
    turning, straight = simulation(emitter, time=0.2), simulation(emitter, time=0.2)
    turning.move("e0", scale=(-1, 1))
    right = picture_of(straight, 0.2)
    assert_alike(picture_of(turning, 0.2), right[:, ::-1] if space == "local" else right)


def test_a_mirroring_is_not_swept_but_growth_is():
    sim = m.Simulation(m.Effect(m.Emitter(rate=600, offset=(1, 0, 0), lifetime=9)))
    for scale in (1, -1, -3):
        sim.move("particles", scale=scale)
        sim.advance(0.1)
    x = sim["particles"].position[:, 0]
    assert set(x[:60]) == {1} and set(x[60:120]) == {-1}
    assert x[120:180] == pytest.approx(-1 - np.arange(60) / 30, abs=1e-4)


def test_emit_takes_a_scale_unless_an_attribute_has_that_name(slash):
    sim, other = (simulation(slash.replace(burst=None)) for _ in range(2))
    sim.emit("e0", 4, scale=(-1, 1))
    other.emit("e0", 4)
    assert_alike(picture_of(sim), picture_of(other)[:, ::-1])
    sim = m.Simulation(m.Effect(m.Emitter(attributes={"scale": 1}, offset=(1, 0, 0))))
    sim.emit("particles", scale=5)
    assert sim["particles"]["scale"][0] == 5 and sim["particles"].position[0, 0] == 1


def test_a_given_scale_lasts_through_checkpoints_and_seeks(slash, tmp_path):
    sim = simulation(slash.replace(burst=None, rate=20), time=0.2)
    sim.move("e0", scale=(-2, 1))
    sim.advance(0.11)
    sim.save(tmp_path / "state")
    restored = m.Simulation.restore(tmp_path / "state")
    assert restored.effect == sim.effect
    assert np.array_equal(picture_of(restored, 0.1), picture_of(sim, 0.1))
    sim.seek(0)
    assert_alike(
        picture_of(sim), picture_of(simulation(slash.replace(burst=None, rate=20, scale=(-2, 1))))
    )


def test_an_object_is_scaled_for_collisions():
    drop = m.Emitter(
        burst=1, position=(0, 9, 0), velocity=(0, -9, 0), lifetime=9, collide=m.Stick()
    )
    sim = m.Simulation(m.Effect(drop, {"ball": m.Object(m.Sphere(1))}))
    sim.advance(0.1)
    sim.move("ball", scale=3)
    sim.advance(2)
    assert sim["particles"].position[0] == pytest.approx((0, 3, 0), abs=0.01)
    with pytest.raises(m.EffectError, match="scale: must be 3 finite numbers"):
        sim.move("ball", scale=(1, 2))
