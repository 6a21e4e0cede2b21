"""The files that an effect is read from, which no output may replace."""

import os
import shutil
import zipfile
from collections.abc import Hashable, Iterable
from pathlib import Path

from motes.assets.atlas import atlas_images
from motes.base.errors import EffectError
from motes.base.files import FilePath, atomic_path
from motes.base.numbered import frames_named
from motes.model.description import Description, unbound, walk
from motes.model.loadable import Loadable


class ReplacesInputError(EffectError):
    """An output would replace a file that is read."""


class InputFiles:
    """A set of files that knows each one under any name: a link, a hard link or another case."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._files = {_identity(file): file for file in files}

    def refuse(self, outputs: Iterable[FilePath]) -> None:
        """Raises if any of the outputs is one of these files."""
        for output in outputs if self._files else ():
            if file := self._files.get(_identity(output)):
                alias = "" if file.name == Path(output).name else f' (as "{file.name}")'
                raise ReplacesInputError(
                    f"is a file that the effect reads{alias}, so it was left as it is. "
                    "Give the output another name.",
                    file=output,
                )


def files_of(description: Description) -> list[Path]:
    """The files that an effect, or a part of one, names."""
    values = (value for _, value in walk(unbound(description)))
    return list(dict.fromkeys(value for value in values if isinstance(value, Path)))


def companions_of(path: Path) -> list[Path]:
    """The files that a mesh or an atlas refers to, even missing ones, or a sequence's frames."""
    from motes.assets.meshes import buffer_files, paint_files

    return [
        *buffer_files(path),
        *paint_files(path),
        *atlas_images(path),
        *frames_named(path).values(),
    ]


def with_companions(path: Path) -> list[Path]:
    """The file and its companions, if they exist. Whoever reads them reports what is missing."""
    if not os.path.isfile(path):
        return [*frames_named(path).values()]
    others = (Path(os.path.abspath(file)) for file in companions_of(path))
    return [path, *filter(os.path.isfile, others)]


def assets_of(*descriptions: Description) -> list[Path]:
    """The files that descriptions name, even missing ones, and the files that those name."""
    named = [file for description in descriptions for file in files_of(description)]
    return [
        *named,
        *(other for file in named for other in with_companions(file)),
    ]


def copy_borrowed(effect: Description, lender: Path, folder: Path) -> list[Path]:
    """Copies an effect's files from `lender` to the same places in `folder`. None is replaced."""
    written = []
    for file in assets_of(effect):
        if file.is_relative_to(lender):
            copy = folder / file.relative_to(lender)
            if not os.path.lexists(copy):
                with atomic_path(copy) as temporary:
                    shutil.copyfile(file, temporary)
                written.append(copy)
    return written


def check_effect_path(effect: Loadable, path: FilePath) -> None:
    """An effect may be saved over the TOML that it came from, but over no other file of its own."""
    files, origin = assets_of(effect), effect.origin
    if origin and (effect.is_imported or _is_checkpoint(origin)):
        files.append(origin)
    InputFiles(files).refuse([path])


def check_checkpoint_path(effect: Loadable, shapes: Iterable[Description], path: FilePath) -> None:
    """A checkpoint may be saved over the one that it came from, but over no other input.

    `shapes` are those of the running simulation, which may differ from the effect's.
    """
    files, origin = assets_of(effect, *shapes), effect.origin
    if origin and not _is_checkpoint(origin):
        files.append(origin)
    InputFiles(files).refuse([path])


def _is_checkpoint(file: Path) -> bool:
    """A checkpoint may have any name, and is the only source of an effect that is an archive."""
    return zipfile.is_zipfile(file)


def _identity(path: FilePath) -> Hashable:
    """A value that is equal for all the names of one file."""
    try:
        real = os.path.realpath(path)  # This also passes through "folder-to-be-made/..".
    except (OSError, ValueError):
        return os.fspath(path)  # Whoever opens the file says what is wrong with its name.
    try:
        status = os.stat(real)
    except (OSError, ValueError):
        return real.casefold()  # Until a file exists, nothing says whether case will matter.
    # Some network drives give every file the number 0.
    return (status.st_dev, status.st_ino) if status.st_ino else real.casefold()
