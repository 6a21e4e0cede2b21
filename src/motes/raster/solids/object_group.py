"""Objects as fragments, which are kept for as long as the objects and the camera stay still."""

import numpy as np

from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import column, uniform
from motes.formula.operations import UINT
from motes.formula.vectors import named_parts
from motes.raster.lens import Lens
from motes.raster.matrices import chained, inverted, transformed
from motes.raster.objects import PosedObject, material_at, picture_tables
from motes.raster.scan.triangles import Faces, pose_tables
from motes.raster.shader import Shader, Stores, publish
from motes.raster.solids.fragments import Fragments
from motes.raster.solids.frame import Frame
from motes.raster.solids.resolving import resolver, surface_of_fragment
from motes.raster.tables import flat


class ObjectGroup:
    """A group of objects. If any can be seen through, each is layered over those before it."""

    def __init__(self, view: View, lens: Lens, objects: list[PosedObject]) -> None:
        self._faces = Faces([posed.shape for posed in objects], view.effect.dimensions)
        self._fragments = Fragments(view, lens)
        self._patterns = {
            number: _pattern(view, lens, posed)
            for number, posed in enumerate(objects)
            if posed.has_pattern
        }
        self._pictures = {
            k: table for posed in objects for k, table in picture_tables(posed).items()
        }
        self._painted_for: dict[int, list[float]] = {}

    def uniform_values(self) -> list[list[float]]:
        """What its patterns depend on."""
        return [shader.uniform_values() for shader in self._patterns.values()]

    def place(self, frame: Frame, objects: list[PosedObject]) -> None:
        """Finds its fragments, and how much of them the layers hide."""
        view, lens, _, layers = frame
        poses = chained(lens.view_from_world, np.array([posed.matrix for posed in objects]))
        shapes = self._faces.set_up(view, lens, pose_tables(poses))
        self._fragments.draw(shapes, any(posed.opacity < 1 for posed in objects))
        materials = np.array([posed.material for posed in objects], np.float32).T.copy()
        tables = shapes.columns | flat("material", materials) | flat("depths", layers.depths)
        self._fragments.run(resolver(view, lens, False), tables)
        for number in self._patterns:
            name = objects[number].description.path
            publish(view, f"{name}.own", inverted(poses[number]))
            publish(view, f"{name}.facing", np.pad(poses[number][:, :3].T, [(0, 0), (0, 1)]))
            view.uniforms[f"{name}.first"].value = self._faces.starts[number]
            view.uniforms[f"{name}.last"].value = self._faces.starts[number + 1]
        self._painted_for.clear()

    def shade(self, frame: Frame, with_depth: bool) -> None:
        for number, pattern in self._patterns.items():
            if (values := pattern.uniform_values()) != self._painted_for.get(number):
                self._fragments.run(pattern, self._pictures)
                self._painted_for[number] = values
        frame.shade(self._fragments, with_depth)


def _pattern(view: View, lens: Lens, posed: PosedObject) -> Shader:
    """Gives the fragments of one object their own materials."""
    name, face = posed.description.path, column("shape", UINT)

    def stores() -> Stores:
        surface = surface_of_fragment(lens)
        position = transformed(f"{name}.own", surface.point)
        normal = f.normalize(transformed(f"{name}.facing", surface.normal, 0))
        return named_parts(
            "paint", material_at(view, posed.description, posed.shape, position, normal)
        )

    is_own = (face >= uniform(f"{name}.first", UINT)) & (face < uniform(f"{name}.last", UINT))
    return Shader(view, ("pattern", lens.projection, posed.material_key(view)), stores, is_own)
