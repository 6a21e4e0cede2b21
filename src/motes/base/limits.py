"""Limits that several layers share. Each is well above real use; input past one is refused."""

EFFECT_FILE_BYTES = 4 << 20
FORMULA_LENGTH = 10_000
FORMULA_DEPTH = 100
KERNEL_OPERATIONS = 50_000
FRAME_SIDE = 8192
PARTICLES = 20_000_000
LATEST_TIME = 1e9
SHORTEST_REPEAT = 0.001
"""The shortest time between two firings of a burst, in seconds."""
UNREAD_EVENTS = 100_000
