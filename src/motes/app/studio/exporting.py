"""A render to a file, on a thread of its own."""

import threading
from pathlib import Path
from typing import Any

from motes.app.jobs.watch import Cancelled, Watch, watching
from motes.app.render import render
from motes.base.errors import EffectError
from motes.model.effect import Effect

SUFFIXES = (".mp4", ".webm", ".mov", ".gif")


class Export:
    def __init__(self, effect: Effect, path: Path, name: str, **options: Any) -> None:
        self.path, self._name = path, name
        self.state = "running"
        self._error: str | None = None
        self._watch = Watch()
        self._thread = threading.Thread(target=self._run, args=[effect, options], daemon=True)
        self._thread.start()

    @property
    def is_there(self) -> bool:
        """Whether its file is whole, and has not since become a link to another."""
        return self.state == "done" and self.path.is_file() and self.path.resolve() == self.path

    def status(self) -> dict[str, Any]:
        progress = {"done": self._watch.done, "total": self._watch.total}
        return {"name": self._name, "state": self.state, "error": self._error, **progress}

    def cancel(self) -> None:
        self._watch.cancel()

    def wait(self) -> None:
        self._thread.join()

    def _run(self, effect: Effect, options: dict[str, Any]) -> None:
        state = "failed"
        try:
            with watching(self._watch):
                render(effect, self.path, **options)
            state = "done"
        except Cancelled:
            state = "cancelled"
        except (EffectError, OSError, MemoryError) as error:
            self._error = str(error)
        finally:
            self.state = state
