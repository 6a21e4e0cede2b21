import re

import numpy as np
import pytest
from support.crowds import Scene, in_2d_and_3d

import motes as m


def gas(scene, **fields):
    corners = np.sort([scene.at(-1.2, -0.4, -1.2), scene.at(1.2, 3.2, 1.2)], axis=0)
    spacing = 5 if scene.dimensions == 2 else 0.1
    return m.Gas(**{"bounds": corners.tolist(), "spacing": spacing} | fields)


def smoke(scene, force, **fields):
    usual = {"shape": m.Sphere(0.2 * scene.meter), "region": "volume", "rate": 1000, "lifetime": 9}
    return m.Emitter(forces=[force], **usual | fields)


@in_2d_and_3d
def test_a_plume_parts_round_a_sphere_and_closes_above_it(dimensions):
    scene, radius = Scene(dimensions), 0.3
    ball = m.Object(m.Sphere(radius * scene.meter), position=scene.at(0, 1))
    places = scene.places(scene.run(5, smoke(scene, gas(scene), rate=600), ball=ball))
    height, from_axis = places[:, 1], np.linalg.norm(np.delete(places, 1, axis=1), axis=1)
    assert np.hypot(height - 1, from_axis).min() > radius  # No contact keeps them out.
    beside = places[abs(height - 1) < 0.15]
    assert 0.25 < (beside[:, 0] > 0).mean() < 0.75
    above = from_axis[(height > 1.5) & (height < 3)]
    assert len(above) > 200
    assert (above < radius).mean() > 0.05


@pytest.mark.parametrize(("buoyancy", "way"), [(4, 1), (0, 0), (-4, -1)])
def test_heat_lifts_the_air_and_cold_sinks_it(buoyancy, way):
    scene = Scene(2)
    puff = smoke(scene, gas(scene, buoyancy=100 * buoyancy), position=scene.at(0, 1.5), stop=0.1)
    assert np.sign(np.round(scene.places(scene.run(1, puff))[:, 1].mean() - 1.5, 1)) == way


def test_a_hot_disc_sets_off_at_half_its_buoyancy():
    """It must push aside its own mass of air, as a cylinder does."""
    scene = Scene(2)
    force = gas(scene, heat=1, buoyancy=200, cooling=0, vorticity=0, stir=0, drag=1000, spacing=2)
    disc = smoke(scene, force, position=scene.at(0, 1.5), rate=None, burst=5000)
    assert scene.velocities(scene.run(0.1, disc))[:, 1].mean() == pytest.approx(0.1, rel=0.1)


def test_emitters_share_one_body_of_air_unless_their_groups_differ():
    def dust_speed(group):
        scene = Scene(2)
        fan = smoke(scene, gas(scene, heat=0), speed=300)
        tracer = gas(scene, heat=0, group=group)
        dust = smoke(scene, tracer, position=scene.at(0, 0.6), rate=None, burst=50)
        return scene.velocities(scene.run(0.4, {"fan": fan, "dust": dust}), "dust")[:, 1].mean()

    assert dust_speed("") > 0.3
    assert dust_speed("apart") == 0


def test_wind_blows_through_the_bounds_and_beyond_them():
    scene = Scene(2)
    sim = scene.run(2, smoke(scene, gas(scene, heat=0, wind=[200, 0]), stop=1.5))
    assert scene.places(sim)[:, 0].max() > 3.5
    assert abs(scene.velocities(sim) - [2, 0]).max() < 0.02


def test_a_moving_object_pushes_smoke_aside():
    scene = Scene(2)
    cloud = smoke(scene, gas(scene, heat=0), position=scene.at(0, 1), rate=None, burst=500)
    ball = m.Object(m.Sphere(30), position=["100 * t - 100", -100])
    places = scene.places(scene.run(1, cloud, ball=ball))
    assert np.linalg.norm(places - [0, 1], axis=1).min() > 0.27


@in_2d_and_3d
def test_with_no_settings_the_air_is_where_the_emitter_is(dimensions):
    scene = Scene(dimensions)
    start = [200, 380] if dimensions == 2 else [50, -20, 7]
    sim = scene.run(0.7, smoke(scene, "gas", position=start))
    assert scene.velocities(sim)[:, 1].mean() > 0.2


@pytest.mark.parametrize("spacing", [1e-3, 1e-30])
def test_a_grid_too_large_for_memory_is_refused_with_a_spacing_that_fits(spacing):
    scene = Scene(3)
    with pytest.raises(m.EffectError, match=r"forces\[0\].spacing: .*memory") as refusal:
        scene.run(0, smoke(scene, gas(scene, spacing=spacing)))
    advised = float(re.findall(r"spacing of ([\d.]+)", str(refusal.value))[0])
    assert 5e6 < 2.4 * 3.6 * 2.4 / advised**3 < 2e7


@pytest.mark.parametrize("field", ["buoyancy", "cooling", "vorticity", "heat"])
def test_the_air_stays_finite_whatever_is_done_to_it(field):
    scene = Scene(2)
    sim = scene.run(0.1, smoke(scene, gas(scene, **{field: 1e30})))
    assert np.isfinite(sim["particles"].position).all()


def test_the_air_cannot_depend_on_one_particle():
    with pytest.raises(m.EffectError, match=r'buoyancy: "age" is not known to the air'):
        Scene(2).run(0, smoke(Scene(2), m.Gas(buoyancy="age")))
