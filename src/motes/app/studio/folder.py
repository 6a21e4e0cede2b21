"""The one folder that the studio may read and write."""

import filecmp
import os
import shutil
import time
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from motes.base.errors import EffectError
from motes.base.files import FilePath, atomic_path, counted_names
from motes.formats.loading import DESIGNER_SUFFIXES
from motes.model.input_files import companions_of

EFFECT_SUFFIXES = (".toml", *DESIGNER_SUFFIXES)
MAX_LISTED = 200
_SEARCH_SECONDS = 1.0
_NOT_EFFECTS = {"pyproject.toml", "cargo.toml", "ruff.toml", "uv.toml", "pixi.toml", "info.plist"}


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

    def locate_openable(self, name: str) -> Path:
        path = self.locate(name)
        return path if path.suffix.lower() in DESIGNER_SUFFIXES else self.locate_effect(name)

    def checked_companions(self, file: Path) -> list[Path]:
        """The files that a mesh or an atlas names in turn. Any outside the folder is refused."""
        companions = companions_of(file)
        for companion in companions:
            self.locate(companion)
        return companions

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def listing(
        self, suffixes: Collection[str], under: str = "", search: str = ""
    ) -> dict[str, object]:
        """The folders in one folder, and the files in and below it, nearest first.

        Hidden ones are left out. `isCut` says that there may be more, which a search or a
        deeper folder will show.
        """
        start, deadline = self.locate(under), time.monotonic() + _SEARCH_SECONDS
        folders: list[str] = []
        files: list[str] = []
        waiting = deque([start])
        while waiting and len(files) <= MAX_LISTED and time.monotonic() < deadline:
            parent = waiting.popleft()
            for entry in _entries(parent):
                name, is_folder = self.name_of(Path(entry)), entry.is_dir(follow_symlinks=False)
                waiting += [Path(entry)] * is_folder
                if search.casefold() in name.casefold():
                    folders += [name] * (is_folder and parent == start)
                    files += [name] * (not is_folder and _has_suffix(entry.name, suffixes))
        # A name that is part of hundreds of others is still found, as it is the shortest.
        files.sort(key=len if search else lambda _: 0)
        is_cut = bool(waiting) or max(len(files), len(folders)) > MAX_LISTED
        return {"folders": folders[:MAX_LISTED], "files": files[:MAX_LISTED], "isCut": is_cut}


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        shown = (x for x in entries if not x.name.startswith(".") and x.name.isprintable())
        return sorted(shown, key=lambda entry: entry.name.casefold())
    return []


def _has_suffix(name: str, suffixes: Collection[str]) -> bool:
    return os.path.splitext(name)[1].lower() in suffixes and name.lower() not in _NOT_EFFECTS


def copy_to_free_name(source: Path, wish: Path) -> Path:
    """Copies a file to `wish`, or to `wish-2` and so on. An equal file there is used as it is."""
    for path in counted_names(wish):
        if path.is_file() and not path.is_symlink() and filecmp.cmp(source, path, shallow=False):
            break
        if not os.path.lexists(path):
            with atomic_path(path) as temporary:
                shutil.copyfile(source, temporary)
            break
    return path
