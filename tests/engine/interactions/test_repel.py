import numpy as np
import pytest
from support.crowds import SPACING, Scene, gaps, in_2d_and_3d

import motes as m

FLOOR = m.Object(m.Plane())


def poured(scene, friction, seed):
    """The slope of a heap, from the moments of a cone or a triangle, once it has settled."""
    spout = scene.falling(
        m.Repel(friction=friction),
        shape=m.Sphere(0.1 * scene.meter),
        region="volume",
        position=scene.at(0, 0.9 if scene.dimensions == 2 else 0.6),
        rate=120 if scene.dimensions == 2 else 400,
        stop=3,
        collide=[m.Slide()],
    )
    sim = m.Simulation(scene.effect(spout, floor=FLOOR).replace(seed=seed), threads=1)
    sim.advance(4.5)
    places = scene.places(sim)
    sim.advance(1)
    assert np.median(abs(scene.places(sim) - places)) < 0.01 * SPACING
    assert gaps(places).min() > 0.97 * SPACING
    from_axis = np.linalg.norm(np.delete(places, 1, axis=1), axis=1)
    return places[:, 1].mean() / from_axis.mean() * (scene.dimensions - 1)


@in_2d_and_3d
def test_poured_grains_stand_in_a_heap_that_is_steeper_with_more_friction(dimensions):
    # The slope of a 2D heap, which has few grains, differs by 8 % from seed to seed.
    scene, seeds = Scene(dimensions), range(8 if dimensions == 2 else 1)
    low, usual, high = (
        np.mean([poured(scene, friction, seed) for seed in seeds]) for friction in (0.3, 0.6, 0.9)
    )
    assert 1.3 * low < usual < high / 1.15
    assert 0.4 < usual < 0.9


@pytest.mark.parametrize(("friction", "slide"), [(0, 2.4525), (0.3, 1.178), (0.6, 0)])
def test_a_grain_on_a_slope_obeys_coulomb(friction, slide):
    scene = Scene(3)
    start = np.array([-0.5, np.sqrt(0.75), 0]) * SPACING / 2
    grain = scene.falling(m.Repel(friction=friction), burst=1, position=start)
    sim = scene.run(1, grain, slope=FLOOR.replace(rotation=[0, 0, 30]))
    assert np.linalg.norm(scene.places(sim)[0] - start) == pytest.approx(slide, rel=0.02, abs=1e-3)


def test_two_grains_meet_at_the_sum_of_their_radii_and_keep_their_momentum():
    def grain(x, speed, mass, spacing):
        fields = {"position": [x, 0, 0], "velocity": [speed, 0, 0], "forces": [m.Repel(spacing)]}
        return m.Emitter(burst=1, lifetime=9, mass=mass, **fields)

    sim = Scene(3).run(1, {"big": grain(0, 2, 3, 0.3), "small": grain(1, -2, 1, 0.1)})
    assert sim["big"].velocity[0] == pytest.approx([1, 0, 0], abs=1e-3)
    assert sim["small"].velocity[0] == pytest.approx([1, 0, 0], abs=1e-3)
    assert sim["small"].position[0, 0] - sim["big"].position[0, 0] == pytest.approx(0.2, rel=0.02)


def test_a_tall_column_bears_its_own_weight_and_does_not_bob():
    scene = Scene(2)
    sim = scene.run(1, scene.block(m.Repel(friction=0), 0.2, 3.9), tank=scene.tank(0.2))
    for _ in range(4):
        sim.advance(0.25)
        assert scene.speeds(sim).mean() < 0.05
    assert gaps(scene.places(sim)).min() > 0.95 * SPACING


def test_grains_ride_on_a_moving_floor():
    scene = Scene(2)
    belt = m.Object(m.Plane(), position=["50 * t", 0])
    sim = scene.run(1, scene.block(m.Repel(), 0.5, 0.1), belt=belt)
    assert scene.velocities(sim)[:, 0] == pytest.approx(0.5, abs=0.01)


@in_2d_and_3d
def test_fine_grains_lie_as_closely_beside_a_coarse_one_as_alone(dimensions):
    scene = Scene(dimensions)
    fine = scene.block(m.Repel(), 0.4, 0.4, 0.4)
    coarse = scene.falling(m.Repel(2.5 * SPACING * scene.meter), burst=1, position=scene.at(0, 3.5))
    sim = scene.run(0.5, {"fine": fine, "coarse": coarse}, tank=scene.tank(0.4, 0.4))
    places = scene.places(sim, "fine")
    assert gaps(places) == pytest.approx(SPACING, rel=0.03)
    assert places[:, 1].mean() == pytest.approx(0.2, rel=0.03)


@in_2d_and_3d
@pytest.mark.parametrize("apart", [3, 40], ids=["compact", "hashed"])
def test_threads_share_two_piles_that_stand_as_high_as_they_do_on_one(dimensions, apart):
    """Piles that lie far apart are hashed into each other's slabs, so many contacts are far."""
    scene, width = Scene(dimensions), 2.5 if dimensions == 2 else 1
    piles = {f"pile{x}": scene.block(m.Repel(), width, 1, 0.5, x=x) for x in (0, apart)}
    sims = [m.Simulation(scene.effect(piles, floor=FLOOR), threads=n) for n in (1, 3)]
    for sim in sims:
        sim.advance(0.25)
    for name in piles:
        alone, shared = (scene.places(sim, name) for sim in sims)
        assert np.array_equal(alone, shared)
        assert gaps(shared).min() > 0.97 * SPACING
        assert shared[:, 1].mean() == pytest.approx(0.5, rel=0.03)
