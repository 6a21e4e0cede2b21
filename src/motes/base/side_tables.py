"""Per-object caches that are stored outside the object, so that it stays plain data."""

import weakref
from collections.abc import Hashable

_tables: dict[int, dict[Hashable, object]] = {}


def side_table(owner: object) -> dict[Hashable, object]:
    """A dict that lives as long as this very object. Nothing in it may refer to the object."""
    if id(owner) not in _tables:
        weakref.finalize(owner, _tables.pop, id(owner), None)
    return _tables.setdefault(id(owner), {})
