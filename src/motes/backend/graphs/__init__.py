"""Runs a graph over columns: as a native vector loop, or through NumPy as the oracle."""
