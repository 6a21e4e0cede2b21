"""Shapes as triangles, and posed copies of them set up for `coverage` to draw."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np

from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import Node, as_node, lane, lookup
from motes.formula.vectors import Vec, named_parts, uniform_vector
from motes.geometry.arrays import sums_by
from motes.model.looks import Model
from motes.model.shapes import Shape
from motes.raster.caching import per_simulation
from motes.raster.layers import FAR
from motes.raster.projection import Projection
from motes.raster.scan.coverage import BOX, EDGES, TRIANGLE, Primitives
from motes.raster.shader import Shader, VectorUniforms, divided
from motes.raster.tables import Arrays, lookup_vector, named_planes

_STROKE = 2.0
"""The width at which a line of no thickness is drawn on a canvas."""
_OVERLAP = 0.002
"""Edges are moved out by this many pixels, so that rounding leaves no cracks between them."""
_DECIMATION_CELLS = 6
_NORMALS = tuple(f"normal_{part}.{axis}" for part in "xyc" for axis in range(3))


class FaceSet:
    """The triangles of several shapes with a pose each, or of one shape that has many poses."""

    def __init__(
        self,
        shapes: Sequence[Shape],
        dimensions: int,
        is_lit: bool = True,
        is_decimated: bool = False,
    ) -> None:
        """Decimated faces are few, and only good for a blurred shadow."""
        corners = [_corners(shape, dimensions) for shape in shapes]
        self.is_rigid = [shape.motion() is None for shape in shapes]
        """For each shape. Whoever makes the set keeps the others' `arrays_of` up to date."""
        if is_decimated:
            pairs = zip(corners, self.is_rigid, strict=True)
            corners = [_decimated(part) if is_rigid else part for part, is_rigid in pairs]
        counts = [len(part) for part in corners]
        self.faces, self._is_lit = sum(counts), is_lit
        self.starts = [0, *accumulate(counts)]
        self.tables = {
            "mesh.corners": np.concatenate(corners, dtype=np.float32).reshape(-1),
            "mesh.owner": np.arange(len(shapes), dtype=np.float32).repeat(counts),
        }
        if is_lit:
            normals = [_normals(s, dimensions, c) for s, c in zip(shapes, corners, strict=True)]
            self.tables["mesh.normals"] = np.concatenate(normals, dtype=np.float32).reshape(-1)
        self._names = TRIANGLE + (_NORMALS if is_lit else ())
        self._columns = np.empty((len(self._names), 0), np.float32)

    @cached_property
    def reach(self) -> float:
        """The distance from the origin to the furthest corner."""
        corners = self.tables["mesh.corners"].reshape(-1, 3)
        return float(np.linalg.norm(corners, axis=1).max(initial=0))

    def arrays_of(self, shape: int) -> tuple[np.ndarray, np.ndarray]:
        """The memory of one shape's corners, and of its normals if it is lit."""
        part = slice(9 * self.starts[shape], 9 * self.starts[shape + 1])
        normals = self.tables.get("mesh.normals", np.empty(0, np.float32))
        return self.tables["mesh.corners"][part], normals[part]

    def set_up(self, view: View, proj: Projection, poses: Arrays, copies: int = 1) -> Primitives:
        """Runs the triangle set-up: transforms the faces, and finds their boxes and edge functions.

        `poses` are the tables "pose.0" to "pose.11", the rows of matrices to view space.
        """
        count = self.faces * copies
        if count > self._columns.shape[1]:
            self._columns = np.empty((len(self._names), count + count // 4 + 16), np.float32)
        columns = dict(zip(self._names, self._columns, strict=True))
        key = "triangles", proj.is_perspective, self._is_lit

        def build() -> tuple[Shader, VectorUniforms]:
            block = set_up_uniforms()
            return Shader(view, key, lambda: set_up_stores(*key[1:]), block), block

        shader, uniforms = per_simulation(view, key, build)
        uniforms.values[:] = set_up_values(self.faces, proj)
        shader.run(self.tables | poses | columns, count)
        return Primitives(columns, count, nearness_limit(proj), are_balls=False)


def faces_of(view: View, look: Model) -> FaceSet:
    dimensions = view.effect.dimensions
    return per_simulation(view, (FaceSet, look.path), lambda: FaceSet([look.shape], dimensions))


def pose_tables(poses: np.ndarray) -> Arrays:
    """The tables "pose.0" to "pose.11" of (n, 3, 4) matrices."""
    return named_planes("pose", np.ascontiguousarray(poses.reshape(-1, 12).T, np.float32))


def triangle_at(shape: Node, pixel: Vec, is_perspective: bool) -> tuple[Node, Vec]:
    """The depth of a triangle that has been set up, and its normal, at a place inside it."""
    x, y = pixel - f.vec(lookup("left", shape), lookup("top", shape))
    near_x, near_y, near_c, nearest = (lookup(name, shape) for name in TRIANGLE[-4:])
    near = f.min(x * near_x + y * near_y + near_c, nearest)
    along_x, along_y, first = (lookup_vector(f"normal_{part}", 3, shape) for part in "xyc")
    depth = 1 / f.max(near, 1e-20) if is_perspective else -near
    return depth, f.normalize(along_x * x + along_y * y + first)


def shares_at(shape: Node, pixel: Vec) -> Vec:
    """The barycentric weights of the second and third corners, at a pixel of a set-up triangle."""
    place = f.vec(pixel - f.vec(lookup("left", shape), lookup("top", shape)), 1.0)
    edges = [Vec(lookup(name, shape) for name in EDGES[n : n + 3]) for n in (0, 3, 6)]
    weights = Vec(f.max(f.dot(edge, place), 0.0) for edge in edges)
    return Vec(weights[1:]) / f.max(sum(weights), 1e-30)


def box_of(low: Vec, high: Vec, size: Vec, shows: Node) -> dict[str, Node]:
    """The whole pixels between two corners, or none."""
    low, high = f.clamp(f.floor(low), 0.0, size), f.clamp(f.floor(high) + 1, 0.0, size)
    bottom = f.where(shows & (high.x > low.x), high.y, 0.0)
    return dict(zip(BOX, (low.x, high.x, low.y, bottom), strict=True))


def set_up_uniforms() -> VectorUniforms:
    """A block for `set_up_values`, which the graph of `set_up_stores` reads."""
    return VectorUniforms("scan", {"faces": 1, "projection": 6})


def set_up_values(faces: int, proj: Projection) -> tuple[float, ...]:
    return faces, proj.width, proj.height, proj.near, proj.focal, *proj.center


def nearness_limit(proj: Projection) -> float:
    """The nearness of a triangle at the near plane."""
    return 1 / proj.near if proj.is_perspective else -proj.near


def set_up_stores(is_perspective: bool, is_lit: bool) -> dict[str, Node]:
    """Works in homogeneous coordinates, so that a corner behind the eye needs no clipping."""
    (faces,) = uniform_vector("scan.faces", 1)
    width, height, near, focal, *center = uniform_vector("scan.projection", 6)
    face, copy = divided(lane(), faces)
    owner = lookup("mesh.owner", face) + copy
    pose = lookup_vector("pose", 12, owner)
    x, y, z, origin = (Vec(pose[n::4]) for n in range(4))

    def of_corners(table: str) -> list[Vec]:
        first = face.as_uint() * 9
        return [Vec(lookup(table, first + 3 * n + k) for k in range(3)) for n in range(3)]

    in_view = [x * c.x + y * c.y + z * c.z + origin for c in of_corners("mesh.corners")]
    depths = [corner.z for corner in in_view]
    weights = depths if is_perspective else [as_node(1.0)] * 3
    points = [Vec(c[:2]) * focal + Vec(center) * w for c, w in zip(in_view, weights, strict=True)]
    pixels = [point * (1 / weight) for point, weight in zip(points, weights, strict=True)]
    is_ahead = f.min(*depths) > near if is_perspective else True
    low, high = f.where(is_ahead, f.min(*pixels), -FAR), f.where(is_ahead, f.max(*pixels), FAR)
    size = f.vec(width, height)

    # Measured from the corner of its box, a small triangle loses no digits.
    corner = f.clamp(f.floor(low), 0.0, size)
    a, b, c = (f.vec(point - corner * w, w) for point, w in zip(points, weights, strict=True))
    volume = f.dot(a, f.cross(b, c))
    edges = [f.cross(*pair) * (1 / volume) for pair in ((b, c), (c, a), (a, b))]
    shows = (abs(volume) > 1e-30) & (abs(volume) < FAR) & (f.max(*depths) > near)
    if is_perspective:
        nearness, nearest = sum(edges), f.where(is_ahead, 1 / f.min(*depths), FAR)
    else:
        rises = edges[1] * (depths[0] - depths[1]) + edges[2] * (depths[0] - depths[2])
        nearness, nearest = rises - f.vec(0.0, 0.0, depths[0]), -f.min(*depths)
    widened = [e + f.vec(0.0, 0.0, _OVERLAP * (abs(e.x) + abs(e.y))) for e in edges]
    stores = box_of(low, high, size, shows)
    stores |= zip(TRIANGLE[4:], f.vec(owner, *widened, nearness, nearest), strict=True)
    if is_lit:
        # Cofactors turn normals as the winding turns, also when a shape is mirrored or flattened.
        rotation = [f.cross(y, z), f.cross(z, x), f.cross(x, y)]
        normals = [
            rotation[0] * n.x + rotation[1] * n.y + rotation[2] * n.z
            for n in of_corners("mesh.normals")
        ]
        normals = [f.normalize(normal) * -f.sign(volume) for normal in normals]
        for k, part in enumerate("xyc"):
            slope = sum(n * edge[k] for n, edge in zip(normals, edges, strict=True))
            stores |= named_parts(f"normal_{part}", slope)
    return stores


def _corners(shape: Shape, dimensions: int) -> np.ndarray:
    if dimensions == 3:
        return shape.surface().corners
    outline = shape.outline()
    filled = outline.triangles if len(outline.triangles) else _stroked(outline.segments)
    return np.pad(filled, [(0, 0), (0, 0), (0, 1)])


def _decimated(corners: np.ndarray) -> np.ndarray:
    """Vertex clustering: joins the corners in each cell of a coarse grid, and drops flat faces."""
    if len(corners) <= _DECIMATION_CELLS**2:
        return corners
    points = corners.reshape(-1, 3).astype(float)
    shares = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-30)
    cells = (shares * (_DECIMATION_CELLS - 1e-6)).astype(int) @ _DECIMATION_CELLS ** np.arange(3)
    middles = sums_by(cells, points) / np.bincount(cells)[cells, None]
    a, b, c = np.sort(cells.reshape(-1, 3), axis=1).T
    _, firsts = np.unique(
        (a * _DECIMATION_CELLS**3 + b) * _DECIMATION_CELLS**3 + c, return_index=True
    )
    return middles.reshape(-1, 3, 3)[firsts[((a < b) & (b < c))[firsts]]]


def _normals(shape: Shape, dimensions: int, corners: np.ndarray) -> np.ndarray:
    """The corners' normals, on the side from which each face winds anticlockwise."""
    normals = shape.surface().normals if dimensions == 3 else np.zeros_like(corners) + np.eye(3)[2]
    winding = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    is_flipped = (winding * normals.sum(axis=1)).sum(axis=1) < 0
    return np.where(is_flipped[:, None, None], -normals, normals)


def _stroked(segments: np.ndarray) -> np.ndarray:
    start, end = segments.transpose(1, 0, 2)
    lengths = np.linalg.norm(end - start, axis=1, keepdims=True)
    along = (end - start) * (_STROKE / 2) / np.maximum(lengths, 1e-20)
    start, end, aside = start - along, end + along, along[:, ::-1] * (-1, 1)
    a, b, c, d = start - aside, start + aside, end + aside, end - aside
    return np.concatenate([np.stack([a, b, c], axis=1), np.stack([a, c, d], axis=1)])
