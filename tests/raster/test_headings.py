"""A look that is aligned with its motion keeps its heading when the particle stops."""

import numpy as np
import pytest
from pytest import approx

import motes as m

ARROW = m.Sprite(mask="square", size=(4, 30), align="velocity")
STOPS = {
    "stuck": {"collide": m.Stick("edges", radius=30)},
    "friction": {"forces": m.Gravity(), "collide": m.Slide("edges", friction=0.6, radius=49.9)},
    "drag": {"forces": m.Drag(40)},
    "rule": {"rules": m.Rule("age > 0.1", set={"velocity": 0})},
    "carrier": {"space": "local", "velocity": 0, "position": "vec(60 + 300 * min(t, 0.1), 50)"},
}


def slant(sim):
    """The angle of the drawn shape's long axis, in degrees clockwise from the horizontal."""
    y, x = np.nonzero(m.Renderer((200, 100)).draw(sim)[..., 0] > 60)
    (xx, xy), (_, yy) = np.cov(x, y)
    return np.degrees(np.arctan2(2 * xy, xx - yy) / 2)


def shot(look, objects=None, **fields):
    fields = {"position": (60, 50), "velocity": (300, 0)} | fields
    arrow = m.Emitter(burst=1, lifetime=9, look=look, **fields)
    return m.Simulation(m.Effect(arrow, objects or {}, canvas=(200, 100)))


@pytest.mark.parametrize("stop", STOPS.values(), ids=STOPS)
def test_whatever_stops_it(stop):
    sim = shot(ARROW, **stop)
    sim.advance(2.005)
    assert sim["particles"].velocity[0] == approx((0, 0), abs=1e-6)
    assert slant(sim) == approx(0, abs=1)


@pytest.mark.parametrize(
    "look",
    [
        ARROW.replace(align=None, stretch=0.01),
        m.Model(m.Rect((4, 30)), align="velocity"),
    ],
)
def test_whatever_its_look_and_after_a_checkpoint(look, tmp_path):
    sim = shot(look, velocity=(300, 300), **STOPS["drag"])
    sim.advance(2)
    sim.save(tmp_path / "shot.motes")
    assert slant(m.Simulation.restore(tmp_path / "shot.motes")) == approx(45, abs=1)


def test_a_stuck_arrow_turns_with_its_target():
    target = m.Object(m.Circle(20), (120, 50), rotation="30 * clamp(t - 1)", visible=False)
    sim = shot(ARROW, {"target": target}, collide=m.Stick())
    sim.advance(1.5)
    assert slant(sim) == approx(15, abs=2)
