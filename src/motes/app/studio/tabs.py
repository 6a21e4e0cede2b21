"""The WebSocket connections to the open browser tabs.

Nothing is queued for a tab. It is sent the newest state and the newest frame whenever it is ready.
Frames use credit-based flow control: a tab earns another by saying that it has shown one, so a slow
tab costs no memory.
"""

import asyncio
import json
from contextlib import suppress

from starlette.websockets import WebSocket, WebSocketDisconnect

from motes.app.studio.editor import Editor
from motes.app.studio.frame_stream import FrameStream
from motes.app.studio.messages import CONTROLS, REQUESTS, BadMessage, read_message

_FRAMES_IN_FLIGHT = 2
_DISK_SECONDS = 0.25
_UNSUPPORTED_DATA = 1003


class _Tab:
    """One connection, with what it was last sent."""

    def __init__(self, socket: WebSocket, stream: FrameStream) -> None:
        self.socket, self.stream = socket, stream
        self.credit = _FRAMES_IN_FLIGHT
        self.has_update = asyncio.Event()
        self.reply: dict[str, str] | None = None
        self.known: dict[str, object] = {}
        self.frame: bytes | None = None


class Tabs:
    """The open tabs, which all share one editor."""

    def __init__(self, editor: Editor) -> None:
        self._editor, self._render_thread = editor, editor.render_thread
        self._tabs: set[_Tab] = set()
        self._editor_lock = asyncio.Lock()

    async def run(self) -> None:
        """Starts the render thread, then polls for changes to the file and to an export."""
        loop = asyncio.get_running_loop()

        def on_update() -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(self._wake)

        self._render_thread.start(on_update)
        while True:
            await asyncio.sleep(_DISK_SECONDS)
            async with self._editor_lock:
                await asyncio.to_thread(self._editor.follow_disk)
            self._wake()

    async def connect(self, socket: WebSocket) -> None:
        await socket.accept()
        tab = _Tab(socket, self._render_thread.open_stream())
        self._tabs.add(tab)
        self._give_credit(tab, 0)
        self._wake()
        sending = asyncio.create_task(self._send_updates(tab))
        try:
            while (event := await socket.receive())["type"] == "websocket.receive":
                await self._receive(tab, event.get("text"))
        except BadMessage:
            await socket.close(_UNSUPPORTED_DATA)
        finally:
            sending.cancel()
            self._tabs.remove(tab)
            self._render_thread.close_stream(tab.stream)

    async def _receive(self, tab: _Tab, text: str | None) -> None:
        kind, arguments, opened = read_message(text)
        if kind in CONTROLS:
            self._render_thread.control(kind, arguments, tab.stream)
        elif kind in REQUESTS:
            async with self._editor_lock:
                with self._render_thread.expecting_edit():
                    tab.reply = await asyncio.to_thread(
                        self._editor.answer, kind, arguments, opened
                    )
            self._wake()
        else:
            self._give_credit(tab, 1)
            tab.has_update.set()

    async def _send_updates(self, tab: _Tab) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):  # The tab closed meanwhile.
            while await tab.has_update.wait():
                tab.has_update.clear()
                state = self._editor.state()
                update = {key: part for key, part in state.items() if part != tab.known.get(key)}
                if tab.reply is not None:
                    update |= {"reply": tab.reply, "document": state["document"]}
                tab.known, tab.reply = state, None
                if update:
                    await tab.socket.send_text(json.dumps(update))
                if tab.credit and (frame := tab.stream.frame) and frame is not tab.frame:
                    tab.frame = frame
                    self._give_credit(tab, -1)
                    await tab.socket.send_bytes(frame)

    def _wake(self) -> None:
        for tab in self._tabs:
            tab.has_update.set()

    def _give_credit(self, tab: _Tab, frames: int) -> None:
        tab.credit = min(tab.credit + frames, _FRAMES_IN_FLIGHT)
        self._render_thread.set_wanted(tab.stream, tab.credit > 0)
