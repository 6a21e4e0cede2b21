"""Following and cancelling a render or an export, without an argument in their public faces."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


class Cancelled(Exception):
    """The job was cancelled through its `Watch`."""


@dataclass
class Watch:
    """A job's progress in frames. Any thread may read it, or cancel."""

    total: int = 0
    done: int = 0
    kept: int = 0
    """How many of the frames that are done came from an earlier run."""
    detail: str = ""
    """What is being made, for the closing line: "1280x720"."""
    is_cancelled: bool = False
    tidy: Callable[[], bool] = lambda: False
    """Clears up after a job that is too busy to stop. Says if anything is left to resume from."""

    def begin(self, total: int, kept: int = 0) -> None:
        self.total, self.done, self.kept = total, kept, kept

    def advance(self, frames: int = 1) -> None:
        self.check()
        self.done += frames

    def cancel(self) -> None:
        self.is_cancelled = True

    def check(self) -> None:
        if self.is_cancelled:
            raise Cancelled


_current: ContextVar[Watch | None] = ContextVar("watch", default=None)


@contextmanager
def watching(watch: Watch) -> Iterator[Watch]:
    """Jobs that this thread starts inside report to `watch`."""
    token = _current.set(watch)
    try:
        yield watch
    finally:
        _current.reset(token)


def current_watch() -> Watch:
    """The watch that a job which starts now reports to."""
    return _current.get() or Watch()
