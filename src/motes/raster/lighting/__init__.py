"""The light that falls on surfaces and smoke: lamps, suns and their shadows, and glows."""

from motes.raster.lighting.lights import Lighting, Surface, lighting_of

__all__ = ["Lighting", "Surface", "lighting_of"]
