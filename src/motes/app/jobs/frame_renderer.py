"""Drawing a job's frames and encoding them as segments, here or on a cluster's worker."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from motes.app.jobs.bounded_queue import BoundedQueue
from motes.app.jobs.job import Job
from motes.app.jobs.progress import JobProgress
from motes.app.jobs.stepping import FrameStepper
from motes.base.files import atomic_path
from motes.engine.simulation import Simulation
from motes.formats.pictures.writer import Writer
from motes.raster.renderer import Renderer

_WAITING_FRAMES = 3
_MAX_IMAGES_AT_ONCE = 8
_MAX_VIDEOS_AT_ONCE = 2
"""A video encoder has threads of its own. A second one only fills the wait while one drains."""


class FrameRenderer:
    """A simulation and a renderer, ready to draw any frame of a job."""

    def __init__(self, job: Job, writer: Writer, progress: JobProgress) -> None:
        footage = writer.footage
        self._writer, self._progress = writer, progress
        self._sim = Simulation(job.effect, threads=footage.threads)
        self._stepper = FrameStepper(job, self._sim, progress)
        self._renderer = Renderer(
            footage.size, footage.transparent, fps=float(footage.fps), gpu=job.on_gpu
        )
        self.why_empty: str | None = None
        """Why no frame so far shows a particle: "" once one does, and None before the first."""

    def draw(self, frame: int) -> np.ndarray:
        self._stepper.go_to(frame)
        renderer = self._renderer
        pixels = (renderer.draw_linear if self._writer.wants_linear else renderer.draw)(self._sim)
        if self.why_empty != "":
            self.why_empty = renderer.why_empty()
        self._progress.advance()
        return pixels

    def write(self, segments: Sequence[range], path_of: Callable[[range], Path]) -> None:
        """Draws on this thread, and hands the segments in turn to threads that encode them."""
        maximum = _MAX_IMAGES_AT_ONCE if self._writer.segment_frames == 1 else _MAX_VIDEOS_AT_ONCE
        encoders = max(1, min(self._writer.footage.threads // 2, maximum))

        def encode(share: Sequence[range], frames: Iterator[np.ndarray]) -> None:
            for segment in share:
                with atomic_path(path_of(segment)) as file:
                    self._writer.write_segment(file, islice(frames, len(segment)))

        with ExitStack() as stack:
            consumers = (partial(encode, segments[first::encoders]) for first in range(encoders))
            queues = [
                stack.enter_context(BoundedQueue(consumer, _WAITING_FRAMES, self._progress))
                for consumer in consumers
            ]
            for n, segment in enumerate(segments):
                for frame in segment:
                    queues[n % encoders].put(self.draw(frame))
