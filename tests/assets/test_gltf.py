import json
import struct

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation, Slerp
from support import DATA, needs_data
from support.gltf import TRIANGLE, Gltf

from motes.assets.meshes import buffer_files, read_mesh
from motes.assets.meshes.gltf.document import GltfDocument
from motes.base.errors import EffectError, EffectWarning

pytestmark = pytest.mark.filterwarnings("error")

POINTS = np.array(TRIANGLE, float)
QUARTER_TURN = [0, 0, 0.5**0.5, 0.5**0.5]
FIRST_JOINT = (0, 0, 0, 0), (255, 0, 0, 0)


@pytest.fixture
def gltf():
    return Gltf()


@pytest.fixture
def read(tmp_path):
    def read(document):
        (tmp_path / "a.gltf").write_text(json.dumps(document))
        return read_mesh(tmp_path / "a.gltf")

    return read


def test_only_its_joints_place_a_skinned_mesh(gltf, read):
    armature = np.array([[0.01, 0, 0, 0], [0, 0, -0.01, 0], [0, 0.01, 0, 0], [0, 0, 0, 1]])
    inverse_bind = gltf.accessor([np.linalg.inv(armature).T.ravel()])
    gltf.rig([{"translation": [0, 0, 300]}], FIRST_JOINT, inverseBindMatrices=inverse_bind)
    gltf["nodes"].append({"matrix": armature.T.ravel().tolist(), "children": [0, 1]})
    gltf["scenes"] = [{"nodes": [2]}]
    assert read(gltf).vertices == approx(np.add(POINTS, (0, -3, 0)), abs=1e-6)


def test_every_set_of_joints_counts_and_weights_are_brought_to_a_sum_of_one(gltf, read):
    joints = [{"translation": [8, 0, 0]}, {"translation": [0, 0, 4]}]
    gltf.rig(joints, ((0, 99, 0, 0), (60, 0, 0, 0)), ((0, 0, 1, 0), (0, 0, 180, 0)))
    assert read(gltf).vertices == approx(np.add(POINTS, (2, 0, 3)))


@pytest.mark.parametrize("mirror", ["node", "joint", "instance"])
def test_a_mirrored_face_keeps_its_front(gltf, read, mirror):
    if mirror == "node":
        gltf.node["scale"] = [-1, 1, 1]
    elif mirror == "joint":
        gltf.rig([{"scale": [-1, 1, 1]}], FIRST_JOINT)
    else:
        attributes = {"SCALE": gltf.accessor([(-1, 1, 1)])}
        gltf.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    a, b, c = read(gltf).corners[0]
    assert min(a[0], b[0], c[0]) == -1
    assert np.cross(b - a, c - a) == approx((0, 0, 2))


@pytest.mark.parametrize(
    ("of_mesh", "of_node", "top"),
    [(None, None, (0, 2, 0)), ([1, 0.5], None, (2, 5, 0)), ([1, 0.5], [0, -1], (-4, 2, 0))],
)
def test_morph_weights_are_the_nodes_or_else_the_meshs(gltf, read, of_mesh, of_node, top):
    gltf.primitive["targets"] = [
        {"POSITION": gltf.accessor([(0, 0, 0), (0, 0, 0), (0, 3, 0)])},
        {"POSITION": gltf.sparse_accessor(3, {2: (4, 0, 0)})},
    ]
    for holder, weights in ((gltf.mesh, of_mesh), (gltf.node, of_node)):
        holder |= {"weights": weights} if weights else {}
    assert read(gltf).vertices == approx(np.array([*TRIANGLE[:2], top]))


def test_a_mesh_is_morphed_before_it_is_skinned(gltf, read):
    gltf.primitive["targets"] = [{"POSITION": gltf.accessor([(1, 0, 0)] * 3)}]
    gltf.mesh["weights"] = [1]
    gltf.rig([{"rotation": QUARTER_TURN}], FIRST_JOINT)
    assert read(gltf).vertices == approx(np.array([(0, 1, 0), (0, 2, 0), (-2, 1, 0)]), abs=1e-6)


@pytest.mark.parametrize(("normalized", "unit"), [(True, 1), (False, 127)])
def test_quantized_positions(gltf, read, normalized, unit):
    rows = [(0, 0, 0), (127, 0, 0), (0, -127, 0)]
    gltf.primitive["attributes"]["POSITION"] = gltf.accessor(rows, "i1", normalized=normalized)
    gltf["extensionsRequired"] = ["KHR_mesh_quantization", "KHR_texture_transform"]
    assert read(gltf).vertices == approx(np.array(rows) / 127 * unit)


def test_instances_are_placed_within_their_node(gltf, read):
    attributes = {
        "TRANSLATION": gltf.accessor([(0, 0, 1), (5, 0, 0)]),
        "ROTATION": gltf.accessor([(0, 0, 0, 1), QUARTER_TURN]),
    }
    gltf.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    gltf.node["scale"] = [2, 2, 2]
    gltf["extensionsRequired"] = ["EXT_mesh_gpu_instancing"]
    expected = [[(0, 0, 2), (2, 0, 2), (0, 4, 2)], [(10, 0, 0), (10, 2, 0), (6, 0, 0)]]
    assert read(gltf).corners == approx(np.array(expected), abs=1e-6)


def test_a_hidden_node_hides_its_children(gltf, read):
    hidden = {"extensions": {"KHR_node_visibility": {"visible": False}}, "children": [2]}
    gltf["nodes"] += [hidden, {"mesh": 0}]
    gltf["scenes"] = [{"nodes": [0, 1]}]
    assert len(read(gltf).faces) == 1


def test_nodes_count_in_a_file_without_scenes(gltf, read):
    del gltf["scenes"]
    gltf["nodes"].append({"children": [0], "translation": [0, 0, 7]})
    assert read(gltf).vertices == approx(np.add(POINTS, (0, 0, 7)))


def test_what_is_left_out_is_named(gltf, read):
    gltf.mesh["primitives"] += [gltf.primitive | {"mode": mode} for mode in range(4)]
    gltf["meshes"].append(gltf.mesh)
    gltf["nodes"].append({"mesh": 1})
    gltf |= {"scenes": [{"nodes": [1]}, {"nodes": [0]}], "scene": 1, "animations": [{}, {}]}
    words = r"a\.gltf.* points or lines \(4\), meshes outside .* \(1\), animations \(2\)"
    with pytest.warns(EffectWarning, match=words):
        assert len(read(gltf).faces) == 1


@pytest.mark.parametrize(
    "name", ["KHR_draco_mesh_compression", "EXT_meshopt_compression", "ACME_bent_space"]
)
def test_a_required_extension_is_refused_by_name_and_an_optional_one_is_not(gltf, read, name):
    assert len(read(gltf | {"extensionsUsed": [name]}).faces) == 1
    with pytest.raises(EffectError, match=name):
        read(gltf | {"extensionsUsed": [name], "extensionsRequired": [name]})


def test_compression_without_plain_data_is_refused_though_it_is_not_declared(gltf, read):
    gltf["buffers"].append({"extensions": {"EXT_meshopt_compression": {"fallback": True}}})
    gltf["bufferViews"][0]["buffer"] = 1
    with pytest.raises(EffectError, match="EXT_meshopt_compression"):
        read(gltf)
    del gltf["accessors"][0]["bufferView"]
    gltf.primitive["extensions"] = {"KHR_draco_mesh_compression": {}}
    with pytest.raises(EffectError, match="KHR_draco_mesh_compression"):
        read(gltf)


def test_a_joint_that_the_skin_lacks_is_refused(gltf, read):
    gltf.rig([{}], ((1, 0, 0, 0), (255, 0, 0, 0)))
    with pytest.raises(EffectError, match="joint is not among the 1"):
        read(gltf)


def test_a_glb_names_its_outside_buffers(gltf, tmp_path):
    gltf["buffers"] = [{"byteLength": 4}, {"uri": "more%20numbers.bin"}]
    text = json.dumps(gltf).encode()
    header = struct.pack("<4s3I4s", b"glTF", 2, 20 + len(text), len(text), b"JSON")
    (tmp_path / "a.glb").write_bytes(header + text)
    assert buffer_files(tmp_path / "a.glb") == [tmp_path / "more numbers.bin"]


def freeze(document, animation, time):
    """Writes the animation's pose at that time into the nodes."""
    for channel in animation["channels"]:
        sampler, path = animation["samplers"][channel["sampler"]], channel["target"]["path"]
        times = document.accessor(sampler["input"], "SCALAR").ravel()
        keys = document.accessor(sampler["output"], "VEC4" if path == "rotation" else "VEC3")
        now = np.clip(time, times[0], times[-1])
        if sampler.get("interpolation") == "STEP":
            value = keys[times <= now][-1]
        elif path == "rotation":
            value = Slerp(times, Rotation.from_quat(keys))(now).as_quat()
        else:
            value = [np.interp(now, times, part) for part in keys.T]
        document.json["nodes"][channel["target"]["node"]][path] = list(value)


@needs_data
@pytest.mark.parametrize("time", ["0.25", "0.5"])
@pytest.mark.parametrize("name", ["Fox.glb", "CesiumMan.glb"])
def test_a_posed_model_has_the_bounds_that_blender_gives_it(tmp_path, read, name, time):
    expected = json.loads((DATA / "animated" / "expected.json").read_text())[name]
    data = (DATA / "animated" / name).read_bytes()
    document = GltfDocument(data, DATA / "animated" / name)
    animations = document.json.pop("animations")
    by_name = {key: each for n, each in enumerate(animations) for key in (n, each["name"])}
    freeze(document, by_name[expected["animation"]], float(time))
    (tmp_path / "a.bin").write_bytes(data[28 + struct.unpack_from("<I", data, 12)[0] :])
    document.json["buffers"][0]["uri"] = "a.bin"
    bounds = np.array(expected["bounds_at"][time])
    assert read(document.json).bounds == approx(bounds, abs=1e-3 * np.ptp(bounds))


def test_a_rotation_of_two_numbers_is_refused(gltf, read):
    gltf.node["rotation"] = [0, 1]
    with pytest.raises(EffectError, match="rotation has too few"):
        read(gltf)
