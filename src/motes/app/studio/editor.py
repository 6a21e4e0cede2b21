"""The effect being worked on, and everything that a tab can ask to have done to it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from motes.app.jobs.inputs import inputs_of
from motes.app.studio import edits
from motes.app.studio.document import Document, WouldOverwrite
from motes.app.studio.exporting import SUFFIXES, BackgroundExport
from motes.app.studio.folder import Folder
from motes.app.studio.parsing import ParsedDocument
from motes.app.studio.render_thread import RenderThread
from motes.base import limits
from motes.base.errors import EffectError
from motes.base.files import FilePath, read_text
from motes.engine.framing import Viewpoint
from motes.formats.loading import load
from motes.model import gallery
from motes.model.effect_file import effect_text
from motes.model.input_files import InputFiles, assets_of, copy_borrowed

_BLANK = Path(__file__).with_name("untitled.toml")
_ANSWERS = {"open": "Discard the edits"}


class Editor:
    """The studio's editing session: the document, its effect, and the requests that change them.

    Requests come one at a time. `state` may be read by another thread meanwhile.
    """

    def __init__(self, folder: Folder, document: Document, offers_gallery: bool = False) -> None:
        self.folder, self.document = folder, document
        self.render_thread = RenderThread()
        self.export: BackgroundExport | None = None
        self._offers_gallery = offers_gallery
        self._opened = 0
        self._parsed = ParsedDocument(folder)
        self._sync()

    @classmethod
    def starting_from(cls, start: FilePath | None) -> "Editor":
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

    def state(self) -> dict[str, object]:
        problem = self._state["problem"] or self._parsed.located(self.render_thread.problem)
        document = self._state | {"problem": problem, "warnings": self.render_thread.warnings}
        export = self.export and self.export.status()
        return {"document": document, "export": export, "isBusy": self.render_thread.is_busy}

    def answer(self, request: str, arguments: list[object]) -> dict[str, str]:
        try:
            getattr(self, request)(*arguments)
        except WouldOverwrite as question:
            return {"question": str(question), "answer": _ANSWERS.get(request, "Overwrite")}
        except (EffectError, OSError, UnicodeError) as error:
            return {"error": str(error)}
        finally:
            self._offers_gallery = False
            self._sync()
        return {}

    def follow_disk(self) -> None:
        try:
            self.document.follow_disk()
        except EffectError:  # It changed again while it was read. The next look will tell.
            return
        self._sync()

    def close(self) -> None:
        self.cancel_export()
        self.render_thread.stop()
        if self.export:
            self.export.wait()

    def edit(self, address: list[str], value: object, gesture: str | None) -> None:
        self.document.change(edits.with_value(self.document.text, (*address,), value), gesture)

    def rename(self, address: list[str], name: str) -> None:
        self.document.change(edits.with_name(self.document.text, (*address,), name.strip()))

    def retype(self, text: str, gesture: str | None) -> None:
        self.document.change(text, gesture)

    def keep_view(self) -> None:
        """Writes the view that the user has orbited to into the effect's camera."""
        text = self.document.text
        for name, value in _camera_fields(self.render_thread.moved_camera).items():
            text = edits.with_value(text, ("camera", name), value)
        self.document.change(text)
        self._sync()
        self.render_thread.control("home", [])

    def undo(self) -> None:
        self.document.undo()

    def redo(self) -> None:
        self.document.redo()

    def revert(self) -> None:
        self.document.revert()

    def save(self, name: str, force: bool) -> None:
        path = self.folder.locate_effect(name)
        if self._parsed.effect:
            InputFiles(assets_of(self._parsed.effect)).refuse([path])
        self.document.save(path, overwrite=force)
        if self._parsed.effect:
            copy_borrowed(self._parsed.effect, gallery.FOLDER, path.parent)

    def open(self, source: str, name: str, force: bool) -> None:
        if source == "file":
            document = Document.open(self.folder.locate_effect(name))
        else:
            document = _copy_of(gallery.path_of(name) if source == "gallery" else _BLANK)
        if self.document.is_edited and not force:
            raise WouldOverwrite(f"{self._name} has edits that are not saved.")
        self.document, self._parsed = document, ParsedDocument(self.folder)
        self._opened += 1
        self.render_thread.clear()

    def begin_export(
        self, name: str, size: list[int], fps: float, transparent: bool, force: bool
    ) -> None:
        path = self.folder.locate(name)
        if path.suffix.lower() not in SUFFIXES:
            raise EffectError(f"The name must end in one of {', '.join(SUFFIXES)}.")
        if self.export and self.export.state == "running":
            raise EffectError("An export is running. Wait for it, or cancel it.")
        if self._parsed.effect is None or self.render_thread.problem:
            raise EffectError("The effect has a mistake. Mend it first, or undo.")
        inputs_of(self._parsed.effect).refuse([path])
        if path.exists() and not force:
            raise WouldOverwrite(f"{name} already exists.")
        effect, name = self._parsed.effect, self.folder.name_of(path)
        self.export = BackgroundExport(
            effect, path, name, (size[0], size[1]), fps, bool(transparent)
        )

    def cancel_export(self) -> None:
        if self.export:
            self.export.cancel()

    @property
    def _name(self) -> str:
        path = self.document.path
        return self.folder.name_of(path) if path else self.document.name

    def _sync(self) -> None:
        """Brings the render thread and the state into step with the document."""
        document, parsed = self.document, self._parsed
        if parsed.read(document.text, self.folder.root / self._name) and parsed.effect:
            self.render_thread.show(parsed.effect)
        self._state: dict[str, object] = parsed.state() | {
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


def _camera_fields(camera: Viewpoint | None) -> dict[str, object]:
    if camera is None:
        return {}
    lens = {"height": camera.height} if camera.height else {"fov": camera.fov}
    fields: dict[str, Sequence[float] | float] = {
        "position": camera.position,
        "look_at": camera.look_at,
        **lens,
    }
    return {name: np.round(value, 3).tolist() for name, value in fields.items()}


def _copy_of(path: Path) -> Document:
    return Document(read_text(path, limits.EFFECT_FILE_BYTES), path.name)
