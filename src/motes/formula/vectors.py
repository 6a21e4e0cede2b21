"""Vectors and colours: tuples of nodes with arithmetic."""

import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Self, TypeVar, overload

from motes.base.errors import EffectError
from motes.formula.graph import Node, Operand, Scalar, as_node, column, uniform

V = TypeVar("V", bound="Vec")


def _forward(function: Callable[[Node, Node], Node]) -> Callable[[V, Operand], V]:
    return lambda self, other: each(function, self, other)


def _backward(function: Callable[[Node, Node], Node]) -> Callable[[V, Scalar], V]:
    return lambda self, other: each(function, other, self)


class Vec(tuple[Node, ...]):
    """A vector of nodes. Arithmetic is componentwise, and a number applies to every component."""

    __array_ufunc__ = None

    def __new__(cls, parts: Iterable[Scalar]) -> Self:
        return super().__new__(cls, [as_node(part) for part in parts])

    @property
    def x(self) -> Node:
        return self[0]

    @property
    def y(self) -> Node:
        return self[1]

    @property
    def z(self) -> Node:
        if len(self) < 3:
            raise EffectError('a vector of 2 numbers has no "z".')
        return self[2]

    def __neg__(self) -> Self:
        return each(operator.neg, self)

    def __abs__(self) -> Self:
        return each(abs, self)

    # A tuple's + and * concatenate and repeat, and these replace them on purpose.
    __add__, __radd__ = _forward(operator.add), _backward(operator.add)  # type: ignore[assignment]
    __sub__, __rsub__ = _forward(operator.sub), _backward(operator.sub)
    __mul__, __rmul__ = _forward(operator.mul), _backward(operator.mul)  # type: ignore[assignment]
    __truediv__, __rtruediv__ = _forward(operator.truediv), _backward(operator.truediv)
    __floordiv__, __rfloordiv__ = _forward(operator.floordiv), _backward(operator.floordiv)
    __mod__, __rmod__ = _forward(operator.mod), _backward(operator.mod)
    __pow__, __rpow__ = _forward(operator.pow), _backward(operator.pow)


class Color(Vec):
    """An sRGB colour with alpha. Arithmetic leaves `alpha` alone; `mix` and `where` do not."""

    alpha: Node

    def __new__(cls, parts: Iterable[Scalar], alpha: Scalar = 1.0) -> Self:
        color = tuple.__new__(cls, [as_node(part) for part in parts])
        color.alpha = as_node(alpha)
        return color


Value = Node | Vec
"""What a formula evaluates to: a number, vector or colour."""
_OnNodes = Callable[..., Scalar]


@overload
def each(function: _OnNodes, /, *args: Scalar, alpha_too: bool = ...) -> Node: ...
@overload
def each(function: _OnNodes, a: V, /, *args: Operand, alpha_too: bool = ...) -> V: ...
@overload
def each(function: _OnNodes, a: Scalar, b: V, /, *args: Operand, alpha_too: bool = ...) -> V: ...
@overload
def each(function: _OnNodes, /, *args: Operand, alpha_too: bool = ...) -> Value: ...
def each(function: _OnNodes, /, *args: Operand, alpha_too: bool = False) -> Value:
    """Applies a function of nodes componentwise. A number applies to every component."""
    vectors = [arg for arg in args if isinstance(arg, tuple)]
    if not vectors:
        return as_node(function(*map(as_node, args)))
    size = len(vectors[0])
    for vector in vectors:
        if len(vector) != size:
            raise EffectError(f"{wording(vectors[0])} and {wording(vector)} do not go together.")
    parts = [
        function(*[as_node(arg[n] if isinstance(arg, tuple) else arg) for arg in args])
        for n in range(size)
    ]
    colors = [vector for vector in vectors if isinstance(vector, Color)]
    if not colors:
        return Vec(parts)
    if not alpha_too:
        return Color(parts, colors[0].alpha)
    alphas = [alpha_of(arg) if isinstance(arg, tuple) else arg for arg in args]
    return Color(parts, function(*map(as_node, alphas)))


def alpha_of(value: Operand) -> Node:
    """A colour's alpha. Anything else is opaque."""
    return value.alpha if isinstance(value, Color) else as_node(1.0)


def as_vec(value: Operand) -> Vec:
    """The value, which must be a vector or colour. `as_node` is the same check for a number."""
    if not isinstance(value, tuple):
        raise EffectError("a vector is needed here, not a number.")
    return value if isinstance(value, Vec) else Vec(value)


def size_of(value: Operand) -> int:
    """The number of components: 1 for a number."""
    return len(value) if isinstance(value, tuple) else 1


def wording(value: Operand) -> str:
    """The type of a value as an error names it, such as "a colour"."""
    if isinstance(value, Color):
        return "a colour"
    return f"a vector of {len(value)} numbers" if isinstance(value, tuple) else "a number"


def named_parts(name: str, value: Operand) -> dict[str, Node]:
    """A value's nodes under the names of their columns: `name`, or `name.0` and on."""
    if not isinstance(value, tuple):
        return {name: as_node(value)}
    parts = (*value, value.alpha) if isinstance(value, Color) else value
    return {f"{name}.{n}": as_node(part) for n, part in enumerate(parts)}


def parts_of(values: Mapping[str, Operand]) -> dict[str, Node]:
    """The `named_parts` of every value, in one table."""
    return {k: n for name, value in values.items() for k, n in named_parts(name, value).items()}


@overload
def rebuilt(name: str, like: Scalar, leaf: Callable[[str], Node]) -> Node: ...
@overload
def rebuilt(name: str, like: V, leaf: Callable[[str], Node]) -> V: ...
def rebuilt(name: str, like: Operand, leaf: Callable[[str], Node]) -> Value:
    """A value of the same shape as `like`, whose parts are `leaf` of their names."""
    parts = [leaf(part) for part in named_parts(name, like)]
    if isinstance(like, Color):
        return Color(parts[:3], parts[3])
    return Vec(parts) if isinstance(like, tuple) else parts[0]


def column_vector(name: str, size: int) -> Vec:
    return Vec(column(f"{name}.{n}") for n in range(size))


def uniform_vector(name: str, size: int) -> Vec:
    return Vec(uniform(f"{name}.{n}") for n in range(size))
