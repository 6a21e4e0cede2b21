"""Packs an effect with its files, for a machine that shares no disk with this one."""

import io
import os
import pickle
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Generic, TypeVar

from motes.base.files import read_bytes
from motes.base.numbered import frames_named
from motes.model.input_files import with_companions

T = TypeVar("T")

MAX_FILE_BYTES = 1 << 30


@dataclass(frozen=True)
class Bundle(Generic[T]):
    """A pickled value, with the contents of the files that it names."""

    pickled: bytes
    files: dict[str, bytes]
    """By their names under the folder that they will be unpacked in."""

    def unpack(self, folder: Path) -> T:
        """The value, with every path in it pointing to a copy of its file under `folder`."""
        for name, data in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)

        class Unpickler(pickle.Unpickler):
            """An unpickler that points paths to the copies."""

            def persistent_load(self, name: str) -> Path:
                return folder / name

        return Unpickler(io.BytesIO(self.pickled)).load()


def pack(value: T, paths: list[Path]) -> Bundle[T]:
    """Pickles the value, functions included, together with the files at `paths`."""
    import cloudpickle

    files, names = {}, {}
    for n, path in enumerate(paths):
        group = list(dict.fromkeys([path, *with_companions(path)]))
        root = os.path.commonpath([file.parent for file in group])
        places = [PurePath(str(n), file.relative_to(root)).as_posix() for file in group]
        names[path] = places[0]
        for place, file in zip(places, group, strict=True):
            if not frames_named(file):
                files[place] = read_bytes(file, MAX_FILE_BYTES)

    class Pickler(cloudpickle.Pickler):
        """A pickler that replaces paths by their names in the bundle."""

        def persistent_id(self, part: object) -> str | None:
            return names.get(part) if isinstance(part, Path) else None

    Pickler(stream := io.BytesIO()).dump(value)
    return Bundle(stream.getvalue(), files)
