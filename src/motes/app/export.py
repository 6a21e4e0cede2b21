"""Exporting an effect for the web, or its particles for other programs to draw."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from motes.app.jobs.bounded_queue import BoundedQueue
from motes.app.jobs.inputs import inputs_of
from motes.app.jobs.job import Drive, Job, Overrides, Size, effect_of, output_path, size_of
from motes.app.jobs.output_lock import locked
from motes.app.jobs.progress import JobProgress, current_progress
from motes.app.jobs.stepping import FrameStepper
from motes.app.jobs.stores import SegmentStore, files_at_risk, missing_frames, prepare_file
from motes.base.errors import EffectError, EffectWarning
from motes.base.files import FilePath, atomic_path, check_replaceable
from motes.base.numbered import numbered
from motes.base.threads import thread_count
from motes.engine.simulation import Simulation, playhead_of
from motes.engine.view import view_of
from motes.formats import web
from motes.formats.exporters import EXPORTERS, exporter_for
from motes.formats.exporters.exporter import Arrays, Exporter, ExportWriter
from motes.formats.frames import Fps, timeline_of
from motes.formats.loading import load
from motes.formats.pictures import WRITERS
from motes.model.description import walk
from motes.model.effect import Effect
from motes.model.looks import Links, Look, Ribbon
from motes.raster.appearance import multiplies

_UNEXPORTED_FIELDS = ("frame", "pivot", "flip", "normal", "repeat")


def export(
    effect: Effect | FilePath,
    output: FilePath,
    *,
    size: Size = None,
    fps: Fps = 30,
    start: float = 0,
    duration: float | None = None,
    time: float | None = None,
    seed: int | None = None,
    set: Overrides = None,
    threads: int | None = None,
    resume: bool = False,
    drive: Drive | None = None,
) -> Path:
    """Exports to the web (.html, .js), POV-Ray (.pov), USD (.usdc, .usda), PLY, OpenVDB or .npz.

    It returns the output's path. The arguments are those of `render`. `size` is the picture that
    the camera is set up for. The web takes only `seed` and `set`, since a page plays live.
    """
    path = output_path(output, [*EXPORTERS, *web.SUFFIXES], WRITERS, "render, not export")
    original = load(effect)
    effect = effect_of(original, set, seed)
    if path.suffix.lower() in web.SUFFIXES:
        given = {"size": size, "start": start or None, "duration": duration, "time": time}
        _refuse_frames(given | {"fps": None if fps in (30, "30") else fps, "drive": drive})
        inputs_of(original, effect).refuse([path])
        return _export_for_web(effect, path)
    job = Job(effect, timeline_of(effect.duration, fps, start, duration, time), drive=drive)
    size = size_of(size, effect)
    stamp, progress = job.stamp(size), current_progress()
    exporter = exporter_for(path, job.timeline, stamp, size)
    files, sequence, count = exporter.files(), exporter.sequence, job.timeline.count
    inputs_of(original, effect).refuse(files_at_risk(files, sequence, count))
    for file in files:
        check_replaceable(file)
    _warn_of_losses(effect, is_povray=path.suffix.lower() == ".pov")
    export_run = _ExportRun(
        job, exporter, Simulation(effect, threads=thread_count(threads)), progress
    )
    with locked(exporter.path), effect.locating():
        if sequence:
            export_run.run(missing_frames(sequence, count, stamp, resume, progress))
        else:
            export_run.run_into_one_file(resume)
    if not (sequence and numbered(exporter.path)):
        return exporter.path
    progress.name_frames(sequence, count)
    return sequence.path_of(0) if job.timeline.is_still else exporter.path


def _warn_of_losses(effect: Effect, is_povray: bool) -> None:
    """Names what only motes' own renderers draw."""
    losses = [
        (f"film.{x}", "this field")
        for x in ("pixelated", "palette", "plate")
        if getattr(effect.film, x)
    ]
    losses += [
        (f"objects.{x}.holdout", "this field") for x in effect.objects if effect.objects[x].holdout
    ]
    for path, part in walk(effect.emitters, "emitters"):
        if isinstance(part, Links | Ribbon):
            losses.append((path, "the lines between them"))
        elif isinstance(part, Look):
            given = [x for x in _UNEXPORTED_FIELDS if getattr(part, x, None) is not None]
            given = [x for x in given if not (is_povray and x == "normal")]
            losses += [(f"{path}.{x}", "this field") for x in given + ["blend"] * multiplies(part)]
    for path, loss in losses:
        message = f"{path}: the export holds the particles, but not {loss}."
        warnings.warn(message, EffectWarning, stacklevel=3)


def _refuse_frames(arguments: dict[str, object]) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise EffectError("means nothing to a page, which plays live at any size.", name)


def _export_for_web(effect: Effect, path: Path) -> Path:
    from motes.formats.web.documents import page_of, script_of

    check_replaceable(path)
    with locked(path):
        text = (script_of if path.suffix.lower() == ".js" else page_of)(effect, path.stem)
        with atomic_path(path) as file:
            file.write_text(text, "utf-8", "xmlcharrefreplace", newline="\n")
    return path


class _ExportRun:
    """One run of an export, which steps the simulation and hands each frame to the exporter."""

    def __init__(
        self, job: Job, exporter: Exporter, sim: Simulation, progress: JobProgress
    ) -> None:
        self._job, self._exporter, self._sim, self._progress = job, exporter, sim, progress
        self._stepper, self._next_frame = FrameStepper(job, sim, progress), 0
        self._why_empty: str | None = None
        """Why no frame so far holds a particle: "" once one does, and None before the first."""

    def run_into_one_file(self, resume: bool) -> None:
        path, frames = self._exporter.path, range(self._job.timeline.count)
        prepare_file(path, self._progress)
        if not resume:
            return self.run(frames)
        # Keeping each frame doubles the writing, so only a job that asks to be resumable does.
        store = SegmentStore(path, self._exporter.stamp, ".npz")
        with store.opened(resume, self._progress):
            self.run(frames, store)

    def run(self, frames: Sequence[int], store: SegmentStore | None = None) -> None:
        count = self._job.timeline.count
        self._progress.begin(count, kept=count - len(frames))
        playhead_of(self._sim).keep_ids()  # Every format holds ids, and POV-Ray's looks use them.
        self._stepper.go_to(0)
        with closing(self._exporter.open(view_of(self._sim))) as writer:
            with BoundedQueue(partial(self._write, writer), 1, self._progress) as queue:
                for frame in frames:
                    queue.put((frame, self._stored_or_captured(writer, frame, store)))
                    self._progress.advance()
            writer.finish()
        if self._why_empty and not self._progress.kept:
            message = f"The export holds no {self._exporter.subject}: {self._why_empty}"
            warnings.warn(message, EffectWarning, stacklevel=3)

    def _capture(self, writer: ExportWriter, frame: int) -> Arrays:
        for passed in range(self._next_frame, frame + 1):  # One at a time, to stay cancellable.
            self._progress.check()
            self._stepper.go_to(passed)
        self._next_frame = frame + 1
        view = view_of(self._sim)
        if self._why_empty != "":
            self._why_empty = self._exporter.why_empty(view)
        return writer.capture(view)

    def _stored_or_captured(
        self, writer: ExportWriter, frame: int, store: SegmentStore | None
    ) -> Arrays:
        if store is None:
            return self._capture(writer, frame)
        segment = range(frame, frame + 1)
        if not store.missing([segment]):
            self._progress.kept += 1
            with np.load(store.path_of(segment)) as kept:
                names, *values = kept.values()
                return dict(zip(names.tolist(), values, strict=True))
        arrays = self._capture(writer, frame)
        with atomic_path(store.path_of(segment)) as file:
            np.savez(file, np.array(list(arrays), str), *arrays.values())
        return arrays

    def _write(self, writer: ExportWriter, frames: Iterator[tuple[int, Arrays]]) -> None:
        for frame, arrays in frames:
            writer.write(frame, arrays)
