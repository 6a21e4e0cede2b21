"""The manual's promises, on seeded random effects."""

import random

import numpy as np
import pytest
from support.random_effects import random_effect, seeds
from support.running import same_state

import motes as m
from motes.engine.checks import warnings_for
from motes.model.description import Description, fields_of, stated, walk

SEEDS = seeds(12)
END = 1.3125


def played(effect, seconds=END, **options):
    sim = m.Simulation(effect, **options)
    sim.advance(seconds)
    return sim


def look_alike(a, b):
    renderer = m.Renderer((96, 72))
    return np.array_equal(renderer.draw(a).copy(), renderer.draw(b))


def test_they_use_every_field():
    parts = [part for seed in range(400) for _, part in walk(random_effect(seed))]
    used = {(type(x), name) for x in parts if isinstance(x, Description) for name in stated(x)}
    classes = [x for x in (getattr(m, name) for name in m.__all__) if type(x) is type]
    classes = [cls for cls in classes if issubclass(cls, Description)]
    unused = [
        f"{cls.__name__}.{x}" for cls in classes for x in fields_of(cls) if (cls, x) not in used
    ]
    assert len(classes) > 50
    assert unused == ["Emitter.preset", "Pyro.size", "Script.function"]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_route_to_a_moment_gives_the_same_frame(seed, tmp_path):
    effect, draws = random_effect(seed), random.Random(seed)
    direct = played(effect, threads=1)
    assert all(len(direct[name]) for name in effect.emitters)
    assert all(np.isfinite(direct[name].position).all() for name in effect.emitters)
    assert same_state(played(effect, backend="numpy"), direct)
    effect.save(tmp_path / "effect.toml")
    assert m.load(tmp_path / "effect.toml") == effect

    sim, events, heard = m.Simulation(effect, threads=2), direct.events(), []
    while sim.time < END - 1e-9:
        sim.advance(min(draws.choice([1, 3, 7, 40]) / 256, END - sim.time))
        len(sim)
        heard += sim.events()
    assert same_state(sim, direct) and look_alike(sim, direct)
    assert heard == events

    played(effect, cut := draws.randrange(1, 300) / 256).save(tmp_path / "cut.motes")
    sim = m.Simulation.restore(tmp_path / "cut.motes")
    sim.advance(END - cut)
    assert sim.effect == effect and sim.events() == events
    assert same_state(sim, direct) and look_alike(sim, direct)

    sim.seek(0.3)
    sim.seek(END)
    assert same_state(sim, direct, ids=False)

    sim.seek(END + 6)
    for _ in range(12):
        direct.advance(0.5)
    assert same_state(sim, direct, ids=False) and look_alike(sim, direct)


@pytest.mark.parametrize("seed", [seed for seed in SEEDS if random_effect(seed).loop])
def test_a_loop_closes(seed):
    effect = random_effect(seed)
    start, end = m.Simulation(effect), played(effect, effect.duration)
    assert warnings_for(effect) == [] and len(start)
    assert same_state(start, end, ids=False) and look_alike(start, end)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_reading_or_saving_between_inputs_changes_nothing(seed, tmp_path):
    effect = random_effect(seed)

    def steered(between):
        sim, draws = m.Simulation(effect), random.Random(seed)
        for _ in range(10):
            sim.advance(draws.choice([3, 8, 13, 32]) / 256)
            sim, name = between(sim), draws.choice(list(effect.emitters))
            place = [draws.uniform(0, 2) * effect.meter for _ in range(effect.dimensions)]
            match draws.randrange(6):
                case 0:
                    sim.emit(name, 5, position=place)
                case 1:
                    sim.move(draws.choice([name, *effect.objects]), place)
                case 2:
                    draws.choice([sim.start, sim.stop])(name)
                case 3:
                    sim.params["knob"] = draws.uniform(0.7, 1.2)
                case 4:
                    scale = [draws.choice([-1, 1.3]) for _ in place]
                    sim.move(draws.choice([name, *effect.objects]), scale=scale)
                case _:
                    sim.click()
            sim = between(sim)
        sim.emit("first", 5)
        sim.advance(0.05)
        return sim

    def read(sim):
        sim["first"]
        return sim

    def saved(sim):
        sim.save(tmp_path / "now.motes")
        return m.Simulation.restore(tmp_path / "now.motes")

    plain = steered(lambda sim: sim)
    assert len(plain)
    assert same_state(steered(read), plain) and same_state(steered(saved), plain)
