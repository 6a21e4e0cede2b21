"""Inputs that pass a limit. Run with their names, it prints how each ends under a cap on memory."""

import gzip
import json
import resource
import sys
import wave
from pathlib import Path

import numpy as np
from PIL import Image
from support.drawings import svg
from support.gltf import Gltf
from support.sample_files import atlas

import motes as m

MAX_BYTES = 1 << 30
CASES = {}
"""By name: what makes the effect, the limit as its error states it, and the page that states it."""


def past(limit, page):
    return lambda make: CASES.setdefault(make.__name__, (make, limit, page))


def written(name, data):
    Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return name


def logo(body):
    return m.Effect(m.Emitter(burst=1, shape=m.Svg(written("a.svg", svg(body)))))


def textured(table):
    Image.new("RGBA", (16, 16)).save("sprite.png")
    return m.Effect(m.Emitter(burst=1, look=m.Sprite(texture=written("a.json", json.dumps(table)))))


@past("32 MB", "film")
def svg_bytes():
    return logo(" " * (33 << 20))


@past("32 MB", "film")
def svg_unpacked():
    packed = gzip.compress(bytes(40 << 20), 1)
    return m.Effect(m.Emitter(burst=1, shape=m.Svg(written("a.svgz", packed))))


@past("50,000", "film")
def svg_elements():
    return logo("<g/>" * 7_000_000)


@past("500,000", "film")
def svg_path():
    return logo(f'<path d="M0 0{"l1 1" * 7_000_000}"/>')


@past("500,000", "film")
def svg_curves():
    return logo(f'<path d="M0 0{"a9 9 0 1 0 1 1" * 100_000}"/>')


@past("500,000", "film")
def svg_polygon():
    return logo(f'<polygon points="{"1 2 " * 7_000_000}"/>')


@past("200,000", "film")
def svg_crossings():
    bars = (f'<path d="M{n / 9} 0h.05V99h-.05zM0 {n / 9}v.05H99v-.05z"/>' for n in range(800))
    return logo("".join(bars))


@past("10,000 dashes", "film")
def svg_dashes():
    return logo('<path d="M0 0H99" stroke="red" stroke-dasharray="1e-9"/>')


@past("4 MB of styles", "film")
def svg_styles():
    return logo(f"<style>{'g{fill:red}' * 2_000_000}</style>" + "<g/>" * 40_000)


@past("5,000,000", "film")
def svg_selectors():
    return logo(f"<style>{'g>*{fill:red}' * 5_000}</style>" + "<g/>" * 40_000)


@past("5,000,000", "film")
def svg_backtracking():
    return logo("<style>a g g g g g g g{fill:red}</style>" + "<g>" * 90 + "</g>" * 90)


@past("4,096", "looks")
def atlas_frames():
    return textured(atlas() | {"frames": [{}] * 1_500_000})


@past("67,108,864", "looks")
def atlas_pixels():
    frame = {"frame": {"x": 0, "y": 0, "w": 1, "h": 1}, "sourceSize": {"w": 8192, "h": 8192}}
    return textured(atlas() | {"frames": [frame] * 4096})


@past("64,000,000", "film")
def gltf_animation():
    gltf, joints = Gltf().animate("translation", np.arange(60_000), np.zeros((60_000, 3))), 100
    gltf["nodes"] += [{"mesh": 0} for _ in range(joints)]
    gltf.node["children"] = list(range(1, joints + 1))
    return m.Effect(m.Emitter(burst=1, shape=m.Mesh(gltf.save(Path("a.gltf")), animation=0)))


@past("2 hours", "film")
def sound_length():
    with wave.open("a.wav", "wb") as file:
        file.setparams((1, 1, 100, 0, "NONE", ""))
        file.writeframes(bytes(100 * 3 * 3600))
    return m.Effect(m.Emitter(rate="100 * sound.level"), audio="a.wav")


@past("8192", "film")
def plate_side():
    Image.new("1", (30_000, 5000)).save("a.png")
    return m.Effect(m.Emitter(burst=1), film=m.Film(plate="a.png"))


@past("256", "looks")
def palette_colors():
    Image.fromarray(np.random.default_rng(1).integers(0, 256, (99, 99, 3), np.uint8)).save("a.png")
    return m.Effect(m.Emitter(burst=1), film=m.Film(palette="a.png"))


@past("30,000", "interactions")
def mutual_particles():
    return m.Effect(m.Emitter(burst=1_000_000, shape=m.Sphere(), forces=m.Mutual()))


@past("20,000,000", "pyro")
def gas_bounds():
    gas = m.Gas(fuel=1, spacing=0.001, bounds=[[-9] * 3, [9] * 3])
    return m.Effect(m.Emitter(burst=1, forces=gas, look=m.Pyro()))


@past("20,000,000", "pyro")
def gas_sources():
    gas = m.Gas(fuel=1, spacing=0.01)
    return m.Effect(m.Emitter(burst=999, shape=m.Box(90), forces=gas, look=m.Pyro()))


def outcome(make):
    try:
        sim = m.Simulation(make(), threads=1)
        sim.advance(0.05)
        m.Renderer((32, 32)).draw(sim)
    except (m.EffectError, MemoryError) as error:
        return f"{type(error).__name__}: {error}"
    return "accepted"


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))
    print(json.dumps({name: outcome(CASES[name][0]) for name in sys.argv[1:]}))
