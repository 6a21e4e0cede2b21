"""The rasteriser: particles to pixels. On the CPU, `pipeline.py` draws a frame in three stages.

1. `solids/` draws the background, the objects and the solid looks into `Layers` of colour and
   depth. `scan/` converts their triangles and balls to fragments, and `lighting/` shades those.
2. Sprites, trails and volumes are *splats*: soft footprints that are blended in order. A *splat
   shader* in `looks/` builds a splat's graph, and `tiles/` bins the splats and paints the tiles.
3. `film/` lays each tile over the layers, adds bloom, tone maps and writes the pixels.

`renderer.py` is the way in. `gpu/` draws the same stages from the same graphs, through OpenGL. Both
renderers read the effect through `scene.py`, and set a frame up with native `tasks.py`, such as
those in `pyro/` that march rays through gas.

A function of `Node`s and `Vec`s builds a graph, and one that takes a `Tracer` writes a native loop.
Both run once. A frame only sets uniforms, binds arrays and calls the compiled code. The simulation
is only read: each part declares its own block of uniforms, and is that block's one writer.
"""
