import numpy as np
import pytest
from pytest import approx

import motes as m

MANY = 100_000


def drawn(value, count=MANY, **more):
    """The value at the birth of each particle of a burst, in which `index` counts from 0."""
    emitter = m.Emitter(burst=count, attributes={"value": value, **more})
    return m.Simulation(m.Effect(emitter), backend="numpy")["particles"]["value"]


def along(xs, keys, **options):
    step = xs[1] - xs[0]
    return drawn(m.Curve(keys, over=f"{xs[0]} + index * {step}", **options), len(xs))


def test_a_range_is_even():
    counts, _ = np.histogram(drawn(m.Range(2, 6)), bins=8, range=(2, 6))
    assert counts / MANY == approx(1 / 8, abs=0.005)


def test_a_range_of_vectors_draws_each_component_by_itself():
    values = drawn(m.Range([0, 10, -1], [1, 20, 1]))
    assert values.min(axis=0) == approx([0, 10, -1], abs=0.01)
    assert values.max(axis=0) == approx([1, 20, 1], abs=0.01)
    assert np.corrcoef(values.T) == approx(np.eye(3), abs=0.015)


def test_a_range_of_colours_stays_on_the_line_between_them():
    red, green, blue = drawn(m.Range("red", "blue")).T[:3]
    assert red + blue == approx(1, abs=1e-6) and not green.any()
    assert red.std() == approx(12**-0.5, abs=0.005)


@pytest.mark.parametrize(
    ("weights", "shares"),
    [(None, [1 / 3] * 3), ([1, 0, 3], [0.25, 0, 0.75]), ([0, 2, 0], [0, 1, 0])],
)
def test_a_choice_follows_its_weights(weights, shares):
    values = drawn(m.Choice([5, 7, 9], weights))
    assert [(values == option).mean() for option in (5, 7, 9)] == approx(shares, abs=0.005)


def test_a_choice_takes_a_whole_vector_and_may_hold_ranges():
    values = drawn(m.Choice([[1, 2, 3], m.Range([10, 10, 10], [11, 11, 11])]), 1000)
    is_first = values[:, 0] == 1
    assert (values[is_first] == [1, 2, 3]).all() and 400 < is_first.sum() < 600
    assert ((values[~is_first] >= 10) & (values[~is_first] <= 11)).all()


@pytest.mark.parametrize("at", [None, [0.1, 0.2, 0.7, 0.9], [-0.25, 0, 1, 1.25]])
def test_a_linear_curve_is_numpys_interpolation(at):
    xs, keys = np.linspace(-0.5, 1.5, 257), [3, -1, 4, 0.1]
    expected = np.interp(xs, at or np.linspace(0, 1, 4), keys)
    assert along(xs, keys, at=at) == approx(expected, abs=1e-5)


@pytest.mark.parametrize("ease", ["linear", "smooth", "step"])
def test_a_curve_is_exactly_each_key_at_its_stop(ease):
    keys = [0.3, 1e6, 0.7, -2, 0.1]
    assert (along(np.linspace(0, 1, 5), keys, ease=ease) == np.float32(keys)).all()
    assert (along(np.linspace(0, 1, 5), [0.3], ease=ease) == np.float32(0.3)).all()


def test_a_step_curve_holds_the_last_key_reached():
    values = along(np.arange(6.0), [7, 8, 9], at=[1, 2, 4], ease="step")
    assert values.tolist() == [7, 7, 8, 8, 9, 9]


@pytest.mark.parametrize("ease", ["linear", "smooth"])
def test_two_keys_at_one_stop_make_a_sharp_edge(ease):
    values = along(np.arange(5.0), [0, 2, 10, 12], at=[0, 2, 2, 4], ease=ease)
    assert values == approx([0, 1, 10, 11, 12])


def test_a_smooth_curve_is_scipys_monotone_spline_between_its_inner_keys():
    from scipy.interpolate import PchipInterpolator

    xs, keys = np.linspace(0.2, 0.8, 193), [0, 1, 5, 5.5, 2, 1]
    expected = PchipInterpolator(np.linspace(0, 1, 6), keys)(xs)
    assert along(xs, keys, ease="smooth") == approx(expected, abs=1e-4)


def test_a_smooth_curve_neither_overshoots_nor_kinks_at_uneven_stops():
    values = along(
        np.linspace(0, 1, 1025), [0, 0.9, 1, 1, 3], at=[0, 0.1, 0.6, 0.7, 1], ease="smooth"
    )
    slopes = np.diff(values) * 1024
    assert slopes.min() > -1e-3
    assert np.abs(np.diff(slopes)).max() < 0.6


def test_a_smooth_curve_that_ends_where_it_starts_keeps_its_slope_across_the_seam():
    slopes = np.diff(along(np.linspace(0, 1, 1025), [0, 1, 0, -1, 0], ease="smooth")) * 1024
    assert [slopes[0], slopes[-1]] == approx([4, 4], abs=0.05)


def test_a_curve_blends_colours_and_vectors():
    middle = m.Curve(["black", "#ff8000"], over=0.5)
    assert drawn(middle, 1)[0][:3] == approx([0.5, 64 / 255, 0])
    assert drawn(m.Curve([0, [2, 4, 6]], over=0.25), 1)[0] == approx([0.5, 1, 1.5])


def test_equal_ranges_as_keys_are_two_draws():
    values = drawn(m.Curve([m.Range(0, 1), m.Range(0, 1)], over=0.5))
    assert values.var() == approx(1 / 24, abs=0.001)


def test_each_random_call_is_its_own_draw_before_and_after_saving(tmp_path):
    def same():
        draw = m.math.random()
        return draw - draw

    attributes = {
        "apart": "random() - random()",
        "traced_apart": lambda: m.math.random() - m.math.random(),
        "same": "r = random(); r - r",
        "traced_same": same,
    }
    effect = m.Effect(m.Emitter(burst=1000, attributes=attributes))
    effect.save(tmp_path / "draws.toml")
    before, after = (
        m.Simulation(each, backend="numpy")["particles"]
        for each in (effect, m.load(tmp_path / "draws.toml"))
    )
    assert [bool(before[name].any()) for name in attributes] == [True, True, False, False]
    assert all((before[name] == after[name]).all() for name in attributes)


def test_fields_and_equal_emitters_are_uncorrelated():
    unit = m.Range(1, 2)
    emitter = m.Emitter(
        burst=MANY,
        shape=m.Box(),
        lifetime=unit,
        speed=unit,
        attributes={"size": unit, "color": m.Range("black", "white")},
    )
    sim = m.Simulation(m.Effect({"a": emitter, "b": emitter}), backend="numpy")
    columns = [
        column
        for p in (sim["a"], sim["b"])
        for column in (*p.position.T, p.lifetime, p.velocity[:, 1], p["size"], p["color"][:, 0])
    ]
    assert np.corrcoef(columns) == approx(np.eye(len(columns)), abs=0.015)


def test_adding_a_force_or_an_emitter_leaves_every_other_draw():
    emitter = m.Emitter(burst=100, spread=180, speed=m.Range(1, 2), forces=[m.Wander(1)])
    more = emitter.replace(forces=[m.Push("0 * random_direction()"), m.Wander(1)])
    positions = []
    for emitters in ({"a": emitter}, {"first": emitter, "a": more}):
        sim = m.Simulation(m.Effect(emitters), backend="numpy")
        sim.advance(0.25)
        positions.append(sim["a"].position)
    assert (positions[0] == positions[1]).all()


def test_the_deepest_value_can_be_saved_and_a_deeper_one_is_refused(tmp_path):
    value = 1
    for _ in range(8):
        value = m.Choice([[value, 0, 0], [0, 0, 0]]) if value == 1 else m.Choice([value])
    effect = m.Effect(m.Emitter(rules=m.Rule(set={"velocity": value})))
    effect.save(tmp_path / "deep.toml")
    assert m.load(tmp_path / "deep.toml") == effect
    with pytest.raises(m.EffectError, match="nested 8 deep"):
        m.Range(0, value)
