"""A render or an export to a file, on a thread of its own."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from motes.app.export import export
from motes.app.jobs.inputs import inputs_of
from motes.app.jobs.progress import Cancelled, JobProgress, reporting_to
from motes.app.render import render
from motes.app.studio.document import NeedsConsent
from motes.app.studio.folder import Folder
from motes.base.errors import EffectError
from motes.base.numbered import numbered
from motes.model.effect import Effect

SUFFIXES = (".mp4", ".webm", ".mov", ".gif", ".png", ".html")


class ExportOptions(NamedTuple):
    """What the export dialog asks for. A PNG is a still at `time`, or without one a sheet."""

    size: tuple[int, int]
    fps: float
    transparent: bool
    time: float | None


class BackgroundExport:
    """An export that runs in the background, with its progress and outcome."""

    def __init__(
        self, effect: Effect, folder: Folder, path: Path, options: ExportOptions, overwrite: bool
    ) -> None:
        self.path, suffix = path, path.suffix.lower()
        if suffix not in SUFFIXES:
            raise EffectError(f"The name must end in one of {', '.join(SUFFIXES)}.")
        if numbered(path):
            raise EffectError('The studio writes one file, so its name takes no "#".')
        is_sheet = suffix == ".png" and options.time is None
        files = [path, *[folder.locate(path.with_suffix(".json"))] * is_sheet]
        inputs_of(effect).refuse(files)
        if not overwrite and (taken := [file for file in files if file.exists()]):
            names = " and ".join(map(folder.name_of, taken))
            raise NeedsConsent(f"{names} already exist{'s' * (len(taken) == 1)}.")
        self._name, self.state = folder.name_of(path), "running"
        self._error: str | None = None
        self._progress = JobProgress()
        work = partial(render, effect, path, sheet=is_sheet, **options._asdict())
        if suffix == ".html":
            work = partial(export, effect, path)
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
