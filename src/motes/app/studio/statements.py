"""Splits valid TOML into its headers and key-value pairs, each with the comments above it."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

Address = tuple[str | int, ...]
"""The keys and list indices that lead to a value."""

_STRING = r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?\'{3,5}|"(?:\\.|[^"\\])*"|'[^']*\''''
_TOKEN = re.compile(rf"{_STRING}|#[^\n]*|[\[\]{{}}\n]", re.DOTALL)
_KEY = re.compile(rf"[ \t\[]*((?:{_STRING}|[^=\]])+?)[ \t]*[=\]]")


@dataclass
class Statement:
    """A header or a pair. Its text is `above + opening + key + rest`."""

    above: str
    opening: str
    key: str
    rest: str
    address: Address
    table: Address
    """The address of the header that it stands under, or is."""

    @property
    def is_header(self) -> bool:
        return "[" in self.opening

    def __str__(self) -> str:
        return self.above + self.opening + self.key + self.rest


def split(text: str) -> tuple[list[Statement], str]:
    """The statements of `text`, and the comments after the last."""
    statements: list[Statement] = []
    lengths: dict[Address, int] = {}
    table: Address = ()
    above = ""
    for line in _logical_lines(text):
        key = None if line.lstrip()[:1] in ("", "#") else _KEY.match(line)
        if key is None:
            above += line
            continue
        opening, keys = line[: key.start(1)], _keys(key[1])
        if "[" in opening:
            address = table = _header_address(keys, "[[" in opening, lengths)
        else:
            address = table + keys
        statements.append(Statement(above, opening, key[1], line[key.end(1) :], address, table))
        above = ""
    return statements, above


def _logical_lines(text: str) -> Iterator[str]:
    start = depth = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if token[0] == "\n" and not depth:
            yield text[start : token.end()]
            start = token.end()
    if text[start:]:
        yield text[start:] + "\n"


@lru_cache(maxsize=1024)
def _keys(dotted: str) -> tuple[str, ...]:
    keys, table = [], tomllib.loads(f"{dotted} = 0")
    while table:
        [(key, table)] = table.items()
        keys.append(key)
    return tuple(keys)


def _header_address(keys: tuple[str, ...], appends: bool, lengths: dict[Address, int]) -> Address:
    """A header means the latest item of each list of tables on its way; `lengths` counts them."""
    address: Address = ()
    for depth, key in enumerate(keys, start=1):
        address += (key,)
        if appends and depth == len(keys):
            lengths[address] = lengths.get(address, 0) + 1
        if address in lengths:
            address += (lengths[address] - 1,)
    return address
