"""Scales a picture's width and height to whole pixels, keeping its aspect ratio."""

from collections.abc import Sequence


def scaled(size: Sequence[float], scale: float) -> tuple[int, int]:
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def fitted(size: Sequence[float], room: Sequence[float]) -> tuple[int, int]:
    """The largest size of the same shape that fits the room."""
    return scaled(size, min(room[0] / size[0], room[1] / size[1]))


def shrunk_to_fit(size: Sequence[float], room: Sequence[float]) -> tuple[int, int]:
    """As `fitted`, but never enlarged."""
    return scaled(size, min(room[0] / size[0], room[1] / size[1], 1))
