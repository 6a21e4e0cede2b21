"""How paths and values are spelled for people, in messages and in print."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from motes.base.errors import EffectError

_MAX_PRINTED = 100_000


class within:
    """A context that puts a field's name, or `[index]`, in front of the path of errors inside.

    It is a class because every field that is read enters one, and a generator is slower.
    """

    def __init__(self, step: str) -> None:
        self._step = step

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, EffectError):
            error.path = joined(self._step, error.path)


THOUSANDS = r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?"
"""The pattern of a number that is written with commas between its thousands."""


def joined(path: str, step: str) -> str:
    return f"{path}.{step}" if path and step and not step.startswith("[") else path + step


def shown(raw: object) -> str:
    """A short spelling of what the user gave, for a message."""
    if isinstance(raw, bool):
        return str(raw).lower()
    if isinstance(raw, Mapping):
        return "a table"
    if isinstance(raw, int) and raw.bit_length() > 100:
        return "a number this large"
    if isinstance(raw, float):
        return f"{raw:g}"
    if isinstance(raw, np.ndarray) and raw.ndim > 1:
        return f"an array of shape {raw.shape}"
    if isinstance(raw, list | tuple) or (isinstance(raw, np.ndarray) and raw.ndim):
        return f"a list of {len(raw)}"
    text = f'"{raw}"' if isinstance(raw, str) else repr(raw)
    return text if len(text) <= 60 else text[:57] + "..."


def listed(words: Sequence[str], last: str = "or") -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def with_commas(number: float) -> str:
    return f"{number:,}".removesuffix(".0")


def as_code(value: object) -> str:
    """The Python that makes a field's value."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{name!r}: {as_code(item)}" for name, item in value.items()) + "}"
    if type(value) is tuple:
        return "[" + ", ".join(map(as_code, value)) + "]"
    if isinstance(value, np.ndarray):
        is_short = value.size <= _MAX_PRINTED
        return repr(value.tolist()) if is_short else f"<array of shape {value.shape}>"
    if isinstance(value, float):
        return "float('inf')" if value == np.inf else repr(value).removesuffix(".0")
    return repr(str(value) if isinstance(value, Path) else value)
