"""What a render or an export is asked to show, checked before any long work."""

import hashlib
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

from motes.base.errors import EffectError, blame, suggest
from motes.base.files import FilePath
from motes.base.limits import FRAME_SIDE
from motes.base.version import VERSION
from motes.engine.simulation import Simulation
from motes.formats.frames import Timeline
from motes.formats.loading import load
from motes.model.description import Description, walk
from motes.model.effect import Effect
from motes.model.input_files import with_companions
from motes.model.overrides import overridden, parse_setting
from motes.model.wording import listed

Overrides = Mapping[str, object] | Iterable[str] | None
Size = tuple[int, int] | str | None
Drive = Callable[[Simulation], object]

STAMP = re.compile(rb"motes job [0-9a-f]{16}")


@dataclass(frozen=True)
class Job:
    """What to render or export: an effect, with overrides and seed applied, and its timeline."""

    effect: Effect
    timeline: Timeline
    on_gpu: bool = False
    drive: Drive | None = None

    def __post_init__(self) -> None:
        if not (self.drive is None or callable(self.drive)):
            message = f"must be a function that takes the simulation, not {self.drive!r:.40}"
            raise EffectError(message, "drive")

    def stamp(self, *settings: object) -> str:
        """A fingerprint of all that decides a frame, which resuming checks. It omits the count."""
        header = VERSION, self.timeline.start, self.timeline.fps, settings
        digest = hashlib.sha256(repr(header).encode() + _stamp_bytes(self.drive))
        for path, value in walk(self.effect):
            if path != "description":
                digest.update(repr(path).encode() + _stamp_bytes(value))
        return f"motes job {digest.hexdigest()[:16]}"


def effect_of(source: Effect | FilePath, settings: Overrides, seed: int | None) -> Effect:
    """Loads an effect with `settings`: a mapping of params or paths, or "NAME=VALUE" texts."""
    if not isinstance(settings, Mapping):
        texts = [settings] if isinstance(settings, str) else settings or []
        if not isinstance(texts, Iterable) or not all(isinstance(text, str) for text in texts):
            raise EffectError('must be a dict such as {"power": 9}.', "set")
        settings = dict(map(parse_setting, texts))
    changes = dict(settings)
    effect = load(source)
    if changes:
        effect = overridden(effect, changes)
    return effect if seed is None else effect.replace(seed=seed)


def size_of(size: Size, effect: Effect, default: tuple[int, int] = (1280, 720)) -> tuple[int, int]:
    """A frame's width and height, from a pair or from text such as "1280x720"."""
    sides: Any = size
    if size is None and effect.film.plate and not effect.canvas:
        from motes.assets.plates import open_plate

        with effect.locating(), blame("film.plate"):
            sides = open_plate(effect.film.plate).size
    elif size is None:
        sides = [max(1, round(side)) for side in effect.canvas or default]
    elif isinstance(size, str):
        match = re.fullmatch(r"\s*(\d{1,9})\s*[xX\u00d7*,]\s*(\d{1,9})\s*", size)
        sides = match and [int(side) for side in match.groups()]
    is_pair = isinstance(sides, Collection) and len(sides) == 2
    if not is_pair or any(isinstance(n, bool) or not isinstance(n, Integral) for n in sides):
        raise EffectError(f"must be a width and a height such as 1280x720, not {size!r}", "size")
    width, height = map(int, sides)
    if not (0 < width <= FRAME_SIDE and 0 < height <= FRAME_SIDE):
        limit = f"each side must be from 1 to the limit of {FRAME_SIDE}"
        raise EffectError(f"is {width}x{height}, but {limit}", "size")
    return width, height


def output_path(
    output: FilePath, suffixes: Collection[str], others: Collection[str], other_job: str
) -> Path:
    """Refuses a path whose suffix is not one of `suffixes`. `others` belong to `other_job`."""
    if not isinstance(output, str | os.PathLike) or "\0" in os.fspath(output):
        raise EffectError(f"must be the name of a file, not {output!r}", "output")
    path = Path(os.path.expanduser(output))
    suffix = path.suffix.lower()
    if suffix in others:
        raise EffectError(f"{suffix} files are written by {other_job}", file=path)
    if suffix not in suffixes:
        problem = f"{suffix} is not a format that can be written" if suffix else "has no extension"
        hint = suggest(suffix, suffixes)
        raise EffectError(f"{problem}.{hint} Use {listed(list(suffixes))}.", file=path)
    return path


def _stamp_bytes(value: object) -> bytes:
    """The bytes that a value adds to a job's stamp, apart from the values inside it."""
    if isinstance(value, Path):
        return b"".join(map(_digest_of, with_companions(value)))
    if isinstance(value, np.ndarray):
        return repr(value.shape).encode() + value.tobytes()
    if isinstance(value, CodeType):
        return value.co_code + b"".join(map(_constant_bytes, (*value.co_names, *value.co_consts)))
    if callable(value) and hasattr(value, "__code__"):
        return _stamp_bytes(value.__code__)
    if callable(value) or isinstance(value, Description | Mapping | tuple | frozenset):
        return type(value).__name__.encode()
    return repr(value).encode()


def _constant_bytes(constant: object) -> bytes:
    """The bytes of a constant in a function's code. A set's order differs between processes."""
    if isinstance(constant, CodeType):
        return _stamp_bytes(constant)
    return repr(
        sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant
    ).encode()


def _digest_of(file: Path) -> bytes:
    with open(file, "rb") as data:
        return hashlib.file_digest(data, "sha256").digest()
