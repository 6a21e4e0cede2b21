"""The effect being worked on, and everything that a tab can ask to have done to it."""

from functools import partial
from pathlib import Path

from motes.app.live.watched_files import WatchedFiles
from motes.app.studio import edits, file_names, renaming
from motes.app.studio.dimensions import in_other_dimensions
from motes.app.studio.document import Document, NeedsConsent
from motes.app.studio.exporting import BackgroundExport, ExportOptions
from motes.app.studio.folder import Folder
from motes.app.studio.opening import BLANK, copy_of, document_of
from motes.app.studio.parsing import ParsedDocument
from motes.app.studio.recovery import Recovery
from motes.app.studio.render_thread import RenderThread
from motes.base.errors import EffectError
from motes.base.files import FilePath
from motes.formats.loading import find
from motes.model import gallery
from motes.model.effect import Effect
from motes.model.input_files import InputFiles, assets_of
from motes.model.wording import listed

_MAX_NAMED_FIELDS = 6


class Editor:
    """The studio's editing session: the document, its effect, and the requests that change them.

    Requests come one at a time. `state` and `effect` may be read by another thread meanwhile.
    """

    def __init__(self, folder: Folder, document: Document, offers_gallery: bool = False) -> None:
        self.folder = folder
        self.render_thread = RenderThread()
        self.export: BackgroundExport | None = None
        self.recovery = Recovery(folder)
        self._offers_gallery = offers_gallery and not self.recovery.offers
        self._opened = 0
        self._begin(document)
        self._sync()

    @classmethod
    def starting_from(cls, start: FilePath | None) -> "Editor":
        """Works in the current folder, unless it is given a file or a folder elsewhere."""
        path, here = Path(start or ".").resolve(), Path.cwd().resolve()
        if path.is_dir() and str(start) not in gallery.names():
            return cls(Folder(path), copy_of(BLANK), offers_gallery=True)
        if not path.is_file():
            return cls(Folder(here), copy_of(find(str(start))))
        folder = Folder(here if path.is_relative_to(here) else path.parent)
        return cls(folder, document_of(path, folder))

    @property
    def name(self) -> str:
        return self.document.name_in(self.folder)

    @property
    def home(self) -> Path:
        """The folder that the effect's file names are relative to."""
        return (self.folder.root / self.name).parent

    @property
    def effect(self) -> Effect | None:
        """None while the text has a mistake."""
        return self._parsed.effect

    def state(self) -> dict[str, object]:
        problem = self._state["problem"] or self._parsed.located(self.render_thread.problem)
        warnings = [*filter(None, [self.recovery.error]), *self.render_thread.warnings]
        return {
            "document": self._state | {"problem": problem, "warnings": warnings},
            "export": self.export and self.export.status(),
            "isBusy": self.render_thread.is_busy,
            "recoveries": self.recovery.offers,
        }

    def answer(
        self, request: str, arguments: list[object], opened: object = None
    ) -> dict[str, str]:
        """`opened` is the number of the document that the tab meant the request for."""
        if opened not in (None, self._opened):
            return {"error": f"{self.name} has been opened since, so nothing was changed."}
        try:
            notice = getattr(self, request)(*arguments)
        except NeedsConsent as question:
            return {"question": str(question), "answer": question.answer}
        except (EffectError, OSError, UnicodeError) as error:
            return {"error": str(error)}
        finally:
            self._offers_gallery = False
            self._sync()
        return {"notice": notice} if notice else {}

    def follow_disk(self) -> None:
        try:
            self.document.follow_disk()
        except EffectError:  # It changed again while it was read. The next look will tell.
            return
        self._sync(files_changed=bool(self.effect and self._assets.changed()))

    def close(self) -> None:
        self.cancel_export()
        self.render_thread.stop()
        self.recovery.close()
        if self.export:
            self.export.wait()

    def edit(self, address: list[str | int], value: object, gesture: str | None) -> None:
        self.document.change(edits.with_value(self.document.text, (*address,), value), gesture)

    def rename(self, address: list[str | int], name: str) -> None:
        self.document.change(renaming.with_name(self.document.text, (*address,), name.strip()))
        if len(address) == 2 and str(address[0]).lower() == "emitters":
            for names in (self._muted, self._soloed):
                names[:] = [name.strip() if each == address[1] else each for each in names]

    def retype(self, text: str, gesture: str | None) -> None:
        self.document.change(text, gesture)

    def keep_view(self, address: list[str | int], value: object) -> None:
        """Writes the camera that the user has orbited to, and looks through it."""
        self.edit(address, value, None)
        self._sync()
        self.render_thread.control("home", [])

    def switch_dimensions(self, force: bool) -> None:
        text, unconverted = in_other_dimensions(self.document.text)
        if not force:
            sentences = ["Lengths are converted at 100 pixels to the meter."]
            if self.effect is None or self.effect.canvas is None:
                sentences.append("A 2D effect has no depth and no camera. Undo brings them back.")
            if unconverted:
                sentences.append(f"Then check {listed(unconverted[:_MAX_NAMED_FIELDS], 'and')}.")
            raise NeedsConsent(" ".join(sentences), "Convert")
        self.document.change(text)

    def hide(self, muted: list[str], soloed: list[str]) -> None:
        """Chooses the emitters that the viewport draws. The file and its exports keep all."""
        self._muted, self._soloed = muted, soloed

    def undo(self) -> None:
        self.document.undo()

    def redo(self) -> None:
        self.document.redo()

    def revert(self) -> None:
        self.document.revert()

    def save(self, name: str, force: bool) -> str | None:
        path, old, lender = self.folder.locate_effect(name), self.home, self.document.lender
        if self.effect:
            InputFiles(assets_of(self.effect)).refuse([path])

        def place(file: Path) -> Path:
            is_scenes = lender == gallery.FOLDER
            wish = path.parent / file.relative_to(lender) if is_scenes else path
            return self.folder.locate(wish.parent) / (wish.stem + file.suffix)

        move = partial(file_names.moved, old=old, new=path.parent, lender=lender)
        copy = partial(file_names.with_own_copies, folder=old, lender=lender, place=place)
        self.document.save(path, force, copy, move)
        if old != path.parent and not self._state["isToml"]:
            return f"Saved {name}. It is not valid TOML, so check the names of its files."
        return None

    def open(self, source: str, name: str, force: bool) -> None:
        if source == "file":
            document = document_of(self.folder.locate_openable(name), self.folder)
        elif source == "recovery":
            document = self.recovery.recovered(name)
        else:
            document = copy_of(gallery.path_of(name) if source == "gallery" else BLANK)
        if self.document.has_unsaved_work and not force:
            raise NeedsConsent(f"{self.name} has edits that are not saved.", "Discard the edits")
        self._begin(document)
        self.recovery.follow(document)
        if source == "recovery" and not self.recovery.error:
            self.recovery.discard(name)

    def discard_recovery(self, key: str, force: bool) -> None:
        if not force:
            raise NeedsConsent("They cannot be recovered afterwards.", "Discard the edits")
        self.recovery.discard(key)

    def begin_export(
        self,
        name: str,
        size: list[int],
        fps: float,
        transparent: bool,
        time: float | None,
        force: bool,
    ) -> None:
        path = self.folder.locate(name)
        if self.export and self.export.state == "running":
            raise EffectError("An export is running. Wait for it, or cancel it.")
        if self.effect is None or self.render_thread.problem:
            raise EffectError("The effect has a mistake. Mend it first, or undo.")
        options = ExportOptions((size[0], size[1]), fps, bool(transparent), time)
        self.export = BackgroundExport(self.effect, self.folder, path, options, force)

    def cancel_export(self) -> None:
        if self.export:
            self.export.cancel()

    def dismiss_export(self) -> None:
        if self.export and self.export.state != "running":
            self.export = None

    def _begin(self, document: Document) -> None:
        self.document, self._parsed = document, ParsedDocument(self.folder, document.lender)
        self._assets = WatchedFiles()
        self.hide([], [])
        self._hidden: set[str] = set()
        self._opened += 1
        self.render_thread.clear()

    def _sync(self, files_changed: bool = False) -> None:
        """Brings the render thread, the recovery copy and the state into step with the document."""
        document, parsed = self.document, self._parsed
        is_new = parsed.read(document.text, self.folder.root / self.name, again=files_changed)
        if effect := parsed.effect:
            soloed = effect.emitters.keys() & self._soloed
            hidden = effect.emitters.keys() - soloed if soloed else {*self._muted}
            if is_new or hidden != self._hidden:
                self.render_thread.show(_without_looks(effect, hidden), files_changed)
                self._assets.watch(parsed.files)
            self._hidden = hidden
        self.recovery.follow(document)
        self._state: dict[str, object] = parsed.state() | {
            "name": self.name,
            "text": document.text,
            "opened": self._opened,
            "offersGallery": self._offers_gallery,
            "hasFile": document.path is not None,
            "isEdited": document.is_edited,
            "isRemoved": document.is_removed,
            "canUndo": document.can_undo,
            "canRedo": document.can_redo,
            "changedOnDisk": document.changed_on_disk,
            "muted": [*self._muted],
            "soloed": [*self._soloed],
        }


def _without_looks(effect: Effect, hidden: set[str]) -> Effect:
    """Hidden emitters still run, since others may be born from their particles."""
    if not hidden:
        return effect
    emitters = effect.emitters.items()
    return effect.replace(
        emitters={name: x.replace(look=()) if name in hidden else x for name, x in emitters}
    )
