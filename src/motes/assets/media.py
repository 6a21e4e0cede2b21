"""Opens the videos and sound files that users name, through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition, Stream
from av.video.stream import VideoStream

from motes.base.errors import EffectError

# FFmpeg knows more formats, but some are playlists, which would read other files and addresses.
_FORMATS = (
    *("mov", "matroska", "avi", "mpegts", "mpeg", "mxf", "flv", "asf", "ogg", "gif", "apng"),
    *("yuv4mpegpipe", "wav", "w64", "aiff", "caf", "mp3", "flac", "aac"),
)


def open_media(path: Path) -> InputContainer:
    if not path.is_file():
        raise EffectError("is a folder, not a file" if path.is_dir() else "no such file", file=path)
    if not path.stat().st_size:
        raise EffectError("is empty", file=path)
    options = {"format_whitelist": ",".join(_FORMATS), "protocol_whitelist": "file"}
    with damage_is_refused(path, "is cut off, damaged, or not a video or sound file"):
        # Without "file:", FFmpeg would take whatever stands before a colon for a protocol.
        return av.open(f"file:{path}", container_options=options, metadata_errors="replace")


@contextmanager
def damage_is_refused(path: Path, problem: str = "is cut off or damaged") -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise EffectError(f"{problem} ({error.strerror})", file=path) from None


def moving_pictures(container: InputContainer) -> VideoStream | None:
    """The first video stream that is not a song's cover."""
    streams = (x for x in container.streams.video if not x.disposition & Disposition.attached_pic)
    return next(streams, None)


def start_of(stream: Stream) -> float:
    """In seconds. Files need not begin at 0."""
    return float((stream.start_time or 0) * (stream.time_base or 0))
