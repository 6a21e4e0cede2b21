"""Readers of the files in effects: meshes, images, atlases, SVG, fonts, footage and sound."""
