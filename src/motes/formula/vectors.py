"""Vectors and colours: tuples of nodes with arithmetic."""

import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from motes.base.errors import EffectError
from motes.formula.graph import Node, as_node, column, uniform


def _forward(function: Callable[[Any, Any], Any]) -> Any:
    return lambda self, other: each(function, self, other)


def _backward(function: Callable[[Any, Any], Any]) -> Any:
    return lambda self, other: each(function, other, self)


class Vec(tuple[Node, ...]):
    __array_ufunc__ = None

    def __new__(cls, parts: Iterable[Any]) -> "Vec":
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

    def __neg__(self) -> Any:
        return each(operator.neg, self)

    def __abs__(self) -> Any:
        return each(abs, self)

    __add__, __radd__ = _forward(operator.add), _backward(operator.add)
    __sub__, __rsub__ = _forward(operator.sub), _backward(operator.sub)
    __mul__, __rmul__ = _forward(operator.mul), _backward(operator.mul)
    __truediv__, __rtruediv__ = _forward(operator.truediv), _backward(operator.truediv)
    __floordiv__, __rfloordiv__ = _forward(operator.floordiv), _backward(operator.floordiv)
    __mod__, __rmod__ = _forward(operator.mod), _backward(operator.mod)
    __pow__, __rpow__ = _forward(operator.pow), _backward(operator.pow)


class Color(Vec):
    """Red, green and blue in sRGB. Arithmetic leaves `alpha` alone; `mix` and `where` do not."""

    alpha: Node

    def __new__(cls, parts: Iterable[Any], alpha: Any = 1.0) -> "Color":
        color = tuple.__new__(cls, [as_node(part) for part in parts])
        color.alpha = as_node(alpha)
        return color


def each(function: Callable[..., Any], *args: Any, alpha_too: bool = False) -> Any:
    """Applies a function of nodes part by part. A number stands for every part."""
    vectors = [arg for arg in args if isinstance(arg, tuple)]
    if not vectors:
        return function(*map(as_node, args))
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
    alphas = [getattr(arg, "alpha", 1.0) if isinstance(arg, tuple) else arg for arg in args]
    return Color(parts, function(*map(as_node, alphas)))


def size_of(value: Any) -> int:
    """1 for a number."""
    return len(value) if isinstance(value, tuple) else 1


def wording(value: Any) -> str:
    if isinstance(value, Color):
        return "a colour"
    return f"a vector of {len(value)} numbers" if isinstance(value, tuple) else "a number"


def named_parts(name: str, value: Any) -> dict[str, Node]:
    """A value's nodes under the names of their columns: `name`, or `name.0` and on."""
    if not isinstance(value, tuple):
        return {name: as_node(value)}
    parts = (*value, value.alpha) if isinstance(value, Color) else value
    return {f"{name}.{n}": part for n, part in enumerate(parts)}


def parts_of(values: Mapping[str, Any]) -> dict[str, Node]:
    """The `named_parts` of all."""
    return {k: n for name, value in values.items() for k, n in named_parts(name, value).items()}


def rebuilt(name: str, like: Any, leaf: Callable[[str], Node]) -> Any:
    """A value of the same shape as `like`, whose parts are `leaf` of their names."""
    parts = [leaf(part) for part in named_parts(name, like)]
    if isinstance(like, Color):
        return Color(parts[:3], parts[3])
    return Vec(parts) if isinstance(like, tuple) else parts[0]


def column_vector(name: str, size: int) -> Vec:
    return Vec(column(f"{name}.{n}") for n in range(size))


def uniform_vector(name: str, size: int) -> Vec:
    return Vec(uniform(f"{name}.{n}") for n in range(size))
