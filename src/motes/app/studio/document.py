"""The text being edited, its undo history, and whether it differs from the file on disk."""

import os
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from motes.app.studio.folder import Folder
from motes.base import limits
from motes.base.errors import EffectError
from motes.base.files import atomic_path, read_text
from motes.model import gallery

MAX_UNDO_STEPS = 500
_MAX_UNDO_CHARACTERS = 64 << 20

Rewrite = Callable[[str], str]


class NeedsConsent(Exception):
    """The error when a request would destroy something, so that the user is asked first."""

    def __init__(self, question: str, answer: str = "Overwrite") -> None:
        super().__init__(question)
        self.answer = answer


class _Version(NamedTuple):
    """A text in the undo history, and how often the file had moved when it was current."""

    text: str
    moves: int


class Document:
    """An effect's text. Lines end in "\\n" here, and are saved as the file had them."""

    def __init__(
        self, text: str, name: str, path: Path | None = None, lender: Path = gallery.FOLDER
    ) -> None:
        self.name = name
        self.path = path
        self.lender = lender
        """The fallback folder for the effect's files, such as the gallery's, until it is saved."""
        self.text = _with_plain_line_ends(text)
        self.base = text
        """What was last read or written, exactly."""
        self.changed_on_disk = self.is_removed = False
        self._undo: deque[_Version] = deque(maxlen=MAX_UNDO_STEPS)
        self._redo: list[_Version] = []
        self._moves: list[Rewrite] = []
        self._gesture: str | None = None

    @classmethod
    def open(cls, path: Path) -> "Document":
        return cls(_read(path), path.name, path)

    def name_in(self, folder: Folder) -> str:
        return folder.name_of(self.path) if self.path else self.name

    @property
    def is_edited(self) -> bool:
        return self.text != _with_plain_line_ends(self.base)

    @property
    def has_unsaved_work(self) -> bool:
        return self.is_edited or self.is_removed

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo)

    def change(self, text: str, gesture: str | None = None) -> None:
        """Changes in a row with the same `gesture`, such as one drag, are undone together."""
        if len(text.encode()) > limits.EFFECT_FILE_BYTES:
            limit = limits.EFFECT_FILE_BYTES >> 20
            raise EffectError(f"the text is longer than the limit of {limit} MB")
        if text == self.text:
            return
        if gesture is None or gesture != self._gesture:
            self._undo.append(self._version)
            while sum(len(version.text) for version in self._undo) > _MAX_UNDO_CHARACTERS:
                self._undo.popleft()
        self._redo.clear()
        self.text, self._gesture = text, gesture

    def undo(self) -> None:
        if self._undo:
            self._redo.append(self._version)
            self._go_to(self._undo.pop())

    def redo(self) -> None:
        if self._redo:
            self._undo.append(self._version)
            self._go_to(self._redo.pop())

    def follow_disk(self) -> None:
        """Takes up another editor's change, or only notes it if there are edits here too."""
        on_disk = self._on_disk()
        self.is_removed = self.path is not None and not os.path.lexists(self.path)
        self.changed_on_disk = on_disk not in (None, self.base)
        if self.changed_on_disk and not self.is_edited:
            self.revert()

    def revert(self) -> None:
        """Goes back to what is on disk. This can be undone."""
        if self.path is not None:
            self.base = _read(self.path)
        self.change(_with_plain_line_ends(self.base))
        self.changed_on_disk = False

    def save(
        self, path: Path, overwrite: bool = False, prepare: Rewrite = str, move: Rewrite = str
    ) -> None:
        """Writes the text, as `prepare` and then `move` rewrite it. Undo repeats `move`."""
        if not overwrite and path.exists():
            if path != self.path:
                raise NeedsConsent(f"{path.name} already exists.")
            if self._on_disk() != self.base:
                raise NeedsConsent(f"{path.name} was changed on disk since it was read.")
        with atomic_path(path) as temporary:
            text = move(prepare(self.text))
            written = text.replace("\n", "\r\n") if "\r\n" in self.base else text
            temporary.write_bytes(written.encode())
        self._moves += [move] * (path != self.path)
        self.name, self.path, self.text, self.base = path.name, path, text, written
        self.changed_on_disk, self.is_removed, self._gesture = False, False, None

    @property
    def _version(self) -> _Version:
        return _Version(self.text, len(self._moves))

    def _go_to(self, version: _Version) -> None:
        self.text, self._gesture = version.text, None
        for move in self._moves[version.moves :]:
            self.text = move(self.text)

    def _on_disk(self) -> str | None:
        try:
            return None if self.path is None else _read(self.path)
        except EffectError:  # Many editors remove a file for a moment while they save it.
            return None


def _read(path: Path) -> str:
    if path.resolve() != path:
        raise EffectError("has become a link to another file", file=path)
    return read_text(path, limits.EFFECT_FILE_BYTES)


def _with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n")
