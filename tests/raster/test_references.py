"""Each look against a small stored picture. To store them anew, from `tests/`:

python -m raster.test_references
"""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from raster.drawing import pixels

import motes as m
from motes.model.looks.blended import MASKS

REFERENCES = Path(__file__).with_name("references")
_COLOR = m.Curve(["gold", "deepskyblue"], over="id / 4")
_LOOKS = {
    **{mask: m.Sprite(size=1.5, mask=mask, color=_COLOR, opacity=0.9) for mask in MASKS},
    "streak": m.Sprite(size=0.2, color=_COLOR, stretch=0.4, blend="add", intensity=3),
    "trail": m.Trail(0.6, size=0.2, color=_COLOR),
    "ribbon": m.Ribbon(size=0.3, color=_COLOR, opacity=0.8),
    "links": m.Links(4, size=0.1, color=_COLOR),
    "volume": m.Volume(2, size=1.8, color=_COLOR, softness=1, roughness=0.7),
}


def picture_of(name):
    fan = m.Emitter(
        burst=5,
        velocity="vec(1.6 * (index - 2), 5 + index % 2, 2 - index)",
        forces=[m.Gravity()],
        look=_LOOKS[name],
    )
    camera, film = m.Camera((0, 1, 7), (0, 1, 0)), m.Film("#181c28", bloom=0.2, tonemap="filmic")
    return pixels(fan, camera=camera, film=film, time=0.7)[..., :3]


@pytest.mark.parametrize("name", _LOOKS)
def test_a_look_matches_its_reference(name):
    reference = np.asarray(Image.open(REFERENCES / f"{name}.png"), int)
    assert np.abs(picture_of(name) - reference).max() <= 2


if __name__ == "__main__":
    for name in _LOOKS:
        Image.fromarray(picture_of(name)).save(REFERENCES / f"{name}.png", optimize=True)
