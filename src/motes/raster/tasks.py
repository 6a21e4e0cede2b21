"""Tasks: the work of a frame as native code, so that it runs wherever the step does.

Python links a tree of tasks once. Running them needs no Python, so a web page can do it too.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from inspect import isgeneratorfunction
from typing import Annotated, cast

import numpy as np

from motes.backend.blocks import Struct, address_of, struct
from motes.backend.code import Code
from motes.backend.functions.entries import code_of, lightly_optimized
from motes.backend.functions.intrinsics import call
from motes.backend.functions.requests import Host, Resumable, load, resume, run
from motes.backend.uniforms import UniformBlock, Uniforms
from motes.compiler.scalars import scalars_plan
from motes.engine.sharing import shared
from motes.engine.view import EmitterView, View, ViewClock
from motes.formula.graph import Node, select
from motes.formula.program import Program
from motes.formula.vectors import Operand, parts_of
from motes.raster.caching import per_simulation
from motes.raster.projection import PROJECTION, projection_uniforms
from motes.runtime.launch import Launch, Scalars, evaluate, run_over
from motes.runtime.linker import NamedTable
from motes.runtime.plan import GraphPlan, ScalarsPlan
from motes.runtime.pool import Pool
from motes.runtime.state import World
from motes.runtime.tables import Table, new_table, resize

_LARGEST = 1e38


@struct
class FrameState(Struct):
    """The state that all of a simulation's tasks share: its world, clock and projection."""

    world: World
    clock: ViewClock
    projections: Annotated[np.ndarray, PROJECTION, (1,)]
    shutter: float = 0.0
    """The seconds for which it is open."""

    def __init__(self, view: View) -> None:
        self.view, self.camera = view, projection_uniforms(view)
        self.uniforms = view.uniforms.plus(self.camera)
        """Those that any graph of a frame may read."""
        projections = self.camera.values.view(PROJECTION)
        super().__init__(world=view.runtime.world, clock=view.clock, projections=projections)

    def launch(
        self,
        graph: GraphPlan,
        *blocks: UniformBlock,
        emitter: EmitterView | None = None,
        tables: Sequence[NamedTable] = (),
    ) -> Launch:
        """A graph that may read those uniforms and tables, and that emitter's columns."""
        index = None if emitter is None else emitter.index
        return self.view.runtime.linker.launch(graph, index, tables, self._with(blocks))

    def scalars(self, plan: ScalarsPlan, *blocks: UniformBlock) -> Scalars:
        return self.view.runtime.linker.scalars(plan, self._with(blocks))

    def _with(self, blocks: Sequence[UniformBlock]) -> Uniforms:
        return self.uniforms.plus(*blocks) if blocks else self.uniforms


def frame_of(view: View) -> FrameState:
    return per_simulation(view, FrameState, lambda: FrameState(view))


@struct
class Task(Struct):
    """A piece of a frame's work. A subclass does it in `run`, which is a kernel function."""

    frame: FrameState
    code: Code = cast(Code, None)
    """That of `run`. Nobody has to give it."""
    can_yield: bool = False

    def __init__(self, frame: FrameState, **fields: object) -> None:
        work = type(self).run
        super().__init__(
            frame=frame, code=code_of(work), can_yield=isgeneratorfunction(work), **fields
        )

    def run(self) -> Resumable[None] | None:
        raise NotImplementedError

    def perform(self, host: Host | None = None) -> None:
        """Runs it from Python. The host answers what the runtime cannot."""
        frame, runtime = self.frame, self.frame.view.runtime
        if frame.world is not runtime.world:
            frame.world = runtime.world
        if self.can_yield:
            run(self.code, (self,), host or runtime)
        else:
            self.code.load()(address_of(self), 0, 0)


def perform(task: Task) -> Resumable[None]:
    """Runs a task from a kernel function."""
    yield from load(task.code)
    if task.can_yield:
        yield from resume(task.code, task)
    else:
        call(task.code, task, 0, 0)


@struct
class Series(Task):
    """Some tasks, one after another."""

    tasks: Sequence[Task]

    def __init__(self, frame: FrameState, *tasks: Task | None) -> None:
        parts = [x.tasks if isinstance(x, Series) else [x] for x in tasks if x is not None]
        super().__init__(frame, tasks=[task for part in parts for task in part])

    @lightly_optimized
    def run(self) -> Resumable[None]:
        for task in self.tasks:
            yield from perform(task)


@struct
class DerivedUniforms(Task):
    """A block of uniforms that are formulas of other uniforms. Running it brings them up to date.

    `key` must settle what `values` gives for this effect. A vector's parts are "name.0" and so on.
    """

    scalars: Scalars

    def __init__(
        self,
        frame: FrameState,
        key: Hashable,
        values: Callable[[], Mapping[str, Operand]],
        *blocks: UniformBlock,
    ) -> None:
        def build() -> tuple[dict[str, int], ScalarsPlan]:
            with frame.view.effect.locating():
                parts = parts_of(values())
            return {name: n for n, name in enumerate(parts)}, scalars_plan(parts.values())

        places, plan = shared(frame.view.effect, (DerivedUniforms, key), build)
        super().__init__(frame, scalars=frame.scalars(plan, *blocks))
        self.block, self.inputs = UniformBlock(places, self.scalars.values), plan.inputs

    def vector(self, name: str, *shape: int) -> np.ndarray:
        """The memory of one of its vectors or matrices."""
        first = self.block.index[f"{name}.0"]
        return self.block.values[first : first + int(np.prod(shape))].reshape(shape)

    @lightly_optimized
    def run(self) -> Resumable[None]:
        yield from evaluate(self.scalars)


def or_zero(number: Node) -> Node:
    """The number, if it is finite."""
    return select(abs(number) < _LARGEST, number, 0.0)


def rows_program(is_kept: Node, columns: Mapping[str, Node]) -> Program:
    """The program of some `ParticleRows`."""
    stores = {f"={name}": node.as_float() for name, node in columns.items()}
    return Program({"=": is_kept.as_float()}, is_kept, stores)


@struct
class ParticleRows(Task):
    """A table of formulas' values, with a row for each particle that meets a condition."""

    pool: Pool
    launch: Launch
    table: Table
    """Its last column is spare."""
    count: int = 0

    def __init__(
        self,
        frame: FrameState,
        emitter: EmitterView,
        program: Program,
        *blocks: UniformBlock,
        keeps_few: bool = False,
        reads: Sequence[NamedTable] = (),
    ) -> None:
        self.names, table = (
            [name[1:] for name in program.sparse],
            new_table(len(program.sparse) + 1),
        )
        graph, tables = GraphPlan(program, {}, keeps_few), [(table, [*program.sparse, "="])]
        launch = frame.launch(graph, *blocks, emitter=emitter, tables=[*tables, *reads])
        super().__init__(frame, pool=emitter.pool, launch=launch, table=table)

    def columns(self) -> dict[str, np.ndarray]:
        return dict(zip(self.names, self.table.floats[:, : self.count], strict=False))

    @lightly_optimized
    def run(self) -> Resumable[None]:
        pool, table, self.count = self.pool, self.table, 0
        yield from resize(table, pool.rows.capacity, 0)
        count = yield from run_over(self.launch, pool.rows, 0, pool.count, self.frame.world.threads)
        if count < pool.count:
            _compact(table.bits, pool.count)
        self.count = count


def _compact(columns: np.ndarray, count: int) -> None:
    """Moves the rows whose last column is not 0 to the front."""
    rows, kept = columns[len(columns) - 1], 0
    for row in range(count):
        is_kept = rows[row] != 0
        rows[kept] = row
        kept += is_kept
    for column in columns[: len(columns) - 1]:
        for n in range(kept):
            column[n] = column[rows[n]]
