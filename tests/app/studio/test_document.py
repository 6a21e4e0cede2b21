import pytest
from support.links import symlink

from motes.app.studio.document import MAX_UNDO_STEPS, Document, NeedsConsent
from motes.app.studio.folder import Folder
from motes.base.errors import EffectError


@pytest.fixture
def path(tmp_path):
    path = tmp_path.resolve() / "fire.toml"
    path.write_text("seed = 1\n")
    return path


def test_a_drag_is_undone_in_one_step():
    document = Document("a", "new.toml")
    for text, gesture in [("b", "first"), ("c", "first"), ("d", "second")]:
        document.change(text, gesture)
    seen = []
    for step in [document.undo] * 3 + [document.redo] * 3:
        step()
        seen.append(document.text)
    assert seen == ["c", "a", "a", "c", "d", "d"]


def test_history_is_bounded_and_an_edit_ends_redo():
    document = Document("0", "new.toml")
    for number in range(1, MAX_UNDO_STEPS + 11):
        document.change(str(number))
    while document.can_undo:
        document.undo()
    assert document.text == "10"
    document.change("other")
    assert not document.can_redo


def test_another_editors_change_is_taken_up_and_can_be_undone(path):
    document = Document.open(path)
    path.write_text("seed = 2\n")
    document.follow_disk()
    assert (document.text, document.is_edited) == ("seed = 2\n", False)
    document.undo()
    assert (document.text, document.is_edited) == ("seed = 1\n", True)


def test_a_change_on_both_sides_loses_neither(path):
    document = Document.open(path)
    document.change("seed = 3\n")
    path.write_text("seed = 2\n")
    with pytest.raises(NeedsConsent, match="changed on disk"):
        document.save(path)
    document.follow_disk()
    assert document.changed_on_disk
    assert (document.text, path.read_text()) == ("seed = 3\n", "seed = 2\n")
    document.save(path, overwrite=True)
    assert path.read_text() == "seed = 3\n"
    assert not document.changed_on_disk and not document.is_edited


def test_saving_under_a_taken_name_asks_first(path):
    with pytest.raises(NeedsConsent, match="already exists"):
        Document("seed = 5\n", "new.toml").save(path)
    assert path.read_text() == "seed = 1\n"


def test_a_removed_file_keeps_its_text_and_can_be_saved_again(path):
    document = Document.open(path)
    path.unlink()
    document.follow_disk()
    document.save(path)
    assert path.read_text() == "seed = 1\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_windows_line_ends_are_kept(path, encoding):
    path.write_bytes("# café\r\nseed = 1\r\n".encode(encoding))
    document = Document.open(path)
    assert (document.text, document.is_edited) == ("# café\nseed = 1\n", False)
    document.change("# café\nseed = 2\n")
    document.save(path)
    assert path.read_bytes() == "# café\r\nseed = 2\r\n".encode()


def test_the_folder_refuses_every_way_out(tmp_path, path):
    root = tmp_path / "effects"
    root.mkdir()
    symlink(root / "link.toml", path)
    symlink(root / "up", tmp_path)
    for name in ["../fire.toml", "..\\fire.toml", str(path), "link.toml", "up/fire.toml"]:
        with pytest.raises(EffectError, match="outside"):
            Folder(root).locate(name)
    for name in ["a\0b.toml", "a" * 5000]:
        with pytest.raises(EffectError, match="not a usable file name"):
            Folder(root).locate(name)
    assert Folder(root).locate("sub/../new.toml") == root.resolve() / "new.toml"


def test_the_folder_lists_effects_only(tmp_path):
    for name in ["a.toml", "sub/B.TOML", "pyproject.toml", ".venv/c.toml", "d.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert Folder(tmp_path).listing([".toml"])["files"] == ["a.toml", "sub/B.TOML"]
