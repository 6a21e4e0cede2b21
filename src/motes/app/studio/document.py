"""The text being edited, its undo history, and whether it differs from the file on disk."""

from collections import deque
from pathlib import Path

from motes.base import limits
from motes.base.errors import EffectError
from motes.base.files import atomic_path, read_text

MAX_UNDO_STEPS = 500
_MAX_UNDO_CHARACTERS = 64 << 20


class WouldOverwrite(Exception):
    """The error when a request would destroy unseen or unsaved work, so the user is asked first."""


class Document:
    """An effect's text. Lines end in "\\n" here, and are saved as the file had them."""

    def __init__(self, text: str, name: str, path: Path | None = None) -> None:
        self.name = name
        self.path = path
        self.text = _with_plain_line_ends(text)
        self.changed_on_disk = False
        self._base = text  # What was last read or written, exactly.
        self._undo: deque[str] = deque(maxlen=MAX_UNDO_STEPS)
        self._redo: list[str] = []
        self._gesture: str | None = None

    @classmethod
    def open(cls, path: Path) -> "Document":
        return cls(_read(path), path.name, path)

    @property
    def is_edited(self) -> bool:
        return self.text != _with_plain_line_ends(self._base)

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
            self._undo.append(self.text)
            while sum(map(len, self._undo)) > _MAX_UNDO_CHARACTERS:
                self._undo.popleft()
        self._redo.clear()
        self.text, self._gesture = text, gesture

    def undo(self) -> None:
        if self._undo:
            self._redo.append(self.text)
            self.text, self._gesture = self._undo.pop(), None

    def redo(self) -> None:
        if self._redo:
            self._undo.append(self.text)
            self.text, self._gesture = self._redo.pop(), None

    def follow_disk(self) -> None:
        """Takes up another editor's change, or only notes it if there are edits here too."""
        on_disk = self._on_disk()
        self.changed_on_disk = on_disk not in (None, self._base)
        if self.changed_on_disk and not self.is_edited:
            self.revert()

    def revert(self) -> None:
        """Goes back to what is on disk. This can be undone."""
        if self.path is not None:
            self._base = _read(self.path)
        self.change(_with_plain_line_ends(self._base))
        self.changed_on_disk = False

    def save(self, path: Path, overwrite: bool = False) -> None:
        if not overwrite and path.exists():
            if path != self.path:
                raise WouldOverwrite(f"{path.name} already exists.")
            if self._on_disk() != self._base:
                raise WouldOverwrite(f"{path.name} was changed on disk since it was read.")
        text = self.text.replace("\n", "\r\n") if "\r\n" in self._base else self.text
        with atomic_path(path) as temporary:
            temporary.write_bytes(text.encode())
        self.name, self.path, self._base = path.name, path, text
        self.changed_on_disk, self._gesture = False, None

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
