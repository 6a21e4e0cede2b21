"""What all simulations of one effect have in common, so that a game can make them by the dozen."""

from collections.abc import Callable, Hashable
from typing import TypeVar, cast

from motes.base.side_tables import side_table
from motes.model.effect import Effect

T = TypeVar("T")


def shared(effect: Effect, key: Hashable, build: Callable[[], T]) -> T:
    """What `build` gave for this key and this very effect. It lives as long as the effect does.

    It must follow from the effect alone, never change, and not refer to the effect.
    """
    kept = side_table(effect)
    if key not in kept:
        kept[key] = build()
    return cast(T, kept[key])
