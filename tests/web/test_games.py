"""Events, scales and pixel art in a page."""

import numpy as np
import pytest
from PIL import Image
from support.browser import needs_chromium
from support.opengl import difference
from web.pages import assert_same_particles, drawn, seen

import motes as m

pytestmark = needs_chromium


def test_events_reach_the_page_as_they_reach_python(site):
    rules = [m.Rule("born", event="<b>drip</b>"), m.Rule("hit", event="splash")]
    drops = m.Emitter(rate=9, position=(9, 5), velocity=(20, 70), collide=m.Kill(), rules=rules)
    effect = m.Effect(drops, {"floor": m.Object(m.Plane(), (0, 50))}, canvas=(100, 60), prewarm=1)
    page, sim, events = site.play(effect), m.Simulation(effect), []
    page.evaluate("heard = []; addEventListener('motes-event', (x) => heard.push(x.detail))")
    for method, time in (
        ("advance", 0.51),
        ("advance", 3),
        ("seek", 1.303),
        ("advance", 1),
        ("seek", 30),
    ):
        page.evaluate(f"el.{method}({time})")
        getattr(sim, method)(time)
        events += sim.events()
    listed = [x._asdict() | {"position": [*x.position], "velocity": [*x.velocity]} for x in events]
    assert len(listed) > 75 and page.evaluate("heard") == listed


def test_a_page_mirrors_what_states_a_scale(site):
    look = m.Sprite(size=(12, 4), mask="square", rotation=30, color="red", blend="multiply")
    jet = m.Emitter(rate=20, position=(50, 30), velocity=(40, 5), scale=(1, 1), look=look)
    effect = m.Effect({"jet": jet, "plain": m.Emitter()}, canvas=(100, 60), film=m.Film("khaki"))
    page, sim = site.play(effect), m.Simulation(effect)
    for scale in (1, [-1, 1], [-1.5, 2]):
        page.evaluate(
            "scale => { el.move('jet', null, null, false, { scale }); el.advance(0.3) }", scale
        )
        sim.move("jet", scale=scale)
        sim.advance(0.3)
    assert_same_particles(page, sim)
    assert difference(m.Renderer((100, 60)).draw(sim), drawn(page)).mean() < 0.2
    with pytest.raises(Exception, match='"plain" needs a scale'):
        page.evaluate("el.move('plain', null, null, false, { scale: 2 })")


def test_pixel_art_is_enlarged_exactly(site, tmp_path):
    texels = np.random.default_rng(0).integers(0, 256, (4, 8, 3), np.uint8)
    Image.fromarray(texels).save(tmp_path / "art.png")
    sprite = m.Sprite(size=4, texture=tmp_path / "art.png", frames=(2, 1), frame="id")
    emitter = m.Emitter(
        burst=9, position=(50, 30), speed=50, spread=180, look=[m.Ribbon(size=1), sprite]
    )
    film = m.Film("#123", pixelated=True, palette=tmp_path / "art.png")
    effect = m.Effect(emitter, canvas=(100, 60), film=film)
    page, sim = site.play(effect, (400, 240)), m.Simulation(effect)
    page.evaluate("el.advance(0.45)")
    sim.advance(0.45)
    assert np.array_equal(seen(page)[:240, :400], m.Renderer((400, 240)).draw(sim)[..., :3])
