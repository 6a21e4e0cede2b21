"""Uploads and previews, as the page asks for them."""

import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import quote, urlsplit

import numpy as np
import pytest
from PIL import Image
from support.links import symlink

import motes as m
from motes.app.studio import uploads
from motes.app.studio.field_values import HandleValues, samples_of
from motes.app.studio.wireframes import wireframe_of
from motes.model import gallery
from motes.model.description import walk


def ask(studio, route, body=None, token=None, **headers):
    address = urlsplit(studio.url)
    headers = {"Origin": f"http://{address.netloc}"} | headers
    headers = {name.replace("_", "-"): value for name, value in headers.items() if value}
    with closing(HTTPConnection(address.netloc, timeout=60)) as connection:
        method = "GET" if body is None else "POST"
        connection.request(method, (token or address.path) + route, body, headers)
        response = connection.getresponse()
        return response.status, response.read()


def upload(studio, name, body=b"data", **options):
    status, answer = ask(studio, f"upload?name={quote(name)}", body, **options)
    return json.loads(answer)["name"] if status == 200 else (status, answer.decode())


def test_an_upload_never_replaces_a_file_or_leaves_the_folder(studio, file):
    symlink(file.with_name("link.png"), file.parents[1] / "outside.png")
    sent = [("a.png", b"1"), ("a.png", b"2"), ("a.png", b"1"), ("link.png", b"1")]
    sent += [("../b.png", b"1"), ("C:\\x\\é: #1.PNG", b"1"), (".c.png", b"1"), ("nul.png", b"1")]
    names = [upload(studio, *each) for each in sent]
    assert names == [
        "a.png",
        "a-2.png",
        "a.png",
        "link-2.png",
        "b.png",
        "é_ _1.PNG",
        "c.png",
        "_nul.png",
    ]
    assert file.with_name("a.png").read_bytes() == b"1"
    assert list(file.parents[1].iterdir()) == [file.parent]


def test_an_upload_needs_the_token_and_the_pages_origin(studio, file):
    for options in ({"token": "/wrong/"}, {"Origin": "http://other.example"}, {"Origin": None}):
        assert upload(studio, "a.png", **options)[0] == 403
    assert list(file.parent.iterdir()) == [file]


def test_an_upload_past_the_limit_is_refused_whatever_it_says_of_its_size(
    studio, file, monkeypatch
):
    assert "256 MB" in upload(studio, "a.png", Content_Length=str(1 << 40))[1]
    monkeypatch.setattr(uploads, "MAX_BYTES", 10)
    assert "limit" in upload(studio, "a.png", iter([bytes(8), bytes(8)]))[1]
    assert "empty" in upload(studio, "a.png", b"")[1]
    assert "too long" in upload(studio, "a" * 300 + ".png")[1]
    assert list(file.parent.iterdir()) == [file]


def test_only_readable_files_in_the_folder_have_thumbnails(studio, file):
    Image.new("RGB", (4, 4)).save(file.parents[1] / "secret.png")
    assert b"outside" in ask(studio, "thumbnail?name=../secret.png")[1]
    assert b"outside" in ask(studio, "files?under=..")[1]
    for suffix in (".png", ".svg", ".glb", ".ttf", ".wav", ".mp4", ".toml"):
        file.with_name(f"bad{suffix}").write_text("bad")
        assert ask(studio, f"thumbnail?name=bad{suffix}")[0] == 422


def test_wireframes_lie_on_their_shapes():
    assert len(box := wireframe_of(m.Box((2, 4, 6)), 3)) == 12
    assert np.abs(box).reshape(-1, 3).tolist() == [[1, 2, 3]] * 24
    rings = wireframe_of(m.Sphere(2), 3)
    assert np.linalg.norm(rings, axis=2) == pytest.approx(2, rel=0.01)
    assert np.linalg.norm(np.diff(rings, axis=1), axis=2).sum() == pytest.approx(
        12 * np.pi, rel=0.01
    )


def test_a_formulas_handle_is_at_its_value():
    emitter = m.Emitter(position="vec(t * far, pointer.y)", start="far / 4", spread=9)
    effect = m.Effect(emitter, params={"far": m.Curve([2, 6], over="t")}, canvas=(9, 9))
    values = HandleValues(effect).at(0.5, (0, 7))
    fields = [values[f"emitters.particles.{name}"] for name in ("position", "start", "spread")]
    assert fields == [[2, 7], 1, 9]


@pytest.mark.parametrize(
    "scene", ["campfire", "fireball", "fireworks", "rain", "thruster", "title"]
)
def test_every_field_of_a_scene_has_samples(scene):
    effect = m.load(gallery.path_of(scene))
    paths = [path for path, value in walk(effect) if path.endswith(("color", "opacity", "speed"))]
    assert [
        path for path in paths if "params" not in path and not samples_of(effect, path, 1)
    ] == []
