"""From an edit leaving a tab to the first frame that shows it, over the studio's real socket."""

import json
import threading
import time
from collections.abc import Iterator
from statistics import median
from typing import Any

from websockets.sync.client import ClientConnection, connect

from benchmarks.timing import Result
from motes.app.studio.editor import Editor
from motes.app.studio.server import Studio

VIEWPORT = (864, 560)
EMITTER = ["emitters", "sparks"]
FORCES = ("vortex", "attract", "wander", "limit", "turbulence")


class Tab:
    def __init__(self, socket: ClientConnection) -> None:
        self.socket = socket

    def tell(self, kind: str, **fields: Any) -> None:
        self.socket.send(json.dumps({"type": kind, **fields}))

    def frame(self) -> dict[str, Any]:
        while isinstance(message := self.socket.recv(), str):
            pass
        self.tell("shown")
        return dict(json.loads(message[4 : 4 + int.from_bytes(message[:4])]))

    def milliseconds_to_show(self, address: list[str], value: Any) -> float:
        shown, began = self.frame()["edits"], time.perf_counter()
        self.tell("edit", address=address, value=value)
        while self.frame()["edits"] == shown:
            pass
        return 1000 * (time.perf_counter() - began)


def run() -> Iterator[Result]:
    studio = Studio(Editor.starting_from(None))
    serving = threading.Thread(target=studio.run)
    serving.start()
    address, origin = studio.url.replace("http", "ws") + "socket", studio.url.rsplit("/", 2)[0]
    try:
        with connect(address, origin=origin, max_size=None, proxy=None) as socket:
            yield from measure(Tab(socket))
    finally:
        studio.stop()
        serving.join()


def measure(tab: Tab) -> Iterator[Result]:
    tab.tell("resize", size=VIEWPORT)
    while tab.frame()["time"] < 1:
        pass
    drags = {"a param's slider": ["params", "power", "value"], "a field": [*EMITTER, "spread"]}
    for name, address in drags.items():
        taken = median(tab.milliseconds_to_show(address, 4 + n / 10) for n in range(21))
        yield Result(f"Studio: dragging {name}", taken, "a frame at 30 fps", 1000 / 30, "ms", 1)
    taken = median(tab.milliseconds_to_show([*EMITTER, "forces"], ["gravity", f]) for f in FORCES)
    yield Result("Studio: a new force", taken, "a quarter of a second", 250, "ms", 1)
