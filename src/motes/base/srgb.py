"""sRGB's exact transfer function, for arrays. `raster/srgb.py` has a quicker one for graphs."""

import numpy as np

TOE, TOE_SLOPE = 0.04045, 12.92
"""Up to this level the function is a straight line."""


def exactly_decoded(srgb: np.ndarray) -> np.ndarray:
    return np.where(srgb > TOE, ((srgb + 0.055) / 1.055) ** 2.4, srgb / TOE_SLOPE)


def exactly_encoded(linear: np.ndarray) -> np.ndarray:
    curve = 1.055 * np.maximum(linear, 0) ** (1 / 2.4) - 0.055
    return np.where(linear > TOE / TOE_SLOPE, curve, linear * TOE_SLOPE)
