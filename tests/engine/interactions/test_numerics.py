import numpy as np
import pytest

from motes.backend.functions.entries import bound
from motes.runtime.solvers.numerics import median, near_top, side_of_cube


def summarise(values, out, start, stop):
    out[0], out[1] = median(values), near_top(values)


@pytest.mark.parametrize("count", [1, 2, 3, 50, 51, 1000])
@pytest.mark.parametrize("distinct", [1, 3, 10**6])
def test_the_median_and_the_percentile_are_numpys(count, distinct):
    values = np.random.default_rng(count).integers(distinct, size=count).astype(np.float32)
    bound(summarise, values.copy(), out := np.zeros(2))(0, 0)
    assert out.tolist() == [np.median(values), np.percentile(values, 98, method="lower")]


@pytest.mark.parametrize("volume", [1e-3, 1.0, 27.0, 14000.0, 2.5e6])
def test_roots(volume):
    assert side_of_cube(volume, 3) == pytest.approx(np.cbrt(volume), rel=1e-15)
    assert side_of_cube(volume, 2) == np.sqrt(volume)
