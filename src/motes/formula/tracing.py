"""Turns a Python function into formula text, by calling it once with placeholders."""

import inspect
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from numbers import Real
from typing import NoReturn

import numpy as np

from motes.base.errors import EffectError
from motes.base.limits import FORMULA_LENGTH
from motes.formula.parser import DRAWS, FUNCTIONS, GROUPS, parse

_COMPARE, _OR, _AND, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(8)
_PRECEDENCE = {
    **dict.fromkeys(["<", "<=", ">", ">=", "==", "!="], _COMPARE),
    "|": _OR,
    "&": _AND,
    "+": _SUM,
    "-": _SUM,
    "**": _POWER,
    **dict.fromkeys(["*", "/", "//", "%"], _PRODUCT),
}
_NUMPY_NAMES = {
    "add": "+",
    "subtract": "-",
    "multiply": "*",
    "divide": "/",
    "floor_divide": "//",
    "remainder": "%",
    "power": "**",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
    "not_equal": "!=",
    "logical_and": "&",
    "logical_or": "|",
    "bitwise_and": "&",
    "bitwise_or": "|",
    "absolute": "abs",
    "fabs": "abs",
    "arctan2": "atan2",
    "minimum": "min",
    "maximum": "max",
    "norm": "length",
    "deg2rad": "radians",
    "rad2deg": "degrees",
}
_MAX_DEPTH = 30
"""A part that is nested deeper gets a name, so that a long loop stays under the limit of depth."""


def _infix(symbol: str, flipped: bool = False) -> Callable[["Expression", object], "Expression"]:
    return lambda a, b: _operation(symbol, *((b, a) if flipped else (a, b)))


class Expression:
    """A traced part of a formula.

    `pattern` has a `{}` for each operand. Each operand comes with the lowest precedence at which
    it needs no brackets.
    """

    def __init__(
        self, pattern: str, *operands: tuple["Expression", int], precedence: int = _ATOM
    ) -> None:
        self._pattern, self._operands, self._precedence = pattern, operands, precedence

    __add__, __radd__ = _infix("+"), _infix("+", True)
    __sub__, __rsub__ = _infix("-"), _infix("-", True)
    __mul__, __rmul__ = _infix("*"), _infix("*", True)
    __truediv__, __rtruediv__ = _infix("/"), _infix("/", True)
    __floordiv__, __rfloordiv__ = _infix("//"), _infix("//", True)
    __mod__, __rmod__ = _infix("%"), _infix("%", True)
    __pow__, __rpow__ = _infix("**"), _infix("**", True)
    __and__, __rand__ = _infix("&"), _infix("&", True)
    __or__, __ror__ = _infix("|"), _infix("|", True)
    __lt__, __le__, __gt__, __ge__ = _infix("<"), _infix("<="), _infix(">"), _infix(">=")
    __eq__, __ne__ = _infix("=="), _infix("!=")  # type: ignore[assignment]
    __hash__ = object.__hash__

    def __neg__(self) -> "Expression":
        return Expression("-{}", (self, _POWER), precedence=_SIGN)

    def __pos__(self) -> "Expression":
        return self

    def __invert__(self) -> "Expression":
        return Expression("~{}", (self, _POWER), precedence=_SIGN)

    def __abs__(self) -> "Expression":
        return call("abs", self)

    def __getattr__(self, name: str) -> "Expression":
        if name.startswith("_") or not (name in ("x", "y", "z") or self._pattern in GROUPS):
            raise AttributeError(f'a formula has no ".{name}". A vector has .x, .y and .z.')
        return Expression(f"{{}}.{name}", (self, _ATOM))

    def __bool__(self) -> NoReturn:
        raise EffectError(
            'a formula cannot use "if", "and", "or", "not" or Python\'s min and max. Write '
            "m.math.where(x > 0, a, b), (a > 0) & (b > 0), m.math.min or m.math.max."
        )

    def __float__(self) -> NoReturn:
        raise EffectError(
            "a formula's variable is not a plain number, so the math module cannot take it. "
            "Write m.math.sin(x) or np.sin(x) for math.sin(x), and likewise for the others."
        )

    __int__ = __index__ = __float__

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *args: object, **named: object
    ) -> "Expression":
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        return _from_numpy(name, args, named)

    def __array_function__(
        self,
        function: Callable[..., object],
        types: object,
        args: Sequence[object],
        named: Mapping[str, object],
    ) -> "Expression":
        return _from_numpy(function.__name__, args, named)

    def __repr__(self) -> str:
        return _text(self)


def call(name: str, *args: object, fresh: bool = False) -> Expression:
    inside = ["{}"] * len(args) + (["fresh=True"] if fresh else [])
    return Expression(f"{name}({', '.join(inside)})", *((_part(x), _COMPARE) for x in args))


def trace(function: Callable[..., object] | Expression) -> str:
    """The text of what a function returns. Its parameters name the variables that it wants."""
    if isinstance(function, Expression):
        result = function
    else:
        try:
            result = _part(function(**_placeholders(function)))
        except (TypeError, AttributeError, ArithmeticError) as error:
            raise EffectError(f"the function failed when it was traced: {error}") from error
    text = _text(result)
    parse(text)
    return text


def _placeholders(function: Callable[..., object]) -> dict[str, Expression]:
    """A parameter with a default keeps it, as in `lambda t, k=k: k * t`."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        raise EffectError("a function must name its variables, as lambda t: ... does.") from None
    return {
        parameter.name: Expression(parameter.name)
        for parameter in parameters
        if parameter.default is parameter.empty
        and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }


def _operation(symbol: str, a: object, b: object) -> Expression:
    precedence = _PRECEDENCE[symbol]
    left = precedence + (precedence in (_COMPARE, _POWER))
    right = _SIGN if precedence == _POWER else precedence + 1
    return Expression(
        f"{{}} {symbol} {{}}", (_part(a), left), (_part(b), right), precedence=precedence
    )


def _from_numpy(name: str, args: Sequence[object], named: Mapping[str, object]) -> Expression:
    ours = _NUMPY_NAMES.get(name, name)
    if name == "clip":
        return _clipped(*args, **{key.removeprefix("a_"): value for key, value in named.items()})
    if named:
        raise EffectError(f'np.{name} cannot take "{next(iter(named))}" in a formula.')
    if ours in _PRECEDENCE:
        return _operation(ours, *args)
    if name in ("negative", "square", "logical_not", "invert"):
        x = _part(args[0])
        return -x if name == "negative" else x**2 if name == "square" else ~x
    # NumPy's min and max are of one array, not of two.
    if ours not in FUNCTIONS or name in (*DRAWS, "min", "max"):
        raise EffectError(f"np.{name} cannot be used in a formula. motes.math lists what can.")
    return call(ours, *args)


def _clipped(a: object, min: object = None, max: object = None) -> Expression:
    return call("clamp", a, -math.inf if min is None else min, math.inf if max is None else max)


def _part(value: object) -> Expression:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Expression):
        return value
    if isinstance(value, list | tuple):
        return call("vec", *value)
    if isinstance(value, bool | str):
        return Expression(repr(value).replace("{", "{{").replace("}", "}}"))
    if not isinstance(value, Real) or math.isnan(value):
        raise EffectError(f"a formula is made of numbers, vectors and colours, not {value!r:.60}.")
    text = repr(float(value)).removesuffix(".0")
    return Expression(text, precedence=_SIGN if text[0] == "-" else _ATOM)


def _text(result: Expression) -> str:
    """A part that is used twice is assigned a name, so that a random draw stays one draw."""
    order, uses = _in_order(result)
    taken = {part._pattern for part in order}
    names = (name for n in count(1) if (name := f"v{n}") not in taken)
    lines: list[str] = []
    written: dict[Expression, tuple[str, int, int]] = {}
    for part in order:
        inside = [(*written[operand], needed) for operand, needed in part._operands]
        pieces = [
            text if precedence >= needed else f"({text})" for text, precedence, _, needed in inside
        ]
        text, depth = part._pattern.format(*pieces), 1 + max([x[2] for x in inside], default=0)
        written[part] = text, part._precedence, depth
        is_shared = uses[part] > 1 and (bool(inside) or text.endswith(")"))
        if part is not result and (is_shared or depth > _MAX_DEPTH):
            written[part] = next(names), _ATOM, 1
            lines.append(f"{written[part][0]} = {text}")
    return "; ".join([*lines, written[result][0]])


def _in_order(result: Expression) -> tuple[list[Expression], Counter[Expression]]:
    """Every part after its operands, and how often each is used."""
    order: list[Expression] = []
    uses: Counter[Expression] = Counter()
    waiting = [(result, False)]
    while waiting:
        part, is_finished = waiting.pop()
        if is_finished:
            order.append(part)
            continue
        uses[part] += 1
        if len(uses) > FORMULA_LENGTH:
            raise EffectError(f"the formula is longer than the limit of {FORMULA_LENGTH:,} parts.")
        if uses[part] == 1:
            waiting += [(part, True), *((operand, False) for operand, _ in part._operands[::-1])]
    return order, uses
