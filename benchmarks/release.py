"""The cost of steps, frames and compiling beside the first release, which comes from git's history.

Each measurement is a process of its own that runs `release_workloads.py` on one of the two.
"""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.timing import Result

RELEASE = "f63b3cc"
_ROOT = Path(__file__).parents[1]
_ROUNDS = 5
_STEPS = {
    "few": "a step of 200 particles",
    "few_with_children": "a step of 200 particles, with child events",
    "objects_on_formulas": "a step with 100 objects that formulas move",
    "objects_moved": "a step with 100 objects that a game moves",
}
_SLOWEST_SCENES = "plume", "snow", "galaxy", "hose", "tornado"
_FRAMES = {"water": "5,000 of 2D water, stepped and drawn"}
_FRAMES |= {f"drawing {name}": f"drawing `{name}`" for name in _SLOWEST_SCENES}
_FIRST_FRAMES = {"dam_break": "dam-break", "sparks": "the README's sparks"}


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        archive = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=_ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        sources = _ROOT / "src", folder / "src"
        for titles, unit, per_second in ((_STEPS, "µs", 1e6), (_FRAMES, "ms a frame", 1e3)):
            for workload, title in titles.items():
                rounds = [[_seconds(x, workload, folder) for x in sources] for _ in range(_ROUNDS)]
                ours, theirs = (per_second * median(times) for times in zip(*rounds, strict=True))
                yield Result(title, ours, "the first release", theirs, unit)
        for workload, title in _FIRST_FRAMES.items():
            rounds = [[_compiling(x, workload) for x in sources] for _ in range(_ROUNDS)]
            ours, theirs = (median(times) for times in zip(*rounds, strict=True))
            title = f"what an empty code cache adds to {title}"
            yield Result(title, ours, "the first release", theirs, "s")


def _compiling(source: Path, workload: str) -> float:
    with tempfile.TemporaryDirectory() as cache:
        cold, warm = (_seconds(source, workload, Path(cache)) for _ in range(2))
    return cold - warm


def _seconds(source: Path, workload: str, cache: Path) -> float:
    caches = dict.fromkeys(("MOTES_CACHE_DIR", "NUMBA_CACHE_DIR"), str(cache / "cache"))
    script = Path(__file__).with_name("release_workloads.py")
    command = [sys.executable, "-P", script, *workload.split()]
    environment = os.environ | caches | {"PYTHONPATH": str(source)}
    return float(subprocess.check_output(command, env=environment))
