import numpy as np
import pytest
from pytest import approx
from support.staging import ABOVE, FLOOR, FRONT, light_of, middle_of, placed_at, staged

import motes as m

SLANTED = m.Sun((1, -1, 0), intensity=2**0.5)
NOON = m.Sun()


def floor_under(lights, emitters=None, **objects):
    """The light on the floor, with its fading taken out."""
    bare = light_of(staged(objects={"floor": FLOOR}, camera=ABOVE, lights=[m.Ambient()]))
    lit = light_of(staged(emitters, {"floor": FLOOR, **objects}, camera=ABOVE, lights=lights))
    return lit[..., :3] / bare[..., :3]


def test_a_lamp_weakens_with_distance_and_slant():
    x = (np.arange(96) + 0.5 - 48) / 24
    light = floor_under([m.Lamp((0, 2, 0), "red", intensity=3)])[48]
    assert light[:, 0] == approx(3 * 2 / (x * x + 4) ** 1.5, rel=0.01)
    assert not light[:, 1:].any()


def test_lights_add_up():
    lights = [m.Sun((0, -1, 3**0.5)), m.Ambient("blue", 0.25)]
    assert floor_under(lights)[10, 70] == approx((0.5, 0.5, 0.75), abs=0.002)


def test_a_highlight_is_where_the_sun_is_mirrored():
    ball = m.Object(m.Sphere(2), color="black", gloss=0.8)
    sun = m.Sun((-1, 0, 0), shadows=False)
    light = light_of(staged(objects={"a": ball}, camera=FRONT, lights=[sun]))[..., 0]
    assert middle_of(light > light.max() / 2) == approx((48 + 48 * 0.5**0.5, 48), abs=1)


def test_a_shadow_falls_where_the_sun_casts_it():
    slab = m.Object(m.Box((1, 0.01, 0.5)), (-1, 2, 0.5), color="white", gloss=0)
    dark = 1 - floor_under([SLANTED], slab=slab)[:, 48:, 0]
    assert dark.sum() == approx(0.5 * 24**2, rel=0.05)
    assert middle_of(dark) == approx((24, 60), abs=0.5)


def test_objects_shadow_each_other_but_not_themselves():
    objects = {
        "table": m.Object(m.Box((4, 0.1, 4)), color="white", gloss=0),
        "ball": m.Object(m.Sphere(0.4), (-1, 2, 0)),
    }
    light = light_of(staged(objects=objects, camera=ABOVE, lights=[SLANTED]))[..., 0]
    assert light[48, 71] == approx(0, abs=0.01)
    assert light[2:30, 2:94] == approx(1, abs=0.005)


def test_a_sun_can_do_without_shadows():
    ball = m.Object(m.Sphere(0.4), (-1, 2, 0))
    assert floor_under([SLANTED.replace(shadows=False)], ball=ball)[48, 72, 0] == approx(
        1, abs=0.01
    )


def test_the_ground_darkens_where_an_object_stands():
    light = floor_under([m.Ambient()], crate=m.Object(m.Box(2), (0, 1, 0)))[48, :, 0]
    assert light[72] < 0.8
    assert light[90] == approx(1, abs=0.01)


@pytest.mark.parametrize("count", [1000, 30_000])
def test_a_cloud_lets_the_sun_through_by_beers_law(count):
    size = (4 * 1.5 / (np.pi * count)) ** 0.5
    look = m.Sprite(size=size, mask="disc", opacity=0.5)
    cloud = placed_at((-20, 20, 0), look, count, shape=m.Rect((1, 1)))
    through = floor_under([SLANTED], cloud)[..., 0]
    # The discs face the sun, whose beam through the square is narrower than the square.
    assert -np.log(through[40:56, 40:56]).mean() == approx(0.75 * 2**0.5, rel=0.12)
    assert through[:25] == approx(1, abs=0.01)


@pytest.mark.parametrize("look", [m.Ball(), m.Model(m.Sphere(0.5))])
def test_a_solid_particle_casts_a_shadow_unless_told_not_to(look):
    def dark(**fields):
        ball = placed_at((-19, 20, 0), look.replace(size=1, **fields))
        return 1 - floor_under([SLANTED], ball)[..., 0]

    assert middle_of(dark()) == approx((72, 48), abs=0.5)
    assert dark().sum() == approx(np.pi * 12**2 * 2**0.5, rel=0.03)
    assert np.abs(dark(shadow=0)).max() < 0.01


@pytest.mark.parametrize("dimensions", [2, 3])
def test_smoke_is_darker_away_from_the_sun(dimensions):
    meter, middle = (24, (48, 48)) if dimensions == 2 else (1, 0)
    look = m.Sprite(size=0.5 * meter, opacity=0.6, lit=True)
    cloud = placed_at(middle, look, 1500, shape=m.Sphere(1.5 * meter), region="volume")
    space = {"canvas": (96, 96)} if dimensions == 2 else {"camera": FRONT}
    light = light_of(staged(cloud, lights=[m.Sun((1, 0, 0)[:dimensions])], **space))[40:56, :, 0]
    assert light[:, 18:24].mean() > 2 * light[:, 72:78].mean() > 0


def ember(position, color="red", **fields):
    look = m.Sprite(size=0.1, mask="disc", color=color, blend="add", intensity=100, **fields)
    return placed_at(position, look)


def test_a_glow_lights_the_floor_as_a_lamp_would():
    light = floor_under([], ember((0, 1, 0)))[48]
    assert light[72, 0] / light[95, 0] == approx(((1 + 1.98**2) / (1 + 1.02**2)) ** 1.5, rel=0.03)
    assert not light[:, 1:].any()
    assert floor_under([], ember((0, 1, 0), light=2))[48, 72, 0] == approx(2 * light[72, 0], 0.01)
    assert not floor_under([], ember((0, 1, 0), light=0))[48, 72].any()


def test_two_glows_keep_their_places_and_colours():
    light = floor_under([], {"a": ember((-1, 0.5, 0)), "b": ember((1, 0.5, 0), "blue")})
    assert (light[56, :, 0].argmax(), light[56, :, 2].argmax()) == approx((23.5, 71.5), abs=1)


def test_a_stone_casts_a_shadow_away_from_a_fire():
    slab = m.Object(m.Box((0.4, 0.01, 0.4)), (0.6, 0.5, 0))
    fire = ember((0, 1, 0))
    light = floor_under([], fire, slab=slab)[..., 0] / floor_under([], fire)[..., 0]
    assert light[48, 48 + 29] < 0.2
    assert light[48, 48 - 29] == approx(1, abs=0.01)
    assert light[48, 48 + 46] > 0.9


def test_a_glow_lights_smoke():
    puff = placed_at((1, 0, 0), m.Sprite(size=1, mask="disc", lit=True))
    light = light_of(staged({"a": ember((-1, 0, 0)), "b": puff}, camera=FRONT, lights=[]))
    assert light[48, 64, 0] > light[48, 80, 0] > 0 == light[48, 72, 1]


def test_the_light_of_a_spreading_glow_never_jumps():
    look = m.Sprite(size=0.05, blend="add", intensity=20)
    sparks = placed_at((0, 30, 0), look, 5000, speed=m.Range(0, 8), spread=180, forces=m.Gravity(8))
    sim = m.Simulation(staged(sparks, {"floor": FLOOR}, camera=ABOVE, lights=[]))
    renderer, levels = m.Renderer((8, 8)), []
    for _ in range(30):
        sim.advance(1 / 30)
        levels.append(renderer.draw_linear(sim)[0, 0, 0])
    assert np.abs(np.diff(np.log(levels), 2)).max() < 0.01


def test_a_plane_that_is_given_another_shape_casts_its_shadow():
    def picture(first_shape):
        objects = {"floor": FLOOR, "a": m.Object(first_shape, (-1, 2, 0))}
        sim = m.Simulation(staged(objects=objects, camera=ABOVE, lights=[SLANTED]))
        renderer = m.Renderer((96, 96))
        renderer.draw(sim)
        sim.reshape("a", m.Box(0.5))
        return renderer.draw_linear(sim)

    assert np.array_equal(picture(m.Plane()), picture(m.Box(0.5)))


def test_a_floor_is_lit_before_any_particle_is_born_whatever_was_in_memory(monkeypatch):
    def spoiled(*args, empty=np.empty, **named):
        array = empty(*args, **named)
        array.reshape(-1).view(np.uint8)[:] = 255
        return array

    monkeypatch.setattr(np, "empty", spoiled)
    assert floor_under([NOON]) == approx(1, abs=0.01)
