"""The film's palette: its colours, and the graph that finds the nearest of them."""

from pathlib import Path

import numpy as np

from motes.assets.images import read_image
from motes.base.errors import EffectError
from motes.formula import library as f
from motes.formula.colors import parse_color
from motes.formula.graph import Node, as_node
from motes.formula.vectors import Vec
from motes.model.scene import MAX_PALETTE, Film

Levels = tuple[int, int, int]
"""Red, green and blue, from 0 to 255."""


def palette_of(film: Film) -> tuple[Levels, ...]:
    """The distinct colours of a film's palette, or none if it has no palette."""
    if isinstance(film.palette, Path):
        try:
            pixels = read_image(film.palette)
        except EffectError as error:
            raise EffectError(f"{error.file}: {error.message}", "film.palette") from None
        colors = pixels[pixels[..., 3] > 0]
    else:
        colors = np.array([parse_color(name) for name in film.palette or ()]).reshape(-1, 4)
    words = np.unique((colors[:, :3] * 255 + 0.5).astype(np.int32) @ [1, 1 << 8, 1 << 16])
    if isinstance(film.palette, Path) and not 0 < len(words) <= MAX_PALETTE:
        raise EffectError(
            f"{film.palette.name} has {len(words):,} colours, and a palette has from 1 to "
            f"{MAX_PALETTE}. Use a picture of flat swatches, saved as PNG.",
            "film.palette",
        )
    return tuple((word & 255, word >> 8 & 255, word >> 16) for word in words.tolist())


def nearest(color: Vec, palette: tuple[Levels, ...]) -> Vec:
    """The palette's colour that is nearest in sRGB. Both run from 0 to 1."""
    # In whole levels all of this is exact, so every processor breaks a tie the same way.
    levels = f.floor(f.clamp(color) * 255 + 0.5)

    def best(colors: tuple[Levels, ...]) -> tuple[Node, Node]:
        """The squared distance, less what is the same for all, and the colour as one number."""
        if len(colors) == 1:
            red, green, blue = own = colors[0]
            score = f.dot(levels, Vec(-2 * x for x in own)) + sum(x * x for x in own)
            return score, as_node(red | green << 8 | blue << 16)
        half = len(colors) // 2
        (score, word), (other, other_word) = best(colors[:half]), best(colors[half:])
        return f.min(score, other), f.where(other < score, other_word, word)

    word = best(palette)[1].as_uint()
    return Vec(((word >> shift) & 255).as_float() * (1 / 255) for shift in (0, 8, 16))
