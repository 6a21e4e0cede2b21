"""Forces between particles: one solver for each set of emitters that feel each other."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from motes.compiler.layout import Layout
from motes.runtime.plan import SolverPlan

if TYPE_CHECKING:
    from motes.compiler.compiler import Compiler, Setup


class SolverNeeds(NamedTuple):
    """What an emitter's solvers ask of its own plan."""

    columns: Mapping[str, str] = {}
    min_radius: float = 0.0
    """How near its particles' centres may come to a surface."""
    takes_sub_steps: bool = False
    """Whether a solver moves its particles, by kicks and drifts."""


def needs_of(layouts: Mapping[str, Layout]) -> dict[str, SolverNeeds]:
    return {name: SolverNeeds() for name in layouts}


def solver_plans(compiler: "Compiler", setup: "Setup") -> tuple[SolverPlan, ...]:
    return ()
