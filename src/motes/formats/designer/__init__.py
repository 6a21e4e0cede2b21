"""Imports Particle Designer effects: Starling's `.pex` and cocos2d's `.plist`."""

import hashlib
import os
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from motes.backend import code_cache
from motes.base.errors import EffectError, EffectWarning
from motes.base.files import FilePath, atomic_path, counted_names
from motes.formats.designer.settings import Settings
from motes.formats.designer.texture import DesignerTexture, texture_of
from motes.formats.designer.translation import Translation
from motes.model.effect import Effect
from motes.model.effect_file import effect_text
from motes.model.source import Source


def read_designer(path: FilePath, y_up: bool | None = None) -> Effect:
    """Reads an effect, and caches an embedded texture. `y_up` overrides the file's y axis."""
    return _read(Settings(Path(path)), y_up)[0]


def designer_text(path: Path) -> tuple[str, Path]:
    """The effect as TOML, and the folder that its texture's name is relative to."""
    settings = Settings(path)
    effect, unmatched, folder = _read(settings, None)
    return _noted_text(settings, effect, unmatched, folder), folder


def _read(settings: Settings, y_up: bool | None) -> tuple[Effect, list[str], Path]:
    texture = texture_of(settings)
    file = texture.file or texture_folder() / f"{hashlib.sha256(texture.data).hexdigest()[:32]}.png"
    effect, unmatched = _translated(settings, texture, file, y_up)
    if not _holds(file, texture.data):
        _write(file, texture.data)
    return effect, unmatched, (settings.path if texture.file else file).parent


def _noted_text(settings: Settings, effect: Effect, unmatched: list[str], folder: Path) -> str:
    notes = [f"Imported from {settings.path.name!r}.", *unmatched]
    return "".join(f"# {note}\n" for note in notes) + effect_text(effect, folder)


def import_designer(path: FilePath, out: FilePath, y_up: bool | None = None) -> list[Path]:
    """Writes the effect as TOML with its texture beside it, and returns the files written."""
    settings, out = Settings(Path(path)), Path(out)
    if out.suffix.lower() != ".toml":
        raise EffectError("an imported effect is written to a .toml file.", file=out)
    texture = texture_of(settings)
    file = _place_beside(out, texture)
    effect, unmatched = _translated(settings, texture, file, y_up)
    text = _noted_text(settings, effect, unmatched, out.parent)
    is_new = not _holds(file, texture.data)
    with atomic_path(out) as temporary:
        temporary.write_bytes(text.encode())
        if is_new:
            _write(file, texture.data)
    return [out, file] if is_new else [out]


def _translated(
    settings: Settings, texture: DesignerTexture, texture_file: Path, y_up: bool | None
) -> tuple[Effect, list[str]]:
    source, translation = Source(str(settings.path)), Translation(settings, y_up)
    with source.locating():
        effect = translation.effect(texture, texture_file).loaded_from(source)
    for note in translation.unmatched:
        warnings.warn(f"{settings.path}: {note}", EffectWarning, stacklevel=4)
    return effect, translation.unmatched


def _place_beside(out: Path, texture: DesignerTexture) -> Path:
    """A name that is free, or that already holds this very picture."""
    if texture.file and texture.file.parent.resolve() == out.parent.resolve():
        return out.with_name(texture.file.name)
    suffix = texture.file.suffix if texture.file else ".png"
    files = counted_names(out.with_suffix(suffix))
    return next(
        f for f in files if f != out and (not os.path.lexists(f) or _holds(f, texture.data))
    )


def texture_folder() -> Path:
    """The user's own cache, or a temporary folder where that is off or cannot be written."""
    if home := code_cache.folder():
        folder = home / "textures"
        with suppress(OSError):
            home.mkdir(mode=0o700, parents=True, exist_ok=True)  # It also holds machine code.
            folder.mkdir(exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return Path(_temporary_folder().name)


@cache
def _temporary_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="motes-")


def _holds(file: Path, data: bytes) -> bool:
    return os.path.isfile(file) and file.stat().st_size == len(data) and file.read_bytes() == data


def _write(file: Path, data: bytes) -> None:
    with atomic_path(file) as temporary:
        temporary.write_bytes(data)
