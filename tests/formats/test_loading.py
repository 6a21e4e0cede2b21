import pytest

import motes as m


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    for name in ("mine/Spark.toml", "campfire.toml", "glow.toml", "plain"):
        (tmp_path / name).write_text(f'description = "{name}"\n[emitters.a]')
    (tmp_path / "latin.toml").write_bytes(b"[emitters.a]\n# caf\xe9")


def test_a_bare_name_is_the_gallerys_and_a_path_is_a_file():
    assert m.load(" Campfire") == m.load("campfire") != m.load("campfire.toml")
    assert m.load("plain").description == "plain"
    assert m.load("mine\\Spark.toml").description == "mine/Spark.toml"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("campfier", 'is not in the gallery. Did you mean "campfire"?'),
        ("glow", 'Did you mean "glow.toml"?'),
        ("mine/sprak.toml", 'mine/sprak.toml: no such file. Did you mean "Spark.toml"?'),
        ("mine/", "is a folder"),
        ("latin.toml", "latin.toml:2: is not UTF-8"),
        ("a\0b.toml", "no such file"),
        ("x" * 5000 + ".toml", "no such file"),
        (None, "a gallery name or a path"),
    ],
    ids=range(8),
)
def test_what_cannot_be_opened_says_why(name, message):
    with pytest.raises(m.EffectError) as caught:
        m.load(name)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("name", "data", "more"),
    [
        ("fire.efkefc", b"EFKE\xff\xfe\0", ""),
        ("fire.json", b'{\n"emitters": []}', ""),
        ("fire.tscn", b"[node]\namount = 8", ""),
        ("fire.p", b"Untitled\n- Delay -\nactive: false", ""),
        ("fire.toml", b'<?xml version="1.0"?>', ""),
        ("fire.mp4", bytes(5 << 20), ""),
        ("fire.PNG", b"\x89PNG", 'texture = "fire.PNG"'),
        ("fire.obj", b"v 0 0 0", 'type = "mesh", file = "fire.obj"'),
    ],
    ids=range(8),
)
def test_a_file_of_another_kind_is_called_that(tmp_path, name, data, more):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(m.EffectError, match=f"{name}: is not a kind of effect file.*{more}"):
        m.load(name)


def test_a_mistake_in_an_effect_with_another_suffix_is_still_explained(tmp_path):
    (tmp_path / "fire.txt").write_text("[emitters.a]\nrate = 1,5")
    with pytest.raises(m.EffectError, match=r"fire\.txt:2: .*decimal comma"):
        m.load("fire.txt")
