"""The first pass into the layers: the background, the endless planes, and a game's depths."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from motes.formula import library as f
from motes.formula.colors import to_linear
from motes.formula.graph import Node, as_node
from motes.formula.scope import BoundField
from motes.formula.vectors import Vec, uniform_vector
from motes.model.scene import Gradient
from motes.raster.film.background import background_formula
from motes.raster.gpu.layers import GAME_DEPTHS, LAYERS, shadow_map_inputs
from motes.raster.gpu.nodes import filling, pixel_number, texel
from motes.raster.gpu.stage import PassPlan, Stage
from motes.raster.layers import FAR
from motes.raster.lighting.lights import Lighting
from motes.raster.objects import PosedObject
from motes.raster.projection import Projection, Projector
from motes.raster.shader import VectorUniforms
from motes.raster.solids.backdrop import albedo_at, depth_of, light_on_planes
from motes.raster.solids.background import covering_image, gradient_rows
from motes.raster.solids.planes import PlaneLayer
from motes.raster.splats import PIXEL
from motes.raster.tables import lookup_vector, named_planes

_HORIZON_SAMPLES = 8


class BackdropPass:
    """Writes every pixel of the layers, for one list of planes."""

    def __init__(
        self,
        stage: Stage,
        proj: Projection,
        lighting: Lighting,
        planes: Sequence[PosedObject],
        has_background: bool,
        has_game_depths: bool,
    ) -> None:
        view = stage.view
        self._stage, self._lighting, self._projector = stage, lighting, proj.projector
        self._background = view.effect.film.background if has_background else None
        self._has_game_depths = has_game_depths
        self._planes = [PlaneLayer(view, proj, lighting, posed) for posed in planes]
        self._uniforms = VectorUniforms("backdrop", {"horizon": 1, "game": 3})
        blocks = [block for plane in self._planes for block in plane.blocks]
        keys = tuple(plane.key for plane in self._planes)
        key = BackdropPass, keys, lighting.shading, has_background, has_game_depths
        self._call = stage.call(key, self._plan, self._uniforms, *lighting.blocks, *blocks)

    def draw(
        self, proj: Projection, planes: Sequence[PosedObject], game_depth: Sequence[float] | None
    ) -> None:
        """`game_depth` is as `GameCamera.depth_terms`."""
        stage, shown = self._stage, np.zeros(proj.height, bool)
        for plane, posed in zip(self._planes, planes, strict=True):
            tables, rows = plane.prepare(stage.view, proj, self._lighting, posed)
            stage.write_tables(tables)
            shown |= rows
        self._write_background(proj)
        self._uniforms.values[:] = shown.argmax() + 0.5, *(game_depth or (0, 0, 0))
        stage.fill(self._call, (proj.width, proj.height))

    def _write_background(self, proj: Projection) -> None:
        stage, background, size = self._stage, self._background, (proj.width, proj.height)
        if isinstance(background, Gradient):
            rows = gradient_rows(stage.view, background, proj.height)
            stage.write_tables(named_planes("sky", rows.astype(np.float32)))
        elif isinstance(background, Path) and stage.has_changed("sky", size):
            stage.write_tables(named_planes("sky", covering_image(background, *size)))

    def _sky(self, pixel: Vec) -> Vec:
        background = self._background
        if background is None:
            return f.vec(0.0, 0.0, 0.0, 0.0)
        if isinstance(background, BoundField):
            color = Vec(to_linear(background_formula(self._stage.view, pixel)))
            return f.vec(f.clamp(color, 0.0, FAR), 1.0)
        is_image = isinstance(background, Path)
        index = pixel_number(pixel, Projector.width) if is_image else pixel.y
        return f.vec(lookup_vector("sky", 3, index), 1.0)

    def _plan(self) -> PassPlan:
        color, depth = self._sky(PIXEL), self._game_depth()
        if planes := self._planes:
            places = (
                Projector.width * ((n + 0.5) / _HORIZON_SAMPLES) for n in range(_HORIZON_SAMPLES)
            )
            horizon = uniform_vector("backdrop.horizon", 1).x
            sky = sum(sum(self._sky(f.vec(x, horizon))[:3]) for x in places) / _HORIZON_SAMPLES
            light, diffuse = light_on_planes(planes, self._lighting.shading, PIXEL, as_node(sky))
            if diffuse is not None:
                light += f.vec(albedo_at(planes, PIXEL) * diffuse, 0.0)
            own = depth_of([plane.at(PIXEL) for plane in planes])
            color = f.where(own < depth, f.min(light, FAR) + color * (1 - light[3]), color)
            depth = f.min(own, depth)
        graph = filling(color, f.vec(depth, 1.0, depth, 0.0))
        return PassPlan([graph.bound(shadow_map_inputs(self._lighting.shading))], LAYERS)

    def _game_depth(self) -> Node:
        if not self._has_game_depths:
            return as_node(FAR)
        upward = f.vec(PIXEL.x, Projector.height - PIXEL.y)
        stored = texel(f"{GAME_DEPTHS}:depth", upward, is_inside=True).x
        offset, scale, blank = uniform_vector("backdrop.game", 3)
        depth = (
            scale / (stored - offset)
            if self._projector.is_perspective
            else (stored - offset) / scale
        )
        return f.where(stored == blank, FAR, depth)
