"""Splits a line of text into runs of one script and direction, in the order in which they stand.

The order is that of the Unicode bidirectional algorithm (UAX #9).
"""

import unicodedata
from itertools import groupby
from typing import NamedTuple

from fontTools.unicodedata import script

_NO_SCRIPT = ("Zyyy", "Zinh", "Zzzz")
"""Those of punctuation, marks and unknown characters, which go with the letters beside them."""
_TURNING = frozenset(("R", "AL", "AN", "RLE", "RLO", "RLI"))
_AS_EMBEDDINGS = {"LRI": "LRE", "RLI": "RLE", "FSI": "BN", "PDI": "PDF", "": "L"}
"""The library knows no isolates, and no characters that are newer than Python."""
_STRONG = {"L": "L", "R": "R", "EN": "R", "AN": "R"}


class TextRun(NamedTuple):
    """A stretch of a line. At an odd `level` it runs from right to left."""

    line: str
    start: int
    stop: int
    level: int
    script: str


def runs_of(line: str) -> list[TextRun]:
    """From left to right."""
    runs, start = [], 0
    for (level, tag), same in groupby(zip(_levels(line), _scripts(line), strict=True)):
        runs.append(TextRun(line, start, start := start + len(list(same)), level, tag))
    for level in range(max((run.level for run in runs), default=0), 0, -1):
        runs = _reversed_from(level, runs)
    return runs


def _reversed_from(level: int, runs: list[TextRun]) -> list[TextRun]:
    """Reverses each stretch of runs that are at that level or deeper."""
    stretches = groupby(runs, lambda run: run.level >= level)
    return [run for is_deep, group in stretches for run in list(group)[:: -1 if is_deep else 1]]


def _scripts(line: str) -> list[str]:
    own = [script(character) for character in line]
    latest = next((tag for tag in own if tag not in _NO_SCRIPT), "Latn")
    return [latest := latest if tag in _NO_SCRIPT else tag for tag in own]


def _levels(line: str) -> list[int]:
    kinds = [unicodedata.bidirectional(character) for character in line]
    if _TURNING.isdisjoint(kinds):
        return [0] * len(line)
    from bidi import algorithm

    level = algorithm.get_base_level(line)
    kinds = [_AS_EMBEDDINGS.get(kind, kind) for kind in kinds]
    characters = [
        {"ch": character, "type": kind, "level": level, "place": place}
        for place, (character, kind) in enumerate(zip(line, kinds, strict=True))
    ]
    state = algorithm.get_empty_storage() | {"base_level": level, "chars": characters}
    algorithm.explicit_embed_and_overrides(state)
    algorithm.resolve_weak_types(state)
    _resolve_brackets(state["chars"])
    algorithm.resolve_neutral_types(state, False)
    algorithm.resolve_implicit_levels(state, False)
    # It has taken out joiners and other controls, which the shaper needs within their words.
    found = {character["place"]: character["level"] for character in state["chars"]}
    return [level := found.get(place, level) for place in range(len(line))]


def _resolve_brackets(characters: list[dict]) -> None:
    """Gives both of a pair of brackets one direction: rule N0, which the library lacks."""
    pairs, waiting = [], []
    for place, character in enumerate(characters):
        category = unicodedata.category(character["ch"]) if character["type"] == "ON" else ""
        if category == "Ps" and unicodedata.mirrored(character["ch"]):
            waiting.append(place)
        elif category == "Pe" and waiting:
            pairs.append((waiting.pop(), place))
    for opening, closing in sorted(pairs):
        own = "LR"[characters[opening]["level"] % 2]
        strong = [_STRONG.get(character["type"]) for character in characters[:closing]]
        if inside := set(filter(None, strong[opening:])):
            before = next(filter(None, reversed(strong[:opening])), own)
            direction = own if own in inside else before
            characters[opening]["type"] = characters[closing]["type"] = direction
