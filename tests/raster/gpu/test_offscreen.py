"""`Renderer(gpu=True)` and `--gpu`: what they compile and free, and how they refuse."""

import gc
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from support.opengl import needs_opengl

import motes as m
from motes.raster.gpu import enums, glsl
from motes.raster.gpu.contexts import has_real_gpu, in_own_context
from motes.raster.gpu.device import Device


def spots(count=20, size="6 * k", **fields):
    look = m.Sprite(size=size, color="orange", **fields)
    emitter = m.Emitter(burst=count, shape=m.Circle(20), position=(32, 32), look=look)
    return m.Effect(emitter, canvas=(64, 64), params={"k": 1.5})


def draw(sim, size=(64, 64)):
    return m.Renderer(size, gpu=True).draw(sim)


def refusal(*arguments, before="", **variables):
    """What the command prints, which must be one line."""
    code = f"import sys; {before}\nfrom motes.app.cli import main; sys.exit(main())"
    run = {"env": os.environ | variables, "capture_output": True, "text": True}
    done = subprocess.run([sys.executable, "-c", code, *map(str, arguments)], **run)
    assert done.returncode == 2 and len(done.stderr.splitlines()) == 1, done.stderr
    return done.stderr


@pytest.fixture
def device():
    return in_own_context(lambda context: context.device)


@needs_opengl
def test_a_slider_or_an_edited_number_compiles_no_shader(device):
    sim = m.Simulation(spots())
    before, compiled = draw(sim), device.programs.compiled
    sim.params["k"] = 3
    assert (draw(sim) != before).any()
    assert (draw(m.Simulation(spots(size="7.5 * k")), (90, 70))[..., 0] > 100).any()
    assert device.programs.compiled == compiled


@needs_opengl
def test_a_dropped_simulation_frees_its_textures(device):
    def textures():
        return in_own_context(lambda context: sum(device.api.IsTexture(n) & 1 for n in range(3000)))

    gc.collect()
    before, sims = textures(), [m.Simulation(spots()) for _ in range(5)]
    assert all(draw(sim).any() for sim in sims)
    assert textures() >= before + 5
    sims.clear()
    gc.collect()
    assert textures() == before


@needs_opengl
def test_any_thread_may_draw():
    with ThreadPoolExecutor(4) as threads:
        frames = list(threads.map(lambda _: draw(m.Simulation(spots())), range(8)))
    assert frames[0][..., 0].max() > 200
    assert all(np.array_equal(frame, frames[0]) for frame in frames)


@needs_opengl
def test_render_takes_the_flag(tmp_path):
    spots().save(file := tmp_path / "spots.toml")
    command = [sys.executable, "-m", "motes", "render", file, "--time", "0", "--gpu"]
    subprocess.run([*command, "-o", tmp_path / "a.png"], check=True)
    written = np.asarray(Image.open(tmp_path / "a.png").convert("RGBA"))
    assert np.array_equal(written, draw(m.Simulation(spots())))


@needs_opengl
def test_only_a_real_gpu_is_chosen_unasked(device, monkeypatch):
    for is_software in (True, False):
        monkeypatch.setattr(device, "is_software", is_software)
        assert has_real_gpu() != is_software


@pytest.mark.parametrize("command", ["render", "play"])
def test_without_the_extra(command, tmp_path):
    output = ["-o", tmp_path / "a.gif"] * (command == "render")
    said = refusal(command, "wisp", "--gpu", *output, before="sys.modules['moderngl'] = None")
    assert "motes[gl]" in said and "pip install moderngl" in said
    assert not list(tmp_path.iterdir())


@needs_opengl
@pytest.mark.skipif(sys.platform != "linux", reason="it hides Linux's drivers")
def test_without_a_context(tmp_path):
    hidden = {"DISPLAY": "", "__EGL_VENDOR_LIBRARY_DIRS": str(tmp_path)}
    said = refusal("render", "wisp", "--gpu", "-o", tmp_path / "a.gif", **hidden)
    assert "no OpenGL 3.3 context" in said and "libegl1" in said


@pytest.mark.parametrize("version", ["2.1 Metal - 88", "3.2.0", "OpenGL ES 3.2 Mesa", ""])
def test_too_old_a_version(version):
    class Old:
        def text(self, _):
            return version

    with pytest.raises(m.EffectError, match=r"needs 3\.3\. Ask for a 3\.3 core profile"):
        Device(Old())


@needs_opengl
def test_a_frame_or_a_texture_over_the_limit(device, monkeypatch, tmp_path):
    Image.new("RGBA", (1024, 1024), "red").save(tmp_path / "large.png")
    with monkeypatch.context() as patch:
        patch.setattr(device, "max_size", 256)
        with pytest.raises(m.EffectError, match=r"300x20 texture, and the GPU's limit is 256"):
            m.Renderer((300, 20), gpu=True)
        sim = m.Simulation(spots(texture=tmp_path / "large.png"))
        with pytest.raises(m.EffectError, match=r"do not fit in a texture.*smaller images"):
            draw(sim)
    assert draw(sim)[32, 32, 0] > 200


@needs_opengl
def test_a_shader_that_the_driver_refuses(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(glsl._EXPRESSIONS, "max", "unheard_of({0}, {1})")
        with pytest.raises(m.EffectError, match=r"refused a shader \(.*unheard_of.*CPU") as caught:
            draw(m.Simulation(spots()))
    assert "\n" not in str(caught.value)
    assert draw(m.Simulation(spots()))[..., 0].max() > 200


@needs_opengl
def test_no_text_of_an_effect_gets_into_a_shader(device):
    name = "zebra: */ } #error"
    emitter = m.Emitter(burst=1, attributes={"zebra": 0.5}, look=m.Ball(size="zebra"))
    objects = {name: m.Object(m.Plane(), color="hsv(position.x)"), f"{name}2": m.Object(m.Box())}
    assert draw(m.Simulation(m.Effect({f"{name}3": emitter}, objects)))[..., :3].any()
    assert not any("zebra" in text for source in device.programs._linked for text in source)


def test_the_constants_are_opengls():
    header = pytest.importorskip("pyglet").__path__[0] + "/gl/gl_compat.py"
    with open(header, encoding="utf-8") as lines:
        known = dict(line.strip().partition(" = ")[::2] for line in lines)
    ours = {name: value for name, value in vars(enums).items() if name.isupper()}
    assert ours == {name: int(known[f"GL_{name}"]) for name in ours}
