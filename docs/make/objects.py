"""Draws the picture of docs/objects.md."""

from pathlib import Path

import numpy as np
from PIL import Image

import motes as m

PICTURES = Path(__file__).parents[1] / "pictures"


def still(name: str) -> np.ndarray:
    sim = m.Simulation(m.load(name))
    sim.seek(2)
    return m.Renderer((440, 340)).draw(sim)[..., :3]


if __name__ == "__main__":
    row = np.hstack([still(name) for name in ("flow", "rain", "snow")])
    Image.fromarray(row).save(PICTURES / "objects.jpg", quality=88)
