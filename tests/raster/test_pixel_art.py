"""`pixelated` and `palette`: whole pixels, hard edges, and no colour that was not asked for."""

import numpy as np
import pygame
import pytest
from PIL import Image, ImageSequence
from raster.drawing import MIDDLE, SIZE, one, simulation
from support.opengl import needs_opengl

import motes as m
import motes.pygame

ART = m.Film(pixelated=True)
PALETTE = ["#000000", "#1d2b53", "#7e2553", "#ff004d", "#ffa300", "#ffec27", "#fff1e8", "#29adff"]
both_renderers = pytest.mark.parametrize("gpu", [False, pytest.param(True, marks=needs_opengl)])


def drawn(*emitters, gpu=False, film=ART, size=SIZE, transparent=False, time=0.0, **placing):
    sim = simulation(*emitters, film=film, time=time)
    return m.Renderer(size, transparent, gpu=gpu).draw(sim, **placing)


def lit(picture):
    return picture[..., :3].any(axis=2)


def colors_in(picture):
    return {
        "#" + bytes(color).hex() for color in np.unique(picture[..., :3].reshape(-1, 3), axis=0)
    }


@pytest.fixture
def tile(tmp_path):
    texels = np.random.default_rng(4).integers(1, 256, (4, 4, 3), np.uint8)
    Image.fromarray(texels).save(tmp_path / "tile.png")
    return tmp_path / "tile.png", texels


@both_renderers
@pytest.mark.parametrize("mask", [None, "soft", "disc", "square", "ring"])
def test_one_pixel_lights_the_pixel_that_it_is_in(mask, gpu):
    sim = simulation(m.Emitter(look=m.Sprite(size=1, color="#ff8001", mask=mask)), film=ART)
    places = [(3 + 5 * n + n / 20, 40 + n / 20) for n in range(20)]
    sim.emit("e0", len(places), position=places)
    picture = m.Renderer(SIZE, gpu=gpu).draw(sim)
    assert np.argwhere(lit(picture)).tolist() == [[40, 3 + 5 * n] for n in range(20)]
    assert colors_in(picture) == {"#000000", "#ff8001"}


@both_renderers
def test_a_texture_keeps_its_texels_anywhere(tile, gpu):
    file, texels = tile
    look = m.Sprite(size=4, texture=file)
    sim = simulation(
        one(look, (20, 20), velocity=(37.3, 11.9)), film=ART.replace(background="#246")
    )
    renderer = m.Renderer(SIZE, gpu=gpu)
    for n in range(40):
        sim.advance(1 / (24 + n))
        picture = renderer.draw(sim, offset=(n / 8, -n / 4))[..., :3]
        rows, columns = np.nonzero((picture != (0x22, 0x44, 0x66)).any(axis=2))
        assert len(rows) == 16
        assert np.array_equal(picture[rows[0] :, columns[0] :][:4, :4], texels)


@both_renderers
@pytest.mark.parametrize("turns", range(4))
def test_a_quarter_turn_loses_no_texel(tile, turns, gpu):
    Image.fromarray(texels := tile[1][:3]).save(tile[0])
    picture = drawn(one(m.Sprite(size=(4, 3), texture=tile[0], rotation=90 * turns)), gpu=gpu)
    assert np.array_equal(picture[lit(picture), :3], np.rot90(texels, -turns).reshape(-1, 3))


HARD = {
    "disc": m.Sprite(size=9.3),
    "ring": m.Sprite(size=15, mask="ring"),
    "turned": m.Sprite(size=(11, 4), mask="square", rotation="200 * random()"),
    "streak": m.Sprite(size=1, stretch=0.2),
    "trail": m.Trail(size=3, taper=0),
    "ribbon": m.Ribbon(size=2),
    "links": m.Links(distance=1e9, size=1),
    "ball": m.Ball(size=9),
    "model": m.Model(m.Rect((9, 9)), rotation=30),
}


@both_renderers
@pytest.mark.parametrize("name", HARD)
def test_edges_are_hard(name, gpu):
    emitter = one(HARD[name], burst=7, speed=m.Range(40, 90), spread=180)
    alpha = drawn(emitter, gpu=gpu, time=0.4, transparent=True)[..., 3]
    assert set(np.unique(alpha)) == {0, 255}


def test_small_discs_are_drawn_as_an_artist_would():
    def shape(size):
        picture = lit(drawn(one(m.Sprite(size=size))))
        return [int(row.sum()) for row in picture if row.any()]

    assert [shape(n) for n in (0.3, 2, 3, 4, 5)] == [
        [1],
        [2, 2],
        [1, 3, 1],
        [2, 4, 4, 2],
        [3, 5, 5, 5, 3],
    ]


@both_renderers
def test_a_thin_line_has_one_pixel_in_each_column(gpu):
    sim = simulation(m.Emitter(look=m.Ribbon(size=1)), film=ART)
    renderer = m.Renderer(SIZE, gpu=gpu)
    for rise in (0, 1, 17, 30, 59, 60):
        sim.clear()
        sim.emit("e0", 2, position=[(10, 20), (70, 20 + rise)])
        picture = lit(renderer.draw(sim))
        assert picture.sum(axis=0).tolist() == [0] * 10 + [1] * 61 + [0] * 57
        assert picture[20, 10] and picture[20 + rise, 70]


def busy(tile):
    looks = [m.Sprite(size=4, texture=tile[0], rotation="300 * random()"), m.Trail(size=2)]
    return one(looks, burst=30, speed=m.Range(20, 120), spread=180)


@both_renderers
def test_a_larger_size_enlarges_the_pixels(tile, gpu):
    film = ART.replace(background=m.Gradient(["navy", "teal"]), bloom=0.3)
    small, large = (
        drawn(busy(tile), one(m.Ball(size=20)), film=film, time=0.4, gpu=gpu, size=size)
        for size in (SIZE, (384, 288))
    )
    assert np.array_equal(large, small.repeat(3, axis=0).repeat(3, axis=1))


def test_a_game_zooms_in_on_whole_pixels(tile):
    sim, screen = simulation(busy(tile), film=ART, time=0.4), pygame.Surface((384, 288), 0, 32)
    motes.pygame.draw(sim, screen, (6.2, -2.9), zoom=3)
    small = m.Renderer(SIZE).draw(sim, offset=(2, -1))[..., :3]
    large = pygame.surfarray.array3d(screen).swapaxes(0, 1)
    assert lit(small).sum() > 500
    assert np.array_equal(large, small.repeat(3, axis=0).repeat(3, axis=1))


def glows():
    look = m.Sprite(size=30, mask="soft", color="hsv(random(), 0.8, 1)", opacity=0.7)
    return one(look, burst=12, speed=m.Range(20, 70), spread=180)


@both_renderers
@pytest.mark.parametrize("background", ["#123456", m.Gradient(["#123456", "#123456"])])
def test_touched_pixels_take_the_nearest_color(background, gpu):
    film = ART.replace(background=background)
    plain, rounded = (
        drawn(glows(), film=x, time=0.4, gpu=gpu)[..., :3]
        for x in (film, film.replace(palette=PALETTE))
    )
    swatches = np.array([list(bytes.fromhex(code[1:])) for code in PALETTE])
    errors = ((plain[:, :, None].astype(int) - swatches) ** 2).sum(axis=3)
    touched = (plain != (0x12, 0x34, 0x56)).any(axis=2)
    made = ((plain.astype(int) - rounded) ** 2).sum(axis=2)
    assert np.array_equal(made[touched], errors.min(axis=2)[touched])
    assert len(colors_in(rounded)) > 5 and colors_in(rounded) <= {*PALETTE, "#123456"}
    assert colors_in(rounded[:2]) == {"#123456"}


@both_renderers
@pytest.mark.parametrize("fields", [{}, {"bloom": 0.5, "tonemap": "aces"}, {"blending": "srgb"}])
def test_a_palette_holds_for_solids_and_every_film(fields, gpu):
    film = m.Film(palette=PALETTE, **fields)
    emitters = glows(), one(m.Ball(size=25, color="orange"), (20, 20))
    assert colors_in(drawn(*emitters, film=film, time=0.4, gpu=gpu)) <= set(PALETTE)
    clear = drawn(*emitters, film=film, time=0.4, gpu=gpu, transparent=True)
    assert colors_in(clear) <= set(PALETTE) and set(np.unique(clear[..., 3])) == {0, 255}


@pytest.mark.parametrize("flags", [0, pygame.SRCALPHA])
def test_a_game_keeps_the_pixels_that_nothing_touches(flags):
    screen = pygame.Surface(SIZE, flags, 32)
    screen.fill((9, 99, 9, 77))
    motes.pygame.draw(simulation(glows(), film=m.Film(palette=PALETTE), time=0.4), screen)
    found = colors_in(pygame.surfarray.array3d(screen))
    assert "#096309" in found and len(found) > 3 and found <= {*PALETTE, "#096309"}


def test_linear_frames_have_the_palette_too():
    sim = simulation(glows(), film=m.Film(palette=["black", "#808080", "white"]), time=0.4)
    light = m.Renderer(SIZE).draw_linear(sim)[..., :3]
    assert set(np.unique(light).astype(float).round(3)) <= {0, 0.216, 1} and light.any()


@both_renderers
def test_a_palette_from_an_image_may_have_256_colors(tmp_path, gpu):
    swatches = np.random.default_rng(1).integers(0, 256, (16, 16, 3), np.uint8)
    swatches[0, 0] = 0
    Image.fromarray(swatches).save(tmp_path / "colors.png")
    found = colors_in(
        drawn(glows(), film=m.Film(palette=tmp_path / "colors.png"), time=0.4, gpu=gpu)
    )
    assert len(found) > 30 and found <= colors_in(swatches)


def test_a_palette_of_thousands_is_refused(tmp_path):
    Image.fromarray(np.random.default_rng(1).integers(0, 256, (60, 60, 3), np.uint8)).save(
        tmp_path / "photo.png"
    )
    with pytest.raises(m.EffectError, match=r"film.palette: photo.png has 3,\d+ colours.* 256"):
        drawn(glows(), film=m.Film(palette=tmp_path / "photo.png"))
    with pytest.raises(m.EffectError, match="palette: has 3,000 items, above the limit of 256"):
        m.Film(palette=[f"#{n:06x}" for n in range(3000)])
    with pytest.raises(m.EffectError, match=r"palette\[1\]: must be a constant, opaque colour"):
        m.Film(palette=["red", "mix(red, blue, t)"])


@pytest.mark.parametrize("name", ["art.gif", "art.webp", "art.apng", "sheet.png"])
@pytest.mark.parametrize("transparent", [False, True])
def test_animations_and_sheets_are_exact(name, transparent, tile, tmp_path):
    film = ART.replace(palette=PALETTE)
    effect = m.Effect({"a": glows(), "b": busy(tile)}, canvas=SIZE, film=film, duration=0.4)
    sheet = {"sheet": True, "padding": 0} if name == "sheet.png" else {}
    with Image.open(
        m.render(effect, tmp_path / name, fps=10, transparent=transparent, **sheet)
    ) as file:
        frames = [np.asarray(frame.convert("RGBA")) for frame in ImageSequence.Iterator(file)]
    if sheet:
        frames = [cell for row in np.vsplit(frames[0], 2) for cell in np.hsplit(row, 2)]
    sim, renderer = m.Simulation(effect), m.Renderer(SIZE, transparent)
    assert len(frames) == 4
    for n, frame in enumerate(frames):
        sim.seek(n / 10)
        right = renderer.draw(sim)
        assert np.array_equal(frame[..., 3], right[..., 3])
        assert np.array_equal(frame[right[..., 3] > 0], right[right[..., 3] > 0])
    assert frames[0][MIDDLE[::-1]][3] == 255
