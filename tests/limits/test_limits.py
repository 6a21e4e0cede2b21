"""Input past a limit is refused within a gigabyte of memory, and the manual states that limit."""

import json
import os
import subprocess
import sys

import pytest
from support import ROOT

pytest.importorskip("resource", reason="Windows has no cap on a process's memory")

from limits import too_large


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds a process to its cap")
def test_each_is_refused_by_the_limit_that_the_manual_states(tmp_path):
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tests"), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, too_large.__file__, *too_large.CASES]
    outcomes = json.loads(subprocess.check_output(command, cwd=tmp_path, env=environment))
    for name, (_, limit, page) in too_large.CASES.items():
        assert outcomes[name].startswith("EffectError") and limit in outcomes[name], name
        assert limit in " ".join((ROOT / "docs" / f"{page}.md").read_text("utf-8").split()), name
