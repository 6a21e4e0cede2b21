import numpy as np
import pytest
from PIL import Image
from pytest import approx
from support.staging import (
    ABOVE,
    EVEN,
    FLOOR,
    FRONT,
    light_of,
    middle_of,
    pixels_of,
    placed_at,
    staged,
)

import motes as m


def white(shape, *pose, **fields):
    return m.Object(shape, *pose, color="white", gloss=0, **fields)


@pytest.mark.parametrize(
    ("shape", "area"),
    [
        (m.Sphere(1), np.pi),
        (m.Box((2, 1, 3)), 2),
        (m.Cylinder(0.5, 2), 2),
        (m.Cone(1, 2), 2),
    ],
)
def test_a_turned_and_moved_object_covers_its_silhouette(shape, area):
    thing = white(shape, (0.31, 0.2, 0), (0, 0, 25))
    alpha = light_of(staged(objects={"a": thing}, camera=FRONT), transparent=True)[..., 3]
    assert alpha.sum() == approx(area * 24**2, rel=0.01)
    assert ((alpha > 0.1) & (alpha < 0.9)).sum() > 50


def test_perspective_shrinks_with_depth():
    camera = m.Camera((0, 0, 5), fov=90)
    thing = white(m.Box((2, 2, 1e-3)), (2, 1, 1))
    alpha = light_of(staged(objects={"a": thing}, camera=camera), transparent=True)[..., 3]
    assert alpha.sum() == approx((2 * 48 / 4) ** 2, rel=0.01)
    assert middle_of(alpha) == approx((48 + 24, 48 - 12), abs=0.1)


@pytest.mark.parametrize("shape", [m.Box(3), m.Sphere(2)])
def test_a_room_round_the_camera_has_no_cracks(shape):
    room = white(shape, rotation=(10, 20, 30))
    effect = staged(objects={"room": room}, camera=m.Camera((0.2, 0.1, 0.5), fov=120), lights=EVEN)
    assert light_of(effect)[..., :3] == approx(1, abs=1e-4)


@pytest.mark.parametrize("scale", [1, (-1, 1, 1)])
def test_a_sphere_is_shaded_smoothly_by_the_cosine_law(scale):
    sun = m.Sun((0, 0, -1), shadows=False)
    effect = staged(objects={"a": white(m.Sphere(2), scale=scale)}, camera=FRONT, lights=[sun])
    x = (np.arange(8, 88) + 0.5 - 48) / 48
    assert light_of(effect)[48, 8:88, 0] == approx(np.sqrt(1 - x * x), abs=0.015)


def test_a_box_has_flat_faces():
    box = white(m.Box(2), rotation=(0, 30, 0))
    row = light_of(staged(objects={"a": box}, camera=FRONT, lights=[m.Sun((0, 0, -1))]))[48, :, 0]
    assert row[18:37] == approx(0.5, abs=0.005)
    assert row[42:78] == approx(np.sqrt(0.75), abs=0.005)


def test_an_object_hides_only_the_sprites_behind_it():
    disc = m.Sprite(size=0.8, mask="disc", color="red")
    emitters = {"behind": placed_at((-1, 0, -2), disc), "before": placed_at((1, 0, 2), disc)}
    wall = m.Object(m.Box((4, 4, 0.1)), color="blue", gloss=0)
    pixels = pixels_of(staged(emitters, {"wall": wall}, camera=FRONT, lights=EVEN))
    assert pixels[48, 24, :3] == approx((0, 0, 255), abs=1)
    assert pixels[48, 72, :3] == approx((255, 0, 0), abs=1)


def test_glass_lets_through_what_its_alpha_leaves():
    pane = m.Object(m.Box((3, 3, 0.1)), (0, 0, 2), color="#ff000040", gloss=0)
    ball = placed_at(0, m.Ball(size=2, color="blue", gloss=0))
    light = light_of(staged(ball, {"pane": pane}, camera=FRONT, lights=EVEN))
    assert light[48, 48, :3] == approx((64 / 255, 0, 191 / 255), abs=0.005)


def test_a_pattern_turns_with_its_object():
    ball = m.Object(m.Sphere(1), (1, 0, 0), (0, 0, 90), color="where(position.x > 0, red, lime)")
    pixels = pixels_of(staged(objects={"a": ball.replace(gloss=0)}, camera=FRONT, lights=EVEN))
    assert pixels[36, 72, :3] == approx((255, 0, 0), abs=1)
    assert pixels[60, 72, :3] == approx((0, 255, 0), abs=1)


@pytest.mark.parametrize("space", [{"camera": FRONT}, {"canvas": (4, 4)}])
def test_an_image_shows_its_picture_the_right_way_up(tmp_path, space):
    colors = np.uint8([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (51, 102, 204)]])
    Image.fromarray(colors.repeat(8, 0).repeat(8, 1)).save(tmp_path / "a.png")
    sign = m.Object(m.Image(tmp_path / "a.png", 4), (2, 2) if "canvas" in space else 0, gloss=0)
    pixels = pixels_of(staged(objects={"sign": sign}, lights=EVEN, **space))
    assert pixels[24::48, 24::48, :3] == approx(colors, abs=1)


def test_on_a_canvas_objects_are_as_typed_and_later_ones_are_on_top():
    objects = {
        "ground": m.Object(m.Plane(), (0, 80), color="#3366cc"),
        "sun": m.Object(m.Circle(10), (20, 80), color="#ffcc00"),
        "wire": m.Object(m.Line([(0, 10), (96, 10)]), color="white"),
        "ghost": m.Object(m.Rect((500, 500)), visible=False),
    }
    pixels = pixels_of(staged(objects=objects, canvas=(96, 96)))[..., :3]
    assert pixels[90, 60] == approx((51, 102, 204), abs=1)
    assert pixels[85, 20] == approx((255, 204, 0), abs=1)
    assert pixels[9, 50].min() == 255
    assert pixels[40].max() == 0


def test_a_plane_fades_into_the_background_with_no_horizon():
    film = m.Film("#204060")
    effect = staged(objects={"a": FLOOR}, camera=m.Camera((0, 1, 5)), film=film, lights=EVEN)
    column = pixels_of(effect, (8, 400))[:, 4, :3]
    assert column[0] == approx((32, 64, 96), abs=1)
    assert column[200] == approx(255, abs=1)
    assert np.abs(np.diff(column, axis=0)).max() < 12


def test_a_floor_has_about_its_own_colour_under_the_default_lights():
    floor = m.Object(m.Plane(), color="#808080")
    pixels = pixels_of(staged(objects={"floor": floor}, camera=m.Camera((0, 3, 5))))
    assert pixels[48, 48, :3] == approx(128, abs=6)


def test_two_planes_meet_in_a_smooth_edge():
    slope = m.Object(m.Plane(), rotation=(15, 0, 40), color="black", gloss=0)
    light = light_of(staged(objects={"a": FLOOR, "b": slope}, camera=ABOVE, lights=EVEN))[..., 0]
    assert light.mean() == approx(0.5, abs=0.02)
    assert ((light > 0.1) & (light < 0.9)).sum() > 60


CHANGES = {
    "object": {"objects": {"f": FLOOR, "a": white(m.Box(), ("t", 0.5, 0))}},
    "colour": {"objects": {"a": m.Object(m.Box(), color="rgb(t, 0, 1)")}},
    "pattern": {"objects": {"a": m.Object(m.Box(), color="rgb(t, position.x + 0.5, 1)")}},
    "glass": {
        "objects": {"a": m.Object(m.Box(), color="#ffffff80")},
        "lights": [m.Ambient("red", "t")],
    },
    "camera": {"camera": m.Camera(("4 * t", 3, 5))},
    "sun": {"lights": [m.Sun(("t", -1, 0))]},
    "background": {"film": m.Film(m.Gradient(["rgb(t, 0, 0)", "blue"]))},
    "shadowless balls": {
        "emitters": m.Emitter(burst=1, speed=3, lifetime=0.7, look=m.Ball(size=1.5, shadow=0))
    },
    "balls": {"emitters": m.Emitter(burst=1, speed=3, lifetime=0.7, look=m.Ball(size=1.5))},
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_nothing_of_an_earlier_frame_is_left(change):
    still = {"objects": {"f": FLOOR, "a": white(m.Box())}, "camera": m.Camera((0, 3, 5))}
    effect = staged(**still | change)
    sim, renderer, frames = m.Simulation(effect), m.Renderer((64, 64)), []
    for time in (0, 0.3, 0.3, 0.5, 1, 1, 0.1):
        sim.seek(time)
        frames.append(renderer.draw_linear(sim))
        assert np.array_equal(frames[-1], light_of(effect, (64, 64), time))
    assert not np.array_equal(frames[0], frames[1])


def test_a_new_shape_is_drawn_at_once():
    sim = m.Simulation(staged(objects={"a": white(m.Box(1))}, camera=FRONT))
    renderer = m.Renderer((96, 96), transparent=True)
    renderer.draw(sim)
    sim.reshape("a", m.Box(2))
    assert renderer.draw_linear(sim)[..., 3].sum() == approx(48**2, rel=0.01)


@pytest.mark.parametrize(
    "pose",
    [{"scale": 1e-20}, {"scale": (1, 1e-30, 1)}, {"scale": 1e12}, {"position": (1e20, 0, 0)}],
)
def test_extreme_poses_leave_the_picture_finite(pose):
    objects = {"floor": FLOOR, "a": white(m.Box(), **pose)}
    assert np.isfinite(light_of(staged(objects=objects, camera=m.Camera((0, 3, 5))))).all()
