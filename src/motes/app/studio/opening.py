"""Makes a document of a file, a gallery scene or the blank effect."""

from pathlib import Path

from motes.app.studio.document import Document
from motes.app.studio.folder import Folder
from motes.base import limits
from motes.base.files import read_text
from motes.formats.designer import designer_text
from motes.formats.loading import DESIGNER_SUFFIXES, load
from motes.model.effect_file import effect_text

BLANK = Path(__file__).with_name("untitled.toml")


def document_of(path: Path, folder: Folder) -> Document:
    """Opens a file. One of another format becomes TOML, which is not saved yet."""
    if path.suffix.lower() == ".toml":
        return Document.open(path)
    name = folder.name_of(path.with_suffix(".toml"))
    if path.suffix.lower() not in DESIGNER_SUFFIXES:
        return Document(effect_text(load(path), path.parent), name)
    text, lender = designer_text(path)
    return Document(text, name) if lender == path.parent else Document(text, name, lender=lender)


def copy_of(path: Path) -> Document:
    return Document(read_text(path, limits.EFFECT_FILE_BYTES), path.name)
