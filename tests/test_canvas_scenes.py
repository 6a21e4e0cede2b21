"""Scenes on a canvas, against the numbers that define them."""

import numpy as np
import pytest

import motes as m


def test_cascade_fills_up_and_keeps_its_energy():
    sim = m.Simulation(m.load("cascade"))
    sim.advance(9.9)
    balls = sim["balls"]
    assert len(balls) == 50
    assert ((balls.position >= 0) & (balls.position <= 400)).all()
    speed_at_birth_squared = (balls.velocity**2).sum(axis=1) - 720 * (balls.position[:, 1] - 200)
    assert (np.abs(speed_at_birth_squared - 3600) < 3700).all()


@pytest.mark.parametrize("click", [None, (100, 50)])
def test_repel_keeps_the_push_of_the_last_click(click):
    sim = m.Simulation(m.load("repel"))
    sim.advance(0.5)
    away = sim["discs"].position - (click or (320, 240))
    assert len(away) == 100 and not sim["discs"].velocity.any()
    if click:
        sim.pointer = click
        sim.click()
    sim.seek(2)
    before = sim["discs"].velocity
    sim.advance(1)
    push = 360 * away / (away**2).sum(axis=1, keepdims=True)
    assert sim["discs"].velocity - before == pytest.approx(push, rel=1e-3, abs=1e-4)


def test_the_thruster_comes_to_the_pointer():
    sim = m.Simulation(m.load("thruster"))
    sim.pointer = (150, 400)
    sim.advance(2.5)
    assert np.hypot(*sim["ship"].position[0] - (150, 400)) < 60


def test_the_explosion_stays_inside_its_cell_and_ends_empty():
    effect = m.load("explosion")
    sim, renderer = m.Simulation(effect), m.Renderer((128, 128), transparent=True)
    for time in np.linspace(0.02, effect.duration, 20):
        sim.seek(time)
        alpha = renderer.draw(sim)[..., 3]
        assert max(alpha[[0, -1]].max(), alpha[:, [0, -1]].max()) <= 2
        assert time > 1 or alpha.max() > 200
    assert not alpha.any()
