"""The graph code that shades a point by the lights. All of it is in view space."""

from dataclasses import dataclass
from typing import NamedTuple

from motes.formula import library as f
from motes.formula.graph import Node
from motes.formula.vectors import Vec, uniform_vector
from motes.raster.lens import Projection
from motes.raster.lighting import glow, shadow_grid, shadow_map

LAMP_RADIUS = 0.05
"""In meters. It keeps the light finite at the lamp itself."""
_AMBIENT = uniform_vector("light.ambient", 3)
_PANELS = (0.35, -0.85, 0.4), (-0.9, -0.15, -0.41), (0.82, -0.1, 0.56)
_SMOKE_HAZE = 0.3
"""The share of the sun that is scattered many times in smoke, and so gets much further."""


class Surface(NamedTuple):
    point: Vec
    normal: Vec
    """Of length 1."""
    material: Vec
    """As `objects.MATERIAL` lays it out."""
    openness: Node | float = 1.0
    """The share of the light from all around that reaches it."""
    casts: bool = True
    """Whether it may be in the map of shadows itself."""
    glow_share: Node | float = 1.0
    """The share of the particles' glow that reaches it."""


class Beam(NamedTuple):
    """Light from one direction."""

    toward: Vec
    color: Vec


class Source(NamedTuple):
    """A sun or a lamp. Its uniforms and tables begin with its `name`."""

    name: str
    is_lamp: bool
    has_shadow_map: bool = False
    has_shadow_grid: bool = False


@dataclass(frozen=True)
class Shading:
    """Equal ones make equal graphs."""

    projection: Projection
    sources: tuple[Source, ...]
    has_glow: bool
    meter: float

    @property
    def has_sharp_shadows(self) -> bool:
        return any(source.has_shadow_map for source in self.sources)

    def on_surface(self, surface: Surface) -> Vec:
        """The light that leaves toward the eye, premultiplied, and its alpha."""
        diffuse, rest = self.reflection(surface)
        return rest + f.vec(Vec(surface.material[:3]) * diffuse, 0.0)

    def reflection(self, surface: Surface) -> tuple[Vec, Vec]:
        """The light that the surface's colour multiplies, and the rest of it with the alpha."""
        point, normal, material, openness, casts, glow_share = surface
        gloss, own_glow, opacity = material[3:]
        eye = self.toward_eye(point)
        falling = _AMBIENT
        if self.has_glow:
            falling = falling + glow.glow_at(point, normal) * glow_share
        falling = falling * openness + own_glow
        haze = None if self.projection.is_canvas else 0.0
        lift, taps = (normal, 3) if casts else (0.0, 4)
        beams = self.beams(point, lift, taps, haze)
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
        return self.scattered(self.beams(point, 0.0, 2, _SMOKE_HAZE), point)

    def scattered(self, beams: list[Beam], point: Vec) -> Vec:
        """All the light at a point, from whichever side."""
        falling: Vec = _AMBIENT + sum(beam.color for beam in beams) * 0.8
        return falling + glow.glow_at(point, None) if self.has_glow else falling

    def highlights(self, beams: list[Beam], point: Vec, normal: Vec, gloss: Node | float) -> Vec:
        """The lights as a surface mirrors them, by the GGX distribution of its facets."""
        eye, matt = self.toward_eye(point), 1 - gloss
        rough = (0.03 + 0.5 * matt * matt) ** 2
        if self.has_glow:
            place, radius, color = glow.lamp(glow.WHOLE)
            beams = [*beams, _beam_from(place - point, 2 * radius, color)]
        total = f.vec(0.0, 0.0, 0.0)
        for beam in beams:
            facing = f.dot(normal, beam.toward)
            squared = (facing + f.dot(normal, eye)) ** 2 / (2.0001 + 2 * f.dot(eye, beam.toward))
            spread = f.min(squared, 1.0) * (rough - 1) + 1
            total = total + beam.color * (0.015 * rough * f.clamp(4 * facing) / (spread * spread))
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
        return -f.normalize(point) if self.projection.is_perspective else f.vec(0.0, 0.0, -1.0)

    def beams(self, point: Vec, lift: Vec | float, taps: int, haze: float | None) -> list[Beam]:
        """The light of lamps and suns. `lift` and `taps` are as for `shadow_map.sunlit`.

        `haze` is the share that particles hardly stop. With None, they stop none.
        """
        beams = []
        for name, is_lamp, has_map, has_grid in self.sources:
            place, color = uniform_vector(f"{name}.place", 3), uniform_vector(f"{name}.color", 3)
            if has_map:
                color = color * shadow_map.sunlit(name, point, lift, taps)
            if has_grid and haze is not None:
                through = shadow_grid.sunlit(name, point)
                color = color * (through * (1 - haze) + f.sqrt(f.sqrt(through)) * haze)
            if is_lamp:
                beams.append(_beam_from(place - point, LAMP_RADIUS * self.meter, color))
            else:
                beams.append(Beam(place, color))
        return beams


def fresnel(facing: Node, head_on: float) -> Node:
    """The share of light that is mirrored, by Schlick's formula."""
    return head_on + (1 - head_on) * f.clamp(1 - facing) ** 5


def _beam_from(offset: Vec, radius: Node | float, color: Vec) -> Beam:
    square = f.dot(offset, offset)
    return Beam(offset * (1 / f.sqrt(square + 1e-20)), color * (1 / (square + radius * radius)))
