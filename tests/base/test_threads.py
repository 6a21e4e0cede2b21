import threading
import weakref
from itertools import pairwise

import pytest

from motes.base import threads as pool
from motes.base.threads import each, split


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize(("count", "ns_each"), [(1, 1e9), (3, 1e6), (1000, 300), (10**6 + 1, 4)])
def test_pieces_cover_the_range_once_and_in_order(threads, count, ns_each):
    pieces = split(lambda *piece: piece, 5, 5 + count, threads, ns_each)
    assert (pieces[0][0], pieces[-1][1]) == (5, 5 + count)
    assert all(start < stop for start, stop in pieces)
    assert all(one[1] == following[0] for one, following in pairwise(pieces))
    assert (len(pieces) > 1) == (threads > 1 and count > 1)


@pytest.mark.parametrize("on_caller", [True, False])
def test_an_error_on_any_thread_is_raised_to_the_caller(on_caller):
    caller, all_at_work = threading.current_thread(), threading.Barrier(3, timeout=30)

    def work(n):
        all_at_work.wait()  # So that each thread takes one piece.
        if (threading.current_thread() is caller) == on_caller:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        each(work, 3, threads=3)


def test_work_is_not_kept_for_a_worker_that_never_comes(monkeypatch):
    monkeypatch.setattr(pool, "_workers", [None])
    monkeypatch.setattr(pool, "_calls", pool.SimpleQueue())

    def work(n):
        return n

    assert each(work, 4, threads=2) == [0, 1, 2, 3]
    kept = weakref.ref(work)
    del work
    assert kept() is None
