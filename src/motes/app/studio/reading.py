"""What the text says: its data, its effect, or its mistake."""

from pathlib import Path
from typing import Any

from motes.app.studio.folder import Folder
from motes.app.studio.plain import data_of, plain
from motes.assets.meshes import buffer_files
from motes.base.errors import EffectError, blame
from motes.model.description import fields_of, walk
from motes.model.effect import Effect
from motes.model.effect_file import effect_of_parsed
from motes.model.emitter import Emitter


class Reading:
    """While the text is broken, the inspector goes on showing the last data that could be read."""

    def __init__(self, folder: Folder) -> None:
        self.effect: Effect | None = None
        self._folder = folder
        self._source: tuple[str, Path] | None = None
        self._state: dict[str, Any] = {"data": {}, "inherited": {}}

    def read(self, text: str, file: Path) -> bool:
        """False if this is what it read last."""
        if (text, file) == self._source:
            return False
        self._source, self.effect = (text, file), None
        self._state |= {"isToml": False, "problem": None}
        try:
            self._state |= {"data": plain(data_of(text)), "isToml": True}
            effect = effect_of_parsed(data_of(text), text, file)
            self._state["inherited"] = plain(_from_presets(effect))
            self._check_files(effect)
            self.effect = effect
        except EffectError as error:
            self._state["problem"] = self.located(error)
        return True

    def state(self) -> dict[str, Any]:
        return dict(self._state)

    @staticmethod
    def located(error: EffectError | None) -> dict[str, Any] | None:
        if error is None:
            return None
        return {"message": error.message, "path": error.path, "line": error.line}

    def _check_files(self, effect: Effect) -> None:
        """Nothing outside the folder may be read, not even by way of a mesh that names a file."""
        for path, file in walk(effect):
            if isinstance(file, Path):
                with effect.locating(), blame(path):
                    self._folder.locate(file)
                    for buffer in buffer_files(file):
                        self._folder.locate(buffer)


def _from_presets(effect: Effect) -> dict[str, dict[str, Any]]:
    """All the fields of each emitter with a preset, whether its own or the preset's."""
    fields = fields_of(Emitter)
    return {
        name: {key: field.type.write(getattr(emitter, key)) for key, field in fields.items()}
        for name, emitter in effect.emitters.items()
        if emitter.preset is not None
    }
