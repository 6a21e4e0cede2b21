"""Ways to damage an input a little."""

import copy
import datetime
import re
from random import Random
from typing import Any

ODD_NUMBERS = [0, -1, 1, 2, 3, 0.5, -0.0, 1e-9, 1e-40, 255, 1e6, 1e12, 1e39, 2**63, 10**40]
ODD_NUMBERS += [float("inf"), float("-inf"), float("nan")]
ODD_TEXTS = ["", " ", "1,5", "é", "a\0b", "\n", "#", "#12", "red", "t", "age", "up", "../x", "a.b"]
ODD_VALUES = [*ODD_NUMBERS, *ODD_TEXTS, True, False, [], {}, [[]], datetime.date(2000, 1, 1)]

_MARKS = [b"\0", b"\xff", b"\xef\xbb\xbf", b"\r", b"\n", b'"""', b"]]", b"<!--", b"&x;", b"\\u"]
_MARKS += [bytes([mark]) for mark in b"\"'[]{}()<>=,.#\\-"]


def damaged(data: bytes, rng: Random) -> bytes:
    for _ in range(rng.choice([1, 1, 1, 2, 5])):
        start = rng.randint(0, len(data))
        stop = start + rng.choice([0, 1, 1, 4, 30])
        elsewhere = rng.randint(0, len(data))
        replacement = rng.choice(
            [
                b"",
                rng.randbytes(stop - start),
                rng.choice(_MARKS) * rng.choice([1, 1, 1, 2, 500]),
                data[elsewhere : elsewhere + rng.randint(1, 40)],
            ]
        )
        data = data[:start] if rng.random() < 0.05 else data[:start] + replacement + data[stop:]
    return data


def with_odd_numbers(data: bytes, rng: Random) -> bytes:
    """Text in which some numbers are others, so that it stays well formed."""
    share = rng.choice([0.02, 0.1, 0.5])

    def swap(found: re.Match[bytes]) -> bytes:
        return str(rng.choice(ODD_NUMBERS)).encode() if rng.random() < share else found[0]

    return re.sub(rb'(?<=[">])-?[\d.]+(?=["<])', swap, data)


def restructured(data: Any, rng: Random, names: list[str], values: list[Any]) -> Any:
    """A copy of nested tables and lists, with a few items replaced, added or removed."""
    data = copy.deepcopy(data)
    for _ in range(rng.choice([1, 1, 2, 3])):
        holder = rng.choice(containers(data))
        keys = list(holder) if isinstance(holder, dict) else list(range(len(holder)))
        value = copy.deepcopy(rng.choice(rng.choice([ODD_VALUES, values])))
        action = rng.random()
        if keys and action < 0.55:
            holder[rng.choice(keys)] = value
        elif keys and action < 0.7:
            del holder[rng.choice(keys)]
        elif isinstance(holder, dict):
            holder[rng.choice(names)] = value
        else:
            holder.append(value)
    return data


def containers(data: Any) -> list[Any]:
    if not isinstance(data, dict | list):
        return []
    items = data.values() if isinstance(data, dict) else data
    return [data, *(found for item in items for found in containers(item))]
