"""Keeps a simulation at the right time while its effect is edited, scrubbed and played."""

from collections.abc import Sequence
from time import perf_counter

from motes.app.live.change_set import has_automatic_camera, signature_of, structure_of
from motes.app.live.param_promotion import ParamPromoter
from motes.app.live.rate_guard import check_birth_rate
from motes.engine.hot_reload import change_forces, hand_over
from motes.engine.simulation import Simulation
from motes.engine.view import view_of
from motes.model.effect import Effect, constant_params

_SEEK_SECONDS = 0.3
"""The seconds spent on getting to a time, before a frame shows how far it has come."""
_STEPPING_SECONDS = 1 / 40
"""A frame takes no more steps than fit in this. A heavier scene plays in slow motion."""
_LONGEST_FRAME = 0.1
_LONGEST_SLICE = 10.0


class Playback:
    """A simulation that follows the wall clock, seeks in time slices, and is hot reloaded."""

    def __init__(self, effect: Effect, seed: int | None = None) -> None:
        self.effect, self.seed = effect, seed
        self.sim = Simulation(effect, seed)
        self._target: float | None = None
        self._cost = 0.0
        """Seconds of work for each simulated second."""
        self._is_exact = True
        """Whether the particles are those that a fresh run of the present effect would have."""
        self._can_seek_back = True
        self._has_had_input = False
        self._signature, self._structure = signature_of(effect), structure_of(effect)
        self._promoter = ParamPromoter(effect)

    def change(self, effect: Effect, must_be_exact: bool) -> None:
        """Switches to an edited effect, keeping the live particles or simulating up to now."""
        check_birth_rate(effect)
        new, now = signature_of(effect), self.target_time
        changed = new.changes_since(self._signature)
        goes_on = not changed.motion or not (must_be_exact or changed.bursts)
        runnable = self._promoter.promoted(effect)
        structure = structure_of(runnable)
        if structure == self._structure:
            change_forces(self.sim, runnable)
            self.sim.params.update(constant_params(runnable))
            has_old_particles = True
        else:
            sim = Simulation(runnable, self.seed)
            has_old_particles = goes_on = goes_on and hand_over(self.sim, sim)
            self.sim = sim
        if not goes_on:
            self._target = now
        self._is_exact = not has_old_particles or (self._is_exact and not changed.motion)
        self._can_seek_back = not has_old_particles
        self.effect, self._signature, self._structure = effect, new, structure

    def started_anew(self, effect: Effect) -> "Playback":
        """A new playback that reads the effect's files again, and seeks to the present time."""
        check_birth_rate(effect)
        playback = Playback(effect, self.seed)
        playback.start_seek(self.target_time)
        return playback

    def make_exact(self, repeats: bool) -> None:
        """Simulates up to now again, if input or a live edit has made it differ from a render."""
        if self._target is None and (self._has_had_input or not self._is_exact):
            self._target = self.shown_time(repeats)
        if self._has_had_input:  # A seek would keep the pointer where it was last.
            self.sim, self._has_had_input = Simulation(self.sim.effect, self.seed), False

    @property
    def target_time(self) -> float:
        """The time being sought, or else the present time. A loop's is within one cycle."""
        return self.shown_time(self.effect.loop) if self._target is None else self._target

    @property
    def is_seeking(self) -> bool:
        return self._target is not None

    def start_seek(self, time: float) -> None:
        self._target = time

    def catch_up(self) -> bool:
        """Spends one time slice on the pending seek. Returns whether the seek is finished."""
        target, began = self._target, perf_counter()
        if target is None:
            return True
        if not self._is_exact or (target < self.sim.time and not self._can_seek_back):
            self._rewind()
        while True:
            start, clock = self.sim.time, perf_counter()
            end = min(target, start + min(self._affordable(_SEEK_SECONDS), _LONGEST_SLICE))
            self.sim.seek(end)
            if end == target:
                self._target = None
                return True
            self._cost = (perf_counter() - clock) / (end - start)
            if perf_counter() - began > _SEEK_SECONDS:
                return False

    def take_input(
        self, pointer: Sequence[float] | None, is_pressed: bool, was_clicked: bool
    ) -> None:
        """Passes on input if the effect reads any. Input makes a simulation drop its keyframes."""
        if self._signature.takes_input:
            self._has_had_input |= pointer is not None or is_pressed or was_clicked
            if pointer is not None:
                self.sim.pointer = pointer
            self.sim.pressed = is_pressed
            if was_clicked:
                self.sim.click()

    def run(self, elapsed: float, repeats: bool) -> None:
        """Advances by the wall-clock time that has elapsed, or as far as a frame can afford."""
        sim, effect = self.sim, self.effect
        if sim.time >= effect.duration and not effect.loop and (repeats or self._has_ended()):
            self._rewind()
            return
        step = 1 / effect.steps_per_second
        seconds = min(elapsed, _LONGEST_FRAME, self._affordable(_STEPPING_SECONDS))
        # A frame between two steps costs a step of its own, which a heavy scene does without.
        if seconds >= step and self._cost * step > _STEPPING_SECONDS / 8:
            seconds = round((sim.time + seconds) / step) * step - sim.time
        began = perf_counter()
        sim.advance(seconds)
        self._cost += ((perf_counter() - began) / max(seconds, step) - self._cost) / 4

    def shown_time(self, repeats: bool) -> float:
        time, duration = self.sim.time, self.effect.duration
        if not repeats or time <= duration:
            return time
        return time % duration if self.effect.loop else duration

    def counts(self) -> dict[str, int]:
        return {each.name: each.live_count() for each in view_of(self.sim).emitters}

    def _has_ended(self) -> bool:
        return bool(self.effect.emitters) and self.sim.finished

    def _rewind(self) -> None:
        sim = self.sim
        # Seeking neither replays a warm-up that it has not left, nor places a camera anew.
        if not self._is_exact and (not sim.time or has_automatic_camera(self.effect)):
            self.sim = Simulation(sim.effect, self.seed)
        self.sim.seek(0)
        self._is_exact = self._can_seek_back = True

    def _affordable(self, seconds: float) -> float:
        """How much can be simulated in that time, and at least one step."""
        return max(seconds / max(self._cost, 1e-6), 1 / self.effect.steps_per_second)
