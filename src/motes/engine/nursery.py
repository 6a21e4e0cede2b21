"""Runs a pool's birth kernels: for its schedule, for other emitters' rules, and on demand."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from motes.base.errors import EffectError, blame
from motes.compiler.births import Birth, Variant
from motes.engine.pool_kernel import PoolKernel
from motes.engine.schedule import Batch
from motes.formula.graph import Node
from motes.formula.program import Program
from motes.model.description import bind, unbound
from motes.model.interactions import Interaction

if TYPE_CHECKING:
    from motes.engine.pool import Pool

_KEPT_VARIANTS = 32
_FILL_METERS = 0.05
_PLAIN, _STEERED = Variant(), Variant(is_steered=True)
_CELLS = ("row", "id", "series", "first", "skipped", "stride", "origin", "gap", "whole")
_NO_BATCH = (0, 0, 0, 1, 0, 0, 0)


class Nursery:
    def __init__(self, pool: "Pool") -> None:
        self._pool = pool
        self._cells = [pool.world.uniforms[f"birth.{name}"] for name in _CELLS]
        self._kernels: dict[Variant, _BirthKernel] = {}
        self.kernel(_PLAIN)  # Mistakes in the emitter show now, not at its first birth.

    def kernel(self, variant: Variant) -> "_BirthKernel":
        if variant not in self._kernels:
            if len(self._kernels) == _KEPT_VARIANTS:
                del self._kernels[next(iter(self._kernels))]
            self._kernels[variant] = _BirthKernel(self._pool, variant)
        return self._kernels[variant]

    def needs_of(self, parent: str) -> set[str]:
        """What a parent's rule must log for its children."""
        tables = self.kernel(Variant(parent=parent)).program.inputs("lookup")
        return {name for name in tables if name.startswith("event.")}

    def deliver(
        self,
        batch: Batch,
        variant: Variant | None = None,
        tables: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        pool = self._pool
        birth = self.kernel(variant or (_STEERED if pool.body.is_steered else _PLAIN))
        if birth.sites and batch.whole:
            batch = batch._replace(size=min(batch.size, birth.sites))
        if pool.carrier is not None and variant is not None:
            pool.carrier.show((pool.world.clock.step + batch.origin) * pool.world.clock.dt)
        stride = pool.world.thinning(batch.size)
        skipped, size = pool.make_room(-(-batch.size // stride), batch.path)
        numbers = batch.series, batch.first + skipped, skipped, stride
        self._run(birth, size, (*numbers, batch.origin, batch.gap, batch.whole), tables)

    def adopt(
        self, parent: str, path: str, log: Mapping[str, np.ndarray], start: int, stop: int
    ) -> None:
        """Gives birth to the children of the events that a rule logged in those rows."""
        pool = self._pool
        events = np.flatnonzero(log["event.count"][start:stop]) + start
        if not len(events):
            return
        counts = log["event.count"][events].astype(np.int64)
        ends = np.cumsum(counts)
        stride = pool.world.thinning(int(ends[-1]))
        skipped, size = pool.make_room(-(-int(ends[-1]) // stride), path)
        numbers = np.arange(skipped, skipped + size) * stride
        event = np.searchsorted(ends, numbers, side="right")
        rows, index = events[event], numbers - (ends - counts)[event]
        lead = np.maximum(log["event.lead"][rows] - index * log["event.gap"][rows], 0)
        order = np.argsort(-lead, kind="stable")
        children = {
            "child.row": rows[order].astype(np.uint32),
            "child.index": index[order].astype(np.uint32),
            "child.lead": lead[order].astype(np.float32),
        }
        pool.fed_by = path
        birth = self.kernel(Variant(pool.body.is_steered, parent))
        self._run(birth, size, _NO_BATCH, {**log, **children})

    def _run(
        self,
        birth: "_BirthKernel",
        size: int,
        numbers: tuple[float, ...],
        tables: Mapping[str, np.ndarray] | None,
    ) -> None:
        """`numbers` fill `_CELLS`, from "series" on."""
        pool, first = self._pool, self._pool.rows.count
        if size:
            for cell, number in zip(self._cells, (first, pool.next_id, *numbers), strict=True):
                cell.value = number
            birth.run(first, first + size, tables)
            pool.add_newborn(size)


class _BirthKernel(PoolKernel):
    """`sites` is the number of places in a shape that is filled, and `lifetime` a graph."""

    def __init__(self, pool: "Pool", variant: Variant) -> None:
        effect, emitter = pool.world.effect, pool.emitter
        if variant.changes:
            changed = unbound(emitter).replace(**dict(variant.changes))
            emitter = bind(changed.fitted(effect.dimensions), emitter.path, emitter.stream)
        shape, tables = pool.shape_of(emitter), {}
        with blame(f"{emitter.path}.region"):
            if emitter.region == "fill":
                tables = _lattice(shape, effect.dimensions, _rest_spacing(emitter, effect.meter))
            elif shape is not None:
                tables = shape.tables(effect.dimensions, emitter.region)
        self.sites = len(tables.get("lattice.0", ()))

        def build() -> tuple[Program, Node]:
            with blame(emitter.path):
                birth = Birth(pool, emitter, variant, self.sites)
                return Program(birth.stores(pool.rows.dtypes)), birth.state["lifetime"]

        is_as_written = not variant.changes and shape is emitter.shape and not tables
        program, self.lifetime = pool.shared(variant, build) if is_as_written else build()
        super().__init__(pool, program)
        self.bind(tables)


def _rest_spacing(emitter: Any, meter: float) -> float:
    spacings = [f.rest_spacing(meter) for f in emitter.forces if isinstance(f, Interaction)]
    return next(filter(None, spacings), _FILL_METERS * meter)


def _lattice(shape: Any, dimensions: int, spacing: float) -> dict[str, np.ndarray]:
    sites = np.empty(0) if shape is None else shape.lattice(dimensions, spacing)
    if not len(sites):
        raise EffectError(f'"fill" needs a shape with room for particles {spacing:g} apart.')
    return {f"lattice.{axis}": np.ascontiguousarray(sites[:, axis]) for axis in range(dimensions)}
