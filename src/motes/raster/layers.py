"""The full-size buffers in which solids leave their picture for the particles to be drawn over."""

import numpy as np

FAR = 1e30
"""The depth where nothing solid is. It is finite, so that differences of depths are too."""
FULL_COVER = 0.998
HOLDOUT_LEVEL = -1e6
"""On a canvas, holdouts lie in front of all else."""


class Layers:
    """The colour and depth buffers of the solids, as contiguous (height, width) planes of float32.

    `color` is red, green, blue and alpha, in linear light and premultiplied. Alpha is read only
    when the picture is transparent. `depth` is the view depth of the nearest solid; on a canvas it
    is `canvas_depth` of that solid's emitter. That solid hides the share `cover` of the pixel, and
    the rest sees as far as `behind`.
    """

    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.color = np.zeros((4, height, width), np.float32)
        self.depths = np.empty((3, height, width), np.float32)
        self.depth, self.cover, self.behind = self.depths
        self.has_depth = False
        """Whether anything solid is in it. If not, the three planes of `depths` mean nothing."""
        self.has_particles = False
        """Whether any particle of a solid look is within the frame."""
        self.version = 0
        """It goes up when they are drawn into anew."""

    def copy_from(self, other: "Layers") -> None:
        self.color[:], self.depths[:] = other.color, other.depths
        self.has_depth, self.has_particles = other.has_depth, other.has_particles


def canvas_depth(emitter: int | None) -> float:
    """Stacks a canvas: its objects (None) lie at the back, then each emitter by its number.

    An emitter's sprites are drawn over its own solids.
    """
    return 1.0 if emitter is None else -float(emitter)
