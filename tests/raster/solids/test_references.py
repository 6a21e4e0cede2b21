"""Each solid look against a small stored picture. To store them anew, from `tests/`:

python -m raster.solids.test_references
"""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.staging import pixels_of, placed_at, staged

import motes as m

REFERENCES = Path(__file__).parents[1] / "references"
_COLOR = "hsv(id / 12, 0.7, 1)"
_LOOKS = {
    "ball": m.Ball(size=0.5, color=_COLOR),
    "model": m.Model(m.Box(0.35), color=_COLOR, rotation="vec(40, 70, 10) * id"),
    "water": m.Water(size=0.6),
    "lit": m.Sprite(size=1.2, lit=True),
    "glow": m.Sprite(size=0.5, color="orangered", blend="add", intensity=3),
}


def picture_of(name):
    ring = "vec(sin(index / 2), 0.05 * index, cos(index / 2))"
    objects = {
        "floor": m.Object(m.Plane(), color="slategray"),
        "cone": m.Object(m.Cone(0.4, 1.4), (0, 0.7, 0), color="ivory", gloss=0.6),
    }
    effect = staged(
        placed_at((0, 0.35, 0), _LOOKS[name], 12, offset=ring),
        objects,
        camera=m.Camera((0, 2.5, 4), (0.1, 0.4, 0)),
        film=m.Film(m.Gradient(["#102040", "#506080"])),
    )
    return pixels_of(effect, (128, 96))[..., :3]


@pytest.mark.parametrize("name", _LOOKS)
def test_a_look_matches_its_reference(name):
    errors = np.abs(picture_of(name) - np.asarray(Image.open(REFERENCES / f"{name}.png")))
    # Rounding may move a sample across an edge.
    assert (errors > 2).mean() < 0.002


if __name__ == "__main__":
    for name in _LOOKS:
        picture = Image.fromarray(picture_of(name).astype(np.uint8))
        picture.save(REFERENCES / f"{name}.png", optimize=True)
