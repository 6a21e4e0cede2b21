"""Sampling an animated mesh, as graph code. Each birth poses its own face at its own moment."""

import numpy as np

from motes.formula import library as f
from motes.formula.graph import Node, constant, editable, lookup
from motes.formula.operations import UINT
from motes.formula.vectors import Vec, as_vec
from motes.geometry.animation import JOINT_CHANNELS, MeshAnimation
from motes.geometry.arrays import frozen
from motes.geometry.paint import SurfacePaint
from motes.geometry.triangles import Triangles
from motes.model.shapes.painting import blended, paint_at, paint_tables, table_row
from motes.model.shapes.sampling import Sampler, ShapeDistribution, ShapeSample
from motes.model.shapes.scatter import AliasTable

_POSES_FOR_AREAS = 8


def on_moving_surface(
    surface: Triangles, animation: MeshAnimation, paint: SurfacePaint | None
) -> ShapeDistribution:
    """Points on an animated mesh, by each face's mean area: they thin out where it stretches."""
    times = (np.arange(_POSES_FOR_AREAS) + 0.5) * (animation.duration / _POSES_FOR_AREAS)
    areas = sum(Triangles(animation.vertices_at(x), surface.faces).areas for x in times)
    faces = AliasTable(np.asarray(areas), "area", keeps_numbers=True, side=surface.outward[:, None])
    tables = {
        f"skin.{name}": frozen(x.ravel(), x.dtype.type) for name, x in animation._asdict().items()
    }
    tables["skin.faces"] = frozen(surface.faces.ravel(), np.uint32)

    def draw(sampler: Sampler) -> ShapeSample:
        face, shares = faces.pick(sampler), sampler.in_triangle()
        time, rate = sampler.animation_time
        pose = _Pose(animation, time)
        corners = [pose.vertex(lookup("skin.faces", face * 3 + k, UINT)) for k in range(3)]
        (a, b, c), speeds = zip(*corners, strict=True)
        normal = f.normalize(f.cross(b - a, c - a)) * faces.rows(face)["side"].x
        sample = ShapeSample(blended(f.vec(a, b, c), shares), normal)
        sample = sample._replace(velocity=blended(f.vec(*speeds), shares) * rate)
        return sample._replace(color=paint_at("paint", paint, face, shares)) if paint else sample

    return ShapeDistribution(
        draw, faces.tables | tables | (paint_tables("paint", paint) if paint else {})
    )


class _Pose:
    """The graph of an animation at one time. It does what `Skinner` does."""

    def __init__(self, animation: MeshAnimation, time: Node) -> None:
        self._animation, duration = animation, editable(animation.duration)
        rounds = -f.floor(1e-6 - time / f.max(duration, 1e-30)) - 1
        phase = f.where(time == 0, 0.0, (time - duration * rounds).wrapped())
        row, last = constant(0, UINT), len(animation.times) - 2
        for bit in reversed(range(last.bit_length())):
            later = row + (1 << bit)
            row = f.where((lookup("skin.times", later) <= phase) & (later <= last), later, row)
        start = lookup("skin.times", row)
        span = lookup("skin.times", row + 1) - start
        self._per_second = f.where(span > 0, 1 / span, 0.0)
        self._share = f.where(span > 0, (phase - start) * self._per_second, 1.0)
        self._first = row * animation.channels.shape[1]

    def vertex(self, number: Node) -> tuple[Vec, Vec]:
        """Its position, and its velocity at the animation's own pace."""
        _, targets, _ = self._animation.morphs.shape
        point, change = table_row("skin.vertices", number, 3), Vec([0.0] * 3)
        weights, rates = self._channels(lookup("skin.first_morph", number, UINT), targets)
        for target in range(targets):
            shift = table_row("skin.morphs", number * targets + target, 3)
            point, change = point + shift * weights[target], change + shift * rates[target]
        count, position, velocity = self._animation.joints.shape[1], [], []
        for k in range(count):
            joint = lookup("skin.joints", number * count + k, UINT)
            weight = lookup("skin.weights", number * count + k)
            matrix, rate = self._channels(joint, JOINT_CHANNELS)
            position.append(_moved(matrix, point, 1.0) * weight)
            velocity.append((_moved(rate, point, 1.0) + _moved(matrix, change, 0.0)) * weight)
        return as_vec(sum(position)), as_vec(sum(velocity))

    def _channels(self, first: Node, count: int) -> tuple[Vec, Vec]:
        """Their values, and their rates of change."""
        start, width = self._first + first, self._animation.channels.shape[1]
        before, after = (
            Vec(lookup("skin.channels", start + (row + k)) for k in range(count))
            for row in (0, width)
        )
        if not count:
            return before, after
        return before + (after - before) * self._share, (after - before) * self._per_second


def _moved(matrix: Vec, point: Vec, w: float) -> Vec:
    x, y, z, origin = (Vec(matrix[n : n + 3]) for n in range(0, JOINT_CHANNELS, 3))
    return x * point.x + y * point.y + z * point.z + origin * w
