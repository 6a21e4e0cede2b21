"""Reads SVG artwork as coloured triangles.

Libraries parse its XML, its CSS and its paths. No other file or address is ever opened.
"""

import warnings
from pathlib import Path

import numpy as np
from shapely.errors import GEOSException

from motes.assets.cache import cached_by_file
from motes.assets.reading import naming
from motes.assets.svg.artwork import Artwork, flattened
from motes.assets.svg.document import SvgDocument
from motes.assets.svg.painter import SvgPainter
from motes.base.errors import EffectError, EffectWarning

__all__ = ["Artwork", "read_svg"]


@cached_by_file
def read_svg(path: Path) -> Artwork:
    with naming(path), np.errstate(all="ignore"):
        document = SvgDocument(path)
        patches = SvgPainter(document).patches()
        try:
            artwork = flattened(patches)
        except EffectError:
            raise
        except (ValueError, GEOSException) as error:
            raise EffectError(f"cannot be drawn: {error}.") from None
        left_out = "; ".join(document.left_out)
        if not len(artwork.corners):
            cause = f"Left out: {left_out}." if left_out else "Nothing on its page is painted."
            raise EffectError(f"draws nothing. {cause}")
    if left_out:
        warnings.warn(f"{path}: left out: {left_out}.", EffectWarning, stacklevel=2)
    return artwork
