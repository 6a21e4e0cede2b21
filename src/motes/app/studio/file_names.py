"""Keeps the names of an effect's textures, meshes and sounds right when it moves."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from motes.app.studio.edits import with_value
from motes.app.studio.folder import copy_to_free_name
from motes.app.studio.json_data import data_of
from motes.app.studio.sites import Site, sites_in
from motes.base.errors import EffectError
from motes.model.field_types import FileName, borrowing_from, relative_to
from motes.model.fields import ValueType


def moved(text: str, old: Path, new: Path, lender: Path) -> str:
    """The text for an effect in the `new` folder. Names of borrowed files stay as they are."""
    for site, file, is_borrowed in _files(text, old, lender) if old != new else ():
        if not is_borrowed:
            text = with_value(text, site.address, _name_in(new, file))
    return text


def with_own_copies(text: str, folder: Path, lender: Path, place: Callable[[Path], Path]) -> str:
    """Copies each borrowed file to its `place`, or beside it if another file is there."""
    for site, file, is_borrowed in _files(text, folder, lender):
        if is_borrowed:
            copy = copy_to_free_name(file, place(file))
            text = with_value(text, site.address, _name_in(folder, copy))
    return text


def _files(text: str, folder: Path, lender: Path) -> Iterator[tuple[Site, Path, bool]]:
    """Each relative name, its file, and whether that is borrowed."""
    sites = []
    with suppress(EffectError):  # Text that is not TOML must be saved too.
        sites = [site for site in sites_in(data_of(text)) if not isinstance(site.type, ValueType)]
    for site in sites:
        if isinstance(site.value, str) and not os.path.isabs(site.value):
            own, lent = _read(site, folder, None), _read(site, folder, lender)
            if isinstance(lent, Path):
                yield site, lent, lent != own


def _read(site: Site, folder: Path, lender: Path | None) -> object:
    with suppress(EffectError), relative_to(folder), borrowing_from(lender):
        return site.type.read(site.value)
    return None


def _name_in(folder: Path, file: Path) -> str:
    with relative_to(folder):
        return FileName().write(file)
