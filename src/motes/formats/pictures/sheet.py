"""Sprite sheets: an even grid of frames, and JSON in TexturePacker's hash format."""

import json
import math
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from motes.base.errors import EffectError
from motes.formats.pictures.png import PngWriter, read_png, write_png

LONGEST_SIDE = 16384
"""The largest texture that graphics cards commonly take."""


class SheetWriter(PngWriter):
    """A writer of sprite sheets."""

    def check(self) -> None:
        count, (width, height) = self.footage.count, self.footage.size
        self._cell = width + 2 * self.footage.padding, height + 2 * self.footage.padding
        room = (LONGEST_SIDE // self._cell[0]) * (LONGEST_SIDE // self._cell[1])
        if count > room:
            raise EffectError(
                f"{count:,} frames of {width}x{height} pass the limit of {LONGEST_SIDE} pixels a "
                f"side, which holds {room:,}. Lower the size, the fps or the duration.",
                "sheet",
            )
        self._columns = min(range(1, min(count, LONGEST_SIDE) + 1), key=self._grid_cost)

    def join(self, segments: Iterable[Path], file: Path) -> None:
        write_png(file, self._size(self._columns), self._rows(iter(segments)))

    def companions(self, path: Path) -> dict[Path, str]:
        names = [f"{path.stem}_{n:04d}" for n in range(self.footage.count)]
        width, height = self._size(self._columns)
        atlas = {
            "frames": {name: self._entry(n) for n, name in enumerate(names)},
            "animations": {path.stem: names},
            "meta": {
                "app": "motes",
                "image": path.name,
                "format": "RGBA8888",
                "size": {"w": width, "h": height},
                "scale": "1",
                "columns": self._columns,
                "rows": height // self._cell[1],
                "fps": float(self.footage.fps),
            },
        }
        return {path.with_suffix(".json"): json.dumps(atlas, indent=2) + "\n"}

    def _size(self, columns: int) -> tuple[int, int]:
        return columns * self._cell[0], math.ceil(self.footage.count / columns) * self._cell[1]

    def _grid_cost(self, columns: int) -> tuple[bool, bool, int, int]:
        """A sort key for grids: no blank cell first, as some engines play them all; then square."""
        short, long = sorted(self._size(columns))
        is_neat = self.footage.count % columns == 0 and long <= 2 * short
        return long > LONGEST_SIDE, not is_neat, long, -columns

    def _rows(self, segments: Iterator[Path]) -> Iterator[np.ndarray]:
        (width, height), margin = self._cell, self.footage.padding
        while row := list(islice(segments, self._columns)):
            band = np.zeros((height, self._columns, width, 4), np.uint8)
            for column, segment in enumerate(row):
                margins = (margin, margin), (margin, margin), (0, 0)
                band[:, column] = np.pad(read_png(segment), margins, "edge")
            yield band.reshape(height, -1, 4)

    def _entry(self, frame: int) -> dict[str, object]:
        (row, column), margin = divmod(frame, self._columns), self.footage.padding
        size = dict(zip("wh", self.footage.size, strict=True))
        corner = {"x": column * self._cell[0] + margin, "y": row * self._cell[1] + margin}
        return {
            "frame": corner | size,
            "rotated": False,
            "trimmed": False,
            "spriteSourceSize": {"x": 0, "y": 0} | size,
            "sourceSize": size,
            "anchor": {"x": 0.5, "y": 0.5},
        }
