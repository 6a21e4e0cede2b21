"""Runs a graph over arrays, as native vector code or with NumPy."""
