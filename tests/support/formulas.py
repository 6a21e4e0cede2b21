"""Evaluates formulas on arrays, and makes up random ones."""

import numpy as np
from hypothesis import strategies as st

from motes.backend.graphs.kernel import Kernel
from motes.backend.uniforms import UniformBlock, Uniforms
from motes.formula.graph import column, lane, uniform
from motes.formula.program import Program
from motes.formula.scope import BoundField, Scope, constant_scope
from motes.formula.vectors import named_parts


def program_of(text, names):
    variables = {**constant_scope(3).variables, "t": uniform("t", grows=True)}
    p = Scope(3, variables | {name: column(name) for name in names}, "here", key=lane())
    return Program(named_parts("=", p(BoundField(text, "field", stream="field"))))


def computed(text, t=0.0, backend="native", threads=1, **columns):
    """The formula's value for each row of the columns: (rows,) or (rows, parts)."""
    columns = {
        name: np.asarray(x, np.float32).copy() for name, x in (columns or {"x": [0]}).items()
    }
    program, count = program_of(text, columns), len(next(iter(columns.values())))
    results = {name: np.empty(count, np.float32) for name in program.stores}
    uniforms = Uniforms(UniformBlock.holding({"t": t, "seed": 0, "step": 0, "cycle_step": 0}))
    kernel = Kernel(program, uniforms, backend)
    kernel.bind(columns | results)
    kernel.run(0, count, threads)
    return results["="] if "=" in results else np.stack(list(results.values()), axis=1)


def same_bits(a, b):
    """Every NaN counts as the same, since processors differ in which they make."""
    a, b = (np.where(np.isnan(x), np.float32("nan"), x).view(np.uint32) for x in (a, b))
    return np.array_equal(a, b)


_PATTERNS = [
    *(f"({{}} {sign} {{}})" for sign in ("+", "-", "*", "/", "%", "//", "**", "<", ">=", "==")),
    *(
        f"{name}({{}})"
        for name in [
            "sin",
            "cos",
            "tan",
            "sqrt",
            "exp",
            "log",
            "abs",
            "sign",
            "floor",
            "fract",
            "noise",
        ]
    ),
    *(f"{name}({{}}, {{}})" for name in ("min", "max", "atan2", "random", "noise")),
    *(f"{name}({{}}, {{}}, {{}})" for name in ("clamp", "mix", "smoothstep", "where")),
    *("(-{})", "(not {})", "({} and {})", "length(vec({}, {}))", "normalize(vec({}, {}, {})).y"),
    *("curl(vec({}, {})).x", "blackbody({}).y", "hsv({}, {}, 1).z", "({} + gaussian(fresh=True))"),
]


def random_formulas(variables):
    numbers = st.sampled_from(["0", "1", "2", "0.5", "3.7", "1e-20", "1e9"])

    def combined(inner):
        parts = st.tuples(st.sampled_from(_PATTERNS), inner, inner, inner)
        return parts.map(lambda x: x[0].format(*x[1:]))

    leaves = st.sampled_from(variables)
    return combined(st.recursive(leaves | leaves | numbers, combined, max_leaves=8))
