"""Objects as fragments, which are kept for as long as the objects and the camera stay still."""

from typing import Any

import numpy as np

from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import column
from motes.formula.vectors import column_vector, named_parts, uniform_vector
from motes.raster.layers import Layers, canvas_depth
from motes.raster.lens import Lens
from motes.raster.lighting.props import MATERIAL, Prop, material_at, picture_tables
from motes.raster.lighting.shader import Arrays, Shader, chained, inverted, publish, transformed
from motes.raster.solids.fragments import Fragments, surface_of_fragment
from motes.raster.solids.meshes import Copies, meshes_of


class Scenery:
    """A group of objects. If any can be seen through, they are layered from back to front."""

    def __init__(self, view: View, lens: Lens, props: list[Prop]) -> None:
        self._meshes = meshes_of([prop.shape for prop in props], view.effect.dimensions)
        self._fragments = Fragments(lens, view.threads)
        self._patterns = {
            number: _pattern(view, lens, prop)
            for number, prop in enumerate(props)
            if prop.has_pattern
        }
        self._pictures: Arrays = {}
        for prop in props:
            self._pictures |= picture_tables(prop)
        self._painted_for: Any = None

    def reading(self) -> Any:
        """What its patterns depend on."""
        return [shader.reading() for shader in self._patterns.values()]

    def draw(self, view: View, lens: Lens, props: list[Prop], layers: Layers) -> None:
        """Finds the fragments that the layers do not hide."""
        poses = chained(lens.view_from_world, np.array([prop.matrix for prop in props]))
        materials = np.array([prop.material for prop in props])
        order = np.arange(len(props))
        copies = Copies(self._meshes, order, poses, materials)
        is_layered = not all(prop.is_opaque for prop in props)
        if is_layered:
            order = np.argsort(-copies.spheres()[0][2], kind="stable")
        copies.picked(order).draw(self._fragments, lens, layers, is_layered)
        for number in self._patterns:
            name = props[number].description.path
            publish(view, f"{name}.own", inverted(poses[number]))
            publish(view, f"{name}.facing", np.pad(poses[number][:, :3].T, [(0, 0), (0, 1)]))
            publish(view, f"{name}.owner", np.flatnonzero(order == number))
        self._painted_for = None

    def lay_down(
        self, lens: Lens, shader: Shader, tables: Arrays, layers: Layers, with_depth: bool
    ) -> None:
        if self.reading() != self._painted_for:
            for pattern in self._patterns.values():
                self._fragments.shade(pattern, self._pictures)
            self._painted_for = self.reading()
        self._fragments.shade(shader, tables)
        self._fragments.lay_down(layers, canvas_depth(None) if lens.is_canvas else None, with_depth)


def _pattern(view: View, lens: Lens, prop: Prop) -> Shader:
    """Gives the fragments of one object their own materials."""
    name, surface = prop.description.path, surface_of_fragment(lens)
    position = transformed(f"{name}.own", surface.point)
    normal = f.normalize(transformed(f"{name}.facing", surface.normal, 0))
    is_own = column("owner") == uniform_vector(f"{name}.owner", 1)[0]
    material = material_at(view, prop.description, prop.shape, position, normal)
    painted = f.where(is_own, material, column_vector("material", MATERIAL))
    return Shader(view, named_parts("material", painted), is_own)
