"""Everything that has a surface, and the background: drawn first, lit, and with depth."""

from motes.raster.solids.stage import Stage

__all__ = ["Stage"]
