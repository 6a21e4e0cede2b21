"""Finds the fields in an effect's plain data, with their types, even if the effect has mistakes."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from motes.model.containers import Many, Maybe, Named
from motes.model.description import Description, Nested, fields_of, members
from motes.model.effect import Effect
from motes.model.field_types import FieldType, String
from motes.model.fields import ValueType
from motes.model.scene import Background, Gradient
from motes.model.toml_scanner import Address


class Site(NamedTuple):
    """One field, or one item of a field, as it stands in the file."""

    address: Address
    owner: type[Description]
    name: str
    type: FieldType[Any]
    value: object

    def formulas(self) -> Iterator[tuple[Address, str]]:
        """The formulas in it, at any depth of ranges and curves."""
        if isinstance(self.type, ValueType | Background):
            for address, text in _texts_in(self.value, self.address):
                if not text.lstrip().startswith("#") and text.lower() not in self.type.words:
                    yield address, text


def sites_in(data: Mapping[str, object]) -> Iterator[Site]:
    return _in_table(data, Effect, ())


def _in_table(
    table: Mapping[str, object], cls: type[Description], address: Address
) -> Iterator[Site]:
    for key, value in table.items():
        if field := fields_of(cls).get(key.lower()):
            yield from _in_field(Site((*address, key), cls, field.name, field.type, value))


def _in_field(site: Site) -> Iterator[Site]:
    kind, value = site.type, site.value
    if isinstance(kind, Maybe):
        yield from _in_field(site._replace(type=kind.item_type))
    elif isinstance(kind, Named | Many) and isinstance(kind.item_type, _ITEMS_WITH_SITES):
        for address, item in _items(site):
            yield from _in_field(site._replace(address=address, type=kind.item_type, value=item))
    elif isinstance(kind, Nested):
        yield from _in_description(site, kind)
    elif isinstance(kind, Background) and isinstance(value, dict) and "gradient" in _lower(value):
        yield from _in_table(value, Gradient, site.address)
    else:
        yield site


_ITEMS_WITH_SITES = (Nested, ValueType, String)


def _items(site: Site) -> list[tuple[Address, object]]:
    if isinstance(site.type, Named):
        named = site.value.items() if isinstance(site.value, dict) else ()
        return [((*site.address, name), item) for name, item in named]
    if isinstance(site.value, list):
        return [((*site.address, n), item) for n, item in enumerate(site.value)]
    return [(site.address, site.value)]


def _in_description(site: Site, kind: Nested[Description]) -> Iterator[Site]:
    table = site.value if isinstance(site.value, dict) else {}
    if kind.is_family:
        if cls := members(kind.cls).get(str(_lower(table).get("type")).strip().lower()):
            yield from _in_table(table, cls, site.address)
    elif kind.short and not _lower(table).keys() & fields_of(kind.cls):
        short = fields_of(kind.cls)[kind.short]
        yield from _in_field(site._replace(owner=kind.cls, name=short.name, type=short.type))
    else:
        yield from _in_table(table, kind.cls, site.address)


def _texts_in(value: object, address: Address) -> Iterator[tuple[Address, str]]:
    if isinstance(value, str):
        yield address, value
    elif isinstance(value, list | dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if str(key).lower() != "ease":
                yield from _texts_in(item, (*address, key))


def _lower(table: Mapping[str, object]) -> dict[str, object]:
    return {key.lower(): value for key, value in table.items()}
