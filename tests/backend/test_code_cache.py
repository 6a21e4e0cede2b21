import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import motes
from motes.backend import code_cache
from motes.backend.code import Code
from motes.backend.ir import I64
from motes.base import version

PRELUDE = (
    "from motes.backend.code import Code; from motes.backend.ir import I64;"
    "write = lambda builder: builder.ret(I64({}))"
)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MOTES_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def answer(number=42):
    """From the disk if it is there: the key stays the same, whatever the number."""
    return Code("answer", lambda builder: builder.ret(I64(number)), 0).load()(0, 0, 0)


def test_code_is_read_back_without_being_written_again(folder):
    assert answer() == answer(7) == 42


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: b"", bytes.swapcase])
def test_a_damaged_entry_is_compiled_again(folder, damage):
    answer()
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert answer(7) == 7


def test_a_folder_that_cannot_be_written_or_none_at_all_only_costs_time(folder, monkeypatch):
    folder.write_text("a file is in the way")
    assert answer() == 42
    monkeypatch.setenv("MOTES_CACHE_DIR", "")
    assert answer() == 42


def test_trimming_keeps_to_the_limit_and_spares_other_files(folder, monkeypatch):
    for n in range(10):
        code_cache.write(str(n), bytes(968))
    (folder / "notes.code").write_bytes(bytes(9000))
    monkeypatch.setattr(code_cache, "MAX_BYTES", 3500)
    code_cache.trim(folder)
    assert sorted(path.stat().st_size for path in folder.iterdir()) == [1000, 1000, 1000, 9000]


def test_trimming_one_prefix_holds_it_to_a_sixteenth_and_spares_the_rest(folder, monkeypatch):
    folder.mkdir()
    for prefix in "ab":
        for n in range(5):
            (folder / f"{prefix}{n:063x}.code").write_bytes(bytes(100))
    monkeypatch.setattr(code_cache, "MAX_BYTES", 16 * 250)
    code_cache.trim(folder, "a")
    assert "".join(sorted(path.name[0] for path in folder.iterdir())) == "aabbbbb"


def test_code_that_lives_until_python_exits_goes_quietly():
    code = f"import sys; {PRELUDE}; sys.kept = [*sys.modules.values(), Code('', write, 0).load()]"
    done = subprocess.run([sys.executable, "-c", code.format(1)], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_code_is_not_shared_with_another_version_or_an_edited_source(folder, tmp_path):
    copy = shutil.copytree(Path(motes.__file__).parent, tmp_path / "motes")

    def answer_when_asked_for(number):
        code = f"{PRELUDE}; print(Code('key', write, 0).load()(0, 0, 0))".format(number)
        return int(subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path))

    assert [answer_when_asked_for(1), answer_when_asked_for(2)] == [1, 1]
    for number, name in enumerate(["formula/operations.py", "model/forces.py"], 3):
        (copy / name).write_bytes((copy / name).read_bytes() + b"# Edited.\n")
        assert answer_when_asked_for(number) == number


def test_the_version_is_in_the_key_where_there_are_no_sources(monkeypatch):
    monkeypatch.setattr(Path, "rglob", lambda *_: [])
    before = version.package_digest.__wrapped__()
    monkeypatch.setattr(version, "VERSION", "99")
    assert version.package_digest.__wrapped__() != before
