"""What a cluster's worker does: draws runs of frames, and sends back their encoded segments."""

import tempfile
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from motes.app.jobs.bundle import Bundle
from motes.app.jobs.frame_renderer import FrameRenderer
from motes.app.jobs.job import Job
from motes.app.jobs.progress import JobProgress
from motes.formats.pictures.writer import Writer


class TaskResult(NamedTuple):
    """A task's encoded segments, and the reason if none of them shows a particle."""

    segments: list[bytes]
    why_empty: str | None


class Worker:
    """One Dask worker's copy of a job. It keeps its simulations, so a task goes on from the last.

    Dask drops it when the job ends or its client goes away, and its files go with it.
    """

    def __init__(self, bundle: Bundle[tuple[Job, Writer]]) -> None:
        self._bundle = bundle
        self._lock = threading.Lock()
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._idle: list[FrameRenderer] = []

    def __reduce__(self) -> tuple[type, tuple[Bundle[tuple[Job, Writer]]]]:
        return Worker, (self._bundle,)

    def make(self, segments: Sequence[range]) -> TaskResult:
        frame_renderer = self._idle_renderer()
        encoded = []
        with tempfile.TemporaryDirectory(prefix="motes-") as folder:
            file = Path(folder, f"segment{self._writer.segment_suffix}")
            for segment in segments:
                self._writer.write_segment(file, map(frame_renderer.draw, segment))
                encoded.append(file.read_bytes())
        result = TaskResult(encoded, frame_renderer.why_empty)
        self._idle.append(frame_renderer)
        return result

    def _idle_renderer(self) -> FrameRenderer:
        with self._lock:
            if self._folder is None:
                self._unpack()
            if self._idle:
                return self._idle.pop()
            return FrameRenderer(self._job, self._writer, JobProgress())

    def _unpack(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="motes-")
        self._job, self._writer = self._bundle.unpack(Path(folder.name))
        # Dask gives a worker as many tasks at once as it has threads.
        self._writer.footage = replace(self._writer.footage, threads=1)
        self._folder = folder
