"""Turns the inspector's edits into the least change to the text."""

from typing import Any

from motes.app.studio.layout import Layout
from motes.app.studio.plain import data_of
from motes.base.errors import EffectError
from motes.model.toml_reading import tidied
from motes.model.toml_scanner import Address


def with_value(text: str, address: Address, value: Any) -> str:
    """The text with `value` at `address`, or with nothing there if it is None."""
    old = _data(text)
    layout = Layout(tidied(text))
    _reconcile(layout, (), old, _replaced(old, address, value))
    return str(layout)


def with_name(text: str, address: Address, name: str) -> str:
    """The text with the key at `address` renamed. What named an emitter or object follows it."""
    *way, old_name = address
    siblings: Any = _data(text)
    for key in way:
        siblings = siblings.get(key) if isinstance(siblings, dict) else None
    if not isinstance(siblings, dict) or old_name not in siblings:
        raise EffectError(f'there is no "{old_name}" any more')
    if name in siblings:
        raise EffectError(f'the name "{name}" is taken')
    layout = Layout(tidied(text))
    layout.rename(address, name)
    renamed = _data(str(layout))
    _reconcile(layout, (), renamed, _with_mentions(renamed, str(old_name), name))
    return str(layout)


def _with_mentions(data: Any, old: str, new: str, key: str = "") -> Any:
    if isinstance(data, dict):
        return {name: _with_mentions(item, old, new, name) for name, item in data.items()}
    if isinstance(data, list):
        return [_with_mentions(item, old, new, key) for item in data]
    return new if key.lower() in ("emit", "object") and data == old else data


def _data(text: str) -> dict[str, Any]:
    try:
        return data_of(text)
    except EffectError:
        raise EffectError("the text is not valid TOML. Mend it first, or undo.") from None


def _replaced(old: Any, address: Address, value: Any) -> Any:
    if not address:
        return value
    key, rest = address[0], address[1:]
    if isinstance(key, int):
        item = _replaced(old[key], rest, value)
        return [*old[:key], *([] if item is None else [item]), *old[key + 1 :]]
    if old is None and value is None:
        return None
    table = old if isinstance(old, dict) else {}
    table = {**table, key: _replaced(table.get(key), rest, value)}
    return {name: item for name, item in table.items() if item is not None}


def _reconcile(layout: Layout, address: Address, old: Any, new: Any) -> None:
    if _same(old, new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        _reconcile_tables(layout, address, old, new)
    elif isinstance(old, list) and _is_alike_list(old, new):
        _reconcile_lists(layout, address, old, new)
    elif isinstance(old, dict) and _is_alike_list([old], new) and layout.wrap_in_list(address):
        _reconcile_lists(layout, address, [old], new)
    else:
        layout.replace(address, new)


def _reconcile_tables(
    layout: Layout, address: Address, old: dict[str, Any], new: dict[str, Any]
) -> None:
    for key, value in new.items():
        if key in old:
            _reconcile(layout, (*address, key), old[key], value)
        else:
            layout.add((*address, key), value)
    for key in old:
        if key not in new:
            layout.remove((*address, key))


def _reconcile_lists(layout: Layout, address: Address, old: list[Any], new: list[Any]) -> None:
    """Leaves the items alone that both lists start and end with, so they keep their comments."""
    while old and new and _same(old[-1], new[-1]):
        old, new = old[:-1], new[:-1]
    for index, item in enumerate(new):
        if index < len(old):
            _reconcile(layout, (*address, index), old[index], item)
        else:
            layout.add((*address, index), item)
    for index in reversed(range(len(new), len(old))):
        layout.remove((*address, index))


def _is_alike_list(old: list[Any], new: Any) -> bool:
    """Whether `new` can be written as `old` may be: `[[headers]]` hold only tables, one or more."""
    if not isinstance(new, list) or not new:
        return False
    return all(isinstance(item, dict) for item in new) or not all(isinstance(i, dict) for i in old)


def _same(old: Any, new: Any) -> bool:
    """As `==`, except that true is not 1."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(_same(old[key], new[key]) for key in old)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_same, old, new))
    return old == new and isinstance(old, bool) == isinstance(new, bool)
