"""The one folder that the studio may read and write."""

import os
from itertools import islice
from pathlib import Path

from motes.base.errors import EffectError
from motes.base.files import FilePath

_MAX_LISTED = 200
_MAX_FOLDERS_SEARCHED = 200
_NOT_EFFECTS = {"pyproject.toml", "cargo.toml", "ruff.toml", "uv.toml", "pixi.toml"}


class Folder:
    """The folder that the studio is confined to."""

    def __init__(self, root: FilePath) -> None:
        self.root = Path(root).resolve()

    def locate(self, name: FilePath) -> Path:
        """The real path of a file inside the folder. Links that lead out of it are refused."""
        try:
            path = (self.root / os.fspath(name).replace("\\", "/")).resolve()
            if path.is_relative_to(self.root):
                path.exists()  # Raises for a name that is too long.
                return path
        except (OSError, RuntimeError, ValueError):
            raise EffectError(f"{str(name)[:80]!r} is not a usable file name") from None
        raise EffectError(
            f"{name} is outside {self.root}, the folder that the studio was started for. "
            "Use a file inside it, or start the studio in a folder that holds both."
        )

    def locate_effect(self, name: str) -> Path:
        path = self.locate(name)
        if path.suffix.lower() != ".toml":
            raise EffectError(f'"{name}" is not an effect file. End its name with ".toml".')
        return path

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def effect_files(self) -> list[str]:
        """The TOML files in the folder and in those near it, leaving out hidden ones."""
        found = []
        for parent, folders, files in islice(os.walk(self.root), _MAX_FOLDERS_SEARCHED):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            found += [Path(parent, name) for name in sorted(files) if _looks_like_effect(name)]
        return [self.name_of(path) for path in found[:_MAX_LISTED]]


def _looks_like_effect(name: str) -> bool:
    name = name.lower()
    return name.endswith(".toml") and not name.startswith(".") and name not in _NOT_EFFECTS
