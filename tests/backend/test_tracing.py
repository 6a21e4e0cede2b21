"""Traced entry points compute what NumPy does, for any target, and outlive the cache."""

import gc
from typing import Annotated

import llvmlite.binding as llvm
import numpy as np

from motes.backend import code_cache, jit, targets
from motes.backend.blocks import Struct, address_of, struct
from motes.backend.code import Code
from motes.backend.ir import F32, Effort, Module
from motes.backend.tracing import TracedVariable, loaded, select, traced


@struct
class Rows(Struct):
    numbers: Annotated[np.ndarray, np.float32, (-1, 4)]
    floor: float
    callee: Code | None = None


@traced
def mirror(t, gain):
    """Reverses and scales rows, zeroes what is under the floor, and counts the rows left whole."""
    given, whole = t.arguments(Rows), TracedVariable(t.i64(0))
    with t.range(t.start, t.stop) as row:
        scaled = given.numbers.load_vector(4 * row, 4).shuffle([3, 2, 1, 0]) * gain
        is_low = scaled < given.floor.cast(F32)
        given.numbers[4 * row] = select(is_low, 0, scaled)
        with t.if_then((~is_low).all()):
            whole.set(whole.get() + 1)
    return whole.get()


@traced
def relay(t):
    return t.call(t.arguments(Rows).callee, t.block, t.start, t.stop)


def test_a_traced_loop_matches_numpy_within_its_range():
    numbers = np.random.default_rng(0).uniform(0, 1, (20, 4)).astype(np.float32)
    expected, scaled = numbers.copy(), numbers[3:17, ::-1] * 2
    expected[3:17] = np.where(scaled < 0.5, 0, scaled)
    rows = Rows(numbers=numbers, floor=0.5)
    assert mirror(2).load()(address_of(rows), 3, 17) == (scaled >= 0.5).all(axis=1).sum()
    assert np.array_equal(numbers, expected)


def test_a_struct_keeps_the_code_that_it_points_to(monkeypatch):
    monkeypatch.setattr(code_cache, "_kept", code_cache.OrderedDict())
    rows = Rows(numbers=np.ones((2, 4), np.float32), floor=0.0, callee=loaded(mirror(3)))
    entry = relay().load()
    code_cache._kept.clear()
    gc.collect()
    assert entry(address_of(rows), 0, 2) == 2
    assert (rows.numbers == 3).all()


def test_the_target_is_a_parameter():
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    source, context = Module(targets.WASM), llvm.create_context()
    mirror(2).write_into(source, "mirror")
    relay().write_into(source, "relay")
    module, machine = jit.prepared(str(source), targets.WASM, Effort.FULL, context)
    assert machine.emit_object(module).startswith(b"\0asm")
