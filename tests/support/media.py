"""Makes and reads small videos and sound files."""

from fractions import Fraction

import av
import numpy as np

RATE = 48_000
_CODECS = {".wav": "pcm_s16le", ".flac": "flac", ".mp3": "libmp3lame", ".ogg": "libopus"}


def clicks(times, seconds, loudness=0.8):
    """Bursts of noise that die away within a few milliseconds."""
    samples, noise = np.zeros(round(seconds * RATE), np.float32), np.random.default_rng(1)
    for time, gain in zip(times, np.broadcast_to(loudness, len(times)), strict=True):
        click = samples[round(time * RATE) :][:960]
        click += gain * noise.uniform(-1, 1, len(click)) * np.exp(-np.arange(len(click)) / 150)
    return samples


def tone(hertz, seconds, loudness=0.5):
    return loudness * np.sin(2 * np.pi * hertz * np.arange(round(seconds * RATE)) / RATE)


def _add_sound(container, stream, samples, start=0.0):
    frame = av.AudioFrame.from_ndarray(np.asarray(samples, np.float32)[None], "flt", "mono")
    frame.sample_rate, frame.pts, frame.time_base = RATE, round(start * RATE), Fraction(1, RATE)
    container.mux([*stream.encode(frame), *stream.encode()])


def write_sound(path, samples):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(_CODECS[path.suffix.lower()], rate=RATE, layout="mono")
        _add_sound(container, stream, samples)
    return path


def write_video(path, frames, times, rotation=0, sound=None, sound_start=0.0, **options):
    """H.264 in BT.709, with each frame at its own time. `rotation` is anticlockwise."""
    frames, tick = list(frames), Fraction(1, 90_000)
    with av.open(str(path), "w") as container:
        stream = container.add_stream(
            "libx264", rate=30, options={"crf": "12", "g": "12"} | options
        )
        stream.height, stream.width = frames[0].shape[:2]
        stream.codec_context.time_base, stream.codec_context.colorspace = tick, 1
        if rotation:
            stream.set_display_rotation(rotation)
        audio = None if sound is None else container.add_stream("aac", rate=RATE, layout="mono")
        for pixels, time in zip(frames, times, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels, np.uint8), "rgb24")
            frame = frame.reformat(
                format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG"
            )
            frame.pts, frame.time_base = round(time / tick), tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if audio:
            _add_sound(container, audio, sound, sound_start)
    return path


def counting_frames(count, size=(64, 48)):
    """Frame n is grey at the level 4 n + 10."""
    return [np.full((*size[::-1], 3), 4 * n + 10, np.uint8) for n in range(count)]


def number_of(pixels):
    return round((np.median(pixels[..., :3]) - 10) / 4)


def click_times(path):
    """When a file's sound gets loud after a silence, as a player would time that."""
    with av.open(str(path)) as container:
        frames, convert = list(container.decode(audio=0)), av.AudioResampler("flt", "mono")
    samples = np.concatenate([x.to_ndarray()[0] for each in frames for x in convert.resample(each)])
    loud = np.flatnonzero(np.abs(samples) > 0.15) / frames[0].sample_rate + frames[0].time
    return loud[np.diff(loud, prepend=-1) > 0.05]
