"""A body of air: its grids, where they lie, and what drives it."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
from numpy import ndarray

from motes.backend.blocks import HostObject, struct
from motes.backend.functions.entries import Const
from motes.backend.functions.requests import Buffer
from motes.runtime.solvers.gas.grid import PLANES, Grid, Level
from motes.runtime.solvers.gas.layout import MAX_CELLS, AirLayout

COARSE_PLANES = 7
_LEVELS = 12
_FRICTION = 0.3
"""Air that only particles show slows by so much a second. Effects are tuned to that."""


class Weather(NamedTuple):
    """The fields of `Gas` that move the air, during one step."""

    dt: np.float32
    vorticity: np.float32
    expansion: np.float32
    disturbance: np.float32
    lift: tuple[np.float32, ...]
    """The acceleration of air whose heat is 1."""
    wind: tuple[np.float32, ...]


class AirParticles(NamedTuple):
    """The particles that meet the air, as a quad for each in every array."""

    places: ndarray
    """In cells from the air's origin."""
    velocities: ndarray
    touches: ndarray
    """Stir and heat."""
    gifts: ndarray
    """Fuel, smoke, and the radius in the world's lengths."""


@struct
class Air(HostObject):
    """An endless lattice of cells, of which a *window* is in memory."""

    levels: Sequence[Level]
    """The window's own grid, and then ever coarser ones."""
    spacing: float
    origin: Annotated[ndarray, np.float64, (3,)]
    """Where the middle of the lattice's cell 0 is in the world."""
    limits: Annotated[ndarray, np.int64, (2, 3)]
    """The lowest and highest cell that may hold air."""
    corner: Annotated[ndarray, np.int64, (3,)]
    """The window's first cell."""
    follows_gas: bool
    """If not, all within the limits is live."""
    friction: float
    has_detail: bool
    max_cells: int
    blocks: Buffer
    is_cramped: bool = False
    """Whether the gas has ever outgrown `max_cells`."""
    has_gas: bool = False
    has_fuel: bool = False
    """Whether it was ever given any."""
    has_smoke: bool = False
    fastest: float = 0.0
    """The greatest speed where there is gas."""
    detail_phase: float = 0.0
    wind: Annotated[ndarray, np.float64, (3,)]
    rates: Annotated[ndarray, np.float64, (4,)]
    """Cooling, burn, soot and dissipation. Both are those of the last step."""
    iterations: int = 0
    """How many the last projection took."""

    def __init__(self, layout: AirLayout, has_detail: bool, threads: int) -> None:
        self.path = layout.path
        super().__init__(
            levels=[Level(COARSE_PLANES if n else PLANES, threads) for n in range(_LEVELS)],
            spacing=layout.spacing,
            origin=layout.origin,
            limits=layout.limits,
            corner=np.zeros(3, np.int64),
            follows_gas=layout.follows_gas,
            has_detail=has_detail,
            max_cells=MAX_CELLS,
            blocks=Buffer(),
            wind=np.zeros(3),
            rates=np.zeros(4),
            friction=0.0 if layout.follows_gas else _FRICTION,
        )

    def grid(self, dimensions: Const) -> Grid:
        return self.levels[0].grid(dimensions)
