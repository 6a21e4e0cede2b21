"""MP4, WebM and ProRes, through PyAV."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import ClassVar

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.reformatter import Colorspace, VideoReformatter
from av.video.stream import VideoStream

from motes.base.errors import EffectError
from motes.formats.pictures.soundtrack import SoundWriter
from motes.formats.pictures.writer import Writer

_BT709 = 1
_SRGB_TRANSFER = 13
"""As the ASWF's encoding guidelines advise. Tagged BT.709, a video looks paler on a Mac."""
_VIDEO_RANGE = 1
_MAX_THREADS = 16


class _VideoWriter(Writer):
    """The base of the video writers.

    Each segment is a short video that starts with a key frame. Joining them copies their packets.
    """

    segment_frames = 60
    codec: ClassVar[str]
    options: ClassVar[dict[str, str]]
    muxing: ClassVar[dict[str, str]] = {}
    reordering = 0
    """How many frames ahead of its time a frame may have to be decoded."""
    opaque_format = "yuv420p"
    alpha_format: ClassVar[str]

    def write_segment(self, file: Path, frames: Iterable[np.ndarray]) -> None:
        with self._writing(file, {}) as container:
            stream = container.add_stream(self.codec, rate=self.footage.fps, options=self.options)
            assert isinstance(stream, VideoStream)
            context = stream.codec_context
            context.width, context.height = self._coded_size()
            context.pix_fmt = self.alpha_format if self.footage.transparent else self.opaque_format
            context.colorspace = context.color_primaries = _BT709
            context.color_trc, context.color_range = _SRGB_TRANSFER, _VIDEO_RANGE
            context.thread_count = min(self.footage.threads, _MAX_THREADS)
            context.thread_type = "AUTO"
            converter = VideoReformatter()
            for n, pixels in enumerate(frames):
                frame = self._converted(pixels, converter, context.pix_fmt)
                frame.pts = n
                container.mux(stream.encode(frame))
            container.mux(stream.encode())

    def join(self, segments: Iterable[Path], file: Path) -> None:
        with self._writing(file, self.muxing) as container:
            footage, sound = self.footage, None
            for n, segment in enumerate(segments):
                with av.open(f"file:{segment}") as source:
                    if not n:
                        stream = container.add_stream_from_template(
                            source.streams.video[0], opaque=True
                        )
                        stream.time_base = 1 / self.footage.fps
                        self._label(stream)
                    if footage.sound and not sound:
                        seconds = footage.count / footage.fps
                        sound = SoundWriter(container, self.sound_codec, footage.sound, seconds)
                    if sound:
                        sound.write_until((n + 1) * self.segment_frames / footage.fps)
                    for packet in self._retimed(source, n * self.segment_frames):
                        packet.stream = stream
                        container.mux(packet)
            if sound:
                sound.finish()

    def _coded_size(self) -> tuple[int, int]:
        return self.footage.size

    def _label(self, stream: VideoStream) -> None:
        """Restores what copying a stream loses."""

    def _converted(
        self, pixels: np.ndarray, converter: VideoReformatter, pixel_format: str
    ) -> av.VideoFrame:
        (width, height), (rows, columns) = self._coded_size(), pixels.shape[:2]
        if (width, height) != (columns, rows):
            pixels = np.pad(pixels, ((0, height - rows), (0, width - columns), (0, 0)), "edge")
        frame = av.VideoFrame.from_numpy_buffer(pixels, format="rgba")
        # Tags alone would label BT.601 numbers as BT.709, and ProRes takes its tags from frames.
        frame = converter.reformat(
            frame, format=pixel_format, dst_colorspace=Colorspace.ITU709, dst_color_range="MPEG"
        )
        frame.color_primaries, frame.color_trc = _BT709, _SRGB_TRANSFER
        return frame

    def _retimed(self, segment: InputContainer, first: int) -> Iterator[av.Packet]:
        """A segment's packets, timed in whole frames, since WebM rounds times to milliseconds."""
        fps = self.footage.fps
        for n, packet in enumerate(packet for packet in segment.demux() if packet.size):
            assert packet.pts is not None and packet.time_base is not None
            packet.pts = first + round(packet.pts * packet.time_base * fps)
            packet.dts = first + n - self.reordering
            packet.duration, packet.time_base = 1, 1 / fps
            yield packet

    @contextmanager
    def _writing(self, file: Path, options: dict[str, str]) -> Iterator[OutputContainer]:
        # Without "file:", FFmpeg would take whatever stands before a colon for a protocol.
        container = av.open(f"file:{file}", "w", self.segment_suffix[1:], options=options)
        try:
            yield container
        except BaseException:
            with suppress(av.FFmpegError):
                container.close()
            raise
        container.close()


class Mp4Writer(_VideoWriter):
    """A writer of H.264 in MP4."""

    segment_suffix = ".mp4"
    codec, sound_codec = "libx264", "aac"
    options: ClassVar = {
        # As faithful as "medium" at 19, in two fifths of the time, for a file a quarter larger.
        "preset": "veryfast",
        "crf": "17",
        "aq-mode": "3",  # Spends bits on dark gradients, such as a glow, which otherwise band.
        "x264-params": "cpu-independent=1",  # The same frames give the same file.
    }
    muxing: ClassVar = {"movflags": "+faststart"}
    reordering = 2

    def check(self) -> None:
        if self.footage.transparent:
            raise EffectError(
                "MP4 has no alpha. Use .webm, .mov, .webp, .apng, .gif, .png or .exr.",
                "transparent",
            )

    def _coded_size(self) -> tuple[int, int]:
        """4:2:0 H.264 has even sides only, so the last row or column may be repeated."""
        width, height = self.footage.size
        return width + width % 2, height + height % 2


class WebmWriter(_VideoWriter):
    """A writer of VP9 in WebM."""

    segment_suffix = ".webm"
    codec, sound_codec = "libvpx-vp9", "libopus"
    options: ClassVar = {"crf": "20", "b": "0", "cpu-used": "4", "row-mt": "1", "auto-alt-ref": "0"}
    alpha_format = "yuva420p"

    def _label(self, stream: VideoStream) -> None:
        if self.footage.transparent:
            stream.metadata["alpha_mode"] = "1"


class ProresWriter(_VideoWriter):
    """A writer of ProRes 4444 in QuickTime."""

    segment_suffix = ".mov"
    codec, sound_codec = "prores_ks", "pcm_s24le"
    # A fixed quantiser skips a search that takes most of the encoder's time.
    options: ClassVar = {"profile": "4444", "flags": "+qscale", "global_quality": "472"}
    opaque_format = "yuv444p10le"
    alpha_format = "yuva444p10le"

    def _label(self, stream: VideoStream) -> None:
        stream.codec_context.codec_tag = "ap4h"
