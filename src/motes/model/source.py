"""Where an effect was written, so that an error about a field can give its file and line."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from motes.base.errors import EffectError
from motes.model.toml_scanner import Address, TomlScanner
from motes.model.wording import THOUSANDS, joined

_STEP = re.compile(r"\[\d+\]|\.?[^.\[]+|.")


class Source(NamedTuple):
    """The file that an effect came from: its name and its text."""

    name: str | None = None
    text: str = ""
    """Valid TOML, or empty if the effect was not read from TOML."""

    @property
    def file(self) -> Path | None:
        return None if self.name is None else Path(self.name)

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Adds this file's name, and the field's line, to any `EffectError` raised inside."""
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
        if re.fullmatch(THOUSANDS, found[1]):
            return f" If {found[1]} is one number, write it without the comma, or with a point."
        return f" If {found[1]} has a decimal comma, write it with a point."

    def line_of(self, path: str) -> int | None:
        """The line of the field at this path, or else of the nearest thing that holds it."""
        paths: dict[Address, str] = {(): ""}
        lines: dict[str, int] = {}
        for address, number in TomlScanner(self.text).lines.items():  # Parents come first.
            key = address[-1]
            step = f"[{key}]" if isinstance(key, int) else key.lower()
            paths[address] = joined(paths[address[:-1]], step)
            lines.setdefault(paths[address], number)
        line, walked = None, ""
        for step in _STEP.findall(path.lower()):
            # A list of one may have been written without its brackets.
            if step != "[0]" or walked + step in lines:
                walked += step
                line = lines.get(walked, line)
        return line
