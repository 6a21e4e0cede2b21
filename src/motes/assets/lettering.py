"""Sets text in a font. An accented letter that the font lacks is built from its punctuation."""

import unicodedata
from functools import lru_cache
from pathlib import Path

import shapely
from shapely.affinity import scale, translate
from shapely.geometry.base import BaseGeometry

from motes.assets.fonts import Font, Glyph, built_in_font, read_font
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
    "\N{COMBINING CEDILLA}": (",", 1, 1),
    "\N{COMBINING OGONEK}": (",", -1, 1),
}
_BELOW = 202  # The combining class of marks that hang from their letter.
_SPELLINGS = str.maketrans(
    {"ß": "ss", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "\N{EN DASH}": "-", "\N{EM DASH}": "-"}
)
_MARK_GAP = 0.08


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


def _typeset(font: Font, line: str) -> Glyph:
    areas, x = [], 0.0
    for character, following in zip(line, line[1:] + " ", strict=False):
        glyph = _glyph(font, character)
        areas.append(translate(glyph.area, x))
        x += glyph.advance + font.kerning(character, following)
    return Glyph(shapely.union_all(areas), x)


@lru_cache(maxsize=512)
def _glyph(font: Font, character: str) -> Glyph:
    if character in font:
        return font.glyph(character)
    if unicodedata.category(character) == "Cf":  # Such as a byte order mark or a soft hyphen.
        return Glyph(shapely.Polygon(), 0)
    plain = unicodedata.normalize("NFKD", character).translate(_SPELLINGS)
    letters = "".join(part for part in plain if part not in _MARKS)
    marks = [part for part in plain if part in _MARKS]
    if not letters or not all(c in font for c in letters + "".join(_MARKS[m][0] for m in marks)):
        name = f'"{font.path.name}"' if font.path else "the built-in font"
        raise EffectError(f'{name} has no {character!r}. Set "font" to a file that does.')
    glyph = _typeset(font, letters)
    for mark in marks:
        glyph = glyph._replace(area=_accented(font, glyph.area, mark, letters in ("i", "j")))
    return glyph


def _accented(font: Font, letter: BaseGeometry, mark: str, has_dot: bool) -> BaseGeometry:
    stand_in, width, height = _MARKS[mark]
    accent = scale(_typeset(font, stand_in).area, width, height)
    if letter.is_empty or accent.is_empty:
        return letter | accent
    is_below = unicodedata.combining(mark) == _BELOW
    if has_dot and not is_below:
        letter = max(shapely.get_parts(letter), key=shapely.area)
    left, bottom, right, top = letter.bounds
    its_left, its_bottom, its_right, its_top = accent.bounds
    rise = bottom - its_top + _MARK_GAP / 4 if is_below else top + _MARK_GAP - its_bottom
    return letter | translate(accent, (left + right - its_left - its_right) / 2, rise)
