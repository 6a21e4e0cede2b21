"""A trail follows the way that its particle really went."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import motes as m

LOOK = m.Trail(0.3, size=4, taper=0, softness=0)


def bullet(look=LOOK, effect=None, **fields):
    emitter = m.Emitter(**{"burst": 1, "lifetime": 99, "look": look} | fields)
    return m.Simulation(m.Effect(emitter, canvas=(200, 100), **effect or {}))


def cover(sim):
    return m.Renderer((200, 100), transparent=True).draw_linear(sim)[..., 3]


def wrap(particles, dt):
    particles.position[:, 0] %= 200


FLYING = {"position": (150, 50), "velocity": (100, 0)}
WRAPPING = "vec((150 + 100 * t) % 200, 50)"
JUMPS = {
    "rule": FLYING | {"rules": m.Rule(set={"position": "vec(position.x % 200, 50)"})},
    "script": FLYING | {"rules": m.Script(wrap)},
    "ruled path": {"position": (150, 50), "rules": m.Rule(set={"position": WRAPPING})},
    "carrier": {"space": "local", "position": WRAPPING},
}


@pytest.mark.parametrize("fields", JUMPS.values(), ids=JUMPS)
def test_it_does_not_cross_a_jump(fields):
    sim = bullet(**fields)
    sim.advance(0.48)
    for _ in range(25):
        sim.advance(0.007)
        row = cover(sim)[50]
        assert not row[30:160].any()
    assert row[3:14] == approx(1)
    assert row[187:197] == approx(1)


def test_nor_the_restart_of_a_loop():
    effect = {"loop": True, "duration": 1}
    fields = {"burst": m.Burst(1, at=0.5), "lifetime": 0.9, "position": "vec(200 * t, 50)"}
    sim = bullet(effect=effect, space="local", **fields)
    sim.advance(1.1)
    row = cover(sim)[50]
    assert not row[30:150].any()
    assert row[[10, 180]] == approx(1)


@pytest.mark.parametrize("rider", ["carried", "stuck"])
def test_nor_a_teleport(rider):
    fields = {"space": "local", "object": "raft", "shape": m.Point()}
    if rider == "stuck":
        fields = {"position": (20, 50), "velocity": (300, 0), "collide": m.Stick()}
    raft = m.Object(m.Rect(4), (30, 50), visible=False)
    sim = bullet(effect={"objects": {"raft": raft}}, **fields)
    sim.move("raft", (30, 50))
    sim.advance(0.1)
    sim.move("raft", (50, 50))
    sim.advance(0.1)
    sim.move("raft", (170, 50), teleport=True)
    for _ in range(6):
        sim.advance(0.007)
        row = cover(sim)[50]
        assert not row[60:160].any()
        assert row[40] == approx(1)


def test_children_are_not_shed_along_a_jump():
    rules = [JUMPS["rule"]["rules"], m.Rule(emit="smoke", rate=600)]
    parent = m.Emitter(burst=1, lifetime=9, rules=rules, **FLYING)
    sim = m.Simulation(m.Effect({"a": parent, "smoke": m.Emitter(lifetime=9)}, canvas=(200, 100)))
    sim.advance(0.7)
    assert np.abs(sim["smoke"].position[:, 0] - 85).min() > 60


@pytest.mark.parametrize("seconds", [2, 20])
def test_a_long_one_keeps_to_its_curve(seconds):
    orbit = m.Rule(set={"position": "a = 4 * pi * age; vec(100, 50) + 40 * vec(cos(a), sin(a))"})
    sim = bullet(LOOK.replace(seconds=seconds, size=2), position=(140, 50), rules=orbit)
    sim.advance(seconds + 0.5)
    y, x = np.nonzero(cover(sim) > 0.4)
    assert len(x) > 450
    # Its half width, half a pixel of edge that many laps build up, and the sag of a piece.
    assert np.hypot(x - 99.5, y - 49.5) == approx(40, abs=1 + 0.5 + 0.1)


@pytest.mark.parametrize("seconds", [0.2, 0.21])
@pytest.mark.parametrize(
    "mover",
    [
        {"velocity": (300, 0)},
        {"rules": m.Rule(set={"position": "vec(300 * age, 50)"})},
        {"space": "local", "position": "vec(300 * t, 50)"},
    ],
    ids=["flying", "ruled", "carried"],
)
def test_its_length_is_the_same_between_steps(mover, seconds):
    sim = bullet(LOOK.replace(seconds=seconds), **{"position": (0, 50)} | mover)
    sim.advance(0.4)
    for _ in range(9):
        assert cover(sim)[50].sum() == approx(300 * seconds + 4, abs=0.4)
        sim.advance(0.004)


def test_a_carried_one_starts_at_its_birthplace():
    sim = bullet(burst=m.Burst(1, at=0.115), space="local", position="vec(600 * t, 50)")
    sim.advance(0.2)
    assert np.flatnonzero(cover(sim)[50] > 0.5)[0] == approx(69, abs=2)


def test_a_long_one_goes_on_from_a_checkpoint_of_the_first_release():
    """It holds a trail of 1.2 s behind a carried particle at x = 10 + 100 t, at t = 1.425."""
    sim = m.Simulation.restore(Path(__file__).parents[1] / "fixtures/format1_long_trail.motes")
    for head in (152.5, 172.5):
        row = cover(sim)[50]
        assert row[round(head) - 119 : round(head)] == approx(1)
        assert row.sum() == approx(124, abs=1)
        sim.advance(0.2)


def test_trails_are_cut_alike_however_many_dead_rows_linger():
    def picture(burst):
        curling = m.Emitter(
            burst=burst,
            position=(48, 36),
            lifetime="where(index < 100, 9, 0.1)",
            speed=100,
            spread=180,
            forces=m.Turbulence(9000, size=10),
            look=m.Trail(seconds=0.2, size=2),
        )
        sim = m.Simulation(m.Effect(curling, canvas=(96, 72)))
        sim.advance(0.3)
        assert len(sim) == 100
        return m.Renderer((96, 72)).draw(sim)

    assert np.array_equal(picture(100), picture(6000))
