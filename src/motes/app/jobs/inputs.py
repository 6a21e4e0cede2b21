"""The files that a job reads, and so must not write."""

import os
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from motes.base.errors import EffectError
from motes.model.effect import Effect
from motes.model.input_files import InputFiles, assets_of


def inputs_of(*effects: Effect) -> InputFiles:
    """The effects' own files, and every file that they name."""
    files = assets_of(*effects)
    for origin, is_imported in {(effect.origin, effect.is_imported) for effect in effects}:
        if origin:
            files += designer_files(origin) if is_imported else [origin]
    return InputFiles(files)


def designer_files(path: Path) -> list[Path]:
    """A Particle Designer file, its texture, and the place where it looks for that texture.

    cocos2d prefers a picture there to the embedded one, so an output must not appear there either.
    """
    from motes.formats.designer.settings import Settings
    from motes.formats.designer.texture import texture_of

    files = [path]
    with suppress(EffectError):  # Whoever imports the file reports its faults.
        settings = Settings(path)
        if name := PureWindowsPath(os.fsdecode(settings.text("textureFileName")).strip()).name:
            files.append(path.parent / name)
        if texture := texture_of(settings).file:
            files.append(texture)
    return files
