"""Fonts: fontTools reads the outlines of their glyphs, and HarfBuzz chooses and places them."""

import io
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import uharfbuzz as hb
from fontTools.pens.basePen import BasePen
from fontTools.ttLib import TTFont
from shapely.geometry.base import BaseGeometry

from motes.assets.cache import cached_by_file
from motes.assets.text_runs import TextRun
from motes.base.errors import EffectError
from motes.base.files import read_bytes
from motes.geometry.outlines import enclosed

_Point = tuple[float, float]

MAX_FILE_BYTES = 128 << 20
MISSING = 0
"""The number of the glyph that stands for a character which the font lacks."""
_CURVE_STEPS = np.linspace(0, 1, 9)[1:, None]

# fontTools logs the flaws that it reads past, which would print among our own messages.
logging.getLogger("fontTools").addHandler(logging.NullHandler())


class PlacedGlyph(NamedTuple):
    """A glyph of shaped text. Lengths are in cap heights, with y up."""

    number: int
    cluster: int
    """Where in the line the characters begin that it helps to draw."""
    offset: _Point
    advance: float


class Font:
    """A TrueType or OpenType font."""

    def __init__(self, data: bytes, path: Path | None = None) -> None:
        self.nbytes, self.path = len(data), path
        self._areas: dict[int, BaseGeometry] = {}
        with self._damage_is_refused():
            self._font = font = TTFont(io.BytesIO(data), fontNumber=0)
            self._names, self._glyphs = font.getBestCmap() or {}, font.getGlyphSet()
            self._capital = 0.7 * font["head"].unitsPerEm
            if "H" in self and not (letter := self._drawn(self._names[ord("H")])).is_empty:
                self._capital *= letter.bounds[3]
            metrics = font["hhea"]
            self.line_height = (metrics.ascent - metrics.descent + metrics.lineGap) / self._capital
            if font.flavor:  # HarfBuzz does not unpack web fonts.
                font.flavor = None
                font.save(unpacked := io.BytesIO())
                data = unpacked.getvalue()
            self._shaper = hb.Font(hb.Face(data))

    def __contains__(self, character: str) -> bool:
        return ord(character) in self._names

    def shaped(self, run: TextRun) -> list[PlacedGlyph]:
        """The run's glyphs from left to right: joined, kerned, and with their marks placed."""
        buffer = hb.Buffer()
        buffer.add_codepoints([*map(ord, run.line)], run.start, run.stop - run.start)
        buffer.direction = "rtl" if run.level % 2 else "ltr"
        buffer.script, buffer.language = run.script, "und"  # Or it would follow the locale.
        hb.shape(self._shaper, buffer)
        unit = 1 / self._capital
        return [
            PlacedGlyph(
                glyph.codepoint,
                glyph.cluster,
                (place.x_offset * unit, place.y_offset * unit),
                place.x_advance * unit,
            )
            for glyph, place in zip(buffer.glyph_infos, buffer.glyph_positions or (), strict=True)
        ]

    def area(self, glyph: int) -> BaseGeometry:
        """What a glyph covers, in cap heights from the start of its baseline, with y up."""
        if glyph not in self._areas:
            with self._damage_is_refused():
                self._areas[glyph] = self._drawn(self._font.getGlyphName(glyph))
        return self._areas[glyph]

    def _drawn(self, name: str) -> BaseGeometry:
        self._glyphs[name].draw(pen := _Flattener(self._glyphs))
        return enclosed([np.array(ring) / self._capital for ring in pen.rings])

    @contextmanager
    def _damage_is_refused(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Each of a font's tables fails in its own way.
            problem = f"is cut off, damaged, or not a .ttf or .otf font with outlines ({error})"
            raise EffectError(problem, file=self.path) from None


@cached_by_file
def read_font(path: Path) -> Font:
    return Font(read_bytes(path, MAX_FILE_BYTES), path)


@cache
def built_in_font() -> Font:
    """Aileron Regular 1.102, without its hints. Sora Sagano drew it, and released it under CC0."""
    return Font(Path(__file__).with_name("aileron.ttf").read_bytes())


class _Flattener(BasePen):
    """A pen that flattens contours into rings of points. Its base makes every curve a cubic."""

    def __init__(self, glyphs: Mapping[str, object]) -> None:
        super().__init__(glyphs)
        self.rings: list[list[_Point]] = []

    def _moveTo(self, point: _Point) -> None:
        self.rings.append([point])

    def _lineTo(self, point: _Point) -> None:
        self.rings[-1].append(point)

    def _curveToOne(self, b: _Point, c: _Point, d: _Point) -> None:
        t, s = _CURVE_STEPS, 1 - _CURVE_STEPS
        self.rings[-1].extend(
            s * s * (s * self.rings[-1][-1] + 3 * t * b) + t * t * (3 * s * c + t * d)
        )
