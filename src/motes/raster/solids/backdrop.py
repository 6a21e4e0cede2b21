"""What lies behind all else: the background, and endless planes that fade into it.

The light on planes is smooth, so it is worked out at every few pixels and enlarged. Patterns and
the background keep every pixel.
"""

import math
from typing import Any

import numpy as np

from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import lane, uniform
from motes.formula.program import Program
from motes.formula.vectors import Vec, column_vector, named_parts
from motes.raster.layers import FAR, Layers
from motes.raster.lens import Lens, Projection
from motes.raster.lighting import Lighting, Surface
from motes.raster.objects import PosedObject
from motes.raster.scan.coverage import SAMPLES
from motes.raster.shader import Arrays, Shader, divided, flat, pixel_of_row
from motes.raster.solids.background import BackgroundLayer
from motes.raster.solids.planes import PlaneLayer, PlanePixel
from motes.raster.solids.upscaling import enlarge, small_size

_ROWS_FOR_SHADOWS, _ROWS_FOR_GLOW = 360, 180
"""So many rows of cells are enough, with sharp shadows and without."""
_MOST_STEP = 8
_USUAL_ALBEDO = 0.2
_MOST_SUPERSAMPLED_STEPS = 150
"""A short pattern is likely to have hard edges, and is cheap to sample four times."""


class Backdrop:
    """Writes every pixel of the layers."""

    def __init__(
        self,
        view: View,
        lens: Lens,
        lighting: Lighting,
        planes: list[PosedObject],
        sky: BackgroundLayer,
    ) -> None:
        self._sky, self._bare = sky, Shader(view, named_parts("color", sky.color))
        self._grounds = [PlaneLayer(view, lens, lighting, posed) for posed in planes]
        self._tables: Arrays = {}
        self._rows = range(0)
        depth = _depth([ground.at(pixel_of_row()) for ground in self._grounds])
        self._depths = Shader(view, named_parts("depths", f.vec(depth, 1.0, depth)))
        self._light = _Light(view, lens, lighting, self._grounds, planes, sky) if planes else None

    def prepare(self, view: View, lens: Lens, lighting: Lighting, planes: list[PosedObject]) -> Any:
        """Sets the frame's uniforms, and returns all that its colours depend on."""
        shown = np.zeros(lens.height, bool)
        for ground, posed in zip(self._grounds, planes, strict=True):
            tables, rows = ground.prepare(view, lens, lighting, posed)
            self._tables |= tables
            shown |= rows
        numbers = np.flatnonzero(shown).tolist()
        self._rows = range(numbers[0], numbers[-1] + 1) if numbers else range(0)
        return self._sky.reading(view), self._bare.reading(), self._light and self._light.reading()

    def draw_colors(self, view: View, tables: Arrays, layers: Layers) -> None:
        arrays = self._sky.arrays(view) | flat("color", layers.color)
        view.uniforms["sky.brightness"].value = self._sky.brightness(self._rows.start)
        self._bare.run(arrays, self._rows.start * layers.width)
        self._bare.run(arrays, layers.depth.size, self._rows.stop * layers.width)
        if self._light and self._rows:
            self._light.draw(view, arrays | tables | self._tables, layers, self._rows)

    def draw_depths(self, layers: Layers) -> None:
        self._depths.run(flat("depths", layers.depths), layers.depth.size)


class _Light:
    """Lights all the planes in one pass, and lays them over the background."""

    def __init__(
        self,
        view: View,
        lens: Lens,
        lighting: Lighting,
        grounds: list[PlaneLayer],
        planes: list[PosedObject],
        sky: BackgroundLayer,
    ) -> None:
        rows = _ROWS_FOR_SHADOWS if lighting.has_sharp_shadows else _ROWS_FOR_GLOW
        self._step = 1 if len(grounds) > 1 else min(max(lens.height // rows, 1), _MOST_STEP)
        pixel = divided(lane(), uniform("cells.pitch")) * uniform("cells.step") + 0.5
        spots = [ground.at(pixel) for ground in grounds]
        spot = _blended(spots)
        point = Projection(lens).from_pixel(pixel, f.min(_depth(spots), 1e12))
        normal, has_pattern = f.normalize(spot.normal), any(posed.has_pattern for posed in planes)
        surface = Surface(point, normal, spot.material, spot.openness, False, spot.glow_share)
        diffuse, rest = lighting.reflection(surface)
        albedo = f.vec(*[_USUAL_ALBEDO] * 3) if has_pattern else Vec(spot.material[:3])
        strength = _evened(spot.strength, f.dot(albedo, diffuse), sky)
        diffuse, rest = diffuse * strength, rest * strength

        self._pattern = self._finish = None
        self._painted_for: Any = None
        color = column_vector("color", 4)
        if has_pattern:
            self._pattern = Shader(view, named_parts("albedo", _albedo(grounds)))
            self._patterned = np.empty((2, 3, lens.height, lens.width), np.float32)
            color = color + f.vec(column_vector("albedo", 3) * column_vector("diffuse", 3), 0.0)
            cells = f.vec(rest, diffuse)
        else:
            cells = rest + f.vec(albedo * diffuse, 0.0)
        if sky.is_plain and not self._pattern:
            cells = sky.color * (1 - cells[3]) + cells
        else:
            self._finish = Shader(view, named_parts("color", sky.color * (1 - color[3]) + color))
        self._shader = Shader(view, named_parts("cells", f.min(cells, FAR)))
        across, down = small_size(lens.width, lens.height, self._step)
        self._cells = np.empty((len(cells), down, across), np.float32)

    def reading(self) -> Any:
        return self._shader.reading(), self._pattern and self._pattern.reading()

    def draw(self, view: View, arrays: Arrays, layers: Layers, rows: range) -> None:
        step, pitch = self._step, self._cells.shape[2]
        view.uniforms["cells.pitch"].value, view.uniforms["cells.step"].value = pitch, step
        first, last = rows.start // step, (rows.stop - 1) // step + 2
        self._shader.run(arrays | flat("cells", self._cells), last * pitch, first * pitch)
        enlarge(self._cells[:4], layers.color, step, rows, view.threads)
        pixels = rows.stop * layers.width, rows.start * layers.width
        if self._pattern:
            albedo, diffuse = self._patterned
            arrays = arrays | flat("albedo", albedo) | flat("diffuse", diffuse)
            enlarge(self._cells[4:], diffuse, step, rows, view.threads)
            if (wanted := (rows, self._pattern.reading())) != self._painted_for:
                self._pattern.run(arrays, *pixels)
                self._painted_for = wanted
        if self._finish:
            self._finish.run(arrays, *pixels)


def _evened(strength: Any, brightness: Any, sky: BackgroundLayer) -> Any:
    """Mixed in linear light, the brighter of plane and background would win most of the fade."""
    background = sum(sky.color[:3]) if sky.is_plain else uniform("sky.brightness")
    dimness = background / (background + brightness + 1e-9)
    return strength * f.mix(strength, 2 - strength, dimness)


def _depth(spots: list[PlanePixel]) -> Any:
    return f.min(FAR, FAR, *(f.where(spot.strength > 0, spot.depth, FAR) for spot in spots))


def _blended(spots: list[PlanePixel]) -> PlanePixel:
    """Each plane by the share of the pixel in which it is the nearest."""
    shares = [math.prod(a.ahead_of(b) for b in spots if b is not a) for a in spots]
    weights = [share / f.max(sum(shares), 1e-6) for share in shares]
    fields = zip(*spots, strict=True)
    return PlanePixel._make(
        sum(x * w for x, w in zip(parts, weights, strict=True)) for parts in fields
    )


def _albedo(grounds: list[PlaneLayer]) -> Any:
    def at(offset: Any) -> Vec:
        return Vec(
            _blended([ground.at(pixel_of_row() + offset) for ground in grounds]).material[:3]
        )

    if len(Program(named_parts("albedo", at(0.0))).steps) > _MOST_SUPERSAMPLED_STEPS:
        return at(0.0)
    return sum(at(Vec(place - 0.5)) for place in SAMPLES) * (1 / len(SAMPLES))
