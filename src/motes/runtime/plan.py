"""The plan: a compiled effect, as immutable data. A simulation is a plan plus buffers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from motes.backend.graphs.interpreter import interpret
from motes.formula.graph import Node
from motes.formula.program import Program
from motes.geometry.animation import MeshAnimation
from motes.geometry.surfaces import Surfaces

if TYPE_CHECKING:
    from motes.runtime.linker import Linker
    from motes.runtime.state import Solver

POINTER_TRACK = "track.pointer"


@dataclass(frozen=True, eq=False)
class GraphPlan:
    """A graph over an emitter's rows, with the constant tables that it looks up."""

    program: Program
    tables: Mapping[str, np.ndarray] = field(default_factory=dict)
    counts_few: bool = True
    """Whether few of its rows are likely to be counted."""


@dataclass(frozen=True, eq=False)
class ScalarsPlan:
    """A few formulas that have one value at a time, such as a rate or a pose."""

    constants: tuple[float, ...]
    """Each one's value, or 0 for those that the program works out."""
    program: Program | None = None
    """Its stores are named by their places among the values."""

    @property
    def inputs(self) -> frozenset[str]:
        return frozenset(self.program.inputs("uniform") if self.program else ())

    def outputs_in(self, values: np.ndarray) -> dict[str, np.ndarray]:
        """The arrays to bind to the program, so that it writes each result into `values`."""
        return {name: values[int(name) :] for name in self.program.stores} if self.program else {}

    def evaluate(
        self, uniforms: Mapping[str, float], tables: Mapping[str, np.ndarray]
    ) -> np.ndarray:
        """Computes the values once through NumPy, which is quicker than compiling the program."""
        values = np.array(self.constants)
        if self.program is not None:
            interpret(self.program, uniforms, {**tables, **self.outputs_in(values)}, 0, 1)
        return values


@dataclass(frozen=True, eq=False)
class BodyPlan:
    """The pose of an object or emitter."""

    pose: ScalarsPlan
    """`world_from_body`, as three rows of four. On a canvas, all that has to do with z is 0."""
    tracks: tuple[str, ...]
    """The live input that can move it: the pointer, and once it is steered, its own."""
    is_still: bool


@dataclass(frozen=True, eq=False)
class BirthPlan:
    """The graph that writes newborn rows."""

    graph: GraphPlan
    lifetime: Node
    """The graph of a newborn's lifetime, from which a bound on it can be found."""
    sites: int = 0
    """How many places a shape that is filled has."""


@dataclass(frozen=True, eq=False)
class SchedulePlan:
    """When an emitter gives birth. Its formulas read `schedule.t` and `schedule.key`."""

    times: ScalarsPlan
    """In seconds: start, stop, the gap between repeats of the burst, and each burst's time."""
    rate: ScalarsPlan | None
    burst: ScalarsPlan | None
    spacing: ScalarsPlan | None
    paths: tuple[str, str, str]
    """The fields behind those three, for errors."""
    is_rate_steady: bool
    """Whether only params can change the rate."""
    repeats: bool


@dataclass(frozen=True, eq=False)
class EventPlan:
    """A rule that emits: what it logs of each event, and the births that read that log."""

    path: str
    child: int
    log: Mapping[str, str]
    """For each table that the births look up, the store of the rules' graph that fills it. The
    first three are the number of children, the first one's lead and the gap between them."""
    birth: BirthPlan


@dataclass(frozen=True, eq=False)
class ReportPlan:
    """A rule with an `event`, which the host is told of."""

    path: str
    name: str
    emitter: str
    log: tuple[str, ...]
    """The stores of the rules' graph that say whether it held, what was then left of the step, and
    the position and velocity."""


@dataclass(frozen=True, eq=False)
class RulesPlan:
    """A run of rules, as one graph. It counts the rows that have events."""

    graph: GraphPlan
    events: tuple[EventPlan, ...] = ()
    reports: tuple[ReportPlan, ...] = ()


@dataclass(frozen=True, eq=False)
class ScriptPlan:
    """A user's Python, which only a Python host can run."""

    path: str
    function: Callable[..., object]


@dataclass(frozen=True, eq=False)
class DeformationPlan:
    """How a collider that is an animated mesh changes its form."""

    collider: int
    time: ScalarsPlan
    """The moment of the animation, at `t_start`."""
    animation: MeshAnimation
    faces: np.ndarray
    """In the order of the BVH's leaves."""
    speed: float
    """The highest of any vertex. It is 0 for an open mesh, which has no inside to leave."""


@dataclass(frozen=True, eq=False)
class CollidersPlan:
    """Some colliders, as the kernel functions of `collisions` read them."""

    surfaces: Surfaces
    records: np.ndarray
    """A `collision_state.COLLIDER` for each."""
    is_still: bool
    deformations: tuple[DeformationPlan, ...] = ()


@dataclass(frozen=True, eq=False)
class ContactsPlan:
    """An emitter's collisions that are left to the resolver."""

    colliders: CollidersPlan
    log_lines: int
    """How many numbers the motion graph logs of each candidate, besides its row."""
    min_radius: float
    ns_per_candidate: float


@dataclass(frozen=True, eq=False)
class MotionPlan:
    """The graphs that move an emitter's particles."""

    exact: GraphPlan
    """Each row flies from its birth, if that is in the interval."""
    lean: GraphPlan | None
    """For older rows, which all fly for the whole interval and so share the costly factors."""
    kick: GraphPlan | None
    """For a solver's sub-steps: forces change the velocity, and nothing moves."""
    drift: GraphPlan | None
    """For those too: rows move straight, and meet objects."""
    contacts: ContactsPlan | None
    can_kill: bool


@dataclass(frozen=True, eq=False)
class CarrierPlan:
    """How a local emitter takes its particles along."""

    placing: GraphPlan
    is_nudged: bool
    """Whether params or a heading can change its pose, which they do only between steps."""


@dataclass(frozen=True)
class HistoryPlan:
    """A ring of earlier positions, for trails. A place is taken each time `every` steps pass."""

    every: int
    places: int
    may_jump: bool
    """Whether each place also keeps how often the particle had jumped by then."""


@dataclass(frozen=True, eq=False)
class EmitterPlan:
    """One emitter: its columns, and the passes of its step."""

    name: str
    columns: Mapping[str, str]
    """The type of each, in order. `pool.ID` and the constants after it say how they begin."""
    body: int
    capacity: int | None
    recycles: bool
    schedule: SchedulePlan
    birth: BirthPlan
    motion: MotionPlan
    rules: tuple[RulesPlan | ScriptPlan, ...]
    after_preview: GraphPlan | None
    """What a frame between steps runs in place of the rules."""
    carrier: CarrierPlan | None
    history: HistoryPlan | None


class SolverPlan(ABC):
    """A force between the particles of some emitters."""

    @abstractmethod
    def link(self, linker: "Linker") -> "Solver":
        """Makes the solver's state for one simulation."""


@dataclass(frozen=True)
class Timing:
    """The length of a step, and of a loop."""

    rate: float
    """Steps a second."""
    cycle: int
    """The steps in a loop, or 0."""
    duration: float
    prewarm: float


@dataclass(frozen=True, eq=False)
class Plan:
    """All that it takes to simulate an effect."""

    dimensions: int
    meter: float
    timing: Timing
    params: tuple[str, ...]
    """The uniforms that hold the effect's params."""
    tables: Mapping[str, np.ndarray]
    """Constant arrays that any graph may look up."""
    bodies: tuple[BodyPlan, ...]
    """The objects', and then the emitters'."""
    emitters: tuple[EmitterPlan, ...]
    """Parents come before their children, but for cycles."""
    solvers: tuple[SolverPlan, ...]
    mark_living: GraphPlan
    """Marks and counts the rows that are alive at the end of the interval."""
    mark_needed: GraphPlan
    """The same for those that were alive when the step began, or have been born since."""

    @property
    def reports(self) -> list[ReportPlan]:
        return [report for rules in self._rule_runs() for report in rules.reports]

    def events_feeding(self, child: int) -> list[EventPlan]:
        """The rules that give birth to that emitter's particles."""
        return [x for rules in self._rule_runs() for x in rules.events if x.child == child]

    def _rule_runs(self) -> list[RulesPlan]:
        return [x for each in self.emitters for x in each.rules if isinstance(x, RulesPlan)]
