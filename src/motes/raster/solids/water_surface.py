"""Screen-space fluid: merges drops into one surface, on a grid with a few cells to a drop.

Each drop adds a soft field, as a metaball does. The surface's outline is where the sum is as strong
as at the rim of a lone drop, and its shape is the smoothed depth of the drops in front.
"""

from typing import NamedTuple

import numpy as np

from motes.backend.blocks import address_of
from motes.backend.functions.entries import code_of
from motes.base.threads import each
from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import Node, as_node, column, lane
from motes.formula.vectors import Vec, column_vector, named_parts, uniform_vector
from motes.raster.layers import FAR
from motes.raster.objects import MATERIAL
from motes.raster.projection import Projection
from motes.raster.scan.blobs import DROP_REACH, SPARE, Blobs, add_drops
from motes.raster.shader import Stores, VectorUniforms, cached_shader, divided
from motes.raster.tables import Arrays, interpolated

_CELLS_PER_RADIUS = 2.5
_STREAK_SECONDS, _LONGEST, _THINNEST_CELLS = 0.04, 3.5, 1.2
"""A drop lengthens by its way in that time, to so many widths, while the grid can show it."""
TAPS = 6
SMOOTHING_PASSES = 2
_CLIFF_RADII = 5.0
"""A step in depth of this many radii parts two surfaces."""
_RIM = (1 - DROP_REACH**-2) ** 2
"""The field at the rim of a lone drop."""
_RIPPLE = 1.6
_PACKED = 2.5
"""The field of the drops in front, in a body of liquid."""
PLANES = ("front", "field", "moment", "thickness", "weight", "depth", "tilt.0", "tilt.1")
"""As `add_drops` fills them. Parts of the material follow, and then what is made from them."""
_NORMAL = ("normal.0", "normal.1", "normal.2")
_MADE = ("spare", "inside", *_NORMAL)

_CORNER_X, _CORNER_Y, _CELLS_PER_PIXEL, _PITCH, _HEIGHT = uniform_vector("fluid.grid", 5)
DROP_RADIUS, _DROP_CELLS, MEAN_DEPTH = uniform_vector("fluid.drops", 3)
"""A usual drop's radius, in the world and in cells, and the depth from which sums are taken."""


class FluidSample(NamedTuple):
    """The graph of the fluid's surface at one place in the picture."""

    cover: Node
    depth: Node
    normal: Vec
    thickness: Node
    density: Node
    """Reaches 1 where the drops in front are packed, as in a body of liquid."""
    material: Vec


class WaterSurface:
    """The grid in which one look's drops merge, and its uniforms.

    `varying` numbers the parts of the material that differ between the drops.
    """

    def __init__(self) -> None:
        self.varying: tuple[int, ...] = ()
        self.uniforms = VectorUniforms(
            "fluid", {"grid": 5, "drops": 3, "material": MATERIAL, "box": 3}
        )
        self._memory = np.empty(0, np.float32)
        self._planes: Arrays = {}
        self._box = np.zeros((2, 2))

    def merge(self, view: View, proj: Projection, drops: Arrays) -> Arrays:
        """Builds the surface of these drops, and returns the tables that `fluid_at` reads."""
        self.varying = tuple(n for n in range(MATERIAL) if np.ptp(drops[f"material.{n}"]))
        table, (pitch, height) = self.lay_out(proj, drops, self.varying)
        self._spread(view, table, pitch, height)
        self._shape(view, proj, pitch)
        return {f"fluid.{name}": plane for name, plane in self._planes.items()}

    def lay_out(
        self, proj: Projection, drops: Arrays, varying: tuple[int, ...]
    ) -> tuple[np.ndarray, tuple[int, int]]:
        """Fits the grid to the drops. Returns their table for `add_drops`, and the grid's size."""
        # The harmonic mean hardly feels the few drops that come close to the camera.
        usual = float(1 / np.mean(1 / drops["pixels"]))
        cell, radius = max(1.0, usual / _CELLS_PER_RADIUS), float(drops["radius"].mean())
        middles = np.array([drops["x"], drops["y"]])
        wide, high, slant = _ovals(drops, cell)
        reaches = np.array([np.hypot(wide, slant * high), high])
        corners = [(middles - reaches).min(axis=1), (middles + reaches).max(axis=1) + 1]
        self._box = np.clip(corners, 0, (proj.width, proj.height)).astype(int)
        first = np.floor(self._box[0] / cell) - 2
        width, height = (np.ceil(self._box[1] / cell) + 3 - first).astype(int)

        material = [drops[f"material.{n}"] for n in range(MATERIAL)]
        middle = float(drops["depth"].mean())
        places = middles / cell - first[:, None]
        rows = [*places, wide / cell, high / cell, slant, drops["depth"] - middle]
        rows += [drops["radius"], drops["tilt.0"], drops["tilt.1"]]
        table = np.array(rows + [material[n] for n in varying], np.float32)

        self.uniforms.set("grid", (*first, 1 / cell, width + SPARE, height))
        self.uniforms.set("drops", (radius, usual / cell, middle))
        self.uniforms.set("material", [part[0] for part in material])
        return table, (int(width) + SPARE, int(height))

    def _spread(self, view: View, table: np.ndarray, pitch: int, height: int) -> None:
        names = [*PLANES, *(f"material.{n}" for n in self.varying), *_MADE]
        size = len(names) * pitch * height
        if size > len(self._memory):
            self._memory = np.empty(size + size // 2, np.float32)
        grid = self._memory[:size].reshape(len(names), height, pitch)
        self._planes = dict(zip(names, grid.reshape(len(names), -1), strict=True))
        drops, pieces = Blobs(table=table, grid=grid), 3 * view.threads - 2
        add = code_of(add_drops, extras=2 + len(self.varying)).load()

        def fill(piece: int) -> None:
            top, bottom = (int(height * n // pieces) for n in (piece, piece + 1))
            grid[0, top:bottom], grid[1:, top:bottom] = FAR, 0
            add(address_of(drops), top, bottom)

        each(fill, pieces, view.threads)

    def _shape(self, view: View, proj: Projection, pitch: int) -> None:
        """Smooths the depth, and finds the normals.

        It leaves the smooth depth in "front", the weighted depth and normal in their own planes,
        and in "inside" the distance from the outline in pixels.
        """
        planes = self._planes
        planes["inside"].fill(-1)
        size, front, spare = len(planes["front"]), planes["front"], planes["spare"]
        cached_shader(view, "fluid.depth", from_sums, self.uniforms).run(planes, size)
        if not proj.is_canvas and size > 2 * TAPS * pitch:
            smooth = cached_shader(view, "fluid.smooth", smoothed, self.uniforms)
            across_and_down = [(front, spare, 1), (spare, front, pitch)]
            for source, target, step in across_and_down * SMOOTHING_PASSES:
                edge = TAPS * step
                target[:edge], target[-edge:] = source[:edge], source[-edge:]
                taps = {f"tap.{n}": source[n * step :] for n in range(2 * TAPS + 1)}
                smooth.run(taps | {"smooth": target[edge:]}, size - 2 * edge)
        around = {
            f"{name}.{n}": planes[name][pitch + offset :]
            for name in ("front", "weight", "field")
            for n, offset in enumerate((-1, 1, -pitch, pitch))
        }
        inner = {name: plane[pitch:] for name, plane in planes.items()}
        shader = cached_shader(
            view, ("fluid.normals", proj.projector), lambda: normals(proj), self.uniforms
        )
        shader.run(inner | around, size - 2 * pitch)

    def pixels(self, view: View, proj: Projection) -> np.ndarray:
        """The numbers of the pixels that the fluid may cover, in rising order."""
        (left, top), (width, height) = self._box[0], self._box[1] - self._box[0]
        covered = np.zeros(width * height, bool)
        self.uniforms.set("box", (left, top, width))

        def stores() -> Stores:
            *corner, across = uniform_vector("fluid.box", 3)
            place = divided(lane(), across) + Vec(corner) + 0.5
            return {"covered": _read(["inside"], place)[0] > -0.5}

        tables = {"fluid.inside": self._planes["inside"], "covered": covered}
        cached_shader(view, "fluid.covered", stores, self.uniforms).run(tables, len(covered))
        found = np.flatnonzero(covered)
        return found + found // max(width, 1) * (proj.width - width) + (top * proj.width + left)


def _ovals(drops: Arrays, cell: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each drop's ellipse, as `blobs` takes it but in pixels: its two radii, and its shear.

    A quick drop is drawn out along its way and keeps its area, so that spray is not all beads.
    """
    radius, x, y = np.maximum(drops["pixels"], cell), drops["motion.0"], drops["motion.1"]
    speed = np.maximum(np.hypot(x, y), 1e-9)
    longest = np.clip((radius / (_THINNEST_CELLS * cell)) ** 2, 1, _LONGEST)
    aspect = np.minimum(1 + speed * _STREAK_SECONDS / (2 * radius), longest)
    x, y, longer = x / speed, y / speed, aspect - 1 / aspect
    height = np.sqrt(1 / aspect + longer * y * y)
    reach = radius * DROP_REACH
    return reach / height, reach * height, longer * x * y / (height * height)


def from_sums() -> Stores:
    weight = column("weight")
    field, radius = f.max(column("field"), 1e-6), DROP_RADIUS
    mean = column("moment") / field
    extent = f.sqrt(12 * f.max(column("thickness") / field - mean * mean, 0.0)) + 2 * radius
    # The volumes of the drops add up, unless they overlap so much that they would overfill it.
    volume = field * radius * (4 / DROP_REACH**2)
    return {
        "front": f.where(weight > 1e-6, column("depth") / weight + MEAN_DEPTH, FAR),
        "thickness": volume * extent / f.sqrt(volume * volume + extent * extent),
    }


def smoothed() -> Stores:
    """Blurs along one axis. Taps count in pairs, so that a slope keeps to the very rim."""
    taps = column_vector("tap", 2 * TAPS + 1)
    middle, total, weights = taps[TAPS], as_node(0.0), as_node(1.0)
    for n in range(1, TAPS + 1):
        before, after = taps[TAPS - n] - middle, taps[TAPS + n] - middle
        bend = abs(before + after) + 0.25 * abs(before - after)
        nearness = f.max(1 - n * _CELLS_PER_RADIUS / ((TAPS + 1) * _DROP_CELLS), 0.0)
        weight = f.max(1 - bend * (1 / (_CLIFF_RADII * DROP_RADIUS)), 0.0) * nearness
        total, weights = total + weight * (before + after), weights + 2 * weight
    return {"smooth": middle + total / weights}


def normals(proj: Projection) -> Stores:
    depth, weight = column("front"), column("weight")
    depths, weights = column_vector("front", 4), column_vector("weight", 4)

    def rise(before: Node, after: Node) -> Node:
        steps = [depth - before, after - depth]
        joined = [(abs(step) < _CLIFF_RADII * DROP_RADIUS).as_float() for step in steps]
        return f.dot(Vec(steps), Vec(joined)) / f.max(sum(joined), 1.0)

    slope = f.vec(rise(*depths[:2]), rise(*depths[2:])) * (
        _CELLS_PER_PIXEL * proj.projector.scale_at(depth)
    )
    # Where the field thins out, the fluid curves away as the rim of a drop does.
    fall = f.vec(weights[0] - weights[1], weights[2] - weights[3])
    sine = f.sqrt(f.clamp((1 - weight) * (1 / (1 - _RIM)), 0.0, 0.98))
    outward = f.vec(fall * (sine / f.sqrt(f.dot(fall, fall) + 1e-3)), 0.0)
    # The random tilts of many drops cancel out, as the root of their number.
    ripple = f.vec(column_vector("tilt", 2) * (_RIPPLE / f.sqrt(weight + 1)), 0.0)
    normal = outward + ripple + f.normalize(f.vec(slope, -1.0)) * f.sqrt(1 - sine * sine)
    weighted = f.where(depth < FAR, f.vec(normal, depth) * weight, 0.0)
    fields = column_vector("field", 4)
    steepness = (
        0.5 * _CELLS_PER_PIXEL * f.length(f.vec(fields[1] - fields[0], fields[3] - fields[2]))
    )
    inside = (column("field") - _RIM) / f.max(steepness, 0.25 * _CELLS_PER_PIXEL)
    return named_parts("normal", Vec(weighted[:3])) | {"depth": weighted[3], "inside": inside}


def pixel_of_cell(cell: Vec) -> Vec:
    return (cell + f.vec(_CORNER_X, _CORNER_Y)) / _CELLS_PER_PIXEL


def _read(planes: list[str], place: Vec) -> Vec:
    cell = place * _CELLS_PER_PIXEL - f.vec(_CORNER_X, _CORNER_Y)
    return interpolated([f"fluid.{name}" for name in planes], cell, (_PITCH, _HEIGHT))


def fluid_at(place: Vec, varying: tuple[int, ...]) -> FluidSample:
    """The graph of the fluid at a place in the picture."""
    thickness, weight, depth, inside, *normal = _read(
        ["thickness", "weight", "depth", "inside", *_NORMAL], place
    )
    unweigh, material = 1 / f.max(weight, 1e-6), list(uniform_vector("fluid.material", MATERIAL))
    for n, part in zip(varying, _read([f"material.{n}" for n in varying], place), strict=True):
        material[n] = part * unweigh
    return FluidSample(
        f.where(weight > 1e-5, f.clamp(0.5 + inside), 0.0),
        depth * unweigh - 0.5 * DROP_RADIUS,
        f.normalize(Vec(normal) - (0.0, 0.0, 1e-6)),
        thickness,
        weight * (1 / _PACKED),
        Vec(material),
    )
