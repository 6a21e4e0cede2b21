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
from motes.app.jobs.progress import JobProgress, reporting_to

INTERRUPTED = 130
_POLL_SECONDS = 0.1
_GRACE_SECONDS = 0.5


def run_job(job: Callable[[], Path], output: Path) -> None:
    """Runs a job on its own thread, since native code on the main one would hold up Ctrl-C."""
    progress, began = JobProgress(), time.monotonic()

    def work() -> Path:
        with reporting_to(progress):
            return job()

    result = in_background(work)
    try:
        with _stopping_on_sigterm(), _progress_bar(output.name) as show:
            while not wait([result], _POLL_SECONDS).done:
                show(progress)
    except KeyboardInterrupt:
        _stop(progress, result)
    try:
        written = result.result()
    except OSError as error:
        if error.strerror:  # Its file is a temporary one, which means nothing to the user.
            raise OSError(error.errno, f"not written: {error.strerror}", str(output)) from error
        raise
    print(_closing_line(written, progress, time.monotonic() - began))


def _stop(progress: JobProgress, result: Future[Path]) -> None:
    """Lets the job clean up, and ends the process without waiting for a busy encoder."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    progress.cancel()
    if wait([result], _GRACE_SECONDS).done and not result.exception():
        return
    advice = " Add --resume to go on from there." if progress.clean_up() else ""
    print(f"Stopped after {progress.done} frames.{advice}", file=sys.stderr, flush=True)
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
def _progress_bar(name: str) -> Iterator[Callable[[JobProgress], None]]:
    if not sys.stderr.isatty():
        yield lambda progress: None
        return
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.SpinnerColumn(),
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TimeRemainingColumn(),
    )
    console = Console(stderr=True)
    with rich.Progress(*columns, console=console, transient=True, auto_refresh=False) as bar:
        task = bar.add_task(name, total=None)
        yield lambda progress: bar.update(
            task, total=progress.total or None, completed=progress.done, refresh=True
        )


def _closing_line(path: Path, progress: JobProgress, seconds: float) -> str:
    frames = f"{progress.total:,} frame{'s' * (progress.total != 1)}"
    facts = [frames if progress.total else "", progress.detail]
    first, last = progress.frame_files or (path, path)
    if progress.kept:
        facts[0] += f" ({progress.kept:,} kept from before)"
    # A smaller file may be only a scene that includes the frames.
    if first == last and first.is_file() and (size := first.stat().st_size) >= 1e3:
        facts.append(f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB")
    name = first if first == last else f"{first} to {last.name}"
    return f"Wrote {name}: {', '.join(filter(None, facts))}, in {seconds:.1f} s"
