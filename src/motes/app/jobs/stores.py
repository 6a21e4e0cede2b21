"""Where the finished parts of a job are kept, and which of them a resumed job can reuse."""

import hashlib
import os
import re
import shutil
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from motes.app.jobs.job import STAMP
from motes.app.jobs.progress import JobProgress
from motes.base.errors import EffectError, EffectWarning
from motes.base.files import (
    STEM_LETTERS,
    NotReplacedError,
    check_folder_writable,
    check_replaceable,
    check_writable,
    target_of,
)
from motes.base.numbered import Numbered, names_in
from motes.formats.pictures import png

WORTH_KEEPING_SECONDS = 20
"""A job that is stopped sooner than this cleans up, unless it was asked to be resumable."""
_END_BYTES = 4096
_TEMPORARY = re.compile(r"\.(.*)\.[0-9a-f]{8}\.part(\.[^.]*)", re.DOTALL)
_OTHER_JOB = (
    "comes from a different effect or different settings, so the job cannot be resumed. "
    "Run it without --resume to start again."
)


def files_at_risk(files: Sequence[Path], sequence: Numbered | None, count: int) -> list[Path]:
    """All that a job may replace or remove: its `files`, its frames, and what earlier runs left.

    The first of the `files` is the one that segments are kept for, unless there is a sequence.
    """
    if sequence is None:
        segments = (
            _store_folder(files[0]).rglob("*") if os.path.isdir(_store_folder(files[0])) else ()
        )
        return [*files, *segments, *_leftovers([target_of(files[0])], files[0])]
    frames = map(sequence.path_of, [0, *sequence.existing(count)])
    return [*files, *frames, *_frame_leftovers(sequence, count)]


def prepare_file(path: Path, progress: JobProgress) -> None:
    """Prepares for an output that is written in one go, and so cannot be resumed."""

    def clean_up() -> bool:
        _remove(_leftovers([target_of(path)], path))
        return False

    check_writable(path)
    progress.clean_up = clean_up
    clean_up()


def missing_frames(
    sequence: Numbered, count: int, stamp: str, resume: bool, progress: JobProgress
) -> Sequence[int]:
    """Prepares the folder of a numbered sequence, and lists the frames still to be made."""
    first = sequence.path_of(0)
    check_folder_writable(first)

    def clean_up() -> bool:
        _remove(_frame_leftovers(sequence, count))
        return _stamp_in(first) == stamp

    progress.clean_up = clean_up
    is_begun = clean_up()
    if (stale := sequence.path_of(count)).exists():
        message = f"{stale} and any frames after it are left from an earlier, longer run."
        warnings.warn(message, EffectWarning, stacklevel=2)
    missing = _unfinished(sequence, count, stamp, is_begun) if resume else range(count)
    for frame in set(sequence.existing(count)).intersection(missing):
        check_replaceable(sequence.path_of(frame))
    return missing


def _unfinished(sequence: Numbered, count: int, stamp: str, is_begun: bool) -> list[int]:
    began = sequence.path_of(0).stat().st_mtime_ns if is_begun else 0
    missing = []
    for frame in range(count):
        path = sequence.path_of(frame)
        found = _stamp_in(path)
        # A frame from before this job began is one that it was about to replace.
        if found not in (stamp, None) and path.stat().st_mtime_ns >= began:
            raise EffectError(_OTHER_JOB, file=path)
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


def _leftovers(files: Iterable[Path], first: Path) -> list[Path]:
    """The temporary files that a killed run left for `files`, which are named like `first`."""
    folder = target_of(first).parent
    found = (_TEMPORARY.fullmatch(name) for name in names_in(folder))
    temporary = [match for match in found if match and match[2] == first.suffix]
    stems = {file.stem[:STEM_LETTERS] for file in files} if temporary else set()
    return [folder / match[0] for match in temporary if match[1] in stems]


def _frame_leftovers(sequence: Numbered, count: int) -> list[Path]:
    return _leftovers(map(sequence.path_of, range(count)), sequence.path_of(0))


def _remove(leftovers: Iterable[Path]) -> None:
    for leftover in leftovers:
        # On Windows, a writer that is being stopped may still have it open.
        with suppress(OSError):
            leftover.unlink()


def _store_folder(output: Path) -> Path:
    """The store's folder. It is beside a link's target, because a rename cannot change disks."""
    target = target_of(output)
    name = target.name
    if len(target.stem) > STEM_LETTERS:
        digest = hashlib.sha256(os.fsencode(name)).hexdigest()[:8]
        name = f"{target.stem[:STEM_LETTERS]}{digest}{target.suffix}"
    return target.parent / f".{name}.pieces"


class SegmentStore:
    """A hidden folder beside an output, for the segments that the output is joined from."""

    def __init__(self, output: Path, stamp: str, suffix: str) -> None:
        self._output = output
        self._folder = _store_folder(output)
        self._job, self._suffix = stamp.split()[-1], suffix

    def path_of(self, frames: range) -> Path:
        return self._folder / f"{self._job}-{frames.start}-{frames.stop}{self._suffix}"

    def path_of_whole(self) -> Path:
        """Where the segments are joined, so that a killed run leaves nothing outside the folder."""
        return self._folder / f"whole{self._output.suffix}"

    def missing(self, segments: Iterable[range]) -> list[range]:
        paths = ((frames, self.path_of(frames)) for frames in segments)
        return [frames for frames, path in paths if not (path.exists() and path.stat().st_size)]

    @contextmanager
    def opened(self, resume: bool, progress: JobProgress) -> Iterator[None]:
        """Removes the folder afterwards, unless a failure leaves it work that is worth keeping."""
        check_writable(self._output)
        if not resume:
            self._remove()
        elif self._jobs() - {self._job}:
            raise EffectError(f"its unfinished run {_OTHER_JOB}", file=self._output)
        self._folder.mkdir(exist_ok=True)
        began = time.monotonic()

        def clean_up() -> bool:
            if not (resume or time.monotonic() - began > WORTH_KEEPING_SECONDS) or not self._jobs():
                self._remove()
            return self._folder.exists()

        progress.clean_up = clean_up
        try:
            yield
        except BaseException as error:
            if isinstance(error, NotReplacedError) and error.kept == self.path_of_whole():
                progress.clean_up = lambda: True  # The finished output could not leave the folder.
            else:
                clean_up()
            raise
        self._remove()

    def _jobs(self) -> set[str]:
        found = (re.match(r"([0-9a-f]+)-", path.name) for path in self._folder.glob("*"))
        return {match[1] for match in found if match}

    def _remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
