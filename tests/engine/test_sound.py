"""The `sound` variables."""

import numpy as np
import pytest
from pytest import approx
from support.media import RATE, clicks, counting_frames, tone, write_sound, write_video
from support.opengl import needs_opengl
from support.running import after, same_state

import motes as m
from motes.assets import sound

TIMES = [0, 0.25, 0.5, 0.8137, 1.0, 1.111, 1.703, 2.2449]
_ON_BEAT = m.Rule("sound.beat", event="beat")


def listening(file, rules=(), backend="native", **fields):
    emitter = m.Emitter(burst=1, lifetime="inf", rules=rules, attributes=dict.fromkeys("abcd", 0))
    return m.Simulation(m.Effect(emitter, audio=file, **fields), backend=backend)


def beats(file, seconds=3, rate=1000, **fields):
    sim = listening(file, _ON_BEAT, steps_per_second=rate, **fields)
    sim.advance(seconds)
    return np.array([event.time for event in sim.events()])


@pytest.mark.parametrize("name", ["a.wav", "É.FLAC", "a.mp3", "a.ogg"])
def test_each_click_is_found_within_20_ms(tmp_path, name):
    track = clicks(TIMES, 2.5, [0.8, 0.1] * 4)
    assert beats(write_sound(tmp_path / name, track)) == approx(TIMES, abs=0.02)


def test_clicks_are_found_over_a_chord_and_hiss(tmp_path):
    bed = (
        tone(220, 2.5, 0.2)
        + tone(277, 2.5, 0.2)
        + np.random.default_rng(0).normal(0, 0.01, 120_000)
    )
    assert beats(write_sound(tmp_path / "a.wav", clicks(TIMES, 2.5, 0.5) + bed)) == approx(
        TIMES, abs=0.02
    )


@pytest.mark.parametrize("loudness", [0, 3e-5])
def test_silence_has_no_beats_and_no_level(tmp_path, loudness):
    file = write_sound(tmp_path / "a.wav", np.random.default_rng(0).normal(0, 1, RATE) * loudness)
    assert not len(beats(file))
    assert after(listening(file, m.Rule(set={"a": "sound.level"})), 0.5)["a"] < 0.06


@pytest.mark.parametrize(
    "samples", [tone(440, 2), np.random.default_rng(0).normal(0, 0.1, 2 * RATE)]
)
def test_a_steady_sound_has_a_beat_only_where_it_begins(tmp_path, samples):
    assert beats(write_sound(tmp_path / "a.wav", samples)) == approx([0], abs=0.02)


@pytest.mark.parametrize("rate", [20, 50, 60, 100])
def test_a_beat_lasts_one_step_and_comes_again_in_a_loop(tmp_path, rate):
    file = write_sound(tmp_path / "a.wav", clicks(TIMES, 2.5))
    assert len(beats(file, rate=rate)) == len(TIMES)
    burst = m.Emitter(rate="7 * sound.beat / dt", lifetime=0.95)
    sim = m.Simulation(m.Effect(burst, audio=file, loop=True, duration=1, steps_per_second=rate))
    assert len(after(sim, 2.9)) == approx(7 * 4, abs=1)


@pytest.mark.parametrize("backend", ["native", "numpy"])
def test_each_band_follows_its_own_tone(tmp_path, backend):
    file = write_sound(tmp_path / "a.wav", np.concatenate([tone(x, 1) for x in (80, 1000, 8000)]))
    names = dict(
        zip("abcd", ["sound.bass", "sound.mid", "sound.treble", "sound.level"], strict=True)
    )
    sim = listening(file, m.Rule(set=names), backend)
    for seconds, expected in (
        (0.8, (1, 0, 0, 1)),
        (1, (0, 1, 0, 1)),
        (1, (0, 0, 1, 1)),
        (9, [0] * 4),
    ):
        heard = after(sim, seconds)
        assert [heard[name][0] for name in "abcd"] == approx(expected, abs=0.03)


def test_births_hear_their_own_moment_and_seek_and_restore(tmp_path):
    file = write_sound(tmp_path / "a.wav", clicks([0.5], 1))
    emitter = m.Emitter(
        rate=500, lifetime=0.3, attributes={"since": lambda sound: sound.since_beat}
    )
    played, sought = (m.Simulation(m.Effect(emitter, audio=file)) for _ in range(2))
    born = after(played, 0.9)
    assert (
        born["since"] == approx(0.4 - born.age, abs=0.02)
        and np.ptp(born["since"] + born.age) < 1e-5
    )
    sought.seek(7), sought.seek(0.9), sought.save(tmp_path / "a.motes")
    assert same_state(played, m.Simulation.restore(tmp_path / "a.motes"))
    write_sound(file, clicks([0.4], 1.5))
    with pytest.raises(m.EffectError, match="has changed"):
        m.Simulation.restore(tmp_path / "a.motes")


@pytest.mark.parametrize("gpu", [False, pytest.param(True, marks=needs_opengl)])
def test_everything_that_is_drawn_can_hear(tmp_path, gpu):
    def picture(level, **fields):
        effect = m.Effect(
            m.Emitter(
                burst=1,
                position=(0, 2, 0),
                look=m.Sprite(size=f"2 * {level}", color=f"rgb(uv.x, {level}, 1)"),
            ),
            {
                "a": m.Object(m.Sphere(), color=f"rgb({level}, position.y, 0)"),
                "b": m.Object(m.Plane()),
            },
            camera=m.Camera(fov=f"30 + 9 * {level}"),
            lights=[m.Sun(intensity=level)],
            film=m.Film(f"rgb(uv.y, 0, {level})", exposure=level),
            **fields,
        )
        after(sim := m.Simulation(effect), 0.5)
        return m.Renderer((96, 64), gpu=gpu).draw(sim).astype(int)

    heard = picture("sound.level", audio=write_sound(tmp_path / "a.wav", tone(1000, 1)))
    assert np.abs(heard - picture("1")).max() <= 1


def test_a_plates_own_sound_is_heard_in_step_with_its_pictures(tmp_path):
    sound = {"sound": clicks([0.3], 1), "sound_start": 2.25}
    file = write_video(tmp_path / "a.mp4", counting_frames(30), 2 + np.arange(30) / 30, **sound)
    assert beats(None, film=m.Film(plate=file)) == approx([0.55], abs=0.02)


def test_a_param_or_attribute_named_sound_hides_it(tmp_path):
    file = write_sound(tmp_path / "a.wav", tone(99, 1))
    for own, of_effect in (({"sound": (1, 2, 3)}, {}), ({}, {"sound": (1, 2, 3)})):
        emitter = m.Emitter(burst=1, attributes=own | {"heard": "sound.y"})
        assert (
            after(m.Simulation(m.Effect(emitter, params=of_effect, audio=file)), 0.1)["heard"] == 2
        )


def test_mistakes_are_named(tmp_path, monkeypatch):
    good = write_sound(tmp_path / "a.wav", tone(99, 3))
    (tmp_path / "empty.mp3").touch()
    (tmp_path / "text.mp3").write_text("These are not the samples.")
    (tmp_path / "header.wav").write_bytes(good.read_bytes()[:78])
    (tmp_path / "list.m3u8").write_text(
        f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{good.name}\n"
    )
    write_video(tmp_path / "mute.mp4", counting_frames(2), [0, 1])
    for name, words in {
        "empty.mp3": "is empty",
        "text.mp3": "damaged",
        "header.wav": "cut off",
        "list.m3u8": "not a video or sound",
        "mute.mp4": "has no sound",
        "none.wav": "no such file",
    }.items():
        with pytest.raises(m.EffectError, match=f"{name}: audio: .*{words}"):
            listening(tmp_path / name, _ON_BEAT)
    with pytest.raises(m.EffectError, match=r'rules\[0\].when: .*an "audio" file'):
        listening(None, _ON_BEAT)
    with pytest.raises(m.EffectError, match=r"Use sound\.level, sound\.bass"):
        listening(good, m.Rule("sound.base > 0", event="a"))
    monkeypatch.setattr(sound, "MAX_SECONDS", 2)
    with pytest.raises(m.EffectError, match="longer than the limit"):
        listening(write_sound(tmp_path / "long.wav", tone(99, 3)), _ON_BEAT)
