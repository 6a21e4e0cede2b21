"""What the page shows is so, and every control does what it says."""

import base64
import json
import random
import shutil
import tomllib
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.browser import needs_chromium
from support.studio_page import (
    button,
    choose,
    data,
    dot,
    expect,
    field,
    opened,
    pull,
    rewrite,
    scrub,
    shows,
    source,
    state,
    tab,
    write,
)
from support.waiting import eventually

import motes as m
from motes.model import gallery

pytestmark = needs_chromium


def picture(page):
    address = page.locator("canvas").evaluate("canvas => canvas.toDataURL()")
    return np.array(Image.open(BytesIO(base64.b64decode(address.partition(",")[2]))))[..., :3]


def test_a_designer_file_is_listed_played_and_saved_with_its_texture(page, file, packed_pex):
    shutil.copy(packed_pex, file.with_name("Fire.PEX"))
    page.keyboard.press("g")
    button(page, "Fire.PEX").click()
    eventually(lambda: bool(state(page, "frame.counts.particles") and picture(page).any()), True)
    expect(page.locator(".problem")).to_have_count(0)
    button(page, "Save").click()
    page.keyboard.press("Enter")
    expect(page.locator(".name")).to_have_text("Fire.tomlSaved")
    [emitter] = m.load(file.with_name("Fire.toml")).emitters.values()
    assert emitter.look[0].texture == file.with_name("Fire.png")
    assert file.with_name("Fire.png").is_file()


def test_any_file_in_a_large_folder_can_be_reached(page, file):
    for number in range(450):
        file.with_name(f"{number}.toml").write_text(f"seed = {number}\n[emitters.a]\n")
    page.keyboard.press("g")
    expect(page.locator("dialog")).to_contain_text("There may be more")
    page.keyboard.type("99.t")
    button(page, "99.toml").click()
    eventually(lambda: data(page).get("seed"), 99)


def test_a_value_that_comes_back_to_its_start_is_no_mistake(page):
    before = source(page).input_value()
    button(page, "Effect").click()
    pull(page, field(page, "duration"), (40, 0), (0, 0), (-40, 0), (0, 0))
    field(page, "duration").fill("2.0")
    page.keyboard.press("Enter")
    field(page, "seed").fill("7")
    page.keyboard.press("Enter")
    expect(source(page)).to_have_value(before.replace("duration = 2\n", "duration = 2\nseed = 7\n"))
    expect(page.locator(".banner, .toast")).to_have_count(0)


def test_a_texture_that_appears_or_changes_is_read_again(page, file):
    scrub(page, 0.5)
    rewrite(page, 'mask = "disc"', 'texture = "late.png"')
    expect(page.locator(".problem")).to_contain_text("late.png")
    Image.new("RGB", (4, 4), "white").save(file.with_name("late.png"))
    expect(page.locator(".problem")).to_have_count(0)
    shows(page, red=400)
    Image.new("RGBA", (8, 8), (255, 255, 255, 0)).save(file.with_name("late.png"))
    shows(page, red=0)


def test_a_mesh_that_changes_is_read_again(page, file):
    def triangle(side):
        file.with_name("a.obj").write_text(f"v 0 0 0\nv {side} 0 0\nv 0 {side} 0\nf 1 2 3\n")

    triangle(20)
    thing = 'shape = { type = "mesh", file = "a.obj" }\nposition = [50, 80]\n'
    write(page, f'canvas = [200, 100]\n[objects.a]\n{thing}color = "red"\nglow = 9\n')
    shows(page, red=200)
    triangle(40.0)
    shows(page, red=800)


def test_a_paused_picture_is_the_renders_though_the_mouse_has_steered(page):
    page.keyboard.press("g")
    button(page, "thruster").click()
    eventually(lambda: state(page, "frame.counts.ship"), 1)
    for share in (0.2, 0.3, 0.4):
        page.locator("canvas").hover(position={"x": 400 * share, "y": 200 * share})
        now = state(page, "frame.time")
        eventually(lambda now=now: state(page, "frame.time") != now, True)
    button(page, "Pause").click()
    expect(button(page, "Play")).to_be_visible()

    def is_the_renders():
        shown, sim = picture(page), m.Simulation(m.load("thruster"))
        sim.seek(state(page, "frame.time"))
        return np.array_equal(shown, m.Renderer(shown.shape[1::-1]).draw(sim)[..., :3])

    eventually(is_the_renders, True)


def test_each_tab_has_a_picture_of_its_own_size(page, browser, studio):
    width = page.locator(".picture").bounding_box()["width"]
    other = opened(browser, studio, width=1300)
    wider = other.locator(".picture").bounding_box()["width"]
    scrub(other, 0.5)
    shows(page, x=100)
    eventually(lambda: picture(other).shape[1], pytest.approx(wider, abs=1))
    eventually(lambda: picture(page).shape[1], pytest.approx(width, abs=1))
    other.close()


def test_without_repeat_frames_are_stepped_past_the_duration(page):
    rewrite(page, "lifetime = 2", "lifetime = 1000")
    button(page, "Repeat").click()
    scrub(page, 0.98)
    page.keyboard.press("Space")
    eventually(lambda: state(page, "frame.time") > 2.2, True)
    page.keyboard.press("Space")
    expect(button(page, "Play")).to_be_visible()
    now = state(page, "frame.time")
    page.keyboard.press(".")
    eventually(lambda: state(page, "frame.time"), pytest.approx(now + 1 / 60))


def test_undo_leaves_the_caret_where_the_typing_was(page):
    before = source(page).input_value()
    source(page).evaluate("area => { area.focus(); area.setSelectionRange(5, 5); }")
    page.keyboard.insert_text(" red")
    expect(page.locator(".name")).to_contain_text("Edited")
    page.keyboard.press("Control+z")
    expect(source(page)).to_have_value(before)
    assert source(page).evaluate("area => area.selectionStart") == 5


def test_a_burst_gets_several_times(page):
    button(page, "Add to burst at").click()
    field(page, "burst at 2").fill("0.25")
    page.keyboard.press("Enter")
    eventually(lambda: dot(page)["burst"], {"count": 1, "at": [0, 0.25]})
    button(page, "Remove burst at 1").click()
    eventually(lambda: dot(page)["burst"], {"count": 1, "at": [0.25]})


def test_switch_to_3d_and_back(page):
    scrub(page, 0.5)
    button(page, "Effect").click()
    page.get_by_role("radio", name="3D").click()
    button(page, "Convert").click()
    expect(page.locator(".orbits")).to_be_visible()
    assert (dot(page)["position"], dot(page)["velocity"]) == ([-0.5, -0.5, 0], [0.5, 0, 0])
    page.get_by_role("radio", name="2D").click()
    button(page, "Convert").click()
    eventually(lambda: dot(page)["velocity"], [50, 0])
    expect(page.locator(".problem, .orbits")).to_have_count(0)


def test_a_backgrounds_gradient_is_made_from_its_colour(page):
    rewrite(page, "[params]", '[film]\nbackground = "#000080"\n\n[params]')
    button(page, "Film").click()
    choose(page, "background options", "Gradient")
    field(page, "background key picker").fill("#008000")
    eventually(lambda: data(page)["film"]["background"], {"gradient": ["#008000", "#000080"]})
    eventually(lambda: picture(page)[[0, -1], 0].argmax(axis=1).tolist(), [1, 2])


def test_a_field_that_is_taken_away_shows_as_empty(page):
    write(page, '[emitters.a]\npreset = "fire"\nforces = false\nshape = false\n')
    button(page, "a").click()
    expect(field(page, "shape")).to_have_value("")
    field(page, "rate").fill("1,000")
    page.keyboard.press("Enter")
    expect(page.locator(".row.bad")).to_contain_text("Write 1000, without one")
    tab(page, "Life")
    expect(button(page, "Add force")).to_be_visible()
    expect(page.locator(".card")).to_have_count(0)


def test_the_export_dialog_keeps_what_was_chosen(page, file):
    page.keyboard.press("Control+e")
    page.get_by_label("Frames a second").fill("5")
    page.get_by_label("Format").select_option("webm")
    page.get_by_label("Transparent").check()
    page.get_by_label("Format").select_option("mp4")
    expect(page.get_by_label("Transparent")).not_to_be_checked()
    field(page.locator("dialog"), "Name").fill("out.gif")
    expect(page.get_by_label("Transparent")).to_be_enabled()
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Exported out.gif", exact=True)).to_be_visible()
    with Image.open(file.with_name("out.gif")) as gif:
        assert (gif.n_frames, gif.convert("RGBA").getpixel((0, 0))[3]) == (10, 0)


def test_a_failed_exports_banner_can_be_closed(page, file):
    page.keyboard.press("Control+e")
    field(page.locator("dialog"), "Name").fill("dot.toml/out")
    page.keyboard.press("Enter")
    expect(page.locator(".banner")).to_contain_text("was not exported")
    button(page, "Dismiss").click()
    expect(page.locator(".banner")).to_have_count(0)


def test_export_a_page_a_sheet_and_a_still(page, file):
    scrub(page, 0.5)
    shows(page, x=100)
    for kind, name in (("html", "page.html"), ("sheet", "sheet.png"), ("still", "still.png")):
        page.keyboard.press("Control+e")
        field(page.locator("dialog"), "Name").fill(Path(name).stem)
        page.get_by_label("Format").select_option(kind)
        button(page.locator("dialog"), "Export").click()
        expect(page.get_by_role("link", name=f"Exported {name}")).to_be_visible()
    assert "<motes-effect" in file.with_name("page.html").read_text("utf-8")
    assert len(json.loads(file.with_name("sheet.json").read_text())["frames"]) == 2 * 15
    red = np.array(Image.open(file.with_name("still.png")))[..., 0]
    assert np.nonzero(red)[1].mean() == pytest.approx(100, abs=2)


@pytest.mark.parametrize("width", [760, 480])
def test_a_narrow_window_holds_everything(page, width):
    page.set_viewport_size({"width": width, "height": 700})
    for control in (button(page, "Save"), button(page, "Export"), field(page, "Name")):
        expect(control).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == width


DRAW_EACH = """async documents => {
    const { change, store } = await import("./store.mjs");
    for (const [data, selection, tab, tool] of documents) {
        change({ document: { ...store.document, data }, selection, tab, tool });
        await new Promise((resolve) => setTimeout(resolve));
    }
}"""
JUNK = [0, -1, True, False, "", "t +", "inf", [], [[]], [1], ["a", {}], {}, {"type": 3}]
JUNK += [{"curve": []}, {"curve": 1, "over": "t"}, {"curve": [1, "a"], "at": [2], "ease": []}]
JUNK += [{"curve": [[1, 2], "red", {}], "over": "t", "ease": [1]}, {"gradient": 1}, "constructor"]


def places_in(value, address=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, (*address, key)
            yield from places_in(value[key], (*address, key))


@pytest.mark.parametrize("scene", ["title", "thruster", "flamethrower", "hose"])
def test_the_page_is_drawn_whatever_is_half_typed(page, scene):
    source(page).fill(text := gallery.path_of(scene).read_text("utf-8"))
    eventually(lambda: state(page, "frame.counts.dot"), None)
    draw, documents = random.Random(scene), []
    for _ in range(100):
        broken = tomllib.loads(text)
        holder, address = draw.choice([*places_in(broken)])
        holder[address[-1]] = draw.choice(JUNK)
        depth = 2 if address[0] in ("emitters", "objects", "params") else 1
        is_outlined = len(address) >= depth and (depth == 2 or address[0] in ("camera", "film"))
        choices = draw.choice(["birth", "life", "look"]), draw.choice(["move", "turn", "size"])
        documents.append([broken, address[:depth] if is_outlined else [], *choices])
    page.evaluate(DRAW_EACH, documents)
    expect(source(page)).to_have_value(text)  # The fixture also fails on any script's error.
