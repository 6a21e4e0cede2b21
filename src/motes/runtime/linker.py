"""Links a plan to memory: makes the structs that the step runs on."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import TypeVar, cast

import numpy as np

from motes.backend.functions.entries import code_of
from motes.backend.functions.requests import Buffer
from motes.backend.graphs.arguments import GraphArguments
from motes.backend.graphs.kernel import cost_per_row, graph_code
from motes.backend.uniforms import UniformBlock, Uniforms
from motes.base import limits
from motes.formula.hashing import hash32, name_bits
from motes.runtime import plan as plans
from motes.runtime.carrier import FRAMES, follow_frame
from motes.runtime.clock import Clock, ClockUniforms, StartUniforms
from motes.runtime.collision_state import BOUNDS, CollisionScene, Contacts, bounds_uniforms
from motes.runtime.collisions.bounds import prepare_contacts
from motes.runtime.collisions.colliders import pose_colliders
from motes.runtime.collisions.resolver import resolve
from motes.runtime.launch import LAST_ROW, PARTICLES, Launch, Scalars
from motes.runtime.plan import EmitterPlan, GraphPlan, Plan
from motes.runtime.pool import ColumnIndex, Pool, Progress
from motes.runtime.state import (
    BirthUniforms,
    Body,
    Carrier,
    EmitterState,
    Event,
    RulePass,
    Schedule,
    ScheduleUniforms,
    Spawner,
    World,
)
from motes.runtime.tables import Table, new_table
from motes.runtime.tracks import Track, uniforms_of_track

T = TypeVar("T")

NamedTable = tuple[Table, Iterable[str]]
"""A table, with the name that a graph has for each of its columns."""

_CHILD_COLUMNS = ("child.row", "child.index", "child.lead")
_FRAME_UNIFORMS = [f"{name}.{row}.{n}" for name in FRAMES for row in range(3) for n in range(4)]


class Linker:
    """Owns what lasts for a simulation's whole life, and links plans of its effect to that.

    A simulation gets a new plan when a body is first steered or scaled, or is reshaped, and when a
    force is edited. The parts that the two plans share are not linked again.
    """

    def __init__(self, plan: Plan, seed_bits: int, threads: int, backend: str) -> None:
        self.plan, self._seed_bits, self.threads, self._backend = plan, seed_bits, threads, backend
        timing = plan.timing
        self.clock = Clock(
            rate=timing.rate,
            dt=1 / timing.rate,
            cycle=timing.cycle,
            uniforms=ClockUniforms(),
            start=StartUniforms(),
        )
        self.pools = [_new_pools(len(emitter.columns)) for emitter in plan.emitters]
        self.tracks: dict[str, Track] = {}
        self.params = UniformBlock(plan.params)
        self.input = UniformBlock(("pressed", "clicked", "pointer.0", "pointer.1", "pointer.2"))
        constants = {"seed": seed_bits, "duration": timing.duration, "dt": self.clock.dt}
        constants["steps_per_second"] = timing.rate
        self._tables = dict(plan.tables)
        self.lasting = Uniforms(
            UniformBlock.holding(constants), self.params, self.input, tables=self._tables
        )
        """The uniforms that no step changes."""
        self._birth, self._schedule = BirthUniforms(), ScheduleUniforms()
        self._pose_start = StartUniforms()
        self._timeless = self.lasting.plus(UniformBlock.over(self.clock.uniforms))
        self.uniforms = self._timeless.plus(
            UniformBlock.over(self.clock.start),
            UniformBlock.over(self._birth, "birth."),
            UniformBlock.over(self._schedule, "schedule."),
        )
        """Those that any graph of a step may read."""
        self._marks, self._children, self._scratch = new_table(1, 1), new_table(3), Buffer()
        self.marks: list[NamedTable] = [(self._marks, ["mark"])]
        """The tables of a graph that marks rows."""
        self._frames = [np.zeros((4, 12)) if each.carrier else None for each in plan.emitters]
        self._lasting_parts: dict[object, object] = {}
        self._linked: dict[object, object] = {}
        self._earlier: dict[object, object] = {}

    def link(self, plan: Plan) -> World:
        self.plan, self._earlier, self._linked = plan, self._linked, {}
        self._tables.update(plan.tables)  # An edited force may be the first to read the sound.
        for (kept, frame), emitter in zip(self.pools, plan.emitters, strict=True):
            for table in (kept.own, frame.own):
                table.add_columns(len(emitter.columns) - table.columns, 1.0)
        marks, first = self.marks, 0 if plan.emitters else None
        world = World(
            dimensions=plan.dimensions,
            meter=plan.meter,
            prewarm=plan.timing.prewarm,
            seed_bits=self._seed_bits,
            threads=self.threads,
            max_particles=limits.PARTICLES,
            clock=self.clock,
            birth=self._birth,
            schedule=self._schedule,
            pose_start=self._pose_start,
            bodies=[self._once(body, self._body, body) for body in plan.bodies],
            emitters=[self._once(each, self._emitter, n) for n, each in enumerate(plan.emitters)],
            solvers=[self._once(solver, solver.link, self) for solver in plan.solvers],
            mark_living=self._once(plan.mark_living, self.launch, plan.mark_living, first, marks),
            mark_needed=self._once(plan.mark_needed, self.launch, plan.mark_needed, first, marks),
            tracks=list(self.tracks.values()),
            marks=self._marks,
            children=self._children,
            scratch=self._scratch,
        )
        self._earlier = {}
        return world

    def for_good(self, part: object, make: Callable[[], T]) -> T:
        """Memory that every plan with this part shares, however often the rest is linked."""
        if part not in self._lasting_parts:
            self._lasting_parts[part] = make()
        return cast(T, self._lasting_parts[part])

    def track(self, name: str) -> Track:
        """The track of that name, which has no keys until live input gives it some."""
        if name not in self.tracks:
            target, heading, in_step, in_pose = np.split(np.zeros(26), [3, 6, 16])
            self.tracks[name] = Track(
                buffer=Buffer(), target=target, heading=heading, in_step=in_step, in_pose=in_pose
            )
        return self.tracks[name]

    def launch(
        self,
        graph: GraphPlan,
        emitter: int | None = None,
        tables: Sequence[NamedTable] = (),
        uniforms: Uniforms | None = None,
    ) -> Launch:
        """A graph over an emitter's columns, those `tables`, and the tables in its plan."""
        program, uniforms = graph.program, self.uniforms if uniforms is None else uniforms
        arguments = GraphArguments(program, uniforms)
        arguments.bind(graph.tables)
        named = [] if emitter is None else [(PARTICLES, self.plan.emitters[emitter].columns)]
        homes = {
            name: (table, column)
            for table, names in (*named, *enumerate(names for _, names in tables))
            for column, name in enumerate(names)
        }
        bindings = [
            (slot, homes[name][0], LAST_ROW if role == "last" else homes[name][1])
            for (role, name), slot in program.slots.items()
            if role != "uniform" and name in homes
        ]
        return Launch(
            code=graph_code(program, graph.counts_few) if self._backend == "native" else None,
            arguments=arguments,
            bindings=np.array(bindings, np.int64).reshape(-1, 3),
            tables=[table for table, _ in tables],
            ns_each=cost_per_row(program),
        )

    def scalars(self, plan: plans.ScalarsPlan, uniforms: Uniforms | None = None) -> Scalars:
        values = np.array(plan.constants, float)
        if plan.program is None:
            return Scalars(launch=None, values=values)
        launch = self.launch(GraphPlan(plan.program, plan.outputs_in(values)), uniforms=uniforms)
        return Scalars(launch=launch, values=values)

    def scene(self, colliders: plans.CollidersPlan, min_radius: float = 0.0) -> CollisionScene:
        """Colliders, for `collisions.colliders.follow_colliders` to pose."""
        rigid = CollisionScene(
            **colliders.surfaces._asdict(),
            colliders=colliders.records.copy(),
            is_still=colliders.is_still,
            keys=np.zeros((len(colliders.records), 3, 3, 4)),
            key_buffer=Buffer(),
            pose_buffer=Buffer(),
            follow=code_of(pose_colliders),
            dt=self.clock.dt,
            meter=self.plan.meter,
            min_radius=min_radius,
        )
        if not colliders.deformations:
            return rigid
        from motes.geometry.animation import Skinner
        from motes.runtime.collisions.deforming import DeformedCollider, DeformingScene

        uniforms = self._timeless.plus(UniformBlock.over(self._pose_start))
        each = [
            DeformedCollider(
                index=x.collider,
                time=self.scalars(x.time, uniforms),
                skinner=Skinner(x.animation),
                faces=x.faces,
                speed=x.speed,
            )
            for x in colliders.deformations
        ]
        return DeformingScene(rigid, each)

    def spawner(
        self, birth: plans.BirthPlan, emitter: int, path: str, tables: Sequence[NamedTable] = ()
    ) -> Spawner:
        body = self.plan.bodies[self.plan.emitters[emitter].body]
        tracks = [UniformBlock(uniforms_of_track(x), self.track(x).in_step) for x in body.tracks]
        uniforms = self._uniforms_of(emitter).plus(*tracks)
        launch = self.launch(birth.graph, emitter, tables, uniforms)
        return Spawner(launch, birth.sites, self.plan.emitters[emitter].name, path)

    def _once(self, part: object, link: Callable[..., T], *args: object) -> T:
        self._linked[part] = self._earlier[part] if part in self._earlier else link(*args)
        return cast(T, self._linked[part])

    def _uniforms_of(self, emitter: int) -> Uniforms:
        frames = self._frames[emitter]
        if frames is None:
            return self.uniforms
        return self.uniforms.plus(UniformBlock(_FRAME_UNIFORMS, frames.reshape(-1)))

    def _body(self, plan: plans.BodyPlan) -> Body:
        tracks, uniforms = [self.track(name) for name in plan.tracks], None
        if plan.pose.program is not None:
            # Poses are asked for at any time, so they have a start and tracks of their own.
            blocks = [
                UniformBlock(uniforms_of_track(x), self.track(x).in_pose) for x in plan.tracks
            ]
            uniforms = self._timeless.plus(UniformBlock.over(self._pose_start), *blocks)
        return Body(pose=self.scalars(plan.pose, uniforms), tracks=tracks, is_still=plan.is_still)

    def _emitter(self, index: int) -> EmitterState:
        plan, (kept, frame) = self.plan.emitters[index], self.pools[index]
        motion, columns = plan.motion, _column_index(tuple(plan.columns))
        contacts = self._contacts(motion.contacts, index, columns) if motion.contacts else None

        def moving(graph: GraphPlan | None, collides: bool = True) -> Launch | None:
            return self._motion(graph, index, contacts if collides else None) if graph else None

        return EmitterState(
            kept=kept,
            frame=frame,
            columns=columns,
            body=plan.body,
            capacity=plan.capacity or 0,
            recycles=plan.recycles,
            trail_every=plan.history.every if plan.history else 0,
            trail_places=plan.history.places if plan.history else 0,
            schedule=self._schedule_of(plan, index),
            exact=self._motion(motion.exact, index, contacts),
            lean=moving(motion.lean),
            kick=moving(motion.kick, collides=False),
            drift=moving(motion.drift),
            contacts=contacts,
            can_kill=motion.can_kill,
            rules=[self._rule_pass(rules, index) for rules in plan.rules],
            after_preview=moving(plan.after_preview, collides=False),
            carrier=self._carrier(plan.carrier, index) if plan.carrier else None,
        )

    def _schedule_of(self, emitter: EmitterPlan, index: int) -> Schedule:
        plan, shared = emitter.schedule, self.spawner(emitter.birth, index, "")
        rate, burst, spacing = (
            self.scalars(x) if x else None for x in (plan.rate, plan.burst, plan.spacing)
        )
        return Schedule(
            times=self.scalars(plan.times),
            rate=rate,
            burst=burst,
            spacing=spacing,
            spawners=[
                Spawner(shared.launch, shared.sites, emitter.name, path) for path in plan.paths
            ],
            is_rate_steady=plan.is_rate_steady,
            repeats=plan.repeats,
            salt=hash32(self._seed_bits ^ name_bits(emitter.name)),
        )

    def _contacts(self, plan: plans.ContactsPlan, index: int, columns: ColumnIndex) -> Contacts:
        return Contacts(
            scene=self.scene(plan.colliders, plan.min_radius),
            bounds=np.zeros(len(plan.colliders.records) + 1, BOUNDS),
            log=new_table(plan.log_lines + 1),
            kept=self.pools[index][0],
            frame=self.pools[index][1],
            columns=columns,
            dimensions=self.plan.dimensions,
            prepare=code_of(prepare_contacts),
        )

    def _motion(self, graph: GraphPlan, index: int, contacts: Contacts | None) -> Launch:
        uniforms, plan = self._uniforms_of(index), self.plan.emitters[index].motion.contacts
        if contacts is None or plan is None:
            return self.launch(graph, index, uniforms=uniforms)
        read = bounds_uniforms(graph.program.inputs("uniform"))
        uniforms = uniforms.plus(UniformBlock(read, contacts.bounds.view(np.float64)))
        log = [*(f"log.{line}" for line in range(plan.log_lines)), "log.row"]
        launch = self.launch(graph, index, [(contacts.log, log)], uniforms)
        launch.epilogue, launch.epilogue_arguments = code_of(resolve), contacts
        launch.ns_per_appended = plan.ns_per_candidate
        return launch

    def _rule_pass(self, plan: plans.RulesPlan | plans.ScriptPlan, index: int) -> RulePass:
        if isinstance(plan, plans.ScriptPlan):
            return RulePass(launch=None, events=[], reports=[])
        events: list[Event] = []
        logs: list[NamedTable] = []
        for event in plan.events:
            log = new_table(len(event.log))
            tables: list[NamedTable] = [(log, event.log), (self._children, _CHILD_COLUMNS)]
            spawner = self.spawner(event.birth, event.child, event.path, tables)
            events.append(Event(child=event.child, log=log, spawner=spawner))
            logs.append((log, event.log.values()))
        reports = [new_table(len(report.log)) for report in plan.reports]
        logs += [(log, report.log) for log, report in zip(reports, plan.reports, strict=True)]
        return RulePass(launch=self.launch(plan.graph, index, logs), events=events, reports=reports)

    def _carrier(self, plan: plans.CarrierPlan, index: int) -> Carrier:
        frames = self._frames[index]
        assert frames is not None
        return Carrier(
            placing=self._motion(plan.placing, index, None),
            follow=code_of(follow_frame),
            is_nudged=plan.is_nudged,
            frames=frames,
        )


def _new_pools(columns: int) -> tuple[Pool, Pool]:
    """An emitter's kept pool, and that of its frames."""
    rows = new_table(columns)
    kept, frame = (
        Pool(own=own, kept=rows, progress=Progress(), carried=np.zeros(12))
        for own in (rows, new_table(columns))
    )
    return kept, frame


@lru_cache(maxsize=256)
def _column_index(columns: tuple[str, ...]) -> ColumnIndex:
    firsts: dict[str, int] = {}
    for n, name in enumerate(columns):
        firsts.setdefault(name.replace("jump.count", "jump_count").partition(".")[0], n)
    return ColumnIndex(**{name: firsts.get(name, -1) for name in ColumnIndex.fields})
