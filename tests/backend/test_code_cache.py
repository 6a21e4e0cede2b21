import ctypes
import subprocess
import sys

import pytest

from motes.backend import code_cache, jit

ANSWER = "define i64 @answer() { ret i64 42 }"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MOTES_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def answer(write_ir=lambda: ANSWER):
    return jit.library_for("answer", write_ir).function("answer", ctypes.c_int64)()


def test_code_is_read_back_without_its_source(folder):
    assert answer() == answer(lambda: pytest.fail("compiled again")) == 42


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: b"", bytes.swapcase])
def test_a_damaged_entry_is_compiled_again(folder, damage):
    answer()
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert answer(lambda: ANSWER.replace("42", "7")) == 7


def test_a_folder_that_cannot_be_written_or_none_at_all_only_costs_time(folder, monkeypatch):
    folder.write_text("a file is in the way")
    assert answer() == 42
    monkeypatch.setenv("MOTES_CACHE_DIR", "")
    assert answer() == 42


def test_trimming_keeps_to_the_limit_and_spares_other_files(folder, monkeypatch):
    for n in range(10):
        code_cache.write(str(n), bytes(968))
    (folder / "notes.code").write_bytes(bytes(9000))
    monkeypatch.setattr(code_cache, "MOST_BYTES", 3500)
    code_cache.trim(folder)
    assert sorted(path.stat().st_size for path in folder.iterdir()) == [1000, 1000, 1000, 9000]


def test_code_that_lives_until_python_exits_goes_quietly():
    """Numba gives llvmlite a lock whose module may be emptied before our libraries go."""
    code = (
        "import sys, motes.backend.jit as jit, numba;"
        f"jit.kept = jit.compile_module({ANSWER!r});"
        "sys.kept = list(sys.modules.values())"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stderr == b""
