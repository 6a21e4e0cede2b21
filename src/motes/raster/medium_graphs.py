"""The graphs of a `Pyro` look: one for a cell, and one for a step along a ray."""

from motes.engine.view import View
from motes.formula import library as f
from motes.formula.colors import to_linear
from motes.formula.graph import Node, as_node, column
from motes.formula.program import Program
from motes.formula.scope import Scope
from motes.formula.vectors import Vec, column_vector, named_parts, uniform_vector
from motes.model.looks import Pyro

RESULTS = [f"result.{n}" for n in range(4)]
CELL_COLUMNS = [*(f"{name}.{n}" for name in ("gas", "place") for n in range(3)), *RESULTS]
STEP_COLUMNS = [
    *(f"{name}.{n}" for name in ("gas", "bump", "around", "place") for n in range(4)),
    *RESULTS,
]
"""The fourth of `gas` is the sun, of `bump` its height, and of `place` the step's length."""

SHEET_METERS = 0.2
"""How thick the gas on a canvas is."""
_LARGEST = 1e9
_BUMP_DENSITY, _BUMP_HEAT = 5.0, 0.5
_BUMP_SUN, _BUMP_SKY = 1.2, 1.2
_FLAT_BUMPS = 0.55
"""A ray through a canvas meets one bump, and not the mean of many."""
_BUMP_VARIANCE = 0.05
_SUN_ORDERS = 0.62, 0.2, 0.06
"""The shares of a sun that fade at the smoke's density, at half of it, and at a quarter.

The slower ones stand for light that is scattered many times: Wrenninge et al., "Oz: The Great and
Volumetric" (2013).
"""


def cell_program(view: View, look: Pyro) -> Program:
    """The program of a cell's glow and density."""
    p = look.at_point(view.scope(), _position(view), column_vector("gas", 3))
    return Program(named_parts("result", f.vec(*_glow_and_density(view, look, p))))


def cell_optics(view: View, look: Pyro) -> Vec:
    """The density times the smoke's colour, the density alone, and the glow."""
    p = look.at_point(view.scope(), _position(view), column_vector("gas", 3))
    glow, density = _glow_and_density(view, look, p)
    return f.vec(_albedo(view, look, p) * density, density, glow)


def step_program(view: View, look: Pyro) -> Program:
    """The program of the light that a ray's step sends to the eye, and its alpha."""
    heat, smoke, fuel, sun = column_vector("gas", 4)
    amount = detail_of(view, look) * (_FLAT_BUMPS if view.effect.canvas else 1.0)
    (*slope, height), spread = column_vector("bump", 4) * amount, _BUMP_DENSITY * amount
    gain = f.exp(height * _BUMP_DENSITY - spread * spread * (_BUMP_VARIANCE / 2))
    gas = [
        heat * f.max(1 - column("bump.3") * detail_of(view, look) * _BUMP_HEAT, 0.0),
        smoke * gain,
        fuel * gain,
    ]
    p = look.at_point(view.scope(), _position(view), gas)
    glow, density = _glow_and_density(view, look, p)

    twice, (single, double, fourfold) = sun * sun, _SUN_ORDERS
    facing = f.clamp(1 - f.dot(Vec(slope), uniform_vector("pyro.sun", 3)) * _BUMP_SUN, 0.1, 2.0)
    sunlit = (twice * twice * single + twice * double) * facing + sun * fourfold
    around = column_vector("around", 3) * f.max(1 + height * _BUMP_SKY, 0.2)
    falling = around + uniform_vector("pyro.sunlight", 3) * sunlit
    scattered = _albedo(view, look, p) * falling

    length = column("place.3")
    depth = f.min(density * length, 40.0)
    # The mean transmittance within the step.
    seen = f.where(depth > 1e-2, (1 - f.exp(-depth)) / depth, 1 - 0.5 * depth)
    light = (scattered * depth + glow * length) * seen
    return Program(named_parts("result", f.vec(f.min(light, _LARGEST), depth * seen)))


def detail_of(view: View, look: Pyro) -> Node:
    return f.min(_sanitized(view.scope()(look.detail)), 1.0)


def _position(view: View) -> Vec:
    return column_vector("place", view.effect.dimensions)


def _albedo(view: View, look: Pyro, p: Scope) -> Vec:
    return _light_of(view, p(look.color)) * _sanitized(p(look.intensity))


def _glow_and_density(view: View, look: Pyro, p: Scope) -> tuple[Vec, Node]:
    opacity, tint = f.clamp(p(look.opacity)), p(look.glow_color)
    strength = _sanitized(p(look.glow) * p(look.intensity) * tint.alpha * opacity)
    density = _sanitized(p(look.density) * p(look.color).alpha * opacity)
    return _light_of(view, tint) * strength, density


def _light_of(view: View, color: Vec) -> Vec:
    held = Vec(f.min(_sanitized(part), 100.0) for part in color)
    return Vec(to_linear(held)) if view.effect.film.blending == "linear" else held


def _sanitized(number: Node) -> Node:
    """What is not a number becomes 0, or it would spread through the light to every cell."""
    return as_node(f.where(number > 0, f.min(number, _LARGEST), 0.0))
