"""Facts about looks that splats, solids, lights and exporters must agree on."""

import numpy as np

from motes.compiler.headings import heading_of
from motes.engine.view import EmitterView, View
from motes.formula import library as f
from motes.formula.graph import Node
from motes.formula.rotations import from_angles, from_up
from motes.formula.scope import Scope
from motes.formula.vectors import Vec
from motes.model.description import unbound
from motes.model.interactions import Gas
from motes.model.looks import Look, Model, Pyro


def drawn_looks(view: View) -> list[tuple[EmitterView, Look]]:
    """Every look with its emitter. Emitters that share their air and their `Pyro` draw it once."""
    found: list[tuple[EmitterView, Look]] = []
    seen: list[tuple[str, Look]] = []
    for emitter in view.emitters:
        for look in emitter.emitter.look:
            if isinstance(look, Pyro):
                if (drawing := (gas_of(emitter).group, unbound(look))) in seen:
                    continue
                seen.append(drawing)
            found.append((emitter, look))
    return found


def gas_of(emitter: EmitterView) -> Gas:
    """The force of an emitter that has a `Pyro`."""
    return next(force for force in emitter.emitter.forces if isinstance(force, Gas))


def is_additive(look: Look) -> bool:
    """Whether it only adds light. Any kind of look may have a `blend` field."""
    return getattr(look, "blend", "") == "add"


def multiplies(look: Look) -> bool:
    return getattr(look, "blend", "") == "multiply"


def opacity_of(p: Scope, look: Look) -> Node:
    """A particle's `opacity` times the alpha of its `color`, from 0 to 1."""
    return f.clamp(p(look.opacity) * p(look.color).alpha)


def model_axes(p: Scope, look: Model) -> list[Vec]:
    """A particle's own x, y and z in the world. On a canvas it is flat."""
    rotation = from_angles(p(look.rotation))
    if look.align:
        rotation = from_up(heading_of(p)).after(rotation)
    axes = [rotation(Vec(axis)) for axis in np.eye(p.dimensions)]
    return axes if len(axes) == 3 else [*axes, f.vec(0.0, 0.0, 0.0)]
