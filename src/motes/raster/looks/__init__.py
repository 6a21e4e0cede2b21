"""One module per look that is blended. Each says, as a graph, what mark a particle makes."""

from motes.base.errors import EffectError
from motes.model.looks import Look
from motes.raster.looks import sprite, trail, volume  # noqa: F401  (They define the markers.)
from motes.raster.marks import Marker


def marker_for(look: Look) -> Marker:
    markers = {marker.draws: marker for marker in Marker.__subclasses__()}
    for kind in type(look).__mro__:
        if kind in markers:
            return markers[kind](look)
    raise EffectError(f"no Marker draws a {type(look).__name__}.", look.path)
