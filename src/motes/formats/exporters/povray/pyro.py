"""The gas of a `Pyro` look as a grid for POV-Ray's media. It has no detail finer than the cells."""

import numpy as np

from motes.backend.graphs.kernel import Kernel
from motes.base.errors import EffectError, blame
from motes.engine.view import EmitterView, View
from motes.formats.exporters.exporter import Arrays
from motes.formats.exporters.gas import GasBlock, block_in_space, gas_block
from motes.formats.exporters.povray.language import MIRROR
from motes.formats.exporters.povray.medium import PovMedium, Puffs
from motes.formula.program import Program
from motes.formula.vectors import named_parts
from motes.model.looks import Pyro
from motes.raster.appearance import gas_of
from motes.raster.caching import per_simulation
from motes.raster.medium_graphs import SHEET_METERS, cell_optics

_SCATTERED, _DENSITY, _GLOW = slice(0, 3), 3, slice(4, 7)
_CHANNELS = 7
_MAX_REFINED = 6_000_000
_SPLINE = np.array([1, 8, 14, 8, 1]) / 32
"""On cells that are doubled, this gives the quadratic B-spline that motes itself draws."""
_MARGIN = 2
_FAINTEST = 2e-3
"""The optical depth and light of a cell, below which it may lie outside the hull."""
_MAX_UINT16 = 65535


def captured_gas(view: View, emitter: EmitterView, look: Pyro) -> Arrays:
    """The gas's scattering, density and glow per meter, by x, y and z in the exporters' space."""

    def build() -> Kernel:
        with view.effect.locating(), blame(look.path):
            program = Program(named_parts("optics", cell_optics(view, look)))
        return Kernel(program, view.uniforms, view.backend)

    block, effect = _refined(gas_block(view, gas_of(emitter).group)), view.effect
    shape = block.amounts.shape[1:]
    cells = np.indices(shape).reshape(3, -1) + block.first[:, None]
    places = (cells * block.spacing + block.origin[:, None]).astype(np.float32)
    optics = np.zeros((_CHANNELS, cells.shape[1]), np.float32)
    if optics.size:
        kernel = per_simulation(view, (captured_gas, look.path), build)
        named = {"gas": block.amounts.reshape(3, -1), "place": places, "optics": optics}
        kernel.bind({f"{name}.{n}": x for name, rows in named.items() for n, x in enumerate(rows)})
        kernel.run(0, optics.shape[1], view.threads)
        optics *= block.amounts.any(axis=0).ravel() * np.float32(effect.meter)
    block = block._replace(amounts=optics.reshape(_CHANNELS, *shape))
    placed = block_in_space(block, view)
    # A canvas's sheet of gas is thicker than the one cell that holds it.
    gain = 1.0 if effect.canvas is None else SHEET_METERS / placed.spacing
    return {
        "gas.optics": placed.amounts * np.float32(gain),
        "gas.corner": placed.origin + placed.first * placed.spacing,
        "gas.spacing": np.array(placed.spacing),
        "gas.light": np.array(view.number(look.light)),
    }


def _refined(block: GasBlock) -> GasBlock:
    """The block at twice the resolution, unless large. POV-Ray's linear blend shows cells."""
    from scipy.ndimage import convolve1d

    axes = [axis for axis in (1, 2, 3) if block.amounts.shape[axis] > 1]
    if not 0 < block.amounts[0].size << len(axes) <= _MAX_REFINED:
        return block
    amounts, is_split = block.amounts, np.isin((1, 2, 3), axes)
    for axis in axes:
        amounts = convolve1d(amounts.repeat(2, axis), _SPLINE, axis, mode="constant")
    spacing, first = block.spacing / 2, block.first * (1 + is_split)
    origin = block.origin - is_split * spacing / 2
    return block._replace(amounts=amounts, first=first, origin=origin, spacing=spacing)


def gas_medium(arrays: Arrays) -> tuple[PovMedium, Puffs] | None:
    """The medium of captured gas, and its glowing cells as puffs. None if nothing shows."""
    optics, cell = arrays["gas.optics"], float(arrays["gas.spacing"])
    corner = (arrays["gas.corner"] + np.array([0, 0, optics.shape[3] - 1]) * cell) * MIRROR
    corner = corner - _MARGIN * cell
    grid = np.pad(optics[..., ::-1].transpose(0, 3, 2, 1), [(0, 0), *[(_MARGIN, _MARGIN)] * 3])
    is_filled = (grid[_DENSITY] + grid[_GLOW].max(axis=0)) * cell > _FAINTEST
    if not is_filled.any():
        return None
    counts = np.array(grid.shape[:0:-1])
    if max(counts * (1, 1, _CHANNELS)) > _MAX_UINT16:
        raise EffectError("the gas is too many cells long for POV-Ray. Give it a wider spacing.")
    peaks = np.maximum([grid[_SCATTERED].max(), grid[_DENSITY].max(), grid[_GLOW].max()], 1e-30)
    levels = grid * (_MAX_UINT16 / np.repeat(peaks, (3, 1, 3)))[:, None, None, None] + 0.5
    values = {"Grid_Light": peaks[0], "Grid_Density": peaks[1], "Grid_Glow": peaks[2]}
    medium = PovMedium.of(levels.astype(">u2"), is_filled, corner, cell, **values)
    # What is deep in the smoke lights nothing outside it.
    escaping = np.exp(-np.minimum(*_depths(grid[_DENSITY] * cell)))
    glow = np.moveaxis(grid[_GLOW] * escaping, 0, -1)[is_filled] * cell**3
    places = corner + np.argwhere(is_filled)[:, ::-1] * cell
    puffs = Puffs(places, np.full(len(places), cell), glow)
    return medium, puffs


def _depths(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The optical depth from each cell to the front, and to the back."""
    front = np.cumsum(cells, axis=0) - cells / 2
    return front, cells.sum(axis=0) - front
