import math

import numpy as np
import pytest
from pytest import approx

import motes as m
from motes.model.description import members
from motes.model.forces import Force

G = 9.81
CANVAS = {"canvas": (400, 300)}


def thrown(*forces, scene=None, backend="native", **fields):
    emitter = m.Emitter(**{"burst": 1, "lifetime": math.inf} | fields, forces=forces)
    return m.Simulation(m.Effect(emitter, **scene or {}), backend=backend)


def after(seconds, sim):
    sim.advance(seconds)
    return sim["particles"]


def acceleration(*forces, scene=None, **fields):
    """Measured over one step so short that nothing moves."""
    scene = (scene or {}) | {"steps_per_second": 10_000}
    return after(1e-4, thrown(*forces, scene=scene, backend="numpy", **fields)).velocity * 1e4


@pytest.mark.parametrize("steps", [10, 60, 240])
def test_drag_is_exact_at_any_step_rate(steps):
    p = after(1, thrown(m.Drag(2), speed=10, scene={"steps_per_second": steps}))
    assert (p.velocity[0, 1], p.position[0, 1]) == approx((1.35335, 4.32332), rel=2e-5)


def test_strong_drag_never_reverses():
    p = after(0.1, thrown(m.Drag(100), speed=10, scene={"steps_per_second": 10}))
    assert p.velocity[0, 1] == approx(0.000454, rel=5e-3)
    assert p.position[0, 1] == approx(0.099995, rel=1e-5)


@pytest.mark.parametrize("strength", [0.001, 0])
def test_gravity_with_next_to_no_drag_gives_the_parabola(strength):
    p = after(1, thrown(m.Gravity(), m.Drag(strength), velocity=(3, 10, 0)))
    assert p.position[0] == approx((3, 10 - G / 2, 0), rel=1e-3)


def test_quadratic_drag_follows_its_closed_form():
    p = after(1, thrown(m.Drag(0, quadratic=0.5), speed=10))
    assert (p.velocity[0, 1], p.position[0, 1]) == approx((10 / 6, math.log(6) / 0.5), rel=3e-3)


def test_wind_and_drag_add_up():
    p = after(1, thrown(m.Wind((6, 0, 0), strength=2), m.Drag(1)))
    assert p.velocity[0] == approx((4 * (1 - math.exp(-3)), 0, 0), rel=1e-4)


def test_a_circular_orbit_keeps_its_radius():
    sun = m.Attract((0, 0, 0), strength=math.pi**2, softening=0)
    sim = thrown(sun, position=(1, 0, 0), velocity=(0, 0, math.pi))
    radii = [np.linalg.norm(after(0.75, sim).position) for _ in range(160)]
    assert radii == approx([1] * 160, rel=1e-3)


def test_a_force_across_the_velocity_keeps_the_speed():
    p = after(10, thrown(m.Push("2 * pi * cross(up, velocity)"), velocity=(3, 0, 0)))
    assert np.linalg.norm(p.velocity) == approx(3, rel=0.02)


def test_limit_holds_in_every_direction():
    forces = m.Gravity("5000 * random_direction()"), m.Limit(speed=600)
    p = after(0.5, thrown(*forces, burst=500, spread=180, speed=2000, scene=CANVAS))
    assert np.linalg.norm(p.velocity, axis=1) == approx(600, rel=1e-4)
    assert p.velocity.min(axis=0) == approx([-600, -600], rel=0.01)


@pytest.mark.parametrize(
    ("forces", "fields", "expected"),
    [
        ([m.Gravity()], {"mass": 5}, (0, -G, 0)),
        ([m.Gravity(2)], {}, (0, -2, 0)),
        ([m.Gravity((1, 2, 3)), m.Push((4, 0, 0))], {"mass": 2}, (3, 2, 3)),
        ([m.Gravity((30, 0, -40)), m.Limit(acceleration=5)], {}, (3, 0, -4)),
        ([m.Attract((0, 2, 0), 8, softening=0)], {}, (0, 2, 0)),
        ([m.Attract((0, 2, 0), -8, falloff=0, softening=0)], {}, (0, -8, 0)),
        ([m.Attract((0, 2, 0), 8, falloff=-1, softening=0)], {}, (0, 16, 0)),
        ([m.Attract((0, 3, 0), 125, softening=4)], {}, (0, 3, 0)),
        ([m.Vortex(strength=3, pull=2)], {"position": (4, 7, 0)}, (-2, 0, -3)),
        ([m.Vortex((0, 1, 0), (0, 0, 9), 3)], {}, (3, 0, 0)),
        ([m.Gravity()], {"scene": CANVAS}, (0, 100 * G)),
        ([m.Attract((200, 0), 8, softening=0)], {"scene": CANVAS}, (2, 0)),
        ([m.Vortex(strength=3, pull=2)], {"scene": CANVAS, "position": (50, 0)}, (-2, 3)),
    ],
)
def test_accelerations(forces, fields, expected):
    assert acceleration(*forces, **fields)[0] == approx(expected, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("scene", [{}, CANVAS])
@pytest.mark.parametrize(
    "force",
    [
        *(m.Attract(falloff=power, softening=0) for power in (-1, 0, 2, 7)),
        m.Attract(),
        m.Vortex(pull=3),
    ],
)
def test_a_particle_at_the_very_centre_stays_put(force, scene):
    p = after(0.1, thrown(force, scene=scene, backend="numpy"))
    assert not p.position.any() and not p.velocity.any()


def test_an_aligned_stretched_sprite_at_rest_on_an_attractor_keeps_its_size():
    def picture(*forces, **look):
        sprite = m.Sprite(size=20, mask="disc", **look)
        sim = thrown(*forces, position=(200, 150), look=sprite, scene=CANVAS)
        sim.advance(0.1)
        return m.Renderer((400, 300)).draw(sim).astype(int)

    held = picture(m.Attract((200, 150)), m.Vortex((200, 150)), align="velocity", stretch=0.1)
    assert held[150, 200, 0] == 255 and np.abs(held - picture()).max() <= 5


@pytest.mark.parametrize("scene", [{}, CANVAS])
@pytest.mark.parametrize(
    "force", [f for f in members(Force).values() if f.__module__ == Force.__module__]
)
def test_every_force_is_finite_at_zero_distance_and_speed(force, scene):
    grid = np.ones((2, 2, 2) if scene else (2, 2, 2, 3))
    p = after(
        0.05, thrown(force(grid) if force is m.Field else force(), scene=scene, backend="numpy")
    )
    assert len(p) == 1 and np.isfinite([p.position, p.velocity]).all()


@pytest.mark.parametrize("steps", [15, 120])
def test_wander_spreads_velocities_by_its_strength_at_any_step_rate(steps):
    p = after(1, thrown(m.Wander((2, 0, 0.5)), burst=20_000, scene={"steps_per_second": steps}))
    assert p.velocity.std(axis=0) == approx((2, 0, 0.5), rel=0.03)


@pytest.mark.parametrize("octaves", [1, 3])
@pytest.mark.parametrize("dimensions", [2, 3])
def test_turbulence_has_its_strength_and_no_divergence(dimensions, octaves):
    def sampled(points):
        force = m.Turbulence(strength=3, size=2, octaves=octaves)
        scene = (CANVAS if dimensions == 2 else {}) | {"steps_per_second": 10_000}
        sim = thrown(force, burst=None, scene=scene, backend="numpy")
        sim.emit("particles", len(points), position=points)
        return after(1e-4, sim).velocity * 1e4

    points = np.random.default_rng(0).uniform(-20, 20, (2000, dimensions))
    assert math.sqrt((sampled(points) ** 2).sum(axis=1).mean()) == approx(3, rel=0.25)
    slopes = [
        (sampled(points + step) - sampled(points - step))[:, axis]
        for axis, step in enumerate(np.eye(dimensions) * 0.005)
    ]
    assert np.abs(sum(slopes)).mean() < 0.02 * np.abs(slopes).mean()


@pytest.mark.parametrize("counts", [(4, 3), (3, 4, 5)])
def test_a_field_is_scipys_interpolation_and_zero_outside(counts, tmp_path):
    from scipy.interpolate import RegularGridInterpolator

    size, rng = len(counts), np.random.default_rng(1)
    grid = rng.normal(size=(*counts, size))
    low, high = (-1, 0, 2)[:size], (3, 1, 4)[:size]
    axes = [np.linspace(*line) for line in zip(low, high, counts, strict=True)]
    points = rng.uniform(np.subtract(low, 0.2), np.add(high, 0.2), (500, size))
    expected = 2 * RegularGridInterpolator(axes, grid, bounds_error=False, fill_value=0)(points)
    np.save(tmp_path / "field.npy", grid)
    for source, backend in ((grid, "numpy"), (tmp_path / "field.npy", "native")):
        scene = (CANVAS if size == 2 else {}) | {"steps_per_second": 10_000}
        sim = thrown(m.Field(source, (low, high), 2), burst=None, scene=scene, backend=backend)
        sim.emit("particles", len(points), position=points)
        assert after(1e-4, sim).velocity * 1e4 == approx(expected, abs=1e-3)


def test_an_fga_file_lies_in_the_box_that_it_states(tmp_path):
    (tmp_path / "wind.fga").write_text("2,1,1,\n10,0,0,\n20,1,1,\n0,0,0,\n0,8,0,\n")
    pull = acceleration(m.Field(tmp_path / "wind.fga"), position=(12.5, 0.5, 0.5))
    assert pull[0] == approx((0, 2, 0), abs=1e-3)


def test_a_field_of_the_wrong_dimension_is_refused():
    with pytest.raises(m.EffectError, match=r"forces\[0\].file: holds 2D vectors"):
        after(0.1, thrown(m.Field(np.zeros((2, 2, 2)))))
    with pytest.raises(m.EffectError, match="bounds: needs corners of 3 numbers"):
        after(0.1, thrown(m.Field(np.zeros((2, 2, 2, 3)), [(0, 0), (1, 1)])))
