"""The neighbourhood of each drop of a `Water` look: its density, anisotropy and relative speed.

Thin water is drawn out along its neighbours, as in Yu and Turk, "Reconstructing Surfaces of
Particle-Based Fluids Using Anisotropic Kernels" (2013). Foam comes where neighbours move unlike.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from motes.backend.blocks import struct
from motes.backend.functions.entries import unoptimized
from motes.backend.functions.requests import Resumable, parallel
from motes.backend.functions.simd import shuffle, splat, vector
from motes.compiler.scales import scaled_diameter
from motes.engine.view import EmitterView, View
from motes.formula import library as f
from motes.formula.graph import Node, lane, lookup
from motes.formula.program import Program
from motes.formula.scope import Scope
from motes.formula.vectors import Vec, named_parts
from motes.geometry.neighbours import Neighbours, NeighbourSearch
from motes.geometry.quads import dot
from motes.geometry.scratch import Scratch
from motes.model.interactions import Liquid
from motes.model.looks import Water
from motes.raster.caching import per_simulation
from motes.raster.layers import FAR
from motes.raster.projection import Projector
from motes.raster.tasks import FrameState, Task, frame_of
from motes.runtime.launch import Launch, run_over
from motes.runtime.linker import NamedTable
from motes.runtime.plan import GraphPlan
from motes.runtime.pool import Pool
from motes.runtime.tables import Table, new_table, resize

_REACH = 1.8
"""Neighbours count within so many diameters."""
_MAX_NEIGHBOURS = 24
_GIVEN = [f"drop.{n}" for n in range(7)]
"""The position, the velocity, and the diameter, which is 0 if it is not to count."""
_FOUND = [f"near.{n}" for n in range(11)]
"""The fields of `Surroundings`, in order."""
_THIN_CROWD = {2: (3.0, 7.0), 3: (7.0, 19.0)}
"""A strand or sheet has a smaller crowd than the first, and a pool's top more than the second."""
_CHURNING_METERS = 0.3, 1.1
_FLYING_METERS = 1.2, 3.0
"""The speeds, among neighbours and through the air, at which foam begins and is whole."""
_THIN_SIZE, _LONGEST = 0.5, 1.2
"""Thin water's thickness, and the furthest that a drop is drawn out, in diameters."""
_STRETCH, _OWN_WEIGHT = 1.3, 0.3
_SMOOTHING = 0.65
"""How far a drop in thin water moves to the mean of its neighbours."""
_NS_PER_DROP = 80.0


class Surroundings(NamedTuple):
    """Graph code for what is round a drop. Each neighbour is weighed by its nearness."""

    crowd: Node
    """The sum of the weights."""
    middle: Vec
    """The way to their mean."""
    spread: Vec
    """Their second moments about the drop: xx, yy, zz, xy, yz and zx."""
    churning: Node
    """The root mean square of their speeds, as it sees them."""

    def spread_along(self, a: Vec, b: Vec) -> Node:
        xx, yy, zz, xy, yz, zx = self.spread
        return f.dot(a, Vec(f.dot(b, row) for row in ((xx, xy, zx), (xy, yy, yz), (zx, yz, zz))))

    def thinness(self, dimensions: int) -> Node:
        """1 in a lone drop, a strand or a sheet, and 0 in a body of water."""
        return 1 - f.smoothstep(*_THIN_CROWD[dimensions], self.crowd)


def surroundings() -> Surroundings:
    """The graph that reads a drop's row of the table that its `Neighbourhood` fills."""
    crowd, *rest = (lookup(name, lane()) for name in _FOUND)
    return Surroundings(crowd, Vec(rest[:3]), Vec(rest[3:9]), rest[9])


def is_liquid(emitter: EmitterView) -> bool:
    return any(isinstance(force, Liquid) for force in emitter.emitter.forces)


def foam_of(p: Scope, emitter: EmitterView, look: Water) -> Node:
    """How much air is mixed into a drop, from 0 to 1. Thin liquid that flies takes it in too."""
    near, meter = surroundings(), p.meter
    churned = f.smoothstep(*_CHURNING_METERS, near.churning / meter)
    flying = f.smoothstep(*_FLYING_METERS, p.speed / meter) * near.thinness(p.dimensions)
    return f.clamp(f.max(churned, flying * (0.8 * is_liquid(emitter))) * p(look.foam))


class DropShape(NamedTuple):
    """Graph code for how a drop is drawn."""

    position: Vec
    shrinking: Node
    stretch: Vec
    """What is added to the squares of its radii across the view: xx, xy and yy."""
    foam: Node


def drop_shape(p: Scope, emitter: EmitterView, look: Water, projector: Projector) -> DropShape:
    near, size = surroundings(), scaled_diameter(p, look)
    thinness, company = near.thinness(p.dimensions), f.smoothstep(0.0, 0.3, near.crowd)
    # A liquid's particle is drawn larger than its share of the water, which shows when it is alone.
    shrinking = f.mix(1.0, _THIN_SIZE, thinness * (1.0 if is_liquid(emitter) else company))
    axes = [projector.direction_to_view(Vec(axis)) for axis in np.eye(3)]
    right, down = (Vec(axis[n] for axis in axes) for n in range(2))
    # The drop itself is one of the points whose mean and covariance are taken.
    others = near.crowd / (near.crowd + _OWN_WEIGHT)
    mean = near.middle * others
    stretch = Vec(
        near.spread_along(a, b) * others - f.dot(mean, a) * f.dot(mean, b)
        for a, b in ((right, right), (right, down), (down, down))
    )
    gain = f.min(_STRETCH * thinness, (_LONGEST * size) ** 2 / (stretch.x + stretch.z + 1e-30))
    shift = Vec(mean[: p.dimensions]) * (_SMOOTHING * thinness)
    # A lone drop is clear, however much spray it sheds.
    foam = foam_of(p, emitter, look) * f.mix(0.3, 1.0, f.smoothstep(0.0, 3.0, near.crowd))
    return DropShape(p.position + shift, shrinking, stretch * gain, foam)


def neighbourhood_of(view: View, emitter: EmitterView, look: Water) -> "Neighbourhood":
    key = Neighbourhood, look.path
    return per_simulation(view, key, lambda: Neighbourhood(frame_of(view), emitter, look))


@struct
class Neighbourhood(Task):
    """Fills the table that `surroundings` reads, which has the rows of the pool."""

    pool: Pool
    launch: Launch
    given: Table
    found: Table
    search: NeighbourSearch
    scratch: Scratch

    def __init__(self, frame: FrameState, emitter: EmitterView, look: Water) -> None:
        with frame.view.effect.locating():
            p = emitter.scope()
            size = scaled_diameter(p, look)
        row = f.vec((*p.position, 0.0)[:3], (*p.velocity, 0.0)[:3], f.max(size, 0.0))
        row = f.where(p.alive & (sum(f.abs(row)) < 1e-12 * FAR), row, 0.0)
        given, program = new_table(len(_GIVEN)), Program(named_parts("drop", row))
        launch = frame.launch(GraphPlan(program), emitter=emitter, tables=[(given, _GIVEN)])
        super().__init__(frame, pool=emitter.pool, launch=launch, given=given, scratch=Scratch())
        self.found = new_table(len(_FOUND))
        self.search = NeighbourSearch(dimensions=p.dimensions, radius=0.0, maximum=_MAX_NEIGHBOURS)

    def named_table(self) -> NamedTable:
        return self.found, _FOUND

    @unoptimized
    def run(self) -> Resumable[None]:
        pool, threads = self.pool, self.frame.world.threads
        yield from resize(self.given, pool.rows.capacity, 0)
        yield from resize(self.found, pool.rows.capacity, 0)
        yield from run_over(self.launch, pool.rows, 0, pool.count, threads)
        self.scratch.release()
        points = yield from self.scratch.rows(pool.count)
        rows = yield from self.scratch.array(np.int32, pool.count)
        count = self._list_drops(points, rows)
        if count:
            near = yield from self.search.among(points[:count], self.scratch, threads)
            self._sort_velocities(near, rows, points)
            yield from parallel(
                _survey, (self, near, rows, points), 0, count, threads, _NS_PER_DROP
            )

    def _list_drops(self, points: ndarray, rows: ndarray) -> int:
        """Lists and counts the drops that have a size, and sets the radius of the search."""
        given, count, sizes = self.given.floats, 0, 0.0
        for row in range(self.pool.count):
            points[count], rows[count] = vector(given[0, row], given[1, row], given[2, row], 0), row
            count, sizes = count + (given[6, row] > 0), sizes + given[6, row]
        self.search.radius = _REACH * sizes / max(count, 1)
        return count

    def _sort_velocities(self, near: Neighbours, rows: ndarray, out: ndarray) -> None:
        given = self.given.floats
        for n in range(len(near.order)):
            row = rows[near.order[n]]
            out[n] = vector(given[3, row], given[4, row], given[5, row], 0)


def _survey(
    task: Neighbourhood, near: Neighbours, rows: ndarray, velocities: ndarray, start: int, stop: int
) -> None:
    found, closeness = task.found.floats, np.float32(1 / (task.search.radius * task.search.radius))
    for n in range(start, stop):
        own, moving, total = near.points[n].copy(), velocities[n].copy(), np.float32(1e-9)
        middle, squares, products, speeds = splat(0, 4), splat(0, 4), splat(0, 4), splat(0, 4)
        for other in near.table[n, : near.counts[n]]:
            way, passing = near.points[other] - own, velocities[other] - moving
            nearness = np.maximum(1 - dot(way, way) * closeness, 0.0)
            weight = nearness * nearness
            total, middle, speeds = (
                total + weight,
                middle + way * weight,
                speeds + passing * passing * weight,
            )
            squares += way * way * weight
            products += way * shuffle(way, 1, 2, 0, 3) * weight
        row = rows[near.order[n]]
        found[0, row] = total * near.thinning[n]
        for k, sums in enumerate((middle, squares, products)):
            for axis in (0, 1, 2):
                found[1 + 3 * k + axis, row] = sums[axis] / total
        # A neighbour that is only just in reach must not churn it all at once.
        found[10, row] = np.sqrt((speeds[0] + speeds[1] + speeds[2]) / (total + 0.2))
