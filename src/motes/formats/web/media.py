"""An effect's sound and plate, as data URLs for a page."""

import tempfile
from base64 import b64encode
from fractions import Fraction
from io import BytesIO
from pathlib import Path

from PIL import Image

from motes.base.errors import EffectError, blame
from motes.compiler.variables import soundtrack_of
from motes.formats.pictures.soundtrack import as_mp3
from motes.formats.pictures.writer import Footage
from motes.formats.sizes import shrunk_to_fit
from motes.model.effect import Effect

MAX_SECONDS = 600
_FPS, _SIDE = 30, 1280


def media_of(effect: Effect) -> dict[str, str]:
    """The "sound" and the "plate", if the effect has them. Each lasts for its duration."""
    media, sound, plate = {}, soundtrack_of(effect), effect.film.plate
    if (sound or plate) and effect.duration > MAX_SECONDS:
        message = f"is above the limit of {MAX_SECONDS} s for a page that holds sound or a plate."
        raise EffectError(message, "duration")
    if sound:
        with blame("audio" if effect.audio else "film.plate"):
            media["sound"] = data_url("audio/mpeg", as_mp3(sound, effect.duration))
    if plate:
        with blame("film.plate"):
            media["plate"] = _plate_url(plate, effect.duration)
    return media


def _plate_url(file: Path, seconds: float) -> str:
    from motes.assets.plates import is_video, open_plate
    from motes.formats.pictures.video import Mp4Writer

    plate = open_plate(file)
    size = shrunk_to_fit(plate.size, (_SIDE, _SIDE))
    if file.is_file() and not is_video(file):
        still = Image.fromarray(plate.picture(0, _FPS, size)).convert("RGB")
        still.save(data := BytesIO(), "WEBP", quality=90)
        return data_url("image/webp", data.getvalue())
    frames = range(round(seconds * _FPS) + 1)
    writer = Mp4Writer(Footage(size, Fraction(_FPS), len(frames)))
    with tempfile.TemporaryDirectory(prefix="motes-") as folder:
        video = Path(folder, "plate.mp4")
        writer.write_segment(video, (plate.picture(n / _FPS, _FPS, size) for n in frames))
        return data_url("video/mp4", video.read_bytes())


def data_url(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{b64encode(data).decode()}"
