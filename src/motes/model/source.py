"""Where an effect was written, so that an error about a field can give its file and line."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from motes.base.errors import EffectError
from motes.model.toml_reading import STRING
from motes.model.wording import joined

_TOKEN = re.compile(rf"#[^\n]*|{STRING}|[\[\]{{}}=,.\n]|[^\s\[\]{{}}=,.#\"']+")
_STEP = re.compile(r"\[\d+\]|\.?[^.\[]+|.")


class Source(NamedTuple):
    name: str | None = None
    text: str = ""
    """Valid TOML, or nothing if it was written some other way."""

    @property
    def file(self) -> Path | None:
        return None if self.name is None else Path(self.name)

    @contextmanager
    def locating(self) -> Iterator[None]:
        try:
            yield
        except EffectError as error:
            self._locate(error)
            raise

    def _locate(self, error: EffectError) -> None:
        if error.file in (None, self.name):
            error.file, error.line = self.name, error.line or self.line_of(error.path)
            error.message += self._comma_advice(error)
        elif self.name and error.path:
            # The fault is in a file that the effect names. Say both places.
            inner = EffectError(error.message, "", error.file, error.line)
            error.message, error.file, error.line = str(inner), self.name, self.line_of(error.path)

    def _comma_advice(self, error: EffectError) -> str:
        """`[0, 1,5, 0]` is valid TOML, so it shows only as a list of the wrong length."""
        line = self.text.split("\n")[error.line - 1] if error.line and self.text else ""
        found = re.search(r"\[[-+\d.,; ]*?(?<![\d.])(\d+,\d+)[],]", line[:1000])
        is_about_length = re.search(r"list of|numbers", error.message)
        if not found or not is_about_length or "comma" in error.message:
            return ""
        return f" If {found[1]} has a decimal comma, write it with a point."

    def line_of(self, path: str) -> int | None:
        """The line of the field at this path, or else of the nearest thing that holds it."""
        lines = _Scanner(self.text).lines
        line, walked = None, ""
        for step in _STEP.findall(path.lower()):
            # A list of one may have been written without its brackets.
            if step != "[0]" or walked + step in lines:
                walked += step
                line = lines.get(walked, line)
        return line


class _Scanner:
    """Finds the line on which each path of valid TOML first appears. `tomllib` keeps none."""

    def __init__(self, text: str) -> None:
        self.lines: dict[str, int] = {}
        self._table_counts: dict[str, int] = {}
        self._tokens = (token for token in _TOKEN.finditer(text) if token[0][0] != "#")
        self._token, self._line = "", 1
        self._advance()
        table = ""
        while self._skip("\n"):
            if self._token == "[":
                table = self._header()
            else:
                self._pair(table)

    def _advance(self) -> None:
        self._line += self._token.count("\n")
        found = next(self._tokens, None)
        self._token = found[0] if found else ""

    def _skip(self, *marks: str) -> str:
        while self._token in marks:
            self._advance()
        return self._token

    def _header(self) -> str:
        self._advance()
        appends = self._token == "["
        self._skip("[")
        path = self._key("")
        if appends:
            self._table_counts[path] = self._table_counts.get(path, 0) + 1
        self._skip("]")
        return self._latest(path)

    def _latest(self, path: str) -> str:
        """In a list of tables, a header means the last one so far."""
        if path in self._table_counts:
            path += f"[{self._table_counts[path] - 1}]"
            self.lines.setdefault(path, self._line)
        return path

    def _key(self, path: str) -> str:
        while True:
            is_quoted = self._token[:1] in ('"', "'")
            name = tomllib.loads(f"name = {self._token}")["name"] if is_quoted else self._token
            path = joined(path, name.lower())
            self.lines.setdefault(path, self._line)
            self._advance()
            if self._token != ".":
                return path
            path = self._latest(path)
            self._advance()

    def _pair(self, table: str) -> None:
        path = self._key(table)
        self._skip("=")
        self._value(path)

    def _value(self, path: str) -> None:
        closer = {"[": "]", "{": "}"}.get(self._token)
        if closer is None:
            while self._token not in ("", "\n", ",", "]", "}"):
                self._advance()
            return
        self._advance()
        index = 0
        while self._skip("\n", ",") not in (closer, ""):
            if closer == "}":
                self._pair(path)
            else:
                self.lines.setdefault(f"{path}[{index}]", self._line)
                self._value(f"{path}[{index}]")
            index += 1
        self._advance()
