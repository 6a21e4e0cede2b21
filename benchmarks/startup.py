"""How long a new process takes to be of use, beside importing NumPy."""

import subprocess
import sys
from collections.abc import Callable, Iterator

from benchmarks.timing import Result, race


def run() -> Iterator[Result]:
    numpy, help_text, loading = race(
        _python("-c", "import numpy"),
        _python("-m", "motes", "--help"),
        _python("-c", "import motes; motes.load('campfire')"),
    )
    yield Result("motes --help", help_text * 1e3, "import numpy", numpy * 1e3, "ms")
    yield Result("import and load", loading * 1e3, "import numpy", numpy * 1e3, "ms")


def _python(*arguments: str) -> Callable[[], object]:
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
