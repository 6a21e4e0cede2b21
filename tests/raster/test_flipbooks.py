"""Frames, atlases, pivots and flips; sprites in a plane; multiplying; and zooming."""

import json

import numpy as np
import pygame
import pytest
from PIL import Image
from raster.drawing import FRONT_VIEW, MIDDLE, SIZE, one, simulation, to_levels, to_linear
from support.opengl import needs_opengl

import motes as m
import motes.pygame
from motes.model.input_files import assets_of

ART = m.Film(pixelated=True)
CELLS = np.random.default_rng(2).integers(1, 256, (6, 6, 8, 4), np.uint8)
CELLS[..., 3] = 0
for number, cell in enumerate(CELLS):
    cell[number % 3 : 5, 1 : 3 + number, 3] = 255
CELLS *= CELLS[..., 3:] > 0
both_renderers = pytest.mark.parametrize("gpu", [False, pytest.param(True, marks=needs_opengl)])


def shown(look, time=0.0, gpu=False, **fields):
    """The 8 x 6 pixels round the particle."""
    sim = simulation(one(look, lifetime=6, **fields), film=ART, time=time)
    return m.Renderer(SIZE, True, gpu=gpu).draw(sim)[45:51, 60:68]


@pytest.fixture
def grid(tmp_path):
    Image.fromarray(np.vstack([np.hstack(CELLS[:3]), np.hstack(CELLS[3:])])).save(
        tmp_path / "grid.png"
    )
    return m.Sprite(size=(8, 6), texture=tmp_path / "grid.png", frames=(3, 2))


def packed(folder, form="hash", **more):
    """Trims the cells and turns every other one clockwise, as TexturePacker does."""
    page, frames = Image.new("RGBA", (60, 10)), {}
    for n, cell in enumerate(map(Image.fromarray, CELLS)):
        left, top, right, bottom = box = cell.getbbox()
        part, size = cell.crop(box), {"w": right - left, "h": bottom - top}
        page.paste(part.transpose(Image.Transpose.ROTATE_270) if n % 2 else part, (10 * n, 1))
        frames[f"coin {n}.png"] = {
            "frame": {"x": 10 * n, "y": 1} | size,
            "rotated": n % 2 == 1,
            "trimmed": True,
            "spriteSourceSize": {"x": left, "y": top} | size,
            "sourceSize": {"w": 8, "h": 6},
        } | {name: values[n] for name, values in more.items()}
    page.save(folder / "pièces.png")
    listed, meta = [{"filename": name} | x for name, x in frames.items()], {"image": "pièces.png"}
    atlas = {
        "hash": {"frames": frames, "meta": meta},
        "array": {"frames": listed, "meta": {"image": "C:\\Users\\me\\pièces.png"}},
        "phaser": {"textures": [meta | {"frames": listed[:2]}, meta | {"frames": listed[2:]}]},
    }[form]
    text = json.dumps(atlas, indent=1, ensure_ascii=False)
    (folder / "coins.JSON").write_text(text, "utf-8-sig", newline="\r\n")
    return m.Sprite(size=(8, 6), texture=folder / "coins.JSON")


@both_renderers
def test_a_chosen_frame_wraps(grid, gpu):
    for frame, cell in (
        (2, 2),
        (2.9, 2),
        (5, 5),
        (6, 0),
        (-1, 5),
        (6000003, 3),
        ("sqrt(-1 - age)", 0),
    ):
        assert np.array_equal(shown(grid.replace(frame=frame), gpu=gpu), CELLS[cell]), frame
    assert np.array_equal(shown(grid.replace(frame="age * 12"), 0.7, gpu), CELLS[2])


def test_a_chosen_frame_is_not_blended_with_the_next(grid):
    pictures = [m.Renderer(SIZE).draw(simulation(one(grid.replace(frame=n)))) for n in (2, 2.7, 3)]
    assert np.array_equal(*pictures[:2]) and not np.array_equal(*pictures[1:])


def test_a_random_frame_is_kept_for_life(grid):
    look = grid.replace(frame="floor(random(0, 6))")
    sim = simulation(one(look, "vec(4 + index % 16 * 8, 3 + index // 16 * 6)", burst=256), film=ART)
    first = m.Renderer(SIZE, True).draw(sim)
    cells = first.reshape(16, 6, 16, 8, 4).swapaxes(1, 2).reshape(256, 1, -1)
    counts = (cells == CELLS.reshape(6, -1)).all(axis=2).sum(axis=0)
    assert counts.sum() == 256 and counts.min() > 25
    sim.advance(3)
    assert np.array_equal(m.Renderer(SIZE, True).draw(sim), first)


@both_renderers
@pytest.mark.parametrize("form", ["hash", "array", "phaser"])
def test_an_atlas_is_untrimmed_and_turned_back(form, tmp_path, gpu):
    look = packed(tmp_path, form)
    for n, cell in enumerate(CELLS):
        assert np.array_equal(shown(look, n + 0.5, gpu), cell)
    assert tmp_path / "pièces.png" in assets_of(look)


def test_an_atlas_holds_each_frame_for_its_duration(tmp_path):
    look = packed(tmp_path, duration=[100, 100, 700, 100, 100, 100])
    for time, cell in ((0.45, 0), (0.55, 1), (1.05, 2), (4.45, 2), (4.55, 3), (5.9, 5)):
        assert np.array_equal(shown(look, time), CELLS[cell])


def test_an_atlas_gives_each_frame_its_pivot(tmp_path):
    look = packed(tmp_path, anchor=[{"x": n / 8, "y": 1} for n in range(6)]).replace(size=(13, 6))
    for n, cell in enumerate(CELLS):
        assert np.array_equal(shown(look, n + 0.5, position=(60 + n, 51)), cell)


@pytest.mark.parametrize("padding", [None, 0, 5])
def test_its_own_sheets_are_read_back(padding, grid, tmp_path):
    effect = m.Effect(one(grid, (4, 3), lifetime=0.6), canvas=(8, 6), film=ART, duration=0.6)
    options = {"fps": 10, "start": 0.05, "duration": 0.6, "transparent": True, "sheet": True}
    sheet, margin = (
        m.render(effect, tmp_path / "out.png", padding=padding, **options),
        2 * (2 if padding is None else padding),
    )
    meta = json.loads(sheet.with_suffix(".json").read_text())["meta"]
    with Image.open(sheet) as image:
        assert image.size == ((8 + margin) * meta["columns"], (6 + margin) * meta["rows"])
    for n, cell in enumerate(CELLS):
        assert np.array_equal(
            shown(m.Sprite(size=(8, 6), texture=sheet.with_suffix(".json"), frame=n)), cell
        )


def test_padding_needs_a_sheet_and_a_whole_number(tmp_path):
    for options, cause in (
        ({"padding": 1}, "needs --sheet"),
        ({"padding": -1, "sheet": True}, "negative"),
    ):
        with pytest.raises(m.EffectError, match=f"padding: .*{cause}"):
            m.render("magic", tmp_path / "out.png", time=0, **options)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("pièces.png", "gone.png", r'coins.JSON: its image ".*gone.png": no such file'),
        ('"frames"', '"farmes"', 'has no "frames"'),
        ('"image"', '"picture"', "names no image"),
        ('"x": 50', '"x": 58', r"frames\['coin 5.png'\]: lies outside .* 60 x 10"),
        ('"x": 50', '"x": "50"', r"frames\['coin 5.png'\]: \"frame\" must have"),
        ('"x": 50,', '"x": 50', r"coins.JSON:\d+: is not JSON"),
        ('"w": 8,\r\n    "h": 6', '"w": 8000,\r\n    "h": 6000', "passes the limit"),
    ],
)
def test_a_bad_atlas_is_refused(old, new, cause, tmp_path):
    look = packed(tmp_path)
    look.texture.write_bytes(look.texture.read_bytes().replace(old.encode(), new.encode()))
    with pytest.raises(m.EffectError, match=rf"look\[0\].texture: .*{cause}"):
        shown(look)


def test_an_atlas_image_is_never_written_over(tmp_path):
    effect = m.Effect(one(packed(tmp_path)), canvas=SIZE)
    with pytest.raises(m.EffectError, match="a file that the effect reads"):
        m.render(effect, tmp_path / "pièces.png", time=0)


def test_a_frame_must_be_a_number(grid):
    for frame, cause in (
        (float("nan"), "finite"),
        ("walk", "not a variable"),
        ("0 / 0", "not a number"),
        ("up", "a number"),
    ):
        with pytest.raises(m.EffectError, match=f"frame: .*{cause}"):
            shown(grid.replace(frame=frame))
    with pytest.raises(m.EffectError, match='frame: needs a "texture"'):
        m.Sprite(frame=1)


@both_renderers
def test_flips_and_pivots(grid, gpu):
    look, cell = grid.replace(frame=4), CELLS[4]
    assert np.array_equal(shown(look.replace(flip=(True, False)), gpu=gpu), cell[:, ::-1])
    assert np.array_equal(shown(look.replace(flip=("age > 1", "age < 1")), gpu=gpu), cell[::-1])
    foot = look.replace(pivot=(-1, 1))
    assert np.array_equal(shown(foot, gpu=gpu, position=(60, 51)), cell)
    assert np.array_equal(
        shown(foot.replace(flip=(True, False)), gpu=gpu, position=(68, 51)), cell[:, ::-1]
    )
    assert np.array_equal(
        shown(foot.replace(rotation=180), gpu=gpu, position=(68, 45)), cell[::-1, ::-1]
    )


def test_in_3d_a_pivot_has_y_upward():
    look = m.Sprite(size=2, mask="square", pivot=(0, -1))
    picture = m.Renderer(SIZE).draw(simulation(one(look, 0), camera=FRONT_VIEW))[..., 0]
    assert np.flatnonzero(picture[:, 64] > 128).tolist() == list(range(28, 48))


@both_renderers
@pytest.mark.parametrize("eye", [(0, 2, 5), (3, 0.6, 1), (0.2, 0.3, 0.5)])
def test_a_sprite_in_a_plane_covers_what_the_same_disc_does(eye, gpu):
    """The last eye is above the disc, part of which is behind it."""
    camera, renderer = m.Camera(position=eye), m.Renderer((256, 192), True, gpu=gpu)
    sprite = simulation(one(m.Sprite(size=3, mask="disc", normal="up"), 0), camera=camera)
    solid = simulation(camera=camera, objects={"disc": m.Object(m.Cylinder(1.5, 1e-4))})
    ours, theirs = (renderer.draw(sim)[..., 3] / 255 for sim in (sprite, solid))
    assert theirs.sum() > 3000 and np.abs(ours - theirs).sum() < 0.02 * theirs.sum()


@both_renderers
def test_a_decal_shows_whole_on_the_floor_and_is_hidden_by_a_box(gpu):
    look = m.Sprite(size=4, mask="square", normal=(0, 1, 0), color="red")
    floor = {"floor": m.Object(m.Plane(), color="black", gloss=0)}
    box = {"box": m.Object(m.Box((1, 1, 1)), (0, 0.5, 0), color="black", gloss=0)}

    def picture(*emitters, transparent=False, **objects):
        sim = simulation(*emitters, camera=m.Camera(position=(1, 1.5, 6)), objects=objects)
        return m.Renderer(SIZE, transparent, gpu=gpu).draw(sim).astype(int)

    free, covered = picture(one(look, 0))[..., 0] == 255, picture(transparent=True, **box)[..., 3]
    assert (picture(one(look, 0), **floor)[..., 0] > 250)[free].all()
    red = picture(one(look, 0), **floor, **box)[..., 0]
    assert (red > 250)[free & (covered == 0)].all()
    assert (red[free & (covered == 255)] < 128).mean() > 0.9


def test_a_plane_that_faces_the_camera_changes_nothing(grid):
    look = grid.replace(size=(4, 3), frame=3, rotation=25, pivot=(0.5, 1), flip=(True, False))
    facing, lying = (
        m.Renderer(SIZE).draw(simulation(one(x, 0), camera=FRONT_VIEW)).astype(int)
        for x in (look, look.replace(normal=(0, 0, 1)))
    )
    assert facing[..., :3].sum() > 1e5 and np.abs(facing - lying).max() <= 2
    with pytest.raises(m.EffectError, match="normal: is for 3D"):
        simulation(one(m.Sprite(normal="up")))


def patch(color, blend, **fields):
    return m.Sprite(size=fields.pop("size", 20), mask="square", color=color, blend=blend, **fields)


@both_renderers
@pytest.mark.parametrize("is_3d", [False, True])
def test_multiply_filters_each_channel_of_what_is_behind(is_3d, gpu):
    looks = [
        patch("#40c0ff", "alpha", opacity=0.5),
        patch("#ff8040", "multiply", opacity=0.8),
        patch("#101010", "add"),
    ]
    places = [(0, 0, z) for z in range(3)] if is_3d else [MIDDLE] * 3
    emitters = [one(look, place) for look, place in zip(looks, places, strict=True)]
    scene = {"camera": FRONT_VIEW} if is_3d else {}
    sim = simulation(*emitters[:: -1 if is_3d else 1], film=m.Film("#c0a080"), **scene)
    under = (to_linear([0xC0, 0xA0, 0x80]) + to_linear([0x40, 0xC0, 0xFF])) / 2
    right = to_levels(under * (0.2 + 0.8 * to_linear([0xFF, 0x80, 0x40])) + to_linear(0x10))
    assert m.Renderer(SIZE, gpu=gpu).draw(sim)[48, 64, :3] == pytest.approx(right, abs=0.8)


def test_multiply_darkens_a_game_and_white_is_clear(tmp_path):
    Image.fromarray(np.array([[[255] * 3, [255, 128, 0]]], np.uint8)).save(tmp_path / "stain.png")
    look = m.Sprite(size=(2, 1), texture=tmp_path / "stain.png", blend="multiply")
    screen = pygame.Surface(SIZE, 0, 32)
    screen.fill((200, 100, 50))
    motes.pygame.draw(simulation(one(look), film=ART.replace(blending="srgb")), screen)
    assert [screen.get_at((x, 48))[:3] for x in (63, 64)] == [(200, 100, 50), (200, 50, 0)]


@both_renderers
def test_over_nothing_multiply_is_a_black_veil(gpu):
    sim = simulation(one(m.Sprite(size=200, color="black", opacity=0.6, blend="multiply")))
    assert m.Renderer(SIZE, True, gpu=gpu).draw(sim)[48, 64] == pytest.approx((0, 0, 0, 153), abs=1)


@both_renderers
def test_zoom_draws_sharply_at_the_new_size(gpu):
    def disc(size, place):
        return one(m.Sprite(size=size, mask="disc"), place)

    renderer, sim = m.Renderer(SIZE, gpu=gpu), simulation(disc(10, (20, 15)), disc(4, (9, 9)))
    right = renderer.draw(simulation(disc(35, (20 * 3.5 - 8, 15 * 3.5 + 2))))
    zoomed = renderer.draw(sim, zoom=3.5, offset=(-8, 2), only="e0")
    assert right[..., 0].any()
    assert np.abs(zoomed.astype(int) - right).max() <= 1
    screen = pygame.Surface(SIZE, 0, 32)
    motes.pygame.draw(sim, screen, (-8, 2), ["e0"], zoom=3.5)
    assert (
        np.abs(pygame.surfarray.array3d(screen).swapaxes(0, 1) - right[..., :3].astype(int)).max()
        <= 1
    )
    for zoom in (0, -1, float("nan"), "2"):
        with pytest.raises(m.EffectError, match="zoom: must be a number above 0"):
            renderer.draw(sim, zoom=zoom)
