"""What lies behind all else: the background, and endless planes that fade into it.

The light on planes is smooth, so it is worked out at every few pixels and enlarged. Patterns and
the background keep every pixel.
"""

import math

import numpy as np

from motes.backend.uniforms import UniformBlock
from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import Node, as_node, lane
from motes.formula.program import Program
from motes.formula.vectors import Vec, as_vec, named_parts, uniform_vector
from motes.raster.layers import FAR, Layers
from motes.raster.lighting.lights import Lighting
from motes.raster.lighting.shading import Shading, SurfacePoint
from motes.raster.objects import PosedObject
from motes.raster.projection import Projection
from motes.raster.scan.coverage import SAMPLES
from motes.raster.shader import Shader, Stores, VectorUniforms, divided, pixel_of_row
from motes.raster.solids.background import BackgroundLayer
from motes.raster.solids.frame import SolidFrame
from motes.raster.solids.planes import PlaneLayer, PlanePixel
from motes.raster.solids.upscaling import FullSizePlanes, small_size, upscale
from motes.raster.tables import Arrays, named_planes

_ROWS_FOR_SHADOWS, _ROWS_FOR_GLOW = 360, 180
"""So many rows of cells are enough, with sharp shadows and without."""
_ROWS_FOR_SMOKE = 720
"""A floor is seen at a slant, so a smoke shadow's edge is nearly level, and would show steps."""
_MAX_STEP = 8
_USUAL_ALBEDO = 0.2
_MAX_SUPERSAMPLED_STEPS = 150
"""A short pattern is likely to have hard edges, and is cheap to sample four times."""


class Backdrop:
    """The background with the endless planes over it. It writes every pixel of the layers."""

    def __init__(
        self,
        view: View,
        proj: Projection,
        lighting: Lighting,
        planes: list[PosedObject],
        sky: BackgroundLayer,
    ) -> None:
        self._sky, self._rows = sky, range(0)
        self._planes = layers = [PlaneLayer(lighting, posed) for posed in planes]
        self._tables = {x.name: x.table for plane in layers for x in plane.shadows}
        self._bare = Shader(view, ("bare", sky.key), lambda: named_parts("color", sky.color))
        key = "depths", *(plane.key for plane in layers)
        self._depths = Shader(view, key, lambda: _depths(layers), *_blocks_of(layers))
        self._light = _PlaneLight(view, proj, lighting, layers, sky) if planes else None

    def prepare(self) -> object:
        """Sets the frame's uniforms, and returns all that its colours depend on."""
        for plane in self._planes:
            plane.set_up.perform()
        shown = [rows for plane in self._planes if (rows := plane.rows())] or [range(0)]
        self._rows = range(min(rows.start for rows in shown), max(rows.stop for rows in shown))
        if self._light:
            self._light.prepare(self._rows.start)
        return self._sky.state(), self._bare.uniform_values(), self._light and self._light.state()

    def draw_colors(self, frame: SolidFrame, tables: Arrays) -> None:
        layers, rows = frame.layers, self._rows
        arrays = named_planes("sky", self._sky.picture()) | named_planes("color", layers.color)
        self._bare.run(arrays, rows.start * layers.width)
        self._bare.run(arrays, layers.depth.size, rows.stop * layers.width)
        if self._light and rows:
            self._light.draw(frame, tables | self._tables, rows)

    def draw_depths(self, layers: Layers) -> None:
        self._depths.run(named_planes("depths", layers.depths), layers.depth.size)


class _PlaneLight:
    """The pass that lights the planes at a low resolution, and lays them over the background."""

    def __init__(
        self,
        view: View,
        proj: Projection,
        lighting: Lighting,
        planes: list[PlaneLayer],
        sky: BackgroundLayer,
    ) -> None:
        shading, self._uniforms = lighting.shading, VectorUniforms("cells", {"grid": 3, "sky": 1})
        blocks = self._uniforms, *lighting.blocks, *_blocks_of(planes)
        rows = _ROWS_FOR_SHADOWS if shading.has_sharp_shadows else _ROWS_FOR_GLOW
        rows_down = _ROWS_FOR_SMOKE if lighting.grids else rows
        self._steps = _step_for(proj, planes, rows), _step_for(proj, planes, rows_down)
        keys, self._sky = tuple(plane.key for plane in planes), sky
        key = "cells", keys, shading, sky.key
        self._shader = Shader(view, key, lambda: _cells(planes, shading, sky), *blocks)
        self._pattern: Shader | None = None
        self._albedo: np.ndarray | None = None
        self._painted_for: object = None
        if any(plane.has_pattern for plane in planes):
            self._pattern = Shader(view, ("albedo", keys), lambda: _albedo(planes), *blocks)
            self._albedo = np.empty((3, proj.height, proj.width), np.float32)
        across, down = small_size(proj.width, proj.height, self._steps)
        self._cells = np.empty((7 if self._pattern else 4, down, across), np.float32)
        self._uniforms.set("grid", (across, *self._steps))

    def prepare(self, horizon: int) -> None:
        """Notes how bright the background is in the first row that shows a plane."""
        self._uniforms.set("sky", self._sky.brightness(horizon))

    def state(self) -> object:
        return self._shader.uniform_values(), self._pattern and self._pattern.uniform_values()

    def draw(self, frame: SolidFrame, tables: Arrays, rows: range) -> None:
        view, width = frame.view, frame.proj.width
        step, pitch = self._steps[1], self._cells.shape[2]
        first, last = rows.start // step, (rows.stop - 1) // step + 2
        self._shader.run(tables | named_planes("cells", self._cells), last * pitch, first * pitch)
        if self._pattern and self._albedo is not None:
            wanted = rows, self._pattern.uniform_values()
            if wanted != self._painted_for:
                self._pattern.run(
                    named_planes("albedo", self._albedo), rows.stop * width, rows.start * width
                )
                self._painted_for = wanted
        sky, color = self._sky, frame.layers.color
        details = FullSizePlanes(self._albedo, None if sky.is_plain else sky.picture())
        target = color if sky.is_transparent else color[:3]
        upscale(self._cells, self._steps, details, target, rows, view.threads)


def _step_for(proj: Projection, planes: list[PlaneLayer], rows: int) -> int:
    return 1 if len(planes) > 1 else min(max(proj.height // rows, 1), _MAX_STEP)


def _blocks_of(planes: list[PlaneLayer]) -> list[UniformBlock]:
    return [block for plane in planes for block in plane.blocks]


def _cells(planes: list[PlaneLayer], shading: Shading, sky: BackgroundLayer) -> Stores:
    """The planes of cells that `upscale` takes."""
    pitch, *steps = uniform_vector("cells.grid", 3)
    behind = as_node(sum(sky.color[:3])) if sky.is_plain else uniform_vector("cells.sky", 1).x
    light, diffuse = light_on_planes(
        planes, shading, divided(lane(), pitch) * Vec(steps) + 0.5, behind
    )
    if sky.is_plain:
        light += sky.color * (1 - light[3])
    return named_parts("cells", f.min(light if diffuse is None else f.vec(light, diffuse), FAR))


def light_on_planes(
    planes: list[PlaneLayer], shading: Shading, pixel: Vec, background: Node
) -> tuple[Vec, Vec | None]:
    """The planes' premultiplied light, and if any has a pattern, more for `albedo_at` to multiply.

    `background` is the sum of its red, green and blue at the horizon.
    """
    spots = [plane.at(pixel) for plane in planes]
    spot, has_pattern = _blended(spots), any(plane.has_pattern for plane in planes)
    point = shading.projector.from_pixel(pixel, f.min(depth_of(spots), 1e12))
    normal = f.normalize(spot.normal)
    surface = SurfacePoint(
        point, normal, spot.material, spot.ambient_visibility, False, spot.glow_visibility
    )
    diffuse, rest = shading.reflection(surface)
    if any(plane.is_holdout for plane in planes):
        holdout = 1.0 if all(plane.is_holdout for plane in planes) else spot.holdout
        diffuse, rest = (
            diffuse * (1 - holdout),
            rest * (1 - holdout) + shading.caught(surface) * holdout,
        )
    albedo = f.vec(*[_USUAL_ALBEDO] * 3) if has_pattern else Vec(spot.material[:3])
    strength = _evened(spot.strength, f.dot(albedo, diffuse), background)
    diffuse, rest = diffuse * strength, rest * strength
    return (rest, diffuse) if has_pattern else (rest + f.vec(albedo * diffuse, 0.0), None)


def _depths(planes: list[PlaneLayer]) -> Stores:
    depth = depth_of([plane.at(pixel_of_row()) for plane in planes])
    return named_parts("depths", f.vec(depth, 1.0, depth))


def _evened(strength: Node, brightness: Node, background: Node) -> Node:
    """Evens out a plane's fade, which in linear light the brighter of it and the sky would win."""
    dimness = background / (background + brightness + 1e-9)
    return strength * f.mix(strength, 2 - strength, dimness)


def depth_of(spots: list[PlanePixel]) -> Node:
    return f.min(FAR, FAR, *(f.where(spot.strength > 0, spot.depth, FAR) for spot in spots))


def _blended(spots: list[PlanePixel]) -> PlanePixel:
    """The planes mixed, each by the share of the pixel in which it is the nearest."""
    shares = [math.prod(a.ahead_of(b) for b in spots if b is not a) for a in spots]
    weights = [share / f.max(sum(shares), 1e-6) for share in shares]
    fields = zip(*spots, strict=True)
    return PlanePixel._make(
        sum(x * w for x, w in zip(parts, weights, strict=True)) for parts in fields
    )


def _albedo(planes: list[PlaneLayer]) -> Stores:
    return named_parts("albedo", albedo_at(planes, pixel_of_row()))


def albedo_at(planes: list[PlaneLayer], pixel: Vec) -> Vec:
    def at(offset: Vec | float) -> Vec:
        return Vec(_blended([plane.at(pixel + offset) for plane in planes]).material[:3])

    once = at(0.0)
    if len(Program(named_parts("albedo", once)).instructions) > _MAX_SUPERSAMPLED_STEPS:
        return once
    return as_vec(sum(at(Vec(xy - 0.5)) for xy in SAMPLES)) * (1 / len(SAMPLES))
