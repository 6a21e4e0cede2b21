"""`compile(effect)`: puts a plan together from its parts."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cache
from itertools import groupby
from types import MappingProxyType
from typing import NamedTuple, TypeVar, cast

from motes.assets.cache import stamp
from motes.base.side_tables import side_table
from motes.compiler import colliders, solvers
from motes.compiler.births import Birth, Variant, birth_plan
from motes.compiler.carrier import placing_program
from motes.compiler.contacts.landing import ContactGraph
from motes.compiler.contacts.mid_phase import SLABS
from motes.compiler.contacts.plane import lone_plane
from motes.compiler.family import parents_first, parents_of
from motes.compiler.jumps import jump_programs
from motes.compiler.layout import Layout, timing_of
from motes.compiler.motion import MotionVariant, is_lean_worthwhile, motion_program
from motes.compiler.poses import Posed, body_plan, mount_of, with_mount
from motes.compiler.rules import RuleGraph
from motes.compiler.schedules import schedule_plan
from motes.compiler.variables import BEFORE_BIRTH, age_at, clock_scope, param_uniforms, sound_tables
from motes.formula.graph import column, uniform
from motes.formula.program import Program
from motes.formula.vectors import Value
from motes.geometry.surfaces import MESH
from motes.model.contacts import EDGES, Kill
from motes.model.description import bind
from motes.model.effect import Effect
from motes.model.emitter import Emitter
from motes.model.input_files import assets_of
from motes.model.rules import Rule, Script
from motes.model.shapes import Shape
from motes.runtime import plan as plans
from motes.runtime.plan import BirthPlan, BodyPlan, EmitterPlan, GraphPlan, Plan

T = TypeVar("T")
Key = tuple[Hashable, ...]
"""Names a part of a plan: its kind, its emitter or body, and what else it depends on."""

_MAX_TRANSIENT_PARTS = 64
_NS_PER_CANDIDATE, _NS_PER_MESH_CANDIDATE = 200, 1200
"""Most of a mesh's candidates hit it, because the mid phase has cleared the rest."""


class Setup(NamedTuple):
    """The live input that changes a plan. Objects and emitters go by their paths."""

    steered: frozenset[str] = frozenset()
    """The bodies that have been given a pose, which then overrides their formulas."""
    shapes: Mapping[str, Shape] = MappingProxyType({})
    """Bound shapes that replace the effect's own."""


def compile(effect: Effect, setup: Setup = Setup()) -> Plan:  # noqa: B008
    """The plan of an effect. It depends only on that, and on the files that it names."""
    return compiler_of(effect).plan(setup)


def compiler_of(effect: Effect) -> "Compiler":
    """An effect keeps its compiler until one of its files changes, so simulations share plans."""
    kept = side_table(effect)
    compiler = kept.get(Compiler)
    if not isinstance(compiler, Compiler) or compiler.is_stale:
        compiler = kept[Compiler] = Compiler(effect)
    return compiler


class Compiler:
    """Builds the plans of one effect, and remembers their parts so that they can share them."""

    def __init__(self, effect: Effect, parts: Mapping[Key, object] | None = None) -> None:
        # It binds a copy, or it would keep alive the effect that keeps it alive.
        self.effect = bind(copy(effect))
        self._stamps = {file: stamp(file) for file in assets_of(effect)}
        self._parts = dict(parts or {})
        self._transient: OrderedDict[Key, object] = OrderedDict()
        self._lock = threading.RLock()
        self.parents = parents_of(effect)
        self.order = parents_first(self.parents)
        self.bodies: list[Posed] = [*self.effect.objects.values()]
        self.bodies += [self.effect.emitters[name] for name in self.order]
        self.body_index = {thing.path: n for n, thing in enumerate(self.bodies)}
        self.bodies_by_name: dict[str, Posed] = {**self.effect.objects, **self.effect.emitters}
        self.layouts = {name: Layout(self.effect, name) for name in effect.emitters}
        for name in self.order:
            self.layouts[name] = replace(self.layouts[name], attributes=self._attributes(name))
        self.needs = solvers.needs_of(self.layouts)
        for name, needs in self.needs.items():
            self.layouts[name] = replace(self.layouts[name], solver_columns=needs.columns)

    @property
    def is_stale(self) -> bool:
        return any(stamp(file) != was for file, was in self._stamps.items())

    def with_forces(self, effect: Effect) -> "Compiler":
        """For an effect that differs only in forces on single particles, and in params' values."""
        ours = self.effect.emitters
        changed = {name for name, x in effect.emitters.items() if x.forces != ours[name].forces}
        kept = {
            key: part
            for key, part in self._parts.items()
            if not (key[0] in ("motion", "emitter") and key[1] in changed)
        }
        return Compiler(effect, kept)

    def plan(self, setup: Setup) -> Plan:
        effect = self.effect
        return self.part(
            ("plan", setup.steered),
            lambda: Plan(
                dimensions=effect.dimensions,
                meter=float(effect.meter),
                timing=timing_of(effect),
                params=tuple(param_uniforms(effect)),
                tables=sound_tables(effect),
                bodies=tuple(self.body(thing, setup) for thing in self.bodies),
                emitters=tuple(self._emitter(name, setup) for name in self.order),
                solvers=solvers.solver_plans(self, setup),
                mark_living=_marks()[0],
                mark_needed=_marks()[1],
            ),
            setup,
            setup.shapes,
            is_transient=True,
        )

    def part(
        self,
        key: Key,
        build: Callable[[], T],
        setup: Setup | None = None,
        paths: Sequence[str] | Mapping[str, object] = (),
        is_transient: bool = False,
    ) -> T:
        """What `build` gave for this key, and for the shapes that the setup gives those bodies.

        Live input can ask for any number of parts, so of those that depend on a shape or are
        marked `is_transient`, only the latest are kept.
        """
        shapes = {x: setup.shapes[x] for x in paths if x in setup.shapes} if setup else {}
        key = (*key, *((path, id(shape)) for path, shape in shapes.items()))
        with self._lock:
            if not (shapes or is_transient):
                if key not in self._parts:
                    self._parts[key] = build()
                return cast(T, self._parts[key])
            if key not in self._transient:
                self._transient[key] = build(), shapes  # Their ids must not be used again.
                if len(self._transient) > _MAX_TRANSIENT_PARTS:
                    self._transient.popitem(last=False)
            self._transient.move_to_end(key)
            return cast(tuple[T, object], self._transient[key])[0]

    def is_steered(self, thing: Posed, setup: Setup) -> bool:
        return any(x.path in setup.steered for x in with_mount(self.effect, thing))

    def shape_of(self, emitter: Emitter, setup: Setup) -> Shape | None:
        """What it emits from: a shape that it was given, or its object's, or its preset's."""
        mount = mount_of(self.effect, emitter)
        if mount is None or emitter.own_shape or emitter.path in setup.shapes:
            return setup.shapes.get(emitter.path, emitter.shape)
        return setup.shapes.get(mount.path, mount.shape)

    def parent_layouts(self, name: str) -> dict[str, Layout]:
        return {parent: self.layouts[parent] for parent in self.parents[name]}

    def parent_samples(self, name: str) -> dict[str, Value]:
        """A sample of each variable that any parent gives that emitter's births."""
        parents = self.parent_layouts(name).values()
        return {variable: x for layout in parents for variable, x in layout.as_parent().items()}

    def body(self, thing: Posed, setup: Setup) -> BodyPlan:
        is_steered, effect = self.is_steered(thing, setup), self.effect

        def build() -> BodyPlan:
            if not isinstance(thing, Emitter):
                return body_plan(effect, clock_scope(effect, "to an object"), thing, is_steered)
            # An emitter's pose may differ by particle, so this is a first one's.
            name = self.order[self.body_index[thing.path] - len(effect.objects)]
            samples = self.parent_samples(name) | dict(self.layouts[name].attributes)
            known = {variable: sample * 0.0 for variable, sample in samples.items()}
            p = clock_scope(effect, BEFORE_BIRTH).given(id=0.0, index=0.0, count=1.0, **known)
            return body_plan(effect, p, thing, is_steered)

        return self.part(("body", thing.path, is_steered), build)

    def birth(self, name: str, variant: Variant, setup: Setup) -> BirthPlan:
        layout, emitter = self.layouts[name], self.effect.emitters[name]
        variant = variant._replace(is_steered=self.is_steered(emitter, setup))
        return self.part(
            ("birth", name, variant),
            lambda: birth_plan(
                layout, self.parent_layouts(name), self.shape_of(emitter, setup), variant
            ),
            setup,
            self._shape_sources(emitter),
            is_transient=bool(variant.changes),
        )

    def colliders(
        self, names: Sequence[str], setup: Setup, layout: Layout | None = None
    ) -> plans.CollidersPlan:
        """The plan of the named colliders. With a layout, it has that emitter's contacts."""
        things = [None if name == EDGES else self.effect.objects[name] for name in names]
        is_still = all(self.body(thing, setup).is_still for thing in things if thing)
        indices = [self.body_index[thing.path] if thing else -1 for thing in things]
        key = "colliders", tuple(names), layout and layout.name
        paths = [x.path for x in things if x]
        moving = self.part(
            key,
            lambda: colliders.colliders_plan(
                self.effect,
                dict(zip(names, indices, strict=True)),
                setup.shapes,
                (layout.emitter, layout.log.records) if layout else None,
            ),
            setup,
            paths,
        )
        # The two share their meshes.
        still = self.part((*key, "still"), lambda: replace(moving, is_still=True), setup, paths)
        return still if is_still else moving

    def _shape_sources(self, emitter: Emitter) -> list[str]:
        return [thing.path for thing in with_mount(self.effect, emitter)]

    def _attributes(self, name: str) -> dict[str, Value]:
        """A sample of each attribute. Its parents' attributes are known, except in a cycle."""
        layout, parents = self.layouts[name], self.parent_layouts(name)
        if not layout.emitter.attributes:
            return {}
        shape = self.shape_of(layout.emitter, Setup())
        return self.part(
            ("attributes", name),
            lambda: Birth(layout, parents, layout.emitter, shape, Variant()).attributes,
        )

    def _emitter(self, name: str, setup: Setup) -> EmitterPlan:
        layout, emitter = self.layouts[name], self.effect.emitters[name]
        is_fed = bool(self.parents[name])
        schedule = self.part(
            ("schedule", name), lambda: schedule_plan(self.effect, emitter, is_fed)
        )
        birth, motion = self.birth(name, Variant(), setup), self._motion(layout, setup)
        rules, body = self._rules(layout, setup), self.body(emitter, setup)
        jumps = self.part(("jumps", name), lambda: jump_programs(layout))

        def build() -> EmitterPlan:
            passes, after_preview, carrier = rules, None, None
            if jumps is not None:
                before, after, between = map(GraphPlan, jumps)
                passes = (plans.RulesPlan(before), *rules, plans.RulesPlan(after))
                after_preview = between if "holder" in layout.columns else None
            if layout.is_local:
                placing = self.part(("placing", name), lambda: placing_program(layout))
                is_nudged = any(
                    x.startswith("param.") or ".heading." in x for x in body.pose.inputs
                )
                carrier = plans.CarrierPlan(GraphPlan(placing), is_nudged)
            return EmitterPlan(
                name=name,
                columns=MappingProxyType(layout.columns),
                body=self.body_index[emitter.path],
                capacity=emitter.capacity,
                recycles=emitter.capacity is not None and emitter.when_full == "recycle",
                schedule=schedule,
                birth=birth,
                motion=motion,
                rules=passes,
                after_preview=after_preview,
                carrier=carrier,
                history=layout.history,
            )

        key = "emitter", name, birth, motion, rules
        return self.part(key, build, is_transient=bool(setup.shapes or setup.steered))

    def _rules(
        self, layout: Layout, setup: Setup
    ) -> tuple[plans.RulesPlan | plans.ScriptPlan, ...]:
        passes: list[plans.RulesPlan | plans.ScriptPlan] = []
        for is_script, group in groupby(layout.emitter.rules, lambda x: isinstance(x, Script)):
            run = list(group)
            passes += [self._script(x) for x in run if isinstance(x, Script)]
            if not is_script:
                passes.append(self._rule_run(layout, cast(list[Rule], run), setup))
        return tuple(passes)

    def _script(self, script: Script) -> plans.ScriptPlan:
        path, function = script.path, script.function
        return self.part(("script", path), lambda: plans.ScriptPlan(path, function))

    def _rule_run(self, layout: Layout, rules: list[Rule], setup: Setup) -> plans.RulesPlan:
        variant, emitting = Variant(parent=layout.name), [rule for rule in rules if rule.emit]
        births = tuple(self.birth(str(rule.emit), variant, setup) for rule in emitting)

        def read_by(child: str) -> Mapping[str, str]:
            return self.birth(child, variant, Setup()).graph.program.inputs("lookup")

        graph = self.part(("rules", rules[0].path), lambda: RuleGraph(layout, rules, read_by))

        def build() -> plans.RulesPlan:
            events = (
                plans.EventPlan(x.path, self.order.index(str(x.emit)), graph.logs[x.path], birth)
                for x, birth in zip(emitting, births, strict=True)
            )
            reports = (
                plans.ReportPlan(x.path, x.event, layout.name, graph.reports[x.path])
                for x in rules
                if x.event
            )
            return plans.RulesPlan(GraphPlan(graph.program), tuple(events), tuple(reports))

        return self.part(("events", rules[0].path, births), build, is_transient=bool(setup.shapes))

    def _motion(self, layout: Layout, setup: Setup) -> plans.MotionPlan:
        name, needs, graph, contacts = layout.name, self.needs[layout.name], None, None
        if layout.colliders:
            found = self.colliders([collider.name for collider in layout.colliders], setup, layout)
            kinds = tuple(found.surfaces.forms["kind"].tolist())
            cost = _NS_PER_MESH_CANDIDATE if MESH in kinds else _NS_PER_CANDIDATE
            contacts = plans.ContactsPlan(found, layout.log.lines, needs.min_radius, cost)
            pose = self.body(self.bodies[found.records["body"][0]], setup).pose
            plane = lone_plane(layout, found, pose)
            carries = not found.is_still or bool(found.records["is_reshaped"].any())
            graph = ContactGraph(kinds, needs.min_radius, carries and layout.sticks, plane)

        def build() -> plans.MotionPlan:
            tables = {x: t for force in layout.emitter.forces for x, t in force.tables().items()}
            tables |= {SLABS: contacts.colliders.surfaces.slabs} if contacts else {}

            def variant(which: MotionVariant, counts_few: bool = True) -> GraphPlan:
                key = "motion", name, which, graph
                program = self.part(key, lambda: motion_program(layout, which, graph))
                return GraphPlan(program, tables, counts_few)

            has_lean = is_lean_worthwhile(layout, variant(MotionVariant.EXACT).program)
            return plans.MotionPlan(
                # The newborn of one step are alike: if one is near an object, most are.
                exact=variant(MotionVariant.EXACT, counts_few=not has_lean),
                lean=variant(MotionVariant.LEAN) if has_lean else None,
                kick=variant(MotionVariant.KICK) if needs.takes_sub_steps else None,
                drift=variant(MotionVariant.DRIFT) if needs.takes_sub_steps else None,
                contacts=contacts if graph and graph.plane is None else None,
                can_kill=any(isinstance(x.contact, Kill) for x in layout.colliders),
            )

        key = "motion", name, contacts and contacts.colliders
        return self.part(key, build, is_transient=bool(setup.shapes))


@cache
def _marks() -> tuple[GraphPlan, GraphPlan]:
    """`Plan.mark_living` and `Plan.mark_needed`, which are the same for every effect."""
    lifetime, start_age = column("lifetime"), age_at(1.0)
    living, needed = age_at(uniform("left")) < lifetime, (start_age < lifetime) | (start_age <= 0)
    mark_living, mark_needed = (GraphPlan(Program({"mark": x}, x)) for x in (living, needed))
    return mark_living, mark_needed
