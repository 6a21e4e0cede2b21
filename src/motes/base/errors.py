"""The one error that a user's mistake raises, and help in wording it."""

import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from typing import Literal

_filtering = threading.RLock()


class EffectError(ValueError):
    """A mistake in an effect, in a file that it names, or in an argument.

    It prints as `file:line: path: message`, without the parts that are not known.
    """

    def __init__(
        self,
        message: str,
        path: str = "",
        file: str | PathLike[str] | None = None,
        line: int | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.path = path
        self.file = None if file is None else str(file)
        self.line = line

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file and self.line else self.file
        return ": ".join(part for part in (place, self.path, self.message) if part)


class EffectWarning(UserWarning):
    """Something that works, but probably not as its author meant."""


@contextmanager
def blame(path: str) -> Iterator[None]:
    """Gives the field's path to errors inside that do not have one yet."""
    try:
        yield
    except EffectError as error:
        error.path = error.path or path
        raise


@contextmanager
def warnings_as(
    action: Literal["ignore", "error"], category: type[Warning] = Warning
) -> Iterator[None]:
    """Sets a warning filter, under a lock: filters are global, so two threads could leak one."""
    with _filtering, warnings.catch_warnings(action=action, category=category):
        yield


def suggest(word: object, options: Iterable[str]) -> str:
    """Returns ` Did you mean "x"?` for the nearest option, or nothing if none is near."""
    from difflib import get_close_matches

    spellings = {option.lower(): option for option in options}
    nearest = get_close_matches(str(word)[:100].lower(), spellings, n=1)
    return f' Did you mean "{spellings[nearest[0]]}"?' if nearest else ""
