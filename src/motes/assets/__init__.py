"""Reads the files that effects name: meshes, images, fonts and vector fields."""
