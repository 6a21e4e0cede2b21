"""Objects as fragments, which are kept for as long as the objects and the camera stay still."""

import numpy as np

from motes.backend.uniforms import UniformBlock
from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import column, uniform
from motes.formula.operations import UINT
from motes.formula.vectors import column_vector, named_parts
from motes.raster.matrices import composed, inverted, transformed
from motes.raster.object_table import object_table_of
from motes.raster.objects import FacePoint, PosedObject, material_at, material_tables
from motes.raster.projection import Projection
from motes.raster.scan.triangles import pose_tables, shares_at
from motes.raster.shader import Shader, Stores, VectorUniforms
from motes.raster.solids.background import BackgroundLayer
from motes.raster.solids.fragments import Fragments
from motes.raster.solids.frame import SolidFrame
from motes.raster.solids.resolving import resolver, surface_of_fragment
from motes.raster.tables import Arrays, named_planes


class ObjectGroup:
    """Objects that are drawn together. If any is translucent, each is layered over those before."""

    def __init__(self, view: View, proj: Projection, objects: list[PosedObject]) -> None:
        self._faces = object_table_of(view).faces_of([posed.number for posed in objects])
        self._fragments = Fragments(view, proj)
        self._patterns = {
            number: _Pattern(view, proj, posed, *self._faces.starts[number : number + 2])
            for number, posed in enumerate(objects)
            if posed.has_pattern
        }

    def uniform_values(self) -> list[list[float]]:
        """What its patterns depend on."""
        return [pattern.shader.uniform_values() for pattern in self._patterns.values()]

    def place(self, frame: SolidFrame, objects: list[PosedObject]) -> None:
        """Finds its fragments, and how much of them the layers hide."""
        view, proj, _, layers, canvas = frame
        poses = composed(proj.view_from_world, np.array([posed.matrix for posed in objects]))
        shapes = self._faces.set_up(view, proj, pose_tables(poses))
        self._fragments.draw(shapes, any(posed.opacity < 1 for posed in objects))
        materials = np.array([posed.material for posed in objects], np.float32).T.copy()
        tables = (
            shapes.columns
            | named_planes("material", materials)
            | named_planes("depths", layers.depths)
        )
        self._fragments.run(resolver(view, proj, False, canvas), tables)
        for number, pattern in self._patterns.items():
            pattern.place(poses[number], shapes.columns)

    def shade(
        self, frame: SolidFrame, with_depth: bool, behind: BackgroundLayer | None = None
    ) -> None:
        """Lights the objects into the layers. With a background `behind`, they are holdouts."""
        for pattern in self._patterns.values():
            pattern.paint(self._fragments)
        if behind:
            frame.hold_out(self._fragments, with_depth, behind)
        else:
            frame.shade(self._fragments, with_depth)


class _Pattern:
    """The material shader of one object, whose faces are numbered from `first` up to `stop`."""

    def __init__(
        self, view: View, proj: Projection, posed: PosedObject, first: int, stop: int
    ) -> None:
        def stores() -> Stores:
            surface = surface_of_fragment(proj)
            position = transformed("pattern.points", surface.point)
            normal = f.normalize(transformed("pattern.normals", surface.normal, 0))
            shares = shares_at(face, column_vector("place", 2))
            point = FacePoint(face - uniform("pattern.first", UINT), shares)
            material = material_at(view, posed.description, posed.shape, position, normal, point)
            return named_parts("paint", material)

        self._to_object = VectorUniforms("pattern", {"points": 12, "normals": 12})
        faces = UniformBlock.holding({"pattern.first": first, "pattern.stop": stop})
        face = column("shape", UINT)
        is_own = (face >= uniform("pattern.first", UINT)) & (face < uniform("pattern.stop", UINT))
        key = "pattern", proj.projector, posed.material_key(view)
        self.shader = Shader(view, key, stores, self._to_object, faces, only=is_own)
        self._tables = material_tables(view, posed.description, posed.shape)
        self._painted_for: list[float] | None = None

    def place(self, view_from_object: np.ndarray, triangles: Arrays) -> None:
        """Notes the pose and the triangles of which its fragments have just been found."""
        self._tables |= triangles
        self._to_object.set("points", inverted(view_from_object))
        self._to_object.set("normals", np.pad(view_from_object[:, :3].T, [(0, 0), (0, 1)]))
        self._painted_for = None

    def paint(self, fragments: Fragments) -> None:
        """Gives the object's fragments their materials, unless they have them already."""
        if (values := self.shader.uniform_values()) != self._painted_for:
            fragments.run(self.shader, self._tables)
            self._painted_for = values
