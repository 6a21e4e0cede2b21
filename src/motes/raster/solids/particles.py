"""The particles of `Ball` and `Model` looks, as fragments."""

from collections.abc import Iterator

import numpy as np

from motes.compiler.scales import scaled_diameter
from motes.engine.view import EmitterView, View
from motes.formula import library as f
from motes.formula.colors import to_linear
from motes.formula.program import Program
from motes.formula.vectors import named_parts
from motes.model.looks.solid import Model, Solid, Water
from motes.raster.appearance import model_axes
from motes.raster.caching import look_key, per_process, per_simulation
from motes.raster.layers import FAR
from motes.raster.looks.drops import drop_shape, is_liquid, neighbourhood_of
from motes.raster.objects import OPACITY
from motes.raster.projection import Projection, Projector
from motes.raster.scan.coverage import Primitives
from motes.raster.scan.triangles import box_of, faces_of
from motes.raster.solids.fragments import Fragments
from motes.raster.solids.frame import SolidFrame
from motes.raster.solids.resolving import resolver
from motes.raster.tables import Arrays, named_planes
from motes.raster.tasks import ParticleRows, frame_of, rows_program

_MIN_RADIUS = 1.0
"""In pixels. A smaller ball is drawn this large and fainter, so that it does not flicker."""
OPAQUE = 0.998
_MAX_FACES = 500_000
_MAX_LAYERED_PIXELS = 1_000_000
"""These two bound the memory of one batch, however many or large the particles."""


def visible_particles(
    view: View, projector: Projector, emitter: EmitterView, look: Solid
) -> ParticleRows:
    """The particles that may show, as the columns of `coverage.BALL` but "owner", and "material".

    A model has a "pose" too, and a drop its "tilt", "motion" and "stretch". A drop's gloss is
    what foam leaves of it, and its `Neighbourhood` must have run.
    """
    # This is the radius of a particle whose size is 1.
    reach, min_radius = (
        (faces_of(view, look).reach, 0.0) if isinstance(look, Model) else (0.5, _MIN_RADIUS)
    )

    def program() -> Program:
        p = emitter.scope()
        drop = drop_shape(p, emitter, look, projector) if isinstance(look, Water) else None
        middle = projector.to_view(drop.position if drop else p.position)
        size = scaled_diameter(p, look) * (drop.shrinking if drop else 1.0)
        pixel, scale = projector.to_pixel(middle), projector.scale_at(middle.z)
        radius = f.max(size * reach, min_radius / scale)
        color, intensity = p(look.color), f.max(p(look.intensity), 0.0)
        opacity = f.clamp(p(look.opacity) * color.alpha) * (size * reach / radius) ** 2
        gloss = f.clamp(p(look.gloss)) if hasattr(look, "gloss") else 1.0
        gloss = 1 - drop.foam if drop else gloss
        albedo = f.max(f.vec(*to_linear(color)), 0.0) * f.min(intensity, 1.0)
        found = named_parts("material", f.vec(albedo, gloss, f.max(intensity - 1, 0.0), opacity))
        found |= {"x": pixel.x, "y": pixel.y, "pixels": radius * scale}
        found |= {"depth": middle.z, "radius": radius}
        if isinstance(look, Water) and drop:
            tilt = f.vec(p.random("tilt.x"), p.random("tilt.y")) - 0.5
            found |= named_parts("tilt", tilt * p(look.ripple))
            velocity = projector.direction_to_view(p.velocity)
            found |= named_parts("motion", projector.pixel_velocity(middle, velocity))
            found |= named_parts("stretch", drop.stretch * (scale * scale))
        if isinstance(look, Model):
            axes = [projector.direction_to_view(axis) * size for axis in model_axes(p, look)]
            found |= named_parts("pose", f.vec(*zip(*axes, middle, strict=True)))
        shows = p.alive & (f.abs(sum(found.values())) < FAR) & (size > 0) & (opacity > 1e-4)
        # Off to the side, perspective stretches a model beyond the circle of its radius.
        margin = radius * scale * (2 if isinstance(look, Model) else 1)
        shows &= middle.z > projector.near
        box = box_of(pixel - margin, pixel + margin, projector.size, shows)
        return rows_program(box["bottom"] > box["top"], found | box)

    def build() -> ParticleRows:
        with view.effect.locating():
            key = "solid", look_key(view, emitter, look), projector, reach, is_liquid(emitter)
            reads = []
            if isinstance(look, Water):
                reads.append(neighbourhood_of(view, emitter, look).named_table())
            return ParticleRows(frame_of(view), emitter, per_process(key, program), reads=reads)

    return per_simulation(view, ("solid", look.path, projector), build)


def _picked(visible: Arrays, rows: np.ndarray) -> Arrays:
    return {name: values.take(rows) for name, values in visible.items()}


def draw_particles(
    frame: SolidFrame, fragments: Fragments, emitter: EmitterView, look: Solid
) -> None:
    view, proj, _, layers, canvas = frame
    faces = faces_of(view, look) if isinstance(look, Model) else None
    rows = visible_particles(view, proj.projector, emitter, look)
    rows.perform()
    visible = rows.columns()
    for batch, is_layered in _batches(proj, visible, faces.faces if faces else 1):
        count, layers.has_particles = len(batch["x"]), True
        shapes = faces.set_up(view, proj, batch, count) if faces else _balls(proj, batch, count)
        fragments.draw(shapes, is_layered)
        tables = batch | shapes.columns | named_planes("depths", layers.depths)
        fragments.run(resolver(view, proj, shapes.are_balls, canvas), tables)
        frame.shade(fragments)


def _balls(proj: Projection, batch: Arrays, count: int) -> Primitives:
    balls = batch | {"owner": np.arange(count, dtype=np.float32)}
    if proj.is_canvas:  # With no bulge in depth, the newer one is wholly on top.
        balls["radius"] = np.zeros(count, np.float32)
    return Primitives(balls, count, -proj.near, are_balls=True)


def _in_drawing_order(proj: Projection, visible: Arrays) -> list[tuple[np.ndarray, bool]]:
    """The rows of the opaque particles, and of the others from back to front, to be layered."""
    is_clear = visible[f"material.{OPACITY}"] < OPAQUE
    if proj.is_canvas:
        is_clear |= is_clear.any()
    opaque, clear = np.flatnonzero(~is_clear), np.flatnonzero(is_clear)
    clear = clear[np.argsort(-visible["depth"][clear], kind="stable")]
    return [(opaque, False), (clear, True)]


def _batches(proj: Projection, visible: Arrays, faces: int) -> Iterator[tuple[Arrays, bool]]:
    for rows, is_layered in _in_drawing_order(proj, visible):
        costs = np.full(len(rows), faces / _MAX_FACES)
        if is_layered:
            areas = np.minimum(
                4 * visible["pixels"][rows].astype(float) ** 2, proj.width * proj.height
            )
            costs = np.maximum(costs, areas / _MAX_LAYERED_PIXELS)
        for part in np.split(rows, np.flatnonzero(np.diff(np.cumsum(costs).astype(int))) + 1):
            is_all = len(part) == len(visible["x"]) and not is_layered
            if len(part):
                yield visible if is_all else _picked(visible, part), is_layered
