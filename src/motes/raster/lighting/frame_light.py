"""The light of one frame on the CPU, worked out when it is first asked for."""

from functools import cached_property

from motes.engine.view import View
from motes.model.looks import Pyro
from motes.raster.lighting.lights import Lighting, lighting_of
from motes.raster.object_table import CASTING_OPACITY, posed_objects
from motes.raster.objects import PosedObject
from motes.raster.projection import Projection
from motes.raster.tables import Arrays


def frame_light(view: View, proj: Projection, again: bool = False) -> "FrameLight":
    """The frame's light. With `again`, what was worked out earlier in this frame is kept."""
    light = view.cache.get(FrameLight)
    if not (again and isinstance(light, FrameLight) and light.moment == (view.time, proj)):
        light = view.cache[FrameLight] = FrameLight(lighting_of(view, proj.is_perspective), proj)
    return light


class FrameLight:
    """A `Lighting` at one moment. Asking for tables sets its uniforms, after the projection's."""

    def __init__(self, lighting: Lighting, proj: Projection) -> None:
        self.lighting, self._proj, self.moment = lighting, proj, (lighting.view.time, proj)
        self.objects: list[PosedObject] = posed_objects(lighting.view)

    @property
    def is_shaded_by_particles(self) -> bool:
        """Whether surfaces in this frame depend on more than uniforms and objects."""
        own = self.lighting
        looks = (own.casting if own.maps else []) + (own.blocking if own.grids else [])
        return not self._proj.is_canvas and any(
            x.count or isinstance(look, Pyro) for x, look in looks
        )

    def surface_tables(self) -> Arrays:
        """The arrays that surfaces look up."""
        return self._maps | ({} if self._proj.is_canvas else self._grids)

    def smoke_tables(self) -> Arrays:
        """The arrays that `Shading.on_smoke` looks up."""
        return self._maps | self._grids

    @cached_property
    def _maps(self) -> Arrays:
        self.lighting.set_up.perform()
        casters = [
            x
            for x in self.objects
            if not (x.is_plane or x.is_holdout or x.opacity < CASTING_OPACITY)
        ]
        return {k: v for each in self.lighting.maps for k, v in each.drawn(casters).items()}

    @cached_property
    def _grids(self) -> Arrays:
        if self.lighting.fill_grids:
            self.lighting.fill_grids.perform()
        return self.lighting.grid_tables
