"""What happens to a particle when it meets an object."""

from collections.abc import Sequence
from dataclasses import KW_ONLY

from motes.model.description import Description, described
from motes.model.fields import Amount, ObjectName, Share

EDGES = "edges"
"""The name by which a contact means the border of the canvas."""


@described
class Contact(Description, abstract=True):
    """What a particle does when it meets a surface, from either side."""

    object: Sequence[ObjectName] | None = None
    """The objects that it applies to: all of them by default. A canvas's border is "edges"."""
    _: KW_ONLY
    radius: Amount = 0.0
    """How far the particle's centre stays from the surface."""


@described
class Bounce(Contact):
    """Rebounds, and comes to rest or slides once its bounces are too small to see."""

    restitution: Amount = 0.5
    """The share of its speed toward the surface that it leaves with."""
    friction: Amount = 0.0
    """Coulomb's coefficient: the tangent of the steepest slope that it can rest on."""
    roughness: Share = 0.0
    """How much rebounds scatter: 0 is a mirror, and 1 is any direction away from the surface."""


@described
class Slide(Contact):
    """Runs along the surface without rebounding."""

    friction: Amount = 0.0
    """Coulomb's coefficient: the tangent of the steepest slope that it can rest on."""
    adhesion: Amount = 0.0
    """The acceleration that holds it to the surface, even under an overhang."""


@described
class Stick(Contact):
    """Stays where it lands, and is carried along by the object."""


@described
class Kill(Contact):
    """Dies where it lands."""
