"""The sound that goes into a video, a page or the studio."""

from collections.abc import Iterator
from fractions import Fraction
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from av.container import OutputContainer

RATE = 48_000
_CHUNK_SAMPLES = RATE // 10
_BIT_RATES = {"aac": 256_000, "libopus": 192_000, "libmp3lame": 128_000}


class Soundtrack(NamedTuple):
    """A file's sound from a time on. With a `period`, it loops."""

    file: Path
    start: float = 0.0
    period: float | None = None


class SoundWriter:
    """Encodes a soundtrack into a container's audio stream, a chunk at a time."""

    def __init__(
        self, container: "OutputContainer", codec: str, track: Soundtrack, seconds: Fraction | float
    ) -> None:
        from av.audio.stream import AudioStream

        from motes.assets.sound import played

        stream = container.add_stream(codec, rate=RATE, layout="stereo")
        assert isinstance(stream, AudioStream)
        stream.bit_rate = _BIT_RATES.get(codec, 0)
        self._container, self._stream = container, stream
        self._chunks: Iterator[np.ndarray] = played(
            track.file, RATE, track.start, _CHUNK_SAMPLES, track.period
        )
        self._written, self._length = 0, max(round(seconds * RATE), 1)

    def write_until(self, seconds: Fraction | float) -> None:
        import av

        while self._written < min(seconds * RATE, self._length):
            samples = next(self._chunks)[: self._length - self._written].clip(-1, 1)
            frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "flt", "stereo")
            frame.pts, frame.sample_rate, frame.time_base = self._written, RATE, Fraction(1, RATE)
            self._container.mux(self._stream.encode(frame))
            self._written += len(samples)

    def finish(self) -> None:
        self.write_until(np.inf)
        self._container.mux(self._stream.encode())


def as_mp3(file: Path, seconds: float) -> bytes:
    """The start of a file's sound, in the one format that every browser plays."""
    import av

    with av.open(data := BytesIO(), "w", "mp3") as container:
        SoundWriter(container, "libmp3lame", Soundtrack(file), seconds).finish()
    return data.getvalue()
