"""Works out how loud a sound is, overall and in three bands, and where its onsets are.

Onsets are peaks of the spectral flux, with a maximum filter against vibrato (SuperFlux, 2013).
"""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from motes.assets.cache import cached_by_file
from motes.assets.sound import samples_of
from motes.formula.sound import LEVELS, NEVER, ROWS_PER_SECOND
from motes.geometry.arrays import frozen

_RATE, _WINDOW = 24_000, 768
_HOP = _RATE // ROWS_PER_SECOND
_HERTZ = _RATE / _WINDOW
_BANDS = np.unique(np.geomspace(1, _WINDOW // 2, 48).round().astype(int))[:-1]
"""The first bin of each band."""
_CROSSOVERS = (250, 4000)
_QUIET = 1e-3
"""An amplitude of -60 dB. What is far below it counts as silence."""
_RELEASE_SECONDS = 0.08
_LAG = 2
"""Rows between the spectra that are compared."""
_NEAREST_ONSETS = 7
_MIN_RISE, _MIN_SHARE = 0.1, 0.22
"""An onset's flux is so far above that around it: in nepers, and as a share of the highest near."""


@cached_by_file
def sound_table(path: Path) -> np.ndarray:
    """The table that `formula.sound` reads."""
    power = np.concatenate([*_band_powers(path)])
    splits = np.searchsorted(_BANDS * _HERTZ, (0, *_CROSSOVERS))
    amplitudes = np.sqrt(np.c_[power.sum(axis=1), np.add.reduceat(power, splits, axis=1)])
    table = np.zeros((len(power) + 3, len(LEVELS) + 1))
    table[1:-2, :-1] = (
        _released(amplitudes / _full_scale(amplitudes)).clip(0, 1) * 255
    ).round() / 255
    onsets = _onsets(power)
    ends = np.arange(len(table)) / ROWS_PER_SECOND
    table[:, -1] = np.r_[NEVER, onsets][np.searchsorted(onsets, ends + 1e-3)]
    return frozen(table.ravel())


def _band_powers(path: Path) -> Iterator[np.ndarray]:
    """A row for each hop, whose window is centred on it. A full-scale sine has a power of 1."""
    window = np.hanning(_WINDOW).astype(np.float32)
    window *= np.sqrt(4 / (_WINDOW * (window**2).sum()))
    waiting = silence = np.zeros(_WINDOW // 2, np.float32)
    for stretch in chain(samples_of(path, _RATE, 1), [silence]):
        waiting = np.concatenate([waiting, stretch.ravel()])
        if len(waiting) >= _WINDOW:
            frames = sliding_window_view(waiting, _WINDOW)[::_HOP]
            parts = fft.rfft(frames * window).view(np.float32)
            yield np.add.reduceat(parts * parts, 2 * _BANDS, axis=1)
            waiting = waiting[len(frames) * _HOP :]


def _full_scale(amplitudes: np.ndarray) -> np.ndarray:
    """What counts as 1: nearly the loudest of each. A band that is hardly there stays low."""
    heard = amplitudes[amplitudes[:, 0] >= amplitudes[:, 0].max() / 100]
    loudest = np.percentile(heard, 99, axis=0)
    scales: np.ndarray = np.maximum(loudest, max(loudest[0] / 30, _QUIET))
    return scales


def _released(levels: np.ndarray) -> np.ndarray:
    """The levels, made to rise at once and fall gently, as a meter's needle does."""
    fall = np.arange(len(levels))[:, None] / (_RELEASE_SECONDS * ROWS_PER_SECOND)
    held: np.ndarray = np.exp(np.maximum.accumulate(np.log(levels + 1e-9) + fall) - fall)
    return held


def _onsets(power: np.ndarray) -> np.ndarray:
    """In seconds, rising. None is at 0, which no step's end comes just after."""
    floor = max(np.sqrt(power.max()) / 300, _QUIET / 10)
    spectra = np.log1p(np.sqrt(np.pad(power, [(_LAG, 0), (0, 0)])) / np.float32(floor))
    earlier = ndimage.maximum_filter1d(spectra[:-_LAG], 3, axis=1)
    flux = np.maximum(spectra[_LAG:] - earlier, 0).mean(axis=1)
    # Where a sound is cut off, its spectrum spreads, but it gets no louder.
    total = np.pad(power.sum(axis=1), (_LAG, _LAG))
    flux *= total[2 * _LAG :] + total[_LAG:-_LAG] > total[: -2 * _LAG]
    rise = flux - ndimage.uniform_filter1d(flux, ROWS_PER_SECOND // 4, mode="constant")
    highest = ndimage.maximum_filter1d(rise, 3 * ROWS_PER_SECOND)
    is_peak = flux == ndimage.maximum_filter1d(flux, 2 * _NEAREST_ONSETS + 1)
    rows = np.flatnonzero(is_peak & (rise > np.maximum(_MIN_RISE, _MIN_SHARE * highest)))
    rows = rows[np.diff(rows, prepend=-np.inf) > _NEAREST_ONSETS]
    return np.maximum(rows, 0.2) / ROWS_PER_SECOND
