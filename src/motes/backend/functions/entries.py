"""Makes kernel functions into entry points that Python, or other native code, can call."""

import inspect
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import TypeAlias, TypeVar, cast

import numpy as np

from motes.backend.blocks import ArgumentBlock, Memory, Struct
from motes.backend.code import Code, code_for
from motes.backend.functions.arithmetic import converted
from motes.backend.functions.memory import Variable
from motes.backend.functions.translation import arguments_for, callee_for
from motes.backend.functions.values import NUMBER_TYPES, Array, StructRef, rebuilt, signature
from motes.backend.ir import I64, POINTER, Builder, Effort
from motes.backend.targets import WASM

Function = TypeVar("Function", bound=Callable[..., object])

Const: TypeAlias = int
"""Annotates a parameter that is known at compile time. Each value gets code of its own."""

MAX_STACK_BYTES = 8192
"""The most that one resumable entry point's frames may take."""
_SHORT_FUNCTION = 40


def inlined(function: Function) -> Function:
    """Marks a function that must be inlined into its callers, however long it is."""
    vars(function)["attributes"] = " alwaysinline"
    return function


def unoptimized(function: Function) -> Function:
    """Marks a function that only calls others, seldom. It then compiles far more quickly."""
    vars(function)["attributes"] = " noinline optnone"
    return function


def lightly_optimized(function: Function) -> Function:
    """Marks an entry point that is mostly branches, so that it compiles in half the time."""
    vars(function)["effort"] = Effort.LIGHT
    return function


def bound(function: Callable[..., int | None], *args: object) -> Callable[[int, int], int]:
    """Gives `function(*args, start, stop)` as native code that releases the GIL.

    The arguments are numbers, contiguous arrays, structs, and tuples of those.
    """
    values: list[float | np.float32 | Memory] = []
    like = _stand_in(args, values)
    block = ArgumentBlock(len(values))
    for slot, value in enumerate(values):
        block[slot] = value

    def write(b: Builder) -> None:
        write_range_entry(b, function, Variable.in_slots(b, like, b.parameters[0]).get())

    entry = _code(function, signature(like), write).load()
    return lambda start, stop: entry(block.address, start, stop)


@cache
def code_of(function: Callable[..., object], **constants: int | Callable[..., object]) -> Code:
    """The entry point of a function whose parameters are annotated as numbers or structs.

    A resumable one takes any such arguments, through `requests.run` or `requests.resume`. Any other
    takes a struct and at most two whole numbers. A struct's method will do. `constants` are for
    the last parameters, which are `Const` or take a kernel function.
    """
    function = cast(FunctionType, function)

    def write(b: Builder) -> None:
        kinds = inspect.get_annotations(function, eval_str=True)
        kinds["self"] = function.__globals__.get(function.__qualname__.partition(".")[0])
        args = [_of_type(kinds[name]) for name in _parameters(function) if name not in constants]
        args = arguments_for(function, args, dict(constants))
        first = len(b.module.functions)
        callee = callee_for(b.module, function, args)
        # WebAssembly is always optimised fully, and for size.
        if vars(function).get("effort") is Effort.LIGHT and b.module.target is not WASM:
            for written in b.module.functions[first:]:
                if written.length < _SHORT_FUNCTION and "noinline" not in written.attributes:
                    written.attributes += " alwaysinline"
        if callee.stack_bytes is None:
            (_, cls), (address, *limits) = cast(StructRef, args[0]), b.parameters
            result = callee.call(b, [StructRef(address, cls), *limits][: len(args)])
            return b.ret(converted(b, result or 0, I64))
        if callee.stack_bytes > MAX_STACK_BYTES:
            raise TypeError(f"{function.__name__} keeps too much across its yields")
        return b.ret(b.call(callee.name, I64, b.parameters[:1]))

    named = {name: _identity(x) if callable(x) else x for name, x in constants.items()}
    return _code(function, named, write)


def write_range_entry(b: Builder, function: object, args: object) -> None:
    """Fills an entry point in with `function(*args, start, stop)`."""
    assert isinstance(function, FunctionType) and isinstance(args, tuple)
    args = arguments_for(function, [*args, *b.parameters[1:]])
    b.ret(converted(b, callee_for(b.module, function, args).call(b, args) or 0, I64))


def _code(function: Callable[..., object], kinds: object, write: Callable[[Builder], None]) -> Code:
    return code_for(
        f"{_identity(function)} {kinds}", write, vars(function).get("effort", Effort.FULL)
    )


@cache
def _identity(function: Callable[..., object]) -> str:
    """A function's name, and its file if it is from outside motes and so not in motes' digest."""
    is_ours = function.__module__.startswith("motes.")
    source = "" if is_ours else "".join(inspect.findsource(function)[0])
    return f"{function.__module__}.{function.__qualname__}{source}"


def _parameters(function: FunctionType) -> tuple[str, ...]:
    return function.__code__.co_varnames[: function.__code__.co_argcount]


def _of_type(kind: type) -> object:
    return StructRef(POINTER(0), kind) if issubclass(kind, Struct) else NUMBER_TYPES[kind](0)


def _stand_in(value: object, values: "list[float | np.float32 | Memory]") -> object:
    """A compile-time value of the same type. What goes into its slots is added to `values`."""
    if isinstance(value, tuple):
        return rebuilt(value, [_stand_in(part, values) for part in value])
    if isinstance(value, np.ndarray):
        values += [value, *value.shape]
        return Array(POINTER(0), (I64(0),) * value.ndim, value.dtype)
    value = int(value) if isinstance(value, bool | np.integer) else value
    if not isinstance(value, int | float | np.float32 | Struct):
        raise TypeError(f"a kernel function cannot take a {type(value).__name__}")
    values.append(value)
    return _of_type(type(value))
