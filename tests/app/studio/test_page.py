"""The studio in a real browser, used as a person would."""

import re
import time

import pytest
from PIL import Image
from support.browser import needs_chromium
from support.studio_page import button, data, dot, drag, expect, field, scrub, shows, source
from support.waiting import eventually

import motes as m

pytestmark = needs_chromium


def test_scrub_slide_undo_and_save(page, file):
    before = file.read_text()
    scrub(page, 0.5)
    shows(page, x=100, y=50, red=314)
    scrub(page, 0.25)
    shows(page, x=75)

    drag(page, field(page, "across slider"), (0.15, 0.5), (1.1, 0.5))
    shows(page, x=75, red=5027)
    page.keyboard.press("Control+z")
    shows(page, red=314)
    page.keyboard.press("Control+Shift+z")
    shows(page, red=5027)

    page.reload()
    expect(field(page, "across")).to_have_value("80")
    assert file.read_text() == before
    page.keyboard.press("Control+s")
    eventually(file.read_text, before.replace("value = 20", "value = 80"))


def test_add_tune_and_remove_a_force(page):
    scrub(page, 0.5)
    page.get_by_role("tab", name="Life").click()
    button(page, "Add force").click()
    page.get_by_role("menuitem", name="Gravity").click()
    field(page, "gravity acceleration").fill("60")
    page.keyboard.press("Enter")
    shows(page, x=100, y=80)
    expect(page.locator(".help")).to_contain_text("Acceleration")
    field(page, "gravity acceleration").fill("-2 * across")
    page.keyboard.press("Enter")
    shows(page, y=30)
    assert dot(page)["forces"] == [{"type": "gravity", "acceleration": "-2 * across"}]
    button(page, "Remove gravity").click()
    shows(page, y=50)
    button(page, "Film").press("Enter")
    expect(page.locator(".help")).not_to_contain_text("Acceleration")


def test_bounce_off_the_edges(page):
    field(page, "velocity x").fill("200")
    page.get_by_role("tab", name="Life").click()
    button(page, "Add contact").click()
    page.get_by_role("menuitem", name="Bounce").click()
    button(page, "bounce object").click()
    page.get_by_role("menuitem", name="edges").click()
    scrub(page, 0.5)
    shows(page, x=175)


def test_drag_a_curves_key_and_recolour_a_gradient(page):
    scrub(page, 0)
    page.get_by_role("tab", name="Look").click()
    field(page, "sprite color key picker").fill("#0000ff")
    shows(page, red=0, blue=314)
    eventually(lambda: dot(page)["look"]["color"], {"curve": ["#0000ff", "#ff0000"]})

    plot = page.locator(".curve .plot")
    drag(page, plot, (0, 0), (0, 1.1))
    shows(page, blue=0)
    plot.dblclick(position={"x": plot.bounding_box()["width"] / 4, "y": 10})
    eventually(
        lambda: dot(page)["look"]["opacity"].get("at"), pytest.approx([0, 0.25, 1], abs=0.01)
    )
    button(page, "sprite opacity key 2").press("Delete")
    eventually(lambda: dot(page)["look"]["opacity"], {"curve": [0, 1]})


def test_a_curve_in_meters_is_plotted_and_dragged_as_numbers(page):
    curve = 'size = { curve = ["0.4 * meter", "0.2 * meter"] }'
    source(page).fill(source(page).input_value().replace('size = "across"', curve))
    page.get_by_role("tab", name="Look").click()
    button(page, "sprite size key 1").press("ArrowUp")
    eventually(lambda: dot(page)["look"]["size"], {"curve": [41, "0.2 * meter"]})


def test_break_and_mend_the_text(page):
    good = source(page).input_value()
    source(page).fill(good.replace("lifetime", "lifetme"))
    expect(page.locator(".problem")).to_contain_text(re.compile('Line 11.*"lifetime"'))
    expect(page.locator(".line.bad")).to_have_text("lifetme = 2")
    scrub(page, 0.5)
    shows(page, x=100, red=314)

    source(page).fill(good.replace("[50, 0]", "[50, 20"))
    expect(page.locator(".problem")).to_contain_text("not valid TOML")
    source(page).fill(good.replace("[50, 0]", "[50, 20]"))
    expect(page.locator(".problem")).to_have_count(0)
    expect(field(page, "velocity y")).to_have_value("20")
    shows(page, y=70)

    field(page, "rate").fill("1e12")
    page.keyboard.press("Enter")
    expect(page.locator(".row.bad")).to_contain_text("limit")


def test_another_editors_change_is_shown_and_never_silently_overwritten(page, file):
    theirs = file.read_text().replace("value = 20", "value = 30")
    file.write_text(theirs)
    expect(field(page, "across")).to_have_value("30")
    field(page, "across").press("ArrowUp")
    expect(source(page)).to_have_value(re.compile(r"value = 30\.1"))
    file.write_text(theirs + "# Theirs.\n")
    expect(page.locator(".banner")).to_contain_text("changed on disk")
    button(page, "Save").click()
    button(page, "Cancel").click()
    assert file.read_text().endswith("# Theirs.\n")
    button(page, "Save").click()
    button(page, "Overwrite").click()
    eventually(lambda: m.load(file).params["across"].value, 30.1)


def test_names_and_descriptions_stay_text(page):
    markup = "<img src=x onerror=alert(1)>"
    source(page).fill(f'description = "{markup}"\n[emitters."{markup}"]\nrate = "{markup}"\n')
    button(page, markup).click()
    expect(field(page, "Name")).to_have_value(markup)
    expect(page.locator(".problem")).to_contain_text(markup)
    assert page.locator("img[src=x]").count() == 0


def test_export_a_gif(page, file):
    page.keyboard.press("Control+e")
    page.get_by_label("Format").select_option("gif")
    page.get_by_label("Frames a second").fill("10")
    page.keyboard.press("Enter")
    with page.expect_download() as download:
        page.get_by_role("link", name="Exported dot.gif").click()
    assert download.value.path().read_bytes() == file.with_suffix(".gif").read_bytes()
    with Image.open(file.with_suffix(".gif")) as gif:
        assert (gif.size, gif.n_frames) == ((200, 100), 20)


def test_open_a_scene_from_the_keyboard(page):
    page.keyboard.press("g")
    thumbnail = button(page, "repel").locator("img")
    eventually(lambda: thumbnail.evaluate("image => image.naturalHeight"), 225)
    page.keyboard.type("flee from a click")
    expect(page.locator(".scene")).to_have_count(1)
    button(page, "repel").press("Enter")
    expect(page.locator(".stats")).to_contain_text("100 particles")
    expect(field(page, "Name")).to_have_value("discs")


def test_orbit_and_keep_the_view(page):
    source(page).fill("[camera]\nposition = [0, 0, 4]\n\n[emitters.dot]\nburst = 1\n")
    expect(page.locator(".orbits")).to_be_visible()
    box = page.locator("canvas").bounding_box()
    drag(page, page.locator("canvas"), (0.1, 0.5), (0.1 + box["height"] / box["width"] / 2, 0.5))
    expect(button(page, "Set as camera")).to_be_visible()
    time.sleep(0.3)
    button(page, "Set as camera").click()
    eventually(lambda: data(page)["camera"]["position"], pytest.approx([-4, 0, 0], abs=0.1))
    expect(button(page, "Set as camera")).to_have_count(0)


def test_a_scenes_sound_plays_and_saving_copies_its_files(browser, studio, file):
    page = browser.new_page()
    page.add_init_script(
        "Audio = class extends Audio { constructor() { window.heard = super(); } }"
    )
    studio.editor.answer("open", ["gallery", "title", True])
    page.goto(studio.url)
    button(page, "Pause").click()
    button(page, "Play").click()
    eventually(lambda: page.evaluate("heard.currentTime > 0.2 && !heard.paused"), True)
    button(page, "Pause").click()
    eventually(lambda: page.evaluate("heard.paused"), True)
    page.close()
    assert not (file.parent / "title").exists()
    assert studio.editor.answer("save", ["deep/mine.toml", False]) == {}
    assert m.load(file.parent / "deep/mine.toml").audio.is_file()
