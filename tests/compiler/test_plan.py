"""`compile(effect)` is a pure function, and its plan is all that the runtime needs."""

import dataclasses
import gc
import pickle
import weakref
from collections.abc import Mapping

import numpy as np
import pytest
from support.running import busy_effect

import motes as m
from motes.compiler.compiler import compile
from motes.formula.graph import Node, uniform
from motes.formula.program import Program
from motes.model.description import Description
from motes.runtime.host import Runtime
from motes.runtime.linker import Linker
from motes.runtime.plan import GraphPlan

SCENES = ["fireworks", "hose", "dam-break"]


def leaves(part):
    """All that a plan holds, in order."""
    if isinstance(part, Program):
        yield part.structure, part.literal_bytes
    elif isinstance(part, np.ndarray):
        yield part.tobytes()
    elif dataclasses.is_dataclass(part) and not isinstance(part, Description):
        yield from leaves([getattr(part, field.name) for field in dataclasses.fields(part)])
    elif isinstance(part, Mapping):
        yield from leaves(list(part.items()))
    elif isinstance(part, tuple | list):
        for each in part:
            yield from leaves(each)
    elif not isinstance(part, Node):
        yield part


@pytest.mark.parametrize("name", SCENES)
def test_equal_effects_have_equal_plans_which_running_leaves_alone(name):
    effect = m.load(name)
    plan, other = compile(effect), compile(pickle.loads(pickle.dumps(effect)))
    assert plan is not other
    sim = m.Simulation(effect)
    sim.move(next(iter(effect.emitters)), [1.0] * effect.dimensions)
    sim.advance(0.11)
    assert list(leaves(plan)) == list(leaves(other))


@pytest.mark.parametrize("name", SCENES)
def test_a_plan_holds_no_description(name):
    assert not [part for part in leaves(compile(m.load(name))) if isinstance(part, Description)]


def test_a_plan_cannot_be_changed():
    emitter = compile(busy_effect()).emitters[0]
    with pytest.raises(dataclasses.FrozenInstanceError):
        emitter.capacity = 3
    with pytest.raises(TypeError):
        emitter.columns["extra"] = "float32"


def test_a_plan_runs_without_its_effect():
    effect = m.Effect(m.Emitter(rate=60, lifetime=9, forces=m.Gravity()))
    plan, gone = compile(effect), weakref.ref(effect)
    del effect
    gc.collect()
    assert gone() is None
    runtime = Runtime(
        plan, seed=0, threads=1, backend="native", run_script=None, collect_reports=None
    )
    for _ in range(30):
        runtime.step()
    assert runtime.live_count() == 30


def test_compiling_and_drawing_write_nothing_into_a_description():
    effect = busy_effect()
    things = [effect, *effect.emitters.values(), *effect.objects.values()]
    before = [dict(vars(thing)) for thing in things]
    sim = m.Simulation(effect)
    sim.advance(0.2)
    m.Renderer((32, 32)).draw(sim)
    assert [vars(thing) for thing in things] == before


def test_a_plain_fountain_has_the_lean_graph_that_makes_it_twice_as_quick():
    drops = m.Emitter(rate=9, forces=[m.Gravity(), m.Drag(0.3)], collide=m.Bounce())
    motion = compile(m.Effect(drops, objects={"floor": m.Object(m.Plane())})).emitters[0].motion
    assert motion.contacts is None
    assert motion.lean.program.work < 0.6 * motion.exact.program.work


def test_an_undeclared_uniform_is_an_error():
    linker = Linker(compile(busy_effect()), seed_bits=0, threads=1, backend="native")
    with pytest.raises(LookupError, match="tiem"):
        linker.launch(GraphPlan(Program({"lifetime": uniform("tiem")})), 0)
