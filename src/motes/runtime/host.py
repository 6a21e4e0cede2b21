"""Python as the host of a running plan: it calls the native operations, and answers requests."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from motes.backend.blocks import Struct, reachable
from motes.backend.code import Code
from motes.backend.functions.entries import MAX_STACK_BYTES, code_of
from motes.backend.functions.requests import CallStack, run
from motes.backend.graphs.kernel import run_in_numpy
from motes.base import limits
from motes.base.errors import EffectError
from motes.formula.hashing import hash32
from motes.runtime import operations as ops
from motes.runtime.launch import InterpretGraph
from motes.runtime.linker import Linker
from motes.runtime.plan import Plan, ScriptPlan
from motes.runtime.pool import Pool, Progress
from motes.runtime.spawning import TooManyParticles
from motes.runtime.state import Spawner, World
from motes.runtime.step import MAX_GENERATIONS, CollectReports, EndlessChain, RunScript
from motes.runtime.tables import Table, capacity_for

_STEP_STACK_BYTES = 4 * MAX_STACK_BYTES
"""A step's entry points call each other four deep at most."""


class PoolState(NamedTuple):
    """All that the past has left in a pool."""

    rows: np.ndarray
    """The bits of its columns, (columns, count)."""
    next_id: int
    newborn: int
    batches: int
    schedule: dict[str, float]
    """The fields of its `Progress`."""
    carried: np.ndarray


class Snapshot(NamedTuple):
    """All that the past has left in a world, apart from live input."""

    step: int
    pools: list[PoolState]
    solvers: list[dict[str, np.ndarray]]

    @property
    def size(self) -> int:
        """In bytes."""
        arrays = [array for solver in self.solvers for array in solver.values()]
        return sum(array.nbytes for array in (*(pool.rows for pool in self.pools), *arrays))


@runtime_checkable
class SolverRequest(Protocol):
    """A request that brings its own answer, so that only effects with solvers need load them."""

    def answer(self, host: "Runtime") -> int | None: ...


class Runtime:
    """A plan and its buffers. Emitters and bodies go by their numbers in the plan."""

    def __init__(
        self,
        plan: Plan,
        seed: int,
        threads: int,
        backend: str,
        run_script: Callable[["Runtime", int, ScriptPlan], None],
        collect_reports: Callable[["Runtime", CollectReports], None],
    ) -> None:
        self.seed, self.threads, self.backend = seed, threads, backend
        self.linker = Linker(plan, _folded(seed), threads, backend)
        self.plan, self.world, self.clock = plan, self.linker.link(plan), self.linker.clock
        self.previewed: tuple[float, bool] | None = None
        """The fraction of the step that the frames' pools show, and if they only serve to count."""
        self._operate, self._run_script = code_of(ops.operate), run_script
        self._collect_reports = collect_reports
        self._stepping, self._previewing = _stacks(self.world)
        self._columns: dict[int, tuple[np.ndarray, dict[str, np.ndarray]]] = {}

    def load(self, plan: Plan) -> None:
        """Goes on with another plan that has the same columns. Any more at their end start at 1."""
        self._columns.clear()
        old, world = self.world, self.linker.link(plan)
        for before, after in zip(old.solvers, world.solvers, strict=True):
            if after is not before:
                after.restore(before.state())
        stacks, self.previewed = _stacks(world), None
        self.plan, self.world, (self._stepping, self._previewing) = plan, world, stacks

    def prepare(self) -> None:
        """Compiles all that the plan can run."""
        load_all(self._operate, self.world)

    def step(self) -> None:
        self.previewed = None
        self._stepping.run(self._operate, self)

    def sweep_tracks(self, step: int, begin: float, end: float) -> None:
        self._change(ops.SWEEP_TRACKS, step, begin, end)

    def preview(self, fraction: float, only_counts: bool = False) -> None:
        """Shows that fraction of the next step in the frames' pools, unless they show it."""
        if self.previewed not in ((fraction, False), (fraction, only_counts)):
            if fraction or only_counts:
                self._change(ops.PREVIEW, only_counts, fraction)
            else:
                self.previewed = None
                self._previewing.run(self._operate, self)
            self.previewed = fraction, only_counts

    def settle_births(self, emitter: int, fraction: float, inclusive: bool = False) -> None:
        """Makes an emitter's births before that fraction of the step final, ahead of some input."""
        self._change(ops.SETTLE_BIRTHS, emitter, fraction, float(inclusive))

    def emit(
        self, emitter: int, spawner: Spawner, count: int, series: int, fraction: float
    ) -> None:
        self._change(ops.EMIT, emitter, fraction, float(count), series, spawner)

    def start(self, emitter: int, moment: float) -> None:
        self._change(ops.START, emitter, moment)

    def stop(self, emitter: int, moment: float) -> None:
        self._change(ops.STOP, emitter, moment)

    def reset_schedules(self) -> None:
        self._change(ops.RESET_SCHEDULES)

    def skip_to(self, step: int) -> None:
        """Removes every particle, and counts the births up to that step without giving them."""
        self._change(ops.SKIP_TO, step)

    def pool(self, emitter: int) -> Pool:
        """The pool that shows the present: in a step the kept one, and else the frame's."""
        return self.linker.pools[emitter][self.world.is_previewing]

    def kept_pools(self) -> list[Pool]:
        return [kept for kept, _ in self.linker.pools]

    def columns(self, emitter: int) -> dict[str, np.ndarray]:
        """That pool's columns by name. It is the same dict for as long as they stay in place."""
        return self.columns_of(self.pool(emitter).rows, self.plan.emitters[emitter].columns)

    def columns_of(self, table: Table, dtypes: Mapping[str, str]) -> dict[str, np.ndarray]:
        memory, columns = self._columns.get(id(table), (None, {}))
        if memory is not table.buffer.memory:
            pairs = zip(dtypes.items(), table.bits, strict=True)
            columns = {name: bits.view(dtype) for (name, dtype), bits in pairs}
            self._columns[id(table)] = table.buffer.memory, columns
        return columns

    def live_count(self, emitter: int | None = None) -> int:
        """Of one emitter, or of all."""
        operation = ops.COUNT_ALL if emitter is None else ops.MARK_LIVING
        return run(self._operate, (self.world, operation, emitter or 0), self)

    def live_rows(self, emitter: int) -> np.ndarray:
        self.live_count(emitter)
        return np.flatnonzero(self.world.marks.buffer.memory[: self.pool(emitter).count])

    def is_finished(self, moment: float) -> bool:
        return bool(run(self._operate, (self.world, ops.IS_FINISHED, 0, moment), self))

    def pose(self, body: int, time: float) -> np.ndarray:
        """A body's `world_from_body`, as twelve numbers that the next call for it overwrites."""
        pose = self.world.bodies[body].pose
        if pose.launch is not None:
            run(self._operate, (self.world, ops.POSE, body, float(time)), self)
        return pose.values

    def snapshot(self) -> Snapshot:
        pools = [
            PoolState(
                pool.rows.bits[:, : pool.count].copy(),
                pool.next_id,
                pool.newborn,
                pool.batches,
                {name: f.kind(getattr(pool.progress, name)) for name, f in Progress.fields.items()},
                pool.carried.copy(),
            )
            for pool in self.kept_pools()
        ]
        return Snapshot(self.clock.step, pools, [_copied(x.state()) for x in self.world.solvers])

    def restore(self, snapshot: Snapshot) -> None:
        self.previewed, self.clock.step = None, snapshot.step
        for pool, state in zip(self.kept_pools(), snapshot.pools, strict=True):
            rows, count = pool.rows, state.rows.shape[1]
            if count > rows.capacity:
                rows.buffer.grow(4 * rows.columns * capacity_for(count))
                rows.capacity = capacity_for(count)
            pool.clear()
            rows.bits[: len(state.rows), :count], pool.carried[:] = state.rows, state.carried
            pool.count, pool.next_id = count, state.next_id
            pool.newborn, pool.batches = state.newborn, state.batches
            for name, value in state.schedule.items():
                setattr(pool.progress, name, value)
        for solver, arrays in zip(self.world.solvers, snapshot.solvers, strict=True):
            solver.restore(_copied(arrays))

    def answer(self, request: tuple[object, ...]) -> int | None:
        """Does what the step has asked for."""
        emitters = self.plan.emitters
        match request:
            case InterpretGraph(launch, start, stop):
                return run_in_numpy(launch.arguments, start, stop)
            case RunScript(emitter, rule_pass):
                script = emitters[emitter].rules[rule_pass]
                assert isinstance(script, ScriptPlan)
                self._run_script(self, emitter, script)
                return None
            case CollectReports():
                self._collect_reports(self, request)
                return None
            case TooManyParticles(spawner):
                raise EffectError(
                    f'would take "{spawner.emitter}" past the limit of {limits.PARTICLES:,} live '
                    'particles. Emit fewer, shorten their lifetime, or set a "capacity".',
                    spawner.path,
                )
            case EndlessChain(emitter):
                raise EffectError(
                    f'feeds "{emitters[emitter].name}" without end: it passed the limit of '
                    f'{MAX_GENERATIONS} generations in one step. Give the rule a "when" that runs '
                    "out.",
                    self.plan.events_feeding(emitter)[-1].path,
                )
            case SolverRequest():
                return request.answer(self)
        raise LookupError(f"nothing answers {request}")

    def _change(self, operation: int, *args: float | Struct) -> None:
        self.previewed = None
        run(self._operate, (self.world, operation, *args), self)


def load_all(*roots: Struct) -> None:
    """Compiles every entry point that these structs lead to."""
    for memory in reachable(roots):
        if isinstance(memory, Code):
            memory.load()


def _stacks(world: World) -> tuple[CallStack, CallStack]:
    """With the arguments of a step, and of the frame just after one, which a game runs most."""
    stepping, previewing = CallStack(_STEP_STACK_BYTES), CallStack(_STEP_STACK_BYTES)
    stepping.set_arguments((world, ops.STEP))
    previewing.set_arguments((world, ops.PREVIEW, 0, 0.0))
    return stepping, previewing


def _copied(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name: np.array(array) for name, array in arrays.items()}


def _folded(seed: int) -> int:
    """A seed of any length as 32 bits."""
    bits = 0
    for shift in range(0, max(seed.bit_length(), 1), 32):
        bits = hash32((bits + (seed >> shift) + 1) & 0xFFFFFFFF)
    return bits
