import numpy as np
import pytest
from raster.drawing import FRONT_VIEW, SIZE, offsets, simulation

import motes as m


def linked(points, look, **fields):
    """The linear red light of lines between these points."""
    sim = simulation(m.Emitter(rate=0, lifetime=10, look=look), **fields)
    sim.emit("e0", len(points), position=points, velocity=np.zeros_like(points))
    sim.advance(1 / 60)
    return m.Renderer(SIZE).draw_linear(sim)[..., 0]


def lines_by_brute_force(points, distance, width):
    light = np.zeros(SIZE[::-1])
    for n, start in enumerate(points):
        x, y = offsets(start)
        for dx, dy in points[:n] - start:
            share = np.clip((x * dx + y * dy) / (dx * dx + dy * dy), 0, 1)
            cover = np.clip(width / 2 + 0.5 - np.hypot(x - share * dx, y - share * dy), 0, 1)
            light += cover * max(1 - np.hypot(dx, dy) / distance, 0)
    return light


@pytest.mark.parametrize("seed", range(3))
def test_each_near_pair_has_one_line_that_fades_with_its_length(seed):
    points = np.random.default_rng(seed).uniform(-10, 130, (60, 2))
    light = linked(points, m.Links(25, size=2, blend="add"))
    assert light.max() > 1
    np.testing.assert_allclose(light, lines_by_brute_force(points, 25, 2), atol=0.01)


def test_colour_blends_from_one_end_to_the_other():
    light = linked([(20, 48), (100, 48)], m.Links(160, size=4, color="rgb(position.x > 60, 0, 0)"))
    np.testing.assert_allclose(light[48, 20:100], 0.5 * (np.arange(80) + 0.5) / 80, atol=1e-3)


def test_a_line_thinner_than_a_pixel_dims():
    light = linked([(20, 48.3), (100, 48.3)], m.Links(160, size=0.25, blend="add"))
    assert light[:, 60].sum() == pytest.approx(0.5 * 0.25, abs=1e-3)


def test_in_3d_depth_counts_toward_the_distance():
    look = m.Links(5, size=0.4, blend="add")
    assert linked([(-1.5, 0, 0), (1.5, 0, 0)], look, camera=FRONT_VIEW)[48, 64] == pytest.approx(
        0.4
    )
    assert linked([(-1.5, 0, -3), (1.5, 0, 3)], look, camera=FRONT_VIEW).max() == 0


def test_the_dead_have_no_lines_and_the_distance_follows_a_param():
    row = m.Emitter(
        burst=3,
        position=("20 + 40 * index", 48),
        lifetime="where(index == 2, 0.1, 9)",
        look=m.Links("reach", size=4),
    )
    sim, renderer = simulation(row, params={"reach": 50}, time=0.05), m.Renderer(SIZE)
    assert renderer.draw_linear(sim)[48, [40, 80], 0] == pytest.approx([0.2, 0.2], abs=1e-3)
    sim.params["reach"] = 80
    sim.advance(0.1)
    assert renderer.draw_linear(sim)[48, [40, 80], 0] == pytest.approx([0.5, 0], abs=1e-3)


def test_a_distance_for_each_particle_is_refused_by_its_path():
    with pytest.raises(m.EffectError, match=r"emitters\.e0\.look.*distance"):
        linked([(20, 48), (100, 48)], m.Links("50 + age"))


@pytest.mark.parametrize("spread", [0, 1])
def test_a_dense_crowd_is_drawn_with_bounded_lines(spread):
    points = 64 + spread * np.random.default_rng(0).uniform(-1, 1, (5000, 2))
    light = linked(points, m.Links(30, size=1, blend="add"))
    assert np.isfinite(light).all()
    assert spread <= light.max() <= 5000 * 128


def test_an_export_for_3d_tools_warns_that_it_has_no_lines(tmp_path):
    effect = m.Effect({"net": m.Emitter(burst=2, look=[m.Sprite(), m.Links()])})
    with pytest.warns(m.EffectWarning, match=r"emitters\.net\.look\[1\]: .* not the lines"):
        m.export(effect, tmp_path / "net.npz", time=0.1)
