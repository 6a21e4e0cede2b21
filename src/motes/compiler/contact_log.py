"""The log to which the motion graph appends candidates, with all that the resolver must know."""

from collections.abc import Sequence

import numpy as np

from motes.compiler.integrator import Trajectory
from motes.compiler.variables import age_at
from motes.formula.graph import Node, lane, uniform
from motes.formula.scope import BoundField, Scope
from motes.model.contacts import Contact, Kill, Stick
from motes.runtime import collision_state

_RESPONSES: dict[type, int] = {Stick: collision_state.STICKS, Kill: collision_state.KILLS}


class CandidateLog:
    """The lines of the log. A contact's setting gets one, unless it is a constant.

    `records` has a `COLLIDER` for each contact, with its response and settings filled in.
    """

    def __init__(self, contacts: Sequence[Contact]) -> None:
        self.records = np.zeros(len(contacts), collision_state.COLLIDER)
        self._formulas: list[BoundField] = []
        for record, contact in zip(self.records, contacts, strict=True):
            self._describe(record, contact)
        self._scatters = self.may_be_set(collision_state.ROUGHNESS)
        self.lines = collision_state.FIXED_LINES + len(self._formulas) + 3 * self._scatters

    def may_be_set(self, which: int) -> bool:
        """Whether a setting is anywhere more than zero, or may be."""
        constants, lines = self.records["constants"][:, which], self.records["lines"][:, which]
        return bool(((constants > 0) | (lines >= 0)).any())

    def entry(self, p: Scope, flight: Trajectory) -> dict[str, Node]:
        """Graph code for what is stored of one candidate."""
        lines = dict(enumerate(flight.start, collision_state.START))
        lines |= enumerate(flight.start_velocity, collision_state.START_VELOCITY)
        lines |= {collision_state.SPAN: flight.span, collision_state.DRAG: flight.drag}
        lines[collision_state.AGE] = age_at(uniform("left_at_begin"))
        lines |= enumerate(map(p, self._formulas), collision_state.FIXED_LINES)
        if self._scatters:
            lines |= enumerate(p.direction("contacts.scatter", fresh=True), self.lines - 3)
        return {"log.row": lane()} | {f"log.{line}": node for line, node in lines.items()}

    def _describe(self, record: np.void, contact: Contact) -> None:
        record["response"] = _RESPONSES.get(type(contact), collision_state.REBOUNDS)
        record["lines"] = -1
        for which, name in enumerate(collision_state.SETTINGS):
            field = getattr(contact, name, None)
            if field is None or isinstance(field.value, float):
                record["constants"][which] = 0.0 if field is None else field.value
                continue
            if field not in self._formulas:
                self._formulas.append(field)
            record["lines"][which] = collision_state.FIXED_LINES + self._formulas.index(field)
