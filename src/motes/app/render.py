"""Rendering an effect to a video, an animation, a sheet, a still or a sequence."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from motes.app.jobs.claim import claimed
from motes.app.jobs.inputs import inputs_of
from motes.app.jobs.shoot import Shoot
from motes.app.jobs.stores import Spool, files_at_stake, missing_frames
from motes.app.jobs.take import Settings, Size, Take, effect_of, output_path, size_of
from motes.app.jobs.watch import Watch, current_watch
from motes.base.errors import EffectWarning
from motes.base.files import FilePath, NotReplacedError, atomic_path, check_writable, publish
from motes.base.threads import thread_count
from motes.engine.checks import warnings_for
from motes.formats.exporters import EXPORTERS
from motes.formats.frames import Numbered, Timeline, numbered, timeline_of
from motes.formats.loading import load
from motes.formats.pictures import WRITERS, writer_for
from motes.formats.pictures.writer import Footage, Writer
from motes.model.effect import Effect

_SHEET_CELL = (256, 256)
_UNSEEN_FRAMES = 0.15


def render(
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
    transparent: bool = False,
    sheet: bool = False,
    threads: int | None = None,
    resume: bool = False,
    cluster: str | None = None,
) -> Path:
    """Renders an effect, or a gallery name or file, in the format of `output`'s extension.

    Frame `n` shows `start + n / fps`; `time` asks for one still instead. `frames/####.png` is a
    numbered sequence. `set` maps params, or paths such as "emitters.jet.rate", to new values.
    `resume` continues a render that was stopped. `cluster` is the address of a Dask scheduler, or
    "local". Returns the output's path. No file that the effect reads is ever replaced.
    """
    path = output_path(output, WRITERS, EXPORTERS, "export, not render")
    original = load(effect)
    effect = effect_of(original, set, seed)
    take = Take(effect, timeline_of(effect.duration, fps, start, duration, time))
    size = size_of(size, effect, _SHEET_CELL) if sheet else size_of(size, effect)
    stamp = take.stamp(size, bool(transparent))
    sequence, watch = numbered(path), current_watch()
    footage = Footage(
        size,
        take.timeline.fps,
        take.timeline.count,
        bool(transparent),
        thread_count(threads),
        stamp=stamp if sequence else "",
    )
    job = _Job(take, writer_for(path, footage, sheet), stamp, resume, cluster, watch)
    files = [] if sequence else [path, *job.writer.companions(path)]
    inputs_of(original, effect).refuse(files_at_stake(files, sequence, footage.count))
    watch.detail = f"{size[0]}x{size[1]}"
    if effect.loop and duration is None and time is None:
        _warn_of_seams(effect, take.timeline)
    with claimed(path):
        if sequence:
            job.write_sequence(sequence)
        else:
            job.write_file(path)
    return sequence.path_of(0) if sequence and take.timeline.is_still else path


@dataclass(frozen=True)
class _Job:
    take: Take
    writer: Writer
    stamp: str
    resume: bool
    cluster: str | None
    watch: Watch

    def write_sequence(self, sequence: Numbered) -> None:
        count = self.take.timeline.count
        frames = missing_frames(sequence, count, self.stamp, self.resume, self.watch)
        self.watch.name_frames(sequence, count)
        self._make([range(n, n + 1) for n in frames], lambda piece: sequence.path_of(piece.start))

    def write_file(self, path: Path) -> None:
        frames, step = range(self.take.timeline.count), self.writer.piece_frames
        pieces = [frames[n : n + step] for n in frames[::step]]
        spool = Spool(path, self.stamp, self.writer.piece_suffix)
        companions = self.writer.companions(path)
        for companion in companions:
            check_writable(companion)
        with spool.opened(self.resume, self.watch):
            self._make(spool.missing(pieces), spool.path_of)
            whole = spool.path_of_whole()
            self.writer.join(_Watched(list(map(spool.path_of, pieces)), self.watch), whole)
            self.watch.check()
            _publish_together(whole, path, companions)

    def _make(self, pieces: Sequence[range], path_of: Callable[[range], Path]) -> None:
        count = self.take.timeline.count
        self.watch.begin(count, kept=count - sum(map(len, pieces)))
        if not pieces:
            return
        if self.cluster is None:
            shoot = Shoot(self.take, self.writer, self.watch)
            shoot.write(pieces, path_of)
            why_empty = shoot.why_empty
        else:
            from motes.app.jobs.cluster import spread

            why_empty = spread(self.cluster, self.take, self.writer, pieces, path_of, self.watch)
        if why_empty and not self.watch.kept:
            _warn(f"The render shows no particles: {why_empty}")


@dataclass(frozen=True)
class _Watched:
    """The pieces of an output, with a chance to cancel before each."""

    paths: list[Path]
    watch: Watch

    def __iter__(self) -> Iterator[Path]:
        for path in self.paths:
            self.watch.check()
            yield path


def _publish_together(whole: Path, path: Path, companions: dict[Path, str]) -> None:
    """Nothing is published until all is written, and a file that is locked holds up no other."""
    failure = None
    with ExitStack() as files:
        for companion, text in companions.items():
            files.enter_context(atomic_path(companion)).write_text(text, "utf-8")
        try:
            publish(whole, path)
        except NotReplacedError as error:
            failure = error
    if failure:
        raise failure


def _warn_of_seams(effect: Effect, timeline: Timeline) -> None:
    for message in warnings_for(effect):
        _warn(message)
    frames = effect.duration * timeline.fps
    if abs(frames - timeline.count) > _UNSEEN_FRAMES:
        _warn(
            f"The loop is {frames:.4g} frames long, so it will hitch where it repeats. "
            "Choose an fps or a duration that makes a whole number."
        )


def _warn(message: str) -> None:
    warnings.warn(message, EffectWarning, stacklevel=2)
