"""The formats that take the particles themselves, for other programs to draw."""

from importlib import import_module
from pathlib import Path

from motes.formats.exporters.exporter import Exporter
from motes.formats.frames import Timeline

_MODULES = {
    ".pov": "povray",
    ".usdc": "usd",
    ".usda": "usd",
    ".usd": "usd",
    ".ply": "ply",
    ".npz": "npz",
}
SUFFIXES = tuple(_MODULES)


def exporter_for(path: Path, timeline: Timeline, stamp: str, size: tuple[int, int]) -> Exporter:
    """`size` is the picture that the camera is set up for."""
    module = import_module(f"{__name__}.{_MODULES[path.suffix.lower()]}")
    return module.exporter(path, timeline, stamp, size)
