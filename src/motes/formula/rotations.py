"""Rotations as graph code, in 2D and 3D."""

from motes.formula.elementary import cosine, sine
from motes.formula.graph import Node, Scalar, select
from motes.formula.library import dot, normalize, sign, vec, where
from motes.formula.vectors import Value, Vec

ANGLES_IN = {2: 1, 3: 3}
"""How many angles a rotation has, by the number of dimensions."""


class RotationMatrix(tuple[Vec, ...]):
    """A rotation matrix, as its columns. Call it to rotate a vector."""

    def __call__(self, vector: Vec) -> Vec:
        first, *rest = (axis * part for axis, part in zip(self, vector, strict=True))
        return sum(rest, first)

    def after(self, first: "RotationMatrix") -> "RotationMatrix":
        return RotationMatrix(self(axis) for axis in first)


def cos_sin(degrees: Node) -> tuple[Scalar, Scalar]:
    """The cosine and sine of an angle, exact at every multiple of 90 degrees."""
    if degrees.equals(0):
        return 1.0, 0.0
    turns = degrees / 360
    cos, sin = cosine(turns), sine(turns)
    return where(sin == 0, sign(cos), cos), where(cos == 0, sign(sin), sin)


def from_angles(degrees: Value) -> RotationMatrix:
    """Euler angles about x, then y, then z; or for one angle, clockwise on a canvas."""
    if not isinstance(degrees, Vec):
        cos, sin = cos_sin(degrees)
        return RotationMatrix((vec(cos, sin), vec(-sin, cos)))
    (cx, sx), (cy, sy), (cz, sz) = map(cos_sin, degrees)
    about_x = RotationMatrix((vec(1, 0, 0), vec(0, cx, sx), vec(0, -sx, cx)))
    about_y = RotationMatrix((vec(cy, 0, -sy), vec(0, 1, 0), vec(sy, 0, cy)))
    about_z = RotationMatrix((vec(cz, sz, 0), vec(-sz, cz, 0), vec(0, 0, 1)))
    return about_z.after(about_y.after(about_x))


def from_up(heading: Vec) -> RotationMatrix:
    """The shortest rotation that takes up to `heading`, or none if that is zero."""
    up = vec(0, 1, 0) if len(heading) == 3 else vec(0, -1)
    way = normalize(heading)
    way = where(dot(way, way) > 0.5, way, up)
    if len(heading) == 2:
        return RotationMatrix((vec(-way.y, way.x), -way))
    x, y, z = way
    level = x * x + z * z
    # This is 1 / (1 + y), in a form that stays exact as the heading nears straight down.
    bend = select(y < 0, (1 - y) / level, 1 / (1 + y))
    is_down = (y < 0) & (level < 1e-20)
    sideways = where(is_down, vec(-1, 0, 0), vec(1 - bend * x * x, -x, -bend * x * z))
    forward = where(is_down, vec(0, 0, 1), vec(-bend * x * z, -z, 1 - bend * z * z))
    return RotationMatrix((sideways, way, forward))
