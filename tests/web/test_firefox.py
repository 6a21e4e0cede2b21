"""A few scenes in Firefox, which has its own WebAssembly compiler and its own WebGL."""

import json
import shutil
import subprocess
from base64 import b64decode
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from support.opengl import difference
from support.waiting import PATIENCE
from web.pages import element

import motes as m

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
SCENES = {"campfire": 0.5, "fireworks": 2.5, "dam-break": 0.3, "constellation": 1}
SIZE = (320, 180)
PREFERENCES = {
    "browser.dom.window.dump.enabled": True,
    "webgl.force-enabled": True,
    "network.dns.disabled": True,  # So that it does not look for updates.
}
REPORT = """<script type="module">
const found = {};
try {
    for (const [name, [seconds, emitters]] of Object.entries(asked)) {
        const el = document.querySelector(`[name="${name}"]`);
        await el.ready;
        el.advance(seconds);
        const bits = emitters.map((x) => [...new Uint32Array(el.particles(x).position.buffer)]);
        found[name] = [bits, el.shadowRoot.querySelector("canvas").toDataURL()];
    }
} catch (error) {
    found.error = error.message;
}
dump(`\\nfound ${JSON.stringify(found)}\\n`);
</script>"""


def report_of(folder):
    """Firefox gets a display, which its WebGL needs, and is ended once the page has spoken."""
    command = ["timeout", str(3 * PATIENCE), "xvfb-run", "-a", FIREFOX, "--profile", folder]
    command.append((folder / "page.html").as_uri())
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as firefox:
        line = next((x for x in firefox.stdout if x.startswith("found ")), None)
        firefox.terminate()  # timeout passes this on to all that it started.
    assert line, "the page reported nothing"
    return json.loads(line.removeprefix("found "))


@pytest.mark.skipif(not (FIREFOX and shutil.which("xvfb-run")), reason="no firefox or xvfb-run")
def test_it_has_the_same_particles_and_pictures(tmp_path):
    effects = {name: m.load(name) for name in SCENES}
    asked = {name: [SCENES[name], [*effect.emitters]] for name, effect in effects.items()}
    page = f"<!doctype html><script>const asked = {json.dumps(asked)}</script>{REPORT}"
    for name, effect in effects.items():
        m.export(effect, tmp_path / f"{name}.js")
        page += f'<script src="{name}.js"></script>{element(name, SIZE)}'
    (tmp_path / "page.html").write_text(page)
    preferences = [f'user_pref("{name}", {json.dumps(x)});' for name, x in PREFERENCES.items()]
    (tmp_path / "user.js").write_text("\n".join(preferences))

    found = report_of(tmp_path)
    assert "error" not in found
    for name, effect in effects.items():
        sim, (bits, address) = m.Simulation(effect), found[name]
        sim.advance(SCENES[name])
        assert len(sim) > 0
        assert bits == [sim[x].position.ravel().view(np.uint32).tolist() for x in effect.emitters]
        there = np.asarray(Image.open(BytesIO(b64decode(address.partition(",")[2]))), float)
        assert difference(m.Renderer(SIZE).draw(sim), there, 4).mean() < 4, name
