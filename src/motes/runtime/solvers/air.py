"""A grid of incompressible air, on arrays. Lengths are in cells.

The grid is open on every side: its outermost cells stand for the air outside, which has no
pressure and moves with the wind.
"""

import math

import numpy as np
from numpy import ndarray
from scipy import fft

from motes.base.threads import split
from motes.geometry.neighbours import padded
from motes.runtime.solvers import _air_kernels as kernels

_DIVERGENCE_LEFT = 0.005
_MAX_ITERATIONS = 100
_LEAK = 1e-5
"""A trace of give, so that air shut in by a moving wall still has a solution."""
_CONFINEMENT = 0.5
_FASTEST = 2000.0
"""In cells a second. It keeps the air finite whatever is done to it."""


class Air:
    """Velocity and heat live at the cells' middles, and the flow that particles ride at faces."""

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
        self._layout = (*self.shape, 1)[:3], (*strides, 0)[:3]
        self._outside = np.ones(self.shape, bool)
        self._outside[self._inside] = False
        self._spectrum = _inverse_eigenvalues(cells)
        self.block(np.zeros(0, np.intp), np.zeros((0, len(cells))))

    def inner_cells(self) -> ndarray:
        """The flat indices of all but the outermost cells."""
        return np.flatnonzero(~self._outside)

    def block(self, solid: ndarray, velocity: ndarray) -> None:
        """Makes these inner cells, given by flat index, the only solid ones."""
        self._solid = solid
        self._solids = np.zeros_like(_rows(self.cells))
        self._solids[solid] = padded(velocity)
        self._is_air = np.ones(self.pressure.size, np.float32)
        self._is_air[solid] = 0
        self._is_solved = self._is_air.reshape(self.shape) * ~self._outside
        self._is_by_solid = self._is_air == 0
        for stride in self._layout[1]:
            self._is_by_solid |= np.roll(self._is_by_solid, stride) | np.roll(
                self._is_by_solid, -stride
            )

    def is_by_solid(self, places: ndarray) -> ndarray:
        """Whether each padded place is in a solid cell, or in one that touches it."""
        is_by = np.zeros(len(places), bool)
        if len(self._solid):
            kernels.read_cells(self._layout, self._is_by_solid, places, is_by)
        return is_by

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
        kernels.deposit(self._layout, places, gifts, heat, air, stirred)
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
            strength = np.float32(min(_CONFINEMENT * vorticity * dt, 1))
            self._scratch[0] = 0
            kernels.confine(self._layout, _rows(self.cells), strength, _rows(self._scratch[0]))
        self._advect(dt)
        self.project()

    def project(self) -> None:
        """Takes the divergence out of the flow through the faces, and the cells with it."""
        air, faces = _rows(self.cells), _rows(self.faces)
        outflow = np.zeros_like(self.pressure)
        kernels.find_faces(self._layout, air, self._is_air, self._solids, faces, outflow.ravel())
        self._solve_pressure(outflow * self._is_solved)
        kernels.push(self._layout, self._is_air, self.pressure.ravel(), faces, air)
        kernels.slip(self._layout, self._solid, self._is_air, self._solids, air)
        for axis in range(len(self.shape)):
            across = np.moveaxis(self.faces[..., axis], axis, 0)
            across[0] = across[1]

    def flow_at(self, places: ndarray) -> ndarray:
        """The velocity at each padded place."""
        flow = places.copy()
        given = self._layout, _rows(self.faces), self.wind, flow
        split(lambda a, b: kernels.read_flow(a, b, *given), 0, len(flow), self._threads, 40)
        return flow

    def _advect(self, dt: float) -> None:
        guess, result = self._scratch
        for axis in range(len(self.shape)):
            for field in self.cells, guess, result:
                across = np.moveaxis(field, axis, 0)
                across[0] = across[-1] = self.wind
        self._trace(dt, guess, is_first_pass=True)
        self._trace(dt, result, is_first_pass=False)
        self.cells[:] = result
        for axis in range(len(self.shape)):  # What flows out meets no resistance.
            across = np.moveaxis(self.cells[..., axis], axis, 0)
            across[0], across[-1] = across[1], across[-2]

    def _trace(self, dt: float, out: ndarray, is_first_pass: bool) -> None:
        given = self._layout, _rows(self.cells), np.float32(dt), _rows(self._scratch[0])
        split(
            lambda a, b: kernels.advect(a, b, *given, is_first_pass, _rows(out)),
            *(1, self.shape[0] - 1, self._threads, 25 * self.pressure[0].size),
        )

    def _solve_pressure(self, divergence: ndarray) -> None:
        """Conjugate gradients, guided by the exact solution for a grid with nothing in it."""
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
        outflow = pressure * np.float32(_LEAK)
        kernels.outflow_under(self._layout, self._is_air, pressure.ravel(), outflow.ravel())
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
