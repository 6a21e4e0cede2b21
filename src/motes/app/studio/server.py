"""The studio's web server: its page, and starting and stopping it."""

import asyncio
import os
import secrets
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Mount, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from motes.app.studio.editor import Editor
from motes.app.studio.guard import Guard
from motes.app.studio.routes import REFUSED_ERRORS, Routes
from motes.app.studio.tabs import Tabs
from motes.base import limits
from motes.base.errors import EffectError
from motes.base.files import FilePath

_WEB = Path(__file__).parent / "web"
_LOOPBACK = "127.0.0.1"
_MEDIA_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".mjs": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}
"""Python's own table follows the Windows registry, where .mjs is often "text/plain"."""


def serve(effect: FilePath | None = None, port: int = 0, browser: bool = True) -> None:
    """Runs the studio until Ctrl+C, on a gallery scene, a file or a folder."""
    studio = Studio(Editor.starting_from(effect), port)
    print(f"motes studio is at {studio.url}")
    print(f"Files are opened and saved in {studio.editor.folder.root}")
    print("Press Ctrl+C to stop.", flush=True)
    if browser:
        # A browser in the terminal would not return until it is closed.
        threading.Thread(target=webbrowser.open, args=[studio.url], daemon=True).start()
    with suppress(KeyboardInterrupt):
        studio.run()
    if studio.editor.document.has_unsaved_work:
        kept = "Start the studio in this folder again to recover them."
        print(f"{studio.editor.name} has unsaved edits. {studio.editor.recovery.error or kept}")


class Studio:
    """A server that already listens at `url`, and answers once it is run."""

    def __init__(self, editor: Editor, port: int = 0) -> None:
        self.editor = editor
        self._socket = _listen(port)
        token, port = secrets.token_urlsafe(24), self._socket.getsockname()[1]
        self.url = f"http://{_LOOPBACK}:{port}/{token}/"
        config = uvicorn.Config(
            Guard(_app(editor, token), token, port),
            lifespan="on",
            log_level="warning",
            proxy_headers=False,
            ws_max_size=8 * limits.EFFECT_FILE_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


class _PageFiles(StaticFiles):
    """The files of the page, each served with its right media type."""

    def file_response(
        self, full_path: FilePath, stat_result: os.stat_result, scope: Scope, status_code: int = 200
    ) -> Response:
        response = super().file_response(full_path, stat_result, scope, status_code)
        if kind := _MEDIA_TYPES.get(Path(full_path).suffix.lower()):
            response.headers["Content-Type"] = kind
        return response


def _listen(port: int) -> socket.socket:
    if not 0 <= port < 2**16:
        raise EffectError(f"must be from 0 to 65535, not {port}", "port")
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise EffectError(f"port {port} cannot be used: {cause}. Leave out --port.") from None
    # Connections inherit this. Without it, a small message waits 40 ms behind the one before.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _app(editor: Editor, token: str) -> Starlette:
    tabs, handlers = Tabs(editor), Routes(editor)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        serving = asyncio.create_task(tabs.run())
        yield
        serving.cancel()
        editor.close()
        handlers.close()

    routes = [
        *handlers.all(),
        WebSocketRoute("/socket", tabs.connect),
        Mount("/", _PageFiles(directory=_WEB, html=True)),
    ]
    mount = Mount(f"/{token}", routes=routes)
    return Starlette(routes=[mount], lifespan=lifespan, exception_handlers=REFUSED_ERRORS)
