"""Writes plain data as TOML, laid out as a person would.

`tomllib` cannot write, and tomlkit does not wrap long lists or choose between headers and inline
tables by width.
"""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from itertools import takewhile
from typing import Any

from motes.base.errors import EffectError

WIDTH = 100
_ORDERED = ("attributes", "emitters", "objects", "params", "set")
"""The tables of users' names, whose order counts."""


def toml_text(data: Mapping[str, object], headed: Collection[tuple[str, ...]] = ()) -> str:
    """The tables at the addresses in `headed` get headers, as do any too long for a line."""
    return "\n\n".join(_sections(data, (), "", headed)) + "\n"


def _sections(
    table: Mapping[str, Any],
    address: tuple[str, ...],
    header: str,
    headed: Collection[tuple[str, ...]],
) -> Iterator[str]:
    below = {
        name: value
        for name, value in table.items()
        if (*address, name) in headed or _is_too_wide_for_braces(value, len(_key(name)) + 3)
    }
    if address and address[-1] in _ORDERED:
        # What gets a header comes after all that does not, so only the last entries may get one.
        last = {*takewhile(below.__contains__, reversed([*table]))}
        below = {name: value for name, value in below.items() if name in last}
    pairs = [
        f"{_key(name)} = {_wrapped(value, len(_key(name)) + 3)}"
        for name, value in table.items()
        if name not in below
    ]
    if pairs or not below or header.startswith("[["):
        yield "\n".join(filter(None, [header, *pairs]))
    for name, value in below.items():
        dotted = ".".join(map(_key, (*address, name)))
        for item in value if isinstance(value, list) else [value]:
            title = f"[[{dotted}]]" if isinstance(value, list) else f"[{dotted}]"
            yield from _sections(item, (*address, name), title, headed)


def _is_too_wide_for_braces(value: object, column: int) -> bool:
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        return any(_is_too_wide_for_braces(item, 3) for item in value)
    return isinstance(value, dict) and column + len(inline(value)) > WIDTH


def _wrapped(value: object, column: int) -> str:
    """A long list takes several lines: one for each table or long item, else as many as fit."""
    if not isinstance(value, list):
        return inline(value)
    items = [inline(item) for item in value]
    if column + sum(len(item) + 2 for item in items) <= WIDTH:
        return f"[{', '.join(items)}]"
    lines: list[str] = []
    for item in items:
        stands_alone = len(item) > WIDTH / 4 or item[0] == "{"
        if not lines or stands_alone or len(lines[-1]) + len(item) + 2 > WIDTH:
            lines.append(" ")
        lines[-1] += f" {item},"
    return "\n".join(["[", *lines, "]"])


def inline(value: object) -> str:
    """A value on one line."""
    if isinstance(value, dict):
        pairs = ", ".join(f"{_key(name)} = {inline(item)}" for name, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(inline, value))}]"
    if isinstance(value, str):
        return _quoted(value)
    if isinstance(value, bool):
        return str(value).lower()
    return repr(value) if repr(value) == "-0.0" else repr(value).removesuffix(".0")


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _quoted(name)


def _quoted(text: str) -> str:
    if re.search("[\ud800-\udfff]", text):
        raise EffectError(f"{text[:60]!a} is not valid Unicode, and cannot be saved.")
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
