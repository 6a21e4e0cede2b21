"""The `Pyro` look. Most of the gas here is written straight into a tank's cells."""

import numpy as np
import pytest
from pytest import approx
from raster.drawing import one, to_linear
from support.air import Tank
from support.opengl import difference, needs_opengl, on_both

import motes as m
from motes.runtime.solvers.gas.grid import HEAT, SMOKE

SIZE = (96, 96)
FRONT = m.Camera((0, 0, 60), (0, 0, 0), height=48)
"""Two pixels to the cell."""
SMOOTH = {"detail": 0, "glow": 0}


def slab(look, thickness=10, camera=FRONT, **scene):
    """A square of smoke 24 cells wide, whose faces are between cells."""
    tank = Tank((32, 32, 32), look=look, camera=camera, **scene)
    is_inside = (abs(tank.places) < [12, 12, thickness / 2]).all(axis=-1)
    tank.fill(SMOKE, is_inside)
    tank.fill(HEAT, is_inside)
    return tank.sim


def light_of(sim, transparent=False, size=SIZE):
    return m.Renderer(size, transparent).draw_linear(sim)


def fireball(time=0.6, spacing=0.1, **fields):
    blast = m.preset("fireball")
    blast = blast.replace(forces=[blast.forces[0].replace(spacing=spacing)], position=(0, 0.3, 0))
    camera = m.Camera((0, 1.5, 6), (0, 1.2, 0))
    emitters = {"blast": blast} | fields.pop("emitters", {})
    sim = m.Simulation(m.Effect(emitters, **{"camera": camera} | fields))
    sim.advance(time)
    return sim


@pytest.mark.parametrize("density", [0.01, 0.05, 0.15, 0.35])
@pytest.mark.parametrize("angle", [0, 35])
def test_a_uniform_slab_obeys_beers_law(density, angle):
    turn = np.radians(angle)
    camera = m.Camera((60 * np.sin(turn), 0, 60 * np.cos(turn)), (0, 0, 0), fov=30)
    sim = slab(m.Pyro(density=f"{density} * gas.smoke", **SMOOTH), camera=camera)
    alpha = light_of(sim, True)[46:50, 46:50, 3].mean()
    through = np.exp(-density * 10 / np.cos(turn))
    assert (alpha, 1 - alpha) == approx((1 - through, through), rel=0.02)


def test_gas_on_a_canvas_is_a_sheet_a_fifth_of_a_meter_thick():
    tank = Tank((32, 32), look=m.Pyro(density="0.05 * gas.smoke", **SMOOTH))
    tank.fill(SMOKE, 1)
    assert light_of(tank.sim, True, (8, 8))[2, 2, 3] == approx(1 - np.exp(-0.05 * 20), rel=0.01)


@pytest.mark.parametrize("density", [0, 0.3])
def test_its_glow_adds_up_along_the_way_and_is_dimmed_by_its_own_smoke(density):
    look = m.Pyro(density=f"{density} * gas.smoke", color="black", detail=0)
    sim = slab(look.replace(glow="0.1 * gas.heat", glow_color="#ff8000"))
    total = 0.1 * (1 - np.exp(-10 * density)) / density if density else 1
    assert light_of(sim)[48, 48, :3] == approx(total * to_linear([255, 128, 0]), rel=0.02, abs=1e-4)


def test_by_default_hotter_gas_is_brighter_and_yellower():
    def color(heat):
        tank = Tank((16, 16, 16), look=m.Pyro(detail=0), camera=FRONT, lights=[])
        tank.fill(SMOKE, 0.02)
        tank.fill(HEAT, heat)
        return light_of(tank.sim)[48, 48, :3]

    dull, bright = color(0.5), color(1.2)
    assert bright[0] > 30 * dull[0] > 0
    assert bright[1] / bright[0] > 2 * dull[1] / dull[0]


def test_its_formulas_know_the_position():
    sim = slab(m.Pyro(density="gas.smoke * (position.x > 0)", **SMOOTH))
    assert light_of(sim, True)[48, [40, 56], 3] == approx([0, 1], abs=0.01)


@pytest.mark.parametrize("way", [1, -1])
def test_it_shadows_itself_from_the_sun_but_is_never_black(way):
    look = m.Pyro(density="0.4 * gas.smoke", color="white", **SMOOTH)
    row = light_of(slab(look, 24, lights=[m.Sun((way, 0, 0))]))[48, 26:70, 0][::way]
    assert row[0] > 10 * row[-1] > 0
    assert (np.diff(row[2:]) < 1e-3).all()
    # Light that is scattered only once would have fallen to exp(-6) of itself.
    assert row[30] > 5 * np.exp(-6) * row[0]


def test_the_sky_lights_its_top_more_than_its_underside():
    def brightness(height):
        camera = m.Camera((0, height, 1), (0, 0, 0), height=48)
        look = m.Pyro(density="2 * gas.smoke", color="white", **SMOOTH)
        return light_of(slab(look, 24, camera, lights=[m.Ambient()]))[48, 48, 0]

    assert brightness(60) > 2 * brightness(-60) > 0


def test_a_lamp_and_the_fire_light_the_smoke():
    smoke = m.Pyro(density="0.2 * gas.smoke", color="white", **SMOOTH)
    burning = smoke.replace(glow="gas.heat * (position.x < -6)", glow_color="red")
    dark, by_fire = (light_of(slab(look, lights=[]))[48, 46] for look in (smoke, burning))
    by_lamp = light_of(slab(smoke, lights=[m.Lamp((-20, 0, 10), "blue", 100)]))[48]
    assert dark[0] < 1e-4 and by_fire[0] > 0.02 > 10 * by_fire[2]
    assert by_lamp[30, 2] > 2 * by_lamp[66, 2] > 0


def floor_beside(look, **scene):
    """The light on a floor, as seen from straight above, right of the slab."""
    floor = {"floor": m.Object(m.Plane(), position=(0, -17, 0), gloss=0)}
    camera = m.Camera((30, 200, 0.01), (30, 0, 0), height=96)
    return light_of(slab(look, camera=camera, objects=floor, **scene))[48, 52, 0]


def test_it_casts_the_shadow_that_beers_law_gives():
    """That light crosses it on a diagonal, through the middle of its square."""
    look, sun = m.Pyro(density="0.03 * gas.smoke", **SMOOTH), [m.Sun((2, -1, 0))]
    shaded, open_to_sun = (floor_beside(look.replace(shadow=x), lights=sun) for x in (1, 0))
    assert shaded / open_to_sun == approx(np.exp(-0.03 * 12 * np.sqrt(5)), rel=0.1)


def test_its_fire_lights_the_scene():
    look = m.Pyro(density=0, glow="gas.heat", glow_color="white")
    dark, lit, twice = (floor_beside(look.replace(light=x), lights=[]) for x in (0, 1, 2))
    assert dark == 0 and lit > 0.1
    assert twice == approx(2 * lit, rel=0.1)


@pytest.mark.parametrize("gpu", [False, pytest.param(True, marks=needs_opengl)])
@pytest.mark.parametrize("z", [14, 3, -3, -14])
def test_objects_and_sparks_show_through_the_gas_that_is_before_them(z, gpu):
    card = m.Object(m.Box((6, 6, 0.1)), position=(-6, 0, z), color="white", glow=1, gloss=0)
    spark = one(m.Sprite(size=6, mask="square", blend="add", light=0), (6, 0, z))
    look = m.Pyro(density="0.06 * gas.smoke", color="black", **SMOOTH)
    sim = slab(look, 24, objects={"card": card}, emitters={"spark": spark}, lights=[])
    seen = m.Renderer(SIZE, gpu=gpu).draw_linear(sim)[48, [36, 60], 0]
    before = np.clip(12 - z, 0, 24)
    # Depths are known to a slab, which is six cells.
    assert abs(-np.log(seen) / 0.06 - before).max() <= (6 if 0 < before < 24 else 0.5)


def test_its_alpha_lays_it_over_any_background():
    apart = light_of(fireball(), True)
    over = light_of(fireball(film=m.Film("#4080c0")))
    behind = to_linear([0x40, 0x80, 0xC0]) * (1 - apart[..., 3:])
    assert ((apart[..., 3] > 0.05) & (apart[..., 3] < 0.95)).sum() > 50
    assert over[..., :3] == approx(apart[..., :3] + behind, abs=0.01)


def test_smooth_gas_shows_no_bands_cells_or_seams_when_it_is_enlarged():
    """A cell is 16 pixels wide. Facets or steps would show as kinks."""
    camera = m.Camera((20, 12, 50), (0, 0, 0), fov=16)
    look = m.Pyro(density="0.25 * gas.smoke", color="white", **SMOOTH)
    tank = Tank((32, 32, 32), look=look, camera=camera)
    tank.fill(SMOKE, np.exp(-(tank.places**2).sum(axis=-1) / 30))
    picture = m.Renderer((256, 256)).draw_linear(tank.sim)[..., 0] ** (1 / 2.2) * 255
    assert np.ptp(picture) > 100
    for axis in (0, 1):
        assert abs(np.diff(picture[40:-40, 40:-40], 2, axis)).max() < 1.5


def test_detail_is_finer_than_the_cells_and_moves_with_the_gas():
    look = m.Pyro(density="0.15 * gas.smoke", color="white", glow=0, detail=1)
    camera = m.Camera((0, 0, 60), (0, 0, 0), height=16)
    sim = slab(look, 4, camera, wind=(12, 0, 0))
    before = light_of(sim, True)[..., 3]
    sim.advance(1 / 12)
    after = light_of(sim, True)[..., 3]
    fine = before[:, 3:] - before[:, :-3]
    assert fine.std() > 0.02
    assert (after[:, 6:] - before[:, :-6]).std() < 0.2 * (after - before).std()


def test_it_changes_evenly_from_frame_to_frame_between_steps():
    sim, renderer, pictures = fireball(0.5, steps_per_second=30), m.Renderer((160, 160)), []
    for _ in range(24):
        sim.advance(1 / 120)
        pictures.append(renderer.draw(sim)[..., :3].astype(float))
    changes = abs(np.diff(pictures, axis=0)).mean(axis=(1, 2, 3))
    assert changes.max() < 1.4 * np.median(changes)


def test_emitters_that_share_their_air_and_their_look_draw_it_once():
    look = m.Pyro(density="0.05 * gas.smoke", **SMOOTH)
    twin = {"twin": m.Emitter(forces="gas", look=look)}
    assert np.array_equal(light_of(slab(look, emitters=twin), True), light_of(slab(look), True))


def test_the_picture_is_the_same_on_any_number_of_threads_and_either_back_end():
    effect, pictures = fireball(0).effect, []
    for options in ({"threads": 1}, {"threads": 3}, {"backend": "numpy"}):
        sim = m.Simulation(effect, **options)
        sim.advance(0.3)
        pictures.append(m.Renderer((200, 200)).draw(sim).astype(int))
    assert np.array_equal(pictures[0], pictures[1])
    assert abs(pictures[0] - pictures[2]).mean() < 0.5


def test_a_camera_may_be_inside_it():
    camera = m.Camera((0, 0, 0), (0, 0, -5), fov=20)
    sim = slab(m.Pyro(density="0.1 * gas.smoke", **SMOOTH), 20, camera)
    assert light_of(sim, True)[48, 48, 3] == approx(1 - np.exp(-1), rel=0.03)


def test_with_no_camera_the_gas_is_kept_in_view():
    gas = m.Gas(smoke=1, heat=2, spacing=0.1, dissipation=0)
    puff = m.Emitter(burst=1, lifetime=0.1, forces=[gas], look="pyro")
    sim = m.Simulation(m.Effect(puff, duration=1.5))
    sim.advance(1.5)
    alpha = light_of(sim, True)[..., 3]
    assert alpha.sum() > 20 and alpha[:40].sum() > 0.5 * alpha.sum()
    assert alpha[0].max() < 0.1


def test_pixel_art_has_whole_pixels():
    gas = m.Emitter(burst=1, position=(30, 30), forces=[m.Gas(smoke=1)], look="pyro")
    sim = m.Simulation(m.Effect(gas, canvas=(60, 60), film=m.Film(pixelated=True)))
    sim.advance(0.1)
    picture = m.Renderer((180, 180)).draw(sim)
    assert picture[..., 0].any()
    assert np.array_equal(picture, picture[::3, ::3].repeat(3, 0).repeat(3, 1))


def test_an_empty_picture_says_that_there_is_no_gas():
    sim = m.Simulation(m.Effect(m.Emitter(burst=1, forces="gas", look="pyro"), camera=FRONT))
    sim.advance(0.1)
    renderer = m.Renderer(SIZE)
    renderer.draw(sim)
    assert 'look[0] shows no gas: check the "fuel" and "smoke"' in renderer.why_empty()


def test_a_smoke_shadow_on_a_floor_that_is_seen_at_a_slant_has_no_steps():
    """Two planes are shaded at every pixel, so a second one far below shows the true edge."""
    floor = m.Object(m.Plane(), position=(0, -17, 0), gloss=0, color="white")
    camera = m.Camera((34, -12, 90), (34, -17, 0), fov=30)

    def shadow(**objects):
        look = m.Pyro(density="gas.smoke", **SMOOTH)
        sim = slab(look, 24, camera, objects=objects, lights=[m.Sun((2, -1, 0.5))])
        return light_of(sim, size=(1280, 720))[335:400, 600:900, 0]

    exact = shadow(floor=floor, far=floor.replace(position=(0, -900, 0)))
    assert abs(np.diff(exact, axis=0)).max() > 0.1 * np.ptp(exact) > 0
    assert abs(shadow(floor=floor) - exact).max() < 0.04 * np.ptp(exact)


@needs_opengl
def test_the_gpu_draws_the_same_fireball_among_sparks_and_objects():
    objects = {"floor": m.Object(m.Plane()), "post": m.Object(m.Sphere(0.4), (0.4, 1, 0.8))}
    sparks = {"sparks": m.preset("sparks")}
    cpu, gpu = on_both(fireball(objects=objects, emitters=sparks))
    assert difference(cpu, gpu).mean() < 0.5
    assert difference(cpu, gpu, 8).max() < 8


@needs_opengl
def test_the_gpu_draws_the_other_looks_before_there_is_any_gas():
    late = m.Emitter(burst=9, start=5, forces=m.Gas(fuel=1), look=m.Pyro())
    effect = m.Effect(
        {"late": late, "dot": m.Emitter(burst=1, look=m.Sprite(size=2))}, camera=m.Camera()
    )
    cpu, gpu = on_both(m.Simulation(effect))
    assert cpu[..., 0].max() > 200 and np.abs(cpu - gpu).mean() < 0.1
