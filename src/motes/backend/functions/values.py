"""What a kernel function's expressions stand for while it is compiled.

That is an LLVM `Value`, one of the named tuples here, a tuple of such things, or any Python object
that is known at compile time. The `Value`s inside are its *leaves*, and are all that exist at run
time.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from motes.backend.blocks import Struct
from motes.backend.ir import F32, F64, I1, I64, Value


class Array(NamedTuple):
    """A contiguous array. With no axes it is a record, or the place of one number."""

    address: Value
    shape: tuple[Value | int, ...]
    dtype: np.dtype


class StructRef(NamedTuple):
    """The address of a struct, which may be null."""

    address: Value
    cls: type[Struct]


class StructList(NamedTuple):
    """A sequence of structs, as an array of their addresses."""

    address: Value
    length: Value
    cls: type[Struct]


class Parts(tuple[object, ...]):
    """A tuple, such as x, y and z, on which arithmetic works part by part.

    A value of one part, or a plain number, goes with every part of another.
    """


class Method(NamedTuple):
    """A function with its first argument."""

    function: object
    owner: object


REFERENCES = (Array, StructRef, StructList, Method)
NUMBER_TYPES = {bool: I1, int: I64, float: F64, np.float32: F32, np.float64: F64}


def constant(number: object) -> Value:
    """A Python or NumPy number as a `Value`. A `Value` stays as it is."""
    if isinstance(number, Value):
        return number
    if type(number) not in NUMBER_TYPES:
        raise TypeError(f"a number is needed, not {type(number).__name__}")
    return NUMBER_TYPES[type(number)](number)  # type: ignore[arg-type]


def at_run_time(value: object) -> object:
    """Turns constants into `Value`s, inside tuples too, for a variable or an argument."""
    if isinstance(value, tuple) and not isinstance(value, REFERENCES):
        return rebuilt(value, map(at_run_time, value))
    return constant(value) if type(value) in NUMBER_TYPES else value


def rebuilt(like: tuple[object, ...], parts: Iterable[object]) -> tuple[object, ...]:
    """A tuple of the same class."""
    return tuple.__new__(type(like), parts)


def leaves(value: object) -> Iterator[Value]:
    if isinstance(value, tuple):
        for part in value:
            yield from leaves(part)
    elif isinstance(value, Value):
        yield value


def with_leaves(like: object, leaf: Callable[[Value], Value]) -> object:
    """A value of the same form, with each leaf replaced."""
    if isinstance(like, tuple):
        return rebuilt(like, [with_leaves(part, leaf) for part in like])
    return leaf(like) if isinstance(like, Value) else like


def matched(like: object, value: object) -> Iterator[tuple[Value, object]]:
    """Each leaf of `like`, with what `value` has in its place. All else must be equal."""
    if isinstance(like, Value):
        yield like, value
    elif isinstance(like, tuple) and isinstance(value, tuple) and len(like) == len(value):
        for a, b in zip(like, value, strict=True):
            yield from matched(a, b)
    elif isinstance(like, tuple) or isinstance(value, Value) or like != value:
        raise TypeError("a variable or result cannot change its type")


def signature(value: object) -> Hashable:
    """Equal for values that the same code serves."""
    if isinstance(value, tuple):
        return type(value), *map(signature, value)
    return value.type if isinstance(value, Value) else (type(value), value)
