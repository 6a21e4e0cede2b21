"""Keeps two jobs from writing one output at once, and so from removing each other's segments."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from motes.base.errors import EffectError


@contextmanager
def locked(output: Path) -> Iterator[None]:
    """Locks an output. The operating system holds the lock, so a killed process releases it."""
    name = hashlib.sha256(os.fsencode(os.path.normcase(os.path.realpath(output)))).hexdigest()[:32]
    file = Path(tempfile.gettempdir(), f"motes-{name}.lock")
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(file, blocking=False))
            held.callback(_remove, file)
        except Timeout:
            raise EffectError(
                "is being written by another job. Wait for that, or give another name.", file=output
            ) from None
        except (OSError, NotImplementedError):
            pass  # Where nothing can be locked, a lone job must still run.
        yield


def _remove(file: Path) -> None:
    """Removes a lock file that is still held. filelock does not accept a lock on a removed file."""
    with suppress(OSError):
        file.unlink()
