"""Field types that hold other types: an optional value, a list, and a table of names."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Never, TypeVar

from motes.base.errors import EffectError
from motes.model.field_types import FieldType, Schema, is_list
from motes.model.wording import shown, within

T = TypeVar("T")
Item = TypeVar("Item", covariant=True)


class Maybe(FieldType[T | None]):
    """A value of another type, or None for "not given"."""

    def __init__(self, item_type: FieldType[T]) -> None:
        self.item_type, self.wording, self.words = item_type, item_type.wording, item_type.words

    def read(self, raw: object) -> T | None:
        return None if raw is None else self.item_type.read(raw)

    def write(self, value: T | None) -> object:
        return None if value is None else self.item_type.write(value)

    def bind(self, value: T | None, path: str, stream: str) -> object:
        return None if value is None else self.item_type.bind(value, path, stream)

    def schema(self) -> Schema:
        return self.item_type.schema()


class Many(FieldType[tuple[T, ...]]):
    """A list, held as a tuple. Unless its length is bounded, a lone item needs no brackets."""

    def __init__(
        self, item_type: FieldType[T], minimum: int = 0, maximum: int = 1000, wording: str = ""
    ) -> None:
        self.item_type, self.minimum, self.maximum = item_type, minimum, maximum
        self.wording = wording or f"{item_type.wording}, or a list of them"

    def read(self, raw: object) -> tuple[T, ...]:
        if not is_list(raw):
            if self.minimum > 1:
                raise self.refusal(raw)
            return (self.item_type.read(raw),)
        if len(raw) > self.maximum > self.minimum + 1:
            raise EffectError(f"has {len(raw):,} items, above the limit of {self.maximum:,}.")
        if not self.minimum <= len(raw) <= self.maximum:
            raise self.refusal(raw)
        items = []
        for index, item in enumerate(raw):
            with within(f"[{index}]"):
                items.append(self.item_type.read(item))
        return tuple(items)

    def write(self, value: tuple[T, ...]) -> object:
        return [_written(self.item_type, item, f"[{index}]") for index, item in enumerate(value)]

    def bind(self, value: tuple[T, ...], path: str, stream: str) -> tuple[object, ...]:
        # Streams count within a type, so that adding a force reshuffles no other's draws.
        types = [type(item).__name__.lower() for item in value]
        return tuple(
            self.item_type.bind(item, f"{path}[{n}]", f"{stream}.{kind}#{types[:n].count(kind)}")
            for n, (item, kind) in enumerate(zip(value, types, strict=True))
        )

    def schema(self) -> Schema:
        item = self.item_type.schema()
        array = {"type": "array", "items": item, "minItems": self.minimum, "maxItems": self.maximum}
        return {"x-kind": "list", **(array if self.minimum > 1 else {"anyOf": [array, item]})}


class FrozenMapping(Mapping[str, Item]):
    """A dict that cannot be changed."""

    def __init__(self, items: Mapping[str, Item] | Iterable[tuple[str, Item]] = ()) -> None:
        self._items = dict(items)

    def __getitem__(self, name: str) -> Item:
        return self._items[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return repr(self._items)


EMPTY: FrozenMapping[Never] = FrozenMapping()


class Named(FieldType[FrozenMapping[T]]):
    """A table from the user's own names to items."""

    MAX_NAMES = 1000

    def __init__(self, item_type: FieldType[T]) -> None:
        self.item_type = item_type
        self.wording = f"a table of names, each {item_type.wording}"

    def read(self, raw: object) -> FrozenMapping[T]:
        if not isinstance(raw, Mapping):
            raise self.refusal(raw)
        if len(raw) > self.MAX_NAMES:
            raise EffectError(f"has {len(raw):,} names, above the limit of {self.MAX_NAMES:,}.")
        items = {}
        for name, item in raw.items():
            if not isinstance(name, str) or not name.strip():
                raise EffectError(f"a name must be some text, not {shown(name)}.")
            with within(name):
                items[name] = self.item_type.read(item)
        return FrozenMapping(items)

    def write(self, value: FrozenMapping[T]) -> object:
        return {name: _written(self.item_type, item, name) for name, item in value.items()}

    def bind(self, value: FrozenMapping[T], path: str, stream: str) -> FrozenMapping[object]:
        return FrozenMapping(
            (name, self.item_type.bind(item, f"{path}.{name}", f"{stream}.{name}"))
            for name, item in value.items()
        )

    def schema(self) -> Schema:
        return {
            "type": "object",
            "additionalProperties": self.item_type.schema(),
            "x-kind": "named",
        }


def lower_keys(table: Mapping[str, T]) -> dict[str, T]:
    """The table with its keys in lower case, since files may spell fields in any case."""
    lowered: dict[str, T] = {}
    for key, value in table.items():
        if str(key).lower() in lowered:
            raise EffectError("is given twice.", str(key))
        lowered[str(key).lower()] = value
    return lowered


def _written(item_type: FieldType[T], value: T, step: str) -> object:
    with within(step):
        return item_type.write(value)
