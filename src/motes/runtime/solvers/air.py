"""A grid of incompressible air, on arrays. Lengths are in cells.

The grid is open on every side: its outermost cells stand for the air outside, which has no
pressure and moves with the wind. The method is that of Fedkiw, Stam and Jensen, "Visual Simulation
of Smoke" (2001), with the advection of Selle et al., "An Unconditionally Stable MacCormack Method"
(2008).
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy import ndarray
from scipy import fft

from motes.backend.blocks import address_of
from motes.backend.functions.entries import code_of
from motes.base.threads import split
from motes.geometry.quads import padded
from motes.runtime.solvers import air_kernels as kernels

_DIVERGENCE_LEFT = 0.005
_MAX_ITERATIONS = 100
_CONFINEMENT = 0.5
_FASTEST = 2000.0
"""In cells a second. It keeps the air finite whatever is done to it."""


class Air:
    """A grid of air. Velocity and heat are at the cells' middles, and the flow at their faces."""

    def __init__(self, cells: tuple[int, ...], threads: int = 1) -> None:
        self.shape = tuple(count + 2 for count in cells)
        self.cells = np.zeros((*self.shape, 4), np.float32)
        self.faces = np.zeros_like(self.cells)
        self.pressure = np.zeros(self.shape, np.float32)
        self.wind = np.zeros(4, np.float32)
        self._threads = threads
        self._scratch = np.zeros((2, *self.cells.shape), np.float32)
        self._inside = (slice(1, -1),) * len(cells)
        strides = [stride // self.pressure.itemsize for stride in self.pressure.strides]
        layout = np.array([(*self.shape, 1)[:3], (*strides, 0)[:3]], np.int64)
        fields = map(_rows, (self.cells, self.faces, *self._scratch))
        self._grid = kernels.AirArrays(layout, self.wind, *fields)
        self._outside = np.ones(self.shape, bool)
        self._outside[self._inside] = False
        self._spectrum = _inverse_eigenvalues(cells)
        self.block(np.zeros(0, np.intp), np.zeros((0, len(cells))))

    def inner_cells(self) -> ndarray:
        """The flat indices of all but the outermost cells."""
        return np.flatnonzero(~self._outside)

    def block(self, solid: ndarray, velocity: ndarray) -> None:
        """Makes these inner cells, given by flat index, the only solid ones."""
        grid = self._grid
        grid.solid_cells, grid.solids = solid.astype(np.int64), np.zeros_like(grid.air)
        grid.solids[solid] = padded(velocity)
        grid.is_air = np.ones(self.pressure.size, np.float32)
        grid.is_air[solid] = 0
        self._is_solved = grid.is_air.reshape(self.shape) * ~self._outside
        is_by = grid.is_air == 0
        for stride in grid.strides:
            is_by |= np.roll(is_by, stride) | np.roll(is_by, -stride)
        grid.is_by_solid = is_by

    def is_by_solid(self, places: ndarray) -> ndarray:
        """Whether each padded place is in a solid cell, or in one that touches it."""
        self._grid.places, self._grid.answers = places, np.zeros(len(places), bool)
        if len(self._grid.solid_cells):
            self._loop(kernels.look_for_solids)(0, len(places))
        return self._grid.answers

    def blow(self, wind: tuple[float, ...]) -> None:
        """Sets the wind. A change is felt everywhere at once, as in a tunnel."""
        change = padded(np.array([wind]))[0] - self.wind
        if change.any():
            self.wind += change
            self.cells += change

    def take(self, places: ndarray, velocity: ndarray, stir: ndarray, heat: ndarray) -> None:
        """Lets particles heat and stir the air. Vectors are padded."""
        gifts = velocity * stir[:, None]
        gifts[:, 3] = stir
        stirred, air = _rows(self._scratch[0]), _rows(self.cells)
        stirred[:] = 0
        self._grid.places, self._grid.gifts, self._grid.heat = places, gifts, heat
        self._loop(kernels.deposit)(0, len(places))
        touched = np.flatnonzero(stirred[:, 3] > 1e-4)
        momentum, weight = stirred[touched, :3], stirred[touched, 3:]
        # They only ever speed it up, or those born at rest would pin the air down.
        given = momentum / weight
        lead = ((given - air[touched, :3]) * given).sum(axis=1, keepdims=True)
        share = np.maximum(lead, 0) / (
            (given * given).sum(axis=1, keepdims=True) + np.float32(1e-6)
        )
        air[touched, :3] += given * np.minimum(share * np.minimum(weight, 1), 1)

    def step(self, dt: float, lift: tuple[float, ...], cooling: float, vorticity: float) -> None:
        """`lift` is the acceleration of air whose heat is 1."""
        heat = self.cells[..., 3]
        for axis, acceleration in enumerate(lift):
            if acceleration:
                self.cells[..., axis] += heat * np.float32(acceleration * dt)
        heat *= np.float32(1 / (1 + cooling * dt))
        np.clip(self.cells, -_FASTEST, _FASTEST, out=self.cells)
        if vorticity:
            self._grid.confinement = min(_CONFINEMENT * vorticity * dt, 1)
            self._loop(kernels.confine)(0, self.pressure.size)
        self._advect(dt)
        self.project()

    def project(self) -> None:
        """Takes the divergence out of the flow through the faces, and the cells with it."""
        outflow = np.zeros_like(self.pressure)
        self._grid.outflow = outflow.ravel()
        self._loop(kernels.find_faces)(0, outflow.size)
        self._solve_pressure(outflow * self._is_solved)
        self._grid.pressure = self.pressure.ravel()
        self._loop(kernels.apply_pressure)(0, outflow.size)
        self._loop(kernels.slip)(0, len(self._grid.solid_cells))
        for axis in range(len(self.shape)):
            across = np.moveaxis(self.faces[..., axis], axis, 0)
            across[0] = across[1]

    def flow_at(self, places: ndarray) -> ndarray:
        """The velocity at each padded place."""
        self._grid.places = flow = places.copy()
        split(self._loop(kernels.read_flow), 0, len(flow), self._threads, 40)
        return flow

    def _loop(self, kernel: Callable[..., None], **constants: int) -> Callable[[int, int], int]:
        return partial(code_of(kernel, **constants).load(), address_of(self._grid))

    def _advect(self, dt: float) -> None:
        guess, result = self._scratch
        for axis in range(len(self.shape)):
            for field in self.cells, guess, result:
                across = np.moveaxis(field, axis, 0)
                across[0] = across[-1] = self.wind
        self._grid.dt, ns_each = dt, 25 * self.pressure[0].size
        for corrects in False, True:
            one_pass = self._loop(kernels.advect, corrects=corrects)
            split(one_pass, 1, self.shape[0] - 1, self._threads, ns_each)
        self.cells[:] = result
        for axis in range(len(self.shape)):  # What flows out meets no resistance.
            across = np.moveaxis(self.cells[..., axis], axis, 0)
            across[0], across[-1] = across[1], across[-2]

    def _solve_pressure(self, divergence: ndarray) -> None:
        """Conjugate gradients, preconditioned by the exact solution for an empty grid."""
        enough = _DIVERGENCE_LEFT**2 * _inner(divergence, divergence)
        worst = _DIVERGENCE_LEFT * np.abs(divergence).max()
        self.pressure *= self._is_solved * (worst > 0)
        residual = -divergence - self._outflow_under(self.pressure)
        direction, agreement = np.zeros_like(residual), math.inf
        for _ in range(_MAX_ITERATIONS):
            if _inner(residual, residual) <= enough and np.abs(residual).max() <= worst:
                break
            guess = self._pressure_in_the_open(residual)
            last_agreement, agreement = agreement, _inner(residual, guess)
            direction = guess + direction * (agreement / last_agreement)
            change = self._outflow_under(direction)
            curvature = _inner(direction, change)
            if not (curvature > 0 and agreement > 0):
                break  # What is left is too small for float32.
            self.pressure += direction * (agreement / curvature)
            residual -= change * (agreement / curvature)

    def _outflow_under(self, pressure: ndarray) -> ndarray:
        outflow = np.empty_like(pressure)
        self._grid.pressure, self._grid.outflow = pressure.ravel(), outflow.ravel()
        self._loop(kernels.find_outflow)(0, outflow.size)
        return outflow * self._is_solved

    def _pressure_in_the_open(self, outflow: ndarray) -> ndarray:
        pressure = np.zeros_like(outflow)
        waves = fft.dstn(outflow[self._inside], type=2) * self._spectrum
        pressure[self._inside] = fft.idstn(waves, type=2, overwrite_x=True)
        return pressure * self._is_solved


def _rows(field: ndarray) -> ndarray:
    return field.reshape(-1, 4)


def _inner(a: ndarray, b: ndarray) -> float:
    """Not BLAS's dot, whose order of summation depends on the threads and the processor."""
    return float((a * b).sum())


def _inverse_eigenvalues(cells: tuple[int, ...]) -> ndarray:
    waves = [2 - 2 * np.cos(np.pi * np.arange(1, n + 1) / n) for n in cells]
    return np.asarray(1 / sum(np.meshgrid(*waves, indexing="ij", sparse=True)), np.float32)
