"""Dynamic resolution: draws a heavy scene smaller, so that it stays responsive."""

from statistics import median

_SCALES = (1.0, 0.75, 0.55, 0.4, 0.3)
_SLOWEST_SECONDS = 1 / 30
_ROOM_TO_SPARE = 0.8
_MIN_GAIN = 1.25
_FRAMES_JUDGED = 5
"""The median of this many frames overlooks one in which a kernel was compiled."""


class DynamicResolution:
    """A controller that picks the render scale from recent frame times.

    Part of a frame's cost follows its pixels, and the rest is fixed by its particles. Each change
    of scale measures the fixed part, so that resolution is given up only where that helps.
    """

    def __init__(self) -> None:
        self.scale = 1.0
        self._fixed_share = 0.2
        self._costs: list[float] = []
        self._before = (1.0, 0.0)

    def record(self, seconds: float) -> None:
        """Records how long a frame took at the present scale."""
        self._costs.append(seconds)
        if len(self._costs) < _FRAMES_JUDGED:
            return
        cost = median(self._costs)
        self._costs.clear()
        self._learn(cost)
        expected = {scale: cost * self._share(scale) / self._share(self.scale) for scale in _SCALES}

        def will_do(scale: float) -> bool:
            allowed = _SLOWEST_SECONDS * (_ROOM_TO_SPARE if scale > self.scale else 1)
            return expected[scale] <= max(allowed, _MIN_GAIN * expected[_SCALES[-1]])

        self.scale = max(filter(will_do, _SCALES))

    def _share(self, scale: float) -> float:
        return self._fixed_share + (1 - self._fixed_share) * scale**2

    def _learn(self, cost: float) -> None:
        (scale_before, cost_before), self._before = self._before, (self.scale, cost)
        if scale_before != self.scale:
            per_area = (cost - cost_before) / (self.scale**2 - scale_before**2)
            fixed = cost - per_area * self.scale**2
            share = fixed / (fixed + per_area) if per_area > 0 else 1.0
            self._fixed_share = min(max(share, 0.0), 0.7)
