"""Reads the flat list of settings that a `.pex` or `.plist` file is.

XML goes through expat directly, because `plistlib` and ElementTree keep no line numbers for errors.
"""

import math
import re
from pathlib import Path
from typing import Any
from xml.parsers import expat

from motes.base.errors import EffectError
from motes.base.files import decode_text, read_bytes
from motes.model.field_types import refuse_decimal_comma
from motes.model.wording import shown

MAX_FILE_BYTES = 16 << 20
MAX_ELEMENTS = 50_000
LARGEST_NUMBER = 1e7

_PLIST_NAMES = {"texturename": "textureFileName", "texturedata": "textureImageData"}


class Settings:
    """The settings of a Particle Designer file, by their plist names in any letter case.

    A missing number is 0.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_cocos = True
        """A plist is played by cocos2d and a pex by Starling, which differ in details."""
        self._values: dict[str, Any] = {}
        self._lines: dict[str, int] = {}
        data = read_bytes(path, MAX_FILE_BYTES)
        if data.startswith(b"bplist"):
            self._read_binary(data)
        else:
            _XmlReader(self).read(decode_text(data))
        if "maxParticles" not in self:
            is_atlas = "frames" in self or "images" in self
            kind = "is a sprite atlas, not" if is_atlas else 'has no "maxParticles", so it is not'
            raise EffectError(f"{kind} a particle effect.", file=path)

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._values

    def __getitem__(self, name: str) -> float:
        return self.get(name, 0.0)

    def get(self, name: str, default: float) -> float:
        raw = self._values.get(name.lower(), default)
        try:
            refuse_decimal_comma(raw)
            number = float(raw)
        except EffectError as error:
            raise self.error(name, error.message) from None
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not abs(number) <= LARGEST_NUMBER:
            limit = f"{LARGEST_NUMBER:,.0f}"
            raise self.error(name, f"must be a number up to {limit}, not {shown(raw)}.")
        return number

    def text(self, name: str) -> str | bytes:
        raw = self._values.get(name.lower(), "")
        if not isinstance(raw, str | bytes):
            raise self.error(name, f"must be text, not {shown(raw)}.")
        return raw

    def error(self, name: str, message: str) -> EffectError:
        return EffectError(message, name, self.path, self._lines.get(name.lower()))

    def add(self, name: str, value: object, line: int = 0) -> None:
        self._values[name.lower()], self._lines[name.lower()] = value, line

    def _read_binary(self, data: bytes) -> None:
        import plistlib

        try:
            for name, value in plistlib.loads(data).items():
                self.add(name, value)
        except Exception:  # A damaged offset fails in as many ways as there are types.
            raise EffectError("is a cut-off or damaged binary plist.", file=self.path) from None


class _XmlReader:
    """A reader of both XML formats into `Settings`.

    A pex has an element for each setting. A plist has a key element, then a value element.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._depth = self._elements = 0
        self._key, self._text = "", [""]

    def read(self, text: str) -> None:
        # Given text, expat ignores the declared encoding, which editors often leave out of date.
        parser = self._parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._open, self._close
        parser.CharacterDataHandler, parser.buffer_text = self._text.append, True
        parser.EntityDeclHandler = parser.AttlistDeclHandler = self._refuse_declaration
        self._blank_lines = len(re.findall(r"\r\n?|\n", text.removesuffix(text.lstrip())))
        try:
            parser.Parse(text.strip().rstrip("\0\x1a"), True)
        except expat.ExpatError as error:
            raise self._error(
                f"is cut off, or is not XML: {expat.ErrorString(error.code)}."
            ) from None

    def _open(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        self._elements += 1
        self._text.clear()
        if self._elements > MAX_ELEMENTS:
            raise self._error(f"has over {MAX_ELEMENTS:,} elements, so it is no particle effect.")
        if self._depth == 1:
            self._settings.is_cocos = tag.lower() == "plist"
        elif self._depth == 2 and not self._settings.is_cocos:
            for part, value in attributes.items():
                name = (tag if part.lower() == "value" else tag + part).lower()
                self._settings.add(_PLIST_NAMES.get(name, name), value, self._line)

    def _close(self, tag: str) -> None:
        if self._depth == 3 and self._settings.is_cocos:
            text = "".join(self._text).strip()
            if tag == "key":
                self._key = text
                self._settings.add(text, "", self._line)
            else:
                self._settings.add(self._key, {"true": 1, "false": 0}.get(tag, text), self._line)
        self._depth -= 1

    def _refuse_declaration(self, *_: object) -> None:
        raise self._error("declares XML entities or defaults, which no particle effect needs.")

    @property
    def _line(self) -> int:
        return self._parser.CurrentLineNumber + self._blank_lines

    def _error(self, message: str) -> EffectError:
        return EffectError(message, file=self._settings.path, line=self._line)
