"""Everything that has a surface, and the background: drawn first, lit, and with depth."""

from motes.raster.solids.solid_pass import SolidPass

__all__ = ["SolidPass"]
