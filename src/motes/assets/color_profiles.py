"""Converts an image to sRGB by its ICC profile, or by PNG's gamma and primaries.

Pillow applies profiles. It reports gamma and primaries but does not apply them, so that is here.
"""

import io
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from motes.base.errors import EffectWarning
from motes.base.srgb import exactly_encoded

if TYPE_CHECKING:
    from PIL.Image import Image

_SRGB_GAMMA = 1 / 2.2
_SRGB_CHROMATICITY = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
"""x and y of white, red, green and blue."""
_TOLERANCE = 0.005
"""Programs round the numbers that stand for sRGB in several ways."""
_BRADFORD = np.array(
    [(0.8951, 0.2664, -0.1614), (-0.7502, 1.7135, 0.0367), (0.0389, -0.0685, 1.0296)]
)
"""From XYZ to the cone responses in which one white is scaled to another."""


def in_srgb(colors: np.ndarray, image: "Image", path: Path) -> np.ndarray:
    """`colors` are the image's red, green and blue as stored, from 0 to 1.

    As in PNG, a profile overrules an sRGB mark, which overrules gamma and primaries.
    """
    if image.info.get("icc_profile"):
        from PIL import ImageCms

        try:
            return _from_profile(colors, image)
        except (ImageCms.PyCMSError, OSError, ValueError, TypeError):
            _warn(path, "ICC profile")
    if "srgb" not in image.info:
        try:
            return _from_gamma(colors, image)
        except (ArithmeticError, ValueError):
            _warn(path, "gamma or chromaticity")
    return colors


def _warn(path: Path, what: str) -> None:
    message = f"{path}: its {what} is damaged or does not suit its pixels, and is ignored."
    warnings.warn(message, EffectWarning, stacklevel=3)


def _from_profile(colors: np.ndarray, image: "Image") -> np.ndarray:
    from PIL import Image, ImageCms

    profile = ImageCms.ImageCmsProfile(io.BytesIO(image.info["icc_profile"]))

    def converted(source: Image.Image, flags: ImageCms.Flags = ImageCms.Flags.NONE) -> np.ndarray:
        srgb = ImageCms.createProfile("sRGB")
        result = ImageCms.profileToProfile(source, profile, srgb, outputMode="RGB", flags=flags)
        return np.asarray(result, np.float32) / 255

    is_grey = Image.getmodebase(image.mode) == "L"
    if is_grey or (profile.profile.xcolor_space == "GRAY" and not np.ptp(colors, axis=2).any()):
        # Through a table of levels, so that 16 bits are not cut to 8.
        ramp = Image.frombytes("L", (256, 1), bytes(range(256)))
        ramp = ramp if profile.profile.xcolor_space == "GRAY" else ramp.convert("RGB")
        table = converted(ramp, ImageCms.Flags.NOOPTIMIZE)[0, :, 1]
        return np.interp(colors[..., :1], np.linspace(0, 1, 256), table)
    if image.mode == "CMYK":
        return converted(image)
    return converted(Image.fromarray(np.rint(colors * 255).astype(np.uint8)))


def _from_gamma(colors: np.ndarray, image: "Image") -> np.ndarray:
    gamma = image.info.get("gamma", _SRGB_GAMMA)
    chromaticity = image.info.get("chromaticity", _SRGB_CHROMATICITY)
    has_srgb_primaries = np.allclose(chromaticity, _SRGB_CHROMATICITY, 0, _TOLERANCE)
    if has_srgb_primaries and abs(gamma - _SRGB_GAMMA) < _TOLERANCE:
        return colors
    light = colors ** (1 / gamma)
    if not has_srgb_primaries:
        with np.errstate(all="raise"):
            matrix = np.linalg.solve(_to_cones(_SRGB_CHROMATICITY), _to_cones(chromaticity))
        light = np.einsum("ij,yxj->yxi", matrix.astype(np.float32), light).clip(0, 1)
    return exactly_encoded(light)


def _to_cones(chromaticity: tuple[float, ...]) -> np.ndarray:
    """The matrix from linear red, green and blue to cone responses in which white is (1, 1, 1)."""
    x, y = np.reshape(chromaticity, (4, 2)).T
    cones = _BRADFORD @ np.array([x, y, 1 - x - y])
    primaries = cones[:, 1:] / cones[:, :1]
    matrix: np.ndarray = primaries * np.linalg.solve(primaries, np.ones(3))
    return matrix
