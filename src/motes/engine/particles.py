"""Particles as NumPy arrays, for users: snapshots, and the arrays that a script may change."""

from typing import TYPE_CHECKING, Any

import numpy as np

from motes.base.errors import EffectError, suggest
from motes.formula.vectors import Color, named_parts
from motes.model.rules import SETTABLE, Script

if TYPE_CHECKING:
    from motes.engine.pool import Pool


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

    def __setitem__(self, name: str, value: Any) -> None:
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
    """It is asked for as an item or as an attribute."""


def snapshot(pool: "Pool", rows: np.ndarray) -> Particles:
    def gathered(name: str, like: Any) -> np.ndarray:
        parts = [pool.rows[part].take(rows) for part in _parts(pool, name, like)]
        return np.stack(parts, axis=1) if len(parts) > 1 else parts[0]

    arrays = {name: gathered(name, like) for name, like in _settable(pool).items()}
    return Particles(arrays | {"age": pool.ages(rows), "id": pool.ids(rows)})


class ScriptRun:
    def __init__(self, pool: "Pool", script: Script) -> None:
        self._pool, self._function = pool, script.function

    def run(self, start: int, stop: int) -> None:
        """Calls it, once a step, on all that live."""
        pool = self._pool
        if start:
            return
        rows = pool.live_rows()
        particles = snapshot(pool, rows)
        particles.age.flags.writeable = particles.id.flags.writeable = False
        self._function(particles, pool.world.clock.dt)
        for name, like in _settable(pool).items():
            columns = np.atleast_2d(particles[name].T)
            for part, values in zip(_parts(pool, name, like), columns, strict=True):
                pool.rows[part][rows] = values


def _settable(pool: "Pool") -> dict[str, Any]:
    state = pool.layout.stored_state()
    return {name: state[name] for name in (*SETTABLE, *pool.layout.attributes)}


def _parts(pool: "Pool", name: str, like: Any) -> list[str]:
    parts = list(named_parts(pool.layout.column_of(name), like))
    return parts[:3] if isinstance(like, Color) else parts
