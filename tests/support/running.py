"""Short ways to set up and run a simulation."""

import itertools

import numpy as np

import motes as m

FRAME_TIMES = {
    **{f"{fps} fps": [1 / fps] for fps in (24, 30, 60, 144)},
    "uneven": [0.003, 0.05, 0.0171, 0.21, 1e-5],
}
_EFFECT_FIELDS = {
    "objects",
    "params",
    "canvas",
    "duration",
    "loop",
    "prewarm",
    "steps_per_second",
    "seed",
}


def lone(**fields):
    """A simulation of one emitter. Fields of the effect may be given among the emitter's."""
    of_effect = {name: fields.pop(name) for name in _EFFECT_FIELDS & fields.keys()}
    return m.Simulation(m.Effect(m.Emitter(**fields), **of_effect))


def after(sim, seconds, frame_times=None, emitter="particles"):
    """Advances by that much, looking at every frame as a game would, and takes a snapshot."""
    end = sim.time + seconds
    for frame in itertools.cycle(frame_times or ()):
        if sim.time + frame >= end:
            break
        sim.advance(frame)
        len(sim)
    sim.advance(max(end - sim.time, 0))
    return sim[emitter]


def same_state(a, b, ids=True):
    """Whether two simulations' particles are the same, bit for bit."""
    for name, emitter in a.effect.emitters.items():
        ours, theirs = a[name], b[name]
        for key in ("position", "velocity", "age", "lifetime", *emitter.attributes, *["id"] * ids):
            if not np.array_equal(ours[key], theirs[key], equal_nan=True):
                return False
    return True


def busy_effect(**changes):
    """A bit of everything that the engine keeps state for."""
    rocket = m.Emitter(
        rate="12 + 6 * sin(2 * pi * t / duration)",
        burst=m.Burst(m.Range(2, 6), at=[0.03, 0.4]),
        position=["sin(2 * pi * t / duration)", 1, 0],
        inherit=0.5,
        spread=40,
        speed="power * random(0.5, 1)",
        lifetime=m.Range(0.3, 0.9),
        attributes={"tint": "hsv(random())", "heat": 1},
        forces=[m.Gravity(), m.Turbulence(octaves=1), m.Wander(0.3)],
        collide=m.Bounce("floor"),
        rules=[
            m.Rule(set={"heat": "heat * exp(-dt)"}),
            m.Rule("dying", emit="sparks", count=5),
            m.Rule(emit="sparks", rate=20),
        ],
        look=m.Trail(seconds=0.2),
    )
    sparks = m.Emitter(
        rate=33,
        speed=1,
        spread=180,
        lifetime=0.4,
        attributes={"tint": "parent.tint"},
        forces=m.Drag(2),
    )
    fields = {"objects": {"floor": m.Object(m.Plane())}, "params": {"power": 4}, "duration": 1.3}
    return m.Effect({"sparks": sparks, "rocket": rocket}, **fields | changes)
