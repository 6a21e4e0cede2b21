import json
import runpy
import tomllib

import jsonschema
import pytest
from support import ROOT

from motes.model import gallery
from motes.model.schema import schema


@pytest.fixture(scope="module")
def validator():
    return jsonschema.Draft202012Validator(json.loads(json.dumps(schema(), allow_nan=False)))


def test_it_is_a_schema(validator):
    validator.check_schema(validator.schema)


@pytest.mark.parametrize("name", gallery.names())
def test_every_scene_is_valid(name, validator):
    validator.validate(tomllib.loads(gallery.path_of(name).read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    ("emitter", "is_valid"),
    [
        ({"preset": {"type": "fire", "scale": 2}, "burst": {"count": 5, "at": 1}}, True),
        ({"preset": "fire", "burst": {"min": 1, "max": 2}, "forces": ["gravity"]}, True),
        ({"preset": "fire", "shape": False, "burst": False, "look": False}, True),
        ({"rate": False, "capacity": False, "object": False}, True),
        ({"shape": True}, False),
        ({"region": False}, False),
        ({"preset": "fier"}, False),
        ({"rtae": 5}, False),
        ({"rate": -5}, False),
        ({"capacity": 1.5}, False),
        ({"lifetime": {"min": 1}}, False),
        ({"forces": [{"strength": 1}]}, False),
        ({"forces": [{"type": "drag", "size": 1}]}, False),
    ],
)
def test_it_tells_right_from_wrong(emitter, is_valid, validator):
    assert validator.is_valid({"format": 1, "emitters": {"a": emitter}}) == is_valid


def test_every_field_has_help(validator):
    classes = {"Effect": validator.schema, **validator.schema["$defs"]}
    silent = [
        f"{name}.{field}"
        for name, cls in classes.items()
        for field, facts in cls.get("properties", {}).items()
        if field != "type" and not facts["description"]
    ]
    assert not silent


def test_the_reference_is_up_to_date():
    script = runpy.run_path(str(ROOT / "docs" / "make" / "reference.py"))
    is_current = script["PAGE"].read_text(encoding="utf-8") == script["page"]()
    assert is_current, "run: python docs/make/reference.py"
