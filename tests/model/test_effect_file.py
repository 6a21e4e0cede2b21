# ruff: noqa: E501
import copy
import math
import pickle
import tomllib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import motes as m
from motes.model import gallery
from motes.model.effect_file import effect_text, parse_effect
from motes.model.schema import schema
from motes.model.toml_reading import FILE_FIELDS
from motes.model.toml_writing import toml_text

FOUNTAIN = """\
format = 1
duration = 4

[params]
power = { value = 7, min = 2, max = 12 }

[camera]
position = [0, 2, 9]
look_at = [0, 1.5, 0]

[objects.floor]
shape = { type = "plane" }
color = "#30343c"

[emitters.jet]
rate = 20000
lifetime = { min = 1.5, max = 2.5 }
shape = { type = "circle", radius = 0.05 }
spread = 8
speed = "power * random(0.9, 1.1)"
forces = [
  { type = "gravity" },  # a comment with [brackets] and "quotes
  { type = "drag", strength = 0.3 },
]
collide = [{ type = "bounce", object = "floor", restitution = 0.3 }]

[emitters.jet.look]
type = "sprite"
size = 0.02
color = { curve = ["white", "#6ab0ff"] }
opacity = { curve = [1, 1, 0] }

[[emitters.jet.rules]]
when = "position.y < -5"
kill = true

[[emitters.jet.rules]]
set.mass = 2
"""


class Public(dict):
    def __missing__(self, name):
        return float if name == "float" else getattr(m, name)


def fountain():
    jet = m.Emitter(
        rate=20_000,
        lifetime=m.Range(1.5, 2.5),
        shape=m.Circle(0.05),
        spread=8,
        speed=lambda power: power * m.math.random(0.9, 1.1),
        forces=[m.Gravity(), m.Drag(0.3)],
        collide=[m.Bounce("floor", restitution=0.3)],
        look=m.Sprite(size=0.02, color=m.Curve(["white", "#6ab0ff"]), opacity=m.Curve([1, 1, 0])),
        rules=[m.Rule("position.y < -5", kill=True), m.Rule(set={"mass": 2})],
    )
    return m.Effect(
        {"jet": jet},
        objects={"floor": m.Object(m.Plane(), color="#30343c")},
        params={"power": m.Param(7, 2, 12)},
        camera=m.Camera(np.array([0, 2, 9]), (0, 1.5, 0)),
        duration=4,
    )


def test_toml_and_python_are_two_spellings_of_one_effect():
    assert parse_effect(FOUNTAIN) == fountain()
    assert hash(parse_effect(FOUNTAIN)) == hash(fountain())
    assert fountain() != fountain().replace(seed=1)


@pytest.mark.parametrize("name", gallery.names())
def test_every_scene_saves_pickles_copies_and_prints_to_an_equal_one(name, tmp_path):
    effect = m.load(name)
    effect.save(tmp_path / "new" / "saved.toml")
    assert m.load(tmp_path / "new" / "saved.toml") == effect
    assert pickle.loads(pickle.dumps(effect)) == copy.deepcopy(effect) == effect
    assert eval(repr(effect), {}, Public()) == effect


def test_descriptions_cannot_be_changed():
    effect = fountain()
    with pytest.raises(AttributeError, match="replace"):
        effect.duration = 1
    with pytest.raises(TypeError):
        effect.emitters["more"] = m.Emitter()


def test_arrays_cannot_be_changed_after_pickling():
    triangle = pickle.loads(pickle.dumps(m.Polygon([(0, 0), (1, 0), (0, 1)])))
    with pytest.raises(ValueError, match="read-only"):
        triangle.points[0] = 5


@pytest.mark.parametrize("end", ["red", (0, 1)])
def test_the_slider_of_a_number_ends_at_numbers(end):
    with pytest.raises(m.EffectError, match="max: must be a number, as the value is"):
        m.Param(1, 0, end)


def test_awkward_names_and_values_survive_saving():
    name = 'a "b".c\n\\ é\x7f[0]'
    emitter = m.Emitter(
        lifetime=m.Choice([1e-7, math.inf]),
        burst=m.Burst(m.Range(1, 3), at=[0, 1.5], every=2),
        look=[],
        forces=[m.Field(np.full((2, 2, 2, 3), 0.1)), m.Gravity(m.Curve(list(range(99))))],
    )
    effect = m.Effect({name: emitter}, description=name, seed=2**63 + 1, lights=[])
    assert parse_effect(effect_text(effect)) == effect


def test_files_are_saved_relative_to_the_effect(tmp_path):
    look = m.Sprite(texture=tmp_path / "art" / "spark.png")
    m.Effect(m.Emitter(look=look)).save(tmp_path / "effects" / "a.toml")
    assert 'texture = "../art/spark.png"' in (tmp_path / "effects" / "a.toml").read_text()
    assert m.load(tmp_path / "effects" / "a.toml").emitters["particles"].look == (look,)


def test_a_script_is_not_saved_and_the_old_file_stays(tmp_path):
    (tmp_path / "a.toml").write_text("old")
    with pytest.raises(m.EffectError, match=r"particles.rules\[0\].function: a Script is Python"):
        m.Effect(m.Emitter(rules=[m.Script(print)])).save(tmp_path / "a.toml")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


KEYS = st.text(max_size=5) | st.just("long" * 30)
DATA = st.recursive(
    st.booleans() | st.integers() | st.floats(allow_nan=False) | KEYS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(st.dictionaries(KEYS, DATA))
def test_the_standard_library_reads_what_is_written(data):
    assert tomllib.loads(toml_text(data)) == data


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: b"\xfe\xff" + text.encode("utf-16-be"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace(" = ", "\u00a0=\t").rstrip().encode(),
        lambda text: text.replace('"gravity"', '"Gravity"').replace("rate", "Rate").encode(),
        lambda text: text.replace('"sprite"', '" SPRITE "').replace("[camera", "[Camera").encode(),
        lambda text: text.replace("format = 1\n", "").encode(),
    ],
)
def test_files_as_people_save_them(saved, tmp_path):
    (tmp_path / "fontäne é.TOML").write_bytes(saved(FOUNTAIN))
    assert m.load(tmp_path / "fontäne é.TOML") == fountain()


@pytest.mark.parametrize(
    "typed",
    [
        '"art/new/braise é.png"',
        r'"art\new\braise é.png"',
        r'"art\\new\\braise \u00e9.png"',
        r"'.\art\new\braise é.png'",
    ],
)
def test_paths_as_people_type_them(typed, tmp_path):
    text = f'[emitters.a]\nlook = {{ type = "sprite", texture = {typed} }}'
    look = parse_effect(text, tmp_path / "a.toml").emitters["a"].look[0]
    assert look.texture == tmp_path / "art" / "new" / "braise é.png"


def test_sound_plates_and_palettes_take_windows_paths(tmp_path):
    lines = [
        r'audio = "art\song.wav"',
        "[film]",
        r'plate = "art\take.mp4"',
        r'palette = "art\new.png"',
    ]
    effect = parse_effect("\n".join([*lines, "[emitters.a]"]), tmp_path / "a.toml")
    files = [effect.audio, effect.film.plate, effect.film.palette]
    assert files == [tmp_path / "art" / name for name in ("song.wav", "take.mp4", "new.png")]


def test_every_field_that_names_a_file_takes_windows_paths():
    root = schema()
    fields = [
        x for each in (root, *root["$defs"].values()) for x in each.get("properties", {}).items()
    ]
    assert {name for name, field in fields if "'x-kind': 'file'" in str(field)} == set(FILE_FIELDS)


def test_text_that_only_looks_like_a_path_is_left_alone():
    text = "description = '''\nfile = \"a\\b\"\n\u00a0'''\n[emitters.a]"
    assert parse_effect(text).description == 'file = "a\\b"\n\u00a0'


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("strength", "strenght", '23: emitters.jet.forces[1].strenght: drag has no such field. Did you mean "strength"?'),
        ('"drag"', '"darg"', '23: emitters.jet.forces[1].type: "darg" is not a force. Did you mean "drag"?'),
        ("20000", "-5", "16: emitters.jet.rate: must not be negative"),
        ("20000", '"-5"', "16: emitters.jet.rate: must not be negative"),
        ("duration = 4", 'duration = "4"', '2: duration: must be a constant number, not "4". Write it without quotes'),
        ("20000", "nan", "16: emitters.jet.rate: must be a finite number"),
        ("20000", "1e12", "16: emitters.jet.rate: 1e+12 is above the limit of 1,000,000,000"),
        ("20000", '"age"', '16: emitters.jet.rate: "age" is not known before a particle is born'),
        ("20000", "[1, 2]", "16: emitters.jet.rate: must be a number, not a list of 2. A range is"),
        ("20000", "2026-01-01", "16: emitters.jet.rate: must be a number"),
        ("max = 2.5", "max = inf", "17: emitters.jet.lifetime.max: must be a finite number"),
        ("power *", "powre *", '20: emitters.jet.speed: "powre" is not a variable, param or attribute here. Did you mean "power"?'),
        ("power *", "power * *", "20: emitters.jet.speed: the formula"),
        ("[0, 2, 9]", "[0, 2]", "8: camera.position: must be a vector of 3 numbers"),
        ('"#30343c"', "[255, 128, 0]", '13: objects.floor.color: colours run from 0 to 1. Write "#ff8000"'),
        ('"white"', '"whiet"', '30: emitters.jet.look[0].color.curve[0]: "whiet" is not a colour or variable here. Did you mean "white"?'),
        ("[1, 1, 0]", "[1, 1, 0], at = [0, 1]", "31: emitters.jet.look.opacity.at: needs one number for each of 3"),
        ('object = "floor"', 'object = "flor"', '25: emitters.jet.collide[0].object: "flor" is not an object. Did you mean "floor"?'),
        ('object = "floor"', 'object = "edges"', '25: emitters.jet.collide[0].object: only a canvas has "edges"'),
        ("set.mass", "set.age", '38: emitters.jet.rules[1].set.age: "age" is not an attribute'),
        ("kill = true", 'emit = "jets"', '35: emitters.jet.rules[0].emit: "jets" is not an emitter. Did you mean "jet"?'),
        ("power = {", "speed = {", '5: params.speed: "speed" is built into formulas'),
        ("value = 7", 'value = "age"', '5: params.power.value: "age" is not known to a param'),
        ("objects.floor", "objects.jet", "11: objects.jet: is also an emitter's name"),
        ("duration = 4", "canvas = [9, 9]", '7: camera: an effect has a "camera" (3D) or a "canvas" (2D), not both'),
        ("duration", "rate", "2: rate: effect has no such field. It belongs under [emitters.NAME]"),
        ("spread", "size", "19: emitters.jet.size: emitter has no such field. It belongs to a look"),
        ("spread", "gravity", 'It is a force: forces = [{ type = "gravity" }]'),
        ("spread", "duration", "It belongs to the effect"),
        ("[emitters.jet]", "[emitters]", "16: emitters.rate: an emitter needs a name"),
        ("spread = 8", 'direction = "nromal"', 'or a vector, not "nromal". Did you mean "normal"?'),
        ("curve = [1, 1, 0]", "curve = 1", "opacity.curve: must be a list of values"),
        ("curve = [1, 1, 0]", "curv = [1]", 'Did you mean "curve"?'),
        ("format = 1", "format = 2\nnovelty = 1", "1: format: 2 is newer than this version"),
        ("0.02", '"0,02"', '29: emitters.jet.look.size: "0,02" has a decimal comma'),
        ("0.02", "0,02", "29: is not valid TOML: expected newline or end of document after a statement. That is a decimal comma"),
        ("0.02", '"1,000"', "has a comma. Write 1000, without one."),
        ("0.02", '"2,500"', "Write 2500, without one. If that is a decimal comma, write 2.5."),
        ("0.02", '"1,000,000"', "Write 1000000, without one."),
        ("0.02", "1,000", "A number has no commas"),
        ("[0, 1.5, 0]", "[0, 1,500, 0]", "without the comma"),
        ("strength = 0.3", "strength = 0,3", "decimal comma"),
        ("[0, 1.5, 0]", "[0, 1,5, 0]", "decimal comma"),
        ('"sprite"', "sprite", "28: is not valid TOML: invalid value. Put words and formulas in quotes"),
        ('"sprite"', "\u201csprite\u201d", "straight quotes"),
        ('"#30343c"', "#30343c", "A colour needs quotes"),
        ("kill = true", "kill = True", "in small letters"),
        ("spread = 8", "rate = 8", "19: is not valid TOML: this is given twice"),
        pytest.param("20000", "[" * 10_000, "nested deeper than the limit", id="brackets"),
        pytest.param("20000", "{ min = " * 99 + "1" + " }" * 99, "nested deeper", id="ranges"),
        pytest.param("rate", "a." * 500_000 + "a", "nested deeper than the limit", id="dots"),
        pytest.param("20000", "9" * 5000, "too many digits", id="digits"),
        pytest.param(FOUNTAIN, "", "has no emitters", id="empty"),
    ],
)  # fmt: skip
def test_a_mistake_is_named_with_its_file_and_line(old, new, message):
    with pytest.raises(m.EffectError) as caught:
        parse_effect(FOUNTAIN.replace(old, new), "fire.toml")
    assert str(caught.value).startswith("fire.toml:") and message in str(caught.value)


def test_a_mistake_that_shows_only_in_the_simulation_has_its_line_too():
    effect = parse_effect(FOUNTAIN.replace("power * random(0.9, 1.1)", "up"), "fire.toml")
    with pytest.raises(m.EffectError, match=r"^fire.toml:20: emitters.jet.speed: must be a number"):
        m.Simulation(effect.replace(seed=3)).advance(0.1)


def test_a_missing_file_is_named_with_the_line_that_names_it(tmp_path):
    text = FOUNTAIN.replace('type = "gravity"', 'type = "field", file = "wind.npy"')
    with pytest.raises(m.EffectError, match=r"a.toml:22: .*forces\[0\].file: .*wind.npy: no such"):
        m.Simulation(parse_effect(text, tmp_path / "a.toml")).advance(0.1)


def test_a_long_entry_keeps_its_place_among_short_ones(tmp_path):
    long = m.Curve(np.linspace(0, 1, 40).tolist(), over="t")
    names = {"long": long, "short": "2 * long", "last": long}
    emitter = m.Emitter(burst=1, attributes=names, rules=m.Rule(set=names))
    effect = m.Effect(emitter, params={"a": m.Param(long), "b": 1})
    effect.save(tmp_path / "a.toml")
    loaded = m.load(tmp_path / "a.toml")
    assert list(loaded.emitters["particles"].attributes) == ["long", "short", "last"]
    assert list(loaded.params) == ["a", "b"] and loaded == effect
