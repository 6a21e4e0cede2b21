"""Small valid files for the fuzzers of meshes, animations and imports to damage."""

import base64
import io
import json
import plistlib

import numpy as np
import trimesh
from PIL import Image
from support.gltf import Gltf

_POLYGONS = b"""v 0 0 0
v 2 0 0 1 0 0
v 2 2 0
v 1 1 0 # a concave corner
v 0 2 0
vn 0 0 1
f 1//1 2//1 3//1 4//1 5//1
f -1 -2 \\
 -3
l 1 2
"""
_STRIPS = b"""ply
format ascii 1.0
element vertex 4
property float x
property float y
property float z
element tristrips 1
property list int int vertex_indices
end_header
0 0 0
1 0 0
0 1 0
1 1 0
8 0 1 2 3 -1 3 2 0
"""


def meshes():
    """The suffix and the contents of each."""
    cube = trimesh.creation.box()
    return [
        *((f".{kind}", cube.export(file_type=kind)) for kind in ("stl", "ply", "glb")),
        *((f".{kind}", cube.export(file_type=kind).encode()) for kind in ("obj", "off")),
        (".stl", cube.export(file_type="stl_ascii").encode()),
        (".ply", cube.export(file_type="ply", encoding="ascii")),
        (".gltf", cube.export(file_type="gltf", embed_buffers=True)["model.gltf"]),
        (".gltf", json.dumps(_rigged_gltf()).encode()),
        (".obj", _POLYGONS),
        (".ply", _STRIPS),
    ]


def _rigged_gltf():
    gltf = Gltf()
    gltf.primitive |= {"targets": [{"POSITION": gltf.sparse_accessor(3, {1: (0, 0, 1)})}]}
    gltf.primitive |= {"mode": 5, "indices": gltf.accessor([0, 1, 2], "u2")}
    gltf.mesh["weights"] = [0.5]
    joints = [{"children": [2], "rotation": [0, 0.6, 0, 0.8]}, {"scale": [1, -2, 1]}]
    binds = gltf.accessor([[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 3, 0, 0, 1]] * 2)
    gltf.rig(joints, ((0, 1, 0, 0), (200, 55, 0, 0)), inverseBindMatrices=binds)
    instances = {"attributes": {"TRANSLATION": gltf.accessor([(0, 0, 0), (1, 2, 3)])}}
    gltf["nodes"].append({"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": instances}})
    gltf["scenes"] = [{"nodes": [0, 1, 3]}]
    return gltf


def painted_walker():
    """A textured glTF model whose skin and morph target are animated."""
    gltf, picture = _rigged_gltf(), io.BytesIO()
    Image.new("RGBA", (2, 2), "red").save(picture, "PNG")
    gltf["images"] = [
        {"uri": "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()}
    ]
    gltf["textures"], gltf["samplers"] = [{"source": 0, "sampler": 0}], [{"wrapS": 33071}]
    moved = {"KHR_texture_transform": {"scale": [2, 1], "rotation": 1, "offset": [0, 0.5]}}
    base = {"baseColorTexture": {"index": 0, "extensions": moved}, "baseColorFactor": [1, 0, 1, 1]}
    gltf["materials"], gltf.primitive["material"] = [{"pbrMetallicRoughness": base}], 0
    gltf.primitive["attributes"]["TEXCOORD_0"] = gltf.accessor([(0, 0), (1, 0), (0, 1)])
    gltf.animate("rotation", [0, 1], [(0, 0, 0, 1), (0, 0.6, 0, 0.8)], node=1)
    gltf.animate("scale", [0, 0.5, 1], [(1, 1, 1), (2, 1, 1), (1, 0, 1)], "STEP", node=2)
    return gltf.animate("weights", [0, 1], [0, 1])


def replace_a_float(buffer, number, rng):
    """Changes four bytes of a glTF buffer whose data is in its address."""
    head, _, text = buffer["uri"].partition(",")
    data = bytearray(base64.b64decode(text))
    with np.errstate(over="ignore"):
        word = np.float32(float(number)).tobytes()
    place = 4 * rng.randrange(max(len(data) // 4, 1))
    data[place : place + 4] = word
    buffer["uri"] = f"{head},{base64.b64encode(data).decode()}"


_SETTINGS = {
    "maxParticles": 80,
    "particleLifespan": 1.5,
    "particleLifespanVariance": 0.5,
    "duration": -1,
    "angle": 90,
    "angleVariance": 20,
    "speed": 60,
    "speedVariance": 10,
    "gravityx": 3,
    "gravityy": -40,
    "sourcePositionVariancex": 7,
    "yCoordFlipped": 1,
    "radialAcceleration": 9,
    "radialAccelVariance": 2,
    "tangentialAcceleration": -5,
    "maxRadius": 90,
    "maxRadiusVariance": 8,
    "minRadius": 4,
    "rotatePerSecond": 45,
    "startParticleSize": 30,
    "startParticleSizeVariance": 6,
    "finishParticleSize": 2,
    "rotationStart": 10,
    "rotationEnd": 200,
    "rotationEndVariance": 30,
    "rotationIsDir": 0,
    "blendFuncSource": 770,
    "blendFuncDestination": 1,
    **{
        f"{color}{part}": value
        for color, value in (("startColor", 0.9), ("startColorVariance", 0.2), ("finishColor", 0.1))
        for part in ("Red", "Green", "Blue", "Alpha")
    },
}


def designer_files():
    """Both kinds, in both modes. The texture is "spark.png", or embedded in place of PICTURE."""
    files = []
    for mode, texture in enumerate(({"name": "spark.png"}, {"name": "a.tiff", "data": "PICTURE"})):
        for settings in (_SETTINGS | {"emitterType": mode}, _SETTINGS | {"emitterType": 1 - mode}):
            tags = "".join(f'<{name} value="{value}"/>\n' for name, value in settings.items())
            picture = " ".join(f'{name}="{value}"' for name, value in texture.items())
            pex = f"<particleEmitterConfig>\n<texture {picture}/>\n{tags}</particleEmitterConfig>"
            names = dict(
                zip(("textureFileName", "textureImageData"), texture.values(), strict=False)
            )
            files += [pex.encode(), plistlib.dumps(settings | names)]
    return files
