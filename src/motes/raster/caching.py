"""Two ways to avoid building something again: for one simulation, and for the whole process.

Graphs are slow to build, and an edit in the studio changes few of them. So each is filed under
all that it depends on, and the next effect finds it there.
"""

from collections.abc import Callable, Collection, Hashable
from typing import TypeVar, cast

from motes.backend.code_cache import cached
from motes.compiler.variables import names_read
from motes.engine.sharing import shared
from motes.engine.view import EmitterView, View
from motes.formula.program import Program
from motes.formula.scope import Scope
from motes.formula.vectors import named_parts
from motes.model.description import unbound
from motes.model.looks import Look

T = TypeVar("T")


def per_simulation(view: View, key: Hashable, build: Callable[[], T]) -> T:
    """What `build` gave for this key, kept for as long as the simulation lives."""
    if key not in view.cache:
        view.cache[key] = build()
    return cast(T, view.cache[key])


def per_process(key: Hashable, build: Callable[[], T]) -> T:
    """What `build` gave for this key, in any simulation. The key must settle it all."""
    return cached(("raster", key), build)


def scope_key(view: View) -> Hashable:
    """A key that is equal for effects whose formulas outside emitters make the same graphs."""
    effect = view.effect

    def build() -> Hashable:
        read = names_read((effect.objects, effect.camera, effect.lights, effect.film))
        return _fingerprint(view.scope(), effect.params.keys() - read)

    return shared(effect, scope_key, build)


def look_key(view: View, emitter: EmitterView, look: Look) -> Hashable:
    """A key that is equal for looks whose fields make the same graphs."""

    def build() -> Hashable:
        read = names_read(emitter.emitter.look)
        return _fingerprint(emitter.scope(), view.effect.params.keys() - read)

    scope = shared(view.effect, (look_key, emitter.name), build)
    return scope, look.path, look.stream, unbound(look)


def _fingerprint(p: Scope, unread: Collection[str]) -> Hashable:
    """Unread params are left out, so that a new one rebuilds only what reads it."""
    nodes = {"(key)": p.key, "(alive)": p.alive, "(period)": p.period}
    for name, value in p.variables.items():
        nodes |= {} if name in unread else named_parts(name, value)
    program = Program({name: node for name, node in nodes.items() if node is not None})
    return repr((p.dimensions, program.instructions, program.literals, program.stores))
