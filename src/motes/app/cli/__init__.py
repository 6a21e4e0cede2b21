"""The `motes` command. Whatever goes wrong ends as one message and an exit code."""

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Sequence

from motes.app.cli.running import INTERRUPTED
from motes.base.errors import EffectError, EffectWarning

FAILURE, MISTAKE = 1, 2
_OBJECTS_PER_COLLECTION = 50_000


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command. With MOTES_DEBUG set, a failure shows its traceback."""
    if arguments is None:
        # Imports and graphs are many objects that last, so collecting only delays start and exit.
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        atexit.register(gc.freeze)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", EffectWarning)
            warnings.showwarning = _Warnings()
            return _run(sys.argv[1:] if arguments is None else arguments)
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:  # Whoever read our output has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILURE
    except Exception as error:
        if os.environ.get("MOTES_DEBUG"):
            raise
        print(_explained(error), file=sys.stderr)
        return MISTAKE if isinstance(error, EffectError) else FAILURE


def _run(arguments: Sequence[str]) -> int:
    from typer.main import get_command

    from motes.app.cli.commands import app

    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")  # A console may lack a name's letters.
    try:
        get_command(app).main(list(arguments) or ["--help"], "motes")
    except SystemExit as ending:
        sys.stdout.flush()
        return int(ending.code or 0)
    return 0


def _explained(error: Exception) -> str:
    if isinstance(error, EffectError):
        return str(error)
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}"
    if isinstance(error, MemoryError):
        return "There is not enough memory. Try a smaller size or fewer particles."
    return f"motes failed: {type(error).__name__}: {error}\nSet MOTES_DEBUG=1 to see where."


class _Warnings:
    """A `showwarning` hook that prints each warning once, without our own file and line."""

    def __init__(self) -> None:
        self._shown: set[str] = set()

    def __call__(self, message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in self._shown:
            self._shown.add(str(message))
            print(f"warning: {message}", file=sys.stderr)
