"""Draws the studio's thumbnails: of the scenes named as arguments, or of all scenes and presets.

"presets" as an argument draws the presets alone.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

import motes as m
from motes.formats.sizes import fitted, scaled
from motes.model import gallery, presets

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


def preset_scene(name: str) -> m.Effect:
    """A preset by itself, before a dusk against which smoke shows as well as fire."""
    plain = m.Emitter(rate=100, spread=25, speed=2, look=m.Sprite(opacity=m.Curve([1, 1, 0])))
    film = m.Film({"gradient": ["#0d1018", "#232936"]}, bloom=0.15, tonemap="filmic")
    emitter = plain if name == "plain" else m.preset(name)
    return m.Effect(emitter, film=film, duration=2, prewarm=3 if emitter.rate else 0)


if __name__ == "__main__":
    names = sys.argv[1:] or [*gallery.names(), "presets"]
    (FOLDER / "presets").mkdir(parents=True, exist_ok=True)
    for name in ("plain", *presets.names()) if "presets" in names else ():
        thumbnail(preset_scene(name)).save(FOLDER / "presets" / f"{name}.webp", quality=70)
    for name in {*names} - {"presets"}:
        thumbnail(m.load(name)).save(FOLDER / f"{name}.webp", quality=80)
