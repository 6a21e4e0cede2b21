"""Forms that hold other forms: an optional value, a list, and a table of names."""

from collections.abc import Iterator, Mapping
from typing import Any

from motes.base.errors import EffectError
from motes.model.forms import FieldType, Schema, is_list
from motes.model.wording import shown, within


class Maybe(FieldType):
    """A form, or None for "not given"."""

    def __init__(self, form: FieldType) -> None:
        self.form, self.wording, self.words = form, form.wording, form.words

    def read(self, raw: Any) -> Any:
        return None if raw is None else self.form.read(raw)

    def write(self, value: Any) -> Any:
        return None if value is None else self.form.write(value)

    def place(self, value: Any, path: str, stream: str) -> Any:
        return None if value is None else self.form.place(value, path, stream)

    def schema(self) -> Schema:
        return self.form.schema()


class Many(FieldType):
    """A list, held as a tuple. Unless its length is bounded, a lone item needs no brackets."""

    def __init__(
        self, form: FieldType, minimum: int = 0, maximum: int = 1000, wording: str = ""
    ) -> None:
        self.form, self.minimum, self.maximum = form, minimum, maximum
        self.wording = wording or f"{form.wording}, or a list of them"

    def read(self, raw: Any) -> tuple[Any, ...]:
        if not is_list(raw):
            if self.minimum > 1:
                raise self.refusal(raw)
            return (self.form.read(raw),)
        if len(raw) > self.maximum > self.minimum + 1:
            raise EffectError(f"has {len(raw):,} items, above the limit of {self.maximum:,}.")
        if not self.minimum <= len(raw) <= self.maximum:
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
        array = {"type": "array", "items": item, "minItems": self.minimum, "maxItems": self.maximum}
        return {"x-kind": "list", **(array if self.minimum > 1 else {"anyOf": [array, item]})}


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


class Named(FieldType):
    """A table from the user's own names to items."""

    MOST = 1000

    def __init__(self, form: FieldType) -> None:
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


def lower_keys(table: Mapping[Any, Any]) -> dict[str, Any]:
    """Files may spell the names of fields in any case."""
    lowered: dict[str, Any] = {}
    for key, value in table.items():
        if str(key).lower() in lowered:
            raise EffectError("is given twice.", str(key))
        lowered[str(key).lower()] = value
    return lowered


def _written(form: FieldType, value: Any, step: str) -> Any:
    with within(step):
        return form.write(value)
