import json
import random
import struct

import numpy as np
import pytest
import trimesh
from pytest import approx
from support import DATA, needs_data

from motes.assets.meshes import read_mesh
from motes.base.errors import EffectError, EffectWarning
from motes.model.shapes import Mesh

LISTING = DATA / "meshes" / "expected.json"
EXPECTED = json.loads(LISTING.read_text()) if LISTING.exists() else {}
BOX = trimesh.creation.box((1, 2, 3))
TEXTS = {
    "a.obj": BOX.export(file_type="obj"),
    "a.off": BOX.export(file_type="off"),
    "a.stl": BOX.export(file_type="stl_ascii"),
    "a.ply": BOX.export(file_type="ply", encoding="ascii").decode(),
}
FILES = {name: text.encode() for name, text in TEXTS.items()} | {
    f"b.{kind}": BOX.export(file_type=kind) for kind in ("stl", "ply", "glb")
}


def read(folder, name, data):
    path = folder / f"{len(list(folder.iterdir()))}{name}"
    path.write_bytes(data)
    return read_mesh(path)


@needs_data
@pytest.mark.parametrize("name", [name for name in EXPECTED if not name.startswith("_")])
def test_every_sample_has_its_bounds_and_area(name):
    mesh, expected = read_mesh(DATA / "meshes" / name), EXPECTED[name]
    # Faces that are not flat have an area that depends on how they are split.
    leeway = 0.05 if "polygon_area" in expected and "concave" not in name else 1e-4
    assert len(mesh.faces) == expected["triangles"]
    assert mesh.bounds == approx(np.array(expected["bounds"]), rel=1e-5, abs=1e-6)
    assert mesh.areas.sum() == approx(expected.get("polygon_area", expected["area"]), rel=leeway)
    assert mesh.is_closed == expected["watertight"]


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace(" ", " \t").replace("\n", " \n\n").upper().encode(),
        lambda text: text.rstrip().encode(),
    ],
)
def test_text_reads_however_it_was_saved(tmp_path, name, saved):
    assert read(tmp_path, name.upper(), saved(TEXTS[name])).areas.sum() == approx(22)


def test_comments_that_are_not_utf_8_do_no_harm(tmp_path):
    assert read(tmp_path, "a.obj", b"# caf\xe9\n" + FILES["a.obj"]).areas.sum() == approx(22)
    header = (
        b"ply\ncomment caf\xe9, and a long way before the format\nformat binary_little_endian 1.0\n"
        b"element vertex 3\nproperty float x\nproperty float y\nproperty float z\n"
        b"element face 1\nproperty list uchar uchar vertex_indices\nend_header\n"
    )
    data = header + np.eye(3, dtype="<f4").tobytes() + bytes([3, 0, 1, 2])
    assert read(tmp_path, "a.ply", data).areas.sum() == approx(3**0.5 / 2)


@pytest.mark.parametrize("name", FILES)
def test_a_cut_off_file_is_refused_by_name(tmp_path, name):
    assert read(tmp_path, name, FILES[name]).is_closed
    # OBJ states no counts, so it can only be seen to be cut off before its faces or within one.
    for share in (0, 0.02, 0.3, 0.6) if name == "a.obj" else (0, 0.02, 0.3, 0.6, 0.9):
        with pytest.raises(EffectError, match=name):
            read(tmp_path, name, FILES[name][: int(share * len(FILES[name]))])


@pytest.mark.filterwarnings("ignore::motes.EffectWarning")
@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_reads_or_is_refused(tmp_path, name):
    chance = random.Random(1)
    for _ in range(60):
        data = bytearray(FILES[name])
        for _ in range(2):
            data[chance.randrange(len(data))] = chance.choice(b"\0\xff\n -09e,/")
        try:
            assert np.isfinite(read(tmp_path, name, data).corners).all()
        except EffectError as error:
            assert name in str(error)


def test_obj_counts_back_from_each_face(tmp_path):
    text = b"v 0 0 0\nv 1 0 0\nv 0 1 0 1 0 0\nf -3 -2 -1\nv 0 0 4\nf 1/1 \\\n 2//1 -1/2/3 # note\n"
    assert read(tmp_path, "a.obj", text).areas == approx([0.5, 2])


def test_a_stray_sign_in_an_obj_face_is_refused(tmp_path):
    # NumPy reads a lone sign as a number on some systems, and not on others.
    with pytest.raises(EffectError, match=r"sign without a number|'-' in place of a whole number"):
        read(tmp_path, "a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf -3 -2 - 1\n")


def test_big_endian_ply_with_faces_of_several_sizes(tmp_path):
    header = (
        b"ply\nformat binary_big_endian 1.0\nelement vertex 4\nproperty double x\n"
        b"property double y\nproperty double z\nelement face 2\n"
        b"property list uchar short vertex_index\nend_header\n"
    )
    body = struct.pack(">12dB3hB4h", 0, 0, 0, 2, 0, 0, 2, 2, 0, 0, 2, 0, 3, 0, 1, 2, 4, 0, 1, 2, 3)
    assert read(tmp_path, "a.ply", header + body).areas.sum() == 6


@pytest.mark.parametrize(
    ("strips", "triangles"),
    [
        ([[0, 1, 2, 3, 4, 5]], 4),
        ([[0, 1, 2, -1, 2, 3, 4, 5, -1]], 3),
        ([[0, 1, 2], [], [2, 3, 4, 5]], 3),
        ([[0, 1, 2, 3, 3, 2, 2, 3, 4, 5]], 4),
    ],
)
@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian"])
def test_ply_strips_become_triangles_that_face_one_way(tmp_path, strips, triangles, encoding):
    header = (
        f"ply\nformat {encoding} 1.0\nelement vertex 6\nproperty int x\nproperty int y\n"
        f"property int z\nelement tristrips {len(strips)}\n"
        "property list int int vertex_indices\nend_header\n"
    )
    numbers = [part for n in range(6) for part in (n % 2, n // 2, 0)]
    numbers += [number for strip in strips for number in (len(strip), *strip)]
    text, binary = " ".join(map(str, numbers)).encode(), np.array(numbers, "<i4").tobytes()
    mesh = read(tmp_path, "a.ply", header.encode() + (text if encoding == "ascii" else binary))
    a, b, c = mesh.corners.swapaxes(0, 1)
    assert np.cross(b - a, c - a).tolist() == [[0, 0, 1]] * triangles


@pytest.mark.parametrize(("count", "end"), [(0, b""), (0, b"\r\n"), (1, b""), (12, b"exported")])
def test_an_stl_whose_count_is_too_low_is_read_whole(tmp_path, count, end):
    data = FILES["b.stl"][:80] + struct.pack("<I", count) + FILES["b.stl"][84:] + end
    assert read(tmp_path, "a.stl", data).areas.sum() == approx(22)


def test_an_uncounted_stl_that_is_cut_off_is_refused(tmp_path):
    with pytest.raises(EffectError, match="cut off"):
        read(tmp_path, "a.stl", FILES["b.stl"][:80] + bytes(4) + FILES["b.stl"][84:-9])


def test_an_objs_lines_are_not_left_out_silently(tmp_path):
    with pytest.warns(EffectWarning, match=r"a\.obj: .*points and lines \(2\)"):
        assert read(tmp_path, "a.obj", FILES["a.obj"] + b"\nl 1 2\np 3\n").is_closed


@pytest.fixture
def gltf(tmp_path):
    """A document whose buffers are files in the test's folder."""
    files = trimesh.exchange.gltf.export_gltf(BOX.scene())
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    return json.loads(files["model.gltf"])


def test_gltf_is_read_again_when_only_its_numbers_change(tmp_path, gltf):
    before = Mesh(tmp_path / "model.gltf").extent(3)
    for name, data in trimesh.exchange.gltf.export_gltf(BOX.copy().apply_scale(2).scene()).items():
        if name.endswith(".bin"):
            (tmp_path / name).write_bytes(data + bytes(4))
    assert Mesh(tmp_path / "model.gltf").extent(3) == approx(2 * before)


def test_gltf_reads_the_files_beside_it_and_moves_its_nodes(tmp_path, gltf):
    turn = [0, 0, 0.5**0.5, 0.5**0.5]
    gltf["nodes"] = [
        {"children": [1], "rotation": turn},
        {"mesh": 0, "translation": [5, 0, 0], "scale": [-1, 1, 1]},
    ]
    gltf["scenes"] = [{"nodes": [0]}]
    mesh = read(tmp_path, "a.gltf", json.dumps(gltf).encode())
    assert mesh.bounds == approx(np.array([(-1, 4.5, -1.5), (1, 5.5, 1.5)]))
    assert (mesh.outward == 1).all()
    assert set(Mesh(tmp_path / "model.gltf").files()) >= set(tmp_path.glob("*.bin"))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"nodes": [{"children": [0]}], "scenes": [{"nodes": [0]}]}, "its own"),
        ({"buffers": [{"uri": "../other.bin"}] * 2}, "not in its folder"),
        ({"extensionsRequired": ["KHR_draco_mesh_compression"]}, "without compression"),
        ({"accessors": [{"componentType": 5126, "count": 10**12}] * 2}, "limit"),
    ],
)
def test_gltf_that_cannot_be_read_says_why(tmp_path, gltf, change, words):
    with pytest.raises(EffectError, match=words):
        read(tmp_path, "a.gltf", json.dumps(gltf | change).encode())


def test_a_mesh_is_fitted_to_its_size_and_follows_its_file(tmp_path):
    BOX.copy().apply_translation((7, 7, 7)).export(tmp_path / "a.obj")
    shape = Mesh(tmp_path / "a.obj", size=6)
    assert shape.extent(3) == approx(np.array([(-1, -2, -3), (1, 2, 3)]))
    trimesh.creation.icosphere(1).export(tmp_path / "a.obj")
    assert len(shape.surface().faces) == 80
