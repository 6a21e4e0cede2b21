"""The layers on the GPU: the framebuffer that solids leave for splats to be drawn over.

Its first texture is colour, and its second depth, cover and behind, as in `raster.layers`.
"""

from typing import TYPE_CHECKING

from motes.formula import library as f
from motes.formula.graph import Node
from motes.formula.vectors import Vec
from motes.raster.cutting import ShaderInputs
from motes.raster.gpu.nodes import as_tables, pixel_number, texel
from motes.raster.gpu.passes import Framebuffer
from motes.raster.layers import FULL_COVER
from motes.raster.projection import Projector

if TYPE_CHECKING:
    from motes.raster.lighting.shading import Shading

LAYERS = Framebuffer("layers", ("rgba32f", "rgba32f"))
NEXT_LAYERS = LAYERS._replace(name="next layers")
"""A pass that adds to the layers writes here, and the two are then swapped."""
COLOR, DEPTHS = "layers:0", "layers:1"
GAME_DEPTHS = "game depths"
"""The name of the copy of a game's depth buffer."""


def layer_inputs(place: Vec) -> ShaderInputs:
    """What graphs that were written for the CPU's fragments read of the layers."""
    return {
        "pixel": pixel_number(place, Projector.width),
        **as_tables(COLOR, [f"color.{n}" for n in range(4)]),
        **as_tables(DEPTHS, [f"depths.{n}" for n in range(3)]),
    }


def shadow_map_inputs(shading: "Shading | None") -> ShaderInputs:
    """Lets a shading's graphs look up the maps that `shadows` draws."""
    sources = shading.sources if shading else ()
    names = [f"{source.name}.map" for source in sources if source.has_shadow_map]
    return {name: as_tables(f"{name}:0", [name])[name] for name in names}


def colors_under(light: Vec) -> Vec:
    """The layers' colour, with premultiplied light laid over it."""
    return light + texel(COLOR) * (1 - light[3])


def depths_under(depths: Vec, level: Node, alpha: Node) -> Vec:
    """A pixel's depths, once a solid at that level covers so much of it."""
    depth, cover, behind, _ = depths
    is_front, was_full = (level <= depth) & (alpha > 0), cover > FULL_COVER
    fills_the_rest = (alpha > 1 - cover - 0.01) & (alpha > 0)
    in_front = f.where(
        was_full, f.vec(level, alpha, depth), f.vec(level, f.mix(cover, 1.0, alpha), behind)
    )
    at_the_back = f.vec(depth, cover, f.where(fills_the_rest, f.min(level, behind), behind))
    return f.vec(f.where(is_front, in_front, at_the_back), 0.0)
