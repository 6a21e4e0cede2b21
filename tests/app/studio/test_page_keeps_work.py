"""No edit is lost, and none lands in another place than the one that was meant."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from PIL import Image
from support.browser import needs_chromium
from support.studio_page import (
    button,
    choose,
    data,
    dot,
    drag,
    expect,
    field,
    middle,
    opened,
    pull,
    rewrite,
    source,
    tab,
    write,
)
from support.waiting import eventually

import motes as m

pytestmark = needs_chromium

FORCES = """forces = [
  # Down.
  { type = "gravity" },
  { type = "drag" },  # Thin air.
  { type = "drag" },  # Thick air.
]
"""


def type_in(page, name, text):
    field(page, name).click()
    page.keyboard.press("Control+a")
    page.keyboard.type(text)


@contextmanager
def command(file, cache):
    arguments = [sys.executable, "-m", "motes", "studio", file.name, "--no-browser"]
    options = {"cwd": file.parent, "env": os.environ | {"MOTES_CACHE_DIR": str(cache)}}
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            url = re.search(r"http://\S+", server.stdout.readline())[0]
            yield SimpleNamespace(url=url, process=server)
        finally:
            server.kill()


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot send Ctrl+C to one process")
def test_edits_outlive_a_kill_and_ctrl_c(browser, file, tmp_path):
    before = file.read_text()
    with command(file, tmp_path / "cache") as first:
        page = opened(browser, first)
        field(page, "across").fill("33")
        page.keyboard.press("Enter")
        expect(source(page)).to_have_value(edited := before.replace("value = 20", "value = 33"))
    with page.expect_download() as download:
        button(page, "Download the text").click()
    assert download.value.suggested_filename == "dot.toml"
    assert download.value.path().read_text() == edited
    page.close()

    with command(file, tmp_path / "cache") as second:
        page = opened(browser, second)
        expect(source(page)).to_have_value(before)
        button(page, "Recover").click()
        expect(source(page)).to_have_value(edited)
        expect(page.locator(".banner")).to_have_count(0)
        second.process.send_signal(signal.SIGINT)
        assert "dot.toml has unsaved edits" in second.process.communicate(timeout=30)[0]
    page.close()
    assert file.read_text() == before
    [copy] = (tmp_path / "cache" / "recovery").glob("*.json")
    assert "value = 33" in copy.read_text()


def test_typing_is_committed_when_another_field_is_dragged(page):
    tab(page, "Look")
    type_in(page, "sprite size", "0.05")
    pull(page, field(page, "sprite intensity"), (30, 0))
    eventually(lambda: [dot(page)["look"].get(x) for x in ("size", "intensity")], [0.05, 1.3])


def test_typing_is_committed_when_the_page_is_reloaded(page):
    type_in(page, "lifetime", "3")
    page.reload()
    expect(field(page, "lifetime")).to_have_value("3")


def test_typing_goes_to_the_key_that_it_was_typed_for(page):
    tab(page, "Look")
    type_in(page, "sprite opacity key", "0.25")
    button(page, "sprite opacity key 2").click()
    type_in(page, "sprite color key", "#00ff00")
    button(page, "sprite color key 2").focus()
    eventually(lambda: dot(page)["look"]["color"], {"curve": ["#00ff00", "#ff0000"]})
    assert dot(page)["look"]["opacity"] == {"curve": [0.25, 1]}


def test_typing_is_committed_when_its_emitter_is_left_or_renamed(page):
    type_in(page, "lifetime", "3")
    button(page, "Film").click()
    button(page, "dot").click()
    type_in(page, "Name", "disc")
    pull(page, field(page, "mass"), (50, 0))
    eventually(lambda: data(page)["emitters"].get("disc", {}).get("mass"), 1.5)
    assert list(data(page)["emitters"]) == ["disc"]
    assert data(page)["emitters"]["disc"]["lifetime"] == 3


def test_a_double_click_never_answers_the_question_that_it_raises(page):
    rewrite(page, "value = 20", "value = 21")
    page.keyboard.press("g")
    button(page, "ash").click()
    answer = middle(button(page, "Discard the edits"))
    button(page, "Cancel").click()
    under = "([x, y]) => document.elementFromPoint(x, y).closest('.scene')?.ariaLabel"
    assert page.evaluate(under, answer)
    page.mouse.click(*answer)
    expect(button(page, "Discard the edits")).to_be_visible()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    button(page, "Cancel").click()
    assert data(page)["params"]["across"]["value"] == 21


def test_a_double_click_removes_one_force_and_its_own_comment(page):
    rewrite(page, "burst = 1\n", "burst = 1\n" + FORCES)
    tab(page, "Life")
    before = source(page).input_value()
    button(page, "Remove drag").first.dblclick()
    expect(source(page)).to_have_value(before.replace('  { type = "drag" },  # Thin air.\n', ""))
    button(page, "Move drag up").click()
    moved = '[\n  { type = "drag" },  # Thick air.\n  # Down.\n  { type = "gravity" },\n]'
    eventually(lambda: moved in source(page).input_value(), True)


def test_a_question_left_open_is_not_answered_for_another_effect(page, browser, studio, file):
    precious = file.with_name("precious.toml")
    precious.write_text("# Mine.\n")
    page.keyboard.press("Control+Shift+s")
    page.keyboard.type("precious")
    page.keyboard.press("Enter")
    expect(button(page, "Overwrite")).to_be_visible()
    other = opened(browser, studio)
    other.keyboard.press("g")
    button(other, "cascade").click()
    expect(page.locator(".name")).to_contain_text("cascade")
    button(page, "Overwrite").click()
    expect(page.locator(".toast")).to_contain_text("nothing was changed")
    other.close()
    assert precious.read_text() == "# Mine.\n"


def test_save_as_keeps_file_names_right_and_takes_any_name(page, file):
    Image.new("RGB", (4, 4), "white").save(file.with_name("é.png"))
    rewrite(page, 'mask = "disc"', 'texture = "é.png"')
    page.keyboard.press("Control+Shift+s")
    page.keyboard.type("deep/magic v1.2")
    field(page.locator("dialog"), "Name").fill("deep/magic v1.2")
    page.keyboard.press("Enter")
    expect(page.locator(".name")).to_have_text("deep/magic v1.2.tomlSaved")
    saved = m.load(file.parent / "deep/magic v1.2.toml")
    assert saved.emitters["dot"].look[0].texture == file.with_name("é.png")


def test_a_removed_file_is_not_called_saved(page, file):
    text = file.read_text()
    file.unlink()
    expect(page.locator(".name")).to_contain_text("Removed from disk")
    button(page, "Save it again").click()
    expect(page.locator(".name")).to_have_text("dot.tomlSaved")
    assert file.read_text() == text


def test_renaming_a_param_or_an_attribute_renames_it_in_formulas(page):
    rewrite(page, "burst = 1\n", 'burst = 1\nattributes = { heat = 1 }\nmass = "heat"\n')
    field(page, "attributes heat name").fill("warmth")
    page.keyboard.press("Enter")
    button(page, "across").click()
    field(page, "Name").fill("wide")
    page.keyboard.press("Enter")
    eventually(lambda: (dot(page)["mass"], dot(page)["look"]["size"]), ("warmth", "wide"))
    expect(page.locator(".problem")).to_have_count(0)


def test_renaming_an_emitter_leaves_an_object_of_its_name_alone(page):
    text = source(page).input_value().replace("burst = 1", 'burst = 1\nobject = "dot"')
    write(page, text + '\n[objects.dot]\nshape = "circle"\n')
    field(page, "Name").fill("disc")
    page.keyboard.press("Enter")
    eventually(lambda: data(page)["emitters"].get("disc", {}).get("object"), "dot")
    expect(page.locator(".problem")).to_have_count(0)


@pytest.mark.parametrize(
    ("name", "before", "form", "after"),
    [
        ("color", '"tint"', "Gradient", {"curve": ["red"] * 3}),
        ("color", '"mix(tint, blue, progress)"', "Range", {"min": "#ff0000", "max": "#0000ff"}),
        ("size", '"across * 2"', "Constant", 40),
        ("size", '"10 + 8 * progress"', "Curve", {"curve": [10, 12, 14, 16, 18]}),
        ("size", "{ min = 3, max = 9 }", "Formula", "random(3, 9)"),
        ("size", "{ curve = [8, 2] }", "Formula", "mix(8, 2, progress)"),
    ],
)
def test_another_form_starts_from_the_present_value(page, name, before, form, after):
    text = source(page).input_value().replace("[params]", '[params]\ntint = "red"')
    write(page, re.sub(f"(?m)^{name} = .*", f"{name} = {before}", text))
    tab(page, "Look")
    choose(page, f"sprite {name} options", form)
    eventually(lambda: dot(page)["look"][name], after)


def test_an_animated_camera_is_replaced_only_on_request(page):
    write(page, '[camera]\nposition = "vec(sin(t), 0, 4)"\n\n[emitters.dot]\nburst = 1\n')
    expect(page.locator(".orbits")).to_be_visible()
    drag(page, page.locator("canvas"), (0.2, 0.8), (0.4, 0.8))
    button(page, "Set as camera").click()
    button(page, "Cancel").click()
    button(page, "Set as camera").click()
    assert data(page)["camera"]["position"] == "vec(sin(t), 0, 4)"
    button(page, "Replace the animation").click()
    eventually(lambda: type(data(page)["camera"]["position"]), list)
