"""The first pass into the layers: the background, the endless planes, and a game's depths."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from motes.assets.atlas import Flipbook
from motes.assets.images import read_image
from motes.base.errors import blame
from motes.formula import library as f
from motes.formula.colors import to_linear
from motes.formula.graph import Node, as_node, editable, lookup
from motes.formula.operations import UINT
from motes.formula.vectors import Vec, uniform_vector
from motes.raster.cutting import substituted
from motes.raster.film.background import background_formula
from motes.raster.gpu.layers import GAME_DEPTHS, LAYERS, shadow_map_inputs
from motes.raster.gpu.nodes import filling, texel
from motes.raster.gpu.stage import PassPlan, Stage
from motes.raster.layers import FAR
from motes.raster.lighting.lights import Lighting
from motes.raster.looks.texture import FrameChoice, MipTexture, Sampling
from motes.raster.objects import PosedObject
from motes.raster.projection import Projector
from motes.raster.solids.backdrop import albedo_at, depth_of, light_on_planes
from motes.raster.solids.planes import PlaneLayer
from motes.raster.splats import PIXEL
from motes.raster.tasks import Series

_HORIZON_SAMPLES = 8


class BackdropPass:
    """Makes the `task` that writes every pixel of the layers."""

    def __init__(
        self,
        stage: Stage,
        lighting: Lighting,
        planes: Sequence[PosedObject],
        has_background: bool,
        has_game_depths: bool,
    ) -> None:
        self._view, self._lighting, self._has_game_depths = stage.view, lighting, has_game_depths
        self._background = stage.view.effect.film.background if has_background else None
        self._image, self._planes = None, [PlaneLayer(lighting, posed) for posed in planes]
        if isinstance(self._background, Path):
            with blame("film.background"):
                self._image = image = MipTexture(
                    Flipbook(read_image(self._background)[None], True), False
                )
            stage.add_constants({"sky.levels": image.levels, "sky.texels": image.texels})
        blocks = [block for plane in self._planes for block in plane.blocks]
        keys = tuple(plane.key for plane in self._planes)
        image_key = self._image and self._image.levels.tobytes()
        key = BackdropPass, keys, lighting.shading, has_background, has_game_depths, image_key
        self.key = has_background, image_key
        """It settles `sky`."""
        self.task = Series(
            stage.frame,
            *(plane.set_up for plane in self._planes),
            stage.uploads({x.name: x.table for plane in self._planes for x in plane.shadows}),
            stage.fill(key, self._plan, *lighting.blocks, *blocks),
        )

    def sky(self, pixel: Vec) -> Vec:
        if self._background is None:
            return f.vec(0.0, 0.0, 0.0, 0.0)
        if self._image:
            return f.vec(self._covering(self._image, pixel), 1.0)
        return f.vec(f.clamp(Vec(to_linear(background_formula(self._view, pixel))), 0.0, FAR), 1.0)

    def _covering(self, image: MipTexture, pixel: Vec) -> Vec:
        """The middle of an image, laid over black and scaled so that it just covers the frame."""
        frame, size = Projector.size, Vec(map(editable, image.levels[1:3]))
        radii = size * (0.5 * f.max(*(frame / size)))
        uv, first = (pixel - frame * 0.5) / radii, FrameChoice(as_node(0.0))
        light = image.at(uv, radii, first, Sampling(is_linear=True)).light
        tables = {x: partial(lookup, f"sky.{x}", dtype=UINT) for x in ("levels", "texels")}
        return Vec(substituted(light, tables))

    def _plan(self) -> PassPlan:
        color, depth = self.sky(PIXEL), self._game_depth()
        if planes := self._planes:
            places = (
                Projector.width * ((n + 0.5) / _HORIZON_SAMPLES) for n in range(_HORIZON_SAMPLES)
            )
            horizon = f.min(Projector.height - 1, *(plane.first_row for plane in planes)) + 0.5
            sky = sum(sum(self.sky(f.vec(x, horizon))[:3]) for x in places) / _HORIZON_SAMPLES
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
        offset, scale, blank = uniform_vector("host.depth", 3)
        depth = (
            scale / (stored - offset)
            if self._lighting.shading.projector.is_perspective
            else (stored - offset) / scale
        )
        return f.where(stored == blank, FAR, depth)
