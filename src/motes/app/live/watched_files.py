"""Notices when files change on disk."""

from collections.abc import Iterable
from pathlib import Path

from motes.assets.cache import stamp


class WatchedFiles:
    """A set of files that are polled for changes. They need not exist yet."""

    def __init__(self, files: Iterable[Path] = ()) -> None:
        self._stamps = {file: stamp(file) for file in files}

    def watch(self, files: Iterable[Path]) -> None:
        """Goes on with other files. A change to one that stays is not forgotten."""
        known = self._stamps
        self._stamps = {file: known[file] if file in known else stamp(file) for file in files}

    def changed(self) -> list[Path]:
        """The files that changed or appeared. Removal is ignored: many editors save that way."""
        before = self._stamps
        self._stamps = {file: stamp(file) or before[file] for file in before}
        return [file for file in before if self._stamps[file] != before[file]]
