"""A step is one native call, and reading a simulation changes nothing in it."""

import sys

import numpy as np
import pytest
from support.running import busy_effect, lone

import motes as m
from motes.engine.simulation import playhead_of


def python_calls(work):
    calls = []
    sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code.co_name))
    try:
        work()
    finally:
        sys.setprofile(None)
    return calls


def movers():
    balls = {
        f"ball{n}": m.Object(m.Sphere(0.2), position=(f"sin(t + {n})", 0, 0)) for n in range(9)
    }
    return lone(rate=200, lifetime=1, forces=m.Gravity(), collide=m.Bounce(), objects=balls)


def pool_of_liquid():
    drops = {"shape": m.Box(0.3), "region": "fill", "lifetime": 99, "position": (0, 0.2, 0)}
    forces, objects = [m.Gravity(), m.Liquid(spacing=0.05)], {"tank": m.Object(m.Box(1))}
    return lone(**drops, forces=forces, collide=m.Slide(), objects=objects)


@pytest.mark.parametrize(
    "start",
    [
        lambda: lone(rate=200, lifetime=1, speed=2, forces=[m.Gravity(), m.Drag()]),
        lambda: m.Simulation(busy_effect()),
        movers,
        pool_of_liquid,
    ],
    ids=["plain", "child events and trails", "moving objects", "liquid"],
)
def test_a_step_takes_at_most_15_python_calls(start):
    sim = start()
    sim.advance(3)
    counts = [len(python_calls(lambda: sim.advance(1 / 60))) for _ in range(20)]
    assert len(sim) > 20
    # Now and then a buffer grows, or a keyframe is kept.
    assert sorted(counts)[-3] <= 15


def kept_state(sim):
    step, pools, _ = playhead_of(sim).instance.runtime.snapshot()
    parts = [part for pool in pools for part in pool]
    return [step, *(x.tobytes() if isinstance(x, np.ndarray) else x for x in parts)]


@pytest.mark.parametrize("space", ["world", "local"])
def test_reading_and_drawing_between_steps_change_nothing(space):
    effect = busy_effect()
    rocket = effect.emitters["rocket"].replace(space=space)
    emitters = {**effect.emitters, "rocket": rocket}
    sim = m.Simulation(effect.replace(emitters=emitters, film=m.Film(shutter=0.5)))
    sim.advance(0.7071)
    before = kept_state(sim)
    assert len(sim) == len(sim["rocket"]) + len(sim["sparks"]) and not sim.finished
    m.Renderer((48, 48)).draw(sim)
    assert kept_state(sim) == before
