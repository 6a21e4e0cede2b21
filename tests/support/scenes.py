"""The gallery's scenes as the cases of a test that takes seconds for each."""

import pytest

from motes.model import gallery


def every_scene(*usual):
    """`make test` tries the usual ones, and `make test-slow` the rest."""
    assert set(usual) <= set(gallery.names())
    cases = [pytest.param(x, marks=[pytest.mark.slow] * (x not in usual)) for x in gallery.names()]
    return pytest.mark.parametrize("name", cases)
