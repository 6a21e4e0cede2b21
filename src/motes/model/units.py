"""Units."""

METER = {2: 100.0, 3: 1.0}
"""The length that defaults are measured in, by the number of dimensions."""
