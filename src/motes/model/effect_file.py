"""Effects as TOML files."""

import os
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from motes.base import limits
from motes.base.errors import EffectError
from motes.base.files import FilePath, atomic_path, read_text
from motes.model.byte_colors import reading_saved
from motes.model.containers import lower_keys
from motes.model.description import to_table
from motes.model.effect import Effect
from motes.model.field_types import relative_to
from motes.model.source import Source
from motes.model.toml_reading import parse_toml, tidied
from motes.model.toml_writing import toml_text
from motes.model.wording import shown

FORMAT = 1

_SECTIONS = ("params", "camera", "film", "objects", "emitters")


def read_effect(path: FilePath) -> Effect:
    return parse_effect(read_text(path, limits.EFFECT_FILE_BYTES), path)


def parse_effect(text: str, file: FilePath | None = None) -> Effect:
    """The effect that `text` would be if it stood in `file`. No file is opened."""
    with Source(None if file is None else os.fspath(file)).locating():
        table = parse_toml(text)
    return effect_of_parsed(table, text, file)


def effect_of_parsed(table: Mapping[str, Any], text: str, file: FilePath | None) -> Effect:
    """As `parse_effect`, for a caller that has the text's data already."""
    source = Source(None if file is None else os.fspath(file), tidied(text))
    with source.locating(), relative_to(_folder_of(file or "effect")):
        return _from_table(table, os.fspath(file or "effect")).loaded_from(source)


def _from_table(table: Mapping[str, Any], file: str) -> Effect:
    fields = lower_keys(table)
    with reading_saved(file) if "format" in fields else nullcontext():
        _check_format(fields.pop("format", FORMAT))
        effect = Effect(**fields)
    if "emitters" not in fields and not effect.objects:
        raise EffectError("has no emitters. Add a table such as [emitters.sparks].")
    return effect


def _check_format(number: object) -> None:
    if isinstance(number, int) and number > FORMAT:
        raise EffectError(
            f"{shown(number)} is newer than this version of motes, which reads format {FORMAT}. "
            "Upgrade motes.",
            "format",
        )
    if isinstance(number, bool) or number != FORMAT:
        raise EffectError(f"must be the number {FORMAT}, not {shown(number)}.", "format")


def effect_text(effect: Effect, folder: FilePath = ".") -> str:
    """An effect's TOML, with the files that it names written relative to `folder`."""
    with relative_to(Path(os.path.abspath(folder))):
        fields: dict[str, Any] = {"emitters": {}} | to_table(effect)
    table = {"format": FORMAT} | {name: fields[name] for name in fields if name not in _SECTIONS}
    table |= {name: fields[name] for name in _SECTIONS if name in fields}
    headed: set[tuple[str, ...]] = {(name,) for name in _SECTIONS}
    headed |= {("objects", name) for name in effect.objects}
    for name, emitter in fields["emitters"].items():
        headed.add(("emitters", name))
        if looks := emitter.get("look"):
            emitter["look"] = looks[0] if len(looks) == 1 else looks
            headed.add(("emitters", name, "look"))
    return toml_text(table, headed)


def write_effect(effect: Effect, path: FilePath) -> None:
    data = effect_text(effect, _folder_of(path)).encode()
    if len(data) > limits.EFFECT_FILE_BYTES:
        raise EffectError(
            f"would be larger than the limit of {limits.EFFECT_FILE_BYTES >> 20} MB. "
            "Keep large meshes and fields in files of their own.",
            file=path,
        )
    with atomic_path(path) as temporary:
        temporary.write_bytes(data)


def _folder_of(file: FilePath) -> Path:
    return Path(os.path.abspath(file)).parent
