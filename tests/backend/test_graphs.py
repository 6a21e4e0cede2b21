from collections import OrderedDict

import numpy as np
import pytest
from hypothesis import assume, given, settings
from support.formulas import computed, program_of, random_formulas, same_bits

import motes as m
from motes.backend import code_cache, jit, targets
from motes.backend.compaction import compact
from motes.backend.functions.entries import bound
from motes.backend.graphs.kernel import Kernel
from motes.backend.uniforms import UniformBlock, Uniforms
from motes.formula.graph import column, lane, literal, lookup, uniform
from motes.formula.library import exp, noise, sin
from motes.formula.operations import BOOL, UINT
from motes.formula.program import Program

EXTREMES = np.array(
    [
        0,
        -0.0,
        1,
        -1,
        0.5,
        -2.5,
        1e-45,
        1e-38,
        3.4e38,
        -3.4e38,
        2**31,
        2**32,
        np.inf,
        -np.inf,
        np.nan,
    ],
    np.float32,
)
ORDINARY = np.random.default_rng(3).normal(0, 4, (2, 200)).astype(np.float32)
X, Y = np.c_[np.reshape(np.meshgrid(EXTREMES, EXTREMES), (2, -1)), ORDINARY]
GUARD = 64


@pytest.fixture(params=["this machine", "8 lanes and no rounding instruction"])
def processor(request, monkeypatch):
    if request.param != "this machine":
        other = targets.host()._replace(lanes=8, can_round=False)
        monkeypatch.setattr(targets, "host", lambda: other)
        monkeypatch.setattr(code_cache, "_kept", OrderedDict())


@settings(max_examples=120)
@given(random_formulas(["x", "y", "t"]))
def test_the_back_ends_agree_bit_for_bit(text):
    try:
        oracle = computed(text, 1234.567, "numpy", x=X, y=Y)
    except m.EffectError:
        assume(False)
    assert same_bits(computed(text, 1234.567, x=X, y=Y), oracle)


@pytest.mark.parametrize("text", ["floor(x) + floor(t * y)", "sin(x)", "exp(x + t)", "noise(x, y)"])
def test_they_agree_on_other_processors(text, processor):
    assert same_bits(computed(text, 2.5, x=X, y=Y), computed(text, 2.5, "numpy", x=X, y=Y))


def test_threads_change_no_bit():
    x = np.linspace(-50, 50, 300_007)
    alone, shared = (computed("curl(vec(x, random()))", threads=n, x=x) for n in (1, 5))
    assert same_bits(alone, shared)


def guarded(values, band):
    """The values between guard bands, and the whole with its bands."""
    whole = np.concatenate(
        [np.full(GUARD, band, values.dtype), values, np.full(GUARD, band, values.dtype)]
    )
    return whole[GUARD:-GUARD], whole


@pytest.mark.parametrize("start", [0, 3])
def test_a_kernel_stays_between_guard_bands_at_every_length(start, processor):
    x, flag = column("x"), column("flag", BOOL)
    stores = {"x": x + 1, "looked": lookup("table", x), "whole": x.as_uint() + lane(), "odd": ~flag}
    program = Program(stores, flag | (x > 0), {"sparse": lookup("table", column("bits", UINT))})
    for length in range(34):
        outcomes = []
        for backend in ("native", "numpy"):
            values = np.resize(EXTREMES, start + length)
            inputs = {"x": values, "flag": values < 0, "bits": values.view(np.uint32)}
            outputs = {
                name: np.zeros(len(values), dtype) for name, dtype in program.outputs().items()
            }
            arrays = {n: guarded(a, 77) for n, a in (outputs | inputs).items()}
            arrays["table"] = guarded(np.array([5, 6, 7], np.float32), 77)
            kernel = Kernel(program, Uniforms(), backend)
            kernel.bind({name: inner for name, (inner, _) in arrays.items()})
            tally = kernel.run(start, start + length)
            assert tally == np.count_nonzero(abs(values[start:]) > 0)
            assert set(arrays["looked"][0][start:]) <= {5, 6, 7}
            for _, whole in arrays.values():
                assert (np.r_[whole[:GUARD], whole[-GUARD:]] == whole.dtype.type(77)).all()
            outcomes.append([whole for _, whole in arrays.values()])
        for native, oracle in zip(*outcomes, strict=True):
            np.testing.assert_array_equal(native, oracle)


@pytest.mark.parametrize("share", [0.0, 0.03, 0.6, 1.0])
def test_long_sparse_work_gives_the_same_rows_at_every_length(share, processor):
    x, y = column("x"), column("y")
    slow = sin(x) + exp(y) + noise(x) + lane()
    program = Program(
        {"x": x + 1, "doubled": 2 * x}, x < literal(share + 1e-9), {"y": slow, "x": -x}
    )
    for length in (*range(34), 5000):
        outcomes = []
        for backend in ("native", "numpy"):
            values = np.random.default_rng(length).random((3, length + 2), np.float32)
            arrays = {n: guarded(a, 77) for n, a in zip(("x", "y", "doubled"), values, strict=True)}
            kernel = Kernel(program, Uniforms(), backend)
            kernel.bind({name: inner for name, (inner, _) in arrays.items()})
            outcomes.append([kernel.run(2, 2 + length), *(whole for _, whole in arrays.values())])
        for native, oracle in zip(*outcomes, strict=True):
            np.testing.assert_array_equal(native, oracle)


@pytest.mark.parametrize("backend", ["native", "numpy"])
def test_listed_rows_are_written_side_by_side_at_every_length(backend, processor):
    x = column("x")
    program = Program({"x": -x}, x < 0.9, {"row": lane(), "was": x}, append=x > 0.2)
    kernel = Kernel(program, Uniforms(), backend)
    for length in (*range(34), 9000):
        values = np.random.default_rng(length).random(length + 2, np.float32)
        rows = 2 + np.flatnonzero((values[2:] < np.float32(0.9)) & (values[2:] > np.float32(0.2)))
        blank = np.full(length + 2, 77, np.uint32)
        arrays = {"x": guarded(values, 77), "row": guarded(blank, 77), "was": guarded(values, 77)}
        kernel.bind({name: inner for name, (inner, _) in arrays.items()})
        assert kernel.run(2, 2 + length) == len(rows)
        blank[2 : 2 + len(rows)] = rows
        np.testing.assert_array_equal(arrays["row"][1], guarded(blank, 77)[1])
        np.testing.assert_array_equal(arrays["was"][0][2 : 2 + len(rows)], values[rows])


def test_a_kernel_reads_nothing_past_the_end_of_readable_memory(processor):
    mmap, ctypes = pytest.importorskip("mmap"), pytest.importorskip("ctypes")
    if not hasattr(mmap, "PROT_READ"):
        pytest.skip("needs mprotect")
    pages = np.frombuffer(mmap.mmap(-1, 3 * mmap.PAGESIZE), np.float32).reshape(3, -1)
    for page in pages[::2]:
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(page.ctypes.data), mmap.PAGESIZE, 0) == 0
    kernel = Kernel(
        Program({"x": column("x") + lookup("table", column("x") * 1e9 - 5)}), Uniforms()
    )
    for length in range(1, 34):
        for rows in (pages[1, :length], pages[1, -length:]):
            pages[1] = 1
            kernel.bind({"x": rows, "table": pages[1, -40:-39] if length % 2 else rows[-1:]})
            kernel.run(0, length)
            assert (rows == 2).all()


@pytest.mark.parametrize("offsets", [(0, 1), (0, 1, 2), (1, 3), (0, 1, 2, 3, 4)])
@pytest.mark.parametrize("length", [1, 2, 3, 4, 5, 40])
def test_adjacent_lookups_stop_at_the_last_entry(offsets, length, processor):
    first = column("first", UINT)
    kernel = Kernel(Program({f"at{n}": lookup("table", first + n) for n in offsets}), Uniforms())
    table, _ = guarded(np.arange(length, dtype=np.float32), -1)
    # Each index fills whole vectors, and then they are mixed.
    firsts = np.array([*range(length + 2), 2**31, 2**32 - 1], np.uint32)
    firsts = np.concatenate([firsts.repeat(16), np.tile(firsts[: max(length - 4, 1)], 3), firsts])
    found = {f"at{n}": np.zeros(len(firsts), np.float32) for n in offsets}
    kernel.bind(found | {"first": firsts, "table": table})
    kernel.run(0, len(firsts))
    for n in offsets:
        assert np.array_equal(found[f"at{n}"], np.minimum(firsts + np.uint32(n), length - 1))


def test_rows_beyond_the_arrays_and_wrong_arrays_are_refused():
    kernel = Kernel(program_of("x + 1", ["x"]), Uniforms())
    with pytest.raises(IndexError, match="not bound"):
        kernel.run(0, 1)
    with pytest.raises(TypeError, match="float32"):
        kernel.bind({"x": np.zeros(4)})
    kernel.bind({"x": np.zeros(4, np.float32), "=": np.zeros(9, np.float32)})
    with pytest.raises(IndexError):
        kernel.run(0, 5)


def test_a_uniform_must_be_declared_and_only_once():
    block = UniformBlock(["gravity"])
    with pytest.raises(KeyError, match="gravty"):
        Kernel(Program({"x": uniform("gravty")}), Uniforms(block))
    with pytest.raises(KeyError, match="gravty"):
        block["gravty"] = 1
    with pytest.raises(ValueError, match="twice"):
        Uniforms(block).plus(UniformBlock(["gravity"]))


def test_a_changed_number_or_name_compiles_nothing():
    computed("2.5 * sin(3 * x) ** 2", x=[1])
    before = jit.compilations
    assert computed("7 * sin(0.1 * y) ** 2", y=[1])[0] == pytest.approx(7 * np.sin(0.1) ** 2)
    assert jit.compilations == before


@pytest.mark.parametrize("count", [5, 4096, 100_003])
def test_compaction_keeps_the_marked_rows_in_order(count, processor):
    rng, rows = np.random.default_rng(count), count + -count % 16
    block, keep = rng.integers(0, 2**32, (7, rows), np.uint32), rng.random(rows) < 0.6
    expected = block[:, :count][:, keep[:count]]
    bound(compact, block, keep, count)(0, len(block))
    assert np.array_equal(block[:, : expected.shape[1]], expected)
