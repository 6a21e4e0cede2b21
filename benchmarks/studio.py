"""From an edit leaving a tab to the first frame that shows it, over the studio's real socket.

A handle is timed in a browser, from the pointer's event to the next picture that the page paints.
"""

import json
import shutil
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
PAINT_DELAYS = """() => {
    window.delays = [];
    addEventListener("pointermove", ({ timeStamp, buttons }) => buttons && requestAnimationFrame(
        () => setTimeout(() => delays.push(performance.now() - timeStamp))
    ));
}"""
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
        yield from measure_handle(studio)
        with connect(address, origin=origin, max_size=None, proxy=None) as socket:
            yield from measure_look(Tab(socket))
    finally:
        studio.editor.answer("revert", [])  # Or its edits would be offered for recovery.
        studio.stop()
        serving.join()


def measure(tab: Tab) -> Iterator[Result]:
    tab.tell("resize", size=VIEWPORT)
    while tab.frame()["time"] < 1:
        pass
    drags = {"a param's slider": ["params", "power", "value"], "a field": [*EMITTER, "spread"]}
    for name, address in drags.items():
        taken = median(tab.milliseconds_to_show(address, 4 + n / 10) for n in range(21))
        yield Result(f"Studio: dragging {name}", taken, "a frame at 30 fps", 1000 / 30, "ms")
    places = ([n / 50, n / 100, 0] for n in range(21))
    taken = median(tab.milliseconds_to_show([*EMITTER, "position"], place) for place in places)
    yield Result("Studio: particles after a handle", taken, "a frame at 30 fps", 1000 / 30, "ms")
    taken = median(tab.milliseconds_to_show([*EMITTER, "forces"], ["gravity", f]) for f in FORCES)
    yield Result("Studio: a new force", taken, "a quarter of a second", 250, "ms")


def measure_handle(studio: Studio) -> Iterator[Result]:
    from playwright.sync_api import sync_playwright

    studio.editor.answer("open", ["new", "", True])
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 1440, "height": 860})
        page.goto(studio.url)
        page.get_by_role("button", name="Move sparks", exact=True).hover()
        page.evaluate(PAINT_DELAYS)
        page.mouse.down()
        for n in range(200):
            page.mouse.move(500 + n, 400 - n / 2)
        page.mouse.up()
        delays = page.evaluate("delays")
    for name, taken in (("", median(delays)), (", 95th percentile", sorted(delays)[-10])):
        yield Result(f"Studio: a handle{name}", taken, "a frame at 30 fps", 1000 / 30, "ms")


def measure_look(tab: Tab) -> Iterator[Result]:
    tab.tell("resize", size=VIEWPORT)
    tab.tell("open", source="gallery", name="campfire", force=True)
    while "flames" not in (frame := tab.frame())["counts"] or frame["time"] < 1:
        pass
    address = ["emitters", "flames", "look", "intensity"]
    first, *rest = (tab.milliseconds_to_show(address, 1.05 + n / 20) for n in range(22))
    name = "Studio: a look of `campfire`"
    yield Result(f"{name}, first step", first, "a quarter of a second", 250, "ms")
    yield Result(f"{name}, dragged", median(rest), "a frame at 30 fps", 1000 / 30, "ms")
