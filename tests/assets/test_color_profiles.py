import struct

import numpy as np
import pytest
from PIL import Image, ImageCms
from PIL.PngImagePlugin import PngInfo
from pytest import approx
from raster.drawing import to_levels, to_linear

from motes.assets.images import read_image
from motes.base.errors import EffectWarning

pytestmark = pytest.mark.filterwarnings("error")

LEVELS = np.arange(256, dtype=np.uint8)[None]
GREYS = Image.fromarray(LEVELS)
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
SRGB_COLORANTS = [(0.4361, 0.2225, 0.0139), (0.3851, 0.7169, 0.0971), (0.1431, 0.0606, 0.7141)]


def linear_profile(colorants=None):
    """An ICC profile of gamma 1: for grey, or for the XYZ of a red, a green and a blue."""

    def xyz(numbers):
        return struct.pack(">4s4x3i", b"XYZ ", *(round(n * 65536) for n in numbers))

    identity, tags = struct.pack(">4s8x", b"curv"), {b"wtpt": xyz((0.9642, 1, 0.8249))}
    if colorants:
        for letter, colorant in zip((b"r", b"g", b"b"), colorants, strict=True):
            tags |= {letter + b"XYZ": xyz(colorant), letter + b"TRC": identity}
    else:
        tags[b"kTRC"] = identity
    table, body, start = struct.pack(">I", len(tags)), b"", 132 + 12 * len(tags)
    for name, data in tags.items():
        table, body = table + struct.pack(">4s2I", name, start + len(body), len(data)), body + data
    kind = b"mntrRGB XYZ " if colorants else b"mntrGRAYXYZ "
    header = struct.pack(">I4xI12s12x4s", start + len(body), 0x2100000, kind, b"acsp")
    return header.ljust(128, b"\0") + table + body


def chunks(**given):
    info = PngInfo()
    for name, numbers in given.items():
        data = b"".join(struct.pack(">I", round(n * 100_000)) for n in numbers)
        info.add(name.encode(), b"\0" if name == "sRGB" else data)
    return info


@pytest.fixture
def read(tmp_path):
    def read(image, name="a.png", **options):
        image.save(tmp_path / name, **options)
        return read_image(tmp_path / name)[0] * 255

    return read


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA"])
@pytest.mark.parametrize("gamma", [1, 1 / 1.8])
def test_gamma_is_undone(read, mode, gamma):
    pixels = read(GREYS.convert(mode), pnginfo=chunks(gAMA=[gamma]))
    assert pixels[:, 1] == approx(to_levels((LEVELS[0] / 255) ** (1 / gamma)), abs=0.01)


@pytest.mark.parametrize(
    "options",
    [
        {"pnginfo": chunks(gAMA=[0.45455])},
        {"pnginfo": chunks(gAMA=[1], sRGB=[])},
        {"pnginfo": chunks(gAMA=[1]), "icc_profile": SRGB},
        {"pnginfo": chunks(cHRM=[0.31269, 0.32899, 0.64, 0.33, 0.3, 0.6, 0.15, 0.05999])},
    ],
)
def test_srgb_stays_as_it_is_however_it_is_stated(read, options):
    assert read(GREYS.convert("RGB"), **options)[:, 0] == approx(LEVELS[0], abs=0.01)


@pytest.mark.parametrize(
    ("mode", "name"),
    [("RGB", "a.png"), ("P", "a.png"), ("L", "a.png"), ("LA", "a.png"), ("RGBA", "a.tiff")],
)
def test_a_linear_profile_is_undone(read, mode, name):
    profile = linear_profile(None if mode[0] == "L" else SRGB_COLORANTS)
    pixels = read(GREYS.convert(mode), name, icc_profile=profile)
    assert pixels[:, 1] == approx(to_levels(LEVELS[0] / 255), abs=1)


def test_a_profile_keeps_the_depth_of_16_bits(read):
    levels = np.arange(0, 65536, 100, dtype=np.uint16)[None]
    pixels = read(Image.fromarray(levels), icc_profile=linear_profile())
    assert pixels[:, 0] == approx(to_levels(levels[0] / 65535), abs=1)


def test_a_profiles_primaries_count_and_alpha_is_left_alone(read):
    image = Image.new("RGBA", (1, 1), (255, 55, 0, 77))
    pixel = read(image, icc_profile=linear_profile(SRGB_COLORANTS[::-1]))[0]
    assert pixel == approx((0, 128, 255, 77), abs=1)


def test_display_p3_primaries_give_what_css_gives(read):
    p3 = [0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06]
    to_srgb = [(1.2249, -0.2249, 0), (-0.0421, 1.0421, 0), (-0.0196, -0.0786, 1.0983)]
    pixel = read(Image.new("RGB", (1, 1), (200, 90, 40)), pnginfo=chunks(gAMA=[1], cHRM=p3))[0]
    assert to_linear(pixel[:3]) == approx(np.dot(to_srgb, (200, 90, 40)) / 255, abs=1e-3)


@pytest.mark.parametrize(
    "options",
    [{"icc_profile": SRGB[:90]}, {"pnginfo": chunks(gAMA=[0])}, {"pnginfo": chunks(cHRM=[0] * 8)}],
)
def test_a_damaged_colour_space_is_warned_of_and_the_image_still_reads(read, options):
    with pytest.warns(EffectWarning, match=r"a\.png: its .* is damaged"):
        assert read(GREYS.convert("RGB"), **options)[:, 0] == approx(LEVELS[0], abs=0.01)
