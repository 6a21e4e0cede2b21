"""One module per look that is blended. Each says, as a graph, what mark a particle makes.

Importing a module here is what makes its `Marker` known.
"""

from motes.raster.looks import sprite, trail, volume
from motes.raster.marks import Marker

__all__ = ["Marker", "sprite", "trail", "volume"]
