"""Which emitters feed which, by the rules that emit."""

from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from motes.model.effect import Effect
from motes.model.rules import Rule


def parents_of(effect: Effect) -> dict[str, list[str]]:
    """For each emitter, those whose rules emit from it."""
    parents: dict[str, list[str]] = {name: [] for name in effect.emitters}
    for name, emitter in effect.emitters.items():
        for child in {rule.emit for rule in emitter.rules if isinstance(rule, Rule) and rule.emit}:
            parents[child].append(name)
    return parents


def parents_first(parents: dict[str, list[str]]) -> list[str]:
    """A cycle is cut before whichever of its emitters the effect lists first."""
    graph, listed = {name: list(feeders) for name, feeders in parents.items()}, list(parents)
    while True:
        try:
            return list(TopologicalSorter(graph).static_order())
        except CycleError as error:
            parent, child = min(pairwise(error.args[1]), key=lambda link: listed.index(link[1]))
            graph[child].remove(parent)


def feeds_itself(parents: dict[str, list[str]], name: str) -> bool:
    ancestors: set[str] = set()
    waiting = [name]
    while waiting:
        fresh = set(parents[waiting.pop()]) - ancestors
        ancestors |= fresh
        waiting += fresh
    return name in ancestors
