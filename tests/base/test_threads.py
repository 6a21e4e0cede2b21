import threading
from itertools import pairwise

import pytest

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
