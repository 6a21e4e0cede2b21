import threading

import pytest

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
