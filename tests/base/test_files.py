import os
import threading
from pathlib import Path

import pytest
from support.links import symlink

from motes.base import files
from motes.base.errors import EffectError
from motes.base.files import NotReplacedError, atomic_path, check_writable

posix_only = pytest.mark.skipif(os.name == "nt", reason="modes and owners are Unix's")
windows_only = pytest.mark.skipif(os.name != "nt", reason="only Windows locks open files")


def write(path, text):
    with atomic_path(path) as temporary:
        temporary.write_text(text)


def texts(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.fixture
def old(tmp_path):
    (tmp_path / "été.txt").write_text("old")
    return tmp_path / "été.txt"


def test_a_link_is_written_through(tmp_path, old):
    symlink(tmp_path / "link.toml", old)
    write(tmp_path / "link.toml", "new")
    assert (tmp_path / "link.toml").is_symlink()
    assert old.read_text() == "new"


@posix_only
def test_a_private_file_stays_private(old):
    old.chmod(0o600)
    write(old, "new")
    assert old.stat().st_mode & 0o777 == 0o600


@posix_only
def test_a_file_keeps_its_owner_and_group(old):
    if os.getuid():
        pytest.skip("only root can give a file away")
    os.chown(old, 1234, 5678)
    write(old, "new")
    assert (old.stat().st_uid, old.stat().st_gid) == (1234, 5678)


@posix_only
def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(EffectError, match="not a file"):
        write(tmp_path / "pipe", "new")
    assert (tmp_path / "pipe").is_fifo()


def test_a_file_that_can_be_neither_published_nor_renamed_stays_where_it_is(old, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(files, "LOCK_SECONDS", 0)
    monkeypatch.setattr(Path, "replace", refuse)
    monkeypatch.setattr(Path, "rename", refuse)
    with pytest.raises(NotReplacedError) as failure:
        write(old, "new")
    assert str(failure.value.kept) in str(failure.value)
    assert texts(old.parent) == {old.name: "old", failure.value.kept.name: "new"}


@windows_only
def test_an_open_file_is_found_and_a_write_to_it_is_set_aside(old, monkeypatch):
    monkeypatch.setattr(files, "LOCK_SECONDS", 0.1)
    old.with_stem("été-new").write_text("another")
    with old.open():
        with pytest.raises(EffectError, match="open in another program"):
            check_writable(old)
        with pytest.raises(NotReplacedError, match=r"été-new-2\.txt"):
            write(old, "new")
    assert texts(old.parent) == {old.name: "old", "été-new.txt": "another", "été-new-2.txt": "new"}


@windows_only
@pytest.mark.parametrize("action", [check_writable, lambda path: write(path, "old")])
def test_a_brief_lock_is_waited_out(old, action):
    with old.open() as held:
        threading.Timer(0.3, held.close).start()
        action(old)
        assert held.closed
    assert texts(old.parent) == {old.name: "old"}


@windows_only
def test_a_read_only_file_is_refused_on_windows(old):
    old.chmod(0o444)
    with pytest.raises(EffectError, match="read-only"):
        write(old, "new")
    assert texts(old.parent) == {old.name: "old"}
