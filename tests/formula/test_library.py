import colorsys

import numpy as np
import pytest
from PIL import ImageColor
from pytest import approx
from support.formulas import computed

from motes.backend.graphs.kernel import evaluate
from motes.formula.bounds import bounds_of
from motes.formula.colors import CSS_COLORS, parse_color, to_linear
from motes.formula.graph import column, lane
from motes.formula.scope import BoundField, Scope, constant_scope

X, Y = np.random.default_rng(1).uniform(-6, 6, (2, 20_000)).astype(np.float32).astype(float)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sin(x)", np.sin(X)),
        ("cos(x)", np.cos(X)),
        ("tan(x / 6)", np.tan(X / 6)),
        ("atan2(y, x)", np.arctan2(Y, X)),
        ("exp(x)", np.exp(X)),
        ("log(abs(x))", np.log(abs(X))),
        ("sqrt(abs(x))", np.sqrt(abs(X))),
        ("pow(abs(x), 1.3)", abs(X) ** 1.3),
        ("x ** 3", X**3),
        ("x ** -2 * x * x", 1 + 0 * X),
        ("(-1) ** floor(x)", (-1) ** np.floor(X)),
        ("x % 1.5", X % 1.5),
        ("x // 2", X // 2),
        ("fract(x)", X % 1),
        ("sign(x)", np.sign(X)),
        ("degrees(radians(x)) + radians(180)", X + np.pi),
        ("min(x, y, 1) + max(x, y)", np.minimum(np.minimum(X, Y), 1) + np.maximum(X, Y)),
        ("clamp(x, -1, 2)", np.clip(X, -1, 2)),
        ("mix(2, 4, x)", 2 + 2 * X),
        ("smoothstep(4, 0, x)", (s := np.clip(1 - X / 4, 0, 1)) ** 2 * (3 - 2 * s)),
        ("x if 0 < y <= 3 and not x > 2 else -1", np.where((Y > 0) & (Y <= 3) & (X <= 2), X, -1)),
        ("(x > 0) * 3 + ((x > 0) | (y > 0))", (X > 0) * 3 + ((X > 0) | (Y > 0))),
        ("length(vec(x, y))", np.hypot(X, Y)),
        ("dot([x, y, 1], (1, 2, 3))", X + 2 * Y + 3),
        ("cross(vec(x, y), vec(1, 2))", 2 * X - Y),
        ("cross(vec(x, y, 1), up)", np.cross(np.c_[X, Y, 1 + 0 * X], (0, 1, 0))),
        ("d = vec(x, y); normalize(d)", np.c_[X, Y] / np.hypot(X, Y)[:, None]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_functions_match_numpy(text, expected):
    np.testing.assert_allclose(computed(text, x=X, y=Y), expected, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("normalize(vec(x, x)).x", 0),
        ("atan2(x, x)", 0),
        ("x ** x", 1),
        ("x ** 0.3", 0),
        ("log(x)", -np.inf),
        ("exp(x - 1000)", 0),
        ("exp(x + 1000)", np.inf),
        ("exp(x) + cos(x) + sin(x)", 2),
        ("clamp(x / x, 2, 3)", 2),
    ],
)
def test_functions_at_their_edges(text, expected):
    assert computed(text, x=[0])[0] == expected


def test_the_clock_keeps_its_precision_for_days():
    t = 10 * 86400 + 0.0123
    assert computed("sin(3 * t + x)", t, x=X) == approx(np.sin(3 * t + X), abs=1e-6)
    noise = computed("noise(x - t)", t, x=np.arange(0, 2, 0.001))
    assert 0 < np.abs(np.diff(noise)).max() < 0.004
    assert (np.diff(noise) != 0).mean() > 0.99


@pytest.mark.parametrize("point", ["x", "vec(x, y)", "vec(x, y, x - y)", "vec(x, y, 2), x * y"])
def test_noise_is_centred_and_fills_its_range(point):
    noise = computed(f"noise({point})", x=X * 30, y=Y * 30)
    assert abs(noise.mean()) < 0.03
    assert 0.7 < np.abs(noise).max() <= 1


def test_curl_has_no_divergence_and_unit_size():
    flow = "curl(vec(x + {}, y + {}, x - y + {}), 0.3)"
    assert np.sqrt((computed(flow.format(0, 0, 0), x=X, y=Y) ** 2).sum(1).mean()) == approx(1, 0.1)
    ends = [[computed(flow.format(*h), x=X, y=Y) for h in (a, -a)] for a in np.eye(3) * 0.01]
    slopes = [(ahead - behind)[:, axis] for axis, (ahead, behind) in enumerate(ends)]
    assert np.abs(sum(slopes)).mean() < 0.02 * np.abs(slopes[0]).mean()


def test_a_gaussian_vector_is_drawn_part_by_part():
    text = "g = gaussian(vec(5, -5), 2); (g.x - 5) * (g.y + 5)"
    assert computed(text, x=np.zeros(20_000)).mean() == approx(0, abs=0.1)


def test_gaussian_and_direction_follow_their_distributions():
    rows = np.zeros(100_000)
    draws = computed("gaussian()", x=rows)
    assert (draws.mean(), draws.std(), (abs(draws) < 1).mean()) == approx((0, 1, 0.6827), abs=0.01)
    directions = computed("random_direction()", x=rows)
    assert np.linalg.norm(directions, axis=1) == approx(1, abs=1e-6)
    assert (directions > 0.5).mean(axis=0) == approx(0.25, abs=0.005)


def test_hsv_matches_the_standard_library():
    hues = np.linspace(-1, 2, 100)
    expected = [colorsys.hsv_to_rgb(hue % 1, 0.7, 0.9) for hue in hues]
    assert computed("hsv(x, 0.7, 0.9)", x=hues)[:, :3] == approx(np.array(expected), abs=1e-5)


def test_a_blackbody_goes_from_red_through_white_to_blue():
    colors = computed("blackbody(x)", x=np.geomspace(500, 50_000, 200))[:, :3]
    assert (np.diff(colors[:, 2] / colors[:, 0]) >= -1e-6).all()
    assert colors.max(axis=1) == approx(1, abs=1e-5)
    assert computed("blackbody(x)", x=[6500])[0, :3] == approx(1, abs=0.03)


def test_css_names_match_pillow():
    for name in CSS_COLORS.keys() - {"transparent"}:
        assert [round(255 * x) for x in parse_color(name.upper())] == [
            *ImageColor.getrgb(name),
            255,
        ]
    assert parse_color("#f80") == parse_color("#FF8800ff")


def test_mixing_colours_mixes_alpha_and_scaling_does_not():
    assert computed('mix("#ff000000", "blue", x)', x=[0.25])[0] == approx([0, 0, 1, 0.25])
    assert computed("white * x", x=[0.5])[0] == approx([0.5, 0.5, 0.5, 1])


def test_the_srgb_curve():
    levels = np.linspace(0, 1, 256, dtype=np.float32)
    linear = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    x = column("x")
    got = evaluate({"linear": to_linear(x)}, {"x": levels}, 256)
    assert got["linear"] == approx(linear, rel=2e-4)


@pytest.mark.parametrize(
    ("text", "maximum"),
    [
        ("random(1, 2)", 2),
        ("2 + sin(x) * random()", 3),
        ("min(x, 4)", 4),
        ("0.5 + random() ** 2", 1.5),
        ("1 / (1 + abs(x))", 1),
        ("exp(-random())", 1),
        ("0.6 + 2 * random() ** 1.5", 2.6),
        ("2 ** random(-1, 3)", 8),
        ("-log(random(0.1, 1))", 2.31),
        ("1 + 0.1 * gaussian() + noise(x)", 2.6),
        ("where(x > 0, 1, 5)", 5),
    ],
)
def test_bounds_hold_every_value_and_stay_tight(text, maximum):
    p = Scope(3, {**constant_scope(3).variables, "x": column("x")}, "here", key=lane())
    low, high = bounds_of(p(BoundField(text)), {})
    values = computed(text, x=X)
    assert low <= values.min()
    assert values.max() <= high <= maximum + 1e-6
