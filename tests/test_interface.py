"""The public interface, typed as someone would who has not read the source."""

import copy
import pickle
import subprocess
import sys
from math import inf
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from support.running import after, lone, same_state

import motes as m

NAMES = {name: getattr(m, name) for name in m.__all__}
CORNERS = [(-1, -1, -1), (1, 1, 1)]
DESCRIPTIONS = [
    m.preset("fire"),
    m.preset("fire", scale=2, position=(1, 0, 0), shape=None),
    m.Emitter(lifetime=inf, look=None, burst=m.Burst(5, [0, "t"], 2), speed=lambda t: np.sin(t)),
    m.Effect(m.preset("smoke"), params={"tint": "red", "power": m.Param(1, 0, 2)}, canvas=(8, 8)),
    m.Curve([m.Range(0, 1), m.Choice([1, 2], [3, 1])], [0, 0.5], "age", "step"),
    m.Tiles(np.eye(40, dtype=bool), 32),
    m.Mesh(vertices=np.linspace(0, 1, 1800).reshape(-1, 3), faces=np.arange(600).reshape(-1, 3)),
    m.Field(np.full((2, 2, 2, 3), 0.1), CORNERS, 2),
    m.Implicit(lambda position: m.math.length(position) - 1, CORNERS),
    m.Sprite(texture=Path("sparks.png"), frames=(2, 1)),
    m.Rule("dying", {"mass": 2}, False, "sparks", 3),
    m.Film(m.Gradient(["red", (0, 0, 1)])),
]


@pytest.mark.parametrize("description", DESCRIPTIONS, ids=lambda each: type(each).__name__)
def test_a_description_prints_as_its_code_and_pickles_by_value(description):
    copies = eval(repr(description), dict(NAMES)), pickle.loads(pickle.dumps(description))
    assert {description, description.replace(), *copies} == {description}


def test_an_effect_pickles_the_same_after_it_has_run():
    effect = m.Effect(m.Emitter(burst=1), canvas=(8, 8))
    size = len(pickle.dumps(effect))
    m.Renderer((8, 8)).draw(m.Simulation(effect))
    assert len(pickle.dumps(effect)) == size


def test_numpy_values_and_tuples_equal_numbers_and_lists():
    typed = m.Emitter(rate=3, speed=0.1, position=[1, 2, 3], burst=4, capacity=5)
    computed = m.Emitter(
        rate=np.int64(3),
        speed=np.float32(0.1),
        position=np.arange(1, 4),
        burst=np.int32(4),
        capacity=np.int64(5),
    )
    assert typed == computed == typed.replace(position=(1.0, 2.0, 3.0))
    assert len(m.Simulation(m.Effect(typed), np.int64(1), threads=np.int64(2))) == 5


def test_none_is_an_empty_list():
    assert m.Emitter(forces=None, collide=None, rules=None, look=None) == m.Emitter(look=[])


def test_a_lone_emitter_stands_for_an_effect(tmp_path):
    emitter = m.Emitter(burst=1)
    m.pygame.prepare(emitter)
    assert m.render(emitter, tmp_path / "one.png", time=0, size=(8, 8)).is_file()


def test_times_of_birth_take_formulas(tmp_path):
    steady = m.Emitter(rate=100, start="delay", stop="delay + 0.1", lifetime=inf)
    burst = m.Burst(1, at=["delay / 2"], every="2 * delay")
    effect = m.Effect(
        {"steady": steady, "bursts": m.Emitter(burst=burst, lifetime=inf)}, params={"delay": 9}
    )
    sim = m.Simulation(effect, params={"delay": 0.25})
    sim.advance(0.3)
    sim.save(tmp_path / "half.motes")
    restored = m.Simulation.restore(tmp_path / "half.motes")
    assert 1 - after(sim, 0.7, emitter="steady").age == approx(0.25 + np.arange(10) / 100)
    assert 1 - sim["bursts"].age == approx([0.125, 0.625])
    restored.advance(0.7)
    assert same_state(sim, restored)

    sim.params["delay"] = 0.5
    sim.seek(0.9)
    assert 0.9 - sim["steady"].age[0] == approx(0.5)


def test_a_random_start_is_drawn_once_for_each_seed():
    sims = [lone(burst=3, start=m.Range(0.2, 0.4), seed=seed) for seed in range(5)]
    ages = [after(sim, 0.5).age for sim in sims]
    assert all(len(each) == 3 and 0.1 <= each[0] == each[2] <= 0.3 for each in ages)
    assert len({each[0] for each in ages}) == 5


def test_a_repeat_that_works_out_as_zero_does_not_hang():
    assert len(after(lone(burst=m.Burst(1, every="gap"), params={"gap": 0}), 0.0105)) == 11


def test_in_asks_for_a_name():
    sim = lone(burst=1, attributes={"heat": 1})
    assert ("particles" in sim, "smoke" in sim) == (True, False)
    assert ("heat" in sim["particles"], "cold" in sim["particles"]) == (True, False)
    for each in (sim, sim["particles"]):
        with pytest.raises(TypeError, match="not iterable"):
            list(each)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickle.dumps])
def test_a_simulation_is_copied_only_through_a_checkpoint(duplicate):
    with pytest.raises(TypeError, match=r"Use sim\.save"):
        duplicate(after_a_step())


def after_a_step():
    sim = lone(burst=1, velocity=(1, 0, 0), params={"tint": "red"})
    sim.advance(0.1)
    return sim


def test_emit_takes_a_lone_zero_as_a_vector():
    sim = after_a_step()
    sim.emit("particles", 2, velocity=0)
    assert sim["particles"].velocity[:, 0].tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda sim: sim.params.update(tint=(255, 128, 0)), 'params.tint: .*Write "#ff8000"'),
        (lambda sim: m.Simulation(sim.effect, params=[1]), "params: must be a dict"),
        (lambda sim: sim.emit("particles", attributes=3), "attributes: must be a dict"),
        (lambda sim: m.pygame.draw(sim, None, only=3), "only: there is no emitter"),
        (lambda sim: sim.advance(10**400), "seconds: must be a number from 0 up"),
        (lambda sim: m.load(sim), "not <Simulation"),
        (lambda _: m.Sprite(texture=np.zeros((4, 4, 4))), r"not an array of shape \(4, 4, 4\)"),
    ],
)
def test_a_mistaken_argument_is_named(mistake, message):
    with pytest.raises(m.EffectError, match=message):
        mistake(after_a_step())


@pytest.mark.parametrize("start", ["import motes", "import motes.pygame, motes.math"])
def test_the_modules_are_there_after_either_import(start):
    code = f"{start}; motes.pygame.draw, motes.math.sin; import sys; print('pygame' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
