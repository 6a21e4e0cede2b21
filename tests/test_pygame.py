import sys

import numpy as np
import pytest
from raster.drawing import (
    FRONT_VIEW,
    SIZE,
    offsets,
    one,
    pixels,
    simulation,
    soft_spot,
    to_levels,
    to_linear,
)

import motes as m
import motes.pygame
from motes.backend import jit
from motes.raster import compositor

pygame = pytest.importorskip("pygame")

BLUE_DISC = m.Sprite(size=20, mask="disc", color="#3366cc")


def noisy(size=SIZE):
    screen = pygame.Surface(size, depth=32)
    pygame.surfarray.blit_array(screen, np.random.default_rng(1).integers(0, 256, (*size, 3)))
    return screen


def rgb(screen):
    return pygame.surfarray.array3d(screen).swapaxes(0, 1).astype(int)


def test_light_is_added_to_the_games_picture_and_other_pixels_are_not_touched():
    screen = noisy()
    before, spot = rgb(screen), 0.5 * soft_spot((60, 33), 20)
    glow = one(m.Sprite(size=40, blend="add", intensity=0.5), (60, 33))
    motes.pygame.draw(simulation(glow, film=m.Film("red", bloom=1)), screen)
    assert np.abs(rgb(screen) - to_levels(to_linear(before) + spot[..., None])).max() < 0.6
    assert np.array_equal(rgb(screen)[spot == 0], before[spot == 0])
    assert not screen.get_locked()


def test_a_screen_of_one_colour_gets_what_the_renderer_draws():
    smoke = one(
        m.Sprite(size=m.Range(5, 70), color=m.Range("red", "white")), burst=30, shape=m.Circle(60)
    )
    screen = pygame.Surface(SIZE, depth=32)
    screen.fill("#204060")
    motes.pygame.draw(simulation(smoke), screen)
    assert np.abs(rgb(screen) - pixels(smoke, film=m.Film("#204060"))[..., :3]).max() <= 1


def test_offset_moves_the_effect_and_the_canvas_does_not_bound_it():
    screen = pygame.Surface(SIZE, depth=32)
    motes.pygame.draw(simulation(one(BLUE_DISC, (1000, -500))), screen, offset=(-970, 540))
    assert screen.get_at((30, 40))[:3] == (51, 102, 204)


def test_the_clip_rect_and_a_subsurfaces_edge_are_respected():
    sim = simulation(one(BLUE_DISC.replace(size=500)))
    clipped, parent, rect = noisy(), noisy(), pygame.Rect(13, 7, 66, 35)
    expected = rgb(clipped)
    expected[7:42, 13:79] = (51, 102, 204)
    clipped.set_clip(rect)
    motes.pygame.draw(sim, clipped)
    motes.pygame.draw(sim, parent.subsurface(rect))
    assert np.array_equal(rgb(clipped), expected)
    assert np.array_equal(rgb(parent), expected)


@pytest.mark.parametrize(
    "make",
    [
        lambda: pygame.Surface(SIZE, depth=24),
        lambda: pygame.Surface(SIZE, depth=16),
        lambda: pygame.Surface(SIZE, 0, 32, (0xFF, 0xFF00, 0xFF0000, 0)),
        lambda: pygame.image.frombuffer(bytearray(128 * 96 * 4), SIZE, "ARGB"),
    ],
)
def test_any_pixel_format_gets_the_right_colour(make):
    motes.pygame.draw(simulation(one(BLUE_DISC)), screen := make())
    assert screen.get_at((64, 48)) == pytest.approx((51, 102, 204, 255), abs=6)


def test_a_surface_with_alpha_gains_it():
    screen = pygame.Surface(SIZE, pygame.SRCALPHA)
    sim = simulation(one(BLUE_DISC.replace(opacity=0.5)))
    for alpha in (128, 192):
        motes.pygame.draw(sim, screen)
        assert screen.get_at((64, 48)) == (51, 102, 204, alpha)
    assert screen.get_at((0, 0)) == (0, 0, 0, 0)


def test_only_picks_emitters():
    sim = simulation(one(BLUE_DISC, (30, 48)), one(BLUE_DISC, (90, 48)))
    motes.pygame.draw(sim, screen := pygame.Surface(SIZE, depth=32), only=["e1"])
    assert (screen.get_at((30, 48)).b, screen.get_at((90, 48)).b) == (0, 204)
    with pytest.raises(m.EffectError, match=r'no emitter named "e11"\. Did you mean "e1"'):
        motes.pygame.draw(sim, screen, only=["e11"])


def test_solids_and_3d_effects_are_drawn_over_the_game_too():
    screen = noisy()
    before = rgb(screen)
    ball = one(m.Ball(size=3, color="red", gloss=0), (0, 0, 0))
    motes.pygame.draw(simulation(ball, camera=FRONT_VIEW), screen, offset=(20, 0))
    changed = (rgb(screen) != before).any(-1)
    assert changed.sum() == pytest.approx(np.pi * 15**2, rel=0.1)
    assert np.argwhere(changed).mean(0) == pytest.approx((47.5, 83.5), abs=0.5)


@pytest.mark.parametrize("look", [[m.Sprite(mask="star", rotation=7), m.Trail()], m.Ball()])
def test_after_prepare_no_frame_compiles(look):
    sparks = m.Emitter(speed=50, spread=180, look=look)
    shell = one(m.Sprite(), lifetime=0.3, rules=[m.Rule("dying", emit="sparks", count=20)])
    effect = m.Effect({"shell": shell, "sparks": sparks}, canvas=SIZE)
    motes.pygame.prepare(effect)
    before, sim, screen = jit.compilations, m.Simulation(effect), noisy((300, 200))
    for _ in range(40):
        sim.advance(1 / 50)
        motes.pygame.draw(sim, screen)
    assert len(sim) == 20
    assert jit.compilations == before


def test_a_layer_of_24_bits_keeps_its_colour_key():
    layer = pygame.Surface(SIZE, depth=24)
    layer.fill("magenta")
    layer.set_colorkey("magenta")
    motes.pygame.draw(simulation(one(BLUE_DISC)), layer)
    assert (layer.get_at((0, 0))[:3], layer.get_at((64, 48))[:3]) == ((255, 0, 255), (51, 102, 204))


@pytest.mark.parametrize("shutter", [0, 1])
def test_a_clip_rect_shows_its_part_of_the_same_3d_picture(shutter):
    ball = one(m.Ball(size=3), (0, 1, 0))
    scene = {"camera": m.Camera((0, 4, 8), height=9), "objects": {"floor": m.Object(m.Plane())}}
    sim = simulation(ball, film=m.Film(shutter=shutter), **scene)
    whole, part = (pygame.Surface(SIZE, depth=32) for _ in range(2))
    part.set_clip((40, 20, 60, 30))
    motes.pygame.draw(sim, whole)
    motes.pygame.draw(sim, part)
    assert np.abs(rgb(whole) - rgb(part))[20:50, 40:100].mean() < 0.1


@pytest.mark.parametrize("shutter", [0, 1])
def test_a_clip_rect_does_not_move_an_automatic_camera(shutter):
    row = one(m.Ball(size=0.6), (0, 0, 0), burst=30, shape=m.Box((6, 1, 1)))
    sim = simulation(row, film=m.Film(shutter=shutter), canvas=None)
    whole, part = (pygame.Surface(SIZE, depth=32) for _ in range(2))
    part.set_clip((48, 0, 32, SIZE[1]))
    motes.pygame.draw(sim, whole)
    motes.pygame.draw(sim, part)
    assert rgb(whole)[:, 48:80].any()
    assert np.abs(rgb(whole) - rgb(part))[:, 48:80].mean() < 0.1


@pytest.mark.parametrize(
    "wrong", [{"offset": (np.nan, 0)}, {"offset": 3}, {"offset": (10**400, 0)}, {"only": [["e0"]]}]
)
def test_a_wrong_argument_is_named(wrong):
    with pytest.raises(m.EffectError, match=next(iter(wrong))):
        motes.pygame.draw(simulation(one(BLUE_DISC)), pygame.Surface(SIZE, depth=32), **wrong)


def test_the_pixels_beside_a_spark_on_a_layer_keep_their_hidden_colour():
    layer = pygame.Surface(SIZE, pygame.SRCALPHA)
    layer.fill((9, 99, 199, 0))
    motes.pygame.draw(simulation(one(m.Sprite(size=2, mask="square"), (65, 49))), layer)
    assert (layer.get_at((65, 49)).a, layer.get_at((67, 51))) == (255, (9, 99, 199, 0))


ALPHA_MASKS = (0xFF0000, 0xFF00, 0xFF, 0xFF000000)


@pytest.mark.parametrize("kind", ["plain", "subsurface", "display", "part of the display"])
def test_an_opaque_surface_with_alpha_bits_is_not_a_layer(kind, monkeypatch):
    """As on macOS, where blits leave those bits 0, and the display reports SRCALPHA."""
    screen = pygame.Surface(SIZE, pygame.SRCALPHA if "display" in kind else 0, 32, ALPHA_MASKS)
    if "display" in kind:
        monkeypatch.setattr(pygame.display, "get_surface", lambda: screen)
    usual, sim = pygame.Surface(SIZE, depth=32), simulation(one(BLUE_DISC.replace(opacity=0.3)))
    for surface in (usual, screen):
        surface.fill((200, 120, 40, 0))
        is_part = kind in ("subsurface", "part of the display")
        motes.pygame.draw(sim, surface.subsurface(0, 0, 100, 90) if is_part else surface)
    assert usual.get_at((64, 48)).r < 190
    assert np.array_equal(rgb(screen), rgb(usual))


def test_a_part_of_a_layer_is_a_layer():
    layer = pygame.Surface(SIZE, pygame.SRCALPHA)
    motes.pygame.draw(
        simulation(one(BLUE_DISC.replace(opacity=0.5))), layer.subsurface(0, 0, 99, 90)
    )
    assert layer.get_at((64, 48)) == (51, 102, 204, 128)


@pytest.mark.parametrize(("flags", "depth"), [(0, 8), (0, 15), (0, 16), (pygame.SRCALPHA, 16)])
@pytest.mark.parametrize("look", [BLUE_DISC, m.Ball(size=20)])
def test_on_few_bits_the_pixels_that_nothing_covers_keep_their_values(flags, depth, look):
    screen, rng = pygame.Surface(SIZE, flags, depth), np.random.default_rng(2)
    if depth == 8:
        screen.set_palette(rng.integers(0, 256, (128, 3)).tolist() * 2)
    before = rng.integers(0, 1 << depth, SIZE)
    np.asarray(screen.get_view("2"))[:] = before
    screen.set_clip((10, 5, 100, 80))
    motes.pygame.draw(simulation(one(look)), screen)
    changed, radii = (np.array(screen.get_view("2")) != before).T, np.hypot(*offsets())
    assert changed[radii < 9].mean() > 0.9
    assert not changed[radii > 12].any()
    assert not screen.get_locked()


def test_a_layer_of_16_bits_gains_alpha_and_a_palette_gives_its_nearest_colour():
    layer, indexed = pygame.Surface(SIZE, pygame.SRCALPHA, 16), pygame.Surface(SIZE, depth=8)
    indexed.set_palette([(0, 0, 0), (255, 0, 0), (30, 70, 130)] + [(255, 255, 255)] * 253)
    for surface in (layer, indexed):
        motes.pygame.draw(simulation(one(BLUE_DISC.replace(opacity=0.4))), surface)
    assert layer.get_at((64, 48)) == (51, 102, 204, 102)
    assert indexed.get_at_mapped((64, 48)) == 2


@pytest.mark.parametrize("fields", [{"canvas": SIZE}, {"canvas": SIZE, "prewarm": 0.5}, {}])
def test_prepare_calls_no_script_and_still_compiles_the_rules_around_it(fields):
    calls = []
    script = m.Script(lambda particles, dt: calls.append(dt))
    rules = [m.Rule(set={"mass": "mass + 0.3"}), script, m.Rule("age > 7", kill=True)]
    effect = m.Effect(m.Emitter(rate=100, rules=rules), **fields)
    motes.pygame.prepare(effect)
    assert not calls
    before, sim = jit.compilations, m.Simulation(effect)
    sim.advance(0.2)
    motes.pygame.draw(sim, noisy())
    assert calls and jit.compilations == before


@pytest.mark.parametrize("backend", ["native", "numpy"])
def test_a_frame_drawn_in_one_call_is_the_frame_drawn_stage_by_stage(backend, monkeypatch):
    """The effect grows past its buffers, then past a small frame's entries, then its splats."""
    looks = [m.Sprite(size=m.Curve([4, 60]), opacity=0.1), m.Sprite(size=5, blend="add")]
    emitters = {
        "idle": m.Emitter(look=BLUE_DISC),
        "spray": m.Emitter(rate="3000 * t", position=(60, 40), speed=40, spread=180, look=looks),
    }

    def frames(backend):
        sim, seen = m.Simulation(m.Effect(emitters, canvas=SIZE), backend=backend), []
        for frame in range(14):
            sim.advance(0.07)
            motes.pygame.draw(sim, screen := noisy(), offset=(frame % 2, 0))
            seen.append(rgb(screen))
        assert len(sim) * len(looks) > 2000
        return seen

    ordinary = frames(backend)
    monkeypatch.setattr(compositor, "_SMALL_FRAME", 0)
    assert np.array_equal(ordinary, frames("native"))
    assert (ordinary[1] != rgb(noisy())).any()


def test_a_small_effect_is_drawn_with_few_python_calls():
    sim, screen = simulation(one(BLUE_DISC, (30, 30), lifetime=9)), noisy()
    for _ in range(3):
        sim.advance(1 / 60)
        motes.pygame.draw(sim, screen)
    sim.advance(1 / 60)
    events = []
    sys.setprofile(lambda frame, event, arg: events.append(event))
    try:
        motes.pygame.draw(sim, screen)
    finally:
        sys.setprofile(None)
    assert events.count("call") <= 30
