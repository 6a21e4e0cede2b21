"""The memory of an OpenGL game and of a page, after 2,000 effects have come and gone."""

import gc
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import moderngl
import psutil
from playwright.sync_api import sync_playwright

import motes as m
import motes.gl
from benchmarks.timing import Result

_EARLY, _ALL = 500, 2000
_PLAY = """async ([first, stop]) => {
    for (let n = first; n < stop; n++) {
        const element = document.createElement("motes-effect");
        element.setAttribute("name", `effect${n % 4}`);
        element.style = "width: 48px; height: 32px";
        document.body.append(element);
        await element.ready;
        element.advance(0.1);
        // Six at a time, so that some have a context of their own and some share one.
        if (document.body.children.length > 6) document.body.firstElementChild.remove();
    }
}"""


def effect_number(n: int) -> m.Effect:
    """One of four kinds, with numbers of its own, as a game makes them."""
    looks = [m.Sprite(size=9, blend="add"), m.Trail(0.2, size=3), m.Ball(size=8), m.Pyro()]
    gas = m.Gas(fuel=1, spacing=8, bounds=[[0, 0], [96, 64]])
    forces = gas if n % 4 == 3 else m.Gravity(300 + n)
    jet = m.Emitter(rate=200 + n, position=(48, 50), speed=90, spread=30, forces=forces)
    return m.Effect(jet.replace(look=looks[n % 4]), canvas=(96, 64))


def run() -> Iterator[Result]:
    context = moderngl.create_context(standalone=True, backend="egl")  # type: ignore[arg-type]
    context.simple_framebuffer((96, 64)).use()

    def play_game(first: int, stop: int) -> float:
        for n in range(first, stop):
            sim = m.Simulation(effect_number(n))
            sim.advance(0.1)
            motes.gl.draw(sim)
            context.finish()
        gc.collect()
        return psutil.Process().memory_info().rss

    yield _growth("an OpenGL game", play_game)
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for n in range(4):
            page.add_script_tag(path=m.export(effect_number(n), Path(folder, f"effect{n}.js")))

        def play_page(first: int, stop: int) -> float:
            page.evaluate(_PLAY, [first, stop])
            page.request_gc()
            page.wait_for_timeout(2000)
            return sum(x.memory_full_info().pss for x in psutil.Process().children(True))

        yield _growth("a page", play_page)


def _growth(name: str, play: Callable[[int, int], float]) -> Result:
    early, late = play(0, _EARLY) / 1e6, play(_EARLY, _ALL) / 1e6
    return Result(f"{name}, after {_ALL:,} effects", late, f"after {_EARLY}", early, "MB")
