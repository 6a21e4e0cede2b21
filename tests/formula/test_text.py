import inspect
import math
import time

import numpy as np
import pytest
from support.formulas import computed, same_bits

import motes as m
from motes.formula.parser import FUNCTIONS, names_in, parse
from motes.formula.tracing import trace


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('__import__("os")', "not a function"),
        ("t.__class__", "only .x, .y and .z"),
        ("parent.__class__", "only .x, .y and .z"),
        ("import os; 1", "may only assign"),
        ("(lambda: 1)()", "not a function"),
        ("[x for x in t]", "may hold only"),
        ("f'{t}'", "may hold only"),
        ("t ^ 2", r'"\*\*"'),
        ("up[1]", r"\.x, \.y or \.z"),
        ("sine(t)", 'Did you mean "sin"'),
        ("np.sin(t)", "nothing in front"),
        ("2 * (t", "cannot be read at character"),
        ("a = 1", "must end with a value"),
        ("", "empty"),
        ("t\0", "cannot be read|not text"),
        ("1e400", "limit"),
        ("9**9**9**9", "limit"),
        ("1 / 0", "not a number"),
        ("sqrt(-1)", "not a number"),
        ("(" * 4000 + "1" + ")" * 4000, "limit of 100 levels"),
        ("(" * 10_000 + "1" + ")" * 10_000, "limit of 10,000 characters"),
        ("-" * 9000 + "1", "limit of 100 levels"),
        ("+".join("t" * 4000), "limit of 100 levels"),
        ("mix(1, 2)", r"mix\(a, b, share\)"),
        ("t.x", "is a number"),
        ("up + vec(1, 2)", "3 numbers and a vector of 2"),
        ("vec(1, 2).z", 'no "z"'),
        ("vec(up, 1)", "2 or 3 numbers"),
        ("up > 1", "a number is needed"),
        ("random(fresh=x)", "True or False"),
        ("age", '"age" is not known here'),
        ("metre", 'Did you mean "meter"'),
    ],
    ids=lambda text: text[:20],
)
def test_bad_text_is_refused_quickly_and_by_cause(text, message):
    began = time.monotonic()
    with pytest.raises(m.EffectError, match=message):
        computed(text)
    assert time.monotonic() - began < 5


def test_text_may_span_indented_lines():
    assert computed("\r\n  a = 2  # two\r\n  a * a\r\n")[0] == 4


def test_a_no_break_space_is_a_space():
    assert computed("2\xa0*\u20093")[0] == 6


def test_names_leave_out_functions_and_assignments():
    assert names_in("d = position - d; sin(d.x) * power") == {"position", "d", "power"}


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: x - (y - 1) - (-2) ** 2,
        lambda x, y: -(x**2) + (-x) ** 2 + 2 ** (y**2) / (x * y),
        lambda x, y: (x**2) ** 0.5 + x % 0.3 * (y // 0.1),
        lambda x, y: np.where((x > 0) & ~(y > 0.5) | (x < -0.5), np.sin(x), np.maximum(x, y)),
        lambda x, y: np.clip(4 * x, a_min=-2, a_max=3) + np.clip(x, None, y),
        lambda x, y: np.float32(2) * np.clip(x, 0, 0.5) + np.arctan2(y, x) + abs(x) + np.square(y),
        lambda x, y, k=3: k * x + y,
        lambda x, y: sum(x * y**n / (n + 1) for n in range(150)),
    ],
)
def test_a_traced_function_computes_what_python_does(function):
    x, y = np.random.default_rng(2).uniform((-1, 0.1), (1, 0.9), (200, 2)).astype(np.float32).T
    np.testing.assert_allclose(computed(trace(function), x=x, y=y), function(x, y), 1e-4, 1e-5)


def test_a_draw_that_python_uses_twice_stays_one_draw():
    def cancelled():
        draw = m.math.random()
        return draw - draw

    rows = np.zeros(50)
    assert not computed(trace(cancelled), x=rows).any()
    assert computed(trace(lambda: m.math.random() - m.math.random()), x=rows).all()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda t: math.sin(t), r"m\.math\.sin"),
        (lambda t: 1 if t > 0 else 2, r"m\.math\.where"),
        (lambda t: max(t, 1), r"m\.math\.max"),
        (lambda t: np.tanh(t), "np.tanh cannot"),
        (lambda position: np.max(position), "np.max cannot"),
        (lambda position: np.add.reduce(position), "np.add.reduce cannot"),
        (lambda position: np.linalg.norm(position, ord=1), 'cannot take "ord"'),
        (lambda t: None, "not None"),
        (lambda t: t.length, "has .x, .y and .z"),
    ],
)
def test_python_that_cannot_be_traced_gets_the_spelling_that_works(function, message):
    with pytest.raises(m.EffectError, match=message):
        trace(function)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_is_the_same_in_text_and_in_motes_math(name):
    function = getattr(m.math, name)
    needed = [p for p in inspect.signature(function).parameters.values() if p.default is p.empty]
    count = 2 if name == "vec" else sum(p.kind is not p.VAR_POSITIONAL for p in needed)
    is_of_vectors = name in ("cross", "curl")
    text = f"{name}({', '.join(['vec(x, 1, 2)' if is_of_vectors else 'x'] * count)})"
    traced = trace(lambda x: function(*[m.math.vec(x, 1, 2) if is_of_vectors else x] * count))
    parse(traced)
    assert same_bits(computed(traced, x=[0.3, 2]), computed(text, x=[0.3, 2]))


def test_a_formula_may_be_endless_at_one_value_of_a_variable():
    flare = m.Sprite(mask="0.1 / length(uv)", size=8)
    sim = m.Simulation(m.Effect(m.Emitter(burst=1, position=(8, 8), look=flare), canvas=(16, 16)))
    assert m.Renderer((16, 16)).draw(sim)[7, 7, 0] > 100
