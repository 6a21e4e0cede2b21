"""Bars, bursts and keys on the timeline."""

import wave

import numpy as np
import pytest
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
    pull,
    rewrite,
    scrub,
    shows,
    state,
    write,
)
from support.waiting import eventually

pytestmark = needs_chromium


def pixels(page, seconds, duration=2):
    return seconds / duration * field(page, "Time").bounding_box()["width"]


def test_a_bar_and_its_ends_are_dragged(page):
    rewrite(page, "burst = 1", "rate = 10")
    scrub(page, 0)  # Marks snap to the playhead, which is wherever the page was paused.
    pull(page, button(page, "dot stop"), (pixels(page, -1), 0))
    pull(page, button(page, "dot start"), (pixels(page, 0.4), 0))
    pull(page, button(page, "dot bar"), (pixels(page, 0.2), 0), (pixels(page, 0.6), 0))
    eventually(lambda: [dot(page).get("start"), dot(page).get("stop")], [1, 1.6])
    page.keyboard.press("Control+z")
    eventually(lambda: [dot(page)["start"], dot(page)["stop"]], [0.4, 1])
    pull(page, button(page, "dot stop"), (pixels(page, 1.1), 0))
    eventually(lambda: "stop" in dot(page), False)


def test_a_burst_is_drawn_and_dragged_at_the_time_that_it_fires(page):
    rewrite(page, "burst = 1", "burst = 1\nstart = 0.5")
    scrub(page, 0.1)
    ruler = field(page, "Time").bounding_box()["x"]
    assert middle(button(page, "dot burst 1"))[0] == pytest.approx(ruler + pixels(page, 0.5), abs=1)
    pull(page, button(page, "dot burst 1"), (pixels(page, 0.5), 0))
    scrub(page, 0.75)
    shows(page, x=75)
    page.mouse.dblclick(ruler + pixels(page, 1.8), middle(button(page, "dot bar"))[1])
    eventually(lambda: dot(page)["burst"], {"count": 1, "at": [0.5, 1.3]})
    button(page, "dot burst 1").press("Delete")
    eventually(lambda: dot(page)["burst"]["at"], [1.3])


def test_a_param_is_keyed_and_its_keys_moved_eased_and_deleted(page):
    def across():
        return data(page)["params"]["across"]["value"]

    scrub(page, 0)
    button(page, "Key across").click()
    scrub(page, 0.5)
    field(page, "across").fill("40")
    page.keyboard.press("Enter")
    eventually(across, {"curve": [20, 40], "at": [0, 1], "over": "t", "ease": "smooth"})
    shows(page, red=np.pi * 20**2)

    pull(page, button(page, "across key 2"), (pixels(page, 1), 0))
    choose(page, "across ease", "In")
    eventually(lambda: (across()["at"], across()["ease"]), ([0, 2], "in"))
    expect(field(page, "across")).to_have_value("22.5")
    shows(page, red=np.pi * 11.25**2)

    button(page, "across key 1").press("ArrowRight")
    eventually(lambda: across()["at"], [0.02, 2])
    button(page, "across key 1").press("Delete")
    button(page, "across key 1").press("Delete")
    eventually(across, 40)


def test_a_handle_sets_the_key_at_the_playhead(page):
    scrub(page, 0)
    button(page, "Key position").click()
    scrub(page, 0.5)
    pull(page, button(page, "Move dot along y"), (0, 10), (0, 30))
    eventually(lambda: dot(page)["position"]["at"], [0, 1])
    first, second = dot(page)["position"]["curve"]
    assert first == [50, 50] and second[0] == 50 < second[1]
    button(page, "Key position").click()
    eventually(lambda: dot(page)["position"]["curve"], [[50, 50]])


def test_an_eased_camera_move_takes_no_typing(page):
    write(page, "duration = 2\n[camera]\nposition = [0, 0, 4]\n\n[emitters.dot]\nburst = 1\n")
    expect(page.locator(".orbits")).to_be_visible()
    scrub(page, 0.5)
    box = page.locator("canvas").bounding_box()
    drag(page, page.locator("canvas"), (0.1, 0.8), (0.1 + box["height"] / box["width"] / 2, 0.8))
    eventually(lambda: state(page, "frame.camera.fields.position[0]"), pytest.approx(-4, abs=0.05))
    button(page, "Key camera").click()
    choose(page, "camera ease", "In-out")
    scrub(page, 0.125)
    share = 4 * 0.25**3
    expected = pytest.approx([-4 * share, 0, 4 - 4 * share], abs=0.05)
    eventually(lambda: state(page, "frame.camera.fields.position"), expected)
    assert [data(page)["camera"][x]["ease"] for x in ("position", "look_at")] == ["in-out"] * 2


def test_the_waveform_lies_where_the_sound_is(page, file):
    tone = 20_000 * np.sin(np.arange(4000) * 0.3)
    with wave.open(str(file.with_name("beep.wav")), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(np.r_[np.zeros(8000), tone].astype("<i2").tobytes())
    rewrite(page, "format = 1", 'format = 1\naudio = "beep.wav"')
    path = page.get_by_role("img", name="Waveform").locator("path")
    is_loud = "(path, t) => path.isPointInFill(new DOMPoint(t / 2, 0.5))"
    eventually(lambda: [path.evaluate(is_loud, t) for t in (0.9, 1.1, 1.4, 1.6)], [0, 1, 1, 0])
