"""Rendering an effect to a video, an animation, a sheet, a still or a sequence."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from motes.app.jobs.frame_renderer import FrameRenderer
from motes.app.jobs.inputs import inputs_of
from motes.app.jobs.job import Drive, Job, Overrides, Size, effect_of, output_path, size_of
from motes.app.jobs.output_lock import locked
from motes.app.jobs.progress import JobProgress, current_progress
from motes.app.jobs.stores import SegmentStore, files_at_risk, missing_frames
from motes.base.errors import EffectError, EffectWarning, blame
from motes.base.files import FilePath, NotReplacedError, atomic_path, check_writable, publish
from motes.base.numbered import Numbered, numbered
from motes.base.threads import thread_count
from motes.compiler.variables import soundtrack_of
from motes.engine.checks import check_media, warnings_for
from motes.formats import web
from motes.formats.exporters import EXPORTERS
from motes.formats.frames import Fps, Timeline, timeline_of
from motes.formats.loading import load
from motes.formats.pictures import WRITERS, writer_for
from motes.formats.pictures.soundtrack import Soundtrack
from motes.formats.pictures.writer import Footage, Writer
from motes.model.effect import Effect
from motes.model.field_types import Integer
from motes.raster.renderer import Renderer

_SHEET_CELL = (256, 256)
_MAX_PADDING = 256
_LOOP_TOLERANCE_FRAMES = 0.15


def render(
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
    transparent: bool = False,
    sheet: bool = False,
    threads: int | None = None,
    resume: bool = False,
    cluster: str | None = None,
    gpu: bool = False,
    padding: int | None = None,
    drive: Drive | None = None,
) -> Path:
    """Renders an effect, or a gallery name or file, in the format of `output`'s extension.

    Frame `n` shows `start + n / fps`; `time` asks for one still instead. `frames/####.png` is a
    numbered sequence. `set` maps params, or paths such as "emitters.jet.rate", to new values.
    `resume` continues a render that was stopped. `cluster` is the address of a Dask scheduler, or
    "local". `gpu` draws with OpenGL. `padding` is the margin round a sheet's frames, 2 pixels
    unless given. `drive(sim)` is called before each advance to a frame, from the time 0 on.
    Returns the output's path. No file that the effect reads is ever replaced.
    """
    path = output_path(output, WRITERS, [*EXPORTERS, *web.SUFFIXES], "export, not render")
    original = load(effect)
    effect = effect_of(original, set, seed)
    job = Job(effect, timeline_of(effect.duration, fps, start, duration, time), bool(gpu), drive)
    if drive and cluster is not None:
        raise EffectError("runs in this program, so a cluster cannot have it.", "drive")
    with effect.locating():
        check_media(effect)
        sound = soundtrack_of(effect)
    size = size_of(size, effect, _SHEET_CELL) if sheet else size_of(size, effect)
    stamp = job.stamp(size, bool(transparent), *["gpu"] * job.on_gpu)
    sequence, progress = numbered(path), current_progress()
    footage = Footage(
        size,
        job.timeline.fps,
        job.timeline.count,
        bool(transparent),
        thread_count(threads),
        stamp=stamp if sequence else "",
        padding=_checked_padding(padding, sheet),
        is_pixel_art=effect.film.pixelated or effect.film.palette is not None,
        sound=Soundtrack(sound, job.timeline.start, effect.duration if effect.loop else None)
        if sound
        else None,
    )
    run = _RenderRun(job, writer_for(path, footage, sheet), stamp, resume, cluster, progress)
    files = [] if sequence else [path, *run.writer.companions(path)]
    inputs_of(original, effect).refuse(files_at_risk(files, sequence, footage.count))
    if gpu and cluster is None:
        Renderer(size, gpu=True)  # It says what is missing, before any file is touched.
    if effect.audio and footage.count > 1 and not run.writer.sound_codec:
        _warn(f"audio: {path.suffix.lower()} holds no sound. For that, use .mp4, .webm or .mov.")
    progress.detail = f"{size[0]}x{size[1]}"
    if effect.loop and duration is None and time is None:
        _warn_of_seams(effect, job.timeline)
    with locked(path):
        if sequence:
            run.write_sequence(sequence)
        else:
            run.write_file(path)
    return sequence.path_of(0) if sequence and job.timeline.is_still else path


def _checked_padding(padding: int | None, is_sheet: bool) -> int:
    if padding is None:
        return Footage.padding
    if not is_sheet:
        raise EffectError("is the margin in a sprite sheet, so it needs --sheet.", "padding")
    with blame("padding"):
        return Integer(minimum=0, maximum=_MAX_PADDING).read(padding)


@dataclass(frozen=True)
class _RenderRun:
    """One run of a render, which makes the missing segments and publishes the output."""

    job: Job
    writer: Writer
    stamp: str
    resume: bool
    cluster: str | None
    progress: JobProgress

    def write_sequence(self, sequence: Numbered) -> None:
        count = self.job.timeline.count
        frames = missing_frames(sequence, count, self.stamp, self.resume, self.progress)
        self.progress.name_frames(sequence, count)
        segments = [range(n, n + 1) for n in frames]
        self._make(segments, lambda segment: sequence.path_of(segment.start))

    def write_file(self, path: Path) -> None:
        frames, step = range(self.job.timeline.count), self.writer.segment_frames
        segments = [frames[n : n + step] for n in frames[::step]]
        store = SegmentStore(path, self.stamp, self.writer.segment_suffix)
        companions = self.writer.companions(path)
        for companion in companions:
            check_writable(companion)
        with store.opened(self.resume, self.progress):
            self._make(store.missing(segments), store.path_of)
            whole = store.path_of_whole()
            paths = _CancellablePaths(list(map(store.path_of, segments)), self.progress)
            self.writer.join(paths, whole)
            self.progress.check()
            _publish_together(whole, path, companions)

    def _make(self, segments: Sequence[range], path_of: Callable[[range], Path]) -> None:
        count = self.job.timeline.count
        self.progress.begin(count, kept=count - sum(map(len, segments)))
        if not segments:
            return
        if self.cluster is None:
            frame_renderer = FrameRenderer(self.job, self.writer, self.progress)
            frame_renderer.write(segments, path_of)
            why_empty = frame_renderer.why_empty
        else:
            from motes.app.jobs.cluster import render_on_cluster

            why_empty = render_on_cluster(
                self.cluster, self.job, self.writer, segments, path_of, self.progress
            )
        if why_empty and not self.progress.kept:
            _warn(f"The render shows no particles: {why_empty}")


@dataclass(frozen=True)
class _CancellablePaths:
    """An iterable of segments' paths that checks for cancellation before each."""

    paths: list[Path]
    progress: JobProgress

    def __iter__(self) -> Iterator[Path]:
        for path in self.paths:
            self.progress.check()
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
    if abs(frames - timeline.count) > _LOOP_TOLERANCE_FRAMES:
        _warn(
            f"The loop is {frames:.4g} frames long, so it will hitch where it repeats. "
            "Choose an fps or a duration that makes a whole number."
        )


def _warn(message: str) -> None:
    warnings.warn(message, EffectWarning, stacklevel=2)
