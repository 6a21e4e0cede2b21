"""The names of a numbered sequence of files, such as `frames/####.png`."""

import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Numbered:
    folder: Path
    before: str
    digits: int
    after: str

    def path_of(self, frame: int) -> Path:
        return self.folder / f"{self.before}{frame:0{self.digits}d}{self.after}"


def numbered(path: Path) -> Numbered | None:
    """The sequence that the last run of `#` in the file's name stands for, if there is one."""
    match = re.fullmatch(r"(.*?)(#+)([^#]*)", path.name, re.DOTALL)
    return Numbered(path.parent, match[1], len(match[2]), match[3]) if match else None
