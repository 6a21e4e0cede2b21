import os
import subprocess
import sys

KERNEL = """
from motes.base.loops import compiled
from package.helper import answer

@compiled
def kernel():
    return answer()
"""
HELPER = """
from motes.base.loops import inlined

@inlined
def answer():
    return {}
"""


def test_a_cached_kernel_follows_an_edit_to_a_file_that_it_calls(tmp_path):
    package = tmp_path / "package"
    package.mkdir()
    (package / "kernels.py").write_text(KERNEL)

    def result_and_cache_hits(answer):
        (package / "helper.py").write_text(HELPER.format(answer))
        code = "from package.kernels import kernel as k; print(k(), len(k.stats.cache_hits))"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", code]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, timeout=60).split()

    assert result_and_cache_hits(1) == [b"1", b"0"]
    assert result_and_cache_hits(1) == [b"1", b"1"]
    assert result_and_cache_hits(2) == [b"2", b"0"]
