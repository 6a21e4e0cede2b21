"""Meshes, outlines and spatial queries. Arrays in, arrays out.

- Meshes and outlines, in NumPy: `triangles`, `outlines` and `topology`. `sweeps`, `contours`,
  `polygons` and `tiles` make them, `chords` fills them, and `paint` and `animation` go with them.
- Collision queries, as kernel functions: `sphere_cast` and `distance_grid`, over the `surfaces`
  that hold each mesh's `bvh`. There, a *form* is one surface's record, a *place* is the index of a
  BVH node, a *way* is a displacement, and a *share* is a fraction of that.
- The neighbour search of the solvers: `neighbours`, with `quads` and `scratch`.
"""
