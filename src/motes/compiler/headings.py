"""The way that each particle last moved, for looks that still point that way at rest."""

from collections.abc import Sequence

from motes.formula.graph import Node
from motes.formula.library import dot, where
from motes.formula.scope import Scope, bound
from motes.formula.vectors import Vec, as_vec, column_vector
from motes.model.looks import Look, Model, Sprite

VARIABLE = "particle.heading"
"""The heading's name in a scope. No attribute can have a dot in its name."""
_MIN_SPEED = 1e-4
"""In meters a second. The direction of a slower particle may be only rounding."""
_ROUND_MASKS = (None, "soft", "disc", "ring")


def needs_heading(looks: Sequence[Look]) -> bool:
    """Whether a bound look turns with its motion in a way that shows at rest."""
    return any(
        (isinstance(look, Sprite | Model) and look.align)
        or (isinstance(look, Sprite) and bound(look.stretch).value != 0 and not _is_round(look))
        for look in looks
    )


def heading_of(p: Scope) -> Vec:
    """What a look aligns a particle with. Its length means nothing."""
    return as_vec(p.variables.get(VARIABLE, p.velocity))


def latest_heading(velocity: Vec, is_stuck: Node, meter: float) -> Vec:
    """Graph code for the velocity, or for the kept heading if the particle is stuck or at rest."""
    kept = column_vector("heading", len(velocity))
    moves = dot(velocity, velocity) > (_MIN_SPEED * meter) ** 2
    heading: Vec = where((moves & ~is_stuck) | (dot(kept, kept) == 0), velocity, kept)
    return heading


def _is_round(look: Sprite) -> bool:
    size = bound(look.size).value
    is_oblong = isinstance(size, tuple) or (isinstance(size, str) and "vec" in size)
    return not (is_oblong or look.texture) and look.mask in _ROUND_MASKS
