import re
from base64 import b64decode
from io import BytesIO

import av
import pytest
from IPython.core.formatters import DisplayFormatter
from PIL import Image

import motes as m

DISC = m.Sprite(mask="disc", size=20, color="#3366cc")
DOT = m.Emitter(burst=1, position=(20, 25), velocity=(60, 0), look=DISC)


def shown(thing):
    return DisplayFormatter().format(thing)[0]


def test_an_effect_that_needs_python_plays_as_a_clip():
    idle = DOT.replace(rules=[m.Script(lambda particles, dt: None)])
    html = shown(m.Effect(idle, canvas=(101, 50), duration=1))["text/html"]
    assert "autoplay" in html and "loop" in html
    with av.open(BytesIO(b64decode(re.search('base64,(.*?)"', html)[1]))) as video:
        frames = [frame.to_image() for frame in video.decode()]
    assert len(frames) == 30
    assert frames[15].getpixel((50, 25)) == pytest.approx((51, 102, 204), abs=8)


def test_a_simulation_shows_its_current_frame():
    sim = m.Simulation(m.Effect(DOT, canvas=(100, 50)))
    sim.advance(0.5)
    picture = Image.open(BytesIO(b64decode(shown(sim)["image/png"])))
    assert (picture.getpixel((50, 25)), picture.getpixel((20, 25))) == ((51, 102, 204), (0, 0, 0))
    assert sim.time == 0.5


def test_a_mistake_is_shown_as_its_message():
    effect = m.Effect(DOT.replace(look=m.Sprite(texture="missing.png")), canvas=(100, 50))
    assert re.match("EffectError: .*missing.png", shown(effect)["text/plain"])
