import pytest

import motes as m

PLANES = {f"p{n}": m.Object(m.Plane()) for n in range(13)}


@pytest.mark.parametrize(
    "background",
    ["#123", "mix(navy, black, length(uv))", m.Gradient(["red", "blue"], [0, 0.5]), "a/sky.png"],
)
def test_every_kind_of_background_is_saved_and_loaded(tmp_path, monkeypatch, background):
    monkeypatch.chdir(tmp_path)
    effect = m.Effect(m.Emitter(), film=m.Film(background), lights=[])
    effect.save("b/effect.toml")
    assert m.load("b/effect.toml") == effect


def test_an_image_shape_stands_for_its_file():
    assert m.Film(m.Image("sky.jpg")) == m.Film("sky.jpg")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: m.Camera((0, 0, 0)), 'look_at: is the same as "position"'),
        (lambda: m.Camera(fov=180), "fov: 180 is above the limit"),
        (lambda: m.Gradient(["red"]), "gradient: must be two or more colours"),
        (lambda: m.Gradient(["red", "blue"], [0, 0.5, 1]), "at: has 3 stops for 2 colours"),
        (lambda: m.Gradient(["red", "blue"], [1, 0]), "at: must rise"),
        (lambda: m.Film(["red", "blue"]), "background: .*gradient"),
        (lambda: m.Film(3), "background: must be a colour"),
        (lambda: m.Object(m.Box(), gloss=2), "gloss"),
        (lambda: m.Effect(m.Emitter(), lights=[m.Sun()] * 33), "lights: .*limit of 32"),
        (lambda: m.Effect(m.Emitter(), objects=PLANES), "objects.p12: .*limit of 12"),
        (lambda: m.Sun(intensity=-1), "intensity"),
    ],
)
def test_a_mistake_names_its_field(make, message):
    with pytest.raises(m.EffectError, match=message):
        make()
