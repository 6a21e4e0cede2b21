"""Opens an effect by its name in the gallery, or from any file that motes reads."""

import os
import re
from pathlib import Path

from motes.base.errors import EffectError, suggest
from motes.base.files import FilePath, read_text
from motes.base.limits import EFFECT_FILE_BYTES
from motes.model import gallery
from motes.model.effect import Effect
from motes.model.effect_file import read_effect
from motes.model.emitter import Emitter
from motes.model.wording import shown

DESIGNER_SUFFIXES = (".pex", ".plist")

_OWN_TABLE = re.compile(r"^[ \t\[]*(emitters|objects)[ \t]*[.\]=]", re.I | re.M)
_USES = {
    'A mesh is a shape: { type = "mesh", file = "NAME" }.': ".obj .stl .ply .off .gltf .glb",
    'An image is a sprite\'s texture: texture = "NAME".': ".png .jpg .jpeg .webp .gif .bmp .tga",
}


def load(effect: Effect | Emitter | FilePath) -> Effect:
    """Opens a gallery name, a TOML file, or a Particle Designer `.pex` or `.plist` file."""
    if isinstance(effect, Effect):
        return effect
    if isinstance(effect, Emitter):
        return Effect(effect)
    path = find(effect)
    if path.suffix.lower() in DESIGNER_SUFFIXES:
        from motes.formats.designer import read_designer

        return read_designer(path)
    if path.suffix.lower() == ".motes":
        raise EffectError("is a checkpoint. Open it with Simulation.restore.", file=path)
    try:
        return read_effect(path)
    except EffectError:
        if _is_foreign(path):
            raise _foreign_error(path) from None
        raise


def _is_foreign(path: Path) -> bool:
    """Whether a file that did not load is of another kind, and not an effect with a mistake."""
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    is_named_toml = path.suffix.lower() == ".toml"
    try:
        text = read_text(path, EFFECT_FILE_BYTES)
    except EffectError:
        return not is_named_toml
    is_xml_or_json = text.lstrip().startswith(("<", "{"))
    return is_xml_or_json or not (is_named_toml or _OWN_TABLE.search(text))


def _foreign_error(path: Path) -> EffectError:
    uses = [use for use, suffixes in _USES.items() if path.suffix.lower() in suffixes.split()]
    sentences = [
        "is not a kind of effect file that motes reads.",
        "It reads its own TOML, and Particle Designer's .pex and .plist.",
        *(use.replace("NAME", path.name) for use in uses),
    ]
    return EffectError(" ".join(sentences), file=path)


def find(name: FilePath) -> Path:
    """The file that a name stands for. A bare word is looked up in the gallery first."""
    if not isinstance(name, str | os.PathLike):
        raise EffectError(f"an effect is a gallery name or a path, not {shown(name)}.")
    text = os.fsdecode(name)
    path = Path(text if os.path.exists(text) else text.replace("\\", "/"))
    if isinstance(name, str) and path.name == text and not path.suffix:
        return _find_word(text)
    if not os.path.exists(path):
        raise EffectError(f"no such file.{_nearest(path)}", file=text)
    return path


def _find_word(word: str) -> Path:
    try:
        return gallery.path_of(word)
    except EffectError:
        if os.path.isfile(word):
            return Path(word)
        if os.path.isfile(f"{word}.toml"):
            raise EffectError(f'no such file. Did you mean "{word}.toml"?', file=word) from None
        raise


def _nearest(missing: Path) -> str:
    try:
        beside = [name for name in os.listdir(missing.parent) if name.endswith(missing.suffix)]
    except (OSError, ValueError):
        beside = []
    return suggest(missing.name, beside) or suggest(missing.stem, gallery.names())
