"""The light on a `lit` sprite or volume."""

from motes.formula import library as f
from motes.formula.graph import Node
from motes.formula.vectors import Vec
from motes.raster.splats import RenderState


class PuffLight:
    """The light on a puff, sampled at four points and interpolated linearly."""

    def __init__(self, state: RenderState, in_view: Vec, radius: Node) -> None:
        assert state.shading
        step = radius * 0.5
        left, right, above, below = (
            state.shading.on_smoke(in_view + f.vec(x * step, y * step, -0.5 * step))
            for x, y in ((-1, 0), (1, 0), (0, -1), (0, 1))
        )
        self._middle = (left + right + above + below) * 0.25
        self._slopes = right - left, below - above
        self.toward = f.normalize(
            f.vec(sum(right - left), sum(below - above) - 0.02 * sum(self._middle))
        )
        """The direction on the screen in which it gets brighter; upward, if the light is even."""

    def at(self, place: Vec) -> Vec:
        """The light at a place that runs from -1 to 1 across the puff, along the screen's axes."""
        light = self._middle + self._slopes[0] * place.x + self._slopes[1] * place.y
        return f.max(light, 0.0)
