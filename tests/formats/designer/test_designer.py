import base64
import gzip
import io
import math
import plistlib
import time
import warnings

import numpy as np
import pytest
from PIL import Image
from pytest import approx
from support import DATA, needs_data

import motes as m
from motes.formats.designer import import_designer, read_designer

SAMPLES = sorted((DATA / "designer").glob("*/*.p[el]*"))
PLAIN = {
    "maxParticles": 100,
    "particleLifespan": 2,
    "duration": -1,
    "startParticleSize": 20,
    "finishParticleSize": 20,
    "blendFuncSource": 770,
    "blendFuncDestination": 771,
} | {
    f"{end}Color{part}": 1
    for end in ("start", "finish")
    for part in ("Red", "Green", "Blue", "Alpha")
}


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MOTES_CACHE_DIR", str(tmp_path / "cache"))


def picture(size=(8, 8), kind="TIFF"):
    """White above and red below."""
    image, data = Image.new("RGBA", size, "red"), io.BytesIO()
    image.paste("white", (0, 0, size[0], size[1] // 2))
    image.save(data, kind)
    return data.getvalue()


def packed(data):
    return base64.b64encode(gzip.compress(data)).decode()


@pytest.fixture
def write(tmp_path):
    def write(kind, **settings):
        settings = PLAIN | {"textureImageData": packed(picture())} | settings
        file = tmp_path / f"effect.{kind}"
        if kind == "plist":
            file.write_bytes(plistlib.dumps(settings))
        else:
            tags = "".join(f'\n<{name} value="{value}"/>' for name, value in settings.items())
            file.write_text(f"<particleEmitterConfig>{tags}</particleEmitterConfig>")
        return file

    return write


def played(file, seconds):
    """The particles, and their positions about the emitter."""
    effect = m.load(file)
    sim = m.Simulation(effect, backend="numpy")
    sim.advance(seconds)
    return sim["particles"], sim["particles"].position - effect.emitters["particles"].position


def drawn(file, seconds):
    effect = m.load(file)
    sim = m.Simulation(effect)
    sim.advance(seconds)
    return m.Renderer(effect.canvas).draw(sim)[..., :3].astype(int), effect.canvas[0] // 2


@needs_data
@pytest.mark.parametrize("file", SAMPLES, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_every_sample_imports_and_plays(file, tmp_path):
    with warnings.catch_warnings(action="ignore", category=m.EffectWarning):
        toml, texture = import_designer(file, tmp_path / "new" / "out.toml")
        (direct, _), (imported, _) = played(file, 0.1), played(toml, 0.1)
    assert m.load(toml).emitters["particles"].look[0].texture == texture
    assert texture.parent == toml.parent and Image.open(texture).format == "PNG"
    assert len(direct) and np.isfinite(direct.position).all()
    assert (direct.position == imported.position).all()


@pytest.mark.parametrize(
    ("kind", "flags", "y"), [("plist", {}, -1), ("pex", {}, 1), ("pex", {"yCoordFlipped": 1}, -1)]
)
def test_gravity_mode_follows_the_formats_equations(write, kind, flags, y):
    motion = {"angle": 60, "speed": 80, "gravityx": 10, "gravityy": -40}
    file = write(kind, **motion, radialAcceleration=-30, tangentialAcceleration=50, **flags)
    position, velocity = 0j, 80 * np.exp(1j * math.radians(60))
    for _ in range(10_000):
        outward = position / abs(position) if position else 0
        velocity += (10 - 40j + outward * (-30 + 50j)) * 1e-4
        position += velocity * 1e-4
    assert played(file, 1)[1][0] == approx((position.real, y * position.imag), abs=0.1)


def test_the_way_up_can_be_overridden(write):
    emitter = read_designer(write("pex", angle=90), y_up=True).emitters["particles"]
    assert emitter.direction == (0, -1)


def test_radial_acceleration_is_from_the_emitter_not_the_birthplace(write):
    file = write("pex", sourcePositionVariancex=50, radialAcceleration=100)
    p, position = played(file, 1)
    assert p.velocity[:, 0] == approx(np.sign(position[:, 0]) * 100 * p.age, abs=0.01)


@pytest.mark.parametrize("seconds", [1.5, 1.51])
@pytest.mark.parametrize(("kind", "y"), [("plist", -1), ("pex", 1)])
def test_radial_mode_follows_its_closed_form(write, kind, y, seconds):
    orbit = {"angle": 30, "maxRadius": 100, "minRadius": 20, "rotatePerSecond": 90}
    p, position = played(write(kind, emitterType=1, speed=500, gravityx=99, **orbit), seconds)
    phase, radius = np.radians(30 + 90 * p.age), 100 - 80 * p.age / 2
    expected = -radius[:, None] * np.stack([np.cos(phase), y * np.sin(phase)], axis=1)
    assert position[:-1] == approx(expected[:-1], abs=0.05)
    assert position[-1] == approx(expected[-1], abs=0.7)


def test_variances_are_half_widths(write):
    spreads = {"speed": 100, "speedVariance": -20, "angle": 40, "angleVariance": 10}
    p, _ = played(write("pex", maxParticles=10_000, **spreads), 1)
    launch = p.velocity @ (1, 1j)
    assert np.quantile(abs(launch), [0, 0.25, 1]) == approx([80, 90, 120], abs=1)
    assert np.quantile(np.degrees(np.angle(launch)), [0, 0.25, 1]) == approx([30, 35, 50], abs=0.5)


@pytest.mark.parametrize(
    ("settings", "seconds", "alive"),
    [
        ({}, 1, (50, 51)),
        ({"duration": 0.5}, 1, (25, 25)),
        ({"particleLifespan": 0, "particleLifespanVariance": 1}, 2, (90, 100)),
        ({"particleLifespan": 0, "particleLifespanVariance": 9, "duration": 0.01}, 0.05, (47, 51)),
    ],
)
def test_how_many_are_alive(write, settings, seconds, alive):
    assert alive[0] <= len(played(write("plist", **settings), seconds)[0]) <= alive[1]


@pytest.mark.parametrize(("kind", "height"), [("pex", 20), ("plist", 40)])
def test_the_texture_is_upright_with_its_players_aspect(write, kind, height):
    sizes = {"startParticleSize": 40, "finishParticleSize": 40}
    file = write(kind, maxParticles=1, textureImageData=packed(picture((32, 16))), **sizes)
    pixels, middle = drawn(file, 0.5)
    is_lit = pixels[..., 0] > 127
    assert (is_lit.any(axis=0).sum(), is_lit.any(axis=1).sum()) == approx((40, height), abs=1)
    assert pixels[[middle - 5, middle + 5], middle].tolist() == [[255, 255, 255], [255, 0, 0]]


@pytest.mark.parametrize(
    "turn", [{"rotationStart": 90, "rotationEnd": 90}, {"rotationIsDir": True, "angle": -90}]
)
def test_sprites_turn_clockwise(write, turn):
    pixels, middle = drawn(write("plist", maxParticles=1, **turn), 0.5)
    assert pixels[middle, [middle + 5, middle - 5]].tolist() == [[255, 255, 255], [255, 0, 0]]


@pytest.mark.parametrize(
    ("source", "destination", "level"), [(770, 771, 0.36 * 0.4), (770, 1, 0.16), (1, 772, 0.8)]
)
def test_two_sprites_blend_in_srgb(write, source, destination, level):
    tint = {"ColorRed": 0.4, "ColorAlpha": 0.2}
    tints = {end + name: value for name, value in tint.items() for end in ("start", "finish")}
    blend = {"blendFuncSource": source, "blendFuncDestination": destination}
    pixels, middle = drawn(write("plist", maxParticles=2, **tints, **blend), 1.5)
    assert pixels[middle - 5, middle, 0] == approx(255 * level, abs=1.5)


@pytest.mark.filterwarnings("error::motes.EffectWarning")
@pytest.mark.parametrize(
    ("source", "destination", "texel", "tint_alpha", "factor"),
    [
        (774, 0, (204,) * 3, 0.2, 0.8 * 0.5),
        (0, 768, (204,) * 3, 0.2, 0.8 * 0.5),
        (774, 771, (204,) * 3, 1, 0.8 * 0.5),
        (774, 771, (204, 204, 204, 153), 1, 0.8 * 0.6 * 0.5 + 1 - 0.6),
    ],
)
def test_two_sprites_multiply_as_in_opengl(write, source, destination, texel, tint_alpha, factor):
    Image.fromarray(np.full((8, 8, len(texel)), texel, np.uint8)).save(png := io.BytesIO(), "PNG")
    tint = {"ColorRed": 0.5, "ColorAlpha": tint_alpha}
    tints = {end + name: value for name, value in tint.items() for end in ("start", "finish")}
    blend = {"blendFuncSource": source, "blendFuncDestination": destination}
    file = write("plist", maxParticles=2, textureImageData=packed(png.getvalue()), **tints, **blend)
    pixels, middle = drawn(file, 1.5)
    assert pixels[middle, middle, 0] == approx(255 * factor**2, abs=1.5)
    assert pixels[0, 0].tolist() == [255, 255, 255]


@pytest.mark.parametrize(
    "setting",
    [
        {"blendFuncSource": 775},
        {"blendFuncDestination": 774},
        {"yCoordFlipped": -1},
        {"startColorAlpha": 0.5, "blendFuncSource": 774},
        {"texture": "", "blendFuncSource": 774, "blendFuncDestination": 0},
    ],
)
def test_what_cannot_be_matched_is_named(write, setting, tmp_path):
    with pytest.warns(m.EffectWarning, match=next(iter(setting))):
        toml, _ = import_designer(write("plist", **setting), tmp_path / "out.toml")
    assert f"# {next(iter(setting))}" in toml.read_text()


def test_importing_overwrites_no_other_picture(write, tmp_path):
    (tmp_path / "out.png").write_bytes(b"mine")
    for written in (["out.toml", "out-2.png"], ["out.toml"]):
        assert [f.name for f in import_designer(write("pex"), tmp_path / "out.toml")] == written
    assert (tmp_path / "out.png").read_bytes() == b"mine"


def test_a_texture_is_found_whatever_its_folder_and_case(write, tmp_path):
    (tmp_path / "Spark é.PNG").write_bytes(picture(kind="PNG"))
    file = write("plist", textureImageData="", textureFileName="C:\\art\\spark é.png")
    assert m.load(file).emitters["particles"].look[0].texture == tmp_path / "Spark é.PNG"


def test_a_texture_is_found_by_a_name_saved_as_latin_1(write, tmp_path):
    for name in ("braise é.png", "braise e.png"):
        (tmp_path / name).write_bytes(picture(kind="PNG"))
    file = write("plist", textureImageData="", textureFileName="braise é.png")
    file.write_bytes(file.read_text("utf-8").encode("latin-1"))
    assert m.load(file).emitters["particles"].look[0].texture == tmp_path / "braise é.png"
    (tmp_path / "braise è.png").write_bytes(picture(kind="PNG"))
    with pytest.raises(m.EffectError, match="textureFileName"):
        m.load(file)


def test_files_as_people_save_them(write):
    file = write("plist", speed=7.5)
    clean, text = m.load(file), file.read_text()
    binary = plistlib.dumps(plistlib.loads(text.encode()), fmt=plistlib.FMT_BINARY)
    odd = "\n " + text.replace("\n", "\r\n").replace(">speed<", ">Speed<")
    for data in (binary, odd.encode("utf-16"), odd.encode("utf-8-sig")):
        file.write_bytes(data)
        assert m.load(file) == clean


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (plistlib.dumps({"frames": {"a.png": {}}, "metadata": {}}), "is a sprite atlas"),
        (plistlib.dumps(PLAIN)[:500], "is cut off"),
        (plistlib.dumps(PLAIN, fmt=plistlib.FMT_BINARY)[:200], "cut-off or damaged"),
        (b"", "is cut off"),
        (f'<!DOCTYPE a [<!ENTITY e0 "ha">{ENTITIES}]><a>&e12;</a>'.encode(), "entities"),
        ({"textureImageData": "", "textureFileName": "gone.png"}, '"gone.png" is not beside'),
        ({"textureImageData": packed(bytes(33 << 20))}, "more than the limit of 32 MB"),
        ({"textureImageData": packed(picture())[:60]}, "the embedded texture is cut off"),
        ({"speed": "1,5"}, 'effect.pex:18: speed: "1,5" has a decimal comma'),
        ({"speed": "nan"}, "speed: must be a number"),
        ({"emitterType": 2}, "emitterType: must be 0 or 1"),
        ({"maxParticles": 0}, "maxParticles: must be at least 1"),
    ],
    ids=range(12),
)
def test_bad_files_are_refused_quickly_and_nothing_is_written(write, content, message, tmp_path):
    file = write("pex", **content if isinstance(content, dict) else {})
    if isinstance(content, bytes):
        file.write_bytes(content)
    began = time.process_time()
    with pytest.raises(m.EffectError) as caught:
        import_designer(file, tmp_path / "out.toml")
    assert message in str(caught.value) and time.process_time() - began < 2
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("kind", ["pex", "plist"])
def test_colour_and_alpha_blend_apart_as_in_the_files_own_engines(write, kind):
    finish = {f"finishColor{part}": 0 for part in ("Red", "Green", "Blue", "Alpha")}
    effect = m.load(write(kind, maxParticles=1, **finish))
    sim = m.Simulation(effect)
    sim.advance(1)
    (age,) = sim["particles"].age
    picture = m.Renderer(effect.canvas, transparent=True).draw(sim)
    assert 0.4 < age / 2 <= 0.5
    assert picture[123, 128].tolist() == approx([255 * (1 - age / 2)] * 4, abs=2)
