"""The effect's sound as a file that the page can seek in."""

import tempfile
import threading
from pathlib import Path

from motes.assets.cache import stamp
from motes.formats.pictures.soundtrack import as_mp3

MAX_SECONDS = 600


class SoundFiles:
    """A temporary folder with the sounds that have been asked for."""

    def __init__(self) -> None:
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._lock = threading.Lock()

    def mp3_of(self, file: Path, seconds: float) -> Path:
        with self._lock:
            self._folder = self._folder or tempfile.TemporaryDirectory(
                prefix="motes-", ignore_cleanup_errors=True
            )
            path = Path(self._folder.name, f"{hash((stamp(file), seconds)):x}.mp3")
            if not path.exists():
                path.write_bytes(as_mp3(file, min(seconds, MAX_SECONDS)))
            return path

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()
