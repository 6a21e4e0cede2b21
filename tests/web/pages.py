"""Pages with exported effects on them, opened from files."""

from base64 import b64decode
from io import BytesIO

import numpy as np
from PIL import Image
from support.waiting import PATIENCE

import motes as m

_BITS = """([name]) => {
    const { count, ...arrays } = el.particles(name);
    const text = (x) => Array.from(new Uint8Array(x.buffer), (n) => String.fromCharCode(n));
    const packed = Object.entries(arrays).map(([field, x]) => [field, btoa(text(x).join(""))]);
    return { count, ...Object.fromEntries(packed) };
}"""

DOT = m.Effect(
    m.Emitter(
        burst=1,
        position=(20, 30),
        velocity=(10, 0),
        lifetime=np.inf,
        look=m.Sprite(mask="disc", size="diameter", color="tint"),
    ),
    params={"diameter": m.Param(20, min=1, max=40), "tint": "#3366cc", "wind": (1, 2)},
    canvas=(100, 60),
    duration=5,
)
"""Most tests of the element play this, so that it is compiled once."""


def element(name="effect", size=(100, 60), attributes="paused", inside=""):
    style = f"width: {size[0]}px; height: {size[1]}px"
    return f'<motes-effect name="{name}" style="{style}" {attributes}>{inside}</motes-effect>'


class Site:
    """A folder of exports. No page of it may fetch anything else, or leave an error uncaught."""

    def __init__(self, browser, folder):
        self.folder, self._browser, self._contexts, self._mishaps = folder, browser, [], []

    def export(self, effect, name="effect"):
        return f'<script src="{m.export(effect, self.folder / f"{name}.js").name}"></script>'

    def play(self, effect, size=(100, 60), attributes="paused", **options):
        return self.open(self.export(effect) + element("effect", size, attributes), **options)

    def open(self, body, **options):
        file = self.folder / f"page{len(self._contexts)}.html"
        file.write_text(
            f'<!doctype html><meta charset="utf-8"><body style="margin: 0">{body}', "utf-8"
        )
        return self.visit(file, **options)

    def visit(self, file, before="", waits=True, **options):
        """`el` is the page's first effect."""
        self._contexts.append(self._browser.new_context(**options))
        page = self._contexts[-1].new_page()
        page.set_default_timeout(1000 * PATIENCE)
        page.on("pageerror", lambda error: self._mishaps.append(error))
        page.on("console", lambda x: "GL_INVALID" in x.text and self._mishaps.append(x.text))
        page.on("request", lambda x: x.url.startswith("file:") or self._mishaps.append(x.url))
        page.add_init_script(before)
        page.goto(file.as_uri())
        page.evaluate("window.el = document.querySelector('motes-effect')")
        if waits:
            page.evaluate("el.ready")
        return page

    def close(self):
        for context in self._contexts:
            context.close()
        assert self._mishaps == []


def assert_same_particles(page, sim):
    for name in sim.effect.emitters:
        there, here = page.evaluate(_BITS, [name]), sim[name]
        assert there.pop("count") == len(here), name
        for field, text in there.items():
            bits = np.frombuffer(b64decode(text), np.uint32)
            assert np.array_equal(bits, here[field].ravel().view(np.uint32)), (name, field)


def drawn(page):
    """The pixels of `el`'s canvas, with straight alpha."""
    address = page.evaluate("el.advance(0), el.shadowRoot.querySelector('canvas').toDataURL()")
    return np.asarray(Image.open(BytesIO(b64decode(address.partition(",")[2]))), float)


def seen(page):
    """What a visitor sees of the page."""
    return np.asarray(Image.open(BytesIO(page.screenshot())).convert("RGB"), int)
