"""Finished shots: sound in videos, exact rates, and `drive`."""

from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image
from pytest import approx
from support.media import click_times, clicks, counting_frames, number_of, write_sound, write_video

import motes as m

TIMES = np.array([0.3, 1.1, 2.4, 3.7])


@pytest.fixture
def flashing(tmp_path):
    """The picture turns white at each click."""
    audio = write_sound(tmp_path / "clicks.wav", clicks(TIMES, 3.9))
    film = m.Film("rgb(1, 1, 1) * (sound.since_beat < 0.1)")
    return m.Effect(
        m.Emitter(rate=9, position=(9, 9)), canvas=(64, 48), audio=audio, film=film
    ).replace(duration=4.5)


def flash_times(video):
    with av.open(str(video)) as container:
        frames = [(x.time, x.to_ndarray(format="gray").mean()) for x in container.decode(video=0)]
    times, levels = np.transpose(frames)
    return times[1:][np.diff(levels) > 100]


@pytest.mark.parametrize("suffix", [".mp4", ".webm", ".mov"])
@pytest.mark.parametrize(("start", "fps"), [(0, 30), (0.72, "30000/1001")])
def test_sound_is_in_step_with_the_pictures(flashing, tmp_path, suffix, start, fps):
    video = m.render(flashing, tmp_path / f"a{suffix}", start=start, fps=fps)
    assert click_times(video) == approx(TIMES[start < TIMES] - start, abs=0.003)
    assert flash_times(video) == approx(click_times(video) + 1 / 60, abs=1 / 60 + 0.012)
    with av.open(str(video)) as container:
        assert container.duration / av.time_base == approx(4.5, abs=0.04)
        assert next(container.decode(video=0)).color_trc == 13  # sRGB, as the ASWF advises.


def test_a_resumed_render_and_a_clusters_have_it_too(flashing, tmp_path):
    def interrupt(sim):
        if sim.time > 3 and not seen:
            seen.append(sim.time)
            raise KeyboardInterrupt

    seen = []
    with pytest.raises(KeyboardInterrupt):
        m.render(flashing, tmp_path / "a.mp4", resume=True, drive=interrupt)
    resumed = m.render(flashing, tmp_path / "a.mp4", resume=True, drive=interrupt)
    for video in (resumed, m.render(flashing, tmp_path / "b.mp4", cluster="local", threads=1)):
        assert click_times(video) == approx(TIMES, abs=0.003)
        assert flash_times(video) == approx(TIMES + 1 / 60, abs=1 / 60 + 0.012)


def test_a_loops_sound_loops_and_a_gif_says_that_it_has_none(flashing, tmp_path):
    loop = flashing.replace(loop=True, duration=1)
    assert click_times(m.render(loop, tmp_path / "a.mov", start=0.5, duration=2)) == approx(
        [0.8, 1.8], abs=0.003
    )
    with pytest.warns(m.EffectWarning, match=r"audio: \.gif holds no sound"):
        m.render(flashing, tmp_path / "a.gif", duration=0.2)


@pytest.mark.filterwarnings("ignore:The render shows no particles")
def test_a_plate_keeps_its_sound_and_every_frame_at_its_own_rate(tmp_path):
    times = np.arange(60) * 1001 / 24000
    plate = write_video(
        tmp_path / "in.mp4", counting_frames(60), times, sound=clicks([0.5, 2], 2.5)
    )
    video = m.render(
        m.Effect(film=m.Film(plate=plate), duration=2.5), tmp_path / "a.mp4", fps=23.976
    )
    assert click_times(video) == approx([0.5, 2], abs=0.003)
    with av.open(str(video)) as container:
        assert container.streams.video[0].average_rate == Fraction(24000, 1001)
        lumas = [np.median(x.to_ndarray()[:48]) for x in container.decode(video=0)]
    assert lumas == approx(16 + (4 * np.arange(60) + 10) * 219 / 255, abs=1.7), "half a frame"


@pytest.mark.filterwarnings("ignore:The render shows no particles")
def test_a_cluster_gets_a_plates_sequence(tmp_path):
    for n, pixels in enumerate(counting_frames(3)):
        Image.fromarray(pixels).save(tmp_path / f"{n:02}.png")
    effect = m.Effect(film=m.Film(plate=tmp_path / "##.png"), duration=0.1)
    m.render(effect, tmp_path / "out" / "#.png", cluster="local", threads=1)
    assert [number_of(np.asarray(Image.open(tmp_path / "out" / f"{n}.png"))) for n in range(3)] == [
        0,
        1,
        2,
    ]


@pytest.mark.parametrize(
    ("fps", "rate"),
    [
        (29.97, "30000/1001"),
        ("59.94", "60000/1001"),
        (23.98, "24000/1001"),
        (" 25 / 2", "25/2"),
        (29.9, "299/10"),
    ],
)
def test_rates_are_exact(tmp_path, fps, rate):
    video = m.render("repel", tmp_path / "a.mp4", size=(32, 32), duration=0.4, fps=fps)
    with av.open(str(video)) as container:
        assert container.streams.video[0].average_rate == Fraction(rate)


@pytest.mark.parametrize("fps", ["30/0", "fast", "1e9", "0"])
def test_a_wrong_rate_is_named(tmp_path, fps):
    with pytest.raises(m.EffectError, match="fps: must be"):
        m.render("repel", tmp_path / "a.mp4", fps=fps)


def _driven():
    times, heard = [], []
    emitter = m.Emitter(lifetime=0.25, rules=m.Rule("dying", event="gone"), look=m.Sprite(size=6))

    def drive(sim):
        times.append(sim.time)
        heard.extend(sim.events())
        sim.emit("particles", position=(5 * len(times), 8))

    return m.Effect(emitter, canvas=(64, 16), duration=1), drive, times, heard


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (lambda sim: sim.move("particles", (1, 2)), lambda sim: sim.move("particles", (3, 4))),
        (lambda sim: sim.time in {1, 2}, lambda sim: sim.time in {3, 4}),
    ],
)
def test_frames_of_a_drive_with_other_numbers_are_not_resumed(tmp_path, first, second):
    effect, frames = m.Effect(m.Emitter(burst=1), canvas=(16, 16), duration=1), tmp_path / "#.png"
    for _ in range(2):
        m.render(effect, frames, fps=2, drive=first, resume=True)
    with pytest.raises(m.EffectError, match="cannot be resumed"):
        m.render(effect, frames, fps=2, drive=second, resume=True)


def test_drive_steers_a_render_wherever_that_starts(tmp_path):
    effect, drive, times, heard = _driven()
    m.render(effect, tmp_path / "#.png", fps=10, drive=drive)
    assert times == approx([0, *np.arange(9) / 10]) and len(heard) == 7
    late = m.render(effect, tmp_path / "late.png", fps=10, time=0.6, drive=_driven()[1])
    picture = np.asarray(Image.open(late))
    assert picture[8, 35, 0] > 200 and (picture == np.asarray(Image.open(tmp_path / "6.png"))).all()


def test_drive_steers_an_export_and_is_refused_where_it_cannot_run(tmp_path):
    effect, drive, times, _ = _driven()
    m.export(effect, tmp_path / "a.npz", fps=10, drive=drive)
    assert len(times) == 10
    for attempt in (
        lambda: m.export(effect, tmp_path / "a.html", drive=drive),
        lambda: m.render(effect, tmp_path / "a.mp4", drive=drive, cluster="local"),
        lambda: m.render(effect, tmp_path / "a.mp4", drive="go"),
    ):
        with pytest.raises(m.EffectError, match=r"^drive: "):
            attempt()
