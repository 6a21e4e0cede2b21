"""A small pool of threads for native work that releases the GIL."""

import math
import os
import threading
from collections.abc import Callable
from itertools import count as counter
from numbers import Integral
from queue import SimpleQueue
from typing import TypeVar

from motes.base.errors import EffectError

T = TypeVar("T")

MAX_THREADS = 256
WORTH_A_THREAD_NS = 200_000
"""Waking a thread and waiting for it costs tens of microseconds, so less work stays on one."""
_MIN_CHUNK_NS = 150_000
_ALIGN = 64


def thread_count(threads: int | None) -> int:
    """The number of threads to use: every core that this process may run on, unless given."""
    if threads is None:
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
    is_whole = isinstance(threads, Integral) and not isinstance(threads, bool)
    if not (is_whole and 0 < threads <= MAX_THREADS):
        raise EffectError(f"must be a whole number from 1 to {MAX_THREADS}", "threads")
    return int(threads)


def split(
    work: Callable[[int, int], T], start: int, stop: int, threads: int, ns_each: float
) -> list[T]:
    """Calls `work(start, stop)` on chunks of the range, and returns their results in order."""
    if threads == 1 or (stop - start) * ns_each < WORTH_A_THREAD_NS:
        return [work(start, stop)]
    # Chunks shrink toward the end, so that the threads finish together.
    minimum = min(math.ceil(_MIN_CHUNK_NS / ns_each), math.ceil((stop - start) / threads))
    edges = [start]
    while edges[-1] < stop:
        size = max((stop - edges[-1]) // (2 * threads), minimum)
        edges.append(min(edges[-1] + size + (-size % _ALIGN if size > _ALIGN else 0), stop))
    return each(lambda n: work(edges[n], edges[n + 1]), len(edges) - 1, threads)


def each(work: Callable[[int], T], count: int, threads: int) -> list[T]:
    """Calls `work(n)` for every n below `count`, on whichever thread is free next.

    However it ends, no thread is still at work, so the caller may free what `work` uses.
    """
    results: dict[int, T] = {}
    errors: list[BaseException] = []
    indices = counter()

    def drain() -> None:
        while not errors and (n := next(indices)) < count:
            results[n] = work(n)

    jobs = [(drain, threading.Lock(), errors) for _ in range(min(threads, count) - 1)]
    try:
        while len(_workers) < len(jobs):
            worker = threading.Thread(target=_serve, args=(_calls,), name="motes", daemon=True)
            worker.start()
            _workers.append(worker)
        for job in jobs:
            _offered[id(job)] = job
            _calls.put(id(job))
        drain()
        _wait_for(jobs)
    except BaseException as error:
        errors.append(error)
        _wait_for(jobs)
        raise
    if errors:
        raise errors[0]
    return [results[n] for n in range(count)]


def _wait_for(jobs: "list[_Job]") -> None:
    """Waits for the busy workers. One that has not yet taken its lock will find no work left."""
    try:
        for job in jobs:
            _offered.pop(id(job), None)  # Else jobs would pile up while the system stalls a worker.
            with job[1]:
                pass
    except KeyboardInterrupt:
        _wait_for(jobs)
        raise


def _serve(calls: "SimpleQueue[int]") -> None:
    while True:
        if job := _offered.pop(calls.get(), None):
            _run(*job)
            del job


def _run(drain: Callable[[], None], lock: "threading.Lock", errors: list[BaseException]) -> None:
    with lock:
        try:
            drain()
        except Exception as error:
            errors.append(error)


def _forget_workers() -> None:
    """A forked process has none of its parent's threads."""
    global _calls
    _calls = SimpleQueue()
    _workers.clear()


_Job = tuple[Callable[[], None], "threading.Lock", list[BaseException]]
_offered: dict[int, _Job] = {}
"""The jobs that no worker has taken yet, by the id that `_calls` queues for each."""
_calls: SimpleQueue[int] = SimpleQueue()
_workers: list[threading.Thread] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_workers)
