"""Parses TOML as people type and save it, and explains what is not TOML."""

import re
import tomllib
from datetime import date, time

from motes.base import limits
from motes.base.errors import EffectError
from motes.model.toml_scanner import COMMENT_OR_STRING
from motes.model.wording import THOUSANDS

MAX_DEPTH = 32

TomlValue = str | int | float | date | time | list["TomlValue"] | dict[str, "TomlValue"]
TomlTable = dict[str, TomlValue]

FILE_FIELDS = ("audio", "background", "file", "font", "palette", "plate", "texture")
"""The fields that may name a file. A backslash in their text is a separator, not an escape."""
_PATH = rf'\b(?i:{"|".join(FILE_FIELDS)})[ \t]*+=[ \t]*+"[^"\n]*+"(?=[ \t]*+(?:[,}}#\n]|\Z))'
_ODD_SPACE = "[\u00a0\u2009\u200b\u202f\u3000\ufeff]"
_LONG_KEY = rf"(?:\.[^.,=\n\[\]]*+){{{MAX_DEPTH}}}"
_TOO_DEEP = f"is nested deeper than the limit of {MAX_DEPTH} levels."

_ADVICE = {
    "^```": "Remove the lines of backticks that came with the text.",
    "[\u2018\u2019\u201c\u201d]": 'Use straight quotes, ", rather than curly ones.',
    rf"=\s*{THOUSANDS}(?!\d)": "A number has no commas: write 1500 for thousands, or 1.5.",
    r"=\s*[-+]?\d+,\d": "That is a decimal comma: write a point, as in 1.5. A list needs [ ].",
    r"(?<![\w\"])\.\d|\d\.(?!\d)": "A number needs a digit on both sides of its point, as in 0.5.",
    r"=\s*(?:True|False|TRUE|FALSE)\b": "Write true and false in small letters.",
    r"=\s*\(": "Write a vector in square brackets, as in [0, 1, 0].",
    r"=\s*$": 'The value is missing. A colour needs quotes, as in "#ff8800".',
    r"=\s*(?!true|false|inf|nan)[^\W\d]|=[-+\d.\s]*\d\s*[*/]": "Put words and formulas in quotes.",
    r",\s*\}": "The last item between { } takes no comma.",
    r"\{[^}]*$": "What is between { } must stay on one line.",
    r"^\s*[\w\"]+\s*:": "Write = between a name and its value.",
}


def tidied(text: str) -> str:
    """Mends what has only one possible meaning: line ends, odd spaces and Windows paths."""
    if len(text) > limits.EFFECT_FILE_BYTES:
        raise EffectError(f"is larger than the limit of {limits.EFFECT_FILE_BYTES >> 20} MB.")
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    pattern = f"(?P<path>{_PATH})|{COMMENT_OR_STRING}|(?P<space>{_ODD_SPACE})"
    return re.sub(pattern, _mended, text)


def _mended(found: re.Match[str]) -> str:
    if found["path"]:
        return re.sub(r"(\\\\|\\u[0-9a-fA-F]{4})|\\", lambda slash: slash[1] or "/", found[0])
    return " " if found["space"] else found[0]


def parse_toml(text: str) -> TomlTable:
    """The data in the text. An error has its line."""
    text = tidied(text)
    if re.search(_LONG_KEY, _without_text(text)):  # Which `tomllib` reads in quadratic time.
        raise EffectError(_TOO_DEEP)
    try:
        data = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise _explained(str(error), text) from None
    except RecursionError:
        raise EffectError(_TOO_DEEP) from None
    except ValueError:
        raise EffectError("holds a number with too many digits.") from None
    _check_depth(data)
    return data


def _without_text(toml: str) -> str:
    """The TOML without its comments, and with every string emptied."""
    return re.sub(COMMENT_OR_STRING, lambda found: "" if found[0][0] == "#" else '""', toml)


def _check_depth(data: TomlTable) -> None:
    level: list[TomlTable | list[TomlValue]] = [data]
    for _ in range(MAX_DEPTH):
        inside = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for items in inside for item in items if isinstance(item, dict | list)]
    if level:
        raise EffectError(_TOO_DEEP)


def _explained(complaint: str, text: str) -> EffectError:
    cause, _, place = complaint.rpartition(" (at ")
    lines = text.rstrip().split("\n")
    found = re.match(r"line (\d+)", place)
    number = min(int(found[1]), len(lines)) if found else len(lines)
    line = _without_text(lines[number - 1][:1000])
    advice = next((advice for sign, advice in _ADVICE.items() if re.search(sign, line)), "")
    if re.search("overwrite|twice|Duplicate", cause):
        cause, advice = "this is given twice", ""
    elif cause == "Unclosed array":
        advice = advice or "A comma or a ] is missing, here or on the line above."
    message = f"is not valid TOML: {cause[:1].lower()}{cause[1:200]}. {advice}"
    return EffectError(message.rstrip(), line=number)
