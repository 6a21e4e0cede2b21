"""`shape_color` on meshes: textures, vertex colours and materials."""

import base64

import numpy as np
import pytest
import trimesh
from PIL import Image
from pytest import approx
from raster.drawing import to_levels
from support import DATA, needs_data
from support.gltf import Gltf
from support.opengl import needs_opengl
from support.running import after, lone

import motes as m

SQUARE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
QUARTERS = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]], np.uint8)
_PLY = "ply\nformat ascii 1.0\n{}element vertex 4\n{}{}element face 1\n{}{}end_header\n"


def ply(comment, of_vertex, of_face, body):
    xyz = "".join(f"property float {axis}\n" for axis in "xyz")
    return (
        _PLY.format(comment, xyz, of_vertex, "property list uchar int vertex_indices\n", of_face)
        + body
    )


def born(file, **fields):
    fields = {"shape": m.Mesh(file), "attributes": {"ink": "shape_color"}} | fields
    particles = after(lone(burst=3000, **fields), 0.01)
    return particles.position, 255 * particles["ink"][:, :3]


@pytest.fixture(params=["obj", "ply", "gltf", "gltf, embedded"])
def textured(request, tmp_path):
    """The unit square, with the `QUARTERS` upright on it."""
    picture = tmp_path / "my Tex é.png"
    Image.fromarray(QUARTERS.repeat(32, 0).repeat(32, 1)).save(picture)
    file = tmp_path / f"a.{request.param.partition(',')[0]}"
    if request.param == "obj":
        library = "\ufeffnewmtl Other\r\nnewmtl Skin\r\nKd 0 0 0\r\n"
        library += "map_Kd -s 1 1 1 C:\\art\\my Tex é.png\r\n"
        (tmp_path / "My Lib.mtl").write_text(library, "utf-8", newline="")
        rows = "".join(f"v {x} {y} 0\nvt {x} {y}\n" for x, y, _ in SQUARE)
        file.write_text(f"mtllib My Lib.mtl\n{rows}usemtl Skin\nf 1/1 2/2 3/-2 4/-1\n")
    elif request.param == "ply":
        rows = "".join(f"{x} {y} 0 {x} {y}\n" for x, y, _ in SQUARE) + "4 0 1 2 3\n"
        text = ply(
            f"comment TextureFile {picture.name}\n",
            "property float s\nproperty float t\n",
            "",
            rows,
        )
        file.write_text(text, "utf-8")
    else:
        gltf, data = (
            Gltf().shaped(SQUARE, [0, 1, 2, 0, 2, 3]),
            base64.b64encode(picture.read_bytes()),
        )
        gltf.primitive["attributes"]["TEXCOORD_0"] = gltf.accessor(
            [(x / 2, 3 - y) for x, y, _ in SQUARE]
        )
        uri = (
            "my%20Tex%20%C3%A9.png" if request.param == "gltf" else "data:;base64," + data.decode()
        )
        texture = {"index": 0, "extensions": {"KHR_texture_transform": {"scale": [2, 1]}}}
        gltf.update(images=[{"uri": uri}], textures=[{"source": 0}])
        gltf["materials"] = [{"pbrMetallicRoughness": {"baseColorTexture": texture}}]
        gltf.primitive["material"] = 0
        gltf.save(file)
    return file


@pytest.mark.parametrize("canvas", [None, (9, 9)])
def test_particles_take_the_texture(textured, canvas):
    position, ink = born(textured, canvas=canvas)
    x, y = np.abs(position[:, :2]).T
    is_inside = (np.abs(np.abs([x - 0.5, y - 0.5]) - 0.25) < 0.23).all(axis=0)
    assert ink[is_inside] == approx(QUARTERS[(y < 0.5) * 1, (x > 0.5) * 1][is_inside], abs=0.6)


@pytest.mark.parametrize("gpu", [False, pytest.param(True, marks=needs_opengl)])
def test_an_object_shows_the_texture_when_its_colour_reads_it(textured, gpu):
    def corners(**fields):
        thing = m.Object(m.Mesh(textured, size=2), gloss=0, **fields)
        effect = m.Effect(
            objects={"a": thing}, camera=m.Camera((0, 0, 5), height=2), lights=[m.Ambient()]
        )
        return m.Renderer((40, 40), gpu=gpu).draw(m.Simulation(effect))[10::20, 10::20, :3]

    assert (corners(color="shape_color") == QUARTERS).all() and (corners() == 0xB4).all()


def test_vertex_colours_blend(tmp_path):
    rows = "".join(f"{x} {y} 0 {255 * x} {255 * y} 51\n" for x, y, _ in SQUARE)
    channels = "".join(f"property uchar {name}\n" for name in ("red", "green", "blue"))
    (tmp_path / "a.ply").write_text(ply("", channels, "", rows + "4 0 1 2 3\n"))
    rows = "".join(f"v {x} {y} 0 {x} {y} 0.2\n" for x, y, _ in SQUARE)
    (tmp_path / "a.obj").write_text(rows + "f 1 2 3 4\n")
    for name in ("a.ply", "a.obj"):
        position, ink = born(tmp_path / name)
        assert ink == approx(255 * (position + np.array([0, 0, 0.2])), abs=0.01)


def test_a_gltf_material_and_its_vertices_multiply_as_light(tmp_path):
    gltf = Gltf()
    gltf["materials"] = [{"pbrMetallicRoughness": {"baseColorFactor": [1, 0.5, 0.2, 0.1]}}]
    gltf.primitive["material"] = 0
    gltf.primitive["attributes"]["COLOR_0"] = gltf.accessor([(0.5, 0.5, 1)] * 3)
    assert born(gltf.save(tmp_path / "a.gltf"))[1][0] == approx(
        to_levels([0.5, 0.25, 0.2]), abs=0.01
    )


@pytest.mark.parametrize("region", ["volume", "fill"])
def test_inside_it_is_the_colour_of_the_nearest_face(tmp_path, region):
    box = trimesh.creation.box((2, 1, 1))
    box.visual.face_colors = np.where(
        box.face_normals[:, :1] > 0.5, (255, 0, 0, 255), (0, 0, 255, 255)
    )
    box.export(tmp_path / "a.ply")
    position, ink = born(tmp_path / "a.ply", region=region)
    nearness = position[:, 0] - 0.5 - np.abs(position[:, 1:]).max(axis=1)
    assert (ink[nearness < -0.1, 2] == 255).all() and (ink[nearness > 0.1, 0] == 255).all()


def test_a_missing_texture_is_warned_of_only_when_it_is_read(textured, recwarn):
    if b"base64,iVBOR" in textured.read_bytes():
        pytest.skip("it is inside the file")
    (textured.parent / "my Tex é.png").unlink()
    after(lone(burst=1, shape=m.Mesh(textured)), 0.01)
    assert not recwarn
    with pytest.warns(m.EffectWarning, match="texture .*Tex.* is left out: no such file"):
        born(textured)


@needs_data
def test_a_real_texture_is_sampled_as_trimesh_samples_it():
    file = DATA / "animated" / "Fox.glb"
    fox = trimesh.load(file, force="mesh", process=False)
    fox.visual.material = fox.visual.material.to_simple()
    points, _, colors = trimesh.sample.sample_surface(fox, 30_000, sample_color=True, seed=0)
    with pytest.warns(m.EffectWarning, match='animation = "Survey"'):
        position, ink = born(file)
    for half in (np.less, np.greater):
        expected = colors[half(points[:, 1], 30), :3].mean(axis=0)
        assert ink[half(position[:, 1], 30)].mean(axis=0) == approx(expected, abs=6)
