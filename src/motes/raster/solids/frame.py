"""What the drawing of any solid needs to know of the frame."""

from typing import NamedTuple

from motes.backend.uniforms import UniformBlock
from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import column
from motes.formula.operations import UINT
from motes.formula.vectors import Vec, named_parts
from motes.raster.cutting import substituted
from motes.raster.layers import FAR, Layers
from motes.raster.lighting.frame_light import FrameLight
from motes.raster.objects import OPACITY
from motes.raster.projection import Projection
from motes.raster.shader import Shader, Stores, cached_shader
from motes.raster.solids.background import BackgroundLayer
from motes.raster.solids.fragments import Fragments
from motes.raster.solids.resolving import surface_of_fragment
from motes.raster.tables import lookup_vector, named_planes


class SolidFrame(NamedTuple):
    """What every solid is drawn with and into, in one frame."""

    view: View
    proj: Projection
    light: FrameLight
    layers: Layers
    canvas: UniformBlock
    """On a canvas, the "canvas.level" at which solids are being drawn."""

    def light_shader(self) -> Shader:
        """The shader that finds the light that leaves each resolved fragment."""
        shading, blocks = self.light.lighting.shading, self.light.lighting.blocks

        def stores() -> Stores:
            light = shading.on_surface(surface_of_fragment(self.proj))
            return named_parts("lit", f.min(light, FAR) * column("share"))

        return cached_shader(self.view, ("lit", shading), stores, *blocks)

    def shade(self, fragments: Fragments, with_depth: bool = True) -> None:
        """Lights resolved fragments, and blends them into the layers."""
        fragments.run(self.light_shader(), self.light.surface_tables())
        fragments.blend_into(self.layers, with_depth)

    def hold_out(self, fragments: Fragments, with_depth: bool, sky: BackgroundLayer) -> None:
        """Puts the background, with what the fragments catch, in place of the layers."""
        shading, blocks = self.light.lighting.shading, self.light.lighting.blocks

        def stores() -> Stores:
            surface, pixel = surface_of_fragment(self.proj), column("pixel", UINT)
            caught, opacity = shading.caught(surface), surface.material[OPACITY]
            behind = Vec(substituted(sky.color, named_parts("sky", lookup_vector("sky", 3, pixel))))
            light = f.min(caught + behind * (opacity - caught[3]), FAR)
            return named_parts("lit", light * column("share")) | {
                "cover": opacity * column("share")
            }

        shader = cached_shader(self.view, ("held out", shading, sky.key), stores, *blocks)
        fragments.run(shader, self.light.surface_tables() | named_planes("sky", sky.picture()))
        fragments.blend_into(self.layers, with_depth, erases=True)
