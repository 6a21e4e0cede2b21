import os

import pytest

from motes.base.files import atomic_path

pytestmark = pytest.mark.skipif(os.name == "nt", reason="links and modes are Unix's")


def write(path, text):
    with atomic_path(path) as temporary:
        temporary.write_text(text)


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "real.toml").write_text("old")
    (tmp_path / "link.toml").symlink_to("real.toml")
    write(tmp_path / "link.toml", "new")
    assert (tmp_path / "link.toml").is_symlink()
    assert (tmp_path / "real.toml").read_text() == "new"


def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "mine.toml").touch(0o600)
    write(tmp_path / "mine.toml", "new")
    assert (tmp_path / "mine.toml").stat().st_mode & 0o777 == 0o600
