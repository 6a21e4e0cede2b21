"""The server as a tab sees it, without a browser."""

import json
import mimetypes
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import closing
from http.client import HTTPConnection
from io import BytesIO
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image
from support.links import symlink
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

import motes as m
from motes.model import gallery, presets


def get(url, path=None, **headers):
    address = urlsplit(url)
    connection = HTTPConnection(address.netloc, timeout=60)
    connection.request("GET", path or address.path, headers=headers)
    with connection.getresponse() as response:
        return response.status, response.read()


def socket_of(url, **options):
    options.setdefault("origin", f"http://{urlsplit(url).netloc}")
    return connect(url.replace("http", "ws") + "socket", max_size=None, proxy=None, **options)


class Tab:
    def __init__(self, socket):
        self.socket, self.state, self.frames = socket, {}, 0

    def tell(self, kind, **fields):
        self.socket.send(json.dumps({"type": kind, **fields}))

    def ask(self, kind, **fields):
        self.state.pop("reply", None)
        self.tell(kind, **fields)
        return self.until(lambda: "reply" in self.state)["reply"]

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            message = self.socket.recv(deadline - time.monotonic())
            if isinstance(message, str):
                self.state |= json.loads(message)
            else:
                end = 4 + int.from_bytes(message[:4])
                self.state["frame"], self.picture = json.loads(message[4:end]), message[end:]
                self.frames += 1
                self.tell("shown")
        return self.state

    def problem(self):
        return self.until(lambda: self.state["document"]["problem"])["document"]["problem"]

    def keeps_playing(self):
        frames = self.frames
        self.until(lambda: self.frames > frames + 3 and self.state["frame"]["counts"] == {"dot": 1})
        return self.state["frame"]["isPlaying"]


@pytest.fixture
def tab(studio):
    with socket_of(studio.url) as socket:
        tab = Tab(socket)
        tab.until(lambda: tab.frames)
        yield tab


def test_only_the_printed_address_is_answered(studio):
    address = urlsplit(studio.url)
    assert address.hostname == "127.0.0.1"
    assert get(studio.url)[0] == get(studio.url, Host=f"localhost:{address.port}")[0] == 200
    for path in ("/", "/catalog", "/main.mjs", "/wrong/", address.path[:-2] + "/"):
        assert get(studio.url, path)[0] == 403
    assert get(studio.url, Host=f"other.example:{address.port}")[0] == 403
    assert get(studio.url, Origin="http://other.example")[0] == 403
    for path in ("../server.py", "%2e%2e/server.py", "thumbnails/..%2fpresets%2ffire"):
        assert get(studio.url, address.path + path)[0] == 404


def test_the_page_has_its_media_types_whatever_the_system_says(studio, monkeypatch):
    mimetypes.init()
    address = urlsplit(studio.url)
    for name, kind in [
        ("", "text/html"),
        ("main.mjs", "text/javascript"),
        ("layout.css", "text/css"),
        ("icon.svg", "image/svg+xml"),
        ("thumbnails/rain.webp", "image/webp"),
    ]:
        suffix = os.path.splitext(name)[1] or ".html"
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
        assert mimetypes.guess_type(f"a{suffix}")[0] == "text/plain"
        with closing(HTTPConnection(address.netloc, timeout=60)) as connection:
            connection.request("GET", address.path + name)
            assert connection.getresponse().headers.get_content_type() == kind


def test_every_scene_and_preset_has_a_thumbnail(studio):
    names = [*gallery.names(), *(f"presets/{name}" for name in ("plain", *presets.names()))]
    missing = [n for n in names if get(f"{studio.url}thumbnails/{n}.webp")[0] != 200]
    assert not missing, "run docs/make/thumbnails.py"


@pytest.mark.parametrize("origin", [None, "null", "http://other.example", "http://127.0.0.1:1"])
def test_no_other_page_can_open_the_socket(studio, origin):
    with pytest.raises(InvalidStatus, match="403"):
        socket_of(studio.url, origin=origin)


def test_nothing_outside_the_folder_is_read_or_written(tab, file):
    outside = file.parents[1]
    (outside / "secret.toml").write_text("secret = 1")
    Image.new("RGB", (4, 4)).save(outside / "secret.png")
    symlink(file.parent / "link", outside)
    for way in ("..", "link", str(outside)):
        export = {"name": f"{way}/out.gif", "size": [20, 10], "fps": 5}
        assert "outside" in tab.ask("open", source="file", name=f"{way}/secret.toml")["error"]
        assert "outside" in tab.ask("save", name=f"{way}/out.toml")["error"]
        assert "outside" in tab.ask("begin_export", **export)["error"]
        tab.ask("edit", address=["emitters", "dot", "look", "texture"], value=f"{way}/secret.png")
        assert "outside" in tab.problem()["message"]
    assert "error" in tab.ask("save", name="script.py")
    assert {path.name for path in outside.iterdir()} == {"work", "secret.toml", "secret.png"}


def test_a_mesh_cannot_name_a_file_outside_the_folder(tab, file):
    (file.parents[1] / "secret.bin").write_bytes(bytes(36))
    symlink(file.parent / "link.bin", file.parents[1] / "secret.bin")
    gltf = {"asset": {"version": "2.0"}, "buffers": [{"uri": "link.bin", "byteLength": 36}]}
    (file.parent / "rock.gltf").write_text(json.dumps(gltf))
    tab.ask(
        "edit", address=["objects", "rock", "shape"], value={"type": "mesh", "file": "rock.gltf"}
    )
    assert "outside" in tab.problem()["message"]


def test_a_paused_frame_is_exactly_what_renders(tab, file):
    tab.tell("resize", size=[400, 400])
    tab.tell("seek", time=0.5)
    tab.until(lambda: tab.state["frame"]["time"] == 0.5 and tab.picture.startswith(b"BM"))
    sim = m.Simulation(m.load(file))
    sim.seek(0.5)
    rendered = m.Renderer((400, 200)).draw(sim)[..., :3]
    assert rendered.any()
    assert np.array_equal(Image.open(BytesIO(tab.picture)), rendered)


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        ("rate", 1e12, "limit"),
        ("rate", "1e12 * across", "limit"),
        ("speed", "acros", "across"),
        ("look", {"type": "sprite", "texture": "missing.png"}, "missing.png"),
    ],
)
def test_a_mistake_is_placed_and_the_last_good_effect_plays_on(tab, field, value, words):
    tab.ask("edit", address=["emitters", "dot", field], value=value)
    problem = tab.problem()
    assert words in problem["message"]
    assert problem["path"].startswith("emitters.dot") and problem["line"] >= 9
    assert tab.keeps_playing()
    tab.ask("undo")
    tab.until(lambda: not tab.state["document"]["problem"])


def test_a_tab_that_shows_nothing_is_sent_nothing_more(studio):
    with socket_of(studio.url) as socket:
        frames = 0
        while frames < 2:
            frames += isinstance(socket.recv(60), bytes)
        time.sleep(0.2)
        last = studio.editor.render_thread.streams[0].frame
        with pytest.raises(TimeoutError):
            socket.recv(0.4)
        assert studio.editor.render_thread.streams[0].frame is last


@pytest.mark.parametrize(
    "message", ["{", "[]", b"\0", '{"type": "close"}', '{"type": "seek", "time": NaN}']
)
def test_a_malformed_message_ends_only_its_own_connection(studio, tab, message):
    with socket_of(studio.url) as socket, pytest.raises(ConnectionClosedError):
        socket.send(message)
        while True:
            socket.recv(60)
    assert tab.keeps_playing()


def test_a_cancelled_export_leaves_the_old_file_whole(tab, file):
    old = file.with_name("dot.mp4")
    old.write_text("old")
    tab.ask("edit", address=["duration"], value=5000)
    export = {"name": "dot.mp4", "size": [200, 100], "fps": 30}
    assert "exists" in tab.ask("begin_export", **export)["question"]
    assert tab.ask("begin_export", **export, force=True) == {}
    assert tab.until(lambda: tab.state["export"]["done"])["export"]["total"] == 150_000
    tab.ask("cancel_export")
    tab.until(lambda: tab.state["export"]["state"] == "cancelled")
    assert sorted(file.parent.iterdir()) == [old, file] and old.read_text() == "old"


def test_a_texture_is_not_overwritten_even_when_the_user_insists(tab, file):
    export = {"size": [20, 10], "fps": 5}
    for request, name, fields in (("begin_export", "dot.gif", export), ("save", "art.toml", {})):
        texture = file.with_name(name)
        Image.new("RGB", (4, 4)).save(texture, "PNG")
        before = texture.read_bytes()
        tab.ask("edit", address=["emitters", "dot", "look", "texture"], value=name)
        assert "the effect reads" in tab.ask(request, name=name, force=True, **fields)["error"]
        assert texture.read_bytes() == before


def test_renaming_an_object_renames_what_mentions_it(tab):
    tab.ask("edit", address=["objects", "wall"], value={"shape": {"type": "circle"}})
    tab.ask(
        "edit", address=["emitters", "dot", "collide"], value=[{"type": "kill", "object": "wall"}]
    )
    tab.ask("rename", address=["objects", "wall"], name="the end")
    document = tab.state["document"]
    assert document["data"]["emitters"]["dot"]["collide"][0]["object"] == "the end"
    assert not document["problem"]


def test_the_command_prints_its_address_and_ends_quietly(tmp_path):
    command = [sys.executable, "-m", "motes", "studio", "cascade", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as server:
        try:
            url = re.search(r"http://\S+", server.stdout.readline())[0]
            with socket_of(url) as socket:
                tab = Tab(socket)
                tab.until(lambda: tab.frames)
                assert tab.ask("save", name="mine.toml") == {}
            if os.name == "posix":  # Windows cannot send Ctrl+C to one process alone.
                server.send_signal(signal.SIGINT)
                assert server.communicate(timeout=30)[1] == ""
        finally:
            server.kill()
    assert m.load(tmp_path / "mine.toml") == m.load("cascade")


def test_a_request_that_takes_long_does_not_hold_up_the_frames(studio, tab):
    with studio.editor.render_thread.expecting_edit():
        assert tab.keeps_playing()
