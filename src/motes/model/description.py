"""Descriptions: the immutable records that users write.

A class lists its fields as annotations. Checking, loading, saving, printing, the schema and the
reference all follow from those. They are read on first use, so a class costs nothing to import.
"""

import inspect
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY
from pathlib import Path
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    ClassVar,
    Literal,
    NamedTuple,
    Self,
    TypeVar,
    Union,
    dataclass_transform,
    get_args,
    get_origin,
)

import numpy as np

from motes.base.errors import EffectError, suggest
from motes.model import field_types
from motes.model.containers import FrozenMapping, Many, Maybe, Named, lower_keys
from motes.model.field_types import FieldType, Schema
from motes.model.wording import as_code, joined, listed, shown, within

D = TypeVar("D", bound="Description")

REQUIRED = inspect.Parameter.empty
_OWN_KEYS = frozenset((NoneType, bool, int, float, str))
_NOT_PICKLED = ("_key",)


class FieldInfo(NamedTuple):
    """One field of a description class."""

    name: str
    type: FieldType[Any]
    default: object
    positional: bool


class _Signature:
    """A descriptor that shows a class's fields to `help` and to completion in notebooks."""

    def __get__(self, _: object, cls: type["Description"]) -> inspect.Signature:
        kinds = (inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
        return inspect.Signature(
            [
                inspect.Parameter(field.name, kinds[field.positional], default=field.default)
                for field in fields_of(cls).values()
            ]
        )


class Description:
    """An immutable record that users write. It compares by value, pickles, and prints as code.

    Users may rely on its fields and on the names in `_promised`. Its other methods and attributes
    are what it gives the engine, and may change.

    A base class that has fields but is not itself a type says `abstract=True`.
    """

    __signature__ = _Signature()
    _abstract: ClassVar[bool] = True
    _described: ClassVar[bool] = False
    _fields: ClassVar[dict[str, FieldInfo]]
    _promised: ClassVar[tuple[str, ...]] = ("replace",)

    _key: Hashable
    """What is compared and hashed. It is set with the fields, and never afterwards."""

    path: str = ""
    """Where it is in its effect, for errors. Set by `bind`."""
    stream: str = ""
    """The name of its random stream. Set by `bind`."""

    def __init_subclass__(cls, abstract: bool = False) -> None:
        cls._abstract, cls._described = abstract, False

    def __init__(self, /, *args: object, **named: object) -> None:
        fields, values = fields_of(type(self)), vars(self)
        for name, raw in _named_arguments(type(self), args, named).items():
            with within(name):
                values[name] = fields[name].type.read(raw)
        for name, field in fields.items():
            if values.setdefault(name, field.default) is REQUIRED:
                raise EffectError(f'{type_name(type(self))} needs "{name}": {field.type.wording}.')
        self._set_key()
        self._check()

    def _set_key(self) -> None:
        vars(self)["_key"] = type(self), *map(_key, unbound(self)._identity())

    def _check(self) -> None:
        """Refuses fields that do not go together. An error's path is relative to this one."""

    def replace(self, **fields: object) -> Self:
        """Returns a copy with these fields changed."""
        return type(self)(**stated(self) | fields)

    def __dir__(self) -> list[str]:
        """Completion offers only what users may rely on."""
        return [*fields_of(type(self)), *self._promised]

    def _stated(self) -> dict[str, object]:
        fields = fields_of(type(self))
        return {
            name: value
            for name, value in values_of(self).items()
            if value is not fields[name].default and _key(value) != _key(fields[name].default)
        }

    @classmethod
    def _home_of(cls, name: str) -> str:
        """Advice for an unknown field that belongs to another description, or nothing."""
        return ""

    def _identity(self) -> Iterable[object]:
        """The values that decide whether two descriptions are equal."""
        return map(vars(self).get, fields_of(type(self)))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"descriptions cannot be changed. Use .replace({name}=...).")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return self is other or self._key == _key(other)

    def __hash__(self) -> int:
        return hash(self._key)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in _NOT_PICKLED}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        for value in state.values():
            if isinstance(value, np.ndarray):  # Unpickling has made it writable.
                value.flags.writeable = False
        self._set_key()

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={as_code(value)}" for name, value in stated(self).items())
        return f"{type(self).__name__}({arguments})"


@dataclass_transform(frozen_default=True)
def described(cls: type[D]) -> type[D]:
    """Makes a class's annotations its fields. Those after `_: KW_ONLY` must be named."""
    cls._described = True
    return cls


def fields_of(cls: type[Description]) -> dict[str, FieldInfo]:
    """A class's fields, inherited ones included, in the order of its arguments."""
    if "_fields" not in vars(cls):
        cls._fields = _read_fields(cls)
    return cls._fields


def _read_fields(cls: type[Description]) -> dict[str, FieldInfo]:
    fields = {}
    for base in reversed(cls.__mro__):
        if not vars(base).get("_described"):
            continue
        positional = True
        for name, annotation in inspect.get_annotations(base, eval_str=True).items():
            if annotation is KW_ONLY:
                positional = False
            elif get_origin(annotation) is not ClassVar:
                default = getattr(cls, name, REQUIRED)
                fields[name] = FieldInfo(name, field_type_of(annotation), default, positional)
    return dict(sorted(fields.items(), key=lambda item: not item[1].positional))


def field_type_of(annotation: object) -> FieldType[Any]:
    """The field type that an annotation stands for."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return next(note for note in reversed(arguments) if isinstance(note, FieldType))
    if origin in (Union, UnionType) and arguments[1:] == (NoneType,):
        return Maybe(field_type_of(arguments[0]))
    if origin is Literal:
        return field_types.OneOf(*arguments)
    if origin in (Sequence, tuple):
        return Many(field_type_of(arguments[0]))
    if origin is Mapping:
        return Named(field_type_of(arguments[1]))
    if isinstance(annotation, type) and issubclass(annotation, Description):
        return Nested(annotation)
    plain: dict[object, type[FieldType[Any]]] = {
        bool: field_types.Flag,
        str: field_types.String,
        float: field_types.Constant,
        int: field_types.Integer,
        Path: field_types.FileName,
    }
    return plain[annotation]()


def type_name(cls: type) -> str:
    return cls.__name__.lower()


def is_family(cls: type[Description]) -> bool:
    """Whether a class is only the base of some types, as `Force` is."""
    return cls._abstract or not cls._described


def members(family: type[D]) -> dict[str, type[D]]:
    """The types of a family by their names in TOML. To subclass it is to join it."""
    found = {} if is_family(family) else {type_name(family): family}
    for subclass in family.__subclasses__():
        found |= members(subclass)
    return found


def values_of(description: Description) -> dict[str, Any]:
    return {name: getattr(description, name) for name in fields_of(type(description))}


def stated(description: Description) -> dict[str, Any]:
    """The fields that differ from their defaults: all that it takes to make it again."""
    return unbound(description)._stated()


def bind(description: D, path: str = "", stream: str | None = None) -> D:
    """A copy in which every value is a `BoundField` that knows its path, at any depth."""
    stream = path if stream is None else stream
    description = unbound(description)
    copy = object.__new__(type(description))
    given, bound = vars(description), vars(copy)
    bound.update(path=path, stream=stream, _unbound=description, _key=description._key)
    for name, field in fields_of(type(description)).items():
        bound[name] = field.type.bind(given[name], joined(path, name), joined(stream, name))
    return copy


def unbound(description: D) -> D:
    """The description that a bound one was made from."""
    return vars(description).get("_unbound", description)


def walk(value: object, path: str = "") -> Iterator[tuple[str, object]]:
    """Yields the value and everything inside it, each with its path."""
    yield path, value
    if isinstance(value, Description):
        for name in fields_of(type(value)):
            yield from walk(getattr(value, name), joined(path, name))
    elif type(value) is dict or type(value) is FrozenMapping:  # `isinstance` is slow for a Mapping.
        for name, part in value.items():
            yield from walk(part, joined(path, name))
    elif type(value) is tuple:
        for index, part in enumerate(value):
            yield from walk(part, f"{path}[{index}]")


def to_table(description: Description) -> dict[str, Any]:
    """A description's stated fields as plain data."""
    fields, table = fields_of(type(description)), {}
    for name, value in stated(description).items():
        with within(name):
            table[name] = False if value is None else fields[name].type.write(value)
    return table


class Nested(FieldType[D]):
    """A description inside another. For a family, its table names a `type`.

    With `short`, anything but a table is that one field: `burst = 50`.
    """

    def __init__(self, cls: type[D], short: str = "") -> None:
        self.cls, self.short = cls, short
        self.is_family = is_family(cls)
        name = type_name(cls)
        self.wording = f"an {name}" if name[0] in "aeiou" else f"a {name}"

    def read(self, raw: object) -> D:
        if isinstance(raw, self.cls):
            return unbound(raw)
        if isinstance(raw, type) and issubclass(raw, self.cls):
            raise EffectError(f"is a class. Call it: {raw.__name__}().")
        if self.is_family and isinstance(raw, str | Mapping):
            return self._read_member(lower_keys({"type": raw} if isinstance(raw, str) else raw))
        if self.short and not self._is_whole_table(raw):
            try:
                return self.cls(**{self.short: raw})
            except EffectError as error:
                error.path = error.path.removeprefix(self.short).removeprefix(".")
                raise
        if isinstance(raw, Mapping):
            return self.cls(**lower_keys(raw))
        raise self.refusal(raw)

    def _is_whole_table(self, raw: object) -> bool:
        return isinstance(raw, Mapping) and bool(lower_keys(raw).keys() & fields_of(self.cls))

    def _read_member(self, table: dict[str, object]) -> D:
        types = members(self.cls)
        options = listed(list(types))
        if "type" not in table:
            raise EffectError(f'needs a "type": {options}.')
        name = table.pop("type")
        if not isinstance(name, str) or name.strip().lower() not in types:
            advice = suggest(shown(name).strip('"'), types) or f" Use {options}."
            raise EffectError(f"{shown(name)} is not {self.wording}.{advice}", "type")
        return types[name.strip().lower()](**table)

    def write(self, value: D) -> object:
        table = to_table(value)
        if self.is_family:
            return {"type": type_name(type(value)), **table}
        is_short = list(table) == [self.short] and not self._is_whole_table(table[self.short])
        return table[self.short] if is_short else table

    def bind(self, value: D, path: str, stream: str) -> D:
        return bind(value, path, stream)

    def schema(self) -> Schema:
        reference = {"$ref": f"#/$defs/{self.cls.__name__}"}
        if self.short:
            short = fields_of(self.cls)[self.short].type.schema()
            return {"anyOf": [reference, short], "x-kind": "table", "x-short": self.short}
        return {**reference, "x-kind": "typed" if self.is_family else "table"}


def _named_arguments(
    cls: type[Description], args: Sequence[object], named: dict[str, object]
) -> dict[str, object]:
    """Gives every argument its field's name."""
    fields, label = fields_of(cls), type_name(cls)
    positional = [name for name, field in fields.items() if field.positional]
    if len(args) > len(positional):
        unnamed = f"only {listed(positional, 'and')}" if positional else "no arguments"
        raise EffectError(f"{label} takes {unnamed} without names.")
    given = dict(zip(positional, args, strict=False))
    for name in named:
        if name not in fields:
            known = f" It has {listed(list(fields) or ['none'], 'and')}."
            advice = cls._home_of(name) or suggest(name, fields) or known
            raise EffectError(f"{label} has no such field.{advice}", name)
        if name in given:
            raise EffectError("is given twice.", name)
    return given | named


def _key(value: object) -> object:
    """What is compared and hashed. The order of a table counts, since it is drawn in order."""
    if type(value) in _OWN_KEYS:
        return value
    if isinstance(value, Description):
        return value._key
    if isinstance(value, tuple):
        return tuple(map(_key, value))
    if isinstance(value, (dict, FrozenMapping)):
        return tuple(value), tuple(map(_key, value.values()))
    return _ArrayKey(value) if isinstance(value, np.ndarray) else value


class _ArrayKey:
    """A read-only array that compares by value. It hashes only a sample, to be quick."""

    def __init__(self, array: np.ndarray) -> None:
        self._array = array
        self._hash = hash((array.shape, *array.flat[:: array.size // 64 + 1].tolist()))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _ArrayKey):
            return False
        return self._array is other._array or np.array_equal(self._array, other._array)
