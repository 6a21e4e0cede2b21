"""10,000 bouncing sparks in Chromium, beside tsParticles, three.quarks and motes' native step."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Route, sync_playwright

import motes as m
from benchmarks.timing import Result

PEERS = Path(__file__).with_name("web_peers")
_ISOLATED = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
}
"""Only such a page has a clock that is finer than a tenth of a millisecond."""
_ROUNDS, _WARM_UP, _SECONDS = 80, 30, 1.0
_STEPS = f"""() => {{
    const element = document.querySelector("motes-effect"), start = performance.now();
    element.style = "width: 1px; height: 1px";
    element.advance({_SECONDS});
    return performance.now() - start;
}}"""

SPARKS = m.Effect(
    {
        "sparks": m.Emitter(
            rate=5000,
            spread=20,
            speed=m.Range(3, 6),
            lifetime=2,
            forces=[m.Gravity()],
            collide=m.Bounce(restitution=0.4),
            look=m.Sprite(size=0.02, blend="add", color="#ff9933"),
        )
    },
    {"floor": m.Object(m.Plane(), visible=False)},
    camera=m.Camera((0, 1.4, 5), (0, 0.8, 0)),
)


def run() -> Iterator[Result]:
    subprocess.run(["npm", "install", "--silent", "--no-package-lock"], cwd=PEERS, check=True)
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        script = m.export(SPARKS, Path(folder, "sparks.js"))

        def serve(route: Route) -> None:
            name = route.request.url.removeprefix("http://localhost/")
            route.fulfill(path=script if name == script.name else PEERS / name, headers=_ISOLATED)

        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.route("**/*", serve)
        page.goto("http://localhost/race.html")
        counts, times = zip(*page.evaluate(f"race({_ROUNDS})"), strict=True)
        assert all(abs(count - 10_000) < 300 for count in counts), counts
        ours, *peers = (median(each[_WARM_UP:]) for each in times)
        title = "10,000 sparks in a page, on its main thread"
        for name, peer in zip(("tsParticles", "three.quarks"), peers, strict=True):
            yield Result(title, ours, name, peer, "ms a frame")

        sim, in_page, native = m.Simulation(SPARKS, threads=1), [], []
        sim.advance(3)
        for _ in range(21):
            in_page.append(page.evaluate(_STEPS))
            page.wait_for_timeout(100)
            start = time.perf_counter()
            sim.advance(_SECONDS)
            native.append((time.perf_counter() - start) * 1e3)
        ours, peer = (median(x) * 1e3 / (60 * _SECONDS) for x in (in_page, native))
        yield Result("their step in WebAssembly", ours, "native, one thread", peer, "µs")
