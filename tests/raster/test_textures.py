import numpy as np
import pytest
from PIL import Image
from pytest import approx
from raster.drawing import light, one, pixels, to_linear
from support import DATA, needs_data

import motes as m
from motes.assets.images import has_alpha, read_image

COLORS = [(255, 0, 0), (51, 102, 204), (0, 255, 0), (250, 200, 20)]


def saved(folder, levels):
    Image.fromarray(np.array(levels, np.uint8)).save(path := folder / "texture.png")
    return path


@pytest.fixture
def quarters(tmp_path):
    """Two by two cells of 8 pixels, each of one colour."""
    cells = np.array([[*color, 255] for color in COLORS]).reshape(2, 2, 4)
    return saved(tmp_path, cells.repeat(8, 0).repeat(8, 1))


@pytest.mark.parametrize("size", [16, 40, 90, 400])
def test_a_texture_is_upright_and_keeps_its_colours(quarters, size):
    picture, step = pixels(one(m.Sprite(size=size, texture=quarters))), min(size // 4, 40)
    seen = [tuple(picture[48 + y, 64 + x, :3]) for y in (-step, step) for x in (-step, step)]
    assert seen == COLORS


def test_pixelated_textures_have_no_colours_between(quarters):
    picture = pixels(one(m.Sprite(size=80, texture=quarters, pixelated=True)))
    assert {tuple(pixel) for pixel in picture[..., :3].reshape(-1, 3)} == {(0, 0, 0), *COLORS}


def test_a_flipbook_gives_each_frame_an_equal_share_and_never_bleeds(quarters):
    book = one(m.Sprite(size=40, texture=quarters, frames=(2, 2)), lifetime=4)
    for time, color in zip(
        (0, 0.5, 1.5, 2.5, 3.5, 3.9), [COLORS[0], *COLORS, COLORS[3]], strict=True
    ):
        assert (pixels(book, time=time)[28:68, 44:84, :3] == color).all()
    assert pixels(book, time=1)[48, 64, :3] == approx(np.mean(COLORS[:2], 0), abs=1)


def test_clear_texels_lend_no_colour(tmp_path):
    texture = saved(tmp_path, [[(255, 255, 255, 255), (255, 0, 0, 0)]])
    picture = pixels(one(m.Sprite(size=60, texture=texture)), transparent=True)
    assert picture[picture[..., 3] > 0, :3].min() == 255


@pytest.mark.parametrize("size", [0.3, 3, 9])
def test_a_shrunken_texture_shows_its_mean_without_shimmer(tmp_path, size):
    checks = np.indices((63, 63)).sum(0) % 2 * 255
    texture = saved(tmp_path, np.stack([checks] * 3 + [np.full_like(checks, 255)], -1))
    for x in (60, 60.3, 60.7):
        total = light(one(m.Sprite(size=size, texture=texture), (x, 40))).sum()
        assert total == approx(size**2 / 2, rel=0.02)


def test_an_image_without_alpha_is_a_glow(tmp_path):
    texture = saved(tmp_path, [[(0, 0, 0), (200, 100, 0)]])
    sprite = one(m.Sprite(size=40, texture=texture, pixelated=True))
    assert tuple(pixels(sprite, film=m.Film("blue"))[48, 54, :3]) == (0, 0, 255)
    assert tuple(pixels(sprite)[48, 74, :3]) == (200, 100, 0)


@needs_data
@pytest.mark.parametrize("path", sorted(DATA.glob("sprites/*")), ids=lambda path: path.name)
def test_sample_images_are_drawn_as_they_are_stored(path):
    image = read_image(path)
    size = image.shape[1::-1]
    sprite = one(m.Sprite(size=size, texture=path), tuple(side / 2 for side in size))
    expected = to_linear(image[..., 0] * 255) * (image[..., 3] if has_alpha(path) else 1)
    assert np.abs(light(sprite, size=size, canvas=size) - expected).max() < 0.01


def test_frames_that_do_not_fit_are_refused(quarters):
    with pytest.raises(
        m.EffectError, match=r"frames: 3 x 2 frames do not fit texture.png.*16 x 16"
    ):
        pixels(one(m.Sprite(texture=quarters, frames=(3, 2))))
    with pytest.raises(m.EffectError, match="texture"):
        m.Sprite(frames=(2, 2))


def test_a_missing_texture_is_named_before_any_particle_is_born(tmp_path):
    with pytest.raises(m.EffectError, match=r"look.*texture.*gone\.png"):
        pixels(m.Emitter(look=m.Sprite(texture=tmp_path / "gone.png")))
