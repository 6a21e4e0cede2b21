"""An effect's lights in one frame: the uniforms and tables that `shading` reads."""

import math

import numpy as np

from motes.engine.view import View
from motes.model.description import bind
from motes.model.scene import Ambient, Lamp, Light, Sun
from motes.model.shapes import Plane
from motes.raster.caching import per_simulation
from motes.raster.lighting.casters import ParticleCasters, is_casting
from motes.raster.lighting.glow import NO_GLOW, GlowLights
from motes.raster.lighting.sampling import is_glowing, is_shading, looks_that, puff_sampler
from motes.raster.lighting.shading import LAMP_RADIUS, LightSource, Shading
from motes.raster.lighting.shadow_grid import ShadowGrid
from motes.raster.lighting.shadow_map import MapMaker, ShadowMap
from motes.raster.objects import PosedObject, posed_objects, visible_bodies
from motes.raster.projection import Projection
from motes.raster.shader import VectorUniforms
from motes.raster.srgb import exactly_decoded
from motes.raster.tables import Arrays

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
_CASTING_OPACITY = 0.5


def lights_of(view: View) -> list[Light]:
    """The effect's own lights, or else the default ones."""
    effect = view.effect
    if effect.lights is None:
        return [bind(light) for light in DEFAULT_LIGHTS[effect.dimensions]]
    return list(effect.lights)


def lighting_of(
    view: View, proj: Projection, again: bool = False, depth_map: MapMaker | None = None
) -> "Lighting":
    """The lighting of this frame. Nothing is worked out until it is asked for.

    `again` says that this frame has asked before, so what was worked out then may be kept.
    `depth_map` makes the shadow maps, unless the CPU draws them.
    """
    has_occluders = not all(isinstance(body.shape, Plane) for body in visible_bodies(view))
    key = Lighting, proj.is_perspective, has_occluders, depth_map
    lighting = per_simulation(view, key, lambda: Lighting(view, proj, has_occluders, depth_map))
    if not again or lighting.moment != (view.time, proj):
        lighting.begin_frame(proj)
    return lighting


class Lighting:
    """An effect's lights, with their shadow maps, shadow grids and uniforms.

    Each is worked out at most once a frame, when it is first asked for. `has_occluders` says that
    some object is not a plane, and so can cast a shadow.
    """

    def __init__(
        self, view: View, proj: Projection, has_occluders: bool, depth_map: MapMaker | None
    ) -> None:
        self._view, self.has_occluders = view, has_occluders
        self._lights = {str(n): light for n, light in enumerate(lights_of(view))}
        glowing, self._blocking = looks_that(view, is_glowing), looks_that(view, is_shading)
        self._glow = GlowLights(view, glowing) if glowing else None
        self._casting = [] if proj.is_canvas else looks_that(view, is_casting)
        suns = [n for n, light in self._lights.items() if isinstance(light, Sun) and light.shadows]
        has_casters = bool(self._casting) or (has_occluders and not proj.is_canvas)
        self._maps = {name: ShadowMap(f"light.{name}", depth_map) for name in suns if has_casters}
        self._grids = {name: ShadowGrid(f"light.{name}") for name in suns if self._blocking}
        self._puffs = [puff_sampler(view, *look) for look in self._blocking if self._grids]
        sources = tuple(
            LightSource(
                f"light.{name}", isinstance(light, Lamp), name in self._maps, name in self._grids
            )
            for name, light in self._lights.items()
            if not isinstance(light, Ambient)
        )
        self.shading = Shading(proj.projector, sources, bool(glowing), view.effect.meter)
        own = [f"{name}.{part}" for name in self._lights for part in ("place", "color")]
        shared = ["ambient", "sky", "up"]
        self._uniforms = VectorUniforms("light", dict.fromkeys(own + shared, 3))
        self.blocks = [self._uniforms, *(each.uniforms for each in self._maps.values())]
        self.blocks += [each.uniforms for each in self._grids.values()]
        self.blocks += [self._glow.uniforms] if self._glow else []
        """The uniforms that `shading` reads. Asking for tables sets them."""
        self.whole_glow = NO_GLOW
        """The middle and radius of all that glows, in the world. `surface_tables` sets it."""
        self.begin_frame(proj)

    def begin_frame(self, proj: Projection) -> None:
        self._proj, self.moment = proj, (self._view.time, proj)
        self._objects: list[PosedObject] | None = None
        self._map_tables: Arrays | None = None
        self._grid_tables: Arrays | None = None

    @property
    def objects(self) -> list[PosedObject]:
        if self._objects is None:
            self._objects = posed_objects(self._view)
        return self._objects

    @property
    def casters(self) -> list[PosedObject]:
        return [p for p in self.objects if not p.is_plane and p.opacity >= _CASTING_OPACITY]

    @property
    def is_shaded_by_particles(self) -> bool:
        """Whether surfaces in this frame depend on more than uniforms and objects."""
        looks = (self._casting if self._maps else []) + (self._blocking if self._grids else [])
        return not self._proj.is_canvas and any(emitter.count for emitter, _ in looks)

    def surface_tables(self) -> Arrays:
        """Sets the frame's uniforms, and returns the arrays that surfaces look up."""
        if self._map_tables is None:
            self._load_lights()
            self._map_tables = self._draw_maps()
        return self._map_tables | ({} if self._proj.is_canvas else self._filled_grids())

    def smoke_tables(self) -> Arrays:
        """As `surface_tables`, for `Shading.on_smoke`."""
        return self.surface_tables() | self._filled_grids()

    def _draw_maps(self) -> Arrays:
        view, tables = self._view, Arrays()
        if self._maps:
            particles = [ParticleCasters(view, c, look) for c, look in self._casting if c.count]
            for name, shadows in self._maps.items():
                direction = self._direction(self._lights[name])
                tables |= shadows.prepare(view, self._proj, direction, self.casters, particles)
        return tables

    def _filled_grids(self) -> Arrays:
        if self._grid_tables is None:
            tables = Arrays()
            if self._grids:
                table = np.concatenate([sampler.sample() for sampler in self._puffs], axis=1)
                for name, grid in self._grids.items():
                    direction = self._direction(self._lights[name])
                    tables |= grid.prepare(self._proj, direction, table)
            self._grid_tables = tables
        return self._grid_tables

    def _load_lights(self) -> None:
        view, proj = self._view, self._proj
        matrix, meter = proj.view_from_world, view.effect.meter
        ambient, sky = np.zeros(3), np.zeros(3)
        for name, light in self._lights.items():
            color = exactly_decoded(np.maximum(view.vector(light.color)[:3], 0))
            color = np.nan_to_num(color * max(view.number(light.intensity), 0))
            if isinstance(light, Lamp):
                position = (*view.vector(light.position), -_CANVAS_LAMP_LIFT * meter)[:3]
                place = np.nan_to_num((*position, 1)).clip(-_FARTHEST_LAMP, _FARTHEST_LAMP)
                self._uniforms.set(f"{name}.place", matrix @ place)
                self._uniforms.set(f"{name}.color", color * (meter**2 * (1 + LAMP_RADIUS**2)))
            elif isinstance(light, Sun):
                travel = self._direction(light) + np.array([0, 0, proj.is_canvas])
                self._uniforms.set(
                    f"{name}.place", matrix[:, :3] @ -travel / np.linalg.norm(travel)
                )
                self._uniforms.set(f"{name}.color", color)
                sky += 0.5 * color
            else:
                ambient += color
        self._uniforms.set("ambient", ambient)
        self._uniforms.set("sky", sky + 2 * ambient)
        self._uniforms.set("up", -matrix[:, 1] if proj.is_canvas else matrix[:, 1])
        if self._glow:
            self.whole_glow = self._glow.update(proj)

    def _direction(self, sun: Light) -> np.ndarray:
        """The unit direction of a sun's light in the world. A zero one shines straight down."""
        assert isinstance(sun, Sun)
        direction = np.array((*self._view.vector(sun.direction), 0.0)[:3])
        length = math.hypot(*direction)
        down = np.array([0.0, 1 if self._proj.is_canvas else -1, 0])
        return direction / length if 0 < length < math.inf else down
