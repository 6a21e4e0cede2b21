"""Reorders and removes the items of an inline TOML array, each with its own comments."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from motes.model.toml_scanner import COMMENT_OR_STRING

_TOKEN = re.compile(rf"{COMMENT_OR_STRING}|[\[\]{{}},\n]|[^\s\[\]{{}},#\"']+")
_INDENT = "  "


@dataclass
class _ArrayItem:
    """Where an item's value stands in the array's text, and the comments above and beside it."""

    start: int
    end: int
    above: list[str] = field(default_factory=list)
    beside: str = ""


def rearranged(array: str, order: Sequence[int]) -> str:
    """The array's text with only the items at those indices, in that order."""
    items, opening, closing = _split(array)
    if "\n" not in array[: items[0].start] + array[items[-1].end :] and "#" not in array:
        return f"[{', '.join(array[items[n].start : items[n].end] for n in order)}]"
    before = array[: items[0].start]
    indent = before.rpartition("\n")[2] if "\n" in before else _INDENT
    lines = [f"[{opening}"]
    for item in (items[n] for n in order):
        lines += [indent + comment for comment in item.above]
        lines.append(f"{indent}{array[item.start : item.end]},{item.beside}")
    return "\n".join([*lines, *(indent + comment for comment in closing), "]"])


def _split(array: str) -> tuple[list[_ArrayItem], str, list[str]]:
    """The items, the comment beside the opening bracket, and those above the closing one."""
    items: list[_ArrayItem] = []
    waiting: list[str] = []
    opening, depth, is_in_item, is_new_line = "", 0, False, False
    for found in _TOKEN.finditer(array, 1, len(array) - 1):
        token = found[0]
        if depth == 0 and token[0] == "#":
            spaced = array[len(array[: found.start()].rstrip(" \t")) : found.end()]
            if is_new_line:
                waiting.append(token)
            elif items:
                items[-1].beside = spaced
            else:
                opening = spaced
        elif depth == 0 and token in (",", "\n"):
            is_in_item, is_new_line = False, is_new_line or token == "\n"
        else:
            if not is_in_item:
                items.append(_ArrayItem(found.start(), found.end(), waiting))
            depth += (token in ("[", "{")) - (token in ("]", "}"))
            items[-1].end, waiting, is_in_item, is_new_line = found.end(), [], True, False
    return items, opening, waiting
