"""An effect's lights: the tasks that make the uniforms and tables that `shading` reads."""

import math

from motes.engine.view import View
from motes.formula import library as f
from motes.formula.colors import to_linear
from motes.formula.graph import editable
from motes.formula.scope import Scope
from motes.formula.vectors import Value, Vec, each
from motes.model.description import bind
from motes.model.scene import Ambient, Lamp, Light, Sun
from motes.raster.caching import per_simulation
from motes.raster.lighting.casters import ParticleCasters, is_casting
from motes.raster.lighting.glow import GlowLights
from motes.raster.lighting.sampling import is_glowing, is_shading, looks_that
from motes.raster.lighting.shading import LAMP_RADIUS, LightSource, Shading
from motes.raster.lighting.shadow_grid import ShadowGrid, ShadowGrids
from motes.raster.lighting.shadow_map import ShadowMap
from motes.raster.matrices import rotation_toward
from motes.raster.object_table import object_table_of
from motes.raster.objects import can_cast, visible_bodies
from motes.raster.projection import Projector
from motes.raster.tasks import DerivedUniforms, Series, frame_of, or_zero

# Both are balanced so that a floor, or a canvas, has about its own colour.
DEFAULT_LIGHTS = {
    3: (
        Sun((0.6, -0.75, -0.35), "#fff8ee", 0.9),
        Sun((-0.7, -0.2, -0.68), "#e0eaff", 0.2, shadows=False),
        Ambient("#f2f6ff", 0.33),
    ),
    2: (Sun((0.6, 0.8), intensity=0.7 * math.sqrt(2)), Ambient(intensity=0.3)),
}
_CANVAS_LAMP_LIFT = 0.5
"""How far in front of a canvas its lamps hang, in meters."""
_FARTHEST_LAMP = 1e15


def lights_of(view: View) -> list[Light]:
    """The effect's own lights, or else the default ones."""
    effect = view.effect
    if effect.lights is None:
        return [bind(light) for light in DEFAULT_LIGHTS[effect.dimensions]]
    return list(effect.lights)


def lighting_of(view: View, is_perspective: bool) -> "Lighting":
    has_occluders = any(map(can_cast, visible_bodies(view)))
    key = Lighting, is_perspective, has_occluders
    return per_simulation(view, key, lambda: Lighting(view, is_perspective, has_occluders))


class Lighting:
    """An effect's lights, with the tasks that set their uniforms and fill their shadow grids.

    `has_occluders` says that some object can cast a shadow.
    """

    def __init__(self, view: View, is_perspective: bool, has_occluders: bool) -> None:
        self.view, self.has_occluders, frame = view, has_occluders, frame_of(view)
        projector = Projector(view.effect.canvas is not None, is_perspective)
        lights = {f"light.{n}": light for n, light in enumerate(lights_of(view))}
        own = DerivedUniforms(frame, Lighting, lambda: _light_values(view, projector, lights))
        glowing, self.blocking = looks_that(view, is_glowing), looks_that(view, is_shading)
        self.casting = [] if projector.is_canvas else looks_that(view, is_casting)
        rotations = {
            name: own.vector(f"{name}.rotation", 3, 3)
            for name, light in lights.items()
            if isinstance(light, Sun) and light.shadows
        }
        maps, grids, casters = {}, {}, []
        if rotations and (self.casting or (has_occluders and not projector.is_canvas)):
            objects = object_table_of(view)
            casters = [ParticleCasters(frame, *pair) for pair in self.casting]
            maps = {sun: ShadowMap(sun, x, objects, casters) for sun, x in rotations.items()}
        if self.blocking:
            grids = {sun: ShadowGrid(frame, sun, x) for sun, x in rotations.items()}
        self.maps, self.grids = list(maps.values()), list(grids.values())
        self.glow = GlowLights(frame, glowing) if glowing else None
        sources = tuple(
            LightSource(name, isinstance(light, Lamp), name in maps, name in grids)
            for name, light in lights.items()
            if not isinstance(light, Ambient)
        )
        self.shading = Shading(projector, sources, bool(glowing), view.effect.meter)
        self.blocks = [own.block, *(x.uniforms for x in (*self.maps, *self.grids))]
        """The uniforms that `shading` reads."""
        self.blocks += [self.glow.uniforms] if self.glow else []
        self.set_up = Series(frame, own, self.glow, *(x.rows for x in casters), *self.maps)
        """It follows the `ObjectTable`, and leaves the shadow maps ready to be drawn."""
        self.fill_grids = ShadowGrids(frame, self.blocking, self.grids) if grids else None
        self.grid_tables = {grid.name: grid.cells.reshape(-1) for grid in self.grids}


def _light_values(view: View, projector: Projector, lights: dict[str, Light]) -> dict[str, Value]:
    p, meter, is_canvas = view.scope(), view.effect.meter, projector.is_canvas
    values: dict[str, Value] = {}
    ambient = sky = f.vec(0.0, 0.0, 0.0)
    for name, light in lights.items():
        color = color_of_light(p, light)
        if isinstance(light, Lamp):
            values[f"{name}.place"] = projector.to_view(place_of_lamp(p, light, meter))
            values[f"{name}.color"] = color * editable(meter**2 * (1 + LAMP_RADIUS**2))
        elif isinstance(light, Sun):
            travel = travel_of_sun(p, light, is_canvas)
            values[f"{name}.place"] = projector.direction_to_view(-travel)
            values[f"{name}.color"], sky = color, sky + 0.5 * color
            if light.shadows:
                values[f"{name}.rotation"] = rotation_toward(_direction(p, light, is_canvas))
        else:
            ambient += color
    up = projector.direction_to_view(f.vec(0.0, -1.0 if is_canvas else 1.0, 0.0))
    return values | {"light.ambient": ambient, "light.sky": sky + 2 * ambient, "light.up": up}


def color_of_light(p: Scope, light: Light) -> Vec:
    """A light's linear colour, times its intensity."""
    color = to_linear(f.max(Vec(p(light.color)), 0.0)) * f.max(p(light.intensity), 0.0)
    return each(or_zero, color)


def place_of_lamp(p: Scope, lamp: Lamp, meter: float) -> Vec:
    place = Vec((*p(lamp.position), editable(-_CANVAS_LAMP_LIFT * meter))[:3])
    return f.clamp(each(or_zero, place), -_FARTHEST_LAMP, _FARTHEST_LAMP)


def travel_of_sun(p: Scope, sun: Sun, is_canvas: bool) -> Vec:
    """The way that its light goes. It falls on a canvas from the front."""
    direction = _direction(p, sun, is_canvas)
    return f.normalize(direction + f.vec(0.0, 0.0, 1.0)) if is_canvas else direction


def _direction(p: Scope, sun: Sun, is_canvas: bool) -> Vec:
    """A sun with no direction shines straight down."""
    direction = Vec((*p(sun.direction), 0.0)[:3])
    length, down = or_zero(f.length(direction)), f.vec(0.0, 1.0 if is_canvas else -1.0, 0.0)
    return f.where(length > 0, direction / length, down)
