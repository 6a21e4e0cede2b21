"""Opening, saving and recovering, without a server."""

import shutil

import pytest
from PIL import Image
from support import DATA, needs_data

import motes as m
from motes.app.studio.editor import Editor

SAMPLES = sorted((DATA / "designer").glob("*/*.p[el]*"))


def edited(file):
    editor = Editor.starting_from(file)
    editor.answer("edit", [["seed"], 5, None])
    return editor


def offers(file):
    return [offer["name"] for offer in Editor.starting_from(file).recovery.offers]


def test_a_copy_is_offered_only_while_its_edits_are_unsaved_and_its_studio_has_ended(file):
    editor = edited(file)
    assert offers(file) == []
    editor.recovery.close()
    assert offers(file) == ["dot.toml"]
    (elsewhere := file.parents[1] / "elsewhere").mkdir()
    assert offers(elsewhere) == []
    editor.answer("save", ["dot.toml", False])
    editor.recovery.close()
    assert offers(file) == []


def test_recovered_edits_do_not_overwrite_a_file_that_has_changed_since(file):
    edited(file).recovery.close()
    file.write_text(theirs := file.read_text() + "# Theirs.\n")
    editor = Editor.starting_from(file)
    assert editor.answer("open", ["recovery", editor.recovery.offers[0]["key"], False]) == {}
    assert editor.effect.seed == 5 and editor.document.changed_on_disk
    assert "question" in editor.answer("save", ["dot.toml", False])
    assert file.read_text() == theirs


def test_a_copy_is_discarded_only_after_a_question(file):
    edited(file).recovery.close()
    editor = Editor.starting_from(file)
    key = editor.recovery.offers[0]["key"]
    assert "question" in editor.answer("discard_recovery", [key, False]) and offers(file)
    assert editor.answer("discard_recovery", [key, True]) == {} and not offers(file)
    assert "error" in editor.answer("discard_recovery", ["../dot", True])


def test_the_user_is_told_if_no_copy_can_be_kept(file, monkeypatch):
    monkeypatch.setattr("motes.app.studio.recovery.recovery_home", lambda _: file / "no")
    assert "No recovery copy" in edited(file).state()["document"]["warnings"][0]


def test_save_as_moves_every_kind_of_file_name_and_the_history_too(file):
    names = ["a.png", "b.png", "c.png", "d.obj", "e.ttf", "f.wav", "g.npy"]
    file.write_text(f"""\
Audio = "f.wav"
film = {{ background = "a.png", palette = "b.png" }}
description = "a.png"
objects.d.shape = {{ type = "mesh", file = "d.obj" }}
[emitters.a]
shape = {{ type = "text", text = "a.png", font = "e.ttf" }}
forces = {{ type = "field", file = "g.npy" }}
look = [
  {{ type = "sprite", texture = "c.png" }},
  {{ type = "trail", texture = '{file.parent}/c.png' }},
]
""")
    editor, before = edited(file), m.load(file)
    assert editor.answer("save", ["a/b/moved.toml", False]) == {}
    moved = file.parent / "a/b/moved.toml"
    assert m.load(moved) == before.replace(seed=5)
    assert all(f'"../../{name}"' in moved.read_text() for name in names)
    editor.answer("undo", [])
    assert editor.effect == before


def test_a_scenes_file_does_not_give_way_to_another_of_its_name(file):
    (file.parent / "deep/title").mkdir(parents=True)
    (file.parent / "deep/title/logo.svg").write_text("mine")
    editor = Editor.starting_from(file)
    editor.answer("open", ["gallery", "title", False])
    editor.answer("save", ["deep/mine.toml", False])
    assert "title/logo-2.svg" in (file.parent / "deep/mine.toml").read_text()
    assert (file.parent / "deep/title/logo.svg").read_text() == "mine"


@needs_data
@pytest.mark.filterwarnings("ignore::motes.EffectWarning")
@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_a_designer_sample_opens_and_is_saved_with_its_texture(sample, tmp_path):
    folder = shutil.copytree(sample.parent, tmp_path.resolve() / "work")
    editor = Editor.starting_from(folder / sample.name)
    assert editor.state()["document"]["problem"] is None
    assert editor.answer("save", ["saved.toml", False]) == {}
    saved, original = (
        next(iter(m.load(x).emitters.values())).look[0].texture
        for x in (folder / "saved.toml", sample)
    )
    assert saved.parent == folder
    with Image.open(saved) as copy, Image.open(original) as source:
        assert copy.tobytes() == source.tobytes()
