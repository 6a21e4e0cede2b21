"""The GPU draws what the CPU does. Differences are in levels of 255."""

import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from support import ROOT
from support.opengl import UNLIT, difference, needs_opengl, on_both
from support.scenes import every_scene

import motes as m
from motes.raster.gpu import enums
from motes.raster.gpu.contexts import in_own_context

pytestmark = needs_opengl

CAMERA = m.Camera(position=(0.5, 1.2, 4), look_at=(0, 0.5, 0))
COLOR = "hsv(random(), 0.8, 1)"
FLOOR = m.Object(m.Plane(), color="#667788")


def cloud(look, burst=60, **fields):
    place = {"shape": m.Sphere(1), "region": "volume", "position": (0, 0.7, 0)}
    return m.Emitter(**place | fields, burst=burst, speed=1, spread=180, lifetime=2, look=look)


def flat_cloud(look):
    return cloud(look, shape=m.Circle(50), position=(100, 56)).replace(speed=40)


def moment(effect, time=0.4):
    sim = m.Simulation(effect)
    sim.advance(time)
    return sim


def assert_alike(sim, mean, size=(320, 180), **options):
    cpu, gpu = on_both(sim, size, **options)
    assert cpu[..., :3].std(axis=(0, 1)).max() > 8, "the scene shows too little to compare"
    assert difference(cpu, gpu).mean() < mean
    assert difference(cpu, gpu, 12).max() < 10
    assert np.abs(cpu - gpu)[..., 3].mean() < mean


USUAL_SCENES = """ash bokeh campfire cascade confetti explosion fireworks galaxy hose ink lightning
    magic plume portal slash snow thruster tornado"""


@every_scene(*USUAL_SCENES.split())
def test_every_scene(name):
    effect = m.load(name)
    has_solver = name in ("dam-break", "hourglass", "plume", "murmuration", "orbits")
    cpu, gpu = on_both(moment(effect, min(0.45 * effect.duration, 0.6 if has_solver else 2.5)))
    assert difference(cpu, gpu, 4).mean() < 4
    assert difference(cpu, gpu, 20).max() < 12, "some part is quite different"
    assert name not in UNLIT or difference(cpu, gpu).mean() < 0.5


@pytest.fixture
def picture(tmp_path):
    pixels = np.random.default_rng(1).integers(0, 256, (4, 8, 4), np.uint8)
    Image.fromarray(pixels).resize((64, 32), Image.Resampling.BILINEAR).save(tmp_path / "a.png")
    return tmp_path / "a.png"


def test_every_blended_look_sorts_across_emitters(picture):
    masks = "soft", "disc", "ring", "square", "star", "flare", "puff", "flame"
    looks = [m.Sprite(mask=mask, size=0.3, color=COLOR, rotation="90 * age") for mask in masks]
    looks += [
        m.Sprite(
            mask="abs(uv.x) < 0.3 + 0.2 * sin(9 * uv.y + t)", size=0.3, color="rgb(uv.x, 1, 0)"
        ),
        m.Sprite(texture=picture, frames=(2, 1), size=0.4, stretch=0.1),
        m.Sprite(texture=picture, pixelated=True, size=0.3, blend="add"),
        m.Trail(seconds=0.3, size=0.04, color=COLOR),
        m.Volume(size=0.4, color=COLOR, roughness=0.5, lit=False),
    ]
    emitters = {f"e{n}": cloud(look, 12) for n, look in enumerate(looks)}
    assert_alike(moment(m.Effect(emitters, camera=CAMERA)), 0.5)


FILMS = {
    "aces, with bloom": m.Film(tonemap="aces", bloom=0.6, exposure=1),
    "reinhard, on a gradient": m.Film(m.Gradient(["navy", "orange"]), tonemap="reinhard"),
    "srgb, on a formula": m.Film("rgb(0.3 + 0.3 * uv.x, 0.2 * t, uv.y ** 2)", blending="srgb"),
    "an open shutter": m.Film("#203040", shutter=3),
}


@pytest.mark.parametrize("transparent", [False, True])
@pytest.mark.parametrize("film", FILMS.values(), ids=FILMS)
def test_films(film, transparent):
    looks = [m.Sprite(size=14, color=COLOR), m.Sprite(size=6, blend="add", intensity=4)]
    sim = moment(m.Effect(flat_cloud(looks), canvas=(200, 112), film=film))
    assert_alike(sim, 0.5, transparent=transparent)


def test_an_image_behind_and_on_an_object(picture):
    objects = {"card": m.Object(m.Image(picture), position=(0, 0.8, 0), rotation=(0, 30, 0))}
    effect = m.Effect(cloud(m.Sprite()), objects, camera=CAMERA, film=m.Film(picture))
    assert_alike(moment(effect), 0.5)


def test_linear_light():
    look = m.Sprite(size=30, color=COLOR, intensity=9, opacity=0.5)
    sim = moment(m.Effect(flat_cloud(look), canvas=(200, 112)))
    cpu, gpu = on_both(sim, (200, 112), m.Renderer.draw_linear, transparent=True)
    assert cpu.max() > 3
    np.testing.assert_allclose(gpu, cpu, atol=1e-3)


SOLIDS = {
    "balls": m.Ball(size=0.3, color=COLOR),
    "clear balls": m.Ball(size=0.4, color=COLOR, opacity=0.5),
    "models": m.Model(m.Box(), size=0.3, color=COLOR, rotation=(20, "90 * age", 0)),
    "clear models": m.Model(m.Box(), size=0.4, color=COLOR, opacity=0.5, rotation=(20, 30, 0)),
    "lit smoke": m.Sprite(mask="puff", size=0.7, lit=True),
    "water": m.Water(size=0.35),
}


@pytest.mark.parametrize("height", [None, 3], ids=["perspective", "orthographic"])
@pytest.mark.parametrize("look", SOLIDS.values(), ids=SOLIDS)
def test_solids_among_objects_and_sprites(look, height):
    objects = {
        "floor": FLOOR,
        "post": m.Object(m.Box((0.4, 2, 0.4)), color="where(normal.x > 0.5, red, white)"),
        "pane": m.Object(m.Box((1, 1, 0.2)), position=(1, 0.4, 1.2), color="#88ccff80", scale=-1),
    }
    emitters = {
        "solid": cloud(look),
        "glow": cloud(m.Sprite(size=0.3, blend="add", color="gold"), 20),
    }
    assert_alike(moment(m.Effect(emitters, objects, camera=CAMERA.replace(height=height))), 1.5)


def test_solids_stack_on_a_canvas():
    emitters = {
        "under": flat_cloud(m.Sprite(size=30, color="red")),
        "water": flat_cloud(m.Water(size=14)),
        "balls": flat_cloud(m.Ball(size=10, color=COLOR)),
        "models": flat_cloud(m.Model(m.Rect(1), size=8, color="lime", opacity=0.7)),
        "over": flat_cloud(m.Sprite(size=6, color="white")),
    }
    objects = {
        "slab": m.Object(m.Rect((150, 30)), position=(100, 80), color="hsv(position.x / 99)")
    }
    assert_alike(moment(m.Effect(emitters, objects, canvas=(200, 112))), 1.5)


def test_an_open_shutter_blurs_solids():
    effect = m.Effect(cloud(m.Ball(size=0.3, color=COLOR)), {"floor": FLOOR}, camera=CAMERA)
    blurred = moment(effect.replace(film=m.Film(shutter=4)))
    assert_alike(blurred, 1.0)
    assert difference(on_both(blurred)[1], on_both(moment(effect))[1]).mean() > 0.5


def test_what_is_not_finite_is_left_out():
    odd = m.Sprite(size="where(id % 3 == 0, inf, 9 / (id % 2))", color="rgb(0 / (id % 5), 1, 1)")
    sim = moment(m.Effect(flat_cloud(odd), canvas=(200, 112), film=m.Film(bloom=0.5)))
    assert_alike(sim, 0.5)


def test_more_splats_than_one_draw_takes():
    look = m.Sprite(size=2, color=COLOR, opacity=0.3)
    assert_alike(moment(m.Effect(cloud(look.replace(size=0.02), 70_000), camera=CAMERA)), 0.5)


def test_an_empty_frame_says_why():
    effect = m.Effect(m.Emitter(burst=3, position=(900, 0)), canvas=(64, 64))
    reasons = []
    for gpu in (False, True):
        (renderer := m.Renderer((64, 64), gpu=gpu)).draw(m.Simulation(effect))
        reasons.append(renderer.why_empty())
    assert reasons == ['3 of "particles" are off screen'] * 2


def test_the_look_of_the_contributing_page_needs_no_more_code():
    page = (ROOT / "CONTRIBUTING.md").read_text("utf-8").partition("## Add a look")[2]
    code = "\n".join(re.findall(r"```python\n((?s:.*?))```", page)[:3])
    code += """
cpu, gpu = (m.Renderer((64, 64), gpu=x).draw(m.Simulation(pond)) for x in (False, True))
assert abs(cpu.astype(int) - gpu).max() <= 1"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.fixture
def device():
    device = in_own_context(lambda context: context.device)
    before = device.blends_float32, device.programs.version
    yield device
    device.blends_float32, device.programs.version = before


def test_campfire_looks_the_same_without_float32_blending(device):
    device.blends_float32 = False
    cpu, gpu = on_both(moment(m.load("campfire"), 1))
    assert difference(cpu, gpu).mean() < 0.5
    assert difference(cpu, gpu, 20).max() < 3


def test_faint_light_adds_up_without_float32_blending(device):
    device.blends_float32 = False
    look = m.Sprite(mask="square", size=20, blend="add", intensity=0.001)
    sim = m.Simulation(m.Effect(m.Emitter(burst=4000, position=(8, 8), look=look), canvas=(16, 16)))
    light = m.Renderer((16, 16), gpu=True).draw_linear(sim)[8, 8, 0]
    assert light == pytest.approx(4, rel=0.1)  # One sum in float16 stops at 2.


def test_shaders_are_also_those_of_webgl2(device, monkeypatch):
    if "Mesa" not in in_own_context(lambda context: context.device.api.text(enums.VERSION)):
        pytest.skip("only Mesa is known to take GLSL ES in a desktop context")
    emitters = {name: cloud(look, 15) for name, look in SOLIDS.items()}
    emitters["trail"] = cloud(m.Trail(color="hsv(exp(-along))"), 15)
    objects = {"floor": FLOOR, "post": m.Object(m.Box(0.4), color="hsv(noise(position))")}
    sim = moment(m.Effect(emitters, objects, camera=CAMERA, film=m.Film(bloom=0.3)))
    desktop, compiled = m.Renderer((320, 180), gpu=True).draw(sim), device.programs.compiled
    device.programs.version = "#version 300 es\n"
    monkeypatch.setattr(device.programs, "_linked", type(device.programs._linked)())
    web = m.Renderer((320, 180), gpu=True).draw(sim)
    assert device.programs.compiled > compiled + 15
    assert difference(desktop.astype(float), web).mean() < 0.01
