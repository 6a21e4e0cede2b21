import unicodedata

import numpy as np
import pytest
import shapely
from PIL import Image as Picture
from PIL import ImageDraw, ImageFont
from pytest import approx
from raster.drawing import to_linear
from support import DATA, needs_data

from motes.assets.fields import read_field
from motes.assets.fonts import read_font
from motes.assets.images import read_image
from motes.assets.lettering import lettering
from motes.base.errors import EffectError
from motes.model.shapes import Image

SPRITES = DATA / "sprites"


@needs_data
@pytest.mark.parametrize("path", sorted(SPRITES.glob("*")), ids=lambda path: path.name)
def test_every_sprite_is_a_shape_as_large_as_its_opaque_part(path):
    alpha = read_image(path)[..., 3]
    assert np.allclose(alpha, np.asarray(Picture.open(path).convert("RGBA"))[..., 3] / 255)
    corners = Image(path, height=len(alpha)).outline().triangles
    area = shapely.area(shapely.polygons(corners)).sum()
    assert area == approx((alpha > alpha.max() / 2).sum(), rel=0.1)


@needs_data
def test_deep_grey_is_scaled_and_not_clipped():
    levels = np.asarray(Picture.open(SPRITES / "basn0g16.png"))
    light = to_linear(read_image(SPRITES / "basn0g16.png")[..., 0] * 255)  # Its gamma is 1.
    assert light == approx(levels / 65535, abs=1e-6)


@pytest.mark.parametrize(
    ("read", "name"),
    [(read_image, "a.png"), (read_font, "a.ttf"), (read_field, "a.npy"), (read_field, "a.fga")],
)
@pytest.mark.parametrize("data", [b"", b"\x89PNG\r\n\x1a\n\0\0", b"2,2,2,0,0,0,1,1,1,5"])
def test_a_broken_file_is_refused_by_name(tmp_path, read, name, data):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(EffectError, match=name):
        read(tmp_path / name)


def test_x_runs_fastest_in_an_fga_file(tmp_path):
    (tmp_path / "a.fga").write_text(
        "2,1,2,\n0,0,0,\n1,1,1,\n" + "".join(f"{n},0,0,\n" for n in range(4))
    )
    vectors, bounds = read_field(tmp_path / "a.fga")
    assert vectors[:, 0, :, 0].tolist() == [[0, 2], [1, 3]]
    assert bounds == [[0, 0, 0], [1, 1, 1]]


@pytest.mark.parametrize("text", ["B8i&@", "motes", "%Q"])
def test_letters_cover_what_freetype_paints(tmp_path, text):
    font, page = ImageFont.load_default(400), Picture.new("L", (2000, 600))
    ImageDraw.Draw(page).text((50, 50), text, 255, font)
    (tmp_path / "own.ttf").write_bytes(font.font_bytes)
    capital = -font.getbbox("H", anchor="ls")[1]
    for area in (lettering(text, None), lettering(text, tmp_path / "own.ttf")):
        assert area.area * capital**2 == approx(np.sum(page) / 255, rel=0.02)


def test_pairs_are_kerned_and_lines_stacked():
    def size(text):
        return np.ptp(np.reshape(lettering(text, None).bounds, (2, 2)), axis=0)

    assert size("AV")[0] < size("A")[0] + size("V")[0]
    assert size("H\r\nH")[1] > 2.2 and size("H\nH")[0] == approx(size("H")[0])


@pytest.mark.parametrize("letter", "éÀñüÅčîőğ")
def test_the_built_in_font_has_accents_however_they_are_typed(letter):
    plain, *_ = spelled_apart = unicodedata.normalize("NFD", letter)
    accented = lettering(letter, None)
    assert accented.equals(lettering(spelled_apart, None))
    assert not accented.equals(lettering(plain, None)) and accented.bounds[3] > 0.85
