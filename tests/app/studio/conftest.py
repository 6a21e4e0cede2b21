import base64
import gzip
import threading
from io import BytesIO
from itertools import product

import pytest
from PIL import Image
from support.waiting import PATIENCE

from motes.app.studio.editor import Editor
from motes.app.studio.server import Studio

DOT = """\
# One disc, which crosses the canvas.
format = 1
canvas = [200, 100]
duration = 2

[params]
across = { value = 20, min = 10, max = 80 }  # In pixels.

[emitters.dot]
burst = 1
lifetime = 2
position = [50, 50]
velocity = [50, 0]

# How it is drawn.
[emitters.dot.look]
type = "sprite"
mask = "disc"
size = "across"
color = { curve = ["#ff0000", "#ff0000"] }
opacity = { curve = [1, 1] }
"""


@pytest.fixture(autouse=True)
def own_recovery_copies(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("recovery")
    monkeypatch.setattr("motes.app.studio.recovery.recovery_home", lambda _: home)


@pytest.fixture
def file(tmp_path):
    file = tmp_path.resolve() / "work" / "dot.toml"
    file.parent.mkdir()
    file.write_text(DOT)
    return file


@pytest.fixture
def studio(file, caplog):
    studio = Studio(Editor.starting_from(file))
    serving = threading.Thread(target=studio.run, daemon=True)
    serving.start()
    yield studio
    studio.stop()
    serving.join(20)
    assert not serving.is_alive()
    assert not [record for record in caplog.get_records("call") if record.levelname == "ERROR"]


@pytest.fixture
def page(browser, studio):
    """The studio's page, paused. A script's error, or a request to another address, fails."""
    from support.studio_page import button

    page = browser.new_page(viewport={"width": 1000, "height": 760})
    page.set_default_timeout(1000 * PATIENCE)
    mishaps = []
    page.on("pageerror", lambda error: mishaps.append(error.stack))
    page.on(
        "request",
        lambda sent: sent.url.startswith((studio.url, "blob:")) or mishaps.append(sent.url),
    )
    page.goto(studio.url)
    button(page, "Pause").click()
    yield page
    page.close()
    assert not mishaps, "\n".join({*mishaps})


@pytest.fixture
def packed_pex(tmp_path):
    """A Particle Designer file that has its texture inside it."""
    Image.new("RGBA", (8, 8), "white").save(picture := BytesIO(), "TIFF")
    settings = {"maxParticles": 100, "particleLifespan": 2, "duration": -1}
    settings |= {"startParticleSize": 20, "finishParticleSize": 20}
    settings |= {"blendFuncSource": 770, "blendFuncDestination": 771}
    settings["textureImageData"] = base64.b64encode(gzip.compress(picture.getvalue())).decode()
    for end, part in product(("start", "finish"), ("Red", "Green", "Blue", "Alpha")):
        settings[f"{end}Color{part}"] = 1
    tags = "".join(f'<{name} value="{value}"/>' for name, value in settings.items())
    (file := tmp_path / "fire.pex").write_text(
        f"<particleEmitterConfig>{tags}</particleEmitterConfig>"
    )
    return file
