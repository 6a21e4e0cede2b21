"""Selecting and dragging in the viewport, checked against where the engine draws things."""

import math
import re

import numpy as np
import pytest
from support.browser import needs_chromium
from support.studio_page import (
    button,
    data,
    dot,
    expect,
    field,
    middle,
    pull,
    rewrite,
    scrub,
    shows,
    source,
    tab,
    write,
)
from support.waiting import eventually

import motes as m
from motes.engine.view import view_of
from motes.raster.projection import projection_of

pytestmark = needs_chromium

SCENE = """\
lights = [{ type = "lamp", position = [-1, 1.6, 0] }, { type = "sun" }]

[camera]
position = [2, 2.5, 5]
look_at = [0, 0.5, 0]

[emitters.jet]
rate = 200
speed = 1
spread = 20
position = [-1, 0, 0]
forces = [{ type = "attract", position = [0, 1.5, 0], strength = 0 }]

[objects.crate]
shape = { type = "box", size = 0.8 }
position = [1, 0.4, 0]
"""


def loaded(page, tmp_path):
    (path := tmp_path / "now.toml").write_text(source(page).input_value())
    return m.load(path)


def on_screen(page, effect, point):
    """Where the engine's projection puts a point of the world."""
    box = page.locator("canvas").bounding_box()
    projection = projection_of(view_of(m.Simulation(effect)), (box["width"], box["height"]))
    return tuple(projection.project(point)[:2] + np.array([box["x"], box["y"]]))


def zoom(page):
    return page.locator("canvas").bounding_box()["width"] / 200


def crate(page):
    return data(page)["objects"]["crate"]


def jet(page):
    return data(page)["emitters"]["jet"]


@pytest.fixture
def scene(page):
    write(page, SCENE)
    expect(page.locator(".orbits")).to_be_visible()
    scrub(page, 0.2)
    return page


def test_a_drag_on_a_canvas_is_plain_numbers_and_one_undo_step(page):
    before = source(page).input_value()
    scrub(page, 0)
    pull(page, button(page, "Move dot"), (10, 90), (40 * zoom(page), -20 * zoom(page)))
    eventually(lambda: dot(page)["position"], pytest.approx([90, 30], abs=0.6))
    shows(page, x=90, y=30)
    page.keyboard.press("Control+z")
    expect(source(page)).to_have_value(before)
    pull(page, button(page, "Move dot along x"), (30 * zoom(page), 25))
    eventually(lambda: dot(page)["position"], pytest.approx([80, 50], abs=0.6))


def test_turn_and_size_on_a_canvas(page):
    scrub(page, 0.25)
    origin = np.array(middle(button(page, "Move dot")))
    page.keyboard.press("e")
    x, y = middle(button(page, "Turn dot")) - origin
    pull(page, button(page, "Turn dot"), (-y - x, x - y))
    eventually(lambda: dot(page).get("rotation"), pytest.approx(90, abs=1))
    shows(page, x=50, y=75)
    page.keyboard.press("s")
    arm = middle(button(page, "Scale dot along x")) - origin
    pull(page, button(page, "Scale dot along x"), arm / 2)
    eventually(lambda: dot(page).get("scale"), pytest.approx([1.5, 1], abs=0.02))


def test_a_formula_is_shown_where_it_is_and_never_overwritten(page):
    rewrite(page, "[50, 50]", '"vec(50 + 40 * t, 50)"')
    scrub(page, 0.5)
    box, before = page.locator("canvas").bounding_box(), source(page).input_value()
    across = box["x"] + 90 * zoom(page)
    eventually(lambda: middle(button(page, "Move dot"))[0], pytest.approx(across, abs=3))
    pull(page, button(page, "Move dot"), (40, 0))
    expect(page.locator(".toast")).to_contain_text("formula")
    button(page, "Move dot along x").press("ArrowRight")
    button(page, "Key position").click(force=True)
    field(page, "lifetime").fill("3")
    page.keyboard.press("Enter")
    expect(source(page)).to_have_value(before.replace("lifetime = 2", "lifetime = 3"))


def test_a_click_selects_what_is_seen(scene, tmp_path):
    effect = loaded(scene, tmp_path)
    for point, name in (((1.2, 0.6, 0.4), "crate"), ((-1, 0.7, 0), "jet")):
        scene.mouse.click(*on_screen(scene, effect, point))
        expect(field(scene, "Name")).to_have_value(name)
    scene.mouse.click(*on_screen(scene, effect, (0, -1, 0)))
    expect(scene.locator(".inspector h2")).to_have_text("Effect")
    scene.mouse.click(*on_screen(scene, effect, (-1, 1.6, 0)))
    expect(button(scene, "Move lamp")).to_be_visible()


@pytest.mark.parametrize("handle", ["Move crate", "Move crate level", "Move crate along z"])
def test_in_3d_the_engine_puts_a_thing_where_its_handle_was_dropped(scene, tmp_path, handle):
    button(scene, "crate").click()
    pull(scene, button(scene, handle), (-25, 30))
    eventually(lambda: crate(scene)["position"] != [1, 0.4, 0], True)

    def gap():
        effect = loaded(scene, tmp_path)
        drawn = on_screen(scene, effect, effect.objects["crate"].position)
        return math.dist(drawn, middle(button(scene, "Move crate")))

    eventually(gap, pytest.approx(0, abs=1))
    kept = [new == old for new, old in zip(crate(scene)["position"], [1, 0.4, 0], strict=True)]
    assert sum(kept) == {"Move crate": 0, "Move crate level": 1, "Move crate along z": 2}[handle]


def test_a_dot_stays_under_the_pointer(scene):
    button(scene, "jet").click()
    for name in ("Move jet", "Move attract"):
        x, y = middle(button(scene, name))
        pull(scene, button(scene, name), (-40, 25))
        assert middle(button(scene, name)) == pytest.approx((x - 40, y + 25), abs=1.5)


def test_a_riders_handles_follow_the_pose_that_the_engine_gives_it(scene, tmp_path):
    rewrite(scene, "[1, 0.4, 0]", "[1, 0.4, 0]\nrotation = [20, 50, -35]\nscale = [1, -1.5, 0.7]")
    rewrite(scene, "spread = 20", 'object = "crate"\nshape = "point"\nrotation = [0, 30, 40]')
    button(scene, "jet").click()
    sim = m.Simulation(effect := loaded(scene, tmp_path))
    sim.advance(0.01)
    born, way = sim["jet"].position[0] - 0.01 * sim["jet"].velocity[0], sim["jet"].velocity[0]
    origin = on_screen(scene, effect, born)
    eventually(lambda: middle(button(scene, "Move jet")), pytest.approx(origin, abs=1))
    arms = np.subtract(
        [on_screen(scene, effect, born + way), middle(button(scene, "Aim jet"))], origin
    )
    first, second = arms / np.linalg.norm(arms, axis=1, keepdims=True)
    assert first == pytest.approx(second, abs=0.02)


def test_a_ring_turns_one_angle_and_a_dot_sizes_one_side(scene):
    button(scene, "crate").click()
    expect(scene.locator(".wire.shape")).to_have_attribute("d", re.compile("(M[^M]+){12}"))
    button(scene, "Turn tool").click()
    pull(scene, button(scene, "Turn crate about y"), (-30, 0))
    eventually(lambda: np.sign(crate(scene).get("rotation", 0)).tolist(), [0, -1, 0])
    button(scene, "Size tool").click()
    pull(scene, button(scene, "Size y"), (0, 20))
    eventually(lambda: np.sign(np.subtract(crate(scene)["shape"]["size"], 0.8)).tolist(), [0, 1, 0])


def test_the_cone_sets_direction_and_spread(page):
    rewrite(page, "velocity = [50, 0]", "speed = 50")
    origin = np.array(middle(button(page, "Move dot")))
    reach = math.dist(origin, middle(button(page, "Aim dot")))
    pull(page, button(page, "Aim dot"), (reach, reach))
    eventually(lambda: dot(page).get("direction"), pytest.approx([1, 0], abs=0.02))
    slant = math.dist(origin, middle(button(page, "Spread dot")))
    pull(page, button(page, "Spread dot"), (0, slant))
    eventually(lambda: dot(page).get("spread"), pytest.approx(45, abs=2))


def test_lights_and_the_bounds_of_gas_are_dragged(scene):
    button(scene, "Lights").click()
    pull(scene, button(scene, "Move lamp"), (0, 30))
    pull(scene, button(scene, "Aim sun"), (60, 0))
    eventually(lambda: data(scene)["lights"][1].get("direction", [0])[0] > 0.2, True)
    assert data(scene)["lights"][0]["position"][1] < 1.5

    rewrite(scene, "strength = 0 }]", 'strength = 0 }, { type = "gas", spacing = 0.3 }]')
    button(scene, "jet").click()
    tab(scene, "Life")
    button(scene, "Set gas bounds").click()
    pull(scene, button(scene, "gas bounds high x"), (30, 0))
    eventually(lambda: jet(scene)["forces"][1].get("bounds", [[1], [1]])[1][0] > 1.1, True)
    assert jet(scene)["forces"][1]["bounds"][0] == [-1, 0, -1]


def test_handles_are_reached_and_moved_by_keyboard(page):
    page.get_by_role("application", name="Viewport").focus()
    page.keyboard.press("Tab")
    expect(button(page, "Move dot along x")).to_be_focused()
    page.keyboard.press("Shift+ArrowRight")
    eventually(lambda: dot(page)["position"], pytest.approx([50 + 20 / zoom(page), 50], abs=0.2))
    page.keyboard.press("h")
    expect(page.locator(".handle")).to_have_count(0)
