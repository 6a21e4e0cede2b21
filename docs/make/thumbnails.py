"""Draws the studio's thumbnails: of the scenes named as arguments, or of the whole gallery."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

import motes as m
from motes.app.live.dynamic_resolution import fitted, scaled
from motes.model import gallery

FOLDER = Path(m.__file__).parent / "app" / "studio" / "web" / "thumbnails"
SIZE = (400, 225)
MOMENTS = (0.15, 0.3, 0.45)


def thumbnail(effect: m.Effect) -> Image.Image:
    """Of a few moments, the one with most detail."""
    size = fitted(effect.canvas or SIZE, SIZE)
    sim, renderer, frames = m.Simulation(effect), m.Renderer(scaled(size, 2)), []
    for share in MOMENTS:
        sim.seek(share * effect.duration)
        frames.append(renderer.draw(sim)[..., :3])
    best = max(frames, key=lambda frame: np.abs(np.diff(frame.astype(int), axis=1)).sum())
    return Image.fromarray(best).reduce(2)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name in sys.argv[1:] or gallery.names():
        thumbnail(m.load(name)).save(FOLDER / f"{name}.webp", quality=80)
