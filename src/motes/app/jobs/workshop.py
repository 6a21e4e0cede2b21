"""What a cluster's worker does: draws runs of frames, and sends back their encoded pieces."""

import tempfile
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from motes.app.jobs.parcel import Parcel
from motes.app.jobs.shoot import Shoot
from motes.app.jobs.watch import Watch


class Delivery(NamedTuple):
    pieces: list[bytes]
    why_empty: str | None


class Workshop:
    """One worker's copy of a job. It keeps its simulations, so that each run goes on from the last.

    Dask drops it when the job ends or its client goes away, and its files go with it.
    """

    def __init__(self, parcel: Parcel) -> None:
        self._parcel = parcel
        self._lock = threading.Lock()
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._idle: list[Shoot] = []

    def __reduce__(self) -> tuple[type, tuple[Parcel]]:
        return Workshop, (self._parcel,)

    def make(self, pieces: Sequence[range]) -> Delivery:
        shoot = self._take_shoot()
        encoded = []
        with tempfile.TemporaryDirectory(prefix="motes-") as folder:
            file = Path(folder, f"piece{self._writer.piece_suffix}")
            for piece in pieces:
                self._writer.write_piece(file, map(shoot.draw, piece))
                encoded.append(file.read_bytes())
        delivery = Delivery(encoded, shoot.why_empty)
        self._idle.append(shoot)
        return delivery

    def _take_shoot(self) -> Shoot:
        with self._lock:
            if self._folder is None:
                self._unpack()
            return self._idle.pop() if self._idle else Shoot(self._take, self._writer, Watch())

    def _unpack(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="motes-")
        self._take, self._writer = self._parcel.unpack(Path(folder.name))
        # Dask gives a worker as many runs at once as it has threads.
        self._writer.footage = replace(self._writer.footage, threads=1)
        self._folder = folder
