"""What `move` and `emit` need in a page, where there is no compiler.

Python links a new plan when a body is first steered. Each part of a plan has only two forms, for
whether any of a few bodies is steered. So a page holds both, and switches pointers.
"""

from collections.abc import Iterator
from typing import NamedTuple

from motes.backend.blocks import ArgumentBlock, Struct
from motes.compiler.births import Variant
from motes.compiler.compiler import Setup
from motes.compiler.poses import Posed, with_mount
from motes.engine.instance import Instance
from motes.runtime.state import Spawner, World
from motes.runtime.tables import new_table

_EMIT_VARIANTS = ((), ("position",), ("velocity",), ("position", "velocity"))
_MOTION = ("exact", "lean", "kick", "drift", "contacts")


class SlotPatch(NamedTuple):
    """A slot that gets another value once any of some bodies is steered."""

    bodies: frozenset[int]
    owner: Struct | ArgumentBlock
    slot: int
    value: Struct | int | None


class Steering:
    """The `patches` for `move` and the spawners for `emit`. The instance's plan must then stay."""

    def __init__(self, instance: Instance) -> None:
        compiler, runtime = instance.compiler, instance.runtime
        self._instance, self.given = instance, new_table(6)
        """The positions and velocities that `emit` is given, with three columns for each."""
        self.emits = [self._spawners(name, Setup()) for name in instance.index]
        """For each emitter: with neither given, with the first, the second, and both."""
        self.fixed = _lone_planes(instance)
        """The objects that cannot be moved."""
        setup = Setup(frozenset(x.path for x in compiler.bodies) - self.fixed)
        plan, plain = compiler.plan(setup), runtime.world
        steered = runtime.linker.link(plan)
        # A solver gives the same bits whether or not it knows that its walls stand still.
        plain.tracks, plain.solvers = steered.tracks, steered.solvers
        movers = [self._movers(thing) for thing in compiler.bodies]
        bodies = plain.held[World.fields["bodies"].slot]
        assert isinstance(bodies, ArgumentBlock)
        self.patches = [
            SlotPatch(movers[n], bodies, n, body) for n, body in enumerate(steered.bodies)
        ]
        for name, n in instance.index.items():
            old, new, own = plain.emitters[n], steered.emitters[n], movers[plain.emitters[n].body]
            before = *old.schedule.spawners, *self.emits[n], *_feeders(plain, n)
            after = *new.schedule.spawners, *self._spawners(name, setup), *_feeders(steered, n)
            for spawner, other in zip(before, after, strict=True):
                other.launch.tables = spawner.launch.tables  # A rule keeps its log of events.
                self.patches.append(_patch(own, spawner, other, "launch"))
            if old.carrier and new.carrier:
                self.patches.append(_patch(own, old.carrier, new.carrier, "is_nudged"))
            motion = plan.emitters[n].motion
            if motion.contacts and motion is not runtime.plan.emitters[n].motion:
                walls = frozenset(motion.contacts.colliders.records["body"].tolist())
                self.patches += [_patch(walls, old, new, field) for field in _MOTION]

    def _spawners(self, emitter: str, setup: Setup) -> list[Spawner]:
        compiler, linker = self._instance.compiler, self._instance.runtime.linker
        names = [f"given.{field}.{axis}" for field in _EMIT_VARIANTS[-1] for axis in range(3)]
        births = [compiler.birth(emitter, Variant(given=x), setup) for x in _EMIT_VARIANTS]
        index = self._instance.index[emitter]
        return [linker.spawner(birth, index, "count", [(self.given, names)]) for birth in births]

    def _movers(self, thing: Posed) -> frozenset[int]:
        """The bodies whose steering moves this one: itself, and the object that it rides on."""
        compiler = self._instance.compiler
        return frozenset(compiler.body_index[x.path] for x in with_mount(compiler.effect, thing))


def _lone_planes(instance: Instance) -> set[str]:
    """The planes that the motion graphs settle, if nothing else needs the collision resolver.

    Moving one would need it, and that would make a simple effect's file a third larger.
    """
    plan, objects = instance.runtime.plan, instance.compiler.effect.objects
    if any(emitter.motion.contacts for emitter in plan.emitters):
        return set()
    return {
        objects[x.name].path for name in instance.index for x in instance.layout(name).colliders
    }


def _feeders(world: World, child: int) -> Iterator[Spawner]:
    """The spawners of the rules that give birth to an emitter's particles."""
    for emitter in world.emitters:
        for rules in emitter.rules:
            yield from (event.spawner for event in rules.events if event.child == child)


def _patch(bodies: frozenset[int], old: Struct, new: Struct, field: str) -> SlotPatch:
    return SlotPatch(bodies, old, old.fields[field].slot, getattr(new, field))
