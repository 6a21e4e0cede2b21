"""Takes in the files that are dropped on the page."""

import asyncio
import re
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from motes.app.studio.folder import EFFECT_SUFFIXES, copy_to_free_name
from motes.assets import images, meshes
from motes.base.errors import EffectError

MAX_BYTES = 256 << 20
_MAX_NAME_BYTES = 200
_WINDOWS_DEVICE = re.compile(
    r"(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[0-9¹²³]) *\.", re.IGNORECASE
)

KINDS = {
    "image": images.SUFFIXES,
    "atlas": (".json",),
    "svg": (".svg",),
    "mesh": meshes.SUFFIXES,
    "font": (".ttf", ".otf"),
    "sound": (".wav", ".mp3", ".ogg", ".opus", ".flac", ".m4a", ".aac", ".aif", ".aiff"),
    "video": (".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi"),
    "field": (".npy", ".fga"),
    "effect": EFFECT_SUFFIXES,
    "companion": (".bin", ".mtl"),
}
"""The suffixes of each kind of file that the studio lists and takes."""


def kind_of(path: Path) -> str | None:
    return next((kind for kind, ends in KINDS.items() if path.suffix.lower() in ends), None)


def checked_name(name: str) -> str:
    """A name that is one visible file's on every system. Any folder in front of it is dropped."""
    plain = re.sub(r'[<>:"|?*#]', "_", name.replace("\\", "/").rpartition("/")[2]).strip(" .")
    plain = "".join(letter if letter.isprintable() else "_" for letter in plain)
    if kind_of(Path(plain)) is None:
        raise EffectError(
            f'"{plain[:80]}" is not a kind of file that an effect can use. '
            "Drop an image, an SVG, a mesh, a font, a sound, a video or an effect."
        )
    if len(plain.encode()) > _MAX_NAME_BYTES:
        raise EffectError(f'the name "{plain[:40]}..." is too long. Rename the file.')
    return f"_{plain}" if _WINDOWS_DEVICE.match(plain) else plain


class UploadReceiver:
    """Copies uploads into the studio's folder, one at a time, so that no two take one name."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()

    async def receive(
        self, name: str, stated_bytes: int, chunks: AsyncIterator[bytes], folder: Path
    ) -> Path:
        name, size = checked_name(name), 0
        _refuse_large(name, stated_bytes)
        with tempfile.TemporaryDirectory(prefix="motes-") as scratch:
            received = Path(scratch, "upload")
            with open(received, "wb") as file:
                async for chunk in chunks:
                    _refuse_large(name, size := size + len(chunk))
                    file.write(chunk)
            if not size:
                raise EffectError("is empty", file=name)
            async with self._lock:
                return await asyncio.to_thread(copy_to_free_name, received, folder / name)


def _refuse_large(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise EffectError(
            f"is larger than the limit of {MAX_BYTES >> 20} MB. Copy it into the folder yourself.",
            file=name,
        )
