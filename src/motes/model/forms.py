"""The forms that a field can take: how each is read, written, placed and shown in the schema.

Python arguments and TOML tables go through the same `read`, so both get the same checks.
"""

import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from motes.base.errors import EffectError, suggest

Schema = dict[str, Any]

LARGEST = 1e30
"""Particles are stored as float32, which overflows not far above this."""

_folder: ContextVar[Path] = ContextVar("folder", default=Path())


@contextmanager
def relative_to(folder: Path) -> Iterator[None]:
    """Inside, the names of files are read and written relative to this folder."""
    token = _folder.set(folder)
    try:
        yield
    finally:
        _folder.reset(token)


@contextmanager
def within(step: str) -> Iterator[None]:
    """Puts a field's name, or `[index]`, in front of the path of errors inside."""
    try:
        yield
    except EffectError as error:
        error.path = joined(step, error.path)
        raise


def joined(path: str, step: str) -> str:
    return f"{path}.{step}" if path and step and not step.startswith("[") else path + step


def shown(raw: object) -> str:
    """A short spelling of what the user gave, for a message."""
    if isinstance(raw, bool):
        return str(raw).lower()
    if isinstance(raw, Mapping):
        return "a table"
    if isinstance(raw, int) and abs(raw) > LARGEST:
        return "a number this large"
    if isinstance(raw, float):
        return f"{raw:g}"
    if isinstance(raw, np.ndarray) and raw.ndim > 1:
        return f"an array of shape {raw.shape}"
    if isinstance(raw, list | tuple) or (isinstance(raw, np.ndarray) and raw.ndim):
        return f"a list of {len(raw)}"
    text = f'"{raw}"' if isinstance(raw, str) else repr(raw)
    return text if len(text) <= 60 else text[:57] + "..."


def is_list(raw: object) -> bool:
    """True for lists, tuples, arrays, and look-alikes such as pygame's vectors."""
    if isinstance(raw, np.ndarray):
        return raw.ndim > 0
    is_sized = hasattr(raw, "__len__") and hasattr(raw, "__getitem__")
    return is_sized and not isinstance(raw, str | bytes | Mapping | np.generic | type)


def is_number(raw: object) -> bool:
    return isinstance(raw, Real) and not isinstance(raw, bool)


def is_numeral(raw: object) -> bool:
    """True for text that is only a number."""
    numeral = r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?"
    return isinstance(raw, str) and re.fullmatch(numeral, raw.strip()) is not None


def refuse_decimal_comma(raw: object) -> None:
    if isinstance(raw, str) and re.fullmatch(r"\s*[-+]?\d+,\d+\s*", raw):
        right = raw.strip().replace(",", ".")
        raise EffectError(f"{shown(raw)} has a decimal comma. Write {right}, with a point.")


class Form:
    """What a field takes."""

    wording = ""
    """Completes "must be ...", in messages and in the reference."""
    words: tuple[str, ...] = ()
    """The keywords that it takes."""

    def read(self, raw: Any) -> Any:
        """Checks what the user gave, and returns it in its one normal, immutable spelling."""
        raise NotImplementedError

    def write(self, value: Any) -> Any:
        """Plain data that `read` turns back into the value."""
        return value

    def place(self, value: Any, path: str, stream: str) -> Any:
        """The value as the engine sees it."""
        return value

    def schema(self) -> Schema:
        return {}

    def refusal(self, raw: object, advice: str = "") -> EffectError:
        return EffectError(f"must be {self.wording}, not {shown(raw)}.{advice}")


def _written(form: Form, value: Any, step: str) -> Any:
    with within(step):
        return form.write(value)


class Flag(Form):
    wording = "true or false"

    def read(self, raw: Any) -> bool:
        if not isinstance(raw, bool | np.bool_):
            raise self.refusal(raw)
        return bool(raw)

    def schema(self) -> Schema:
        return {"type": "boolean", "x-kind": "flag"}


class Words(Form):
    """Free text, or with `names`, the name of one of the effect's objects or emitters."""

    def __init__(self, names: str = "") -> None:
        self.names = names
        self.wording = f"the name of an {names}" if names else "text"

    def read(self, raw: Any) -> str:
        if not isinstance(raw, str):
            raise self.refusal(raw)
        return str(raw)

    def schema(self) -> Schema:
        return {"type": "string", "x-kind": self.names or "text"}


class OneOf(Form):
    """One of a few words, in any case."""

    def __init__(self, *words: str) -> None:
        self.words = words
        self.wording = listed([f'"{word}"' for word in words])

    def read(self, raw: Any) -> str:
        if not isinstance(raw, str):
            raise self.refusal(raw)
        if raw.strip().lower() not in self.words:
            raise self.refusal(raw, suggest(raw, self.words))
        return raw.strip().lower()

    def schema(self) -> Schema:
        return {"enum": list(self.words), "x-kind": "word"}


def listed(words: Sequence[str], last: str = "or") -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


class Constant(Form):
    """A plain number, for what sizes memory or geometry. `endless` lets it be `inf`."""

    wording = "a constant number"

    def __init__(
        self,
        least: float | None = None,
        most: float | None = None,
        above: float | None = None,
        endless: bool = False,
    ) -> None:
        self.least, self.most, self.above, self.endless = least, most, above, endless

    def read(self, raw: Any) -> float:
        refuse_decimal_comma(raw)
        if not is_number(raw):
            raise self.refusal(raw, " Write it without quotes." if is_numeral(raw) else "")
        if self.endless and raw == math.inf:
            return math.inf
        if not abs(raw if isinstance(raw, int) else float(raw)) <= LARGEST:
            raise EffectError(f"must be a finite number up to {LARGEST:g}, not {shown(raw)}.")
        # Through its text, so that np.float32(0.1) is saved as 0.1.
        number = float(str(raw) if isinstance(raw, np.floating) else raw)
        if self.least is not None and number < self.least:
            rule = "must not be negative" if self.least == 0 else f"must be at least {self.least:g}"
            raise EffectError(f"{rule}, but is {number:g}.")
        if self.above is not None and number <= self.above:
            raise EffectError(f"must be more than {self.above:g}, but is {number:g}.")
        if self.most is not None and number > self.most:
            raise EffectError(f"{number:g} is above the limit of {self.most:,.15g}.")
        return number

    def schema(self) -> Schema:
        bounds = {"minimum": self.least, "maximum": self.most, "exclusiveMinimum": self.above}
        given = {key: bound for key, bound in bounds.items() if bound is not None}
        return {"type": "number", "x-kind": "constant", **given}


class Whole(Constant):
    wording = "a whole number"

    def read(self, raw: Any) -> int:
        if not super().read(raw).is_integer():
            raise self.refusal(raw)
        return int(raw)

    def schema(self) -> Schema:
        return super().schema() | {"type": "integer"}


class Array(Form):
    """A read-only NumPy array with one of the given numbers of axes."""

    def __init__(self, dtype: type, *axes: int, wording: str = "rows of numbers") -> None:
        self.dtype, self.axes, self.wording = dtype, axes, wording

    def read(self, raw: Any) -> np.ndarray:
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

    def write(self, value: np.ndarray) -> Any:
        shortest = value.astype(str).astype(float) if value.dtype == np.float32 else value
        return shortest.tolist()

    def schema(self) -> Schema:
        return {"type": "array", "x-kind": "array"}


class FileName(Form):
    """A file, held as an absolute path and saved relative to the effect's own file."""

    wording = "the name of a file"

    def read(self, raw: Any) -> Path:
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
        return Path(os.path.abspath(_folder.get() / name.replace("\\", "/")))

    def write(self, value: Path) -> str:
        try:
            return Path(os.path.relpath(value, _folder.get())).as_posix()
        except ValueError:  # It is on another drive.
            return value.as_posix()

    def schema(self) -> Schema:
        return {"type": "string", "x-kind": "file"}


class Maybe(Form):
    """A form, or None for "not given"."""

    def __init__(self, form: Form) -> None:
        self.form, self.wording, self.words = form, form.wording, form.words

    def read(self, raw: Any) -> Any:
        return None if raw is None else self.form.read(raw)

    def write(self, value: Any) -> Any:
        return None if value is None else self.form.write(value)

    def place(self, value: Any, path: str, stream: str) -> Any:
        return None if value is None else self.form.place(value, path, stream)

    def schema(self) -> Schema:
        return self.form.schema()


class Many(Form):
    """A list, held as a tuple. Unless its length is bounded, a lone item needs no brackets."""

    def __init__(self, form: Form, least: int = 0, most: int = 1000, wording: str = "") -> None:
        self.form, self.least, self.most = form, least, most
        self.wording = wording or f"{form.wording}, or a list of them"

    def read(self, raw: Any) -> tuple[Any, ...]:
        if not is_list(raw):
            if self.least > 1:
                raise self.refusal(raw)
            return (self.form.read(raw),)
        if len(raw) > self.most > self.least + 1:
            raise EffectError(f"has {len(raw):,} items, above the limit of {self.most:,}.")
        if not self.least <= len(raw) <= self.most:
            raise self.refusal(raw)
        items = []
        for index, item in enumerate(raw):
            with within(f"[{index}]"):
                items.append(self.form.read(item))
        return tuple(items)

    def write(self, value: tuple[Any, ...]) -> Any:
        return [_written(self.form, item, f"[{index}]") for index, item in enumerate(value)]

    def place(self, value: tuple[Any, ...], path: str, stream: str) -> tuple[Any, ...]:
        # Streams count within a type, so that adding a force reshuffles no other's draws.
        types = [type(item).__name__.lower() for item in value]
        return tuple(
            self.form.place(item, f"{path}[{n}]", f"{stream}.{kind}#{types[:n].count(kind)}")
            for n, (item, kind) in enumerate(zip(value, types, strict=True))
        )

    def schema(self) -> Schema:
        item = self.form.schema()
        array = {"type": "array", "items": item, "minItems": self.least, "maxItems": self.most}
        return {"x-kind": "list", **(array if self.least > 1 else {"anyOf": [array, item]})}


class Table(Mapping[str, Any]):
    """A dict that cannot be changed."""

    def __init__(self, items: Any = ()) -> None:
        self._items: dict[str, Any] = dict(items)

    def __getitem__(self, name: str) -> Any:
        return self._items[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return repr(self._items)


EMPTY = Table()


class Named(Form):
    """A table from the user's own names to items."""

    MOST = 1000

    def __init__(self, form: Form) -> None:
        self.form = form
        self.wording = f"a table of names, each {form.wording}"

    def read(self, raw: Any) -> Table:
        if not isinstance(raw, Mapping):
            raise self.refusal(raw)
        if len(raw) > self.MOST:
            raise EffectError(f"has {len(raw):,} names, above the limit of {self.MOST:,}.")
        items = {}
        for name, item in raw.items():
            if not isinstance(name, str) or not name.strip():
                raise EffectError(f"a name must be some text, not {shown(name)}.")
            with within(name):
                items[name] = self.form.read(item)
        return Table(items)

    def write(self, value: Table) -> Any:
        return {name: _written(self.form, item, name) for name, item in value.items()}

    def place(self, value: Table, path: str, stream: str) -> Table:
        return Table(
            (name, self.form.place(item, f"{path}.{name}", f"{stream}.{name}"))
            for name, item in value.items()
        )

    def schema(self) -> Schema:
        return {"type": "object", "additionalProperties": self.form.schema(), "x-kind": "named"}
