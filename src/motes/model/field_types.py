"""Field types: how a field is read, written, bound and shown in the schema.

Python arguments and TOML tables go through the same `read`, so both get the same checks.
"""

import math
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeGuard, TypeVar

import numpy as np

from motes.base.context import set_within
from motes.base.errors import EffectError, suggest
from motes.model.wording import THOUSANDS, listed, shown, with_commas

Schema = dict[str, Any]
"""A JSON Schema."""
T = TypeVar("T")
W = TypeVar("W")

LARGEST = 1e30
"""Particles are stored as float32, which overflows not far above this."""

_folder: ContextVar[Path] = ContextVar("folder", default=Path())
_lender: ContextVar[Path | None] = ContextVar("lender", default=None)


def relative_to(folder: Path) -> AbstractContextManager[object]:
    """Inside, the names of files are read and written relative to this folder."""
    return set_within(_folder, folder)


def borrowing_from(folder: Path | None) -> AbstractContextManager[object]:
    """Inside, a file that is missing is looked for in this folder too."""
    return set_within(_lender, folder)


def is_list(raw: object) -> TypeGuard[Sequence[object]]:
    """True for lists, tuples, arrays, and look-alikes such as pygame's vectors."""
    if isinstance(raw, np.ndarray):
        return raw.ndim > 0
    is_sized = hasattr(raw, "__len__") and hasattr(raw, "__getitem__")
    return is_sized and not isinstance(raw, str | bytes | Mapping | np.generic | type)


def is_number(raw: object) -> TypeGuard[float]:
    return isinstance(raw, Real) and not isinstance(raw, bool)


def is_numeral(raw: object) -> bool:
    """True for text that is only a number."""
    numeral = r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?"
    return isinstance(raw, str) and re.fullmatch(numeral, raw.strip()) is not None


def refuse_decimal_comma(raw: object) -> None:
    numeral = raw.strip() if isinstance(raw, str) else ""
    if re.fullmatch(THOUSANDS, numeral):
        whole = numeral.replace(",", "")
        fraction = numeral.replace(",", ".").rstrip("0").rstrip(".")
        advice = f" If that is a decimal comma, write {fraction}." * (
            "." in fraction and numeral.count(",") == 1 and "." not in numeral
        )
        raise EffectError(f"{shown(raw)} has a comma. Write {whole}, without one.{advice}")
    if re.fullmatch(r"[-+]?\d+,\d+", numeral):
        right = numeral.replace(",", ".")
        raise EffectError(f"{shown(raw)} has a decimal comma. Write {right}, with a point.")


class Converted(Generic[T, W]):
    """The annotation of a field that holds a `T`, which its constructor converts from a `W`.

    Type checkers take a constructor's parameter from `__set__`. The class has no instances.
    """

    if TYPE_CHECKING:

        def __get__(self, description: object, cls: type) -> T: ...
        def __set__(self, description: object, value: W) -> None: ...


def default(value: object) -> Any:
    """The default of a `Converted` field, which type checkers would otherwise refuse."""
    return value


class FieldType(Generic[T]):
    """The type of a field whose value is stored as a `T`."""

    wording = ""
    """Completes "must be ...", in messages and in the reference."""
    words: tuple[str, ...] = ()
    """The keywords that it takes."""

    def read(self, raw: object) -> T:
        """Checks what the user gave, and returns it in its one normal, immutable spelling."""
        raise NotImplementedError

    def write(self, value: T) -> object:
        """Plain data that `read` turns back into the value."""
        return value

    def bind(self, value: T, path: str, stream: str) -> object:
        """What the field holds in a bound description."""
        return value

    def schema(self) -> Schema:
        return {}

    def refusal(self, raw: object, advice: str = "") -> EffectError:
        return EffectError(f"must be {self.wording}, not {shown(raw)}.{advice}")


class Flag(FieldType[bool]):
    """True or false."""

    wording = "true or false"

    def read(self, raw: object) -> bool:
        if not isinstance(raw, bool | np.bool_):
            raise self.refusal(raw)
        return bool(raw)

    def schema(self) -> Schema:
        return {"type": "boolean", "x-kind": "flag"}


class String(FieldType[str]):
    """Free text, or with `names`, the name of one of the effect's objects or emitters."""

    def __init__(self, names: str = "") -> None:
        self.names = names
        self.wording = f"the name of an {names}" if names else "text"

    def read(self, raw: object) -> str:
        if not isinstance(raw, str):
            raise self.refusal(raw)
        return str(raw)

    def schema(self) -> Schema:
        return {"type": "string", "x-kind": self.names or "text"}


class OneOf(FieldType[str]):
    """One of a few words, in any case."""

    def __init__(self, *words: str) -> None:
        self.words = words
        self.wording = listed([f'"{word}"' for word in words])

    def read(self, raw: object) -> str:
        if not isinstance(raw, str):
            raise self.refusal(raw)
        if raw.strip().lower() not in self.words:
            raise self.refusal(raw, suggest(raw, self.words))
        return raw.strip().lower()

    def schema(self) -> Schema:
        return {"enum": list(self.words), "x-kind": "word"}


class Constant(FieldType[float]):
    """A plain number, for what sizes memory or geometry. `allow_inf` lets it be `inf`."""

    wording = "a constant number"

    def __init__(
        self,
        minimum: float | None = None,
        maximum: float | None = None,
        above: float | None = None,
        allow_inf: bool = False,
    ) -> None:
        self.minimum, self.maximum, self.above, self.allow_inf = minimum, maximum, above, allow_inf

    def read(self, raw: object) -> float:
        refuse_decimal_comma(raw)
        if not is_number(raw):
            raise self.refusal(raw, " Write it without quotes." if is_numeral(raw) else "")
        if self.allow_inf and raw == math.inf:
            return math.inf
        if not abs(raw if isinstance(raw, int) else float(raw)) <= LARGEST:
            raise EffectError(f"must be a finite number up to {LARGEST:g}, not {shown(raw)}.")
        # Through its text, so that np.float32(0.1) is saved as 0.1.
        number = float(str(raw) if isinstance(raw, np.floating) else raw)
        if self.minimum is not None and number < self.minimum:
            rule = (
                "must not be negative"
                if self.minimum == 0
                else f"must be at least {self.minimum:g}"
            )
            raise EffectError(f"{rule}, but is {number:g}.")
        if self.above is not None and number <= self.above:
            raise EffectError(f"must be more than {self.above:g}, but is {number:g}.")
        if self.maximum is not None and number > self.maximum:
            raise EffectError(f"{number:g} is above the limit of {with_commas(self.maximum)}.")
        return number

    def schema(self) -> Schema:
        bounds = {"minimum": self.minimum, "maximum": self.maximum, "exclusiveMinimum": self.above}
        given = {key: bound for key, bound in bounds.items() if bound is not None}
        return {"type": "number", "x-kind": "constant", **given}


class Integer(Constant):
    """A constant whole number."""

    wording = "a whole number"

    def read(self, raw: object) -> int:
        number = super().read(raw)
        if not number.is_integer():
            raise self.refusal(raw)
        return int(raw if is_number(raw) else number)  # A float would round a large seed.

    def schema(self) -> Schema:
        return super().schema() | {"type": "integer"}


class NumberArray(FieldType[np.ndarray]):
    """A read-only NumPy array with one of the given numbers of axes."""

    def __init__(self, dtype: type, *axes: int, wording: str = "rows of numbers") -> None:
        self.dtype, self.axes, self.wording = dtype, axes, wording

    def read(self, raw: object) -> np.ndarray:
        try:
            given = np.asarray(raw)
        except (ValueError, TypeError):
            raise self.refusal(raw, " Its rows differ in length.") from None
        if given.ndim not in self.axes or given.dtype.kind not in "biuf":
            raise self.refusal(raw)
        with np.errstate(all="ignore"):
            array: np.ndarray = given.astype(self.dtype, order="C")
        if not np.isfinite(array).all():
            raise EffectError("must hold only finite numbers.")
        if array.dtype.kind in "iu" and not np.array_equal(array, given):
            raise EffectError("must hold only whole numbers.")
        array.flags.writeable = False
        return array

    def write(self, value: np.ndarray) -> object:
        shortest = value.astype(str).astype(float) if value.dtype == np.float32 else value
        return shortest.tolist()

    def schema(self) -> Schema:
        return {"type": "array", "x-kind": "array"}


class FileName(FieldType[Path]):
    """A file, held as an absolute path and saved relative to the effect's own file."""

    wording = "the name of a file"

    def read(self, raw: object) -> Path:
        if not isinstance(raw, str | os.PathLike):
            raise self.refusal(raw)
        name = os.fsdecode(raw)
        if re.search(r"[\x00-\x1f]", name):
            raise EffectError(
                f"{name!r} holds a control character, because a backslash between double quotes "
                "starts an escape. Write the path with forward slashes."
            )
        if not name.strip():
            raise self.refusal(raw)
        own, lent = (
            Path(os.path.abspath(folder / name.replace("\\", "/")))
            for folder in (_folder.get(), _lender.get() or _folder.get())
        )
        return lent if lent != own and os.path.isfile(lent) and not os.path.lexists(own) else own

    def write(self, value: Path) -> str:
        try:
            return Path(os.path.relpath(value, _folder.get())).as_posix()
        except ValueError:  # It is on another drive.
            return value.as_posix()

    def schema(self) -> Schema:
        return {"type": "string", "x-kind": "file"}
