"""Running a long job for someone at a terminal: a progress bar, Ctrl-C, and a closing line."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from pathlib import Path

from motes.app.jobs.background import in_background
from motes.app.jobs.watch import Watch, watching

INTERRUPTED = 130
_GLANCE_SECONDS = 0.1
_PARTING_SECONDS = 0.5


def run_job(job: Callable[[], Path], output: Path) -> None:
    """The job gets a thread of its own, since native code on this one would hold up Ctrl-C."""
    watch, began = Watch(), time.monotonic()

    def work() -> Path:
        with watching(watch):
            return job()

    result = in_background(work)
    try:
        with _stopping_on_sigterm(), _progress_bar(output.name) as show:
            while not wait([result], _GLANCE_SECONDS).done:
                show(watch)
    except KeyboardInterrupt:
        _stop(watch, result)
    try:
        written = result.result()
    except OSError as error:
        if error.strerror:  # Its file is a temporary one, which means nothing to the user.
            raise OSError(error.errno, f"not written: {error.strerror}", str(output)) from error
        raise
    print(_closing_line(written, watch, time.monotonic() - began))


def _stop(watch: Watch, result: Future[Path]) -> None:
    """Lets the job tidy up, and ends the process without waiting for a busy encoder."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    watch.cancel()
    if wait([result], _PARTING_SECONDS).done and not result.exception():
        return
    advice = " Add --resume to go on from there." if watch.tidy() else ""
    print(f"Stopped after {watch.done} frames.{advice}", file=sys.stderr, flush=True)
    os._exit(INTERRUPTED)


@contextmanager
def _stopping_on_sigterm() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def _progress_bar(name: str) -> Iterator[Callable[[Watch], None]]:
    if not sys.stderr.isatty():
        yield lambda watch: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, transient=True, auto_refresh=False) as bar:
        task = bar.add_task(name, total=None)
        yield lambda watch: bar.update(
            task, total=watch.total or None, completed=watch.done, refresh=True
        )


def _closing_line(path: Path, watch: Watch, seconds: float) -> str:
    facts = [f"{watch.total:,} frame{'s' * (watch.total != 1)}", watch.detail]
    first, last = watch.frame_files or (path, path)
    if watch.kept:
        facts[0] += f" ({watch.kept:,} kept from before)"
    # A smaller file may be only a scene that includes the frames.
    if first == last and first.is_file() and (size := first.stat().st_size) >= 1e3:
        facts.append(f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB")
    name = first if first == last else f"{first} to {last.name}"
    return f"Wrote {name}: {', '.join(filter(None, facts))}, in {seconds:.1f} s"
