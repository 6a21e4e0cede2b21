"""Triangles, outlines, sweeps and neighbours. Arrays in, arrays out."""
