"""A render to a file, on a thread of its own."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from motes.app.jobs.progress import Cancelled, JobProgress, reporting_to
from motes.app.render import render
from motes.base.errors import EffectError
from motes.model.effect import Effect

SUFFIXES = (".mp4", ".webm", ".mov", ".gif")


class BackgroundExport:
    """A render that runs in the background, with its progress and outcome."""

    def __init__(
        self,
        effect: Effect,
        path: Path,
        name: str,
        size: tuple[int, int],
        fps: float,
        transparent: bool,
    ) -> None:
        self.path, self._name = path, name
        self.state = "running"
        self._error: str | None = None
        self._progress = JobProgress()
        work = partial(render, effect, path, size=size, fps=fps, transparent=transparent)
        self._thread = threading.Thread(target=self._run, args=[work], daemon=True)
        self._thread.start()

    @property
    def is_ready(self) -> bool:
        """Whether the file is finished, and has not since become a link to another."""
        return self.state == "done" and self.path.is_file() and self.path.resolve() == self.path

    def status(self) -> dict[str, object]:
        counts = {"done": self._progress.done, "total": self._progress.total}
        return {"name": self._name, "state": self.state, "error": self._error, **counts}

    def cancel(self) -> None:
        self._progress.cancel()

    def wait(self) -> None:
        self._thread.join()

    def _run(self, work: Callable[[], Path]) -> None:
        state = "failed"
        try:
            with reporting_to(self._progress):
                work()
            state = "done"
        except Cancelled:
            state = "cancelled"
        except (EffectError, OSError, MemoryError) as error:
            self._error = str(error)
        finally:
            self.state = state
