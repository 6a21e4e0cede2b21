"""Finds the pixels that triangles and balls cover, for the picture and for shadow maps."""
