"""The worker processes of `--cluster local`: starting them, and saying why one died."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from motes.base.errors import EffectWarning
from motes.base.files import decode_text

LOOPBACK = "127.0.0.1"

# The caller's own import path goes last: a Script's module is found, and can hide no library.
_PROGRAM = (
    "import json, runpy, sys; sys.path += json.loads(sys.argv.pop(1)); "
    "runpy.run_module('distributed.cli.dask_worker', run_name='__main__')"
)


class LocalWorkers:
    """Dask workers that are programs of their own, so the caller needs no `__main__` guard."""

    def __init__(self) -> None:
        self._logs: dict[subprocess.Popen[bytes], Path] = {}
        """The file that holds the standard error of each worker that was alive when last seen."""
        self.last_death = ""
        """A sentence on the latest worker to die, if any has."""

    @contextmanager
    def running(self, scheduler: str, count: int, timeout: float) -> Iterator[None]:
        """Runs `count` workers, which wait `timeout` seconds for a scheduler that has gone."""
        search_path = json.dumps([os.path.abspath(folder) for folder in sys.path])
        command = [
            *(sys.executable, "-P", "-c", _PROGRAM, search_path),  # -P: not the current folder.
            *(scheduler, "--nthreads=1", "--no-nanny", "--memory-limit=0", f"--host={LOOPBACK}"),
            *("--no-dashboard", f"--dashboard-address={LOOPBACK}:0", f"--death-timeout={timeout}"),
        ]
        with ExitStack() as stack:
            scratch = tempfile.TemporaryDirectory(prefix="motes-", ignore_cleanup_errors=True)
            folder = stack.enter_context(scratch)
            environment = os.environ | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), folder)
            environment |= {"DASK_LOGGING__DISTRIBUTED": "error", "PYTHONIOENCODING": "utf-8"}
            for number in range(count):
                log = Path(folder, f"worker-{number}.log")
                with log.open("wb") as errors:
                    worker = subprocess.Popen(
                        command, stderr=errors, env=environment, start_new_session=True
                    )
                stack.callback(worker.wait)
                stack.callback(worker.kill)
                self._logs[worker] = log
            yield

    def check(self) -> None:
        """Warns of each worker that has died, and raises when the last one has."""
        for worker in [worker for worker in self._logs if worker.poll() is not None]:
            cause = _cause_of_death(worker.returncode, self._logs.pop(worker))
            self.last_death = f"A local worker died: {cause}"
            if not self._logs:
                raise ChildProcessError(self.last_death)
            warnings.warn(self.last_death, EffectWarning, stacklevel=2)


def _cause_of_death(code: int, log: Path) -> str:
    if code >= 0:
        cause = f"it exited with code {code:#x}" if code > 255 else f"it exited with code {code}"
    elif -code == getattr(signal, "SIGKILL", None):
        cause = "it was killed, perhaps for lack of memory (try fewer --threads)"
    else:
        cause = f"it was ended by signal {-code} ({signal.strsignal(-code)})"
    lines = decode_text(log.read_bytes()).strip().splitlines()
    return f"{cause}. Its last message was: {lines[-1].strip()[:300]}" if lines else cause
