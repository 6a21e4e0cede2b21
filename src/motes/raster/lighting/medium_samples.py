"""A medium as a few balls, for the glow that it sheds on the scene and the shadow that it casts."""

import numpy as np
from numpy import ndarray

from motes.backend.blocks import struct
from motes.backend.functions.entries import unoptimized
from motes.backend.functions.requests import Resumable
from motes.backend.functions.simd import splat, vector
from motes.engine.view import EmitterView
from motes.formula import library as f
from motes.model.looks import Pyro
from motes.raster.lighting.sampling import LightSampler
from motes.raster.medium import Medium, medium_of
from motes.raster.medium_graphs import SHEET_METERS
from motes.raster.tasks import DerivedUniforms, FrameState, or_zero, perform
from motes.runtime.tables import make_room, new_table

_FAINTEST = 1e-3
_ESCAPING = 0.8


@struct
class MediumSampler(LightSampler):
    """A sampler that makes a ball of each block of a medium's coarse cells."""

    medium: Medium
    strength: DerivedUniforms
    is_glow: bool

    def __init__(self, frame: FrameState, emitter: EmitterView, look: Pyro, is_glow: bool) -> None:
        view, field = frame.view, look.light if is_glow else look.shadow
        super().__init__(frame=frame, table=new_table(8 if is_glow else 6))
        self.medium, self.is_glow = medium_of(view, emitter, look), is_glow
        self.strength = DerivedUniforms(
            frame,
            (MediumSampler, look.path, is_glow),
            lambda: {"strength": f.max(or_zero(view.scope()(field)), 0.0)},
        )

    @unoptimized
    def run(self) -> Resumable[None]:
        yield from perform(self.medium)
        yield from perform(self.strength)
        deep, high, wide = self.medium.box().matter.shape[:3]

        yield from make_room(self.table, (deep + 1) // 2 * high * wide // 4)
        self._sum_blocks()

    def _sum_blocks(self) -> None:
        """A block's ball is at the mean place of what is in it, so that it moves smoothly."""
        box, spacing, world = self.medium.box(), self.medium.air.spacing, self.frame.world
        (deep, high, wide), columns, self.count = box.matter.shape[:3], self.table.floats, 0
        # The area, in the world, of a coarse cell whose cells each have an optical depth of 1.
        area = 4 * spacing * (2 * spacing if world.dimensions == 3 else SHEET_METERS * world.meter)
        for z in range(0, deep, 2):
            for y in range(0, high, 2):
                for x in range(0, wide, 2):
                    total, middle = self._block(box.matter, x, y, z)
                    if middle[3] > _FAINTEST:
                        place = box.corner + (middle * (2 / middle[3]) + 0.5) * np.float32(spacing)
                        amounts = total * np.float32(area * self.strength.scalars.values[0])
                        for k in range(3):
                            columns[k, self.count] = place[k] * (k < world.dimensions)
                        columns[3, self.count] = 4 * spacing
                        for k in range(len(columns) - 5):
                            columns[4 + k, self.count] = amounts[k if self.is_glow else 3]
                        self.count += 1

    def _block(self, matter: ndarray, x: int, y: int, z: int) -> tuple[ndarray, ndarray]:
        """Its sum, and the sums of its weights times their places, and of the weights."""
        total, middle = splat(0, 4), splat(0, 4)
        for n in range(8 if len(matter) > 1 else 4):
            i, j, k = x + (n & 1), y + (n >> 1 & 1), z + (n >> 2)
            cell = matter[k, j, i].copy()
            if self.is_glow:
                cell *= self._escaping(matter, i, j, k)
            total += cell
            middle += vector(i, j, k, 1) * (
                cell[0] + cell[1] + cell[2] if self.is_glow else cell[3]
            )
        return total, middle

    def _escaping(self, matter: ndarray, x: int, y: int, z: int) -> np.float32:
        """About how much of a cell's glow gets out through the smoke, judged along the six axes."""
        cell = matter[z, y, x]
        if cell[0] + cell[1] + cell[2] < _FAINTEST / 8 or len(matter) == 1:
            return np.float32(1)
        deep, high, wide = matter.shape[:3]
        flat, at, share = (
            matter.reshape(deep * high * wide, 4),
            (z * high + y) * wide + x,
            np.float32(0),
        )
        for place, side, stride in ((x, wide, 1), (y, high, wide), (z, deep, high * wide)):
            for sign, room in ((-1, place), (1, side - 1 - place)):
                depth = cell[3]
                for n in range(1, room + 1):
                    depth += 2 * flat[at + sign * n * stride, 3]
                    if depth > 6:
                        break
                share += 1 / (1 + depth * (1 + depth * (0.5 + depth * 0.3)))
        return share * (_ESCAPING / 6)
