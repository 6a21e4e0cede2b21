"""Parses the document's text into data and an effect, or else an error."""

from pathlib import Path

from motes.app.studio.folder import Folder
from motes.app.studio.json_data import data_of, to_json
from motes.base.errors import EffectError, blame
from motes.model.description import fields_of, walk
from motes.model.effect import Effect
from motes.model.effect_file import effect_of_parsed
from motes.model.emitter import Emitter
from motes.model.field_types import borrowing_from


class ParsedDocument:
    """The result of parsing the document.

    While the text is broken, it keeps the last data that could be read, for the inspector to show.
    """

    def __init__(self, folder: Folder, lender: Path) -> None:
        self.effect: Effect | None = None
        self.files: list[Path] = []
        """The files that the last good effect reads, or would if they were there."""
        self._folder, self._lender = folder, lender
        self._source: tuple[str, Path] | None = None
        self._state: dict[str, object] = {"data": {}, "inherited": {}}

    def read(self, text: str, file: Path, again: bool = False) -> bool:
        """Parses the text. Returns False, and does nothing, if it is the same as last time."""
        if (text, file) == self._source and not again:
            return False
        self._source, self.effect = (text, file), None
        self._state |= {"isToml": False, "problem": None}
        try:
            self._state |= {"data": to_json(data_of(text)), "isToml": True}
            with borrowing_from(self._lender):
                effect = effect_of_parsed(data_of(text), text, file)
            self._state["inherited"] = to_json(_from_presets(effect))
            self.files, self.effect = self._checked_files(effect), effect
        except EffectError as error:
            self._state["problem"] = self.located(error)
        return True

    def state(self) -> dict[str, object]:
        return dict(self._state)

    @staticmethod
    def located(error: EffectError | None) -> dict[str, object] | None:
        if error is None:
            return None
        return {"message": error.message, "path": error.path, "line": error.line}

    def _checked_files(self, effect: Effect) -> list[Path]:
        """Refuses files outside the folder, including those that a mesh or an atlas names."""
        files = []
        for path, file in walk(effect):
            if isinstance(file, Path) and not file.is_relative_to(self._lender):
                with effect.locating(), blame(path):
                    self._folder.locate(file)
                    files += [file, *self._folder.checked_companions(file)]
        return files


def _from_presets(effect: Effect) -> dict[str, dict[str, object]]:
    """All the fields of each emitter with a preset, whether its own or the preset's."""
    fields = fields_of(Emitter)
    return {
        name: {key: field.type.write(getattr(emitter, key)) for key, field in fields.items()}
        for name, emitter in effect.emitters.items()
        if emitter.preset is not None
    }
