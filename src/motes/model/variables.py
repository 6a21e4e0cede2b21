"""The variables that formulas know without being told, by where they are known."""

from motes.formula import library

EVERYWHERE = (
    *("t", "dt", "duration", "progress", "up", "meter", "pi"),
    *("pointer", "pressed", "clicked"),
)
AT_BIRTH = ("id", "index", "count", "position", "normal", "shape_color", "parent")
THROUGH_LIFE = ("id", "position", "velocity", "speed", "age", "lifetime", "mass")
IN_RULES = ("born", "dying", "hit", "hit_speed", "hit_normal")
IN_LOOKS = ("uv", "along")

FUNCTIONS = (*library.__all__, "random", "gaussian", "random_direction")

BUILT_IN = frozenset((*EVERYWHERE, *AT_BIRTH, *THROUGH_LIFE, *IN_RULES, *IN_LOOKS, *FUNCTIONS))
