"""Keeps two jobs from writing one output at once, and so from removing each other's pieces."""

import hashlib
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from motes.base.errors import EffectError


@contextmanager
def claimed(output: Path) -> Iterator[None]:
    """The claim is a lock of the system's, so it ends even with a process that is killed."""
    name = hashlib.sha256(os.fsencode(os.path.normcase(os.path.realpath(output)))).hexdigest()[:32]
    with ExitStack() as held:
        try:
            is_taken = not _lock(Path(tempfile.gettempdir(), f"motes-{name}.lock"), held)
        except OSError:  # Where nothing can be locked, a lone job must still run.
            is_taken = False
        if is_taken:
            raise EffectError(
                "is being written by another job. Wait for that, or give another name.", file=output
            )
        yield


if sys.platform == "win32":

    def _lock(path: Path, held: ExitStack) -> bool:
        """Windows removes such a file when it is closed, however its process ends."""
        try:
            held.callback(os.close, os.open(path, os.O_CREAT | os.O_EXCL | os.O_TEMPORARY))
        except FileExistsError:
            return False
        return True

else:
    import fcntl

    def _lock(path: Path, held: ExitStack) -> bool:
        while True:
            file = os.open(path, os.O_CREAT | os.O_NOFOLLOW, 0o600)
            held.callback(os.close, file)
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            with suppress(FileNotFoundError):  # Its last holder may have removed it meanwhile.
                if os.path.samestat(os.fstat(file), path.stat()):
                    held.callback(path.unlink, missing_ok=True)
                    return True
