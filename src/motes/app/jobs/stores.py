"""Where the finished parts of a job are kept, and which of them a resumed job can reuse."""

import glob
import os
import re
import shutil
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from motes.app.jobs.take import STAMP
from motes.app.jobs.watch import Watch
from motes.base.errors import EffectError, EffectWarning
from motes.base.files import atomic_path
from motes.formats.pictures import png

WORTH_KEEPING_SECONDS = 20
"""A job that is stopped sooner than this tidies up, unless it was asked to be resumable."""
_END_BYTES = 4096
_FOREIGN = (
    "comes from a different effect or different settings, so the job cannot be resumed. "
    "Run it without --resume to start again."
)


class _Probed(Exception):
    pass


def check_writable(path: Path) -> None:
    """Refuses now what `atomic_path` would refuse after all the work."""
    with suppress(_Probed), atomic_path(path):
        raise _Probed
    try:
        path.exists()
    except OSError as error:
        raise EffectError(f"cannot be written: {error.strerror}", file=path) from None


def ready_file(path: Path, watch: Watch) -> None:
    """Readies an output that is written in one go, so that nothing of it can be resumed."""

    def tidy() -> bool:
        _remove_leftovers(lambda _: path, 1)
        return False

    check_writable(path)
    watch.tidy = tidy
    tidy()


def missing_frames(
    path_of: Callable[[int], Path], count: int, stamp: str, resume: bool, watch: Watch
) -> Sequence[int]:
    """Readies a folder of frames that each carry a stamp, and lists those to be made."""
    first = path_of(0)
    check_writable(first)

    def tidy() -> bool:
        _remove_leftovers(path_of, count)
        return _stamp_in(first) == stamp

    watch.tidy = tidy
    is_begun = tidy()
    if (stale := path_of(count)).exists():
        message = f"{stale} and any frames after it are left from an earlier, longer run."
        warnings.warn(message, EffectWarning, stacklevel=2)
    if not resume:
        return range(count)
    began = first.stat().st_mtime_ns if is_begun else 0
    missing = []
    for frame in range(count):
        path = path_of(frame)
        found = _stamp_in(path)
        # A frame from before this job began is one that it was about to replace.
        if found not in (stamp, None) and path.stat().st_mtime_ns >= began:
            raise EffectError(_FOREIGN, file=path)
        if found != stamp:
            missing.append(frame)
    return missing


def _stamp_in(path: Path) -> str | None:
    """A file's stamp: "" if it has none, and None if it is missing or was cut off."""
    if not path.is_file():
        return None
    with open(path, "rb") as file:
        head = file.read(_END_BYTES)
        file.seek(max(0, file.seek(0, os.SEEK_END) - _END_BYTES))
        tail = file.read()
    if png.SIGNATURE.startswith(head[:8]) and not tail.endswith(png.ENDING):
        return None
    found = STAMP.search(head + tail)
    return found[0].decode() if found else ""


def _remove_leftovers(path_of: Callable[[int], Path], count: int) -> None:
    """Removes the temporary files of these frames that a killed run left."""
    first = path_of(0)
    if leftovers := list(first.parent.glob(f".*.part{glob.escape(first.suffix)}")):
        stems = {path_of(frame).stem[:64] for frame in range(count)}
        for leftover in leftovers:
            if leftover.name[1:].rsplit(".", 3)[0] in stems:
                leftover.unlink(missing_ok=True)


class Spool:
    """A hidden folder beside an output, for the pieces that it will be joined from."""

    def __init__(self, output: Path, stamp: str, suffix: str) -> None:
        self._output = output
        self._folder = output.parent / f".{output.stem[:64]}{output.suffix}.pieces"
        self._job, self._suffix = stamp.split()[-1], suffix

    def path_of(self, frames: range) -> Path:
        return self._folder / f"{self._job}-{frames.start}-{frames.stop}{self._suffix}"

    def path_of_whole(self) -> Path:
        """Where the pieces are joined, so that a killed run leaves nothing outside the folder."""
        return self._folder / f"whole{self._output.suffix}"

    def missing(self, pieces: Iterable[range]) -> list[range]:
        paths = ((frames, self.path_of(frames)) for frames in pieces)
        return [frames for frames, path in paths if not (path.exists() and path.stat().st_size)]

    @contextmanager
    def opened(self, resume: bool, watch: Watch) -> Iterator[None]:
        """Removes the folder afterwards, unless a failure leaves it work that is worth keeping."""
        check_writable(self._output)
        if not resume:
            self._remove()
        elif self._jobs() - {self._job}:
            raise EffectError(f"its unfinished run {_FOREIGN}", file=self._output)
        self._folder.mkdir(exist_ok=True)
        began = time.monotonic()

        def tidy() -> bool:
            if not (resume or time.monotonic() - began > WORTH_KEEPING_SECONDS) or not self._jobs():
                self._remove()
            return self._folder.exists()

        watch.tidy = tidy
        try:
            yield
        except BaseException:
            tidy()
            raise
        self._remove()

    def _jobs(self) -> set[str]:
        found = (re.match(r"([0-9a-f]+)-", path.name) for path in self._folder.glob("*"))
        return {match[1] for match in found if match}

    def _remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
