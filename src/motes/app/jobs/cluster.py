"""Rendering on a Dask cluster. Each task is a short run of segments."""

import logging
import time
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from queue import Empty, SimpleQueue
from types import ModuleType
from typing import TYPE_CHECKING

from motes.app.jobs.background import in_background
from motes.app.jobs.bundle import Bundle, pack
from motes.app.jobs.job import Job
from motes.app.jobs.local_workers import LOOPBACK, LocalWorkers
from motes.app.jobs.progress import JobProgress
from motes.app.jobs.worker import TaskResult, Worker
from motes.base.errors import EffectError
from motes.base.extras import import_extra
from motes.base.files import atomic_path
from motes.base.version import VERSION
from motes.formats.pictures.writer import Writer
from motes.model.input_files import files_of

if TYPE_CHECKING:
    from distributed import Client, Future, LocalCluster

CONNECT_SECONDS = 3
NO_WORKER_SECONDS = 30
_RUN_FRAMES = 8
_RUNS_PER_THREAD = 2
"""One run to work on and one waiting, so that no worker stands idle for a round trip."""
_POLL_SECONDS = 0.2


def render_on_cluster(
    address: str,
    job: Job,
    writer: Writer,
    segments: Sequence[range],
    path_of: Callable[[range], Path],
    progress: JobProgress,
) -> str | None:
    """Has workers make the segments, and saves them here. Returns why all are empty, if so."""
    distributed = import_extra("distributed", "cluster", "Rendering on a cluster")
    bundle = pack((job, writer), files_of(job.effect))
    reasons, local = [], LocalWorkers()
    local_count = min(writer.footage.threads, len(segments))
    with _connected(distributed, address, local, local_count) as client:
        _check_versions(client)
        with job.effect.locating():
            for run, result in _Dispatcher(client, bundle, segments, progress).results(local):
                for segment, data in zip(run, result.segments, strict=True):
                    with atomic_path(path_of(segment)) as file:
                        file.write_bytes(data)
                    progress.advance(len(segment))
                reasons.append(result.why_empty)
    return reasons[-1] if all(reasons) else None


def _check_versions(client: "Client") -> None:
    """Refuses a machine with another motes, on which a task could fail with no message."""
    try:
        found = {"the scheduler": client.run_on_scheduler(version, "motes")}
    except ImportError:
        found = {"the scheduler": None}
    found |= client.run(version, "motes", on_error="return")
    for machine, theirs in found.items():
        if theirs != VERSION and not isinstance(theirs, OSError):
            has = f"motes {theirs}" if isinstance(theirs, str) else "no motes"
            raise EffectError(f"{machine} has {has}. Install motes {VERSION} there.", "cluster")


class _Dispatcher:
    """The dispatcher of tasks: in order, a few at a time, so workers only simulate forward."""

    def __init__(
        self,
        client: "Client",
        bundle: Bundle[tuple[Job, Writer]],
        segments: Sequence[range],
        progress: JobProgress,
    ) -> None:
        self._client, self._progress = client, progress
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # As a task rather than scattered data, it is made again if its worker dies.
            self._worker = client.submit(Worker, bundle, pure=False)
        self._waiting = deque(segments)
        self._dispatched: dict[Future, tuple[str, list[range]]] = {}
        self._finished: SimpleQueue[Future] = SimpleQueue()
        self._workers_seen = time.monotonic()

    def results(self, local: LocalWorkers) -> Iterator[tuple[list[range], TaskResult]]:
        from distributed import KilledWorker

        while self._waiting or self._dispatched:
            self._progress.check()
            local.check()
            self._dispatch(self._threads_by_worker())
            try:
                future = self._finished.get(timeout=_POLL_SECONDS)
            except Empty:
                continue
            try:
                result = future.result(timeout=_POLL_SECONDS)
            except TimeoutError:  # Its worker died before it was fetched, so it is being redone.
                self._finished.put(future)
                continue
            except KilledWorker as error:  # Dask gives up a task that has killed several workers.
                local.check()
                raise ChildProcessError(
                    f"The same frames ended {error.allowed_failures + 1} workers. "
                    + (local.last_death or f"See the log of {error.last_worker.address}.")
                ) from None
            yield self._dispatched.pop(future)[1], result
            future.release()

    def _threads_by_worker(self) -> dict[str, int]:
        if self._client.status != "running":
            raise ConnectionError("the connection to the Dask scheduler was lost")
        threads: dict[str, int] = self._client.nthreads()
        if threads:
            self._workers_seen = time.monotonic()
        elif time.monotonic() - self._workers_seen > NO_WORKER_SECONDS:
            raise ConnectionError(
                f"the cluster has had no workers for {NO_WORKER_SECONDS} seconds. "
                f"Start one with: dask worker {self._client.scheduler.address}"
            )
        return threads

    def _dispatch(self, threads: dict[str, int]) -> None:
        loads = Counter(worker for worker, _ in self._dispatched.values())
        while self._waiting and threads:
            worker = min(threads, key=lambda worker: loads[worker] / threads[worker])
            # The last runs go to whoever is free first, so that all finish together.
            is_nearly_done = len(self._waiting) <= sum(threads.values())
            if loads[worker] >= threads[worker] * (1 if is_nearly_done else _RUNS_PER_THREAD):
                return
            loads[worker] += 1
            run = self._next_run(sum(threads.values()))
            future = self._client.submit(
                Worker.make,
                self._worker,
                run,
                workers=[worker],
                allow_other_workers=True,
                priority=-run[0].start,
                pure=False,
            )
            self._dispatched[future] = worker, run
            future.add_done_callback(self._finished.put)

    def _next_run(self, threads: int) -> list[range]:
        maximum = min(_RUN_FRAMES // len(self._waiting[0]), len(self._waiting) // (4 * threads))
        return [self._waiting.popleft() for _ in range(max(1, maximum))]


@contextmanager
def _connected(
    distributed: ModuleType, address: str, local: LocalWorkers, count: int
) -> Iterator["Client"]:
    if not isinstance(address, str) or not address.strip():
        raise EffectError('must be "local" or an address such as tcp://host:8786', "cluster")
    address = address.strip()
    with ExitStack() as stack:
        stack.enter_context(_quiet())
        if address.lower() == "local":
            address = stack.enter_context(_local_scheduler(distributed)).scheduler_address
            stack.enter_context(local.running(address, count, NO_WORKER_SECONDS))
        # Dask's own timeout does not cover a port that accepts and then says nothing.
        connecting = in_background(
            lambda: distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        )
        try:
            client = connecting.result(2 * CONNECT_SECONDS)
        except (OSError, ValueError, TypeError):
            raise EffectError(
                f"no Dask scheduler answers at {address}. Give the address that `dask scheduler` "
                'prints, such as tcp://host:8786, or "local".',
                "cluster",
            ) from None
        yield stack.enter_context(client)


def _local_scheduler(distributed: ModuleType) -> "LocalCluster":
    return distributed.LocalCluster(
        n_workers=0,
        host=LOOPBACK,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"},
        silence_logs=logging.CRITICAL,
    )


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs a traceback for each dropped connection; what matters of them is raised."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        logger.setLevel(level)
