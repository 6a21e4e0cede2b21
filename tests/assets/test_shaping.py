"""Text in any script: the order of its runs, and its shapes beside librsvg's, which uses Pango."""

import io
import random
import subprocess
from pathlib import Path

import bidi
import numpy as np
import pytest
import shapely
from fontTools.ttLib import TTFont
from PIL import Image
from pytest import approx
from support.svg import needs_rsvg

import motes as m
from motes.assets.fonts import built_in_font
from motes.assets.lettering import lettering
from motes.assets.text_runs import runs_of

NOTO = Path("/usr/share/fonts/truetype/noto")
needs_noto = pytest.mark.skipif(not NOTO.is_dir(), reason="needs fonts-noto-core")


def in_order(line):
    parts = [(line[run.start : run.stop], run.level) for run in runs_of(line)]
    return "".join(text[:: -1 if level % 2 else 1] for text, level in parts)


@pytest.mark.skipif(not hasattr(bidi, "get_display"), reason="needs python-bidi's Rust algorithm")
def test_runs_stand_in_the_order_of_the_unicode_algorithm():
    words = ["abc", "שלום", "مرحبا", "12", "3.5%", "١٢", "(x)", "(עם y)", "a,", "!", "[q ב]"]
    chance = random.Random(0)
    either_way = str.maketrans(")]", "([")  # HarfBuzz mirrors them later.
    for _ in range(300):
        line = " ".join(chance.choices(words, k=chance.randint(1, 6)))
        assert in_order(line).translate(either_way) == bidi.get_display(line).translate(either_way)


@needs_noto
@needs_rsvg
@pytest.mark.parametrize(
    ("family", "text"),
    [
        ("Noto Sans Hebrew", "שָׁלוֹם עולם"),
        ("Noto Naskh Arabic", "مرحبا بالعالم لا"),
        ("Noto Sans Devanagari", "हिन्दी क्षत्रिय किताब"),
        ("Noto Sans Thai", "น้ำที่ป่า ผู้ใหญ่"),
    ],
)
def test_letters_join_and_marks_sit_as_pango_has_them(family, text):
    page = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="2400" height="500">'
        f'<text x="1200" y="300" text-anchor="middle" font-size="200" font-family="{family}">'
        f"{text}</text></svg>"
    )
    png = subprocess.run(["rsvg-convert"], input=page.encode(), capture_output=True).stdout
    picture = Image.open(io.BytesIO(png)).getchannel("A")
    theirs = np.asarray(picture.crop(picture.getbbox())) > 127
    area = lettering(text, NOTO / f"{family.replace(' ', '')}-Regular.ttf")
    (left, bottom, right, top), (rows, columns) = area.bounds, theirs.shape
    assert (right - left) / (top - bottom) == approx(columns / rows, rel=0.02)
    y, x = np.meshgrid(
        np.linspace(top, bottom, rows), np.linspace(left, right, columns), indexing="ij"
    )
    ours = shapely.contains_xy(area, x, y)
    assert (ours & theirs).sum() / (ours | theirs).sum() > 0.85


@needs_noto
def test_the_built_in_font_lends_latin_letters_and_names_what_none_has():
    hebrew = NOTO / "NotoSansHebrew-Regular.ttf"
    assert lettering("k", hebrew).area == approx(lettering("k", None).area)
    with pytest.raises(m.EffectError, match=r"NotoSansHebrew-Regular.ttf\" has no 'क'"):
        lettering("क", hebrew)


def test_the_usual_latin_letters_are_the_fonts_own():
    assert all(letter in built_in_font() for letter in "øØłŁ¿¡€£ßæœðþđıșșő")


@pytest.mark.parametrize("letter", "ệươảŝ")
def test_other_accents_are_built(letter):
    assert (
        lettering(letter, None).area > 1.03 * lettering("euoas"["ệươảŝ".index(letter)], None).area
    )


def test_a_web_font_is_shaped_too(tmp_path):
    font = TTFont(Path(m.__file__).parent / "assets" / "aileron.ttf")
    font.flavor = "woff"
    font.save(tmp_path / "a.woff")
    assert lettering("AVfi", tmp_path / "a.woff").equals(lettering("AVfi", None))
