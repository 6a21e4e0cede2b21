from pytest import approx, mark
from support.media import tone, write_sound
from support.running import after, lone

import motes as m
from motes.app.live.change_set import signature_of
from motes.engine.hot_reload import change_forces, hand_over


def test_changed_forces_act_on_the_particles_that_are_alive():
    sim = lone(burst=1, lifetime=9, forces=m.Gravity(2))
    sim.advance(1)
    first = sim.effect
    change_forces(
        sim, first.replace(emitters=first.emitters["particles"].replace(forces=m.Gravity(5)))
    )
    assert after(sim, 1).velocity[0, 1] == approx(-7, abs=1e-4)
    assert after(m.Simulation(first), 1).velocity[0, 1] == approx(-2, abs=1e-4)


@mark.parametrize("backend", ["native", "numpy"])
def test_a_changed_force_may_be_the_first_formula_to_read_the_sound(tmp_path, backend):
    audio = write_sound(tmp_path / "a.wav", tone(220, 3, 0.5))

    def falling(gravity):
        return m.Effect(m.Emitter(burst=1, lifetime=9, forces=m.Gravity(gravity)), audio=audio)

    sim = m.Simulation(falling(2), backend=backend)
    sim.advance(1)
    change_forces(sim, falling("where(sound.level > 0.1, 5, 0)"))
    assert after(sim, 1).velocity[0, 1] == approx(-7, abs=1e-4)


def drawn_as(look):
    return m.Effect(m.Emitter(rate=200, lifetime=2, forces=m.Gas(heat=2), look=look))


@mark.parametrize(
    ("old", "new", "starts_again"),
    [
        (m.Pyro(), m.Sprite(), True),
        (m.Sprite(), m.Pyro(), True),
        (m.Pyro(), m.Pyro(color="red"), False),
    ],
)
def test_air_starts_again_when_drawing_it_changes_its_grid(old, new, starts_again):
    old, new = drawn_as(old), drawn_as(new)
    sim = m.Simulation(old)
    sim.advance(0.3)
    assert hand_over(sim, m.Simulation(new)) != starts_again
    assert signature_of(new).changes_since(signature_of(old)).motion == starts_again
