"""The effects that ship with motes."""

import tomllib
from pathlib import Path

from motes.base.errors import EffectError, suggest
from motes.model.wording import shown

FOLDER = Path(__file__).parents[1] / "gallery"


def names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def path_of(name: str) -> Path:
    """A scene's file. The name may be in any case, and have _ or a space for a hyphen."""
    plain = name.strip().lower().replace("_", "-").replace(" ", "-")
    if plain not in names():
        advice = suggest(name, names()) or ' "motes list" shows what is.'
        raise EffectError(f"{shown(name)} is not in the gallery.{advice}")
    return FOLDER / f"{plain}.toml"


def description_of(name: str) -> str:
    """A scene's description, without the cost of loading it."""
    return " ".join(tomllib.loads(path_of(name).read_text("utf-8"))["description"].split())
