"""An effect's lights, and the graph code that shades by them. All of it is in view space."""

import math
from typing import Any, NamedTuple

import numpy as np

from motes.engine.view import View
from motes.formula import library as f
from motes.formula.vectors import Vec, uniform_vector
from motes.model.description import placed
from motes.model.scene import Ambient, Lamp, Light, Sun
from motes.raster.lens import Lens, Projection
from motes.raster.lighting import glow
from motes.raster.lighting.casters import ParticleCasters, is_casting
from motes.raster.lighting.samples import is_glowing, is_shading, puffs, sources
from motes.raster.lighting.shadows import ShadowGrid, ShadowMap
from motes.raster.objects import PosedObject, posed_objects
from motes.raster.shader import Arrays, publish
from motes.raster.srgb import exactly_decoded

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
_LAMP_RADIUS = 0.05
_PANELS = (0.35, -0.85, 0.4), (-0.9, -0.15, -0.41), (0.82, -0.1, 0.56)
_HAZE = 0.3
_PUFFS = 5000
_CASTING_OPACITY = 0.5


class Surface(NamedTuple):
    point: Vec
    normal: Vec
    """Of length 1."""
    material: Vec
    """As `objects.MATERIAL` says."""
    openness: Any = 1.0
    """The share of the light from all around that reaches it."""
    casts: bool = True
    """Whether it may be in the map of shadows itself."""
    glow_share: Any = 1.0


class Beam(NamedTuple):
    """Light from one direction."""

    toward: Vec
    color: Any


def lighting_of(view: View, lens: Lens, again: bool = False) -> "Lighting":
    """The lighting of this frame. Nothing is worked out until it is asked for.

    `again` says that this frame has asked before, so what was worked out then may be kept.
    """
    key = ("lighting", lens.is_perspective)
    if key not in view.cache:
        view.cache[key] = Lighting(view, lens)
    lighting: Lighting = view.cache[key]
    if not again or lighting.moment != (view.time, lens):
        lighting.begin(view, lens)
    return lighting


class Lighting:
    def __init__(self, view: View, lens: Lens) -> None:
        self.begin(view, lens)
        self._projection = Projection(lens)
        effect = view.effect
        defaults = DEFAULT_LIGHTS[effect.dimensions]
        lights = effect.lights if effect.lights is not None else map(placed, defaults)
        self._lights: dict[str, Light] = {f"light.{n}": light for n, light in enumerate(lights)}
        self.has_glow = bool(sources(view, is_glowing))
        self.whole_glow = np.array([0.0, 0.0, 0.0, 1.0])
        """The middle and radius of all that glows, in the world. `surface_tables` sets it."""
        casting = [name for name, light in self._lights.items() if getattr(light, "shadows", 0)]
        solids = [posed for posed in self.objects if not posed.is_plane] or sources(
            view, is_casting
        )
        has_casters = bool(solids) and not lens.is_canvas
        has_puffs = bool(sources(view, is_shading))
        self._hard = {name: ShadowMap(f"{name}.solids") for name in casting if has_casters}
        self._soft = {name: ShadowGrid(f"{name}.particles") for name in casting if has_puffs}

    def begin(self, view: View, lens: Lens) -> None:
        self._view, self._lens, self.moment = view, lens, (view.time, lens)
        self._objects: list[PosedObject] | None = None
        self._surface_tables: Arrays | None = None
        self._particle_tables: Arrays | None = None

    @property
    def objects(self) -> list[PosedObject]:
        if self._objects is None:
            self._objects = posed_objects(self._view)
        return self._objects

    @property
    def casters(self) -> list[PosedObject]:
        return [p for p in self.objects if not p.is_plane and p.material[-1] >= _CASTING_OPACITY]

    @property
    def is_shaded_by_particles(self) -> bool:
        """Whether surfaces in this frame depend on more than uniforms and objects."""
        tests = [is_casting] * bool(self._hard) + [is_shading] * bool(self._soft)
        crowds = [crowd for test in tests for crowd, _ in sources(self._view, test)]
        return not self._lens.is_canvas and any(crowd.count for crowd in crowds)

    @property
    def has_sharp_shadows(self) -> bool:
        return bool(self._hard)

    def on_surface(self, surface: Surface) -> Any:
        """The light that leaves toward the eye, premultiplied, and its alpha."""
        diffuse, rest = self.reflection(surface)
        return rest + f.vec(Vec(surface.material[:3]) * diffuse, 0.0)

    def reflection(self, surface: Surface) -> tuple[Vec, Vec]:
        """The light that the surface's colour multiplies, and the rest of it with the alpha."""
        point, normal, material, openness, casts, glow_share = surface
        gloss, own_glow, opacity = material[3:]
        eye = self.toward_eye(point)
        falling = self._ambient()
        if self.has_glow:
            falling = falling + glow.glow_at(point, normal) * glow_share
        falling = falling * openness + own_glow
        beams = self.beams(point, normal, 3) if casts else self.beams(point, 0.0, 4)
        for beam in beams:
            falling = falling + beam.color * f.max(f.dot(normal, beam.toward), 0.0)
        # What is nearly clear still mirrors, as glass does, but what has faded away does not.
        polish = f.min(3 * gloss, 1.0) * f.min(8 * opacity, 1.0)
        mirror = fresnel(f.dot(normal, eye), 0.04) * gloss * gloss * polish
        sheen = self.highlights(beams, point, normal, gloss) * polish
        sheen = sheen + self.surroundings(normal, eye) * (mirror * openness)
        diffuse = f.max(falling * (opacity * (1 - mirror)), 0.0)
        return diffuse, f.vec(f.max(sheen, 0.0), f.mix(opacity, 1.0, mirror))

    def on_smoke(self, point: Vec) -> Vec:
        """The light that multiplies the colour of a lit sprite or volume."""
        return self.scattered(self.beams(point, 0.0, 2, _HAZE), point)

    def scattered(self, beams: list[Beam], point: Vec) -> Vec:
        """All the light at a point, from whichever side."""
        falling: Vec = self._ambient() + sum(beam.color for beam in beams) * 0.8
        return falling + glow.glow_at(point, None) if self.has_glow else falling

    def highlights(self, beams: list[Beam], point: Vec, normal: Vec, gloss: Any) -> Any:
        """The lights as a surface mirrors them, by the GGX distribution of its facets."""
        eye, matt = self.toward_eye(point), 1 - gloss
        rough = (0.03 + 0.5 * matt * matt) ** 2
        if self.has_glow:
            place, radius, color = glow.lamp(0)
            beams = [*beams, _beam_from(place - point, 2 * radius, color)]
        total: Any = f.vec(0.0, 0.0, 0.0)
        for beam in beams:
            facing = f.dot(normal, beam.toward)
            squared = (facing + f.dot(normal, eye)) ** 2 / (2.0001 + 2 * f.dot(eye, beam.toward))
            spread = f.min(squared, 1.0) * (rough - 1) + 1
            total = total + beam.color * (0.015 * rough * f.clamp(4 * facing) / (spread * spread))
        return total

    def surroundings(self, normal: Vec, eye: Vec) -> Any:
        """What a mirror shows besides the lights: sky, dark ground and three bright panels.

        The panels go with the camera, as in a studio, so what is wet looks it from any side.
        """
        mirrored = normal * (2 * f.dot(normal, eye)) - eye
        rise = f.dot(mirrored, uniform_vector("light.up", 3))
        panels = sum(f.smoothstep(0.9, 1.0, f.dot(mirrored, panel)) ** 5 for panel in _PANELS)
        return uniform_vector("light.sky", 3) * (
            0.1 + 0.7 * f.smoothstep(-0.1, 0.3, rise) + 12 * panels
        )

    def toward_eye(self, point: Vec) -> Vec:
        return -f.normalize(point) if self._projection.is_perspective else f.vec(0.0, 0.0, -1.0)

    def _ambient(self) -> Vec:
        return uniform_vector("light.ambient", 3)

    def beams(self, point: Vec, lift: Any, taps: int, haze: Any = 0.0) -> list[Beam]:
        """The light of lamps and suns. `lift` and `taps` are as for `ShadowMap.sunlit`.

        `haze` is the share that has been scattered many times, and so gets much further through
        particles. With None, they do not shade it at all.
        """
        beams = []
        for name, light in self._lights.items():
            place, color = uniform_vector(f"{name}.place", 3), uniform_vector(f"{name}.color", 3)
            if name in self._hard:
                color = color * self._hard[name].sunlit(point, lift, taps)
            if name in self._soft and haze is not None and (haze or not self._projection.is_canvas):
                through = self._soft[name].sunlit(point)
                color = color * (through * (1 - haze) + f.sqrt(f.sqrt(through)) * haze)
            if isinstance(light, Lamp):
                beams.append(
                    _beam_from(place - point, _LAMP_RADIUS * self._view.effect.meter, color)
                )
            elif isinstance(light, Sun):
                beams.append(Beam(place, color))
        return beams

    def surface_tables(self) -> Arrays:
        """Sets the frame's uniforms, and returns the arrays that surfaces look up."""
        if self._surface_tables is None:
            self._publish()
            self._surface_tables = {}
            view, casting = self._view, sources(self._view, is_casting) if self._hard else []
            particles = [
                ParticleCasters(view, crowd, look) for crowd, look in casting if crowd.count
            ]
            for name, shadow in self._hard.items():
                direction = self._direction(name)
                self._surface_tables |= shadow.prepare(
                    view, self._lens, direction, self.casters, particles
                )
        return self._surface_tables | ({} if self._lens.is_canvas else self._shade_of_particles())

    def smoke_tables(self) -> Arrays:
        """As `surface_tables`, for `on_smoke`."""
        return self.surface_tables() | self._shade_of_particles()

    def _shade_of_particles(self) -> Arrays:
        if self._particle_tables is None:
            self._particle_tables = {}
            if self._soft:
                shading = sources(self._view, is_shading)
                table = np.concatenate(
                    [puffs(self._view, source, _PUFFS) for source in shading], axis=1
                )
            for name, shadow in self._soft.items():
                direction = self._direction(name)
                self._particle_tables |= shadow.prepare(self._view, self._lens, direction, table)
        return self._particle_tables

    def _publish(self) -> None:
        view, lens = self._view, self._lens
        matrix, meter = lens.view_from_world, view.effect.meter
        ambient, sky = np.zeros(3), np.zeros(3)
        for name, light in self._lights.items():
            color = exactly_decoded(np.maximum(view.evaluate(light.color)[:3], 0))
            color = np.nan_to_num(color * max(view.evaluate(light.intensity), 0))
            if isinstance(light, Lamp):
                position = (*view.evaluate(light.position), -_CANVAS_LAMP_LIFT * meter)[:3]
                publish(
                    view,
                    f"{name}.place",
                    matrix @ np.nan_to_num((*position, 1), posinf=1e15, neginf=-1e15),
                )
                publish(view, f"{name}.color", color * (meter**2 * (1 + _LAMP_RADIUS**2)))
            elif isinstance(light, Sun):
                travel = self._direction(name) + np.array([0, 0, lens.is_canvas])
                publish(view, f"{name}.place", matrix[:, :3] @ -travel / np.linalg.norm(travel))
                publish(view, f"{name}.color", color)
                sky += 0.5 * color
            else:
                ambient += color
        publish(view, "light.ambient", ambient)
        publish(view, "light.sky", sky + 2 * ambient)
        publish(view, "light.up", -matrix[:, 1] if lens.is_canvas else matrix[:, 1])
        lens.publish(view.uniforms)
        if self.has_glow:
            self.whole_glow = glow.publish_glow(view, lens, sources(view, is_glowing))

    def _direction(self, name: str) -> np.ndarray:
        """A sun's, in the world and of length 1. One that is zero shines straight down."""
        sun: Any = self._lights[name]
        direction = np.array((*self._view.evaluate(sun.direction), 0.0)[:3])
        length = np.linalg.norm(direction)
        down = np.array([0.0, 1 if self._lens.is_canvas else -1, 0])
        return direction / length if 0 < length < np.inf else down


def fresnel(facing: Any, head_on: float) -> Any:
    """The share of light that is mirrored, by Schlick's formula."""
    return head_on + (1 - head_on) * f.clamp(1 - facing) ** 5


def _beam_from(offset: Vec, radius: Any, color: Vec) -> Beam:
    square = f.dot(offset, offset)
    return Beam(offset * (1 / f.sqrt(square + 1e-20)), color * (1 / (square + radius * radius)))
