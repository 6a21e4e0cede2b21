"""Effects share their graphs, so each must be filed under all that it depends on."""

import numpy as np
import pytest
from support.staging import light_of, placed_at, staged

import motes as m
from motes.raster import caching

_FIRE = m.Sprite(size=1, blend="add", intensity=4, color="tint", opacity="heat")
_FLOOR = m.Object(m.Plane(), color="tint * fract(position.x)")
_BOX = m.Object(m.Box(), (1, 0.5, 0), color="tint * (position.y + 0.5)")
_SCENE = staged(
    placed_at((0, 1, 0), _FIRE, attributes={"heat": 0.5}),
    {"floor": _FLOOR, "box": _BOX},
    params={"tint": "orange"},
    camera=m.Camera((0, 3, 5)),
    film=m.Film("tint * 0.2"),
    lights=[m.Ambient()],
)
_PARTICLES = _SCENE.emitters["particles"]
_EDITS = {
    "look": {"emitters": _PARTICLES.replace(look=_FIRE.replace(intensity=8))},
    "attribute": {
        "emitters": _PARTICLES.replace(attributes={}),
        "params": {"tint": "red", "heat": 1},
    },
    "floor": {"objects": {"floor": _FLOOR.replace(glow=2), "box": _BOX}},
    "box": {"objects": {"floor": _FLOOR, "box": _BOX.replace(glow=2)}},
    "background": {"film": m.Film("tint * 0.4")},
    "light": {"lights": [m.Ambient(), m.Lamp((0, 2, 2))]},
}


@pytest.mark.parametrize("edit", _EDITS.values(), ids=_EDITS)
def test_an_edited_effect_is_drawn_as_if_it_were_the_first(edit, monkeypatch):
    before, after = (light_of(effect, (32, 32)) for effect in (_SCENE, _SCENE.replace(**edit)))
    monkeypatch.setattr(caching, "cached", lambda key, build: build())
    assert np.array_equal(after, light_of(_SCENE.replace(**edit), (32, 32)))
    assert not np.array_equal(after, before)


def test_an_edit_of_the_motion_builds_no_graph_of_the_picture(monkeypatch):
    def cached(key, build, known=caching.cached):
        return known(key, lambda: pytest.fail(f"built again: {key}"))

    light_of(_SCENE, (32, 32))
    monkeypatch.setattr(caching, "cached", cached)
    light_of(_SCENE.replace(emitters=_PARTICLES.replace(forces=[m.Drag(2)])), (32, 32))
