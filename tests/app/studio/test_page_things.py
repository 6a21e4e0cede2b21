"""Adding emitters and files, and choosing what is drawn."""

import pytest
from PIL import Image
from support.browser import needs_chromium
from support.studio_page import (
    button,
    choose,
    data,
    dot,
    drop,
    expect,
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


def test_a_preset_is_added_from_its_picture_and_duplicated(page):
    button(page, "Add emitter").click()
    eventually(lambda: button(page, "Fire").locator("img").evaluate("x => x.naturalHeight"), 225)
    button(page, "Fire").click()
    choose(page, "More for fire", "Duplicate")
    fire = {"preset": "fire", "position": [100, 50]}
    eventually(lambda: [data(page)["emitters"].get(x) for x in ("fire", "fire2")], [fire] * 2)


def test_mute_and_solo_change_the_picture_and_not_the_file(page):
    blue = "burst = 1\nlifetime = 2\nposition = [150, 20]\n"
    look = 'look = { type = "sprite", mask = "disc", size = 20, color = "blue" }\n'
    write(page, text := f"{source(page).input_value()}\n[emitters.blue]\n{blue}{look}")
    scrub(page, 0.5)
    shows(page, red=314, blue=314)
    button(page, "Mute dot").click()
    shows(page, red=0, blue=314)
    button(page, "Solo dot").press("Enter")
    shows(page, red=314, blue=0)
    expect(source(page)).to_have_value(text)


def test_a_dropped_image_is_copied_beside_another_of_its_name(page, file, tmp_path):
    file.with_name("glow.png").write_text("mine")
    Image.new("RGB", (4, 4), "white").save(tmp_path / "glow.png")
    rewrite(page, 'mask = "disc"\n', "")
    drop(page, tmp_path / "glow.png")
    button(page, "Texture of dot").click()
    eventually(lambda: dot(page)["look"].get("texture"), "glow-2.png")
    shows(page, red=400)
    assert file.with_name("glow.png").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "use", "words"),
    [
        ("gallery/title/logo.svg", "New emitter in its shape", 'type = "svg", file = "logo.svg"'),
        ("gallery/ash/walker.glb", "New object", 'type = "mesh", file = "walker.glb"'),
        ("assets/aileron.ttf", "Shape of dot", 'font = "aileron.ttf"'),
        ("gallery/title/beat.ogg", "Soundtrack", 'audio = "beat.ogg"'),
        (None, "Footage behind the effect", 'plate = "clip.mp4"'),
    ],
)
def test_each_kind_of_file_is_dropped_shown_and_used(page, file, tmp_path, name, use, words):
    clip = tmp_path / "clip.mp4"
    drop(page, gallery.FOLDER.parent / name if name else m.render(file, clip, duration=0.2))
    image = page.locator(".uses img")
    eventually(lambda: image.evaluate("x => x.src.includes('thumbnail') && x.naturalWidth"), 192)
    edits = state(page, "frame.edits")
    button(page, use).click()
    eventually(lambda: words in source(page).input_value(), True)
    eventually(lambda: state(page, "frame.edits") > edits, True)
    expect(page.locator(".problem")).to_have_count(0)


def test_a_file_is_picked_from_the_folder_or_dropped_on_its_field(page, file, tmp_path):
    (file.parent / "art").mkdir()
    for path in (file.parent / "art/star.png", tmp_path / "moon.png"):
        Image.new("RGB", (8, 4), "white").save(path)
    tab(page, "Look")
    button(page, "Choose sprite texture").click()
    image = button(page, "art/star.png").locator("img")
    eventually(lambda: image.evaluate("x => x.naturalWidth"), 8)
    button(page, "art/star.png").press("Enter")
    eventually(lambda: dot(page)["look"].get("texture"), "art/star.png")
    drop(page, tmp_path / "moon.png", on=".parts.file")
    eventually(lambda: dot(page)["look"]["texture"], "moon.png")


def test_a_file_of_another_kind_is_refused(page, file, tmp_path):
    (tmp_path / "run.py").write_text("print()")
    drop(page, tmp_path / "run.py")
    expect(page.locator(".toast")).to_contain_text("not a kind of file")
    assert list(file.parent.iterdir()) == [file]
