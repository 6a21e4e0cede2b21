import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from raster.drawing import (
    FRONT_VIEW,
    MIDDLE,
    SIZE,
    extent,
    light,
    offsets,
    one,
    pixels,
    simulation,
    soft_spot,
)

import motes as m
from motes.backend import jit
from motes.model.looks.blended import MASKS


def test_an_opaque_disc_has_the_colour_as_typed_and_the_area_of_a_circle():
    picture = pixels(one(m.Sprite(size=40, mask="disc", color="#3366cc")))
    assert tuple(picture[48, 64]) == (51, 102, 204, 255)
    assert tuple(picture[0, 0]) == (0, 0, 0, 255)
    assert light(one(m.Sprite(size=40, mask="disc"))).sum() == approx(np.pi * 400, rel=0.003)


@given(st.floats(-40, 170), st.floats(-40, 140), st.floats(2.5, 47))
def test_a_sprite_has_no_seam_across_tiles_or_the_frames_edge(x, y, diameter):
    size = (127, 97)
    picture = light(one(m.Sprite(size=diameter), (x, y)), size=size, canvas=size)
    assert np.abs(picture - soft_spot((x, y), diameter / 2, size)).max() < 1e-3


@pytest.mark.parametrize("diameter", [49, 64, 100, 400, 1e5])
def test_a_large_sprite_shaded_coarsely_stays_close_to_its_formula(diameter):
    picture = light(one(m.Sprite(size=diameter), (61.3, 33.7)))
    assert np.abs(picture - soft_spot((61.3, 33.7), diameter / 2)).max() < 100 / diameter**2 + 1e-4


def test_a_faint_sprite_is_shaded_coarsely_sooner_and_errs_less_than_a_bright_one():
    def error(diameter, opacity):
        picture = light(one(m.Sprite(size=diameter, opacity=opacity), (61.3, 33.7)))
        return np.abs(picture - opacity * soft_spot((61.3, 33.7), diameter / 2)).max()

    assert error(36, 1) < 1e-4 < error(36, 0.25) < error(49, 1)


def test_small_sprites_keep_their_place_between_large_ones():
    layers = [("red", 300), ("lime", 20), ("blue", 300), ("red", 10), ("lime", 200)]
    sprites = [one(m.Sprite(size=size, color=color, opacity=0.6)) for color, size in layers]
    expected = 0
    for color, size in layers:
        alpha = 0.6 * soft_spot(MIDDLE, size / 2)
        expected = expected * (1 - alpha) + alpha * (color == "red")
    assert np.abs(light(*sprites) - expected).max() < 0.003


@pytest.mark.parametrize("mask", [*MASKS, "length(uv) < 0.9"])
def test_a_sprite_smaller_than_a_pixel_does_not_flicker(mask):
    look = m.Sprite(size=0.3, mask=mask)
    sim, renderer = simulation(one(look, (58, 30), velocity=(3.1, 1.7))), m.Renderer(SIZE)
    totals = []
    for _ in range(30):
        sim.advance(0.05)
        totals.append(renderer.draw_linear(sim)[..., 0].sum())
    assert np.ptp(totals) < 0.05 * np.mean(totals)
    many = m.Emitter(
        burst=48,
        offset="vec(index % 8, floor(index / 8)) * 40 + 20",
        look=m.Sprite(size=30, mask=mask),
    )
    large = light(many, canvas=(320, 240), size=(320, 240)).sum() / 48
    assert np.mean(totals) == approx(large / 100**2, rel=0.2)


@pytest.mark.parametrize("mask", ["puff", "flame"])
def test_puffs_and_flames_differ_from_particle_to_particle(mask):
    pair = one(m.Sprite(size=60, mask=mask), (32, 48), burst=2, offset="vec(64 * index, 0)")
    left, right = np.hsplit(light(pair), 2)
    assert np.abs(left - right).sum() > 0.1 * left.sum()


def test_a_formula_shapes_and_colours_a_sprite_by_uv():
    look = m.Sprite(size=40, mask="uv.x > 0", color="rgb(uv.y > 0, 0, 1)")
    picture = pixels(one(look))[..., :3]
    assert picture[[40, 56, 48], [74, 74, 54]].tolist() == [[0, 0, 255], [255, 0, 255], [0, 0, 0]]


def test_uv_runs_up_in_3d():
    picture = light(one(m.Sprite(size=4, mask="uv.y > 0"), (0, 0, 0)), camera=FRONT_VIEW)
    assert (picture[40, 64], picture[56, 64]) == approx((1, 0))


@given(st.floats(-180, 180))
def test_rotation_turns_an_oblong_clockwise_and_cuts_none_of_it_off(degrees):
    picture = light(one(m.Sprite(size=(80, 6), mask="square", rotation=degrees)))
    (x, y), angle = offsets(), np.radians(degrees)
    along, aside = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    expected = np.clip(40.5 - abs(along), 0, 1) * np.clip(3.5 - abs(aside), 0, 1)
    assert np.abs(picture - expected).max() < 2e-3


def test_stretch_adds_the_way_gone_in_that_time():
    look = m.Sprite(size=4, mask="square", stretch=0.5)
    assert extent(light(one(look, velocity=(100, 0))), 0.5) == (54, 4)


def test_align_turns_the_top_along_the_motion():
    look = m.Sprite(size=40, mask="uv.y < 0", align="velocity")
    picture = light(one(look, velocity=(100, 0)))
    assert (picture[48, 74], picture[48, 54]) == approx((1, 0))


def test_at_rest_an_aligned_and_stretched_sprite_keeps_its_size():
    look = m.Sprite(size=20, mask="square", align="velocity", stretch=1)
    assert extent(light(one(look)), 0.5) == (20, 20)


def test_size_and_opacity_from_zero_light_no_pixel_at_birth():
    for look in (m.Sprite(size=m.Curve([0, 20])), m.Sprite(opacity=m.Curve([0, 1]))):
        assert not light(one(look, burst=50)).any()


def test_added_light_sums_and_covers_nothing():
    glow = one(m.Sprite(size=30, mask="disc", blend="add", intensity=0.2), burst=3)
    assert light(glow, film=m.Film("white"))[48, 64] == approx(1.6)


def test_a_sprite_shrinks_with_distance_and_nearer_ones_are_on_top():
    camera = m.Camera(position=(0, 0, 4), look_at=(0, 0, 0), fov=90)
    near = one(m.Sprite(size=0.5, mask="square", color="red"), (0, 0, 2))
    far = one(m.Sprite(size=4, mask="square", color="blue"), (0, 0, 0))
    picture = pixels(near, far, camera=camera)
    assert extent(picture[..., 0], 128) == (12, 12)
    assert extent(picture[..., 2], 128) == (48, 48)


def test_a_sprite_passes_through_the_near_plane_quietly():
    camera = m.Camera(position=(0, 0, 1), look_at=(0, 0, 0))
    sim = simulation(one(m.Sprite(size=1), (0, 0, 0.9), velocity=(0, 0, 0.2)), camera=camera)
    renderer, middles = m.Renderer(SIZE), []
    for _ in range(60):
        middles.append(renderer.draw_linear(sim)[48, 64, 0])
        sim.advance(1 / 60)
    assert middles[0] > 0.9
    assert not any(middles[30:])
    assert "behind the camera" in renderer.why_empty()


@pytest.mark.parametrize("space", [{}, {"camera": FRONT_VIEW}])
def test_overlapping_sprites_keep_their_order_while_older_ones_die(space):
    middle, aside = ((0, 0, 0), "vec(-5, 0, 0)") if space else (MIDDLE, "vec(-50, 0)")
    emitter = one(
        m.Sprite(size=2 if space else 20, mask="disc", color="rgb(id == 299, id != 299, 0)"),
        middle,
        burst=300,
        lifetime="where(index < 280, 0.1 + index / 400, 10)",
        offset=f"{aside} * (index < 280)",
    )
    sim, renderer = simulation(emitter, **space), m.Renderer(SIZE)
    for _ in range(12):
        assert tuple(renderer.draw(sim)[48, 64]) == (255, 0, 0, 255)
        sim.advance(0.1)


def test_sprites_hide_behind_objects_and_fade_into_them():
    wall = {"wall": m.Object(m.Box((4, 20, 2)), position=(2, 0, -1), color="black", gloss=0)}

    def seen(z, size=4):
        sprite = one(m.Sprite(size=size), (0, 0, z))
        picture = light(sprite, camera=FRONT_VIEW, objects=wall, lights=[])
        return picture[48, 68] / picture[48, 59]

    for size in (4, 8):
        shares = [seen(z * size, size) for z in (-0.5, -0.1, 0.1, 0.5)]
        assert shares[0] == 0
        assert 0 < shares[1] < shares[2] < 1
        assert shares[3] == approx(1, rel=0.01)


def test_the_picture_does_not_depend_on_the_number_of_threads():
    look = m.Sprite(size="random() ** 40 * 8 + 0.1", color=m.Range("red", "blue"), opacity=0.5)
    cloud = one(look, (0, 0, 0), burst=50_000, shape=m.Sphere(5), region="volume")
    pictures = [pixels(cloud, camera=FRONT_VIEW, size=(400, 300), threads=n) for n in (1, 2, 5)]
    assert pictures[0].std() > 20
    assert all(np.array_equal(pictures[0], other) for other in pictures[1:])


def test_a_changed_number_compiles_nothing():
    pixels(one(m.Sprite(size=10, color="#123456", opacity=0.3, rotation=10)))
    before = jit.compilations
    pixels(one(m.Sprite(size=25, color="#654321", opacity=0.7, rotation=50)))
    assert jit.compilations == before


@pytest.mark.parametrize(
    ("emitter", "reason"),
    [
        (one(m.Sprite(size=0)), "size zero"),
        (one(m.Sprite(), (500, 0)), "off screen"),
        (one(m.Sprite(opacity=0)), "invisible"),
        (one(m.Sprite(), offset="vec(1, 1) / index"), "not finite"),
    ],
)
def test_an_empty_picture_has_a_reason(emitter, reason):
    renderer, sim = m.Renderer(SIZE), simulation(emitter, film=m.Film(bloom=1))
    assert not renderer.draw(sim)[..., :3].any()
    assert reason in renderer.why_empty()
    renderer.draw(simulation(one(m.Sprite())))
    assert renderer.why_empty() == ""


@pytest.mark.parametrize(
    "fields",
    [
        {"color": "rgb(1 / floor(uv.x), log(uv.y), 1)"},
        {"mask": "smoothstep(0, progress, 1 - length(uv))"},
        {"mask": "sqrt(uv.x) / age"},
    ],
)
def test_a_formula_that_is_not_finite_at_some_pixels_spoils_no_others(fields):
    picture = light(one(m.Sprite(size=20, **fields)), film=m.Film(bloom=0.1))
    assert np.isfinite(picture).all()
    assert picture.max() >= 1


def test_coarse_shading_of_a_smooth_formula_cannot_be_seen():
    look = m.Sprite(size=120, mask="exp(-6 * dot(uv, uv))")
    difference = np.abs(light(one(look.replace(coarse=True))) - light(one(look))).max()
    assert 0 < difference < 0.015


@pytest.mark.parametrize("size", [(0, 10), (10,), "big", (10.5, 10), (9000, 10), None])
def test_a_bad_frame_size_is_refused(size):
    with pytest.raises(m.EffectError, match="size"):
        m.Renderer(size)


def test_more_overlap_than_memory_holds_is_refused():
    emitter = one(m.Sprite(size=1e4), burst=400_000)
    with pytest.raises(m.EffectError, match="overlap too much"):
        pixels(emitter, size=(1280, 720))
