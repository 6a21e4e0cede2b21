"""What the page fetches, and sends, over plain HTTP. Edits and frames go through `tabs`."""

from concurrent.futures import TimeoutError as FutureTimeout
from functools import partial

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from motes.app.studio import previews, wireframes
from motes.app.studio.catalog import catalog
from motes.app.studio.editor import Editor
from motes.app.studio.field_values import samples_of
from motes.app.studio.json_data import to_json
from motes.app.studio.sound_files import SoundFiles
from motes.app.studio.uploads import KINDS, UploadReceiver
from motes.base.errors import EffectError
from motes.base.limits import LATEST_TIME

_WAVEFORM_PEAKS = 800


def refusal(_: Request, error: Exception) -> Response:
    """The answer to a request that an effect's, a file's or the system's error has ended."""
    return PlainTextResponse(str(error).encode(errors="replace"), 422)


REFUSED_ERRORS = dict.fromkeys([EffectError, OSError, FutureTimeout, ClientDisconnect], refusal)


class Routes:
    """The handlers of the studio's routes. All but `upload` only read, on threads of their own."""

    def __init__(self, editor: Editor) -> None:
        self._editor, self._folder = editor, editor.folder
        self._sounds, self._uploads = SoundFiles(), UploadReceiver()

    def all(self) -> list[Route]:
        reads = [self.catalog, self.files, self.thumbnail, self.export, self.sound]
        reads += [self.waveform, self.wireframe, self.samples, self.pick]
        route = partial(Route, methods=["GET"])
        return [
            *(route(f"/{read.__name__}", read) for read in reads),
            Route("/upload", self.upload, methods=["POST"]),
        ]

    def close(self) -> None:
        self._sounds.close()

    def catalog(self, request: Request) -> Response:
        return JSONResponse(catalog(self._folder))

    def files(self, request: Request) -> Response:
        query = request.query_params
        kinds = query.get("kinds", "effect").split(",")
        suffixes = [suffix for kind in kinds for suffix in KINDS.get(kind, ())]
        under, search = query.get("under", ""), query.get("search", "")
        return JSONResponse(self._folder.listing(suffixes, under, search))

    def thumbnail(self, request: Request) -> Response:
        path = self._folder.locate(request.query_params.get("name", ""))
        self._folder.checked_companions(path)
        return Response(previews.thumbnail(path), media_type="image/png")

    async def upload(self, request: Request) -> Response:
        name, size = request.query_params.get("name", ""), request.headers.get("content-length")
        folder = self._folder.locate(self._editor.home)
        path = await self._uploads.receive(name, int(size or 0), request.stream(), folder)
        return JSONResponse({"name": self._folder.name_of(path)})

    def export(self, request: Request) -> Response:
        export = self._editor.export
        if not (export and export.is_ready):
            raise HTTPException(404, "Nothing has been exported.")
        # As an attachment, so that an exported page never runs with the studio's address.
        headers = {"Cache-Control": "no-store"}
        return FileResponse(export.path, filename=export.path.name, headers=headers)

    def sound(self, request: Request) -> Response:
        file, seconds = self._editor.render_thread.sound
        if file is None:
            raise HTTPException(404, "The effect has no sound.")
        return FileResponse(self._sounds.mp3_of(file, seconds), media_type="audio/mpeg")

    def waveform(self, request: Request) -> Response:
        file, seconds = self._editor.render_thread.sound
        return JSONResponse(previews.peaks_of(file, seconds, _WAVEFORM_PEAKS) if file else [])

    def wireframe(self, request: Request) -> Response:
        effect = self._editor.render_thread.effect
        for shape in wireframes.shapes_of(effect).values():
            if wireframes.version_of(shape, effect.dimensions) == request.query_params.get("of"):
                segments = wireframes.wireframe_of(shape, effect.dimensions).astype(float)
                return JSONResponse(segments.round(5).tolist())
        return JSONResponse(None)  # The shape has been edited since.

    def samples(self, request: Request) -> Response:
        effect, path = self._editor.effect, request.query_params.get("path", "")
        return JSONResponse(effect and to_json(samples_of(effect, path, _number(request, "t"))))

    def pick(self, request: Request) -> Response:
        at = _number(request, "x"), _number(request, "y")
        return JSONResponse(self._editor.render_thread.pick(at))


def _number(request: Request, name: str) -> float:
    try:
        if abs(number := float(request.query_params.get(name, 0))) <= LATEST_TIME:
            return number
    except ValueError:
        pass
    raise HTTPException(400, f"{name} must be a number.")
