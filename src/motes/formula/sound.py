"""The `sound` variables, as look-ups in a table.

Row `n` is for the time `(n - 1) / ROWS_PER_SECOND`. It holds the `LEVELS` then, and the time of the
latest onset before the next row. The first row and the last two are silent.
"""

from motes.formula import library as f
from motes.formula.graph import Node, constant_lookup, editable
from motes.formula.vectors import Value

TABLE = "sound.table"
LEVELS = ("level", "bass", "mid", "treble")
ROWS_PER_SECOND = 100
NEVER = -1e6
"""The onset time in the rows that come before the first onset."""
_WIDTH = len(LEVELS) + 1
_NUDGE = 1e-7
"""A shift that keeps an onset at the very end of a step in one step, however times round."""


def sound_variables(t: Node, dt: Node, length: int) -> dict[str, Value]:
    """The variables `sound.*` at the time `t`, for a table of `length` numbers."""
    place = f.clamp(t * ROWS_PER_SECOND + 1, 0.0, editable(length // _WIDTH - 2))
    row = f.floor(place)
    first, share = row.as_uint() * _WIDTH, (place - row).wrapped()

    def read(offset: int) -> Node:
        return constant_lookup(TABLE, first + offset)

    found: dict[str, Value] = {
        name: f.mix(read(n), read(n + _WIDTH), share).within(0, 1) for n, name in enumerate(LEVELS)
    }
    latest, before = (t + _NUDGE - read(n * _WIDTH + len(LEVELS)) for n in (0, -1))
    since = f.where(latest >= 0, latest, f.where(row > 0, before, -NEVER)).wrapped()
    found |= {"beat": since < dt, "since_beat": since}
    return {f"sound.{name}": value for name, value in found.items()}
