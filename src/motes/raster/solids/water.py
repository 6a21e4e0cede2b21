"""The `Water` look: drops merged into one surface, which mirrors, bends and tints the light."""

import math
from collections.abc import Callable

import numpy as np

from motes.base.threads import each
from motes.engine.view import Crowd, View
from motes.formula import library as f
from motes.formula.graph import column, lookup
from motes.formula.vectors import Vec, named_parts
from motes.model.looks.solid import Solid
from motes.raster.layers import Layers
from motes.raster.lens import Lens, Optics
from motes.raster.lighting import Lighting
from motes.raster.lighting.lights import fresnel
from motes.raster.lighting.shader import Shader, flat, interpolated
from motes.raster.solids.fragments import (
    BAND,
    NO_DEPTHS,
    Fragments,
    pixel_boxes,
    surface_of_fragment,
)
from motes.raster.solids.particles import Seen, seen_particles

_CELLS_PER_RADIUS = 2.5
_LEAST_RADIUS = 1.0
_SMOOTHING_RADII = 2.5
_SMOOTHING_PASSES = 2
_CLIFF_RADII = 5.0
"""A step in depth of this many radii parts two surfaces."""
_TINT_METERS = 0.25
_BENDING = 0.33
"""The share of the surface's tilt by which a ray turns, for an index of refraction of 4/3."""
_GLOSS = 0.72


def draw_water(
    view: View,
    lens: Lens,
    lighting: Lighting,
    crowd: Crowd,
    look: Solid,
    fragments: Fragments,
    layers: Layers,
) -> None:
    """Fills the fragments, and shades them against what the layers hold."""
    seen = seen_particles(lens, crowd, look, least_radius=_LEAST_RADIUS)
    seen = seen if lens.is_canvas else _unhidden(seen, layers)
    if not len(seen.radii):
        fragments.draw(lambda top, out: 0)
        return
    _Grid(lens, seen, view.threads).draw(fragments, NO_DEPTHS if lens.is_canvas else layers.depths)
    key = ("water", lighting)
    if key not in view.cache:
        view.cache[key] = Shader(view, named_parts("light", _shaded(view, lens, lighting)))
    fragments.shade(view.cache[key], lighting.smoke_tables() | flat("behind", layers.color))


def _unhidden(seen: Seen, layers: Layers) -> Seen:
    """Drops that are wholly behind a solid must not thicken the water in front of it."""
    x, y, radius = seen.pixels
    furthest = np.full(len(x), -np.inf, np.float32)
    for across, down in ((-1, -1), (1, -1), (-1, 1), (1, 1)):
        columns = np.clip(x + across * radius, 0, layers.width - 1).astype(np.intp)
        rows = np.clip(y + down * radius, 0, layers.height - 1).astype(np.intp)
        np.maximum(furthest, layers.depth.take(rows * layers.width + columns), out=furthest)
    shows = seen.middles[2] - seen.radii < furthest
    return seen if shows.all() else seen.picked(np.flatnonzero(shows))


class _Grid:
    """The merged surface, in cells that are coarser where drops are larger."""

    def __init__(self, lens: Lens, seen: Seen, threads: int) -> None:
        from motes.raster.solids import _water_kernels as kernels

        self._kernels, self._threads = kernels, threads
        # The harmonic mean hardly feels the few drops that come close to the camera.
        usual = float(1 / np.mean(1 / seen.pixels[2]))
        self._cell = cell = max(1.0, usual / _CELLS_PER_RADIUS)
        self._radius = float(seen.radii.mean())
        centers, radii = seen.pixels[:2], np.maximum(seen.pixels[2], cell * _LEAST_RADIUS)
        reach = radii * kernels.REACH
        self._box = pixel_boxes(lens, centers - reach, centers + reach)[-1]
        first = np.floor(self._box[::2] / cell) - 2
        width, self._height = (np.ceil(self._box[1::2] / cell) + 3 - first).astype(int)
        self._corner = (first * cell).astype(np.float32)
        places = (centers - self._corner[:, None]) / cell
        rows = (places, radii / cell, seen.middles[2], seen.radii, seen.materials)
        drops = np.ascontiguousarray(np.vstack(rows).T, np.float32)
        self._sums = np.empty((self._height, width, 12), np.float32)
        depths = np.empty((self._height, width), np.float32)
        self._by_rows(lambda *rows: kernels.spread_drops(drops, depths, self._sums, *rows))
        cliff = _CLIFF_RADII * self._radius
        if not lens.is_canvas:
            self._smooth(depths, math.ceil(_SMOOTHING_RADII * usual / cell - 0.01), cliff)
        size = (0.0, cell / lens.focal) if lens.is_perspective else (cell / lens.focal, 0.0)
        self._by_rows(lambda *rows: kernels.find_normals(depths, self._sums, *size, cliff, *rows))

    def _smooth(self, depths: np.ndarray, taps: int, cliff: float) -> None:
        width, smooth = depths.shape[1], self._kernels.smooth_depths
        cells, spare = depths.reshape(-1), np.empty(depths.size, np.float32)
        for _ in range(_SMOOTHING_PASSES):
            self._by_rows(lambda a, b: smooth(cells, spare, 1, taps, cliff, a * width, b * width))
            self._by_rows(
                lambda a, b: smooth(spare, cells, width, taps, cliff, a * width, b * width)
            )

    def _by_rows(self, work: Callable[[int, int], None]) -> None:
        pieces = 1 if self._threads == 1 else 3 * self._threads
        edges = [self._height * n // pieces for n in range(pieces + 1)]
        each(lambda n: work(edges[n], edges[n + 1]), pieces, self._threads)

    def draw(self, fragments: Fragments, solid: np.ndarray) -> None:
        shared = self._sums, self._corner, self._cell, 0.5 * self._radius, solid, self._box
        fragments.draw(
            lambda top, out: self._kernels.water_fragments(*shared, top, top + BAND, out)
        )


def _shaded(view: View, lens: Lens, lighting: Lighting) -> Vec:
    """Light to add to what is straight behind, which is dimmed by the fourth part."""
    optics, meter = Optics(lens), view.effect.meter
    point, normal, material, _ = surface_of_fragment(lens)
    color, (thickness, glow, opacity) = Vec(material[:3]), material[3:]
    eye = lighting.toward_eye(point)
    if lens.is_canvas:  # A flat picture of a liquid stands for a slab of it.
        thickness = f.min(thickness, 0.3 * _TINT_METERS * meter) * 3
    lengths = thickness * (1 / (_TINT_METERS * meter))
    passing = f.exp(f.log(f.max(color, 1e-4)) * lengths)

    pixel = f.vec(column("x"), column("y"))
    bend = _BENDING * f.min(thickness + 0.05 * meter, 0.4 * meter) * optics.scale_at(point.z)
    shifted = pixel + Vec((eye * f.dot(normal, eye) - normal)[:2]) * bend
    planes = [f"behind.{n}" for n in range(4)]
    bent = interpolated(planes[:3], shifted, (optics.width, optics.height))
    index = pixel.y.as_uint() * optics.width.as_uint() + pixel.x.as_uint()
    straight = Vec(lookup(plane, index) for plane in planes[:3])

    mirror = fresnel(f.dot(normal, eye), 0.03)
    milk = 0.1 + 0.3 * lengths / (lengths + 1)
    inner = color * f.sqrt(f.mix(passing, color, 0.6)) * (lighting.on_smoke(point) + glow)
    light = f.mix(bent * passing, inner, milk) + color * glow
    light = f.mix(light, lighting.surroundings(normal, eye), mirror)
    light = light + lighting.highlights(point, normal, _GLOSS)
    hidden = 1 - sum(passing) * (1 / 3) * (1 - milk) * (1 - mirror)
    return f.vec(light - straight * (1 - hidden), hidden) * opacity
