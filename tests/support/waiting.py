"""Waiting for what another process or thread does."""

import time

PATIENCE = 45
"""In seconds. Only a failing test waits this long."""


def eventually(read, expected):
    deadline = time.monotonic() + PATIENCE
    while (found := read()) != expected and time.monotonic() < deadline:
        time.sleep(0.03)
    assert found == expected, f"{found!r} is not {expected!r}"
