"""The conversation with each open tab.

Nothing is queued for a tab. It is sent the newest state and the newest frame whenever it is ready,
and it must say that it has shown a frame to earn another, so a slow tab costs no memory.
"""

import asyncio
import json
from contextlib import suppress
from typing import Any

from starlette.websockets import WebSocket, WebSocketDisconnect

from motes.app.studio.messages import CONTROLS, REQUESTS, BadMessage, read_message
from motes.app.studio.workbench import Workbench

_FRAMES_IN_FLIGHT = 2
_DISK_SECONDS = 0.25
_UNSUPPORTED_DATA = 1003


class _Tab:
    def __init__(self, socket: WebSocket) -> None:
        self.socket = socket
        self.credit = _FRAMES_IN_FLIGHT
        self.has_news = asyncio.Event()
        self.reply: dict[str, str] | None = None
        self.known: dict[str, Any] = {}
        self.frame: bytes | None = None


class Tabs:
    def __init__(self, workbench: Workbench) -> None:
        self._workbench, self._stage = workbench, workbench.stage
        self._tabs: set[_Tab] = set()
        self._turn = asyncio.Lock()

    async def run(self) -> None:
        """Starts the stage, and passes on what changes by itself: the file, an export."""
        loop = asyncio.get_running_loop()

        def on_news() -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(self._wake)

        self._stage.start(on_news)
        while True:
            await asyncio.sleep(_DISK_SECONDS)
            async with self._turn:
                await asyncio.to_thread(self._workbench.follow_disk)
            self._wake()

    async def attend(self, socket: WebSocket) -> None:
        await socket.accept()
        tab = _Tab(socket)
        self._tabs.add(tab)
        self._wake()
        telling = asyncio.create_task(self._tell(tab))
        try:
            while (event := await socket.receive())["type"] == "websocket.receive":
                await self._hear(tab, event.get("text"))
        except BadMessage:
            await socket.close(_UNSUPPORTED_DATA)
        finally:
            telling.cancel()
            self._tabs.remove(tab)
            self._count_watchers()

    async def _hear(self, tab: _Tab, text: str | None) -> None:
        kind, arguments = read_message(text)
        if kind in CONTROLS:
            self._stage.control(kind, arguments)
        elif kind in REQUESTS:
            async with self._turn:
                with self._stage.expecting_edit():
                    tab.reply = await asyncio.to_thread(self._workbench.answer, kind, arguments)
            self._wake()
        else:
            tab.credit = min(tab.credit + 1, _FRAMES_IN_FLIGHT)
            tab.has_news.set()
            self._count_watchers()

    async def _tell(self, tab: _Tab) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):  # The tab closed meanwhile.
            while await tab.has_news.wait():
                tab.has_news.clear()
                state = self._workbench.state()
                news = {key: part for key, part in state.items() if part != tab.known.get(key)}
                if tab.reply is not None:
                    news |= {"reply": tab.reply, "document": state["document"]}
                tab.known, tab.reply = state, None
                if news:
                    await tab.socket.send_text(json.dumps(news))
                if tab.credit and (frame := self._stage.frame) and frame is not tab.frame:
                    tab.frame, tab.credit = frame, tab.credit - 1
                    self._count_watchers()
                    await tab.socket.send_bytes(frame)

    def _wake(self) -> None:
        self._count_watchers()
        for tab in self._tabs:
            tab.has_news.set()

    def _count_watchers(self) -> None:
        self._stage.set_watched(any(tab.credit for tab in self._tabs))
