"""What all simulations of one effect have in common, so that a game can make them by the dozen."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from motes.model.description import unbound
from motes.model.effect import Effect

T = TypeVar("T")


def shared(effect: Effect, key: Hashable, build: Callable[[], T]) -> T:
    """What `build` gave for this key and this very effect. It lives as long as the effect does.

    It must follow from the effect alone, and never change: a graph or a program, not a kernel.
    """
    kept: dict[Hashable, T] = vars(unbound(effect)).setdefault("_shared", {})
    if key not in kept:
        kept[key] = build()
    return kept[key]
