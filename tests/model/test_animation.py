"""Eases, and params that change over time."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import brentq
from support.running import after, lone

import motes as m

X = np.linspace(0, 1, 101)


def values(curve):
    born = after(lone(burst=101, attributes={"y": curve.replace(over="index / 100")}), 0.01)
    return born["y"]


def css_bezier(x1, y1, x2, y2):
    def at(s, a, b):
        return 3 * s * (1 - s) * ((1 - s) * a + s * b) + s**3

    return [at(brentq(lambda s, x=x: at(s, x1, x2) - x, 0, 1), y1, y2) for x in X]


@pytest.mark.parametrize(
    ("ease", "expected"),
    [
        ("in", X**3),
        ("OUT", 1 - (1 - X) ** 3),
        ("in-out", np.where(X < 0.5, 4 * X**3, 1 - (2 - 2 * X) ** 3 / 2)),
        *((x, css_bezier(*x)) for x in [(0.25, 0.1, 0.25, 1), (0.7, -0.6, 0.3, 1.6), (0, 1, 0, 1)]),
    ],
)
def test_an_ease_follows_its_formula(ease, expected):
    assert values(m.Curve([2, 5], ease=ease)) == approx(2 + 3 * np.array(expected), abs=1e-3)


@pytest.mark.parametrize(
    ("ease", "peak", "turns"), [("back", 1.1, 1), ("elastic", 1.37, 6), ("bounce", 1, 6)]
)
def test_an_arrival_overshoots_or_bounces_and_ends_on_its_key(ease, peak, turns):
    y = values(m.Curve([0, 1], ease=ease))
    assert (y[0], y[-1]) == approx((0, 1), abs=1e-6) and y.max() == approx(peak, abs=0.01)
    assert np.count_nonzero(np.diff(np.sign(np.diff(y)))) in (turns, turns + 1)
    assert np.abs(np.diff(y)).max() < 0.16


def test_each_span_has_its_own_ease_and_they_are_saved(tmp_path):
    curve = m.Curve([0, 1, 3, 2, 6], ease=["in", "step", [0, 0, 1, 1], "smooth"])
    assert values(curve)[[10, 40, 60, 90]] == approx([0.4**3, 1, 2.6, 2 + 4 * 0.648], abs=1e-4)
    effect = m.Effect(params={"a": curve, "b": m.Param(m.Curve([0, 1], ease=[0.1, 0, 1, 1]), 0, 2)})
    effect.save(tmp_path / "a.toml")
    assert m.load(tmp_path / "a.toml") == effect


@pytest.mark.parametrize(
    ("ease", "words"),
    [
        ("bonce", 'Did you mean "bounce"'),
        (["in"], "each of 2 spans"),
        ([2, 0, 1, 1], "from 0 to 1"),
        ([1, 2], "four"),
    ],
)
def test_a_wrong_ease_is_named(ease, words):
    with pytest.raises(m.EffectError, match=f"ease.*{words}"):
        m.Curve([0, 1, 2], ease=ease)


def changing(**fields):
    params = {
        "a": m.Curve([0, 10]),
        "b": "a + t",
        "tint": m.Curve(["red", "blue"]),
        "way": ["t", 1, 2],
    }
    return lone(rate=100, lifetime=9, attributes={"b0": "b", "now": 0}, params=params, duration=2,
                rules=m.Rule(set={"now": "a"}), **fields)  # fmt: skip


def test_a_param_has_its_value_of_the_moment_in_every_formula():
    born = after(sim := changing(), 1)
    assert born["b0"] == approx(6 * (1 - born.age), abs=1e-5)
    assert born["now"][:-2] == approx(5)
    assert dict(sim.params) == {"a": 5, "b": 6, "tint": "#800080", "way": (1, 1, 2)}


def test_it_holds_once_it_is_set_also_to_the_value_that_it_has(tmp_path):
    after(sim := changing(), 1)
    sim.params["a"] = 5
    sim.save(tmp_path / "a.motes")
    for each in (sim, m.Simulation.restore(tmp_path / "a.motes")):
        assert after(each, 0.5)["now"][0] == 5 and each.params["b"] == 6.5
    with pytest.raises(m.EffectError, match=r"params\.a: must be a constant"):
        sim.params["a"] = "2 * t"


def test_it_moves_poses_rates_and_pictures():
    params = {"x": "20 * t", "rate": m.Curve([0, 200], over="t")}
    assert len(after(lone(rate="rate", lifetime=9, params=params), 1)) == approx(100, abs=1)
    box = m.Object(m.Rect(4), ["x", 4], color="white")
    (sim := m.Simulation(m.Effect(objects={"a": box}, params=params, canvas=(32, 8)))).advance(1)
    assert np.flatnonzero(m.Renderer((32, 8)).draw(sim)[4, :, 0]).tolist() == [18, 19, 20, 21]


@pytest.mark.parametrize(
    ("value", "words"),
    [("age", "not known to a param"), ("later", "not a colour or var"), ("rde", '"red"')],
)
def test_a_param_knows_only_the_time_and_earlier_params(value, words):
    with pytest.raises(m.EffectError, match=f"params.a.*{words}"):
        m.Effect(params={"a": value, "later": 1})
