import numpy as np
import pytest
from support.crowds import SPACING, Scene, gaps, in_2d_and_3d
from support.dam_break import FRONTS, TIMES, simulated_fronts

import motes as m


def assert_pooled(scene, places, width, depth=0.25):
    """In a tank at the origin, it has its volume, is level, and keeps off the walls."""
    floor = width / SPACING * (depth / SPACING if scene.dimensions == 3 else 1)
    level = len(places) / floor * SPACING
    assert 2 * places[:, 1].mean() == pytest.approx(level, rel=0.03)
    strips = np.floor((places[:, 0] + width / 2) / (2 * SPACING))
    tops = [places[strips == strip, 1].max() for strip in np.unique(strips)]
    assert np.ptp(tops) < SPACING
    assert places[:, 1].min() > 0.49 * SPACING
    assert abs(places[:, 0]).max() < width / 2 - 0.49 * SPACING


@in_2d_and_3d
def test_a_dropped_block_pools_level_with_its_volume_and_comes_to_rest(dimensions):
    scene = Scene(dimensions)
    sim = scene.run(10, scene.block(m.Liquid(), 0.4, 0.9, x=-0.08, y=0.1), tank=scene.tank(0.6))
    assert_pooled(scene, scene.places(sim), 0.6)
    assert scene.speeds(sim).mean() < 0.005
    for _ in range(10):
        sim.advance(0.05)
        assert scene.speeds(sim).max() < 0.05


@pytest.mark.parametrize("steps_per_second", [20, 240])
def test_deep_water_is_not_squeezed_at_any_step_rate(steps_per_second):
    scene = Scene(2)
    effect = scene.effect(scene.block(m.Liquid(), 0.3, 3.5), tank=scene.tank(0.3))
    sim = m.Simulation(effect.replace(steps_per_second=steps_per_second))
    for _ in range(8):
        sim.advance(0.2)
        assert 2 * scene.places(sim)[:, 1].mean() == pytest.approx(3.5, rel=0.03)


@pytest.mark.parametrize(("dimensions", "across"), [(2, 20), (3, 8)])
def test_a_collapsing_column_runs_as_martin_and_moyce_measured(dimensions, across):
    assert simulated_fronts(TIMES, dimensions, across) == pytest.approx(FRONTS, rel=0.15)


@in_2d_and_3d
def test_a_tap_with_no_settings_fills_a_tank(dimensions):
    scene = Scene(dimensions)
    tap = scene.falling("liquid", position=scene.at(0, 1), rate=150 * (dimensions - 1), stop=1)
    sim = scene.run(5, tap, tank=scene.tank(0.5))
    assert_pooled(scene, scene.places(sim), 0.5)


@in_2d_and_3d
def test_it_fills_a_round_bowl_to_the_height_of_its_volume(dimensions):
    scene, radius = Scene(dimensions), 0.4
    bowl = m.Object(m.Sphere(radius * scene.meter))
    sim = scene.run(4, scene.block(m.Liquid(), 0.45, 0.4, 0.45, y=-0.2), bowl=bowl)
    places = scene.places(sim)
    heights = np.linspace(-radius, radius, 2001)
    half_chord = np.sqrt(np.maximum(radius**2 - heights**2, 0))
    sections = 2 * half_chord if dimensions == 2 else np.pi * half_chord**2
    is_wet = np.cumsum(sections) * (heights[1] - heights[0]) < len(places) * SPACING**dimensions
    middle = np.average(heights[is_wet], weights=sections[is_wet])
    assert places[:, 1].mean() == pytest.approx(middle, abs=0.2 * SPACING)


def test_in_an_accelerating_tank_the_surface_slopes_by_a_over_g():
    scene = Scene(2)
    tank = scene.tank(1, position=["100 * t * t", -200])
    sim = scene.run(4, scene.block(m.Liquid(viscosity=0.2), 1, 0.5), tank=tank)
    x = scene.places(sim)[:, 0] - 16
    assert abs(x).max() < 0.5
    # Under a surface of slope s, the centre of mass is off the middle by s w^2 / (12 h).
    assert x.mean() * 12 * 0.5 == pytest.approx(-2 / 9.81, rel=0.15)


def test_none_leaks_from_a_tumbling_drum_of_triangles():
    scene = Scene(3)
    drum = m.Object(m.Cylinder(0.3, 0.6), rotation=[0, 0, "200 * t"], position=["sin(5 * t)", 0, 0])
    sim = scene.run(1.8, scene.block(m.Liquid(), 0.35, 0.35, 0.35, y=-0.175), drum=drum)
    x, y, z = (scene.places(sim) - [np.sin(9), 0, 0]).T
    assert len(x) == 7**3
    assert np.hypot(x, z).max() < 0.3
    assert abs(y).max() < 0.3


def test_honey_spreads_more_slowly_than_water():
    def reach(viscosity):
        scene = Scene(2)
        block = scene.block(m.Liquid(viscosity=viscosity), 0.5, 0.5)
        return scene.places(scene.run(0.6, block, floor=m.Object(m.Plane())))[:, 0].std()

    assert reach(1) < 0.8 * reach(0.2) < 0.8**2 * reach(0)


def test_cohesion_draws_in_a_weightless_bar_and_keeps_its_momentum():
    def length_after(cohesion):
        scene = Scene(2)
        bar = scene.block(None, 1, 0.25, forces=[m.Liquid(cohesion=cohesion)], velocity=[50, 0])
        sim = scene.run(3, bar, wall=m.Object(m.Plane(), position=[0, 900]))
        assert scene.velocities(sim).mean(axis=0) == pytest.approx([0.5, 0], abs=0.02)
        return np.ptp(scene.places(sim)[:, 0])

    assert length_after(0) == pytest.approx(0.95, abs=0.01)
    assert length_after(1) < 0.85


@in_2d_and_3d
def test_emitters_share_one_liquid_unless_their_groups_differ(dimensions):
    def level(group):
        scene = Scene(dimensions)
        below = scene.block(m.Liquid(), 0.3, 0.3)
        above = scene.block(m.Liquid(viscosity=0.1, group=group), 0.3, 0.3, y=0.3)
        sim = scene.run(1.5, {"below": below, "above": above}, tank=scene.tank(0.3))
        return scene.places(sim, "above")[:, 1].mean()

    assert level("") == pytest.approx(0.45, abs=0.02)
    assert level("ghost") == pytest.approx(0.15, abs=0.02)


def test_it_drains_through_kill_and_holds_to_stick():
    scene, floor = Scene(2), m.Object(m.Plane())

    def dropped(contact):
        return scene.block(m.Liquid(), 0.3, 0.3, y=0.3, collide=[contact])

    assert len(scene.run(1, dropped(m.Kill()), floor=floor)) == 0
    sim = scene.run(1.5, dropped(m.Stick()), floor=floor)
    assert abs(scene.places(sim)[:, 0]).max() < 0.6


@pytest.mark.parametrize("height", [0.3, 0.31, 0.32, 0.33])
def test_every_drop_that_arrives_at_a_wall_reports_a_hit(height):
    scene, splash = Scene(2), m.Rule("hit and hit_speed > meter", emit="spray")
    water = scene.block(m.Liquid(), 0.3, 0.3, y=height, rules=[splash])
    sim = scene.run(
        0.5, {"water": water, "spray": m.Emitter(lifetime=9)}, floor=m.Object(m.Plane())
    )
    assert len(sim["spray"]) >= 6  # The lowest row.


def test_a_frame_between_steps_shows_resting_water_at_rest():
    scene = Scene(2)
    sim = scene.run(3, scene.block(m.Liquid(), 0.4, 0.4), tank=scene.tank(0.4))
    before = scene.places(sim)
    sim.advance(0.9 / 60)
    assert abs(scene.places(sim) - before).max() < 0.0002
    assert scene.speeds(sim).max() < 0.03
    assert gaps(before).min() > 0.7 * SPACING
