"""Converts between 32-bit RGBA and pixels of up to 16 bits, whose channels are given by masks."""

from functools import lru_cache

import numpy as np

RGBA_SHIFTS = (0, 8, 16, 24)


@lru_cache(maxsize=8)
def rgba_table(masks: tuple[int, ...]) -> np.ndarray:
    """The RGBA word of every pixel value. A channel without a mask is 255."""
    pixels = np.arange(1 << 16, dtype=np.uint32)
    words = np.zeros_like(pixels)
    for mask, shift in zip(masks, RGBA_SHIFTS, strict=True):
        levels = ((pixels & mask) * 255 + mask // 2) // mask if mask else np.uint32(255)
        words |= levels << shift
    return words


def packed_pixels(words: np.ndarray, masks: tuple[int, ...]) -> np.ndarray:
    """The pixel value that is nearest to each RGBA word."""
    pixels = np.zeros_like(words)
    for mask, shift in zip(masks, RGBA_SHIFTS, strict=True):
        if lowest_bit := mask & -mask:
            levels = (words >> shift) & 255
            pixels |= (levels * (mask // lowest_bit) + 127) // 255 * lowest_bit
    return pixels
