"""The effect being worked on, and everything that a tab can ask to have done to it."""

from pathlib import Path
from typing import Any

import numpy as np

from motes.app.jobs.inputs import inputs_of
from motes.app.studio import edits
from motes.app.studio.document import Document, WouldOverwrite
from motes.app.studio.exporting import SUFFIXES, Export
from motes.app.studio.folder import Folder
from motes.app.studio.reading import Reading
from motes.app.studio.stage import Stage
from motes.base import limits
from motes.base.errors import EffectError
from motes.base.files import FilePath, read_text
from motes.engine.framing import Viewpoint
from motes.formats.loading import load
from motes.model import gallery
from motes.model.effect_file import effect_text
from motes.model.input_files import InputFiles, assets_of

_BLANK = Path(__file__).with_name("untitled.toml")
_ANSWERS = {"open": "Discard the edits"}


class Workbench:
    """Requests come one at a time. `state` may be read by another thread meanwhile."""

    def __init__(self, folder: Folder, document: Document, offers_gallery: bool = False) -> None:
        self.folder, self.document = folder, document
        self.stage = Stage()
        self.export: Export | None = None
        self._offers_gallery = offers_gallery
        self._opened = 0
        self._reading = Reading(folder)
        self._settle()

    @classmethod
    def starting_from(cls, start: FilePath | None) -> "Workbench":
        """Works in the current folder, unless it is given a file or a folder elsewhere."""
        path, here = Path(start or ".").resolve(), Path.cwd().resolve()
        if path.is_dir() and str(start) not in gallery.names():
            return cls(Folder(path), _copy_of(_BLANK), offers_gallery=True)
        folder = Folder(here if path.is_relative_to(here) else path.parent)
        if path.is_file() and path.suffix.lower() == ".toml":
            return cls(folder, Document.open(path))
        effect = load(str(start))
        if path.is_file():  # Another format, which is saved as TOML.
            name = folder.name_of(path.with_suffix(".toml"))
            return cls(folder, Document(effect_text(effect, path.parent), name))
        return cls(Folder(here), _copy_of(effect.file or gallery.path_of(str(start))))

    def state(self) -> dict[str, Any]:
        problem = self._state["problem"] or self._reading.located(self.stage.problem)
        document = self._state | {"problem": problem, "warnings": self.stage.warnings}
        export = self.export and self.export.status()
        return {"document": document, "export": export, "isBusy": self.stage.is_busy}

    def answer(self, request: str, arguments: list[Any]) -> dict[str, str]:
        try:
            getattr(self, request)(*arguments)
        except WouldOverwrite as question:
            return {"question": str(question), "answer": _ANSWERS.get(request, "Overwrite")}
        except (EffectError, OSError, UnicodeError) as error:
            return {"error": str(error)}
        finally:
            self._offers_gallery = False
            self._settle()
        return {}

    def follow_disk(self) -> None:
        try:
            self.document.follow_disk()
        except EffectError:  # It changed again while it was read. The next look will tell.
            return
        self._settle()

    def close(self) -> None:
        self.cancel_export()
        self.stage.stop()
        if self.export:
            self.export.wait()

    def edit(self, address: list[str], value: Any, gesture: str | None) -> None:
        self.document.change(edits.with_value(self.document.text, (*address,), value), gesture)

    def rename(self, address: list[str], name: str) -> None:
        self.document.change(edits.with_name(self.document.text, (*address,), name.strip()))

    def retype(self, text: str, gesture: str | None) -> None:
        self.document.change(text, gesture)

    def keep_view(self) -> None:
        """Makes the view that the hand has found the effect's own camera."""
        text = self.document.text
        for name, value in _camera_fields(self.stage.moved_camera).items():
            text = edits.with_value(text, ("camera", name), value)
        self.document.change(text)
        self._settle()
        self.stage.control("home", [])

    def undo(self) -> None:
        self.document.undo()

    def redo(self) -> None:
        self.document.redo()

    def revert(self) -> None:
        self.document.revert()

    def save(self, name: str, force: bool) -> None:
        path = self.folder.locate_effect(name)
        if self._reading.effect:
            InputFiles(assets_of(self._reading.effect)).refuse([path])
        self.document.save(path, overwrite=force)

    def open(self, source: str, name: str, force: bool) -> None:
        if source == "file":
            document = Document.open(self.folder.locate_effect(name))
        else:
            document = _copy_of(gallery.path_of(name) if source == "gallery" else _BLANK)
        if self.document.is_edited and not force:
            raise WouldOverwrite(f"{self._name} has edits that are not saved.")
        self.document, self._reading = document, Reading(self.folder)
        self._opened += 1
        self.stage.clear()

    def begin_export(
        self, name: str, size: list[int], fps: float, transparent: bool, force: bool
    ) -> None:
        path = self.folder.locate(name)
        if path.suffix.lower() not in SUFFIXES:
            raise EffectError(f"The name must end in one of {', '.join(SUFFIXES)}.")
        if self.export and self.export.state == "running":
            raise EffectError("An export is running. Wait for it, or cancel it.")
        if self._reading.effect is None or self.stage.problem:
            raise EffectError("The effect has a mistake. Mend it first, or undo.")
        inputs_of(self._reading.effect).refuse([path])
        if path.exists() and not force:
            raise WouldOverwrite(f"{name} already exists.")
        options = {"size": tuple(size), "fps": fps, "transparent": bool(transparent)}
        self.export = Export(self._reading.effect, path, self.folder.name_of(path), **options)

    def cancel_export(self) -> None:
        if self.export:
            self.export.cancel()

    @property
    def _name(self) -> str:
        path = self.document.path
        return self.folder.name_of(path) if path else self.document.name

    def _settle(self) -> None:
        """Brings the stage and the state into step with the document."""
        document, reading = self.document, self._reading
        if reading.read(document.text, self.folder.root / self._name) and reading.effect:
            self.stage.show(reading.effect)
        self._state: dict[str, Any] = reading.state() | {
            "name": self._name,
            "text": document.text,
            "opened": self._opened,
            "offersGallery": self._offers_gallery,
            "hasFile": document.path is not None,
            "isEdited": document.is_edited,
            "canUndo": document.can_undo,
            "canRedo": document.can_redo,
            "changedOnDisk": document.changed_on_disk,
        }


def _camera_fields(camera: Viewpoint | None) -> dict[str, Any]:
    if camera is None:
        return {}
    lens = {"height": camera.height} if camera.height else {"fov": camera.fov}
    fields: dict[str, Any] = {"position": camera.position, "look_at": camera.look_at, **lens}
    return {name: np.round(value, 3).tolist() for name, value in fields.items()}


def _copy_of(path: Path) -> Document:
    return Document(read_text(path, limits.EFFECT_FILE_BYTES), path.name)
