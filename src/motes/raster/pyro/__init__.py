"""Draws the gas of a `Pyro` look by marching rays through it, for either renderer.

`raster.medium` works out what each cell blocks and gives, and `light` carries the lights through
the cells. `march` follows the `rays`, and `reading` finds the gas, the `noise` and the light at
each of their samples. What the rays gather is cut into `slabs`, which `looks.pyro` draws as splats,
so that they are sorted with all the others. A *quad* here is a SIMD vector of four float32.
"""
