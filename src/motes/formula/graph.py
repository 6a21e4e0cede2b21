"""Graphs of scalar operations, built by doing arithmetic on nodes.

A node is either the same in every row (a constant, literal or uniform, and what follows from
those alone) or varying. The former are float64. They narrow to float32 where they meet a varying
float32, unless they grow with the clock: those stay float64 until `fract` or `sin` wraps them, so a
formula is as smooth after a day as in the first minute.
"""

from typing import Any

import numpy as np

from motes.base.errors import EffectError
from motes.formula.operations import BOOL, DOUBLE, FLOAT, UINT, fold

_COMPARISONS = ("lt", "le", "eq", "ne")
_KNOWN = ("constant", "literal")


class Node:
    """One scalar operation in a graph.

    `value` is the number of a constant or literal, or the name of an input. `varying`
    marks a node that differs between rows, and `grows` one that grows with the clock. `bounds` and
    `means` are hints for interval arithmetic: see `within` and `meaning`.
    """

    __slots__ = ("args", "bounds", "dtype", "grows", "means", "op", "value", "varying")
    __array_ufunc__ = None

    def __init__(
        self,
        op: str,
        dtype: str,
        args: tuple["Node", ...] = (),
        value: Any = None,
        varying: bool = False,
        grows: bool = False,
    ) -> None:
        self.op, self.dtype, self.args, self.value = op, dtype, args, value
        self.varying, self.grows = varying, grows
        self.bounds: tuple[float, float] | None = None
        self.means: Node | None = None

    @property
    def is_known(self) -> bool:
        """Whether the node is a constant or a literal, so that `value` is a number."""
        return self.op in _KNOWN

    def equals(self, number: float) -> bool:
        """Whether it is the constant `number`. A literal never is, so an edit changes no code."""
        return self.op == "constant" and self.value == number

    def within(self, minimum: float, maximum: float) -> "Node":
        """Notes bounds that interval arithmetic could not find."""
        self.bounds = minimum, maximum
        return self

    def meaning(self, function: str, *args: "Node") -> "Node":
        """Records the function that this series approximates, for interval arithmetic."""
        if self.args:
            self.means = Node(function, self.dtype, args)
        return self

    def wrapped(self) -> "Node":
        """The same number, marked as bounded in time, so that it may narrow to float32."""
        if not self.grows:
            return self
        return self.narrow() if self.varying else Node(self.op, DOUBLE, self.args, self.value)

    def narrow(self) -> "Node":
        return self if self.dtype == FLOAT else _node("to_float", FLOAT, self)

    def widen(self) -> "Node":
        return self if self.dtype == DOUBLE else _node("to_double", DOUBLE, self)

    def as_float(self) -> "Node":
        if self.dtype == BOOL:
            number = select(self, 1.0, 0.0)
            return number.narrow() if self.varying else number
        if self.dtype == UINT:
            return self.narrow() if self.varying else self.widen()
        return self

    def as_uint(self) -> "Node":
        """Rounds toward zero and clamps to 0 .. 2**31. NaN gives 0."""
        if self.dtype == BOOL:
            return select(self, constant(1, UINT), 0)
        return self if self.dtype == UINT else _node("to_uint", UINT, self)

    def as_bool(self) -> "Node":
        return self if self.dtype == BOOL else self != 0

    def __add__(self, other: "Scalar") -> "Node":
        return _binary("add", self, other)

    def __radd__(self, other: "Scalar") -> "Node":
        return _binary("add", other, self)

    def __sub__(self, other: "Scalar") -> "Node":
        return _binary("sub", self, other)

    def __rsub__(self, other: "Scalar") -> "Node":
        return _binary("sub", other, self)

    def __mul__(self, other: "Scalar") -> "Node":
        return _binary("mul", self, other)

    def __rmul__(self, other: "Scalar") -> "Node":
        return _binary("mul", other, self)

    def __truediv__(self, other: "Scalar") -> "Node":
        return _binary("div", self.as_float(), other)

    def __rtruediv__(self, other: "Scalar") -> "Node":
        return _binary("div", other, self.as_float())

    def __floordiv__(self, other: "Scalar") -> "Node":
        return NotImplemented if isinstance(other, tuple) else unary("floor", self / other)

    def __rfloordiv__(self, other: "Scalar") -> "Node":
        return unary("floor", other / self)

    def __mod__(self, other: "Scalar") -> "Node":
        if isinstance(other, tuple):
            return NotImplemented
        return (self - other * (self // other)).wrapped()

    def __rmod__(self, other: "Scalar") -> "Node":
        return as_node(other) % self

    def __pow__(self, other: "Scalar") -> "Node":
        from motes.formula.elementary import power

        return NotImplemented if isinstance(other, tuple) else power(self, as_node(other))

    def __rpow__(self, other: "Scalar") -> "Node":
        return as_node(other) ** self

    def __neg__(self) -> "Node":
        return unary("neg", self)

    def __abs__(self) -> "Node":
        return unary("abs", self)

    def __lt__(self, other: "Scalar") -> "Node":
        return _binary("lt", self, other)

    def __le__(self, other: "Scalar") -> "Node":
        return _binary("le", self, other)

    def __gt__(self, other: "Scalar") -> "Node":
        return _binary("lt", other, self)

    def __ge__(self, other: "Scalar") -> "Node":
        return _binary("le", other, self)

    def __eq__(self, other: "Scalar") -> "Node":  # type: ignore[override]
        return _binary("eq", self, other)

    def __ne__(self, other: "Scalar") -> "Node":  # type: ignore[override]
        return _binary("ne", self, other)

    def __and__(self, other: "Scalar") -> "Node":
        return _bitwise("and", self, other)

    def __or__(self, other: "Scalar") -> "Node":
        return _bitwise("or", self, other)

    def __xor__(self, other: "Scalar") -> "Node":
        return _bitwise("xor", self, other)

    def __lshift__(self, other: "Scalar") -> "Node":
        return _bitwise("shl", self, other)

    def __rshift__(self, other: "Scalar") -> "Node":
        return _bitwise("shr", self, other)

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__
    __hash__ = object.__hash__

    def __invert__(self) -> "Node":
        operand = self if self.dtype == UINT else self.as_bool()
        return _node("not", operand.dtype, operand)

    def __bool__(self) -> bool:
        raise TypeError("a node has no truth yet: use where(condition, a, b), & and |")

    def __repr__(self) -> str:
        return f"<{self.op} {self.dtype}{'' if self.value is None else f' {self.value}'}>"


Number = float | np.integer | np.floating
Scalar = Node | Number
"""A node, or a plain number that becomes a constant when it meets one."""
Operand = Scalar | tuple[Scalar, ...]
"""A scalar, vector or colour."""


def constant(value: Number, dtype: str = DOUBLE) -> Node:
    """A number that is part of the code."""
    if dtype == UINT:
        return Node("constant", UINT, (), int(value) & 0xFFFFFFFF)
    return Node("constant", dtype, (), bool(value) if dtype == BOOL else float(value))


def literal(value: Number) -> Node:
    """A number that may be edited without compiling again, unless it is 0 or 1."""
    return constant(value) if value in (0, 1) else editable(value)


def editable(value: Number) -> Node:
    """A literal that is never folded into a constant, even if it is 0 or 1."""
    return Node("literal", DOUBLE, (), float(value))


def uniform(name: str, dtype: str = FLOAT, grows: bool = False) -> Node:
    """A number that is set before each run. `grows` marks a clock."""
    return Node("uniform", DOUBLE if dtype == FLOAT else dtype, (), name, False, grows)


def column(name: str, dtype: str = FLOAT) -> Node:
    """The row's element of a bound array."""
    return Node("column", dtype, (), name, True)


def lane() -> Node:
    """The row's index."""
    return Node("lane", UINT, (), None, True)


def lookup(table: str, index: Scalar, dtype: str = FLOAT) -> Node:
    """An element of a bound array. The index is clamped to it."""
    return Node("lookup", dtype, (as_node(index).as_uint(),), table, True)


def constant_lookup(table: str, index: Node) -> Node:
    """An element of one of `Uniforms.tables`. It is the same in every row if the index is."""
    return lookup(table, index) if index.varying else Node("lookup", FLOAT, (index,), table).widen()


def as_node(value: Operand, like: Node | None = None) -> Node:
    """Makes a Python number a constant: a uint32 if it is an int and `like` is a uint32."""
    if isinstance(value, Node):
        return value
    if isinstance(value, bool | np.bool_):
        return constant(value, BOOL)
    if isinstance(value, tuple):
        raise EffectError("a number is needed here, not a vector or colour.")
    is_integer = like is not None and like.dtype == UINT and isinstance(value, int | np.integer)
    return constant(value, UINT if is_integer else DOUBLE)


def unary(op: str, x: Scalar) -> Node:
    x = as_node(x).as_float()
    return _node(op, x.dtype, x)


def minimum(a: Scalar, b: Scalar) -> Node:
    """The smaller, or `b` if `a` is NaN."""
    return _arithmetic("min", *_promote(a, b))


def maximum(a: Scalar, b: Scalar) -> Node:
    """The larger, or `b` if `a` is NaN."""
    return _arithmetic("max", *_promote(a, b))


def select(condition: Scalar, a: Scalar, b: Scalar) -> Node:
    condition, a, b = as_node(condition).as_bool(), *_pair(a, b)
    if condition.op == "constant" or a is b:
        return a if a is b or condition.value else b
    if not a.dtype == b.dtype == BOOL:
        a, b = _promote(a, b)
    if a.dtype == DOUBLE and condition.varying and not (a.grows or b.grows or a.varying):
        a, b = a.narrow(), b.narrow()
    return _node("select", a.dtype, condition, a, b)


def _pair(a: Scalar, b: Scalar) -> tuple[Node, Node]:
    a = as_node(a, b if isinstance(b, Node) else None)
    return a, as_node(b, a)


def _promote(a: Scalar, b: Scalar) -> tuple[Node, Node]:
    """Brings two operands to one numeric type."""
    a, b = _pair(a, b)
    if a.dtype == b.dtype != BOOL:
        return a, b
    a, b = a.as_float(), b.as_float()
    if a.dtype == b.dtype:
        return a, b
    return (a.widen(), b.widen()) if a.grows or b.grows else (a.narrow(), b.narrow())


def _binary(op: str, a: Scalar, b: Scalar) -> Node:
    if not isinstance(a, _OPERANDS) or not isinstance(b, _OPERANDS):
        return NotImplemented
    return _arithmetic(op, *_promote(a, b))


_OPERANDS = (Node, float, int, np.number, np.bool_)


def _arithmetic(op: str, a: Node, b: Node) -> Node:
    if a.op == "constant" or b.op == "constant":
        if (op in ("add", "sub") and b.equals(0)) or (op in ("mul", "div") and b.equals(1)):
            return a
        if (op == "add" and a.equals(0)) or (op == "mul" and a.equals(1)):
            return b
        if op == "mul" and (a.equals(0) or b.equals(0)):
            return constant(0, UINT if a.dtype == UINT else DOUBLE)
    return _node(op, BOOL if op in _COMPARISONS else a.dtype, a, b)


def _bitwise(op: str, a: Node, b: Scalar) -> Node:
    a, b = _pair(a, b)
    if a.dtype == b.dtype == UINT:
        return _node(op, UINT, a, b)
    a, b = a.as_bool(), b.as_bool()
    for known, other in ((a, b), (b, a)):
        if known.op == "constant" and op != "xor":
            return other if known.value == (op == "and") else known
    return _node(op, BOOL, a, b)


def _node(op: str, dtype: str, *args: Node) -> Node:
    varying = grows = False
    known = "constant"
    for arg in args:
        varying |= arg.varying
        grows |= arg.grows
        if arg.op != "constant" and known:
            known = "literal" if arg.op == "literal" else ""
    if known:
        return Node(known, dtype, (), fold(op, [(arg.value, arg.dtype) for arg in args]))
    return Node(op, dtype, args, None, varying, grows and dtype == DOUBLE)
