"""Files of format 1, which every later version must open. Never make them again.

format1.motes is format1.toml after `played`. format1.json holds its particles as they were then,
and half a second later. The preset's emitter is left out, since presets may be retuned.
format1_additions holds the same three files for the fields that the second release added.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import motes as m

FIXTURES = Path(__file__).with_name("fixtures")
ADDITIONS = FIXTURES / "format1_additions"
RECORDED = json.loads((FIXTURES / "format1.json").read_text("utf-8"))


def played():
    """The effect under every kind of live input, stopped between two steps and amid a sweep."""
    sim = m.Simulation(m.load(FIXTURES / "format1.toml"), seed=3, params={"power": 5})
    sim.move("wand", (0, 1.5, 0))
    sim.advance(0.45)
    sim.params["tint"] = (0.2, 0.4, 1)
    sim.pointer, sim.pressed = (1, 2, 0), True
    sim.click()
    sim.reshape("wand", m.Sphere(0.1))
    sim.emit("rockets", 2, position=(0.5, 1, 0), heat=[2, 3])
    sim.stop("haze")
    sim.move("wand", (0.3, 1.4, 0), (0, 0, 15))
    sim.advance(0.3)
    return sim


def restored():
    return m.Simulation.restore(FIXTURES / "format1.motes")


def assert_as_recorded(sim, moment, recorded=RECORDED):
    for emitter, arrays in recorded[moment].items():
        for name, values in arrays.items():
            found = sim[emitter][name].ravel().tolist()
            assert found == approx(values, abs=2e-3), f"{emitter}.{name} {moment}"


@pytest.mark.parametrize("opened", [played, restored])
def test_it_holds_the_recorded_particles_and_goes_on_as_it_did(opened):
    sim = opened()
    assert (sim.time, sim.pointer, sim.pressed) == (0.75, (1, 2, 0), True)
    assert sim.params == {"power": 5, "breeze": (0.5, 0, 0), "tint": (0.2, 0.4, 1)}
    assert_as_recorded(sim, "saved")
    sim.advance(0.5)
    assert_as_recorded(sim, "later")


def test_the_checkpoint_holds_the_effect_and_draws_its_trails():
    sim, twin = restored(), played()
    assert sim.effect == twin.effect
    pictures = [m.Renderer((96, 54)).draw(each).astype(int) for each in (sim, twin)]
    assert pictures[0][..., :3].max() > 200
    assert pictures[0] == approx(pictures[1], abs=8)


def test_names_that_came_to_have_a_meaning_keep_the_users_own(tmp_path):
    file = FIXTURES / "format1_names.toml"
    fresh = m.Simulation(m.load(file))
    fresh.emit("events", 1, scale=5)
    fresh.params["gas"] = 0.25
    for sim in (fresh, m.Simulation.restore(file.with_suffix(".motes"))):
        sim.advance(0.5)
        assert sorted(sim["events"].position.tolist()) == approx(
            np.array([[2, 0.125, 3.5], [2.5, 0.25, 3.5]])
        )
    with np.load(m.export(file, tmp_path / "a.npz", time=1, set={"audio": 3, "gas": 1})) as arrays:
        assert arrays["events.position"][0] == approx([6, 1, 7])


def played_with_additions():
    sim = m.Simulation(m.load(ADDITIONS / "effect.toml"))
    sim.advance(0.3)
    sim.move("coins", scale=(1, 2, 1))
    sim.move("stars", scale=(1, 1, -1))
    sim.emit("stars", 2, position=(0, 2, 0))
    sim.advance(0.25)
    return sim


@pytest.mark.parametrize("is_restored", [False, True])
def test_the_added_fields_open_whole(is_restored):
    recorded = json.loads((ADDITIONS / "recorded.json").read_text("utf-8"))
    saved = m.Simulation.restore(ADDITIONS / "saved.motes")
    sim = saved if is_restored else played_with_additions()
    assert sim.effect == saved.effect
    assert sim.params["drift"] == approx(np.sin(0.55), abs=0.02)
    assert [event.time for event in sim.events()] == approx(np.arange(7) / 12, abs=1e-5)
    assert_as_recorded(sim, "saved", recorded)
    sim.advance(0.5)
    assert_as_recorded(sim, "later", recorded)


def test_the_checkpoint_holds_its_gas():
    sim = m.Simulation.restore(ADDITIONS / "saved.motes")
    light = m.Renderer((96, 54), transparent=True).draw_linear(sim, only=["fire"])
    assert light[..., 0].max() > 0.5
