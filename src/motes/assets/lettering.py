"""Sets text in a font. An accented letter that the font lacks is built from its punctuation."""

import unicodedata
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import shapely
from shapely.affinity import scale, translate
from shapely.geometry.base import BaseGeometry

from motes.assets.fonts import MISSING, Font, built_in_font, read_font
from motes.assets.text_runs import runs_of
from motes.base.errors import EffectError

# For each combining mark: the characters that stand in for it, and their width and height.
_MARKS = {
    "\N{COMBINING GRAVE ACCENT}": ("`", 1, 1),
    "\N{COMBINING ACUTE ACCENT}": ("`", -1, 1),
    "\N{COMBINING DOUBLE ACUTE ACCENT}": ("``", -0.8, 1),
    "\N{COMBINING CIRCUMFLEX ACCENT}": ("^", 0.75, 0.45),
    "\N{COMBINING CARON}": ("^", 0.75, -0.45),
    "\N{COMBINING BREVE}": ("u", 0.6, 0.25),
    "\N{COMBINING TILDE}": ("~", 0.8, 1),
    "\N{COMBINING MACRON}": ("-", 1.2, 1),
    "\N{COMBINING DIAERESIS}": ("..", 1, 1),
    "\N{COMBINING DOT ABOVE}": (".", 1, 1),
    "\N{COMBINING RING ABOVE}": ("o", 0.42, 0.42),
    "\N{COMBINING HOOK ABOVE}": ("?", 0.55, 0.4),
    "\N{COMBINING HORN}": (",", 1.2, 1),
    "\N{COMBINING DOT BELOW}": (".", 1, 1),
    "\N{COMBINING COMMA BELOW}": (",", 1, 1),
    "\N{COMBINING CEDILLA}": (",", 1, 1),
    "\N{COMBINING OGONEK}": (",", -1, 1),
}
_HANGING, _ON_SHOULDER, _BELOW = 202, 216, 220  # Combining classes.
_SPELLINGS = str.maketrans(
    {"ß": "ss", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "\N{EN DASH}": "-", "\N{EM DASH}": "-"}
)
_MARK_GAP = 0.08


class _SetText(NamedTuple):
    """Some set text: what it covers, and how far it moves the pen."""

    area: BaseGeometry
    advance: float


def lettering(text: str, font_file: Path | None) -> BaseGeometry:
    """The shapely area of lines of text, each centred, in heights of a capital with y up."""
    font = read_font(font_file) if font_file else built_in_font()
    lines = [
        _typeset(font, line)
        for line in unicodedata.normalize("NFC", text).expandtabs(4).splitlines()
    ]
    area = shapely.union_all(
        [
            translate(line.area, -line.advance / 2, -n * font.line_height)
            for n, line in enumerate(lines)
        ]
    )
    if area.is_empty:
        raise EffectError("draws nothing: its characters have no outlines.", file=font.path)
    return area


def _typeset(font: Font, line: str) -> _SetText:
    areas, x = [], 0.0
    for run in runs_of(line):
        shaped = font.shaped(run)
        starts = sorted({glyph.cluster for glyph in shaped})
        stops = dict(zip(starts, [*starts[1:], run.stop], strict=False))
        for start, group in groupby(shaped, lambda glyph: glyph.cluster):
            glyphs = list(group)
            if any(glyph.number == MISSING for glyph in glyphs):
                stand_in = _stand_in(font, line[start : stops[start]])
                areas.append(translate(stand_in.area, x))
                x += stand_in.advance
                continue
            for number, _, (right, up), advance in glyphs:
                areas.append(translate(font.area(number), x + right, up))
                x += advance
    return _SetText(shapely.union_all(areas), x)


@lru_cache(maxsize=512)
def _stand_in(font: Font, cluster: str) -> _SetText:
    """A letter that the font lacks: built from its others, or else taken from the built-in font."""
    shown = "".join(part for part in cluster if unicodedata.category(part) != "Cf")
    plain = unicodedata.normalize("NFKD", shown).translate(_SPELLINGS)
    letters = "".join(part for part in plain if part not in _MARKS)
    marks = [part for part in plain if part in _MARKS]
    needed = letters + "".join(_MARKS[mark][0] for mark in marks)
    if letters != cluster and all(part in font for part in needed):
        built = _typeset(font, letters)
        for mark in marks:
            built = built._replace(area=_accented(font, built.area, mark, letters in ("i", "j")))
        return built
    if font.path and all(part in built_in_font() for part in needed):
        return _typeset(built_in_font(), shown)
    name = f'"{font.path.name}"' if font.path else "the built-in font"
    lacking = next((part for part in shown if part not in font), shown)
    raise EffectError(f'{name} has no {lacking!r}. Set "font" to a file that does.')


def _accented(font: Font, letter: BaseGeometry, mark: str, has_dot: bool) -> BaseGeometry:
    stand_in, width, height = _MARKS[mark]
    accent = scale(_typeset(font, stand_in).area, width, height)
    if letter.is_empty or accent.is_empty:
        return letter | accent
    if stand_in == "?":
        accent = max(shapely.get_parts(accent), key=shapely.area).buffer(_MARK_GAP / 6)
    place = unicodedata.combining(mark)
    if has_dot and place not in (_HANGING, _BELOW):
        letter = max(shapely.get_parts(letter), key=shapely.area)
    left, bottom, right, top = letter.bounds
    its_left, its_bottom, its_right, its_top = accent.bounds
    if place == _ON_SHOULDER:
        return letter | translate(
            accent, right - its_left - _MARK_GAP, top - its_bottom - _MARK_GAP
        )
    rises = {_HANGING: bottom - its_top + _MARK_GAP / 4, _BELOW: bottom - its_top - _MARK_GAP}
    rise = rises.get(place, top + _MARK_GAP - its_bottom)
    return letter | translate(accent, (left + right - its_left - its_right) / 2, rise)
