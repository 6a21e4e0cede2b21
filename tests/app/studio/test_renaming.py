import tomllib

import pytest

import motes as m
from motes.app.studio.renaming import with_name
from motes.model import gallery
from motes.model.effect_file import parse_effect

TEXT = '''\
description = "wind"

[params]
wind = 1
x = 2
gold = "gold"
gust = "2 * wind"

[emitters.wind]
rate = "wind"
attributes = { heat = "wind" }
velocity = ["wind+1e1", "vec(1, x).x", { curve = ["wind", 0], over = "wind" }]
lifetime = """
wind = 2 * wind  # wind
wind + heat"""
forces = [{ type = "wind", strength = "heat" }]
collide = { type = "bounce", object = ["wind", "floor"] }
rules = [{ set = { heat = "heat / 2" }, emit = "wind" }, { emit = "ash" }]

[emitters.ash]
attributes = { heat = "parent.heat" }
object = "wind"
mass = "heat"

[objects.wind]
shape = "box"
Color = "gold"
'''


def changes(address, name):
    pairs = zip(TEXT.splitlines(), with_name(TEXT, address, name).splitlines(), strict=True)
    return [new for old, new in pairs if old != new]


def test_an_emitter_and_an_object_of_one_name_are_told_apart():
    assert changes(("emitters", "wind"), "a") == [
        "[emitters.a]",
        'rules = [{ set = { heat = "heat / 2" }, emit = "a" }, { emit = "ash" }]',
    ]
    assert changes(("objects", "wind"), "a") == [
        'collide = { type = "bounce", object = ["a", "floor"] }',
        'object = "a"',
        "[objects.a]",
    ]


def test_a_param_is_renamed_in_formulas_alone_and_their_layout_stays():
    assert changes(("params", "wind"), "air") == [
        "air = 1",
        'gust = "2 * air"',
        'rate = "air"',
        'attributes = { heat = "air" }',
        'velocity = ["air+1e1", "vec(1, x).x", { curve = ["air", 0], over = "air" }]',
        "air = 2 * air  # wind",
        'air + heat"""',
    ]
    assert '"vec(1, far).x"' in changes(("params", "x"), "far")[1]
    assert changes(("params", "gold"), "tint") == ['tint = "gold"', 'Color = "tint"']


def test_an_attribute_is_renamed_in_its_emitter_and_as_its_childrens_parent():
    emitters = tomllib.loads(with_name(TEXT, ("emitters", "wind", "attributes", "heat"), "h"))
    wind, ash = emitters["emitters"].values()
    assert (wind["forces"][0]["strength"], wind["rules"][0]["set"]) == ("h", {"h": "h / 2"})
    assert (ash["attributes"], ash["mass"]) == ({"heat": "parent.h"}, "heat")


def test_a_childs_other_parent_gets_the_attributes_new_name_too():
    other = '[emitters.other]\nattributes = { heat = 2 }\nmass = "heat"\nrules = { emit = "ash" }\n'
    text = with_name(TEXT + other, ("emitters", "wind", "attributes", "heat"), "h")
    assert text.endswith(other.replace("heat", "h"))


@pytest.mark.parametrize(
    ("name", "words"),
    [("heat", "taken"), ("sin", "built into"), ("a b", "cannot be used"), ("red", "already uses")],
)
def test_a_name_that_would_change_a_meaning_is_refused(name, words):
    with pytest.raises(m.EffectError, match=words):
        with_name(TEXT.replace('Color = "gold"', 'color = "red"'), ("params", "wind"), name)


@pytest.mark.parametrize("scene", gallery.names())
def test_every_name_in_a_scene_can_be_changed_and_changed_back(scene):
    path = gallery.path_of(scene)
    text = original = path.read_text("utf-8")
    data = tomllib.loads(text)
    names = [(kind, name) for kind in ("params", "objects") for name in data.get(kind, ())]
    for name, emitter in data["emitters"].items():
        names += [("emitters", name, "attributes", x) for x in emitter.get("attributes", ())]
        names.append(("emitters", name))
    for address in names:
        text = with_name(text, address, f"{address[-1]}_new".replace("-", "_"))
    parse_effect(text, path)
    for *way, name in reversed(names):
        text = with_name(text, (*way, f"{name}_new".replace("-", "_")), name)
    assert tomllib.loads(text) == data and text.count("#") == original.count("#")
