"""The graph code that shades a point by the lights. All of it is in view space."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from motes.formula import library as f
from motes.formula.graph import Node
from motes.formula.vectors import Vec, uniform_vector
from motes.raster.lighting import glow, shadow_grid, shadow_map
from motes.raster.projection import Projector

LAMP_RADIUS = 0.05
"""In meters. It keeps the light finite at the lamp itself."""
_AMBIENT = uniform_vector("light.ambient", 3)
_PANELS = (0.35, -0.85, 0.4), (-0.9, -0.15, -0.41), (0.82, -0.1, 0.56)
_LUMINANCE = 0.2126, 0.7152, 0.0722
_SMOKE_HAZE = 0.3
"""The share of the sun that is scattered many times in smoke, and so gets much further."""


class SurfacePoint(NamedTuple):
    """The graph of a point on a surface, with all that shading needs to know of it."""

    point: Vec
    normal: Vec
    """Of length 1."""
    material: Vec
    """As `objects.MATERIAL` lays it out."""
    ambient_visibility: Node | float = 1.0
    """The share of the light from all around that reaches it."""
    casts: bool = True
    """Whether it may be in the map of shadows itself."""
    glow_visibility: Node | float = 1.0
    """The share of the particles' glow that reaches it."""


class IncidentLight(NamedTuple):
    """The light that reaches a point from one direction."""

    toward: Vec
    color: Vec


class LightSource(NamedTuple):
    """A sun or a lamp, as graphs know it. Its uniforms and tables begin with its `name`."""

    name: str
    is_lamp: bool
    has_shadow_map: bool = False
    has_shadow_grid: bool = False


@dataclass(frozen=True)
class Shading:
    """The shading model for one set of lights: Lambert diffuse, GGX highlights and a studio sky.

    Equal instances make equal graphs, so one serves as a cache key.
    """

    projector: Projector
    sources: tuple[LightSource, ...]
    has_glow: bool
    meter: float

    @property
    def has_sharp_shadows(self) -> bool:
        return any(source.has_shadow_map for source in self.sources)

    def on_surface(self, surface: SurfacePoint) -> Vec:
        """The light that leaves toward the eye, premultiplied, and its alpha."""
        diffuse, rest = self.reflection(surface)
        return rest + f.vec(Vec(surface.material[:3]) * diffuse, 0.0)

    def reflection(self, surface: SurfacePoint) -> tuple[Vec, Vec]:
        """The light that the surface's colour multiplies, and the rest of it with the alpha."""
        point, normal, material, ambient_visibility, casts, glow_visibility = surface
        gloss, own_glow, opacity = material[3:]
        eye = self.toward_eye(point)
        falling = _AMBIENT
        if self.has_glow:
            falling = falling + glow.glow_at(point, normal) * glow_visibility
        falling = falling * ambient_visibility + own_glow
        haze = None if self.projector.is_canvas else 0.0
        lift, taps = (normal, 3) if casts else (0.0, 4)
        incident = self.incident(point, lift, taps, haze)
        for light in incident:
            falling = falling + light.color * f.max(f.dot(normal, light.toward), 0.0)
        # What is nearly clear still mirrors, as glass does, but what has faded away does not.
        polish = f.min(3 * gloss, 1.0) * f.min(8 * opacity, 1.0)
        mirror = fresnel(f.dot(normal, eye), 0.04) * gloss * gloss * polish
        sheen = self.highlights(incident, point, normal, gloss) * polish
        sheen = sheen + self.surroundings(normal, eye) * (mirror * ambient_visibility)
        diffuse = f.max(falling * (opacity * (1 - mirror)), 0.0)
        return diffuse, f.vec(f.max(sheen, 0.0), f.mix(opacity, 1.0, mirror))

    def caught(self, surface: SurfacePoint) -> Vec:
        """What a holdout lays over the plate: the particles' glow, and as alpha, their shadow.

        The shadow is the share of the scene's own light that does not arrive, since a plate has all
        of that light in it already.
        """
        point, normal, material, ambient_visibility, _, glow_visibility = surface
        bare = replace(self, sources=tuple(LightSource(*source[:2]) for source in self.sources))

        def received(shading: "Shading", ambient: Vec) -> Node:
            lights = shading.incident(point, 0.0, 4, None if self.projector.is_canvas else 0.0)
            parts = (x.color * f.max(f.dot(normal, x.toward), 0.0) for x in lights)
            return f.dot(sum(parts, ambient), _LUMINANCE) + 1e-9

        shadow = f.clamp(
            1 - received(self, _AMBIENT * ambient_visibility) / received(bare, _AMBIENT)
        )
        light = glow.glow_at(point, normal) * glow_visibility if self.has_glow else 0.0
        return f.vec(f.max(Vec(material[:3]) * light, 0.0), shadow) * material[-1]

    def on_smoke(self, point: Vec) -> Vec:
        """The light that multiplies the colour of a lit sprite or volume."""
        return self.scattered(self.incident(point, 0.0, 2, _SMOKE_HAZE), point)

    def scattered(self, incident: list[IncidentLight], point: Vec) -> Vec:
        """All the light at a point, from whichever side."""
        falling: Vec = _AMBIENT + sum(light.color for light in incident) * 0.8
        return falling + glow.glow_at(point, None) if self.has_glow else falling

    def highlights(
        self, incident: list[IncidentLight], point: Vec, normal: Vec, gloss: Node | float
    ) -> Vec:
        """The lights as a surface mirrors them, by the GGX distribution of its facets."""
        eye, matt = self.toward_eye(point), 1 - gloss
        rough = (0.03 + 0.5 * matt * matt) ** 2
        if self.has_glow:
            place, radius, color = glow.lamp(glow.COMBINED)
            incident = [*incident, _point_light(place - point, 2 * radius, color)]
        total = f.vec(0.0, 0.0, 0.0)
        for light in incident:
            facing = f.dot(normal, light.toward)
            squared = (facing + f.dot(normal, eye)) ** 2 / (2.0001 + 2 * f.dot(eye, light.toward))
            spread = f.min(squared, 1.0) * (rough - 1) + 1
            total = total + light.color * (0.015 * rough * f.clamp(4 * facing) / (spread * spread))
        return total

    def surroundings(self, normal: Vec, eye: Vec) -> Vec:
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
        return -f.normalize(point) if self.projector.is_perspective else f.vec(0.0, 0.0, -1.0)

    def incident(
        self, point: Vec, lift: Vec | float, taps: int, haze: float | None
    ) -> list[IncidentLight]:
        """The light of each lamp and sun at a point.

        `lift` and `taps` are as for `shadow_map.sunlit`. `haze` is the share that smoke hardly
        stops. With None, smoke stops none.
        """
        incident = []
        for name, is_lamp, has_map, has_grid in self.sources:
            place, color = uniform_vector(f"{name}.place", 3), uniform_vector(f"{name}.color", 3)
            if has_map:
                color = color * shadow_map.sunlit(name, point, lift, taps)
            if has_grid and haze is not None:
                through = shadow_grid.sunlit(name, point)
                color = color * (through * (1 - haze) + f.sqrt(f.sqrt(through)) * haze)
            if is_lamp:
                incident.append(_point_light(place - point, LAMP_RADIUS * self.meter, color))
            else:
                incident.append(IncidentLight(place, color))
        return incident


def fresnel(facing: Node, head_on: float) -> Node:
    """The share of light that is mirrored, by Schlick's formula."""
    return head_on + (1 - head_on) * f.clamp(1 - facing) ** 5


def _point_light(offset: Vec, radius: Node | float, color: Vec) -> IncidentLight:
    square = f.dot(offset, offset)
    return IncidentLight(
        offset * (1 / f.sqrt(square + 1e-20)), color * (1 / (square + radius * radius))
    )
