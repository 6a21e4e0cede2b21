"""Decodes the sound of a file or a video, a stretch at a time."""

from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer

from motes.assets.media import damage_is_refused, moving_pictures, open_media, start_of
from motes.base.errors import EffectError

MAX_SECONDS = 2 * 3600
_STRETCH_SECONDS = 2
_GAP_SECONDS = 0.02
"""A frame that comes later than this after the one before has silence before it."""


def has_sound(path: Path) -> bool:
    with open_media(path) as container:
        return bool(container.streams.audio)


def samples_of(path: Path, rate: int, channels: int) -> Iterator[np.ndarray]:
    """Stretches of (samples, 1 or 2) float32. A video's begin with its first picture."""
    with open_media(path) as container, damage_is_refused(path):
        if not container.streams.audio:
            raise EffectError("has no sound", file=path)
        _refuse_long((container.duration or 0) / av.time_base, path)
        count = 0
        for stretch in _resampled(container, container.streams.audio[0], rate, channels):
            count += len(stretch)
            _refuse_long(count / rate, path)
            yield np.nan_to_num(stretch, copy=False).clip(-8, 8)
        if not count:
            raise EffectError("is cut off, or its sound is empty", file=path)


def played(
    path: Path, rate: int, start: float, length: int, period: float | None = None
) -> Iterator[np.ndarray]:
    """Stereo stretches of that length, without end: silence follows the sound.

    With a `period`, it begins anew after so many seconds.
    """

    def whole() -> Iterator[np.ndarray]:
        return chain(samples_of(path, rate, 2), repeat(np.zeros((length, 2), np.float32)))

    if period is None:
        return in_stretches(_between(whole(), round(start * rate), np.inf), length)
    once = np.concatenate([*_between(whole(), 0, max(round(period * rate), 1))])
    return in_stretches(chain([once[round(start * rate) % len(once) :]], repeat(once)), length)


def in_stretches(samples: Iterable[np.ndarray], length: int) -> Iterator[np.ndarray]:
    """The same samples, cut anew. The last stretch may be short."""
    waiting: list[np.ndarray] = []
    for stretch in samples:
        waiting.append(stretch)
        if sum(map(len, waiting)) >= length:
            joined = np.concatenate(waiting)
            whole = len(joined) // length * length
            yield from np.split(joined[:whole], whole // length)
            waiting = [joined[whole:]]
    if sum(map(len, waiting)):
        yield np.concatenate(waiting)


def _between(samples: Iterable[np.ndarray], start: int, stop: float) -> Iterator[np.ndarray]:
    place = 0
    for stretch in samples:
        if place >= stop:
            return
        yield stretch[max(start - place, 0) : int(min(stop - place, len(stretch)))]
        place += len(stretch)


def _resampled(
    container: InputContainer, stream: AudioStream, rate: int, channels: int
) -> Iterator[np.ndarray]:
    """A filter graph pads gaps and trims overlaps, so the sound stays in step with its video."""
    graph, origin = None, start_of(moving_pictures(container) or stream)
    for frame in chain(container.decode(stream), [None]):
        if graph is None and frame is not None:
            graph = av.filter.Graph()
            source = graph.add_abuffer(
                format=frame.format.name,
                sample_rate=frame.sample_rate,
                layout=frame.layout.name,
                time_base=frame.time_base,
            )
            layout = "mono" if channels == 1 else "stereo"
            graph.link_nodes(
                source,
                graph.add("asetpts", f"PTS-({origin})/TB"),
                graph.add("aresample", f"{rate}:async=1:min_hard_comp={_GAP_SECONDS}:first_pts=0"),
                graph.add("aformat", f"sample_fmts=flt:channel_layouts={layout}"),
                graph.add("abuffersink"),
            ).configure()
            graph.set_audio_frame_size(rate * _STRETCH_SECONDS)
        if graph is not None:
            graph.push(frame)
            yield from _ready(graph, channels)


def _ready(graph: av.filter.Graph, channels: int) -> Iterator[np.ndarray]:
    try:
        while True:
            yield graph.pull().to_ndarray().reshape(-1, channels)
    except (av.BlockingIOError, av.EOFError):
        return


def _refuse_long(seconds: float, path: Path) -> None:
    if seconds > MAX_SECONDS:
        message = f"is longer than the limit of {MAX_SECONDS // 3600} hours of sound. Cut it."
        raise EffectError(message, file=path)
