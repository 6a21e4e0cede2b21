"""Turns the inspector's edits into the smallest change to the text."""

from motes.app.studio.json_data import data_of
from motes.app.studio.toml_patcher import TomlPatcher
from motes.base.errors import EffectError
from motes.model.toml_reading import TomlTable, tidied
from motes.model.toml_scanner import Address


def with_value(text: str, address: Address, value: object) -> str:
    """The text with `value` at `address`, or with nothing there if it is None."""
    old = _data(text)
    patcher = TomlPatcher(tidied(text))
    _reconcile(patcher, (), old, _replaced(old, address, value))
    return str(patcher)


def with_name(text: str, address: Address, name: str) -> str:
    """The text with the key at `address` renamed, along with references to it."""
    *way, old_name = address
    siblings: object = _data(text)
    for key in way:
        siblings = siblings.get(key) if isinstance(siblings, dict) else None
    if not isinstance(siblings, dict) or old_name not in siblings:
        raise EffectError(f'there is no "{old_name}" any more')
    if name in siblings:
        raise EffectError(f'the name "{name}" is taken')
    patcher = TomlPatcher(tidied(text))
    patcher.rename(address, name)
    renamed = _data(str(patcher))
    _reconcile(patcher, (), renamed, _with_references_renamed(renamed, str(old_name), name))
    return str(patcher)


def _with_references_renamed(data: object, old: str, new: str, key: str = "") -> object:
    if isinstance(data, dict):
        return {name: _with_references_renamed(item, old, new, name) for name, item in data.items()}
    if isinstance(data, list):
        return [_with_references_renamed(item, old, new, key) for item in data]
    return new if key.lower() in ("emit", "object") and data == old else data


def _data(text: str) -> TomlTable:
    try:
        return data_of(text)
    except EffectError:
        raise EffectError("the text is not valid TOML. Mend it first, or undo.") from None


def _replaced(old: object, address: Address, value: object) -> object:
    if not address:
        return value
    key, rest = address[0], address[1:]
    if isinstance(key, int) and isinstance(old, list):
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
    """Leaves the items alone that both lists start and end with, so they keep their comments."""
    while old and new and _same(old[-1], new[-1]):
        old, new = old[:-1], new[:-1]
    for index, item in enumerate(new):
        if index < len(old):
            _reconcile(patcher, (*address, index), old[index], item)
        else:
            patcher.add((*address, index), item)
    for index in reversed(range(len(new), len(old))):
        patcher.remove((*address, index))


def _is_alike_list(old: list[object], new: list[object]) -> bool:
    """Whether `new` can be reached by editing `old`. `[[headers]]` hold only tables."""
    if not new:
        return False
    return all(isinstance(item, dict) for item in new) or not all(isinstance(i, dict) for i in old)


def _same(old: object, new: object) -> bool:
    """As `==`, except that true is not 1."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(_same(old[key], new[key]) for key in old)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_same, old, new))
    return old == new and isinstance(old, bool) == isinstance(new, bool)
