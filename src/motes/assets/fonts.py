"""Reads fonts with fontTools: the outlines of letters, and how far apart they stand.

fontTools parses the kerning tables but does not apply them, so pairs are looked up here.
"""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from fontTools.pens.basePen import BasePen
from fontTools.ttLib import TTFont
from fontTools.ttLib.tables.otTables import PairPos
from shapely.geometry.base import BaseGeometry

from motes.assets.cache import cached_by_file
from motes.base.errors import EffectError
from motes.base.files import read_bytes
from motes.geometry.outlines import enclosed

_Point = tuple[float, float]

MAX_FILE_BYTES = 128 << 20
_CURVE_STEPS = np.linspace(0, 1, 9)[1:, None]
_PAIRS, _EXTENSION = 2, 9  # Kinds of GPOS lookup.


class Glyph(NamedTuple):
    """A character's outline and advance, in cap heights from the start of its baseline, y up."""

    area: BaseGeometry
    advance: float


class Font:
    """A TrueType or OpenType font."""

    def __init__(self, data: bytes, path: Path | None = None) -> None:
        self.nbytes, self.path = len(data), path
        with self._damage_is_refused():
            self._font = font = TTFont(io.BytesIO(data), fontNumber=0)
            self._names, self._glyphs = font.getBestCmap() or {}, font.getGlyphSet()
            self._capital = 1.0
            if "H" in self and not (letter := self.glyph("H").area).is_empty:
                self._capital = letter.bounds[3]
            else:
                self._capital = 0.7 * font["head"].unitsPerEm
            metrics = font["hhea"]
            self.line_height = (metrics.ascent - metrics.descent + metrics.lineGap) / self._capital
            self._pair_tables = list(_pair_tables(font))

    def __contains__(self, character: str) -> bool:
        return ord(character) in self._names

    def glyph(self, character: str) -> Glyph:
        with self._damage_is_refused():
            drawing, pen = self._glyphs[self._names[ord(character)]], _Flattener(self._glyphs)
            drawing.draw(pen)
            rings = [np.array(ring) / self._capital for ring in pen.rings]
            return Glyph(enclosed(rings), drawing.width / self._capital)

    def kerning(self, left: str, right: str) -> float:
        """What is added to the gap between two characters."""
        pair = self._names.get(ord(left)), self._names.get(ord(right))
        with self._damage_is_refused():
            found = [_pair_kerning(table, *pair) for table in self._pair_tables]
            if not found and "kern" in self._font:
                tables = self._font["kern"].kernTables
                found = [getattr(table, "kernTable", {}).get(pair) for table in tables]
        return next((units for units in found if units is not None), 0) / self._capital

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
    """Aileron, which comes inside Pillow."""
    from PIL import ImageFont

    return Font(ImageFont.load_default(10).font_bytes)  # type: ignore[union-attr]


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


def _pair_tables(font: TTFont) -> Iterator[PairPos]:
    layout = font["GPOS"].table if "GPOS" in font else None
    if not layout or not layout.FeatureList:
        return
    features = [
        record for record in layout.FeatureList.FeatureRecord if record.FeatureTag == "kern"
    ]
    for number in sorted({n for record in features for n in record.Feature.LookupListIndex}):
        for table in layout.LookupList.Lookup[number].SubTable:
            table = table.ExtSubTable if table.LookupType == _EXTENSION else table
            if table.LookupType == _PAIRS:
                yield table


def _pair_kerning(table: PairPos, left: str | None, right: str | None) -> float | None:
    if left not in table.Coverage.glyphs:
        return None
    if table.Format == 1:
        records = table.PairSet[table.Coverage.glyphs.index(left)].PairValueRecord
        record = next((record for record in records if record.SecondGlyph == right), None)
    else:
        row = table.Class1Record[table.ClassDef1.classDefs.get(left, 0)]
        record = row.Class2Record[table.ClassDef2.classDefs.get(right, 0)]
    return None if record is None else getattr(record.Value1, "XAdvance", 0)
