"""Descriptions: the immutable records that users write.

A class lists its fields as annotations. Checking, loading, saving, printing, the schema and the
reference all follow from those. They are read on first use, so a class costs nothing to import.
"""

import inspect
from collections.abc import Iterator, Mapping, Sequence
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
from motes.model import forms
from motes.model.containers import Many, Maybe, Named, Table, lower_keys
from motes.model.forms import FieldType, Schema
from motes.model.wording import as_code, joined, listed, shown, within

D = TypeVar("D", bound="Description")

REQUIRED: Any = inspect.Parameter.empty
_DERIVED = ("_key", "_shared")


class Field(NamedTuple):
    name: str
    form: FieldType
    default: Any
    positional: bool


class _Signature:
    """Shows a class's fields to `help` and to completion in notebooks."""

    def __get__(self, _: object, cls: type["Description"]) -> inspect.Signature:
        kinds = (inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
        return inspect.Signature(
            [
                inspect.Parameter(field.name, kinds[field.positional], default=field.default)
                for field in fields_of(cls).values()
            ]
        )


class Description:
    """Compares by value, pickles, and prints as the code that makes it.

    Users may rely on its fields and on the names in `_promised`. Its other methods and attributes
    are what it gives the engine, and may change.

    A base class that has fields but is not itself a type says `abstract=True`.
    """

    __signature__ = _Signature()
    _abstract: ClassVar[bool] = True
    _described: ClassVar[bool] = False
    _fields: ClassVar[dict[str, Field]]
    _promised: ClassVar[tuple[str, ...]] = ("replace",)

    path: str = ""
    """Where it is in its effect, for errors. Set by `placed`."""
    stream: str = ""
    """What names its random draws. Set by `placed`."""

    def __init_subclass__(cls, abstract: bool = False) -> None:
        cls._abstract, cls._described = abstract, False

    def __init__(self, /, *args: Any, **named: Any) -> None:
        fields = fields_of(type(self))
        for name, raw in _bound(type(self), args, named).items():
            with within(name):
                vars(self)[name] = fields[name].form.read(raw)
        for name, field in fields.items():
            if vars(self).setdefault(name, field.default) is REQUIRED:
                raise EffectError(f'{type_name(type(self))} needs "{name}": {field.form.wording}.')
        self._check()

    def _check(self) -> None:
        """Refuses fields that do not go together. An error's path is relative to this one."""

    def replace(self, **fields: Any) -> Self:
        """Returns a copy with these fields changed."""
        return type(self)(**stated(self) | fields)

    def __dir__(self) -> list[str]:
        """Completion offers only what users may rely on."""
        return [*fields_of(type(self)), *self._promised]

    def _stated(self) -> dict[str, Any]:
        fields = fields_of(type(self))
        return {
            name: value
            for name, value in values_of(self).items()
            if value is not fields[name].default and _key(value) != _key(fields[name].default)
        }

    @classmethod
    def _home_of(cls, name: str) -> str:
        """Advice on a field that people put here, and that belongs elsewhere."""
        return ""

    def _identity(self) -> Mapping[str, Any]:
        return values_of(self)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"descriptions cannot be changed. Use .replace({name}=...).")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return self is other or _key(self) == _key(other)

    def __hash__(self) -> int:
        return hash(_key(self))

    def __getstate__(self) -> dict[str, Any]:
        """Without what has been worked out from it, which is large and may hold native code."""
        return {name: value for name, value in vars(self).items() if name not in _DERIVED}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for value in state.values():
            if isinstance(value, np.ndarray):  # Unpickling has made it writable.
                value.flags.writeable = False

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={as_code(value)}" for name, value in stated(self).items())
        return f"{type(self).__name__}({arguments})"


@dataclass_transform(frozen_default=True)
def described(cls: type[D]) -> type[D]:
    """Makes a class's annotations its fields. Those after `_: KW_ONLY` must be named."""
    cls._described = True
    return cls


def fields_of(cls: type[Description]) -> dict[str, Field]:
    """A class's fields, inherited ones included, in the order of its arguments."""
    if "_fields" not in vars(cls):
        cls._fields = _read_fields(cls)
    return cls._fields


def _read_fields(cls: type[Description]) -> dict[str, Field]:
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
                fields[name] = Field(name, form_of(annotation), default, positional)
    return dict(sorted(fields.items(), key=lambda item: not item[1].positional))


def form_of(annotation: Any) -> FieldType:
    """The form that an annotation stands for."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return next(note for note in reversed(arguments) if isinstance(note, FieldType))
    if origin in (Union, UnionType) and arguments[1:] == (NoneType,):
        return Maybe(form_of(arguments[0]))
    if origin is Literal:
        return forms.OneOf(*arguments)
    if origin in (Sequence, tuple):
        return Many(form_of(arguments[0]))
    if origin is Mapping:
        return Named(form_of(arguments[1]))
    if isinstance(annotation, type) and issubclass(annotation, Description):
        return Nested(annotation)
    plain = {
        bool: forms.Flag,
        str: forms.Words,
        float: forms.Constant,
        int: forms.Whole,
        Path: forms.FileName,
    }
    return plain[annotation]()


def type_name(cls: type) -> str:
    return cls.__name__.lower()


def is_family(cls: type[Description]) -> bool:
    """Whether it is only the base of some types, as `Force` is."""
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
    """A copy in which every value is a `BoundField` that knows its place, at any depth."""
    stream = path if stream is None else stream
    description = unbound(description)
    copy = object.__new__(type(description))
    vars(copy).update(path=path, stream=stream, _unbound=description)
    for name, field in fields_of(type(description)).items():
        value = getattr(description, name)
        vars(copy)[name] = field.form.place(value, joined(path, name), joined(stream, name))
    return copy


def unbound(description: D) -> D:
    """The description that a placed one was made from."""
    return vars(description).get("_unbound", description)


def walk(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Yields the value and everything inside it, each with its path."""
    yield path, value
    if isinstance(value, (Description, dict, Table)):
        parts = values_of(value) if isinstance(value, Description) else value
        for name, part in parts.items():
            yield from walk(part, joined(path, name))
    elif type(value) is tuple:
        for index, part in enumerate(value):
            yield from walk(part, f"{path}[{index}]")


def to_table(description: Description) -> dict[str, Any]:
    """Its stated fields as plain data."""
    fields, table = fields_of(type(description)), {}
    for name, value in stated(description).items():
        with within(name):
            table[name] = False if value is None else fields[name].form.write(value)
    return table


class Nested(FieldType):
    """A description inside another. For a family, its table names a `type`.

    With `short`, anything but a table is that one field: `burst = 50`.
    """

    def __init__(self, cls: type[Description], short: str = "") -> None:
        self.cls, self.short = cls, short
        self.is_family = is_family(cls)
        name = type_name(cls)
        self.wording = f"an {name}" if name[0] in "aeiou" else f"a {name}"

    def read(self, raw: Any) -> Description:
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

    def _is_whole_table(self, raw: Any) -> bool:
        return isinstance(raw, Mapping) and bool(lower_keys(raw).keys() & fields_of(self.cls))

    def _read_member(self, table: dict[str, Any]) -> Description:
        types = members(self.cls)
        options = listed(list(types))
        if "type" not in table:
            raise EffectError(f'needs a "type": {options}.')
        name = table.pop("type")
        if not isinstance(name, str) or name.strip().lower() not in types:
            advice = suggest(shown(name).strip('"'), types) or f" Use {options}."
            raise EffectError(f"{shown(name)} is not {self.wording}.{advice}", "type")
        return types[name.strip().lower()](**table)

    def write(self, value: Description) -> Any:
        table = to_table(value)
        if self.is_family:
            return {"type": type_name(type(value)), **table}
        is_short = list(table) == [self.short] and not self._is_whole_table(table[self.short])
        return table[self.short] if is_short else table

    def place(self, value: Description, path: str, stream: str) -> Description:
        return bind(value, path, stream)

    def schema(self) -> Schema:
        reference = {"$ref": f"#/$defs/{self.cls.__name__}"}
        if self.short:
            short = fields_of(self.cls)[self.short].form.schema()
            return {"anyOf": [reference, short], "x-kind": "table", "x-short": self.short}
        return {**reference, "x-kind": "typed" if self.is_family else "table"}


def _bound(cls: type[Description], args: Sequence[Any], named: dict[str, Any]) -> dict[str, Any]:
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


def _key(value: Any) -> Any:
    """What is compared and hashed. The order of a table counts, since it is drawn in order."""
    if isinstance(value, Description):
        value = unbound(value)
        if "_key" not in vars(value):
            vars(value)["_key"] = type(value), _key(value._identity())
        return vars(value)["_key"]
    if isinstance(value, dict | Table):
        return tuple((name, _key(item)) for name, item in value.items())
    if isinstance(value, tuple):
        return tuple(map(_key, value))
    if isinstance(value, np.ndarray):
        from hashlib import sha256

        return value.shape, sha256(value.tobytes()).digest()
    return value
