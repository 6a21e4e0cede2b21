"""Catches colours that are written from 0 to 255, and says what to write instead."""

import ast
import warnings
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar

from motes.base.context import set_within
from motes.base.errors import EffectError, EffectWarning
from motes.formula.parser import parse, quoted

_MAX_INTENDED = 8
"""A formula may give light above white, so rgb(3, 2, 1) is taken at its word."""

_saved_file: ContextVar[str | None] = ContextVar("saved_file", default=None)


def reading_saved(file: str) -> AbstractContextManager[object]:
    """A context in which a byte colour in a formula only warns, since saved files may hold one."""
    return set_within(_saved_file, file)


def byte_advice(numbers: Sequence[float], above: float = 1) -> str:
    """What to write for red, green, blue and perhaps alpha if they are bytes, or else nothing."""
    if not (len(numbers) in (3, 4) and max(numbers) > above):
        return ""
    if len(numbers) == 4 and 0 <= numbers[3] <= 1 < max(numbers[:3]):  # CSS's alpha is a share.
        numbers = [*numbers[:3], round(numbers[3] * 255)]
    if not all(number in range(256) for number in numbers):
        return ""
    code = "".join(f"{int(number):02x}" for number in numbers)
    shares = ", ".join(f"{number / 255:.3g}" for number in numbers[:3])
    return f'colours run from 0 to 1. Write "#{code}" or [{shares}].'


def checked_formula(text: str, vectors_are_colors: bool) -> str:
    """Refuses a formula whose value is a colour in bytes. Returns the text to keep."""
    formula = parse(text)
    colors = _constant_colors(formula.result, vectors_are_colors)
    advice = next(filter(None, (byte_advice(parts, _MAX_INTENDED) for parts in colors)), "")
    if not advice:
        return text
    if (file := _saved_file.get()) is None:
        raise EffectError(advice)
    warnings.warn(f"{file}: {quoted(text)}: {advice}", EffectWarning, stacklevel=2)
    # The same value, in a spelling that passes when the effect is copied or edited.
    steps = [f"{name} = {ast.unparse(tree)}" for name, tree in formula.assignments]
    return "; ".join([*steps, f"1 * ({ast.unparse(formula.result)})"])


def _constant_colors(tree: ast.expr, vectors_are_colors: bool) -> Iterator[list[float]]:
    """The colours that an expression is, picks or blends, unless arithmetic may scale them."""
    parts: list[ast.expr] = []
    match tree:
        case ast.Call(func=ast.Name(id="rgb"), args=args):
            parts = args
        case ast.Call(func=ast.Name(id="vec"), args=args) | ast.Tuple(args) | ast.List(args):
            parts = args if vectors_are_colors else []
        case ast.Call(func=ast.Name(id="mix" | "where" | "random"), args=args):
            for argument in args:
                yield from _constant_colors(argument, vectors_are_colors)
        case ast.IfExp(body=body, orelse=otherwise):
            for branch in (body, otherwise):
                yield from _constant_colors(branch, vectors_are_colors)
    values = [part.value for part in parts if isinstance(part, ast.Constant)]
    numbers = [float(value) for value in values if isinstance(value, int | float)]
    if len(numbers) == len(parts):
        yield numbers
