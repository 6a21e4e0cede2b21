"""Seeded random effects that between them use every field. Each emitter in one has particles.

`MOTES_TEST_EFFECTS=1000` makes the tests try that many, and `200:300` those seeds.
"""

import os

import motes as m
from support.random_effects.emitters import emitter
from support.random_effects.scenery import scenery
from support.random_effects.values import Dice


def seeds(count):
    """Those that a test should try. It tries `count` unless the environment asks for others."""
    return range(*map(int, os.environ.get("MOTES_TEST_EFFECTS", str(count)).split(":")))


def random_effect(seed):
    """A chain of one to three emitters, each feeding the next, among a few objects."""
    dice = Dice(seed)
    fields = scenery(dice)
    names = ["first", "second", "third"][: dice.randint(1, 3)]
    emitters = {
        name: emitter(dice, n > 0, feeds, fields["objects"])
        for n, (name, feeds) in enumerate(zip(names, [*names[1:], None], strict=True))
    }
    return m.Effect(
        emitters,
        **fields,
        duration=dice.duration,
        loop=dice.loops,
        prewarm=dice.choice([0, 0.3]),
        steps_per_second=dice.choice([30, 60, 100]),
        seed=seed,
        description=f"Random effect {seed}",
    )
