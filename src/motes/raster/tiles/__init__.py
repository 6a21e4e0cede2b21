"""Paints the splats of sprites, trails and volumes into tiles, back to front."""
