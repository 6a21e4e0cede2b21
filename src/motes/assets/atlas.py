"""Reads texture atlases: the JSON of TexturePacker, of Aseprite and of motes' own sprite sheets."""

import json
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np

from motes.assets.cache import cached_by_file, stamp
from motes.assets.images import has_alpha, read_image
from motes.assets.reading import naming
from motes.base.errors import EffectError
from motes.base.files import read_text
from motes.base.limits import FRAME_SIDE

MAX_FRAMES = 4096
_MAX_FILE_BYTES = 8 << 20
_MAX_PIXELS = FRAME_SIDE**2
_MAX_PIVOT, _MAX_MILLISECONDS = 100, 10**9


@dataclass(frozen=True, eq=False)
class Flipbook:
    """Frames of one size, as (frames, height, width, 4) in the terms of `read_image`."""

    cells: np.ndarray
    has_alpha: bool
    pivot: tuple[float, float] = (0.0, 0.0)
    """From -1 to 1 across a cell, with y downward."""
    durations: tuple[float, ...] = ()
    """How long each frame lasts, if they differ."""

    @property
    def nbytes(self) -> int:
        return self.cells.nbytes


class _AtlasFrame(NamedTuple):
    """One entry of an atlas. Pairs are x and y, in pixels."""

    name: str
    image: Path
    corner: np.ndarray
    size: np.ndarray
    """The size of what is left after trimming, before it was rotated."""
    is_rotated: bool
    inset: np.ndarray
    """What trimming took from the left and the top."""
    full_size: np.ndarray
    pivot: np.ndarray
    duration: float


def is_atlas(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def atlas_images(path: Path) -> list[Path]:
    """The images that an atlas names. Any other file, and an atlas that is damaged, has none."""
    return _atlas_images(path, stamp(path)) if is_atlas(path) else []


@lru_cache(maxsize=64)
def _atlas_images(path: Path, _version: Hashable) -> list[Path]:
    try:
        return list(dict.fromkeys(frame.image for frame in _frames_in(path)))
    except EffectError:
        return []


@partial(cached_by_file, others=atlas_images)
def read_atlas(path: Path) -> Flipbook:
    """The frames in the file's order, untrimmed and upright, with their pivots on one point."""
    with naming(path):
        frames = _frames_in(path)
        # Whole pixels, so that no frame has to be resampled.
        shifts = [np.floor(frame.pivot - frames[0].pivot + 0.5).astype(int) for frame in frames]
        origin = np.max(shifts, axis=0)
        corners = [origin - shift for shift in shifts]
        size = np.max([at + x.full_size for at, x in zip(corners, frames, strict=True)], axis=0)
        if len(frames) * size.prod() > _MAX_PIXELS:
            raise EffectError(
                f"its {len(frames):,} frames need {size[0]} x {size[1]} pixels each, which passes "
                f"the limit of {_MAX_PIXELS:,} in all. Pack the particle's frames by themselves."
            )
        cells = np.zeros((len(frames), size[1], size[0], 4), np.float32)
        for cell, corner, frame in zip(cells, corners, frames, strict=True):
            (x, y), (width, height) = corner + frame.inset, frame.size
            cell[y : y + height, x : x + width] = _pixels_of(frame)
    cells.flags.writeable = False
    x, y = ((frames[0].pivot + origin) * 2 / size - 1).tolist()
    durations = tuple(frame.duration for frame in frames)
    is_even = len(set(durations)) == 1
    return Flipbook(cells, has_alpha(frames[0].image), (x, y), () if is_even else durations)


def _pixels_of(frame: _AtlasFrame) -> np.ndarray:
    try:
        image = read_image(frame.image)
    except EffectError as error:
        raise EffectError(f'its image "{frame.image}": {error.message}') from None
    (x, y), (width, height) = frame.corner, frame.size[:: -1 if frame.is_rotated else 1]
    if x + width > image.shape[1] or y + height > image.shape[0]:
        raise EffectError(
            f'{frame.name}: lies outside "{frame.image.name}", which is {image.shape[1]} x '
            f"{image.shape[0]} pixels. Export the two together again."
        )
    # A packer turns a frame clockwise, and this turns it back.
    return np.rot90(image[y : y + height, x : x + width], int(frame.is_rotated))


def _frames_in(path: Path) -> list[_AtlasFrame]:
    try:
        atlas = json.loads(read_text(path, _MAX_FILE_BYTES))
    except json.JSONDecodeError as error:
        raise EffectError(f"is not JSON: {error.msg}.", file=path, line=error.lineno) from None
    except EffectError:
        raise
    except (ValueError, RecursionError):
        raise EffectError("is nested too deeply, or has an endless number.", file=path) from None
    entries = list(islice(_entries(atlas, path), MAX_FRAMES + 1))
    if not 0 < len(entries) <= MAX_FRAMES:
        count = "too many" if entries else "0"
        raise EffectError(f"has {count} frames. An atlas has from 1 to {MAX_FRAMES:,}.")
    return [_frame_of(*entry) for entry in entries]


def _entries(atlas: Any, path: Path) -> Iterator[tuple[str, Path, dict[str, Any]]]:
    """Each frame's name, image and table. Phaser's form has several pages, as "textures"."""
    pages = atlas.get("textures") if isinstance(atlas, dict) else None
    for page in pages if isinstance(pages, list) else [atlas]:
        frames = page.get("frames") if isinstance(page, dict) else None
        if not isinstance(frames, dict | list):
            raise EffectError('has no "frames", so it is no atlas of TexturePacker or Aseprite.')
        image = _image_of(page.get("meta", page), path)
        for key, entry in frames.items() if isinstance(frames, dict) else enumerate(frames):
            name = f"frames[{key!r:.60}]"
            if not isinstance(entry, dict):
                raise EffectError(f"{name}: must be a table.")
            yield name, image, entry


def _image_of(meta: object, path: Path) -> Path:
    name = meta.get("image") if isinstance(meta, dict) else None
    if not (isinstance(name, str) and name.isprintable() and PureWindowsPath(name).name):
        raise EffectError('names no image. Give its file\'s name as "image" in "meta".')
    # Aseprite may write the whole path that the image had on the artist's machine.
    written = PureWindowsPath(name)
    return path.parent / (written.name if written.anchor else written.as_posix())


def _frame_of(name: str, image: Path, entry: dict[str, Any]) -> _AtlasFrame:
    def pair(field: str, keys: str, low: int, high: int = FRAME_SIDE) -> np.ndarray:
        table = entry.get(field)
        parts = [table.get(key) if isinstance(table, dict) else None for key in keys]
        if not all(isinstance(x, int | float) and low <= x <= high for x in parts):
            raise EffectError(
                f'{name}: "{field}" must have "{keys[0]}" and "{keys[1]}", from {low} to {high}.'
            )
        return np.array(parts)

    corner, size = pair("frame", "xy", 0).astype(int), pair("frame", "wh", 0).astype(int)
    inset = pair("spriteSourceSize", "xy", 0) if "spriteSourceSize" in entry else np.zeros(2)
    full_size = pair("sourceSize", "wh", 1) if "sourceSize" in entry else np.ones(2)
    # Aseprite's inner padding makes a frame larger than its source.
    full_size = np.maximum(full_size, inset + size).astype(int)
    field = next((field for field in ("anchor", "pivot") if field in entry), None)
    pivot = pair(field, "xy", -_MAX_PIVOT, _MAX_PIVOT) if field else 0.5
    duration = entry.get("duration", 1)
    if not (isinstance(duration, int | float) and 0 < duration <= _MAX_MILLISECONDS):
        raise EffectError(f'{name}: "duration" must be a number above 0.')
    is_rotated = bool(entry.get("rotated"))
    placing = corner, size, is_rotated, inset.astype(int), full_size, pivot * full_size
    return _AtlasFrame(name, image, *placing, duration)
