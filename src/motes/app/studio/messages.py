"""The messages that a tab may send, and their validation."""

import json
from collections.abc import Callable

Check = Callable[[object], bool]

_LARGEST = 1e9


class BadMessage(Exception):
    """The error for a message that the studio's own page would never send."""


def _text(value: object) -> bool:
    return isinstance(value, str)


def _flag(value: object) -> bool:
    return value is None or isinstance(value, bool)


def _number(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) <= _LARGEST


def _pair(value: object) -> bool:
    return isinstance(value, list) and len(value) == 2 and all(map(_number, value))


def _address(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(key, str | int) for key in value)


def _names(value: object) -> bool:
    return isinstance(value, list) and all(map(_text, value))


def _gesture(value: object) -> bool:
    return value is None or _text(value)


CONTROLS: dict[str, dict[str, Check]] = {
    "toggle": {},
    "restart": {},
    "seek": {"time": _number},
    "repeat": {"repeats": _flag},
    "resize": {"size": _pair},
    "point": {"at": _pair},
    "leave": {},
    "press": {"down": _flag},
    "orbit": {"by": _pair},
    "pan": {"by": _pair},
    "zoom": {"notches": _number},
    "home": {},
}
"""Methods of the player, with their arguments. They get no answer but the next frame."""

REQUESTS: dict[str, dict[str, Check]] = {
    "edit": {"address": _address, "value": lambda _: True, "gesture": _gesture},
    "rename": {"address": lambda value: bool(value) and _names(value), "name": _text},
    "retype": {"text": _text, "gesture": _gesture},
    "keep_view": {"address": _address, "value": lambda _: True},
    "switch_dimensions": {"force": _flag},
    "hide": {"muted": _names, "soloed": _names},
    "undo": {},
    "redo": {},
    "revert": {},
    "save": {"name": _text, "force": _flag},
    "open": {"source": _text, "name": _text, "force": _flag},
    "discard_recovery": {"key": _text, "force": _flag},
    "begin_export": {
        "name": _text,
        "size": _pair,
        "fps": _number,
        "transparent": _flag,
        "time": lambda value: value is None or _number(value),
        "force": _flag,
    },
    "cancel_export": {},
    "dismiss_export": {},
}
"""Methods of the editor, with their arguments. Each gets a reply."""

_MESSAGES: dict[str, dict[str, Check]] = {"shown": {}, **CONTROLS, **REQUESTS}


def read_message(text: str | None) -> tuple[str, list[object], object]:
    """Parses a message into its type, its arguments in order, and the document it is meant for."""
    try:
        message = json.loads(text or "")
        checks = _MESSAGES[message["type"]]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise BadMessage from None
    if not all(check(message.get(name)) for name, check in checks.items()):
        raise BadMessage
    return message["type"], [message.get(name) for name in checks], message.get("opened")
