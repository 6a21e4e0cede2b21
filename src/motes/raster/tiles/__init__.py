"""Paints the marks of sprites, trails and volumes into tiles, back to front."""
