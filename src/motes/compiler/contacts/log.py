"""The log in which the motion kernel lists candidates, with all that the resolver must know."""

from collections.abc import Sequence

import numpy as np

from motes.compiler.flight import Trajectory
from motes.compiler.variables import age_at
from motes.formula.graph import Node, lane, uniform
from motes.formula.scope import BoundField, Scope
from motes.model.contacts import Contact, Kill, Stick
from motes.runtime.collisions import layout

_RESPONSES: dict[type, int] = {Stick: layout.STICKS, Kill: layout.KILLS}


class CandidateLog:
    """Each setting of a contact is a constant in its obstacle's record, or else gets a line."""

    def __init__(self, contacts: Sequence[Contact], records: np.ndarray) -> None:
        self._records = records
        self._formulas: list[BoundField] = []
        for record, contact in zip(records, contacts, strict=True):
            self._describe(record, contact)
        self._scatters = self.may_be_set(layout.ROUGHNESS)
        count = layout.FIXED_LINES + len(self._formulas) + 3 * self._scatters
        self.lines, self.rows = np.zeros((count, 0), np.float32), np.zeros(0, np.uint32)
        self._arrays: dict[str, np.ndarray] = {}

    def may_be_set(self, which: int) -> bool:
        """Whether a setting is anywhere more than zero, or may be."""
        constants, lines = self._records["constants"][:, which], self._records["lines"][:, which]
        return bool(((constants > 0) | (lines >= 0)).any())

    def entry(self, p: Scope, flight: Trajectory) -> dict[str, Node]:
        """Graph code for what is stored of one candidate."""
        lines = dict(enumerate(flight.start, layout.START))
        lines |= enumerate(flight.start_velocity, layout.START_VELOCITY)
        lines |= {layout.SPAN: flight.span, layout.DRAG: flight.drag}
        lines[layout.AGE] = age_at(uniform("left.begin"))
        lines |= enumerate(map(p, self._formulas), layout.FIXED_LINES)
        if self._scatters:
            lines |= enumerate(p.direction("contacts.scatter", fresh=True), len(self.lines) - 3)
        return {"log.row": lane()} | {f"log.{line}": node for line, node in lines.items()}

    def arrays(self, capacity: int) -> dict[str, np.ndarray]:
        """Those that an entry names, with room for so many entries."""
        if len(self.rows) < capacity:
            self.lines = np.zeros((len(self.lines), capacity), np.float32)
            self.rows = np.zeros(capacity, np.uint32)
            self._arrays = {f"log.{line}": array for line, array in enumerate(self.lines)}
            self._arrays["log.row"] = self.rows
        return self._arrays

    def _describe(self, record: np.void, contact: Contact) -> None:
        record["response"], record["lines"] = _RESPONSES.get(type(contact), layout.REBOUNDS), -1
        for which, name in enumerate(layout.SETTINGS):
            slot = getattr(contact, name, None)
            if slot is None or isinstance(slot.value, float):
                record["constants"][which] = 0.0 if slot is None else slot.value
                continue
            if slot not in self._formulas:
                self._formulas.append(slot)
            record["lines"][which] = layout.FIXED_LINES + self._formulas.index(slot)
