"""Turns the inspector's edits into the smallest change to the text."""

from typing import Any

from motes.app.studio.json_data import data_of, to_json
from motes.app.studio.toml_patcher import TomlPatcher
from motes.base.errors import EffectError
from motes.model.toml_reading import TomlTable, tidied
from motes.model.toml_scanner import Address


def with_value(text: str, address: Address, value: object) -> str:
    """The text with `value` at `address`, or with nothing there if it is None."""
    old = editable_data(text)
    new, patcher = _replaced(old, address, value), TomlPatcher(tidied(text))
    if not isinstance(new, dict):
        raise EffectError("an effect is a table of fields")
    if value is None and isinstance(address[-1], int) and _at(new, address[:-1]):
        patcher.remove(address)  # Comparing the lists could not tell equal items apart.
    else:
        _reconcile(patcher, (), old, new)
    return str(patcher)


def _at(data: Any, address: Address) -> object:
    return _at(data[address[0]], address[1:]) if address else data


def editable_data(text: str) -> TomlTable:
    try:
        return data_of(text)
    except EffectError:
        raise EffectError("the text is not valid TOML. Mend it first, or undo.") from None


def _replaced(old: object, address: Address, value: object) -> object:
    if not address:
        return value
    key, rest = address[0], address[1:]
    if isinstance(key, int):
        if not (isinstance(old, list) and 0 <= key < len(old)):
            raise EffectError("that item is no longer in its list")
        item = _replaced(old[key], rest, value)
        return [*old[:key], *([] if item is None else [item]), *old[key + 1 :]]
    if old is None and value is None:
        return None
    table = old if isinstance(old, dict) else {}
    table = {**table, key: _replaced(table.get(key), rest, value)}
    return {name: item for name, item in table.items() if item is not None}


def _reconcile(patcher: TomlPatcher, address: Address, old: object, new: object) -> None:
    if _same(old, new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        _reconcile_tables(patcher, address, old, new)
    elif isinstance(old, list) and isinstance(new, list) and _is_alike_list(old, new):
        _reconcile_lists(patcher, address, old, new)
    elif (
        isinstance(old, dict)
        and isinstance(new, list)
        and _is_alike_list([old], new)
        and patcher.wrap_in_list(address)
    ):
        _reconcile_lists(patcher, address, [old], new)
    else:
        patcher.replace(address, new)


def _reconcile_tables(
    patcher: TomlPatcher, address: Address, old: dict[str, object], new: dict[str, object]
) -> None:
    for key, value in new.items():
        if key in old:
            _reconcile(patcher, (*address, key), old[key], value)
        else:
            patcher.add((*address, key), value)
    for key in old:
        if key not in new:
            patcher.remove((*address, key))


def _reconcile_lists(
    patcher: TomlPatcher, address: Address, old: list[object], new: list[object]
) -> None:
    """Items that are only moved or left out take their comments along. Others stay in place."""
    if order := _order_of(old, new):
        patcher.rearrange(address, order)
        return
    while old and new and _same(old[-1], new[-1]):
        old, new = old[:-1], new[:-1]
    for index, item in enumerate(new):
        if index < len(old):
            _reconcile(patcher, (*address, index), old[index], item)
        else:
            patcher.add((*address, index), item)
    for index in reversed(range(len(new), len(old))):
        patcher.remove((*address, index))


def _order_of(old: list[object], new: list[object]) -> list[int] | None:
    """For a list of tables or names that has only old items, each one's old index."""
    if not all(isinstance(item, dict | str) for item in old):
        return None
    order: list[int] = []
    for item in new:
        index = next((n for n, was in enumerate(old) if n not in order and _same(was, item)), None)
        if index is None:
            return None
        order.append(index)
    return order


def _is_alike_list(old: list[object], new: list[object]) -> bool:
    """Whether `new` can be reached by editing `old`. `[[headers]]` hold only tables."""
    if not new:
        return False
    return all(isinstance(item, dict) for item in new) or not all(isinstance(i, dict) for i in old)


def _same(old: object, new: object) -> bool:
    """As `==`, except that true is not 1, and that a value is what JSON has made of it."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(_same(old[key], new[key]) for key in old)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_same, old, new))
    if type(old) is int and isinstance(new, int | float) and abs(old) > 2**53:
        return f"{old:.15e}" == f"{new:.15e}"
    return new in (old, to_json(old)) and isinstance(old, bool) == isinstance(new, bool)
