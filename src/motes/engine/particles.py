"""Particles as NumPy arrays, for users: snapshots, and the arrays that a script may change."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from motes.base.errors import EffectError, suggest
from motes.compiler.layout import Layout
from motes.formula.vectors import named_parts, size_of
from motes.model.rules import SETTABLE
from motes.runtime.host import Runtime
from motes.runtime.plan import ScriptPlan


class Particles:
    """The live particles of one emitter, in the world, oldest first.

    Each array has a row per particle. `p["heat"]` gives an attribute.
    """

    position: np.ndarray
    velocity: np.ndarray
    age: np.ndarray
    lifetime: np.ndarray
    mass: np.ndarray
    id: np.ndarray

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        vars(self)["_arrays"] = arrays

    def __len__(self) -> int:
        return len(self.id)

    def __contains__(self, name: object) -> bool:
        return name in vars(self)["_arrays"]

    __iter__ = None  # It has arrays by name, and no objects for single particles.

    def __getitem__(self, name: str) -> np.ndarray:
        arrays: dict[str, np.ndarray] = vars(self)["_arrays"]
        if name not in arrays:
            raise _NoSuchVariable(f'particles have no "{name}".{suggest(name, arrays)}')
        return arrays[name]

    def __setitem__(self, name: str, value: ArrayLike) -> None:
        self[name][...] = value

    def __getattr__(self, name: str) -> np.ndarray:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    __setattr__ = __setitem__

    def __dir__(self) -> list[str]:
        return list(vars(self)["_arrays"])

    def __repr__(self) -> str:
        return f"<{len(self):,} particles: {', '.join(vars(self)['_arrays'])}>"


class _NoSuchVariable(EffectError, KeyError, AttributeError):
    """An unknown array, which may have been asked for as an item or as an attribute."""


def snapshot(runtime: Runtime, emitter: int, layout: Layout, rows: np.ndarray) -> Particles:
    """A copy of those rows of the pool that shows the present."""
    columns = runtime.columns(emitter)

    def gathered(names: list[str]) -> np.ndarray:
        parts = [columns[name].take(rows) for name in names]
        return np.stack(parts, axis=1) if len(parts) > 1 else parts[0]

    arrays = {name: gathered(parts) for name, parts in _settable(layout).items()}
    return Particles(
        arrays | {"age": _ages(runtime, emitter, rows), "id": ids(runtime, emitter, rows)}
    )


def ids(runtime: Runtime, emitter: int, rows: np.ndarray) -> np.ndarray:
    """Only the low 32 bits are stored; the rest follow from the next id."""
    next_id = runtime.pool(emitter).next_id
    behind = np.uint32(next_id % 2**32) - runtime.columns(emitter)["id"].take(rows)
    whole: np.ndarray = np.uint64(next_id) - behind.astype(np.uint64)
    return whole


def _ages(runtime: Runtime, emitter: int, rows: np.ndarray) -> np.ndarray:
    """At the end of the interval: `variables.age_at`, without the cost of a graph."""
    clock, columns = runtime.clock, runtime.columns(emitter)
    whole = np.uint32((clock.step + 1) % 2**32) - columns["born_step"].take(rows)
    steps = (
        whole.astype(np.float32) - np.float32(clock.uniforms.left) + columns["born_lead"].take(rows)
    )
    ages: np.ndarray = np.maximum(steps, 0) / np.float32(clock.rate)
    return ages


class ScriptRunner:
    """Calls a script, once a step, on all of its emitter's particles that live."""

    def __init__(self, layouts: Sequence[Layout]) -> None:
        self._layouts = layouts

    def __call__(self, runtime: Runtime, emitter: int, script: ScriptPlan) -> None:
        layout, rows = self._layouts[emitter], runtime.live_rows(emitter)
        particles = snapshot(runtime, emitter, layout, rows)
        particles.age.flags.writeable = particles.id.flags.writeable = False
        script.function(particles, runtime.clock.dt)
        for name, parts in _settable(layout).items():
            for part, values in zip(parts, np.atleast_2d(particles[name].T), strict=True):
                runtime.columns(emitter)[part][rows] = values


def _settable(layout: Layout) -> dict[str, list[str]]:
    """The columns of each array that a script may change. A colour's alpha is left out."""
    state = layout.stored_state()
    return {
        name: list(named_parts(layout.column_of(name), state[name]))[: size_of(state[name])]
        for name in (*SETTABLE, *layout.attributes)
    }
