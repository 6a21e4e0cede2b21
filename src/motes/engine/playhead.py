"""The moment that a simulation is at, which may lie between two of its steps."""

from collections.abc import Iterable, Mapping

import numpy as np

from motes.base.errors import EffectError
from motes.compiler.births import Variant
from motes.compiler.poses import Posed
from motes.compiler.scales import is_scalable
from motes.engine.instance import Instance
from motes.engine.seeking import Seeker
from motes.runtime.clock import split_moment
from motes.runtime.host import Runtime, Snapshot


class Playhead:
    """Keeps an instance in step with time and live input. Callers check the arguments."""

    def __init__(self, instance: Instance) -> None:
        self.instance, self._runtime, self._seeker = instance, instance.runtime, Seeker(instance)
        self.rate = instance.runtime.clock.rate
        self.step, self.fraction = 0, 0.0
        self.emits = 0
        """How often births have been asked for by hand, so that each time looks different."""
        self._is_stepping = False
        self._unfinished = 0
        """Counts changes that began and did not end, because of an error or Ctrl+C."""

    @property
    def moment(self) -> float:
        return self.step + self.fraction

    @property
    def time(self) -> float:
        return (self.step + self.fraction) / self.rate

    def advance(self, seconds: float) -> None:
        steps, fraction = split_moment(self.fraction + seconds * self.rate)
        self._go(self.step + steps, fraction, False)

    def seek(self, time: float) -> None:
        self._refuse_scripts()
        step, fraction = split_moment(time * self.rate)
        if self._unfinished or abs(step + fraction - self.moment) > 1e-9:
            self.instance.events.pass_over(step + fraction, time)
        if self._unfinished or (step, fraction) < (self.step, self.fraction - 1e-9):
            self._unfinished = 1
            for track in self._runtime.linker.tracks.values():
                if track.length:
                    track.aim(track.latest.tolist(), teleport=True)
            self._seeker.rewind()
            self.step, self.fraction, self._unfinished = 0, 0.0, 0
        self._go(step, fraction, is_seek=True)

    def keep_ids(self) -> None:
        """From now on a seek gives every particle the id that a full run does, however slowly."""
        self._seeker.keeps_ids = True

    def resume(self, snapshot: Snapshot, fraction: float) -> None:
        self.instance.refresh()
        self._seeker.resume(snapshot)
        self.step, self.fraction = snapshot.step, fraction

    def present(self, only_counts: bool = False) -> Runtime:
        """The runtime, with its frames' pools showing this very moment."""
        runtime, fraction = self._runtime, round(self.fraction, 9)
        if runtime.previewed != (fraction, False):
            if self._is_stepping or self.instance.is_stale or not self._seeker.is_at(self.step):
                self.catch_up()
            runtime.preview(fraction, only_counts)
        return runtime

    def catch_up(self) -> None:
        """Takes the steps of a prewarm, which wait until the simulation is first used."""
        self._go(self.step, self.fraction, is_seek=False)

    def before_input(self, emitters: Iterable[int] = (), inclusive: bool = False) -> None:
        """Comes before input for this moment alone. Those emitters' births so far become final."""
        self.catch_up()
        self._runtime.previewed = None
        self._seeker.note_input()
        for emitter in emitters:
            self._runtime.settle_births(emitter, self.fraction, inclusive)

    def before_lasting_input(self) -> None:
        """Comes before input that a replay keeps too."""
        self._runtime.previewed = None
        self._seeker.note_input(is_lasting=True)

    def make_scalable(self, name: str) -> Posed:
        thing = self.instance.compiler.bodies_by_name[name]
        if is_scalable(thing):
            return thing
        self._refuse_scripts()
        self._seeker.forget_keyframes()
        return self.instance.make_scalable(name)

    def emit(
        self, emitter: str, count: int, variant: Variant, tables: Mapping[str, np.ndarray]
    ) -> None:
        self.before_input([self.instance.index[emitter]])
        self.instance.emit(emitter, variant, tables, count, self.emits, self.fraction)
        self.emits += 1

    def _refuse_scripts(self) -> None:
        if self._is_stepping:
            raise EffectError(
                "a Script runs in the middle of a step, so it cannot read, advance or emit from "
                "its simulation. Note what it needs, and do that after advance."
            )

    def _go(self, step: int, fraction: float, is_seek: bool) -> None:
        instance = self.instance
        if self._is_stepping:
            self._refuse_scripts()
        self._is_stepping = True
        self._unfinished += 1
        try:
            if instance.is_stale:
                instance.refresh()
            if instance.has_targets and step + fraction > self.moment:
                self._runtime.sweep_tracks(self.step, self.moment, step + fraction)
                instance.has_targets = False
            self._seeker.run_to(step, is_seek)
        except BaseException:
            # After an error or Ctrl+C, the time is that of the last whole step.
            if self._runtime.clock.step != self.step:
                self.step, self.fraction = max(self._runtime.clock.step, 0), 0.0
            raise
        finally:
            self._is_stepping = False
        self.step, self.fraction = step, fraction
        self._unfinished -= 1
