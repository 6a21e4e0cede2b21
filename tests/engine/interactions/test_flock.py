import numpy as np
import pytest
from support.crowds import Scene, gaps, in_2d_and_3d

import motes as m


def flown(scene, seconds, flock, count=300):
    birds = m.Emitter(
        burst=count,
        shape=m.Sphere(2 * scene.meter),
        region="volume",
        spread=180,
        speed=2 * scene.meter,
        lifetime=99,
        forces=[flock],
    )
    return scene.run(seconds, birds)


def agreement(scene, sim):
    return np.linalg.norm((scene.velocities(sim) / scene.speeds(sim)[:, None]).mean(axis=0))


@in_2d_and_3d
def test_a_flock_that_starts_in_all_directions_lines_up_and_keeps_its_distance(dimensions):
    scene = Scene(dimensions)
    sim = flown(scene, 0, m.Flock())
    assert agreement(scene, sim) < 0.15
    sim.advance(10)
    assert agreement(scene, sim) > 0.9
    assert gaps(scene.places(sim)).min() > 0.8 * 0.25
    assert np.median(gaps(scene.places(sim))) < 2 * 0.25
    assert scene.speeds(sim).mean() == pytest.approx(2, rel=0.1)


def test_each_rule_does_its_own_part():
    scene = Scene(3)
    assert agreement(scene, flown(scene, 5, m.Flock(alignment=0))) < 0.5
    assert np.median(gaps(scene.places(flown(scene, 8, m.Flock(separation=0))))) < 0.15
    assert scene.places(flown(scene, 5, m.Flock(cohesion=0))).std() > 4


def test_a_stray_finds_its_way_back():
    scene = Scene(3)
    sim = flown(scene, 0, m.Flock(speed=1, cohesion=6), count=50)
    sim.emit("particles", 1, position=(9, 0, 0))
    sim.advance(20)
    assert gaps(scene.places(sim))[-1] < 0.75


def test_a_sight_shorter_than_the_spacing_is_refused():
    with pytest.raises(m.EffectError, match=r"forces\[0\].sight: must be from the spacing, 0.25"):
        flown(Scene(3), 0, m.Flock(sight=0.1))
