import time

import numpy as np
import pytest
from pytest import approx
from support import ROOT

import motes as m

in_2d_and_3d = pytest.mark.parametrize("dimensions", [2, 3])


def simulation(emitters, dimensions=3, **options):
    canvas = (400, 400) if dimensions == 2 else None
    return m.Simulation(m.Effect(emitters, canvas=canvas), **options)


def body(force, x, speed=0.0, dimensions=3, **fields):
    place, velocity = (x, 0, 0)[:dimensions], (0, speed, 0)[:dimensions]
    return m.Emitter(
        burst=1, lifetime=99, position=place, velocity=velocity, forces=force, **fields
    )


def cloud(force, count, **fields):
    ball = {"shape": m.Sphere(1), "region": "volume", "position": 0, "spread": 180, "speed": 0.3}
    return m.Emitter(burst=count, lifetime=99, forces=force, **ball | fields)


def gap(sim):
    return sim["b"].position[0] - sim["a"].position[0]


@in_2d_and_3d
@pytest.mark.parametrize("charges", [(None, None), (2, -1.5)])
def test_two_bodies_follow_keplers_ellipse(dimensions, charges):
    """Masses of 3 and 1, or these charges, give a relative acceleration of 4 / r²."""
    axis, eccentricity = 2.0, 0.5
    far, near = axis * (1 + eccentricity), axis * (1 - eccentricity)
    speed, period = np.sqrt(4 * (2 / far - 1 / axis)), 2 * np.pi * np.sqrt(axis**3 / 4)
    heavy, light = (m.Mutual(1, 0, charge=charge) for charge in charges)
    a = body(heavy, -far / 4, -speed / 4, dimensions, mass=3)
    sim = simulation({"a": a, "b": body(light, far * 3 / 4, speed * 3 / 4, dimensions)}, dimensions)
    sim.advance(period / 2)
    assert gap(sim)[:2] == approx([-near, 0], abs=0.005)
    sim.advance(9.5 * period)
    assert np.linalg.norm(gap(sim)) == approx(far, rel=1e-3)
    assert gap(sim)[:2] == approx([far, 0], abs=0.05)


@pytest.mark.parametrize("charge", [None, "id % 3 - 1.2"])
def test_one_step_is_the_softened_sum_over_all_pairs(charge):
    force = m.Mutual(0.5, 0.2, charge=charge)
    sim = simulation(cloud(force, 37, mass="1 + index", speed=0))
    places, mass, q = sim["particles"].position, 1.0 + np.arange(37), np.arange(37) % 3 - 1.2
    offsets = places[None].astype(float) - places[:, None]
    products = np.outer(mass, mass) if charge is None else -np.outer(q, q)
    weights = 0.5 * products / ((offsets**2).sum(axis=2) + 0.2**2) ** 1.5
    sim.advance(1 / 60)
    expected = (offsets * weights[..., None]).sum(axis=1) / mass[:, None] / 60
    assert sim["particles"].velocity == approx(expected, rel=1e-4, abs=1e-6)


@in_2d_and_3d
@pytest.mark.parametrize("charge", [None, "random(-3, 3)"])
def test_momentum_is_conserved_between_unlike_emitters(dimensions, charge):
    masses, soft, hard = {"a": 5, "b": 0.5}, *(m.Mutual(0.01, x, charge=charge) for x in (0.3, 0.1))
    emitters = {"a": cloud(soft, 50, mass=5), "b": cloud(hard, 203, mass=0.5)}
    sim = simulation(emitters, dimensions)

    def momenta():
        return np.concatenate([sim[name].velocity * mass for name, mass in masses.items()])

    before = momenta()
    sim.advance(2)
    exchanged = abs(momenta() - before).sum()
    assert exchanged > 20
    assert abs((momenta() - before).sum(axis=0)).max() < 1e-5 * exchanged


def test_an_emitter_can_have_both_gravity_and_charge():
    both = [m.Mutual(1, 0), m.Mutual(1, 0, charge=3)]
    sim = simulation({"a": body(both, 0, mass=2), "b": body(both, 10, mass=2)})
    sim.advance(1 / 60)
    assert sim["b"].velocity[0, 0] * 60 == approx((3 * 3 / 2 - 2) / 10**2)


def test_those_of_another_group_and_those_that_coincide_feel_nothing():
    apart = body(m.Mutual(1, 0, group="apart"), 1)
    sim = simulation({"a": body(m.Mutual(1, 0), 0).replace(burst=9), "b": apart})
    sim.advance(0.5)
    assert not sim["a"].velocity.any()
    assert not sim["b"].velocity.any()


def test_twenty_thousand_are_summed_and_too_many_are_refused_quickly():
    sim = simulation(cloud(m.Mutual(1 / 20_000, 0.02), 20_000, speed=0))
    places = sim["particles"].position
    sim.advance(1 / 60)
    offsets = places[None].astype(float) - places[::200, None]
    weights = ((offsets**2).sum(axis=2, keepdims=True) + 0.02**2) ** -1.5
    assert sim["particles"].velocity[::200] * 60 == approx((offsets * weights).mean(1), abs=1e-4)
    began = time.process_time()
    with pytest.raises(m.EffectError, match=r"forces\[0\]: 300,000 particles .* limit is 30,000"):
        simulation(cloud(m.Mutual(1 / 20_000, 0.02), 300_000, speed=0)).advance(1)
    assert time.process_time() - began < 5


def test_the_guide_shows_the_source_which_is_short():
    source = (ROOT / "src/motes/model/mutual.py").read_text("utf-8")
    assert source[source.index("@described") :] in (ROOT / "CONTRIBUTING.md").read_text("utf-8")
    assert source.count("\n") < 100
