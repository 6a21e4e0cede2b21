"""Adds, replaces, removes and renames one thing in a TOML text, and leaves the rest as it was.

tomlkit edits each value. It is not given the whole text, because it takes the comment above a
table for the end of the table before: new keys would go below that comment, and removing a table
would take its neighbour's comment along.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Array, InlineTable, Item, String

from motes.app.studio.toml_arrays import rearranged
from motes.model.toml_scanner import Address, Statement, TomlScanner

_LINE_WIDTH = 100
_COLLECTIONS = (("emitters",), ("objects",))
_LISTS_OF_TABLES = ("forces", "collide", "rules", "look", "lights")


class TomlPatcher:
    """A TOML text that is edited by address, keeping its comments and layout."""

    def __init__(self, text: str) -> None:
        self._read(text)

    def __str__(self) -> str:
        return "".join(map(str, self._statements)) + self._tail

    def add(self, address: Address, value: Any) -> None:
        """Adds a key to a table, or inserts an item into a list."""
        parent, key = address[:-1], address[-1]
        if pair := self._pair_holding(parent):
            self._edit(pair, parent, lambda container: _with_item(container, key, value))
        elif isinstance(key, int):
            later = self._under(address)
            place = later[0] if later else self._under(parent)[-1] + 1
            self._insert(place, f"\n[[{_dotted(parent)}]]\n{_pairs(value)}")
        else:
            self._add_key(parent, key, value)

    def replace(self, address: Address, value: object) -> None:
        if pair := self._pair_holding(address):
            self._edit(pair, address, lambda _: _item(value))
        else:
            self.remove(address)
            self.add(address, value)

    def rewrite(self, address: Address, change: Callable[[str], str]) -> None:
        """Changes a string, keeping its quotes and line breaks if the change allows."""

        def changed(old: String) -> Item:
            quote, new = old.type.value, change(str(old))
            with suppress(TOMLKitError):
                spelled = old.as_string().removeprefix(quote).removesuffix(quote)
                if (respelled := tomlkit.value(quote + change(spelled) + quote)) == new:
                    return respelled
            return _item(new)

        if pair := self._pair_holding(address):
            self._edit(pair, address, changed)

    def rearrange(self, address: Address, order: Sequence[int]) -> None:
        """Leaves only the items of a list that are at those indices, in that order."""
        if pair := self._pair_holding(address):
            self._edit(pair, address, lambda old: tomlkit.value(rearranged(old.as_string(), order)))
            return
        parts = [str(statement) for statement in self._statements]
        indices = dict.fromkeys(
            self._statements[n].address[len(address)] for n in self._under(address)
        )
        groups = [self._under((*address, index)) for index in indices]
        tables = ["".join(parts[n] for n in group) for group in groups]
        heads = [_detached(self._statements[group[0]].above) for group in groups]
        for n in self._under(address):
            parts[n] = ""
        places = sorted(order)
        for place, head in enumerate(heads):
            item = order[places.index(place)] if place in places else None
            table = "" if item is None else tables[item].removeprefix(heads[item])
            parts[groups[place][0]] = head + table
        self._read("".join(parts) + self._tail)

    def remove(self, address: Address) -> None:
        parent, key = address[:-1], address[-1]
        if pair := self._pair_holding(parent):
            self._edit(pair, parent, lambda container: _without_item(container, key))
            return
        self._drop(self._under(address))
        if len(parent) > 1 and not self._under(parent):  # Only what was dropped made it exist.
            self.add(parent, [] if isinstance(key, int) else {})

    def rename(self, address: Address, name: str) -> None:
        parent, key = address[:-1], address[-1]
        if pair := self._pair_holding(parent):
            self._edit(pair, parent, lambda table: _with_key_renamed(table, key, name))
            return
        for statement in (self._statements[index] for index in self._under(address)):
            start = 0 if statement.is_header else len(statement.table)
            if start < len(address):
                renamed = (*parent, name, *statement.address[len(address) :])
                statement.key = _dotted(renamed[start:])
        self._read(str(self))

    def wrap_in_list(self, address: Address) -> bool:
        """Turns `[table]` into `[[table]]`. False if there is no such header."""
        header = self._header(address)
        if header is None or self._under(address)[0] != header:
            return False
        statement = self._statements[header]
        statement.opening, statement.rest = "[[", statement.rest.replace("]", "]]", 1)
        self._read(str(self))
        return True

    def _read(self, text: str) -> None:
        scanner = TomlScanner(text)
        self._statements, self._tail = scanner.statements, scanner.tail

    def _under(self, address: Address) -> list[int]:
        return [n for n, s in enumerate(self._statements) if s.address[: len(address)] == address]

    def _header(self, address: Address) -> int | None:
        matches = (n for n, s in enumerate(self._statements) if s.is_header and s.table == address)
        return next(matches, None)

    def _pair_holding(self, address: Address) -> Statement | None:
        pairs = (s for s in self._statements if not s.is_header)
        return next((s for s in pairs if address[: len(s.address)] == s.address), None)

    def _add_key(self, parent: Address, key: str, value: object) -> None:
        family, header = self._under(parent), self._header(parent)
        pairs = [
            n
            for n in family
            if not self._statements[n].is_header and len(self._statements[n].table) <= len(parent)
        ]
        table = self._statements[pairs[-1]].table if pairs else parent
        is_dotted = table != parent
        if isinstance(value, dict) and parent in ((), *_COLLECTIONS) and not is_dotted:
            place = family[-1] + 1 if family else len(self._statements)
            self._insert(place, _section((*parent, key), value))
        elif pairs or header is not None or not parent:
            last = pairs[-1] if pairs else -1 if header is None else header
            self._insert(last + 1, _pair((*parent[len(table) :], key), value))
        elif family:
            self._insert(family[0], _section(parent, {key: value}))
        else:
            self.add(parent, {key: value})

    def _insert(self, index: int, text: str) -> None:
        before = "".join(map(str, self._statements[:index]))
        after = "".join(map(str, self._statements[index:])) + self._tail
        if not before:  # The file's opening comment stays on top.
            comments = self._statements[0].above if self._statements else after
            opening, blank, _ = comments.partition("\n\n")
            if blank:
                before, after = opening + blank, after.removeprefix(opening + "\n")
            text = text.lstrip("\n")
        self._read(before + text + after)

    def _drop(self, indices: list[int]) -> None:
        """Removes statements. Tables take their own comments along, but a plain value does not."""
        parts = [str(statement) for statement in self._statements]
        is_table = any(_holds_tables(self._statements[index]) for index in indices)
        for index in indices:
            above = self._statements[index].above
            parts[index] = _detached(above) if is_table else above
        self._read("".join(parts) + self._tail)

    def _edit(self, pair: Statement, address: Address, change: Callable[[Any], object]) -> None:
        """Replaces what is at `address`, inside the pair's value, by `change` of it."""
        root = tomlkit.parse("value" + pair.rest)
        *way, last = ("value", *address[len(pair.address) :])
        holder: Any = root
        for key in way:
            holder = holder[key]
        changed = change(holder[last])
        if changed is not holder[last]:
            holder[last] = changed
        pair.rest = root.as_string().removeprefix("value")


def _detached(above: str) -> str:
    """The comments above a statement that a blank line sets apart from it."""
    return above[: above.rfind("\n\n") + 1]


def _holds_tables(statement: Statement) -> bool:
    return statement.is_header or str(statement.address[-1]).lower() in _LISTS_OF_TABLES


def _with_item(container: Any, key: str | int, value: object) -> Item:
    if isinstance(container, Array) and isinstance(key, int):
        container.insert(key, _item(value))
        if isinstance(value, dict) and len(text := container.as_string()) > _LINE_WIDTH - 12:
            return container if "\n" in text else tomlkit.value(_one_per_line(container))
        return container
    return _item({**container, key: value})


def _without_item(container: Any, key: str | int) -> Item:
    if isinstance(container, Array) and isinstance(key, int):
        kept = [index for index in range(len(container)) if index != key]
        return tomlkit.value(rearranged(container.as_string(), kept))
    return _item({name: value for name, value in container.items() if name != key})


def _with_key_renamed(table: InlineTable, key: str | int, name: str) -> Item:
    return _item({name if old == key else old: value for old, value in table.items()})


def _item(value: object) -> Item:
    return tomlkit.value(_spell(value))


def _spell(value: object) -> str:
    """A value on one line, with spaces inside braces. What tomlkit has read keeps its spelling."""
    if isinstance(value, dict):
        pairs = ", ".join(f"{_dotted([key])} = {_spell(item)}" for key, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list) and not isinstance(value, Array):
        return f"[{', '.join(map(_spell, value))}]"
    return tomlkit.item(value).as_string()


def _one_per_line(items: Iterable[object]) -> str:
    return "[\n" + "".join(f"  {_spell(item)},\n" for item in items) + "]"


def _dotted(address: Iterable[str | int]) -> str:
    return ".".join(tomlkit.key(key).as_string() for key in address if isinstance(key, str))


def _pair(address: Address, value: object) -> str:
    line = f"{_dotted(address)} = {_spell(value)}\n"
    if len(line) > _LINE_WIDTH and isinstance(value, list) and isinstance(value[0], dict):
        return f"{_dotted(address)} = {_one_per_line(value)}\n"
    return line


def _pairs(table: dict[str, object]) -> str:
    return "".join(_pair((key,), value) for key, value in table.items())


def _section(address: Address, table: dict[str, Any]) -> str:
    if address in _COLLECTIONS and table and all(isinstance(v, dict) for v in table.values()):
        return "".join(_section((*address, name), value) for name, value in table.items())
    return f"\n[{_dotted(address)}]\n{_pairs(table)}"
