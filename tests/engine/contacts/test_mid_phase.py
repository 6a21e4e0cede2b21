"""The mid phase spares the resolver, and changes nothing."""

import math

import pytest

import motes as m
from motes.compiler.contacts import mid_phase
from motes.engine.simulation import playhead_of


def shower(shape, dimensions, drift):
    def vector(*parts):
        return parts[:dimensions]

    thing = m.Object(
        shape,
        position=vector(f"0.2 + {drift} * t", -0.1, 0.3),
        rotation=(20, 30, 40) if dimensions == 3 else 25,
        scale=vector(1.3, 0.8, 1),
    )
    drops = m.Emitter(
        burst=4000,
        lifetime=math.inf,
        shape=m.Box((4, 4, 4)) if dimensions == 3 else m.Rect((4, 4)),
        region="volume",
        speed=1.5,
        spread=180,
        collide=[m.Bounce(radius=m.Range(0, 0.02))],
    )
    objects = {"other": m.Object(m.Text("x", height=1), position=vector(9, 0, 0)), "thing": thing}
    canvas = None if dimensions == 3 else (8, 8)
    sim = m.Simulation(m.Effect(drops, objects=objects, canvas=canvas))
    emitter, candidates = playhead_of(sim).instance.runtime.world.emitters[0], 0
    for _ in range(30):
        sim.advance(1 / 60)
        candidates += (emitter.lean or emitter.exact).share_appended * 4000
    return sim["particles"].position.tobytes(), candidates


@pytest.mark.parametrize("drift", [0, 0.5])
@pytest.mark.parametrize(
    ("shape", "dimensions"),
    [(m.Torus(1.2, 0.4), 3), (m.Text("S", height=2), 2), (m.Box(5), 3), (m.Rect((5, 5)), 2)],
)
def test_the_same_happens_with_far_fewer_candidates(shape, dimensions, drift, monkeypatch):
    sieved, few = shower(shape, dimensions, drift)
    monkeypatch.setattr(mid_phase, "may_touch", lambda kind, bounds, is_near, *_: is_near)
    unsieved, many = shower(shape, dimensions, drift)
    assert sieved == unsieved
    assert 0 < few < 0.6 * many
