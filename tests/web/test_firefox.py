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
    "dom.allow_scripts_to_close_windows": True,
    "webgl.force-enabled": True,
    # With a proxy that has no address, and no way round it, Firefox calls nobody.
    "network.proxy.type": 1,
    "network.proxy.failover_direct": False,
    "network.dns.disabled": True,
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
close();
</script>"""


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

    # Its WebGL needs a display.
    command = ["xvfb-run", "-a", FIREFOX, "--profile", tmp_path, (tmp_path / "page.html").as_uri()]
    printed = subprocess.run(command, capture_output=True, text=True, timeout=3 * PATIENCE).stdout
    found = json.loads(printed.partition("\nfound ")[2].partition("\n")[0])

    assert "error" not in found
    for name, effect in effects.items():
        sim, (bits, address) = m.Simulation(effect), found[name]
        sim.advance(SCENES[name])
        assert len(sim) > 0
        assert bits == [sim[x].position.ravel().view(np.uint32).tolist() for x in effect.emitters]
        there = np.asarray(Image.open(BytesIO(b64decode(address.partition(",")[2]))), float)
        assert difference(m.Renderer(SIZE).draw(sim), there, 4).mean() < 4, name
