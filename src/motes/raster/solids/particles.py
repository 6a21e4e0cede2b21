"""The particles of `Ball` and `Model` looks, as fragments."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from motes.base.errors import blame
from motes.engine.frames import turn_of
from motes.engine.view import Crowd, View
from motes.formula import library as f
from motes.formula.colors import to_linear
from motes.formula.scope import Scope
from motes.formula.vectors import Vec
from motes.model.looks.solid import Model, Solid
from motes.raster.layers import Layers
from motes.raster.lens import Lens, Optics
from motes.raster.lighting.props import MATERIAL
from motes.raster.solids.fragments import Fragments, copies_drawing, pixel_boxes
from motes.raster.solids.meshes import Copies, meshes_of

_LEAST_RADIUS = 0.7
"""In pixels. A smaller ball is drawn this large and fainter, so that it does not flicker."""
_OPAQUE = 0.998
_MOST_LAYERED_PIXELS = 1_000_000
"""Bounds the fragments held at once, however deep a crowd that can be seen through."""


class Seen(NamedTuple):
    """The particles that may show, in view space, one to a column."""

    middles: np.ndarray
    radii: np.ndarray
    pixels: np.ndarray
    """The middle's x and y and the radius, in pixels."""
    materials: np.ndarray
    axes: np.ndarray
    """A model's own x, y and z."""

    def picked(self, rows: np.ndarray) -> "Seen":
        return Seen(*(part[..., rows] for part in self))


def seen_particles(
    lens: Lens, crowd: Crowd, look: Solid, reach: float = 0.5, least_radius: float = _LEAST_RADIUS
) -> Seen:
    """`reach` is the radius of a particle whose size is 1."""

    def build(p: Scope) -> dict[str, Any]:
        optics = Optics(lens)
        middle, size = optics.to_view(p.position), p(look.size)
        pixel, scale = optics.to_pixel(middle), optics.scale_at(middle.z)
        true_radius = size * reach
        radius = f.max(true_radius, least_radius / scale)
        color, intensity = p(look.color), f.max(p(look.intensity), 0.0)
        opacity = f.clamp(p(look.opacity) * color.alpha) * (true_radius / radius) ** 2
        gloss = f.clamp(p(look.gloss)) if hasattr(look, "gloss") else 1.0
        albedo = f.max(f.vec(*to_linear(color)), 0.0) * f.min(intensity, 1.0)
        rows = f.vec(middle, radius, pixel, radius * scale)
        rows = f.vec(rows, albedo, gloss, f.max(intensity - 1, 0.0), opacity)
        if isinstance(look, Model):
            rows = f.vec(rows, *(optics.turn_to_view(axis) * size for axis in _axes(p, look)))
        slack = 2 * radius * scale + 1
        shows = (abs(sum(rows)) < 1e30) & (middle.z > optics.near) & (size > 0) & (opacity > 1e-4)
        shows &= (pixel.x > -slack) & (pixel.x < optics.width + slack)
        shows &= (pixel.y > -slack) & (pixel.y < optics.height + slack)
        return {"shows": shows.as_float()} | {str(n): row for n, row in enumerate(rows)}

    shows, *rows = crowd.evaluate(("solid", look.path, lens.is_perspective), build).values()
    table = np.array(rows, np.float32)
    table = table if shows.all() else table[:, shows > 0]
    return Seen(table[:3], table[3], table[4:7], table[7 : 7 + MATERIAL], table[7 + MATERIAL :])


def _axes(p: Scope, look: Model) -> list[Vec]:
    axes = list(turn_of(p, look.rotation, p.velocity if look.align else None))
    return axes if len(axes) == 3 else [*axes, f.vec(0.0, 0.0, 1.0)]


def draw_solids(
    view: View, lens: Lens, crowd: Crowd, look: Solid, fragments: Fragments, layers: Layers
) -> Iterator[None]:
    """Fills the fragments several times, and yields whenever they are to be laid down."""
    draw: Callable[[Seen, bool], None]
    if isinstance(look, Model):
        key = ("meshes", look.path)
        if key not in view.cache:
            with blame(look.shape.path):
                view.cache[key] = meshes_of([look.shape], view.effect.dimensions)
        meshes = view.cache[key]
        reach = float(np.linalg.norm(meshes.spheres[0, :3]) + meshes.spheres[0, 3])
        seen = seen_particles(lens, crowd, look, reach, 0.0)

        def draw(batch: Seen, is_layered: bool) -> None:
            poses = np.vstack([batch.axes, batch.middles]).reshape(4, 3, -1).T.astype(float)
            kinds = np.zeros(len(poses), int)
            Copies(meshes, kinds, poses, batch.materials.T).draw(
                fragments, lens, layers, is_layered
            )
    else:
        seen = seen_particles(lens, crowd, look)

        def draw(batch: Seen, is_layered: bool) -> None:
            _draw_balls(batch, fragments, lens, layers, is_layered)

    for rows, is_layered in _batches(lens, seen):
        draw(seen.picked(rows), is_layered)
        yield


def _batches(lens: Lens, seen: Seen) -> Iterator[tuple[np.ndarray, bool]]:
    """The opaque particles from front to back, and then the others from back to front."""
    is_opaque = seen.materials[-1] >= _OPAQUE
    if lens.is_canvas:
        order = np.arange(len(is_opaque))
        is_opaque &= is_opaque.all()
    else:
        order = np.argsort(seen.middles[2])
    opaque, clear = order[is_opaque[order]], order[~is_opaque[order]]
    if len(opaque):
        yield opaque, False
    if len(clear):
        clear = clear if lens.is_canvas else clear[::-1]
        areas = np.minimum(4 * seen.pixels[2, clear].astype(float) ** 2, lens.width * lens.height)
        starts = np.flatnonzero(np.diff(np.cumsum(areas) // _MOST_LAYERED_PIXELS)) + 1
        yield from ((rows, True) for rows in np.split(clear, starts))


def _draw_balls(
    seen: Seen, fragments: Fragments, lens: Lens, layers: Layers, is_layered: bool
) -> None:
    from motes.raster.solids._kernels import draw_balls

    balls = np.zeros((len(seen.radii), 8), np.float32)
    balls[:, :3], balls[:, 7] = seen.pixels.T, 1
    if not lens.is_canvas:
        balls[:, 3], balls[:, 4] = seen.middles[2], seen.radii
    if lens.is_perspective:
        balls[:, 5:] = (seen.middles / np.linalg.norm(seen.middles, axis=0)).T
    centers, radii = seen.pixels[:2], seen.pixels[2]
    boxes = pixel_boxes(lens, centers - radii, centers + radii)
    fragments.draw(
        copies_drawing(
            fragments, lens, layers, draw_balls, boxes, seen.materials.T, is_layered, balls
        )
    )
