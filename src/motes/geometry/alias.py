"""Walker's alias method: a weighted choice among millions for the price of two look-ups."""

import numpy as np


def alias_table(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns (keep, alias): pick `i` evenly, keep it with chance `keep[i]`, else take `alias[i]`.

    Light items are topped up in order from the heavy ones. A heavy item that gives away too much
    is topped up from the next, so running sums say who pays for whom, and nothing loops.
    """
    keep = weights * (len(weights) / weights.sum(dtype=np.float64))
    alias = np.arange(len(weights))
    light, heavy = np.flatnonzero(keep < 1), np.flatnonzero(keep >= 1)
    if not len(light) or not len(heavy):
        return np.ones(len(weights)), alias
    needed, spare = np.r_[0, np.cumsum(1 - keep[light])], np.cumsum(keep[heavy] - 1)
    alias[light] = heavy[np.searchsorted(spare, needed[:-1], "right").clip(max=len(heavy) - 1)]
    given = needed[np.searchsorted(needed, spare).clip(max=len(light))]
    keep[heavy] = 1 - (given - spare)
    alias[heavy[:-1]] = heavy[1:]
    return keep, alias
