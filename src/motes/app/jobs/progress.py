"""Progress and cancellation of a render or an export.

They travel in a context variable, so that `render` and `export` need no argument for them.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from motes.base.context import set_within

if TYPE_CHECKING:
    from motes.base.numbered import Numbered


class Cancelled(Exception):
    """The exception that stops a job after `JobProgress.cancel`."""


@dataclass
class JobProgress:
    """A job's progress in frames. Any thread may read it, or cancel."""

    total: int = 0
    done: int = 0
    kept: int = 0
    """How many of the frames that are done came from an earlier run."""
    detail: str = ""
    """What is being made, for the closing line: "1280x720"."""
    frame_files: tuple[Path, Path] | None = None
    """The first and last file of a numbered sequence, for the closing line."""
    is_cancelled: bool = False
    clean_up: Callable[[], bool] = lambda: False
    """Clears up after a job that is too busy to stop. Says if anything is left to resume from."""

    def begin(self, total: int, kept: int = 0) -> None:
        self.total, self.done, self.kept = total, kept, kept

    def name_frames(self, sequence: "Numbered", count: int) -> None:
        self.frame_files = sequence.path_of(0), sequence.path_of(count - 1)

    def advance(self, frames: int = 1) -> None:
        self.check()
        self.done += frames

    def cancel(self) -> None:
        self.is_cancelled = True

    def check(self) -> None:
        if self.is_cancelled:
            raise Cancelled


_current: ContextVar[JobProgress | None] = ContextVar("progress", default=None)


@contextmanager
def reporting_to(progress: JobProgress) -> Iterator[JobProgress]:
    """Makes the jobs that this thread starts inside report to `progress`."""
    with set_within(_current, progress):
        yield progress


def current_progress() -> JobProgress:
    """The progress that a job started on this thread reports to."""
    return _current.get() or JobProgress()
