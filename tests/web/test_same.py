"""A page has Python's particles, bit for bit, and the same picture."""

import random

import numpy as np
import pytest
from support.browser import needs_chromium
from support.opengl import UNLIT, difference
from support.random_effects import random_effect, seeds
from support.sample_files import sample_file
from support.scenes import every_scene
from web.pages import assert_same_particles, drawn

import motes as m

pytestmark = needs_chromium

SIZE = (640, 360)
WITH_SOLVERS = {"dam-break", "hourglass", "murmuration", "orbits"}
WITH_GAS = {"bonfire", "fireball", "flamethrower", "ink", "plume", "smoke-ring"}


@every_scene(*WITH_SOLVERS, "campfire", "constellation", "fireball", "title")
def test_every_scene(name, site):
    effect = m.load(name)
    if name == "galaxy":  # Software WebGL would take a quarter of a minute for each of its frames.
        effect = effect.replace(emitters={"stars": effect.emitters["stars"].replace(burst=30_000)})
    effect = effect.replace(prewarm=0) if name in WITH_GAS else effect
    time = 0.31 if name in WITH_SOLVERS | WITH_GAS else min(0.45 * effect.duration, 2.51)
    page, sim = site.play(effect, (8, 8)), m.Simulation(effect)
    page.evaluate("time => el.advance(time)", time)
    sim.advance(time)
    assert_same_particles(page, sim)
    page.evaluate(f"el.style = 'width: {SIZE[0]}px; height: {SIZE[1]}px'")
    there, here = drawn(page), m.Renderer(SIZE).draw(sim)
    assert difference(here, there, 4).mean() < 4
    assert difference(here, there, 20).max() < 12, "some part is quite different"
    assert name not in UNLIT or difference(here, there).mean() < 0.5


def inputs_for(effect, seed):
    """Calls that mean the same in both languages, as a method's name and its arguments."""
    draw, bodies = random.Random(seed), [*effect.emitters, *effect.objects.keys() - {"floor"}]
    middle, meter = ((200, 150), 100) if effect.canvas else ((0, 0, 0), 1)

    def point():
        return [x + meter * draw.uniform(-1, 1) for x in middle]

    def emitter():
        return draw.choice([*effect.emitters])

    def turn():
        return draw.uniform(0, 360) if effect.canvas else [draw.uniform(0, 360), 10, 0]

    def given():
        return {x: point() for x in draw.sample(["position", "velocity"], draw.randrange(3))}

    calls = [
        lambda: ["params", "knob", draw.uniform(0.5, 1)],
        lambda: ["move", draw.choice(sorted(bodies)), point()],
        lambda: ["move", draw.choice(sorted(bodies)), None, turn()],
        lambda: ["emit", emitter(), draw.randrange(20), given()],
        lambda: ["emit", emitter(), 2, {"position": [point(), point()]}],
        lambda: [draw.choice(["start", "stop"]), emitter()],
        lambda: draw.choice([["clear"], ["seek", draw.uniform(0, 2)], ["advance", 7.3]]),
    ]
    for _ in range(14):
        yield draw.choice(calls)()
        yield ["advance", draw.choice([1 / 60, 0.1, draw.uniform(0, 0.3)])]


def apply(page, sim, method, *arguments):
    if method == "params":
        sim.params[arguments[0]] = arguments[1]
        return page.evaluate("([name, value]) => { el.params[name] = value }", arguments)
    if method in ("pointer", "pressed"):
        setattr(sim, method, arguments[0])
        return page.evaluate("([name, value]) => { el[name] = value }", [method, *arguments])
    named = arguments[2] if method == "emit" else {}
    getattr(sim, method)(*arguments[: 2 if named or method == "emit" else None], **named)
    return page.evaluate("([name, ...rest]) => el[name](...rest)", [method, *arguments])


@pytest.mark.parametrize("seed", seeds(3))
def test_random_effects_under_random_input(seed, site):
    effect, other_seed = random_effect(seed), (seed % 3) * 2**40 + 5
    page, sim = (
        site.play(effect, (8, 8), f"paused seed={other_seed}"),
        m.Simulation(effect, other_seed),
    )
    most = 0
    for call in inputs_for(effect, seed):
        apply(page, sim, *call)
        assert page.evaluate("el.time") == sim.time
        assert_same_particles(page, sim)
        most = max(most, len(sim))
    assert most > 0
    assert page.evaluate("el.finished") == sim.finished


@pytest.mark.parametrize("seed", seeds(3))
def test_a_random_effect_looks_the_same(seed, site):
    effect, size = random_effect(seed), (400, 300)
    # The browser shows a plate behind the canvas, which is all that can be read back.
    effect = effect.replace(film=effect.film.replace(plate=None), audio=sample_file("song.flac"))
    page, sim = site.play(effect, size), m.Simulation(effect)
    apply(page, sim, "advance", 0.61)
    there, here = drawn(page), m.Renderer(size).draw(sim)
    assert difference(here, there, 4).mean() < 4
    assert difference(here, there, 20).max() < 12, "some part is quite different"


@pytest.mark.parametrize("name", ["repel", "thruster", "constellation"])
def test_the_pointer(name, site):
    effect = m.load(name)
    page, sim = site.play(effect, (8, 8)), m.Simulation(effect)
    for n, point in enumerate([(100, 120), (300.5, 90), (300.5, 90), (20, 200)]):
        calls = [("pointer", point), ("pressed", n % 2 == 0), ("click",)][: 1 + n]
        for call in (*calls, ("advance", 0.13)):
            apply(page, sim, *call)
        assert_same_particles(page, sim)
    apply(page, sim, "seek", 0.2)
    assert_same_particles(page, sim)


def test_input_before_the_first_advance_reaches_the_warm_up(site):
    emitter = m.Emitter(rate=50, speed="power", lifetime="life", collide=m.Bounce())
    objects = {"floor": m.Object(m.Plane(), (0, -1, 0)), "ball": m.Object(m.Sphere(), (0, 2, 0))}
    params = {"power": 1, "life": m.Param(1, min=0.1, max=3)}
    effect = m.Effect(emitter, objects, params, camera=m.Camera((0, 1, 6)), loop=True, duration=1)
    page, sim = site.play(effect, (8, 8)), m.Simulation(effect)
    calls = ("params", "power", 3), ("params", "life", 2.5), ("move", "floor", [0, -0.5, 0])
    for call in (*calls, ("advance", 0.2), ("seek", 100_000.25)):
        apply(page, sim, *call)
    assert_same_particles(page, sim)
    assert len(sim) == 125


def test_a_transparent_picture_with_an_automatic_camera_and_an_open_shutter(site):
    looks = [m.Ball(size=0.2, color="hsv(random())"), m.Sprite(size=0.6, blend="add", opacity=0.2)]
    emitter = m.Emitter(burst=40, speed=2, spread=180, look=looks)
    effect, size = m.Effect(emitter, film=m.Film(shutter=2, bloom=0.2), duration=1), (180, 320)
    page, sim = site.play(effect, size, "paused transparent"), m.Simulation(effect)
    apply(page, sim, "advance", 0.5)
    pictures = [drawn(page), m.Renderer(size, transparent=True).draw(sim).astype(float)]
    assert np.abs(np.subtract(*pictures))[..., 3].mean() < 1 < pictures[1][..., 3].mean()
    assert difference(*(x * x[..., 3:] / 255 for x in pictures)).mean() < 1


def test_campfire_without_float32_blending(site):
    hides = """const get = WebGL2RenderingContext.prototype.getExtension;
        WebGL2RenderingContext.prototype.getExtension = function (name) {
            return name === "EXT_float_blend" ? null : get.call(this, name);
        };"""
    effect, size = m.load("campfire"), (320, 180)
    there = drawn(site.play(effect, size, before=hides))
    assert difference(m.Renderer(size).draw(m.Simulation(effect)), there).mean() < 0.5
