import pytest

import motes as m
from motes.model.overrides import overridden, parse_setting

JET = m.Emitter(
    rate=10, lifetime=m.Range(1, 2), forces=[m.Gravity(), m.Drag(1)], position=(0, 1, 0)
)
EFFECT = m.Effect({"jet": JET, "a.b": m.preset("fire")}, params={"power": m.Param(7, 2, 12)})


def changed(setting):
    return overridden(EFFECT, dict([parse_setting(setting)]))


@pytest.mark.parametrize(
    ("setting", "fields"),
    [
        ("rate=500", {"rate": 500}),
        ("Rate = .5", {"rate": 0.5}),
        ("rate=power * (t == 1)", {"rate": "power * (t == 1)"}),
        ("lifetime=inf", {"lifetime": float("inf")}),
        ("lifetime.max=5", {"lifetime": m.Range(1, 5)}),
        ("lifetime={ choice = [1, 3] }", {"lifetime": m.Choice([1, 3])}),
        ("position=[1, 2, 3]", {"position": (1, 2, 3)}),
        ("position.y=4", {"position": (0, 4, 0)}),
        ("burst.count=4", {"burst": 4}),
        ("attributes.heat=4", {"attributes": {"heat": 4}}),
        ("forces[1].strength=3", {"forces": [m.Gravity(), m.Drag(3)]}),
        ("forces.1.strength=3", {"forces": [m.Gravity(), m.Drag(3)]}),
        ("forces.drag.strength=3", {"forces": [m.Gravity(), m.Drag(3)]}),
        ("look.color=#ff8800", {"look": m.Sprite(color="#ff8800")}),
        ("look.lit=True", {"look": m.Sprite(lit=True)}),
        ("look.type=ball", {"look": m.Ball()}),
        ("Look.Type=ball", {"look": m.Ball()}),
    ],
)
def test_a_field_is_set_by_its_path(setting, fields):
    assert changed(f"emitters.jet.{setting}").emitters["jet"] == JET.replace(**fields)


def test_a_param_keeps_its_slider():
    assert changed("power=9").params["power"] == m.Param(9, 2, 12)
    assert changed("params.power=9") == changed("power=9")


def test_fields_of_the_effect_itself():
    assert changed("duration=2") == EFFECT.replace(duration=2)
    assert changed("camera.fov=20") == EFFECT.replace(camera=m.Camera(fov=20))


def test_a_presets_look_keeps_its_other_fields():
    look = changed('emitters."a.b".look[0].color=red').emitters["a.b"].look[0]
    assert look == m.preset("fire").look[0].replace(color="red")


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("power", "must be NAME=VALUE"),
        ("powr=1", 'powr: is not a param or a field\'s path. Did you mean "power"?'),
        ("Params.powr=1", 'Params.powr: is not a param or a field\'s path. Did you mean "power"?'),
        ("power=1,5", "decimal comma"),
        ("power=fast", 'params.power.value: "fast" is not a colour or variable'),
        ("jet.rate=1", 'Did you mean "emitters.jet.rate"?'),
        ("emitters.jte.rate=1", 'emitters.jte: there is no such name. Did you mean "jet"?'),
        ("emitters.jet.rat=1", 'emitters.jet.rat: emitter has no such field. Did you mean "rate"?'),
        ("emitters.jet.rate=-1", "emitters.jet.rate: must not be negative"),
        ("emitters.jet.rate.min=1", "has no parts"),
        ("emitters.jet.forces[2].strength=1", "forces[2]: there is no such item"),
        ("emitters.jet.position=[1, 2", "is not valid TOML"),
        ("emitters.jet.position=[1, 2]", "emitters.jet.position: must be a vector of 3"),
    ],
)
def test_mistakes(setting, message):
    with pytest.raises(m.EffectError) as caught:
        changed(setting)
    assert message in str(caught.value)
