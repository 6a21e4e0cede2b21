import copy
import random
import tomllib

import pytest

from motes.app.studio.edits import with_value
from motes.app.studio.renaming import with_name
from motes.base.errors import EffectError

TEXT = """\
# A fountain.

duration = 4 # seconds
film.bloom = 0.5
description = '''two [lines
# of text'''

[params]
power = { value = 7, min = 2, max = 1_2 }  # how high

# The water.
[emitters.jet]
rate = 20_000  # a second
look.size = 3
look.color = "#6ab0ff"
forces = [
  { type = "gravity" },  # down
  { type = "drag", strength = 0.3 },  # air
]

# The ground.
[objects."old floor"]
shape = { type = "plane" }

# The mist.
[emitters.mist]
rate = 1

# Near.
[[emitters.mist.look]]
type = "sprite"

# Far.
[[emitters.mist.look]]
type = "ball"

# Its core.
[emitters.core.look]
type = "sprite"
# The end.
"""

JET = ("emitters", "jet")
LOOKS = [("Near", "sprite"), ("Far", "ball")]


@pytest.mark.parametrize(
    ("address", "value", "before", "after"),
    [
        ((*JET, "rate"), 5, "rate = 20_000  #", "rate = 5  #"),
        (("params", "power", "value"), 9.5, "value = 7,", "value = 9.5,"),
        (("params", "power", "min"), None, "min = 2, ", ""),
        ((*JET, "speed"), [1, 2], "# air\n]\n", "# air\n]\nspeed = [1, 2]\n"),
        ((*JET, "look", "opacity"), 1, 'ff"\n', 'ff"\nlook.opacity = 1\n'),
        ((*JET, "forces", 0), None, '  { type = "gravity" },  # down\n', ""),
        ((*JET, "forces", 0, "acceleration"), 2, '"gravity" }', '"gravity", acceleration = 2 }'),
        (("emitters", "mist", "stop"), 2, "rate = 1\n", "rate = 1\nstop = 2\n"),
        (("emitters", "mist", "look", 0), None,
         '\n# Near.\n[[emitters.mist.look]]\ntype = "sprite"\n', ""),
        (("objects", "old floor"), None,
         '\n# The ground.\n[objects."old floor"]\nshape = { type = "plane" }\n', ""),
        (("camera", "fov"), 30, "# The end.", "\n[camera]\nfov = 30\n# The end."),
        (("duration",), None, "duration = 4 # seconds\n", ""),
    ],
)  # fmt: skip
def test_an_edit_changes_only_its_own_characters(address, value, before, after):
    assert TEXT.count(before) == 1
    assert with_value(TEXT, address, value) == TEXT.replace(before, after)


def test_tables_that_are_moved_take_their_comments_along():
    mist = tomllib.loads(TEXT)["emitters"]["mist"]
    text = with_value(TEXT, ("emitters", "mist", "look"), mist["look"][::-1])
    near, far = (f'\n# {x}.\n[[emitters.mist.look]]\ntype = "{y}"\n' for x, y in LOOKS)
    assert text == TEXT.replace(near + far, far + near)


def test_the_last_force_takes_the_comment_above_its_list_along():
    text = '[emitters.a]\n# Heavy.\nforces = ["gravity"]\nrate = 1\n'
    assert with_value(text, ("emitters", "a", "forces"), None) == "[emitters.a]\nrate = 1\n"


def test_values_that_json_cannot_hold_survive_the_page():
    text = "seed = 9007199254740993\n[emitters.a]\nlifetime = inf\n"
    sent = {"seed": 9007199254740992, "emitters": {"a": {"lifetime": "inf", "rate": 1}}}
    assert with_value(text, (), sent) == text + "rate = 1\n"


def test_a_second_look_makes_a_list_and_keeps_the_comment():
    looks = [{"type": "sprite"}, {"type": "trail"}]
    text = with_value(TEXT, ("emitters", "core", "look"), looks)
    assert "# Its core.\n[[emitters.core.look]]\n" in text
    assert tomllib.loads(text)["emitters"]["core"]["look"] == looks


def test_the_opening_comment_stays_on_top():
    text = with_value("# Title.\n\n# Jet.\n[emitters.a]\n", ("loop",), True)
    assert text == "# Title.\n\nloop = true\n\n# Jet.\n[emitters.a]\n"


def test_renaming_rewrites_every_header():
    assert with_name(TEXT, ("emitters", "mist"), 'a "b"') == TEXT.replace(".mist", r'."a \"b\""')
    inline = with_name("emitters = { a = { rate = 1 } }", ("emitters", "a"), "b")
    assert inline == "emitters = { b = { rate = 1 } }\n"
    with pytest.raises(EffectError, match="taken"):
        with_name(TEXT, ("emitters", "mist"), "jet")


def test_broken_text_is_not_edited():
    with pytest.raises(EffectError, match="Mend it first"):
        with_value("[emitters", ("duration",), 1)


VALUES = [None, 3, -0.5, True, 'say "hi"\n#]', float("inf"), [], [1, "t"], {}, {"curve": [0, 1]}]
VALUES += [[{"type": "a"}], [{"type": "sprite"}, {"b c": {"d": 1}}]]


def containers(value, address=()):
    if isinstance(value, dict | list):
        yield address, value
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from containers(value[key], (*address, key))


def without_empty_tables(data):
    return {key: value for key, value in data.items() if value not in ({}, [])}


@pytest.mark.parametrize("seed", range(40))
def test_random_edits_mean_what_they_do_to_plain_data(seed):
    draw, text = random.Random(seed), TEXT
    for _ in range(12):
        expected = tomllib.loads(text)
        address, holder = draw.choice([c for c in containers(expected) if c[1] != []])
        key = draw.choice([*holder, "new"] if isinstance(holder, dict) else range(len(holder)))
        value = copy.deepcopy(draw.choice(VALUES))
        holder[key] = value
        if value is None:
            del holder[key]
        text = with_value(text, (*address, key), value)
        assert without_empty_tables(tomllib.loads(text)) == without_empty_tables(expected)
