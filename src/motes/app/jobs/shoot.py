"""Drawing a take's frames and encoding them as pieces, here or on a cluster's worker."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from motes.app.jobs.conveyor import Conveyor
from motes.app.jobs.take import Take
from motes.app.jobs.watch import Watch
from motes.base.files import atomic_path
from motes.engine.simulation import Simulation
from motes.formats.pictures.writer import Writer
from motes.raster.renderer import Renderer

_WAITING_FRAMES = 3
_MAX_PIECES_AT_ONCE = 8
_MAX_VIDEOS_AT_ONCE = 2
"""A video encoder has threads of its own. A second one only fills the wait while one drains."""


class Shoot:
    """A simulation and a renderer, ready to draw any frame of a take."""

    def __init__(self, take: Take, writer: Writer, watch: Watch) -> None:
        footage = writer.footage
        self._take, self._writer, self._watch = take, writer, watch
        self._sim = Simulation(take.effect, threads=footage.threads)
        self._renderer = Renderer(footage.size, footage.transparent, fps=float(footage.fps))
        self.why_empty: str | None = None
        """Why no frame so far shows a particle: "" once one does, and None before the first."""

    def draw(self, frame: int) -> np.ndarray:
        self._sim.seek(self._take.timeline.time_of(frame))
        renderer = self._renderer
        pixels = (renderer.draw_linear if self._writer.wants_linear else renderer.draw)(self._sim)
        if self.why_empty != "":
            self.why_empty = renderer.why_empty()
        self._watch.advance()
        return pixels

    def write(self, pieces: Sequence[range], path_of: Callable[[range], Path]) -> None:
        """Draws on this thread, and deals the pieces out to others that encode them."""
        maximum = _MAX_PIECES_AT_ONCE if self._writer.piece_frames == 1 else _MAX_VIDEOS_AT_ONCE
        lanes = max(1, min(self._writer.footage.threads // 2, maximum))

        def encode(share: Sequence[range], frames: Iterator[np.ndarray]) -> None:
            for piece in share:
                with atomic_path(path_of(piece)) as file:
                    self._writer.write_piece(file, islice(frames, len(piece)))

        with ExitStack() as stack:
            consumers = (partial(encode, pieces[lane::lanes]) for lane in range(lanes))
            conveyors = [
                stack.enter_context(Conveyor(consumer, _WAITING_FRAMES, self._watch))
                for consumer in consumers
            ]
            for n, piece in enumerate(pieces):
                for frame in piece:
                    conveyors[n % lanes].put(self.draw(frame))
