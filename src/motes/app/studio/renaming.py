"""Renames an emitter, an object, a param or an attribute, along with all that refers to it."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from motes.app.studio.edits import editable_data
from motes.app.studio.sites import Site, sites_in
from motes.app.studio.toml_patcher import TomlPatcher
from motes.base.errors import EffectError
from motes.formula.parser import names_in
from motes.model.effect import Param, is_constant
from motes.model.emitter import Emitter
from motes.model.toml_reading import tidied
from motes.model.toml_scanner import Address
from motes.model.validation import check_variable_name

# A formula's comments and colours, its brackets, and its names, each with what it is a member of.
_TOKEN = re.compile(r"""#.*|\\?"#?\w*\\?"|'#?\w*'|[()]|\d[\w.]*|(?:\w*\.)?[^\W\d]\w*""")
_ASSIGNS = re.compile(r"\s*=(?!=)")


def with_name(text: str, address: Address, name: str) -> str:
    data = editable_data(text)
    *way, old = address
    siblings: object = data
    for key in way:
        siblings = siblings.get(str(key)) if isinstance(siblings, dict) else None
    if not isinstance(siblings, dict) or old not in siblings:
        raise EffectError(f'the file has no "{old}" to rename')
    if name == old:
        return text
    if name in siblings:
        raise EffectError(f'the name "{name}" is taken')
    renaming = _Renaming(TomlPatcher(tidied(text)), [*sites_in(data)], str(old), name)
    kind = str(way[-1]).lower() if way else ""
    if kind in ("emitters", "objects"):
        renaming.mentions(kind.removesuffix("s"))
    elif kind == "params":
        renaming.param()
    elif kind == "attributes":
        renaming.attribute(str(way[1]))
    renaming.patcher.rename(address, name)
    return str(renaming.patcher)


class _Renaming:
    """One change of name, which is carried to the places that use the old one."""

    def __init__(self, patcher: TomlPatcher, sites: list[Site], old: str, new: str) -> None:
        self.patcher, self._sites, self._old, self._new = patcher, sites, old, new

    def mentions(self, kind: str) -> None:
        for site in self._sites:
            if getattr(site.type, "names", "") == kind and site.value == self._old:
                self.patcher.replace(site.address, self._new)

    def param(self) -> None:
        self._check_variable(self._attributes(self._sites))
        is_value = (site.owner is Param and is_constant(site.value) for site in self._sites)
        readers = [site for site, skipped in zip(self._sites, is_value, strict=True) if not skipped]
        self._in_formulas(readers, self._old, self._new)

    def attribute(self, emitter: object) -> None:
        """Renames an attribute, also in the other parents of each child that reads it."""
        self._check_variable(site.address[1] for site in self._sites if site.owner is Param)
        parents, children = self._family_of(emitter)
        own = self._sites_of(parents)
        if self._new in self._attributes(own):
            raise EffectError(f'the name "{self._new}" is taken')
        self._in_formulas(own, self._old, self._new)
        self._in_formulas(self._sites_of(children), f"parent.{self._old}", f"parent.{self._new}")
        for site in own:
            is_named = site.name in ("set", "attributes") and site.address[-1] == self._old
            if is_named and not (site.name == "attributes" and site.address[1] == emitter):
                self.patcher.rename(site.address, self._new)

    def _family_of(self, emitter: object) -> tuple[set[object], set[object]]:
        """The emitters that must share the attribute's name, and their children that read it."""
        readers = {
            site.address[1]
            for site in self._sites
            if len(site.address) > 1
            if any(f"parent.{self._old}" in _words(text) for _, text in site.formulas())
        }
        feeds = [
            (x.address[1], x.value)
            for x in self._sites
            if x.name == "emit" and isinstance(x.value, str)
        ]
        parents: set[object] = {emitter}
        while True:
            children: set[object] = {x for parent, x in feeds if parent in parents and x in readers}
            others = {parent for parent, child in feeds if child in children} - parents
            if not others:
                return parents, children
            parents |= others

    @staticmethod
    def _attributes(sites: list[Site]) -> list[object]:
        return [x.address[-1] for x in sites if (x.owner, x.name) == (Emitter, "attributes")]

    def _sites_of(self, emitters: Iterable[object]) -> list[Site]:
        places = {("emitters", name) for name in emitters}
        return [x for x in self._sites if (str(x.address[0]).lower(), *x.address[1:2]) in places]

    def _check_variable(self, taken: Iterable[object]) -> None:
        check_variable_name(self._new, "")
        if self._new in taken:
            raise EffectError(f'the name "{self._new}" is taken')

    def _in_formulas(self, sites: list[Site], old: str, new: str) -> None:
        for address, formula in (each for site in sites for each in site.formulas()):
            reads, words = _reads(formula), _words(formula)
            is_affected = old in reads or (old.startswith("parent.") and old in words)
            if new in (words if is_affected else reads):
                raise EffectError(f'a formula already uses "{new}" for something else')
            if is_affected:
                change: Callable[[str], str] = partial(_renamed, old=old, new=new)
                self.patcher.rewrite(address, change)


def _reads(formula: str) -> frozenset[str]:
    with suppress(EffectError):
        return names_in(formula.strip())
    return _words(formula)  # It is half typed.


def _words(formula: str) -> frozenset[str]:
    return frozenset(found[0] for found in _TOKEN.finditer(formula))


def _renamed(formula: str, old: str, new: str) -> str:
    depth = 0

    def swap(found: re.Match[str]) -> str:
        nonlocal depth
        token = found[0]
        depth += (token == "(") - (token == ")")
        is_keyword = depth > 0 and _ASSIGNS.match(formula, found.end())
        is_use = token == old or token.startswith(f"{old}.")
        return new + token[len(old) :] if is_use and not is_keyword else token

    return _TOKEN.sub(swap, formula)
