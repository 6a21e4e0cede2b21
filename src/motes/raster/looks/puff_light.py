"""The light on a `lit` sprite or volume."""

from motes.formula import library as f
from motes.formula.graph import Node
from motes.formula.vectors import Vec
from motes.raster.marks import Setting


class PuffLight:
    """The light on a puff: taken at four points of it, and spread evenly between them."""

    def __init__(self, setting: Setting, seen: Vec, radius: Node) -> None:
        assert setting.shading
        step = radius * 0.5
        left, right, above, below = (
            setting.shading.on_smoke(seen + f.vec(x * step, y * step, -0.5 * step))
            for x, y in ((-1, 0), (1, 0), (0, -1), (0, 1))
        )
        self._middle = (left + right + above + below) * 0.25
        self._slopes = right - left, below - above
        self.toward = f.normalize(
            f.vec(sum(right - left), sum(below - above) - 0.02 * sum(self._middle))
        )
        """The direction on the screen in which it gets brighter; upward, if the light is even."""

    def at(self, place: Vec) -> Vec:
        """`place` runs from -1 to 1 across the puff, along the screen's axes."""
        light = self._middle + self._slopes[0] * place.x + self._slopes[1] * place.y
        return f.max(light, 0.0)
