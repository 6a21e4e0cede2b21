"""Colours blend premultiplied, and those written in bytes get advice."""

import numpy as np
import pytest
from pytest import approx
from raster.drawing import one, pixels
from support.formulas import computed
from support.staging import ABOVE, FLOOR, light_of, staged

import motes as m


def drawn(color):
    """Red, green, blue and alpha for 101 particles, whose `share` runs from 0 to 1."""
    return computed(color, share=np.linspace(0, 1, 101))


@pytest.mark.parametrize(
    "fade",
    [
        m.Curve(["orange", "transparent"], over="share"),
        m.Curve(["transparent", "orange", "#0000ff00"], over="share", ease="smooth"),
        m.Range("orange", "transparent"),
        "mix(orange, transparent, share)",
        "mix(transparent, vec(1, 165 / 255, 0), share)",
        "random(transparent, orange)",
    ],
)
def test_a_fade_to_transparent_keeps_its_colour(fade):
    colors = drawn(fade)
    assert np.ptp(colors[:, 3]) > 0.9
    assert np.abs(colors[colors[:, 3] > 0.005, :3] - (1, 165 / 255, 0)).max() < 1e-3


@pytest.mark.parametrize(
    "blend",
    [m.Curve(["#ff000033", "#0000ffcc"], over="share"), "mix('#ff000033', '#0000ffcc', share)"],
)
def test_colours_blend_as_css_defines(blend):
    share = np.linspace(0, 1, 101)[:, None]
    premultiplied = (1 - share) * (0.2, 0, 0, 0.2) + share * (0, 0, 0.8, 0.8)
    colors = drawn(blend)
    assert colors[:, 3] == approx(premultiplied[:, 3], abs=1e-6)
    assert colors[:, :3] == approx(premultiplied[:, :3] / premultiplied[:, 3:], abs=1e-6)


def test_a_smooth_curve_of_colours_does_not_overshoot():
    keys = ["#20202005", "#c0c0c040", "#c1c1c1ff", "#10101080"]
    red = drawn(m.Curve(keys, over="share", ease="smooth"))[:, 0] * 255
    assert (red[0], red.max(), red[-1]) == approx((0x20, 0xC1, 0x10), abs=0.2)


def test_a_colour_keeps_its_hue_at_no_alpha():
    for fade in (m.Curve(["#ff000000", "red"], over="share"), "mix('#ff000000', red, share)"):
        assert drawn(fade)[0] == approx((1, 0, 0, 0))


def test_backgrounds_and_lights_fade_to_black():
    half = "mix(white, transparent, 0.5)"
    backgrounds = [half, m.Gradient([half, half]), f"{half} + 1e-9 * uv.x"]
    effects = [staged(camera=ABOVE, film=m.Film(background)) for background in backgrounds]
    effects.append(staged(objects={"floor": FLOOR}, camera=ABOVE, lights=[m.Ambient(color=half)]))
    for effect in effects:
        assert light_of(effect)[48, 48, :3] == approx([0.214] * 3, abs=2e-3)


def test_rgb_takes_an_alpha():
    assert computed("rgb(1, 0.5, 0, x)", x=[0.25])[0] == approx((1, 0.5, 0, 0.25))
    tinted = one(m.Sprite(size=20, mask="disc", color=m.math.rgb(1, 0, 0, 0.2)))
    assert pixels(tinted, transparent=True)[48, 64].tolist() == [255, 0, 0, 51]


@pytest.mark.parametrize(
    "color",
    [
        [255, 128, 0],
        "rgb(255, 128, 0)",
        "255,128,0",
        "[255, 128, 0]",
        "vec(255, 128, 0)",
        "mix(red, rgb(255, 128, 0), progress)",
        {"curve": ["red", "rgb(255, 128, 0)"]},
        m.Range("red", "255,128,0"),
        m.math.rgb(255, 128, 0),
        lambda: m.math.rgb(255, 128, 0),
    ],
)
def test_a_colour_in_bytes_gets_the_same_advice_however_it_is_written(color):
    with pytest.raises(m.EffectError, match=r'color.*Write "#ff8000" or \[1, 0.502, 0\]'):
        m.Sprite(color=color)


def test_the_advice_keeps_an_alpha():
    with pytest.raises(m.EffectError, match="#ff800080"):
        m.Sprite(color="rgb(255, 128, 0, 0.5)")


@pytest.mark.parametrize("text", ["rgb(255, 128, 0) / 255", "rgb(3, 2, 1)", "rgb(20.5, 1, 1)"])
def test_scaled_and_bright_colours_are_taken_at_their_word(text):
    assert m.Sprite(color=text).color == text


def test_a_saved_file_with_such_a_colour_opens_with_the_advice_as_a_warning(tmp_path):
    text = '[emitters.a]\nburst = 1\nattributes = { tint = "rgb(255, 128, 0)" }'
    (tmp_path / "typed.toml").write_text(text)
    with pytest.raises(m.EffectError, match=r"typed\.toml:3: .*#ff8000"):
        m.load(tmp_path / "typed.toml")
    (tmp_path / "saved.toml").write_text(f"format = 1\n{text}")
    with pytest.warns(m.EffectWarning, match=r"saved\.toml: .*#ff8000"):
        effect = m.load(tmp_path / "saved.toml")
    edited = m.Effect(effect.emitters["a"].replace(burst=2))
    assert m.Simulation(edited)["particles"]["tint"].tolist() == [[255, 128, 0]] * 2
