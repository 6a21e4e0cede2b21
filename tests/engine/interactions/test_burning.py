"""Fuel, smoke, and a window of air that follows them."""

import re

import numpy as np
import pytest
from pytest import approx
from support.air import STILL, Tank, places_of, plane_of, solver_of
from support.crowds import Scene, in_2d_and_3d

import motes as m
from motes.runtime.solvers.gas.grid import FUEL, HEAT, SMOKE

BRIEF = {"burst": 1, "lifetime": 0.01, "look": ()}


def run(seconds, emitters, threads=1, **fields):
    sim = m.Simulation(m.Effect(emitters, **fields), threads=threads)
    sim.advance(seconds)
    return sim


def volume(sim, plane, above=0.5):
    return (plane_of(sim, plane) > above).sum() * solver_of(
        sim
    ).air.spacing ** sim.effect.dimensions


def blast(scene, **fields):
    speed = m.Range(scene.meter, 4 * scene.meter)
    gas = m.Gas(**{"fuel": 1, "spacing": 0.08 * scene.meter} | fields)
    return m.Emitter(burst=30, spread=180, speed=speed, lifetime=0.2, forces=[gas], look="pyro")


@in_2d_and_3d
def test_a_particle_gives_to_a_ball_of_its_radius(dimensions):
    scene = Scene(dimensions)
    gas = m.Gas(smoke=2, radius=0.5 * scene.meter, **STILL)
    sim = scene.run(1 / 60, m.Emitter(forces=[gas], **BRIEF))
    distances = np.linalg.norm(places_of(sim), axis=-1) / scene.meter
    assert plane_of(sim, SMOKE)[distances < 0.25] == approx(2)
    assert not plane_of(sim, SMOKE)[distances > 0.52].any()


def test_the_gas_does_not_depend_on_how_many_particles_give_it():
    one, many = (
        run(0.3, m.Emitter(forces=[m.Gas(fuel=1)], **BRIEF | {"burst": n})) for n in (1, 50)
    )
    assert np.array_equal(plane_of(one, SMOKE), plane_of(many, SMOKE))


def test_a_quick_particle_leaves_an_unbroken_trail():
    gas = m.Gas(smoke=1, radius=0.08, stir=0, drag=0, **STILL)
    sim = run(0.1, m.Emitter(burst=1, velocity=(30, 0, 0), forces=[gas]))
    x = places_of(sim)[:, 0, 0, 0]
    assert plane_of(sim, SMOKE).max(axis=(1, 2))[(x > 0) & (x < 3)].min() > 0.5


def test_fuel_burns_at_its_rate_into_heat_and_soot():
    tank = Tank((16, 16), steps_per_second=600, burn=3, soot=0.4, expansion=0)
    tank.solver.air.has_fuel = True
    tank.fill(FUEL, 0.2)
    tank.step(300)
    burnt = 0.2 * (1 - np.exp(-1.5))
    assert tank[FUEL][8, 8] == approx(0.2 - burnt, rel=0.01)
    assert tank[SMOKE][8, 8] == approx(0.4 * burnt, rel=0.01)
    assert tank[HEAT][8, 8] == approx(2 * burnt, rel=0.02)


@in_2d_and_3d
def test_burning_swells_the_air_by_the_exponential_of_its_expansion(dimensions):
    def burnt_volume(expansion):
        scene = Scene(dimensions)
        gas = m.Gas(fuel=1, radius=0.6 * scene.meter, burn=8, expansion=expansion, **STILL)
        sim = scene.run(0.8, m.Emitter(forces=[gas], **BRIEF))
        return volume(sim, SMOKE, 0.9)

    assert burnt_volume(1) / burnt_volume(0) == approx(np.e, rel=0.15)


def test_smoke_thins_at_its_dissipation():
    sim = run(0.1, m.Emitter(forces=[m.Gas(smoke=1, heat=0, dissipation=2)], **BRIEF))
    at_first = plane_of(sim, SMOKE).sum()
    sim.advance(1)
    assert plane_of(sim, SMOKE).sum() / at_first == approx(np.exp(-2), rel=0.05)


def test_disturbance_roughens_the_edge_of_moving_smoke():
    def lopsidedness(disturbance):
        gas = m.Gas(smoke=1, heat=1, radius=40, vorticity=0, disturbance=disturbance)
        sim = Scene(2).run(0.6, m.Emitter(forces=[gas], **BRIEF))
        x, smoke = places_of(sim)[:, 0, 0], plane_of(sim, SMOKE)
        return abs(smoke[(x > 0) & (x < 45)] - smoke[(x < 0) & (x > -45)][::-1]).max()

    assert lopsidedness(0) < 0.1 < 0.3 < lopsidedness(2)


def test_the_window_follows_a_source_that_travels_and_stays_small():
    gas = m.Gas(smoke=1, dissipation=12, heat=0, spacing=0.1)
    sim = run(4, m.Emitter(rate=60, lifetime=0.05, position=["20 * t", 0, 0], forces=[gas]))
    assert np.average(places_of(sim)[..., 0], weights=plane_of(sim, SMOKE)) == approx(78, abs=2)
    assert np.ptp(places_of(sim)[..., 0]) < 25


def test_only_the_cells_near_gas_are_worked_on():
    apart = m.Emitter(burst=2, offset="index * vec(6, 6, 6)", forces=[m.Gas(smoke=1)], look=())
    sim = run(0.05, apart)
    assert 8 * solver_of(sim).air.levels[0].live < 0.02 * plane_of(sim, SMOKE).size


def test_a_puff_rises_alike_whether_or_not_far_air_is_worked_on():
    def height(margin):
        gas = m.Gas(smoke=1, heat=1, radius=0.3, vorticity=0, disturbance=0, spacing=0.08)
        everywhere = m.Gas(heat=0.02, radius=margin, stir=0, drag=0)
        emitters = {"puff": m.Emitter(forces=[gas], **BRIEF)}
        emitters["wide"] = m.Emitter(burst=1, lifetime=9, position=(0, 1, 0), forces=[everywhere])
        sim = run(1, emitters)
        return np.average(places_of(sim)[..., 1], weights=plane_of(sim, SMOKE))

    assert height(0.01) == approx(height(2), rel=0.1)


def test_gas_that_outgrows_the_limit_is_cut_off_with_a_warning():
    gas = m.Gas(smoke=1, heat=0, dissipation=0, spacing=0.1)
    sim = run(0, m.Emitter(rate=60, lifetime=0.05, position=["20 * t", 0, 0], forces=[gas]))
    solver_of(sim).air.max_cells = 200_000
    with pytest.warns(m.EffectWarning, match=r"forces\[0\].spacing: .*limit of 200,000 cells"):
        sim.advance(3)
        smoke = plane_of(sim, SMOKE)
    assert smoke.size <= 200_000
    assert places_of(sim)[..., 0][smoke > 0.5].max() == approx(60, abs=1)


@pytest.mark.parametrize("fields", [{}, {"bounds": [[-1, -1, -1], [1, 1, 1]]}])
def test_a_grid_past_the_limit_is_refused_at_once_with_a_spacing_that_fits(fields):
    def simulation(spacing):
        return m.Simulation(m.Effect(m.Emitter(forces=[m.Gas(fuel=1, spacing=spacing, **fields)])))

    with pytest.raises(m.EffectError, match=r"forces\[0\].spacing: .*20,000,000 cells") as refusal:
        simulation(0.0005)
    assert simulation(float(re.findall(r"spacing of ([\d.]+)", str(refusal.value))[0])).time == 0


def test_a_cell_takes_at_most_a_hundred_bytes():
    air = Tank((96, 96, 96), look="pyro").solver.air
    buffers = [air.blocks, *(x for level in air.levels for x in (level.memory, level.lists))]
    assert sum(len(buffer.memory) for buffer in buffers) <= 100 * 96**3


def test_an_object_round_all_the_sources_is_a_room_that_holds_the_smoke():
    gas = m.Gas(smoke=1, heat=2, radius=0.45, dissipation=0, spacing=0.06)
    source = m.Emitter(position=(0.3, 0, 0), forces=[gas], **BRIEF)
    sim = run(1.5, source, objects={"room": m.Object(m.Box(1.2))})
    smoke, is_inside = plane_of(sim, SMOKE), abs(places_of(sim)).max(axis=-1) < 0.6
    assert smoke[is_inside].sum() > 100
    assert not smoke[~is_inside].any()


def test_a_burning_mesh_has_no_gas_inside_it():
    log = m.Object(m.Cylinder(0.3, 1))
    fire = m.Emitter(rate=3000, object="log", lifetime=0.05, forces=[m.Gas(fuel=1)])
    sim = run(0.2, fire, objects={"log": log})
    x, y, z = np.moveaxis(places_of(sim), -1, 0)
    assert volume(sim, FUEL) > 0.2
    assert not plane_of(sim, FUEL)[(np.hypot(x, z) < 0.29) & (abs(y) < 0.5)].any()


@in_2d_and_3d
def test_threads_checkpoints_and_seeks_all_give_the_same_bits(dimensions, tmp_path):
    scene = Scene(dimensions)
    ball = m.Object(m.Sphere(0.3 * scene.meter), position="up * meter * (1.2 - t)")
    effect = scene.effect(blast(scene, spacing=0.05 * scene.meter), ball=ball)
    whole, other = m.Simulation(effect, threads=1), m.Simulation(effect, threads=3)
    whole.advance(0.6)
    other.advance(0.3)
    other.save(tmp_path / "half.motes")
    resumed = m.Simulation.restore(tmp_path / "half.motes")
    resumed.advance(0.3)
    other.seek(1.1)
    other.seek(0.6)
    states = [solver_of(sim).state() for sim in (whole, other, resumed)]
    for name, array in states[0].items():
        assert all(np.array_equal(array, state[name]) for state in states[1:]), name


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("strips", lambda x: x + 8000),
        ("window", lambda x: x * 999),
        ("values", lambda x: x * np.nan),
    ],
)
def test_damaged_air_is_refused(name, damage):
    solver = solver_of(Scene(2).run(0.1, blast(Scene(2))))
    state = solver.state()
    with pytest.raises(ValueError, match="air"):
        solver.restore(state | {name: damage(state[name])})


def test_steering_an_object_again_and_again_keeps_the_gas_that_is_drawn():
    scene = Scene(2)
    objects = {name: m.Object(m.Sphere(5), position=(300, 300)) for name in "ab"}
    sim, renderer = scene.run(0.2, blast(scene), **objects), m.Renderer((100, 100))
    renderer.draw(sim)
    air = solver_of(sim).air
    for name in ("particles", "a", "b"):
        sim.move(name, (310, 310))
        sim.advance(0.02)
        assert solver_of(sim).air is air and plane_of(sim, SMOKE).max() > 0.1


def test_an_effect_is_finished_when_its_drawn_gas_has_thinned_or_is_cleared():
    scene = Scene(2)
    sim = scene.run(0.5, blast(scene, dissipation=4, cooling=4))
    assert len(sim) == 0 and not sim.finished
    sim.advance(3)
    assert sim.finished
    sim.seek(0.5)
    sim.clear()
    assert sim.finished and not m.Renderer((64, 64)).draw(sim)[..., :3].any()


def test_particles_read_the_gas_at_their_places():
    source = m.Gas(smoke=0.5, fuel=0.25, heat=0.75, radius=1, burn=0, **STILL)
    probe = m.Emitter(
        burst=2,
        offset="vec(3 * index, 0, 0)",
        attributes={"seen": (0, 0, 0)},
        forces=[m.Gas(heat=0, stir=0)],
        rules=[m.Rule(set={"seen": "vec(gas.heat, gas.smoke, gas.fuel)"})],
    )
    sim = run(1 / 60, {"source": m.Emitter(forces=[source], **BRIEF), "probe": probe})
    assert sim["probe"]["seen"] == approx(np.array([[0.75, 0.5, 0.25], [0, 0, 0]]), abs=0.01)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"look": m.Sprite(size="gas.heat")}, r'size: "gas" is not a variable here.*"gas" force'),
        ({"forces": "gas", "speed": "gas.heat"}, r'speed: "gas.heat" .* once it is born'),
        ({"forces": m.Gas(drag="gas.soot")}, r"drag: .*Use gas.heat, gas.smoke, gas.fuel"),
        ({"look": "pyro"}, r'look\[0\]: draws gas, so its emitter needs a "gas" force'),
        (
            {"forces": "gas", "look": m.Pyro(density="age")},
            r'density: "age" is not known to a Pyro',
        ),
    ],
)
def test_the_gas_is_not_known_everywhere(fields, message):
    with pytest.raises(m.EffectError, match=message):
        m.Renderer((8, 8)).draw(run(0, m.Emitter(burst=1, **fields), canvas=(8, 8)))


def test_a_param_named_gas_keeps_its_meaning():
    pushed = m.Emitter(burst=1, velocity=("gas.x", 0, 0), forces=[m.Gas(drag="0 * gas.y")])
    assert run(0.1, pushed, params={"gas": (2, 0, 0)})["particles"].velocity[0, 0] == 2


@pytest.mark.parametrize("field", ["fuel", "smoke", "burn", "soot", "expansion", "disturbance"])
def test_burning_stays_finite_whatever_is_done_to_it(field):
    scene = Scene(2)
    sim = scene.run(0.2, blast(scene, bounds=[[-200, -200], [200, 200]], **{field: 1e30}))
    assert np.isfinite(solver_of(sim).state()["values"]).all()
    assert np.isfinite(m.Renderer((32, 32)).draw_linear(sim)).all()


@pytest.mark.parametrize("wind", [(0.6, 0, 0.4), (0.6, -0.3, 0.4)])
def test_a_wind_over_the_ground_does_not_draw_the_grid_away_from_the_smoke(wind):
    gas = m.Gas(smoke=0.6, wind=wind, spacing=0.1, buoyancy=1)
    source = m.Emitter(rate=50, position=(0, 0.2, 0), lifetime=0.3, forces=gas)
    sim = m.Simulation(m.Effect(source, {"ground": m.Object(m.Plane())}))
    sim.advance(0.2)
    assert np.abs(places_of(sim)).max() < 5


def test_an_object_that_flips_as_it_turns_back_does_not_blast_the_air():
    place = "-0.61 + 0.474 * sin(8 * t + 2.04)", 0.052, -0.386
    paddle = m.Object(m.Box(0.6), place, (20, 45, 0), align="velocity")
    gas = m.Gas(smoke=1, spacing=0.2, bounds=[[-2] * 3, [2] * 3])
    smoke = m.Emitter(rate=50, position=(0, 0.6, 0), forces=gas)
    sim = m.Simulation(m.Effect(smoke, {"paddle": paddle}, steps_per_second=30))
    for _ in range(60):
        sim.advance(1 / 30)
        assert np.abs(plane_of(sim, 0)).max() * gas.spacing < 10
