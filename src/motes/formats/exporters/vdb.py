"""OpenVDB: the gas of each frame as one file of grids."""

import numpy as np

from motes.base.errors import EffectError
from motes.base.files import atomic_path
from motes.engine.view import View
from motes.formats.exporters.exporter import Arrays, ExportWriter, SequenceExporter
from motes.formats.exporters.gas import FAINTEST, GasBlock, block_in_space, gas_block, gas_groups
from motes.formats.exporters.particles import identifiers, part_of, prefixed
from motes.formats.exporters.vdb_file import VdbGrid, vdb_bytes


class VdbExporter(SequenceExporter):
    """An export to OpenVDB."""

    subject = "gas"

    def why_empty(self, view: View) -> str:
        has_gas = any(gas_block(view, group).amounts.size for group in gas_groups(view))
        return "" if has_gas else view.why_empty() or 'no particle gives "heat", "fuel" or "smoke"'

    def open(self, view: View) -> ExportWriter:
        return _VdbWriter(self, view)


class _VdbWriter(ExportWriter):
    """Writes each frame's grids. Those of later gas groups have the group's name as a suffix."""

    def __init__(self, export: VdbExporter, view: View) -> None:
        self._export, self._groups = export, gas_groups(view)
        if not self._groups:
            raise EffectError(
                'a .vdb file holds gas, but no emitter has a "gas" force. For the particles, '
                "export to .usdc or .ply.",
                file=export.path,
            )
        self._endings = ["", *(f"_{word}" for word in identifiers(self._groups[1:]))]

    def capture(self, view: View) -> Arrays:
        arrays: Arrays = {}
        for n, group in enumerate(self._groups):
            block = block_in_space(gas_block(view, group), view)
            arrays |= prefixed(n, {name: np.array(x) for name, x in block._asdict().items()})
        return arrays

    def write(self, frame: int, arrays: Arrays) -> None:
        export, grids = self._export, []
        for n, ending in enumerate(self._endings):
            amounts, velocity, first, origin, spacing = map(
                part_of(arrays, n).pop, GasBlock._fields
            )
            fields = zip(("temperature", "density", "flame"), amounts, strict=True)
            named = {name: (values, values > FAINTEST) for name, values in fields}
            named["velocity"] = np.moveaxis(velocity, 0, -1), (amounts > FAINTEST).any(axis=0)
            grids += [
                VdbGrid(name + ending, *named[name], first, origin, float(spacing))
                for name in sorted(named)
            ]
        facts = {"creator": export.stamp, "time": f"{export.timeline.time_of(frame):.9g}"}
        with atomic_path(export.path_of(frame)) as part:
            part.write_bytes(vdb_bytes(grids, facts))
