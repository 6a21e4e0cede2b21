"""Draws the picture of docs/objects.md."""

from pathlib import Path

import numpy as np
from PIL import Image
from stills import still

import motes as m

PICTURES = Path(__file__).parents[1] / "pictures"


if __name__ == "__main__":
    row = np.hstack([still(m.load(name), (440, 340), 2) for name in ("flow", "rain", "snow")])
    Image.fromarray(row).save(PICTURES / "objects.jpg", quality=88)
