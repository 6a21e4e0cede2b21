"""Particles to pixels. `pipeline.py` draws a frame in three stages:

1. `solids/` draws the background, the objects and the solid looks into `Layers`. `scan/` finds the
   pixels that they cover, and `lighting/` shades them.
2. `looks/` says what mark each sprite, trail or volume makes, and `tiles/` paints those marks.
3. `film/` lays the marks over the layers, and turns that light into pixels.

A function that takes `Node`s and `Vec`s builds a graph, and one that takes `Code` writes a native
loop. Both run once. What runs in every frame only sets uniforms, binds arrays and calls them.
"""
