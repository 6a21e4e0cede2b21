"""Ctrl+C may land anywhere in a step. A seek must then give what an undisturbed run does."""

import sys
from contextlib import suppress

import pytest
from support.running import busy_effect, same_state

import motes as m

_PADDLE = m.Object(m.Box(), ["sin(9 * t)", 0, 0], [0, "900 * t", 0])
_CARRIED = m.Emitter(
    rate=9000, position=["t", 0.6, 0], space="local", forces=m.Gravity(), collide=m.Bounce()
)
_POURED = m.Emitter(rate=3000, shape=m.Sphere(0.3), forces=[m.Gravity(), m.Liquid(0.1)])
EFFECTS = {
    "children and trails": busy_effect(),
    "moving things": m.Effect(_CARRIED, {"paddle": _PADDLE}),
    "liquid": m.Effect(_POURED),
}


def interrupt(sim, call):
    """Plays, and raises KeyboardInterrupt as the function call of that number begins.

    Returns how many calls there were.
    """
    calls = [0]

    def count(frame, event, _):
        # Python itself drops an exception in a finaliser.
        if event == "call" and frame.f_code.co_name not in ("__del__", "remove", "<genexpr>"):
            calls[0] += 1
            if calls[0] == call:
                raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        sys.setprofile(count)
        try:
            play(sim)
        finally:
            sys.setprofile(None)
    return calls[0]


def play(sim):
    sim.advance(0.04)
    sim[next(iter(sim.effect.emitters))]
    sim.advance(0.04)


@pytest.mark.parametrize("effect", EFFECTS.values(), ids=EFFECTS)
def test_any_seek_recovers(effect):
    expected = {time: m.Simulation(effect) for time in (0.02, 0.08, 0.11)}
    for time, sim in expected.items():
        sim.advance(time)
        assert len(sim)
    calls = interrupt(m.Simulation(effect), 0)
    for n, call in enumerate(range(1, calls, calls // 100 + 1)):
        sim, time = m.Simulation(effect), list(expected)[n % 3]
        interrupt(sim, call)
        sim.seek(time)
        assert same_state(sim, expected[time]), f"interrupted at call {call}"
