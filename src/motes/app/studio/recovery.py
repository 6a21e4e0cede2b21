"""Recovery copies: unsaved edits, kept on disk so that they outlive the studio's process."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from motes.app.studio.document import Document
from motes.app.studio.folder import Folder
from motes.backend import code_cache
from motes.base.errors import EffectError
from motes.base.files import atomic_path
from motes.formats.designer import texture_folder
from motes.model import gallery


def recovery_home(folder: Folder) -> Path:
    cache = code_cache.folder()
    return cache / "recovery" if cache else folder.root / ".motes-recovery"


class Recovery:
    """This studio's recovery copy, and those that earlier ones left of effects in its folder.

    A studio holds a lock beside its copy while it runs, so that no other offers that copy.
    """

    def __init__(self, folder: Folder) -> None:
        self._folder, self._home = folder, recovery_home(folder)
        self._file = self._home / f"{os.urandom(8).hex()}.json"
        self._lock = _lock_of(self._file)
        self._kept: object = None
        self.error = ""
        """Why the copy could not be written, if it could not."""
        self.offers = [
            offer for file in sorted(self._home.glob("[!.]*.json")) if (offer := self._offer(file))
        ]

    def follow(self, document: Document) -> None:
        """Makes the copy hold the document's unsaved work, or removes it if there is none."""
        state = document.has_unsaved_work and {
            "file": str(self._folder.root / document.name_in(self._folder)),
            "hasFile": document.path is not None,
            "isImported": document.lender != gallery.FOLDER,
            "base": document.base,
            "text": document.text,
        }
        if state != self._kept:
            self._kept, self.error = state, ""
            try:
                self._write(state) if state else self._file.unlink(missing_ok=True)
            except (EffectError, OSError) as error:
                self.error = f"No recovery copy is kept, so save often: {error}"

    def recovered(self, key: str) -> Document:
        try:
            saved = json.loads(self._offered(key).read_bytes())
        except (OSError, ValueError):
            raise EffectError("Another studio has taken those edits since.") from None
        file = self._folder.locate_effect(saved["file"])
        path = file if saved["hasFile"] else None
        lender = texture_folder() if saved["isImported"] else gallery.FOLDER
        document = Document(saved["base"], self._folder.name_of(file), path, lender)
        document.change(saved["text"])
        document.follow_disk()
        return document

    def discard(self, key: str) -> None:
        self._offered(key).unlink(missing_ok=True)
        self.offers = [offer for offer in self.offers if offer["key"] != key]

    def close(self) -> None:
        _release(self._lock)

    def _write(self, state: object) -> None:
        if not self._lock.is_locked:
            self._home.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._home.mkdir(mode=0o700, exist_ok=True)
            self._lock.acquire()
        with atomic_path(self._file) as temporary:
            temporary.write_text(json.dumps(state))

    def _offered(self, key: str) -> Path:
        if not any(offer["key"] == key for offer in self.offers):
            raise EffectError("Those edits are no longer kept.")
        return self._home / f"{key}.json"

    def _offer(self, file: Path) -> dict[str, str] | None:
        with suppress(OSError, ValueError, KeyError, TypeError, Timeout):
            name = self._folder.name_of(Path(json.loads(file.read_bytes())["file"]))
            lock = _lock_of(file)
            lock.acquire()
            _release(lock)
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(file.stat().st_mtime))
            return {"key": file.stem, "name": name, "when": when}
        return None


def _lock_of(file: Path) -> FileLock:
    return FileLock(file.with_suffix(".lock"), blocking=False, thread_local=False)


def _release(lock: FileLock) -> None:
    lock.release()
    with suppress(OSError):
        os.unlink(lock.lock_file)
