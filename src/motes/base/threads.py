"""A small pool of threads for native work that releases the GIL."""

import math
import os
import threading
from collections.abc import Callable
from itertools import count as counter
from numbers import Integral
from typing import Any, TypeVar

from motes.base.errors import EffectError

T = TypeVar("T")

MOST_THREADS = 256
WORTH_A_THREAD_NS = 200_000
"""Waking a thread and waiting for it costs tens of microseconds, so less work stays on one."""
_LEAST_PIECE_NS = 150_000
_ALIGN = 64


def thread_count(threads: int | None) -> int:
    """The number of threads to use: every core that this process may run on, unless given."""
    if threads is None:
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
    is_whole = isinstance(threads, Integral) and not isinstance(threads, bool)
    if not (is_whole and 0 < threads <= MOST_THREADS):
        raise EffectError(f"must be a whole number from 1 to {MOST_THREADS}", "threads")
    return int(threads)


def split(
    work: Callable[[int, int], T], start: int, stop: int, threads: int, ns_each: float
) -> list[T]:
    """Calls `work(start, stop)` on pieces of the range, and returns their results in order."""
    if threads == 1 or (stop - start) * ns_each < WORTH_A_THREAD_NS:
        return [work(start, stop)]
    # Pieces shrink toward the end, so that the threads finish together.
    least = min(math.ceil(_LEAST_PIECE_NS / ns_each), math.ceil((stop - start) / threads))
    edges = [start]
    while edges[-1] < stop:
        size = max((stop - edges[-1]) // (2 * threads), least)
        edges.append(min(edges[-1] + size + (-size % _ALIGN if size > _ALIGN else 0), stop))
    return each(lambda n: work(edges[n], edges[n + 1]), len(edges) - 1, threads)


def each(work: Callable[[int], T], count: int, threads: int) -> list[T]:
    """Calls `work(n)` for every n below `count`, on whichever thread is free next."""
    results: list[Any] = [None] * count
    tickets = counter()

    def drain() -> None:
        while (n := next(tickets)) < count:
            results[n] = work(n)

    helpers = [_hire().begin(drain) for _ in range(min(threads, count) - 1)]
    try:
        drain()
    finally:
        errors = [helper.finish() for helper in helpers]
    for error in filter(None, errors):
        raise error
    return results


class _Helper:
    """A thread that sleeps on a bare lock, which is the quickest way to be woken."""

    def __init__(self) -> None:
        self._job: Callable[[], None] | None = None
        self._error: Exception | None = None
        self._wake, self._done = threading.Lock(), threading.Lock()
        self._wake.acquire()
        self._done.acquire()
        threading.Thread(target=self._serve, name="motes", daemon=True).start()

    def begin(self, job: Callable[[], None]) -> "_Helper":
        self._job = job
        self._wake.release()
        return self

    def finish(self) -> Exception | None:
        self._done.acquire()
        error, self._error, self._job = self._error, None, None
        _idle.append(self)
        return error

    def _serve(self) -> None:
        while self._wake.acquire():
            try:
                assert self._job is not None
                self._job()
            except Exception as error:
                self._error = error
            self._done.release()


_idle: list[_Helper] = []


def _hire() -> _Helper:
    try:
        return _idle.pop()
    except IndexError:
        return _Helper()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)
