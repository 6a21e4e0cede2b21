"""Sound, plates and changing params in a page."""

import numpy as np
import pytest
from PIL import Image
from pytest import approx
from support.browser import needs_chromium
from support.media import clicks, counting_frames, number_of, write_sound, write_video
from support.waiting import eventually
from web.pages import DOT, assert_same_particles, seen

import motes as m

pytestmark = needs_chromium


def media(page, tag, member):
    return page.evaluate(f"el.shadowRoot.querySelector('{tag}').{member}")


def test_the_sound_drives_births_and_plays_in_step(site, tmp_path):
    emitter = m.Emitter(
        rate="50 * sound.level + 600 * sound.beat", speed="10 * sound.bass + a", lifetime=9
    )
    sound = write_sound(tmp_path / "a.wav", clicks([0.3, 1], 60))
    effect = m.Effect(emitter, params={"a": "2 * t"}, audio=sound, canvas=(100, 60), duration=60)
    page, sim = site.play(effect), m.Simulation(effect)
    page.evaluate("el.advance(1.2), el.params.a = 7, el.advance(0.3)")
    sim.advance(1.2)
    sim.params["a"] = 7
    sim.advance(0.3)
    assert len(sim["particles"]) >= 20
    assert_same_particles(page, sim)
    page.mouse.click(5, 5)
    page.evaluate("el.seek(9), el.play()")
    eventually(lambda: media(page, "audio", "paused"), False)
    eventually(lambda: media(page, "audio", "currentTime - el.time"), approx(0, abs=0.15))
    page.evaluate("el.pause()")
    eventually(lambda: media(page, "audio", "paused"), True)


@pytest.mark.parametrize("is_video", [False, True])
def test_a_plate_lies_behind_it_at_the_right_frame(site, tmp_path, is_video):
    frames = counting_frames(40, (100, 60))
    Image.fromarray(frames[25]).save(plate := tmp_path / "a.png")
    if is_video:
        plate = write_video(tmp_path / "a.mp4", frames, np.arange(40) / 10)
    page = site.play(DOT.replace(film=m.Film(plate=plate)))
    page.evaluate("el.seek(2.55)")
    eventually(lambda: number_of(seen(page)[:10, :90]), 25)
    assert seen(page)[30, 45] == approx((0x33, 0x66, 0xCC), abs=1)
