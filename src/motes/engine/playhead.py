"""The moment that a simulation is at, which may lie between two of its world's steps."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from motes.base.errors import EffectError
from motes.compiler.births import Variant
from motes.engine.pool import Pool
from motes.engine.schedule import Batch
from motes.engine.seeking import Seeker, State
from motes.engine.tracks import Track
from motes.engine.world import World
from motes.formula.hashing import name_bits


class Playhead:
    """It keeps the world in step with time and with live input. Its arguments are checked ones."""

    def __init__(self, world: World) -> None:
        self.world, self._seeker = world, Seeker(world)
        self.step, self.fraction = 0, 0.0
        self.emits = 0
        """How often births have been asked for by hand, so that each time looks different."""
        self.view: Any = None
        """Kept here by `view_of`."""
        self._is_stepping = False
        self._unfinished = 0
        """Counts changes that began and did not end, because of an error or Ctrl+C."""

    @property
    def moment(self) -> float:
        return self.step + self.fraction

    @property
    def time(self) -> float:
        return self.moment / self.world.clock.rate

    def advance(self, seconds: float) -> None:
        self._refuse_scripts()
        world = self.world
        steps, fraction = world.clock.split(self.fraction + seconds * world.clock.rate)
        self._unfinished += 1
        self._sweep_tracks(self.step + steps + fraction)
        world.end_preview()
        self._go(self.step + steps, fraction, is_seek=False)
        self._unfinished -= 1

    def seek(self, time: float) -> None:
        self._refuse_scripts()
        step, fraction = self.world.clock.split(time * self.world.clock.rate)
        self._unfinished += 1
        if self._unfinished > 1 or (step, fraction) < (self.step, self.fraction - 1e-9):
            for track in self.world.tracks:
                if track.keys:
                    track.aim(track.latest(), teleport=True)
            self._seeker.rewind()
        elif step + fraction > self.moment:
            self._sweep_tracks(step + fraction)
        self._go(step, fraction, is_seek=True)
        self._unfinished = 0

    def keep_ids(self) -> None:
        """From now on a seek gives every particle the id that a full run does, however slowly."""
        self._seeker.keeps_ids = True

    def resume(self, state: State, fraction: float) -> None:
        self._seeker.resume(state)
        self.step, self.fraction = state.step, fraction

    def present(self) -> World:
        """The world, showing this very moment."""
        world, fraction = self.world, round(self.fraction, 9)
        if world.previewed != fraction:
            self._catch_up()
            self._unfinished += 1
            world.preview(fraction)
            self._unfinished -= 1
        return world

    def before_input(self, pools: Iterable[Pool] = (), inclusive: bool = False) -> None:
        """Comes before input for this moment alone. Those pools' births up to now become final."""
        self.world.end_preview()
        self._catch_up()
        self._seeker.note_input()
        for pool in pools:
            self.world.settle_births(pool, self.fraction, inclusive)

    def before_lasting_input(self, *tracks: Track) -> None:
        """Comes before input that a replay keeps too. It may set those tracks."""
        world = self.world
        world.end_preview()
        self._seeker.note_input(is_lasting=True)
        world.tracks += [track for track in tracks if track not in world.tracks]

    def emit(
        self, pool: Pool, count: int, variant: Variant, tables: Mapping[str, np.ndarray]
    ) -> None:
        world = self.world
        self.before_input([pool])
        for track in world.tracks:
            track.publish_latest(world.uniforms)
        series = name_bits(f"{world.seed} {pool.name} {self.emits}")
        batch = Batch("count", series, 0, count, self.fraction, whole=count)
        pool.nursery.deliver(batch, variant, tables)
        self.emits += 1

    def _sweep_tracks(self, until: float) -> None:
        for track in self.world.tracks:
            track.sweep(self.step, self.moment, until)

    def _refuse_scripts(self) -> None:
        if self._is_stepping:
            raise EffectError(
                "a Script runs in the middle of a step, so it cannot read, advance or emit from "
                "its simulation. Note what it needs, and do that after advance."
            )

    def _catch_up(self) -> None:
        """Takes the steps of a prewarm, which wait until the simulation is first used."""
        self._refuse_scripts()
        self._unfinished += 1
        self._go(self.step, self.fraction, is_seek=False)
        self._unfinished -= 1

    def _go(self, step: int, fraction: float, is_seek: bool) -> None:
        self._is_stepping = True
        try:
            self._seeker.run_to(step, is_seek)
        except BaseException:
            # After an error or Ctrl+C, the time is that of the last whole step.
            if self.world.clock.step != self.step:
                self.step, self.fraction = max(self.world.clock.step, 0), 0.0
            raise
        finally:
            self._is_stepping = False
        self.step, self.fraction = step, fraction
