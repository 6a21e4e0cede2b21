"""Hands frames to another thread, so that they are written while the next is made."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import Generic, Self, TypeVar

from motes.app.jobs.progress import Cancelled, JobProgress

T = TypeVar("T")

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.3


class BoundedQueue(Generic[T]):
    """A bounded queue with its own consumer thread, which runs `consume` over what is `put`.

    At most `depth` items wait. The consumer's error is raised on the producer's thread, and the
    producer's error stops the consumer.
    """

    def __init__(
        self, consume: Callable[[Iterator[T]], None], depth: int, progress: JobProgress
    ) -> None:
        self._consume, self._depth, self._progress = consume, depth, progress
        self._items: deque[T] = deque()
        self._changed = threading.Condition()
        self._is_closed = self._is_abandoned = self._has_ended = False
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run, name="motes-writer", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def put(self, item: T) -> None:
        with self._changed:
            self._await(lambda: len(self._items) < self._depth)
            self._items.append(item)
            self._changed.notify_all()

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure is None:
                with self._changed:
                    self._is_closed = True
                    self._changed.notify_all()
                    self._await(lambda: self._has_ended)
        finally:
            with self._changed:
                self._is_abandoned = True
                self._changed.notify_all()
            # An encoder can be busy for longer than someone who pressed Ctrl-C should wait.
            self._thread.join(_GRACE_SECONDS)

    def _await(self, condition: Callable[[], bool]) -> None:
        while not (self._error or condition()):
            self._progress.check()
            self._changed.wait(_POLL_SECONDS)
        if self._error:
            raise self._error

    def _run(self) -> None:
        try:
            self._consume(self._arrivals())
        except Exception as error:
            self._error = error
        with self._changed:
            self._has_ended = True
            self._changed.notify_all()

    def _arrivals(self) -> Iterator[T]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._items or self._is_closed or self._is_abandoned)
                if self._is_abandoned:
                    raise Cancelled
                if not self._items:
                    return
                item = self._items.popleft()
                self._changed.notify_all()
            yield item
