"""Exporting an effect's particles for other programs to draw."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from motes.app.jobs.claim import claimed
from motes.app.jobs.conveyor import Conveyor
from motes.app.jobs.inputs import inputs_of
from motes.app.jobs.stores import Spool, files_at_stake, missing_frames, ready_file
from motes.app.jobs.take import Settings, Size, Take, effect_of, output_path, size_of
from motes.app.jobs.watch import Watch, current_watch
from motes.base.errors import EffectWarning
from motes.base.files import FilePath, atomic_path, check_replaceable
from motes.base.threads import thread_count
from motes.engine.simulation import Simulation, playhead_of
from motes.engine.view import view_of
from motes.formats.exporters import EXPORTERS, exporter_for
from motes.formats.exporters.exporter import Arrays, Exporter, ExportWriter
from motes.formats.frames import numbered, timeline_of
from motes.formats.loading import load
from motes.formats.pictures import WRITERS
from motes.model.effect import Effect


def export(
    effect: Effect | FilePath,
    output: FilePath,
    *,
    size: Size = None,
    fps: float = 30,
    start: float = 0,
    duration: float | None = None,
    time: float | None = None,
    seed: int | None = None,
    set: Settings = None,
    threads: int | None = None,
    resume: bool = False,
) -> Path:
    """Exports to POV-Ray (.pov), USD (.usdc, .usda), PLY or .npz, and returns the output's path.

    The arguments are those of `render`. `size` is the picture that the camera is set up for.
    """
    path = output_path(output, EXPORTERS, WRITERS, "render, not export")
    original = load(effect)
    effect = effect_of(original, set, seed)
    take = Take(effect, timeline_of(effect.duration, fps, start, duration, time))
    size = size_of(size, effect)
    stamp, watch = take.stamp(size), current_watch()
    exporter = exporter_for(path, take.timeline, stamp, size)
    files, sequence, count = exporter.files(), exporter.sequence, take.timeline.count
    inputs_of(original, effect).refuse(files_at_stake(files, sequence, count))
    for file in files:
        check_replaceable(file)
    job = _Job(take, exporter, Simulation(effect, threads=thread_count(threads)), watch)
    with claimed(exporter.path), effect.locating():
        if sequence:
            job.run(missing_frames(sequence, count, stamp, resume, watch))
        else:
            job.run_into_one_file(resume)
    if not (sequence and numbered(exporter.path)):
        return exporter.path
    watch.name_frames(sequence, count)
    return sequence.path_of(0) if take.timeline.is_still else exporter.path


class _Job:
    def __init__(self, take: Take, exporter: Exporter, sim: Simulation, watch: Watch) -> None:
        self._take, self._exporter, self._sim, self._watch = take, exporter, sim, watch
        self._next_frame = 0
        self._why_empty: str | None = None
        """Why no frame so far holds a particle: "" once one does, and None before the first."""

    def run_into_one_file(self, resume: bool) -> None:
        path, frames = self._exporter.path, range(self._take.timeline.count)
        ready_file(path, self._watch)
        if not resume:
            return self.run(frames)
        # Keeping each frame doubles the writing, so only a job that asks to be resumable does.
        spool = Spool(path, self._exporter.stamp, ".npz")
        with spool.opened(resume, self._watch):
            self.run(frames, spool)

    def run(self, frames: Sequence[int], spool: Spool | None = None) -> None:
        count = self._take.timeline.count
        self._watch.begin(count, kept=count - len(frames))
        playhead_of(self._sim).keep_ids()  # Every format holds ids, and POV-Ray's looks use them.
        self._sim.seek(self._take.timeline.start)
        with closing(self._exporter.open(view_of(self._sim))) as writer:
            with Conveyor(partial(self._write, writer), 1, self._watch) as conveyor:
                for frame in frames:
                    arrays = (
                        self._spooled(writer, frame, spool)
                        if spool
                        else self._capture(writer, frame)
                    )
                    conveyor.put((frame, arrays))
                    self._watch.advance()
            writer.finish()
        if self._why_empty and not self._watch.kept:
            message = f"The export holds no particles: {self._why_empty}"
            warnings.warn(message, EffectWarning, stacklevel=3)

    def _capture(self, writer: ExportWriter, frame: int) -> Arrays:
        for passed in range(self._next_frame, frame + 1):  # One at a time, to stay cancellable.
            self._watch.check()
            self._sim.seek(self._take.timeline.time_of(passed))
        self._next_frame = frame + 1
        view = view_of(self._sim)
        if self._why_empty != "":
            self._why_empty = view.why_empty()
        return writer.capture(view)

    def _spooled(self, writer: ExportWriter, frame: int, spool: Spool) -> Arrays:
        piece = range(frame, frame + 1)
        if not spool.missing([piece]):
            self._watch.kept += 1
            with np.load(spool.path_of(piece)) as kept:
                names, *values = kept.values()
                return dict(zip(names.tolist(), values, strict=True))
        arrays = self._capture(writer, frame)
        with atomic_path(spool.path_of(piece)) as file:
            np.savez(file, np.array(list(arrays), str), *arrays.values())
        return arrays

    def _write(self, writer: ExportWriter, frames: Iterator[tuple[int, Arrays]]) -> None:
        for frame, arrays in frames:
            writer.write(frame, arrays)
