"""The base colours of a glTF scene: each material's, times its texture's and the vertices' own."""

from functools import partial

import numpy as np

from motes.assets.meshes.gltf.deformation import per_vertex
from motes.assets.meshes.gltf.document import GltfDocument, JsonObject, extension
from motes.assets.meshes.gltf.scene import MeshPart
from motes.assets.meshes.materials import CornerPaint, TextureSet
from motes.base.srgb import exactly_encoded
from motes.geometry.paint import CLAMP, MIRROR, REPEAT

_WRAPS = {33071: CLAMP, 33648: MIRROR}


def gltf_paint(document: GltfDocument, parts: list[MeshPart], corners: np.ndarray) -> CornerPaint:
    used = {part.primitive["material"] for part in parts if "material" in part.primitive}
    count = sum(bool(_base_color(document.item("materials", n))[1]) for n in used)
    textures = TextureSet(document.path, count)
    rows = [np.tile(_of_vertices(document, x, textures), (len(x.instances), 1)) for x in parts]
    colors, uvs, numbers = np.split(np.concatenate(rows)[corners], [4, 6], axis=1)
    colors[:, :3] = exactly_encoded(colors[:, :3].clip(0, 1))
    return CornerPaint(colors, uvs, numbers.ravel().astype(int), textures.textures)


def _base_color(material: JsonObject) -> tuple[list[float], JsonObject]:
    """The linear factor, and the reference to the texture."""
    if older := extension(material, "KHR_materials_pbrSpecularGlossiness"):
        return older.get("diffuseFactor", [1] * 4), older.get("diffuseTexture", {})
    given = material.get("pbrMetallicRoughness", {})
    return given.get("baseColorFactor", [1] * 4), given.get("baseColorTexture", {})


def _of_vertices(document: GltfDocument, part: MeshPart, textures: TextureSet) -> np.ndarray:
    """Rows of a colour, a place in a texture, and that texture's number."""
    primitive, attributes = part.primitive, part.primitive["attributes"]
    material = document.item("materials", primitive["material"]) if "material" in primitive else {}
    (factor, reference), mode = _base_color(material), material.get("alphaMode", "OPAQUE")
    rows = np.tile(np.array([*factor, 0, 0, -1], float).reshape(7), (part.size, 1))
    if "COLOR_0" in attributes:
        kind = document.item("accessors", attributes["COLOR_0"]).get("type", "VEC4")
        colors = per_vertex(document, attributes["COLOR_0"], kind, part.size)
        rows[:, : colors.shape[1]] *= colors
    cutoff = {"BLEND": None, "MASK": material.get("alphaCutoff", 0.5)}.get(mode, 0)
    if cutoff is not None:
        rows[:, 3] = rows[:, 3] >= cutoff
    transform = extension(reference, "KHR_texture_transform")
    name = f"TEXCOORD_{transform.get('texCoord', reference.get('texCoord', 0))}"
    if reference and name in attributes:
        u, v = (
            per_vertex(document, attributes[name], "VEC2", part.size) * transform.get("scale", 1)
        ).T
        cos, sin = np.cos(angle := transform.get("rotation", 0)), np.sin(angle)
        rows[:, 4:6] = np.c_[cos * u + sin * v, cos * v - sin * u] + transform.get("offset", 0)
        rows[:, 6] = _add_texture(document, reference["index"], cutoff, textures)
    return rows


def _add_texture(
    document: GltfDocument, number: int, cutoff: float | None, textures: TextureSet
) -> int:
    texture = document.item("textures", number)
    sampler = document.item("samplers", texture["sampler"]) if "sampler" in texture else {}
    across, down = (_WRAPS.get(sampler.get(name, 0), REPEAT) for name in ("wrapS", "wrapT"))
    sources = [
        x["source"] for x in (texture, *texture.get("extensions", {}).values()) if "source" in x
    ]
    if not sources:
        return -1
    uri = document.item("images", sources[0]).get("uri", "data:")
    name = f"images[{sources[0]}]" if uri.startswith("data:") else uri
    return textures.add(name, partial(document.image, sources[0]), (across, down), cutoff)
