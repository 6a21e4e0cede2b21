"""The names of numbered sequences of files, such as `frames/####.png`."""

import os
import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Numbered:
    """A pattern of file names: `before`, a frame number of at least `digits` digits, `after`."""

    folder: Path
    before: str
    digits: int
    after: str

    def path_of(self, frame: int) -> Path:
        return self.folder / f"{self.before}{frame:0{self.digits}d}{self.after}"

    def existing(self, count: int) -> list[int]:
        """The frames below `count` that have a file, in any letter case."""
        return [number for number in self.files() if number < count]

    def files(self) -> dict[int, Path]:
        """The files that exist, by their frame numbers and in that order."""
        pattern = rf"{re.escape(self.before)}([0-9]+){re.escape(self.after)}"
        found = (re.fullmatch(pattern, name, re.IGNORECASE) for name in names_in(self.folder))
        return dict(sorted((int(match[1]), self.folder / match[0]) for match in found if match))


def frames_named(path: Path) -> dict[int, Path]:
    """The files of the sequence that a path stands for, unless it is a file's own name."""
    sequence = numbered(path)
    return sequence.files() if sequence and not os.path.isfile(path) else {}


def names_in(folder: Path) -> list[str]:
    """The names in a folder, or none if there is no such folder yet."""
    try:
        return os.listdir(os.path.realpath(folder))
    except OSError:
        return []


def numbered(path: Path) -> Numbered | None:
    """The sequence that the last run of `#` in the file's name stands for, if there is one."""
    match = re.fullmatch(r"(.*?)(#+)([^#]*)", path.name, re.DOTALL)
    return Numbered(path.parent, match[1], len(match[2]), match[3]) if match else None
