from pytest import approx
from support.running import after, lone

import motes as m
from motes.engine.hot_reload import change_forces


def test_changed_forces_act_on_the_particles_that_are_alive():
    sim = lone(burst=1, lifetime=9, forces=m.Gravity(2))
    sim.advance(1)
    first = sim.effect
    change_forces(
        sim, first.replace(emitters=first.emitters["particles"].replace(forces=m.Gravity(5)))
    )
    assert after(sim, 1).velocity[0, 1] == approx(-7, abs=1e-4)
    assert after(m.Simulation(first), 1).velocity[0, 1] == approx(-2, abs=1e-4)
