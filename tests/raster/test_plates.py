"""Plates and holdouts."""

import tracemalloc

import numpy as np
import pytest
from PIL import Image
from pytest import approx
from raster.drawing import FRONT_VIEW, MIDDLE, SIZE, one, simulation, to_levels, to_linear
from support.media import counting_frames, number_of, write_video
from support.opengl import needs_opengl

import motes as m

on_either = pytest.mark.parametrize("gpu", [False, pytest.param(True, marks=needs_opengl)])
NOISE = np.random.default_rng(0).integers(0, 256, (*SIZE[::-1], 3), np.uint8)
_LOOKING_DOWN = m.Camera((0, 10, 0), height=9.6)


@pytest.fixture
def still(tmp_path):
    Image.fromarray(NOISE).save(tmp_path / "é.PNG")
    return tmp_path / "é.PNG"


def shown(plate, times, size=(64, 48), **options):
    sim, renderer = simulation(film=m.Film(plate=plate), canvas=size), m.Renderer(size, **options)
    return [(sim.seek(time), renderer.draw(sim)[..., :3])[1] for time in times]


@on_either
@pytest.mark.parametrize(
    "film",
    [
        {},
        {"exposure": 2, "tonemap": "aces"},
        {"blending": "srgb"},
        {"bloom": 0.3, "background": "red"},
    ],
    ids=str,
)
def test_what_nothing_covers_comes_out_exactly(still, gpu, film):
    spot = one(m.Sprite(size=9, mask="square", color="#204080"), (10, 10))
    sim = simulation(spot, film=m.Film(plate=still, **film))
    picture = m.Renderer(SIZE, gpu=gpu).draw(sim)
    assert (picture[:, 64:, :3] == NOISE[:, 64:]).all() and (picture[..., 3] == 255).all()
    assert len(np.unique(picture[8:12, 8:12, 2])) <= 2
    light = m.Renderer(SIZE, gpu=gpu).draw_linear(sim)
    assert to_levels(light[:, 96:, :3]) == approx(NOISE[:, 96:], abs=0.4)


@on_either
def test_particles_blend_over_it_and_a_transparent_picture_leaves_it_out(still, gpu):
    veil = one(m.Sprite(size=400, mask="square", color="white", opacity=0.25))
    sim = simulation(veil, film=m.Film(plate=still))
    expected = to_levels(0.25 + 0.75 * to_linear(NOISE))
    assert m.Renderer(SIZE, gpu=gpu).draw(sim)[..., :3] == approx(expected, abs=0.6)
    assert (m.Renderer(SIZE, True, gpu=gpu).draw(sim) == (255, 255, 255, 64)).all()


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_a_video_of_uneven_rate_shows_the_right_frame_in_any_order(tmp_path, suffix):
    starts = np.cumsum([0, *np.random.default_rng(0).choice([1 / 60, 1001 / 30000, 0.4], 59)])
    video = write_video(tmp_path / f"a{suffix}", counting_frames(60), starts + 0.5)
    times = [*starts[:9], *np.random.default_rng(1).uniform(0, starts[-1] + 1, 25), 0]
    expected = np.searchsorted(starts, np.add(times, 1e-3)) - 1
    assert list(map(number_of, shown(video, times))) == expected.tolist()


@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_a_phones_video_is_turned_upright_and_keeps_its_colours(tmp_path, rotation):
    colors = np.array([[(200, 30, 40), (20, 180, 60)], [(30, 60, 220), (128, 128, 128)]])
    video = write_video(
        tmp_path / "a.mov", [colors.repeat(24, 0).repeat(32, 1)] * 2, [0, 1], rotation
    )
    upright = np.rot90(colors, rotation // 90)
    with pytest.warns(m.EffectWarning, match="no particles"):
        still = m.render(m.Effect(film=m.Film(plate=video)), tmp_path / "a.png", time=0)
    width, height = (picture := Image.open(still)).size
    assert (width, height) == ((48, 64) if rotation % 180 else (64, 48))
    assert np.asarray(picture)[height // 4 :: height // 2, width // 4 :: width // 2, :3] == approx(
        upright, abs=3
    )


def test_a_plate_of_another_shape_covers_the_frame(tmp_path):
    wide = np.zeros((40, 160, 3), np.uint8)
    wide[:, 60:80] = 255
    Image.fromarray(wide).save(tmp_path / "a.png")
    for plate in (tmp_path / "a.png", write_video(tmp_path / "a.mp4", [wide], [0])):
        (picture,) = shown(plate, [0], (80, 80))
        assert picture[:, 3:37].min() > 245 and picture[:, 43:].max() < 10


def test_a_sequence_has_a_picture_for_each_frame_and_is_never_written_over(tmp_path):
    for n, pixels in enumerate(counting_frames(5), 1001):
        Image.fromarray(pixels).save(tmp_path / f"shot.{n}.png")
    plate = tmp_path / "shot.####.png"
    assert list(map(number_of, shown(plate, np.arange(7) / 24, fps=24))) == [0, 1, 2, 3, 4, 4, 4]
    with pytest.raises(m.EffectError, match="is a file that the effect reads"):
        m.render(m.Effect(film=m.Film(plate=plate)), tmp_path / "shot.1003.png", time=0)
    (tmp_path / "shot.1003.png").unlink()
    with pytest.raises(m.EffectError, match="frame 1003 is missing"):
        shown(plate, [0])


def test_frames_that_have_been_shown_are_let_go(tmp_path):
    video = write_video(
        tmp_path / "a.mp4", counting_frames(60, (320, 240)), np.arange(60) / 30, preset="ultrafast"
    )
    sim, renderer = simulation(film=m.Film(plate=video), canvas=(300, 240)), m.Renderer((300, 240))
    renderer.draw(sim)
    tracemalloc.start()
    for _ in range(59):
        sim.advance(1 / 30), renderer.draw(sim)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * 300 * 240 * 4


def test_a_bad_plate_is_named(tmp_path):
    whole = write_video(tmp_path / "a.mp4", counting_frames(9), range(9)).read_bytes()
    for name, data in {
        "cut.mp4": whole[:900],
        "empty.mov": b"",
        "a.png": b"?",
        "no-####.png": None,
    }.items():
        if data is not None:
            (tmp_path / name).write_bytes(data)
        with pytest.raises(m.EffectError, match=f"{name}: film.plate: "):
            shown(tmp_path / name, [0])


@on_either
@pytest.mark.parametrize("is_flat", [False, True])
@pytest.mark.parametrize("behind", ["plate", "nothing", "gradient"])
def test_a_holdout_hides_what_is_behind_it_and_shows_the_plate(still, gpu, is_flat, behind):
    if is_flat:
        view, unit, middle, wall = {}, 10, MIDDLE, m.Object(m.Rect((60, 40)), MIDDLE)
    else:
        view, unit, middle = {"camera": FRONT_VIEW}, 1, (0, 0, -3)
        wall = m.Object(m.Box((6, 4, 1)), (0, 0, -5))
    holdout = m.Object(m.Box(2 * unit), MIDDLE if is_flat else 0, holdout=True)
    film = m.Film(plate=still) if behind == "plate" else m.Film(m.Gradient(["red", "blue"]))
    view |= {"film": film, "lights": [m.Ambient()]}
    looks = [m.Sprite(size=4 * unit, mask="square", color="lime"), m.Ball(size=3 * unit)]
    renderer = m.Renderer(SIZE, behind == "nothing", gpu=gpu)
    picture = renderer.draw(
        simulation(one(looks, middle), objects={"a": holdout, "b": wall}, **view)
    )
    bare = renderer.draw(simulation(**view)).astype(int)
    inside = np.s_[39:57, 55:73]
    assert np.abs(picture - bare)[inside].max() <= (behind == "gradient")
    assert picture[31, 47].tolist() == [0, 255, 0, 255]


@on_either
@pytest.mark.parametrize("shape", [m.Plane(), m.Box((20, 0.01, 20))], ids=["plane", "box"])
def test_a_holdout_takes_the_share_of_light_that_particles_block(tmp_path, gpu, shape):
    Image.new("RGB", SIZE, (200, 200, 200)).save(tmp_path / "a.png")
    sim = simulation(
        one(m.Ball(size=2), (-3, 3, 0)),
        objects={"floor": m.Object(shape, holdout=True)},
        lights=[m.Sun((1, -1, 0), intensity=0.75 * 2**0.5), m.Ambient(intensity=0.25)],
        film=m.Film(plate=tmp_path / "a.png"),
        camera=_LOOKING_DOWN,
    )
    picture = m.Renderer(SIZE, gpu=gpu).draw(sim)[..., 0]
    assert (
        picture[48, 64] == approx(to_levels(to_linear(200) / 4), abs=2)
        and (picture[:, 90:] == 200).all()
    )
    assert m.Renderer(SIZE, True, gpu=gpu).draw(sim)[48, 64] == approx((0, 0, 0, 191), abs=2)


@on_either
def test_a_holdout_takes_the_light_that_particles_give(tmp_path, gpu):
    def floor(**fields):
        lamp = one(m.Sprite(size=0.3, color="red", blend="add", intensity=40, light=1), (0, 1, 0))
        sim = simulation(
            lamp,
            objects={"a": m.Object(m.Plane(), gloss=0, **fields)},
            lights=[],
            camera=_LOOKING_DOWN,
        )
        return m.Renderer(SIZE, gpu=gpu).draw_linear(sim)[48, 72:80, 0]

    assert floor().min() > 0.003 and floor(holdout=True) == approx(floor(), rel=0.03)


def test_a_video_whose_colours_cannot_be_converted_is_refused(tmp_path):
    options = {"x264-params": "colormatrix=YCgCo"}
    path = write_video(tmp_path / "odd.mp4", [NOISE] * 2, [0, 1 / 30], **options)
    with pytest.raises(m.EffectError, match=r"odd\.mp4.*colours that motes cannot convert"):
        shown(path, [0])
