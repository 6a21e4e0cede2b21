"""Small pictures of the files in the folder, and the outline of a sound."""

import threading
from collections.abc import Hashable
from functools import lru_cache
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from motes.app.studio.sound_files import MAX_SECONDS
from motes.app.studio.uploads import kind_of
from motes.assets.cache import stamp
from motes.assets.images import read_image
from motes.base.errors import EffectError
from motes.engine.simulation import Simulation
from motes.model.effect import Effect
from motes.model.scene import Camera, Film, Object
from motes.model.shapes import Mesh, Shape, Svg, Text
from motes.raster.renderer import Renderer

SIZE = (192, 108)
_BACKGROUND, _ACCENT = "#272b34", "#ffa552"
_PEAK_RATE = 4000
_PREVIEW_SECONDS = 30

_one_at_a_time = threading.Lock()


def thumbnail(path: Path) -> bytes:
    """A PNG of an image, an SVG, a mesh, a font, a sound or a video."""
    with _one_at_a_time:
        return _thumbnail(path, stamp(path))


@lru_cache(maxsize=512)
def _thumbnail(path: Path, version: Hashable) -> bytes:
    picture, file = _picture(path), BytesIO()
    picture.thumbnail(SIZE)
    picture.save(file, "PNG")
    return file.getvalue()


def _picture(path: Path) -> Image.Image:
    match kind_of(path):
        case "image":
            return _image(path)
        case "video":
            from motes.assets.plates import open_plate

            return Image.fromarray(open_plate(path).picture(0, 30, SIZE)).convert("RGB")
        case "sound":
            return _waveform(path)
        case "mesh":
            camera = Camera((1.0, 0.7, 1.7), fov=36)
            return _rendered(Effect(objects={"it": Object(Mesh(path, 1))}, camera=camera))
        case "svg":
            return _flat(Svg(path))
        case "font":
            return _flat(Text("Abc 12", path))
    raise EffectError("has no picture", file=path)


def _image(path: Path) -> Image.Image:
    pixels = read_image(path)
    step = max(1, max(pixels.shape[:2]) // (4 * SIZE[0]))
    return Image.fromarray(np.round(255 * pixels[::step, ::step]).astype(np.uint8))


def _flat(shape: Shape) -> Image.Image:
    low, high = shape.extent(2)
    scale = 0.8 * float(np.min(SIZE / (high - low)))
    thing = Object(shape, (SIZE[0] / 2, SIZE[1] / 2), scale=scale)
    return _rendered(Effect(objects={"it": thing}, canvas=SIZE))


def _rendered(effect: Effect) -> Image.Image:
    sim = Simulation(effect.replace(film=Film(_BACKGROUND)), threads=1)
    return Image.fromarray(Renderer(SIZE).draw(sim)[..., :3])


def _waveform(path: Path) -> Image.Image:
    picture = Image.new("RGB", SIZE, _BACKGROUND)
    pen, middle = ImageDraw.Draw(picture), SIZE[1] / 2
    samples = _loudness(path, _PREVIEW_SECONDS)
    for x, peak in enumerate(_peaks(samples, SIZE[0])):
        pen.line([x, middle * (1 - 0.8 * peak), x, middle * (1 + 0.8 * peak)], _ACCENT)
    return picture


def peaks_of(path: Path, seconds: float, count: int) -> list[float]:
    """The loudest sample, from 0 to 1, in each of `count` parts of the first seconds."""
    samples = _loudness(path, min(seconds, MAX_SECONDS))
    heard = min(count, round(count * len(samples) / (seconds * _PEAK_RATE)))
    return [*_peaks(samples, heard), *[0.0] * (count - heard)]


def _loudness(path: Path, seconds: float) -> np.ndarray:
    from motes.assets.sound import samples_of

    stretches, wanted = [], round(seconds * _PEAK_RATE)
    for stretch in samples_of(path, _PEAK_RATE, 1):
        stretches.append(np.abs(stretch[:, 0]))
        if sum(map(len, stretches)) >= wanted:
            break
    return np.concatenate(stretches)[:wanted]


def _peaks(samples: np.ndarray, count: int) -> list[float]:
    loudest = max(float(samples.max(initial=0)), 1e-3)
    parts = np.array_split(samples, count) if count else []
    return [round(float(part.max(initial=0)) / loudest, 2) for part in parts]
