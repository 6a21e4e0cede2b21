"""Runs a fuzzer: every input must end quickly, in a result or an `EffectError`."""

import faulthandler
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path
from random import Random
from typing import NamedTuple, Protocol

from fuzz.asset_fuzzers import Animations, Artwork, Atlases, Uploads
from fuzz.fuzzers import Checkpoints, Effects, Formulas, Imports, Meshes, Simulations

import motes as m

_CLASSES = Formulas, Effects, Simulations, Imports, Meshes, Checkpoints
FUZZERS = {cls.__name__.lower(): cls for cls in (*_CLASSES, Artwork, Atlases, Animations, Uploads)}
SLOWEST_SECONDS = 5
HUNG_SECONDS = 300


class Fuzzer(Protocol):
    def make(self, rng: Random) -> bytes: ...

    def feed(self, data: bytes) -> None: ...


class Report(NamedTuple):
    outcomes: Counter[str]
    faults: dict[str, bytes]
    """An input for each distinct fault."""


def campaign(fuzzer: Fuzzer, seeds: range) -> Report:
    report = Report(Counter(), {})
    for seed in seeds:
        data = fuzzer.make(Random(seed))
        faulthandler.dump_traceback_later(HUNG_SECONDS, exit=True, file=2)
        outcome = _outcome(fuzzer, data)
        faulthandler.cancel_dump_traceback_later()
        if outcome not in ("accepted", "refused"):
            report.faults.setdefault(outcome, data)
            outcome = "faults"
        report.outcomes[outcome] += 1
    return report


def _outcome(fuzzer: Fuzzer, data: bytes) -> str:
    began, outcome = time.process_time(), "accepted"
    try:
        with warnings.catch_warnings(action="error"):
            warnings.simplefilter("ignore", m.EffectWarning)
            fuzzer.feed(data)
    except m.EffectError as error:
        outcome = "refused" if len(str(error)) < 2000 else f"a long message: {error.message[:40]}"
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in frames if "motes" in Path(frame.filename).parts] or frames
        return f"{type(error).__name__} at {Path(ours[-1].filename).name}:{ours[-1].lineno}"
    return "too slow" if time.process_time() - began > SLOWEST_SECONDS else outcome
