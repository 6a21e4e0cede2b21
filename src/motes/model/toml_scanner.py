"""Finds where things stand in TOML text, which `tomllib` does not record.

Error messages take their line numbers from here, and the studio the statements that it edits.
tomlkit serves neither: it keeps no positions, and is many times slower than `tomllib`.
"""

import re
import tomllib
from dataclasses import dataclass

Address = tuple[str | int, ...]
"""The keys and list indices that lead to a value."""

# A closing quote is optional, so that broken text is also scanned in one pass.
COMMENT_OR_STRING = (
    r"#[^\n]*"
    r'|"""(?:[^"\\]|\\[\s\S]|"(?!""))*+"{0,5}'
    r"|'''(?:[^']|'(?!''))*+'{0,5}"
    r'|"(?:[^"\\\n]|\\.)*+"?'
    r"|'[^'\n]*+'?"
)
_TOKEN = re.compile(rf"{COMMENT_OR_STRING}|[\[\]{{}}=,.\n]|[^\s\[\]{{}}=,.#\"']+")


@dataclass
class Statement:
    """A table header or a key-value pair. Its text is `above + opening + key + rest`."""

    above: str
    """The comments and blank lines since the previous statement."""
    opening: str
    """The indentation, and a header's opening brackets."""
    key: str
    rest: str
    address: Address
    table: Address
    """The address of the table that a pair belongs to, or that a header opens."""

    @property
    def is_header(self) -> bool:
        return "[" in self.opening

    def __str__(self) -> str:
        return self.above + self.opening + self.key + self.rest


class TomlScanner:
    """One pass over valid TOML, which splits it into statements and finds each value's line."""

    def __init__(self, text: str) -> None:
        self.statements: list[Statement] = []
        self.lines: dict[Address, int] = {}
        """The line on which each address first appears, at any depth."""
        self._text = text = text if not text or text.endswith("\n") else text + "\n"
        self._table_counts: dict[Address, int] = {}
        self._tokens = (token for token in _TOKEN.finditer(text) if token[0][0] != "#")
        self._token, self._line, self._offset, self._scanned = "", 1, 0, 0
        self._advance()
        while self._skip("\n"):
            self.statements.append(self._statement())
        self.tail = text[self._scanned :]
        """The comments and blank lines after the last statement."""

    def _advance(self) -> None:
        self._line += self._token.count("\n")
        found = next(self._tokens, None)
        self._token, self._offset = (found[0], found.start()) if found else ("", len(self._text))

    def _skip(self, *marks: str) -> str:
        while self._token in marks:
            self._advance()
        return self._token

    def _statement(self) -> Statement:
        text, table = self._text, self.statements[-1].table if self.statements else ()
        start = text.rfind("\n", 0, self._offset) + 1
        self._skip("[")
        key_start = self._offset
        opening = text[start:key_start]
        address = self._key(() if "[" in opening else table)
        key = text[key_start : self._offset].rstrip()
        if "[[" in opening:
            self._table_counts[address] = self._table_counts.get(address, 0) + 1
        if "[" in opening:
            address = table = self._last_table(address)
            self._skip("]")
        else:
            self._value(address)
        above, self._scanned = text[self._scanned : start], self._offset + 1
        rest = text[key_start + len(key) : self._scanned]
        return Statement(above, opening, key, rest, address, table)

    def _last_table(self, address: Address) -> Address:
        """The name of an array of tables stands for the last table in it so far."""
        if address in self._table_counts:
            address += (self._table_counts[address] - 1,)
            self.lines.setdefault(address, self._line)
        return address

    def _key(self, address: Address) -> Address:
        while True:
            is_quoted = self._token[:1] in ('"', "'")
            address += (tomllib.loads(f"key = {self._token}")["key"] if is_quoted else self._token,)
            self.lines.setdefault(address, self._line)
            self._advance()
            if self._token != ".":
                return address
            address = self._last_table(address)
            self._advance()

    def _value(self, address: Address) -> None:
        closer = {"[": "]", "{": "}"}.get(self._skip("="))
        if closer is None:
            while self._token not in ("", "\n", ",", "]", "}"):
                self._advance()
            return
        self._advance()
        index = 0
        while self._skip("\n", ",") not in (closer, ""):
            item = self._key(address) if closer == "}" else (*address, index)
            self.lines.setdefault(item, self._line)
            self._value(item)
            index += 1
        self._advance()
