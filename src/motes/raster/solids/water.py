"""The `Water` look: a surface that mirrors, bends and tints the light."""

import numpy as np

from motes.engine.view import EmitterView
from motes.formula import library as f
from motes.formula.graph import Node, column
from motes.formula.operations import UINT
from motes.formula.vectors import Vec, named_parts, uniform_vector
from motes.model.looks.solid import Water
from motes.raster.caching import per_simulation
from motes.raster.layers import FAR, Layers
from motes.raster.lighting.shading import Shading, fresnel
from motes.raster.looks.drops import neighbourhood_of
from motes.raster.projection import Projector
from motes.raster.shader import Stores, cached_shader, divided
from motes.raster.solids.fragments import Fragments
from motes.raster.solids.frame import SolidFrame
from motes.raster.solids.particles import visible_particles
from motes.raster.solids.resolving import placed_among_layers
from motes.raster.solids.water_surface import DROP_RADIUS, FluidSample, WaterSurface, fluid_at
from motes.raster.tables import interpolated, lookup_vector, named_planes
from motes.raster.tasks import ParticleRows

_TINT_METERS = 0.25
_BENDING = 0.33
"""The share of the surface's tilt by which a ray turns, for an index of refraction of 4/3."""
_GLOSS = 0.68
_GRAIN = 42.0
"""Patches of foam to the meter."""
_WHITEST, _FOAM_GAIN = 0.9, 1.25


def draw_water(frame: SolidFrame, fragments: Fragments, emitter: EmitterView, look: Water) -> None:
    view, proj, light, layers, canvas = frame
    drops, lighting = visible_particles(view, proj.projector, emitter, look), light.lighting
    neighbourhood_of(view, emitter, look).perform()
    drops.perform()
    layers.has_particles |= drops.count > 0
    if not drops.count:
        return
    key = WaterSurface, look.path, proj.projector
    surface = per_simulation(view, key, lambda: WaterSurface(drops))
    tables = surface.merge(view, proj, None if proj.is_canvas else _hidden(drops, layers))
    fragments.take(surface.pixels(view, proj))
    shading, varying = lighting.shading, surface.varying
    blocks = surface.uniforms, canvas, *lighting.blocks
    kind = shading, varying, view.effect.film.pixelated
    shader = cached_shader(view, ("water", *kind), lambda: _stores(*kind), *blocks)
    tables |= named_planes("color", layers.color) | named_planes("depths", layers.depths)
    fragments.run(shader, tables | light.surface_tables())
    fragments.blend_into(layers)


def _hidden(visible: ParticleRows, layers: Layers) -> np.ndarray:
    """Drops that are wholly behind a solid must not thicken the water in front of it."""
    drops = visible.columns()
    columns = [drops["left"].astype(np.intp), drops["right"].astype(np.intp) - 1]
    rows = [drops["top"].astype(np.intp), drops["bottom"].astype(np.intp) - 1]
    corners = [layers.depth.take(y * layers.width + x) for y in rows for x in columns]
    return np.flatnonzero(drops["depth"] - drops["radius"] >= np.maximum.reduce(corners))


def _stores(shading: Shading, varying: tuple[int, ...], is_pixelated: bool) -> Stores:
    place = divided(column("pixel", UINT), Projector.width) + 0.5
    level, light = water_at(shading, varying, place, is_pixelated)
    return {"level": level, **named_parts("lit", light)}


def water_at(
    shading: Shading, varying: tuple[int, ...], place: Vec, is_pixelated: bool
) -> tuple[Node, Vec]:
    """The water's level in the layers at a pixel, and the light that it lays over them."""
    fluid = fluid_at(place, varying)
    found = placed_among_layers(shading.projector, place, fluid.depth, fluid.normal, fluid.cover)
    share = (found["share"] > 0.5).as_float() if is_pixelated else found["share"]
    light = _shaded(shading, place, fluid) * share
    # Bloom would spread inf and NaN.
    return found["level"], f.where(f.abs(sum(light)) < FAR, light, 0.0)


def _shaded(shading: Shading, place: Vec, fluid: FluidSample) -> Vec:
    """Light to add to what is straight behind, which is dimmed by the fourth part."""
    projector, meter = shading.projector, shading.meter
    normal, thickness = fluid.normal, fluid.thickness
    color, (gloss, glow, opacity) = Vec(fluid.material[:3]), fluid.material[3:]
    point = projector.from_pixel(place, fluid.depth)
    eye = shading.toward_eye(point)
    if projector.is_canvas:  # A flat picture of a liquid stands for a slab of it.
        thickness = thickness * (0.5 * _TINT_METERS * meter / DROP_RADIUS)
    lengths = thickness * (1 / (_TINT_METERS * meter))
    passing = f.exp(f.log(f.clamp(color, 1e-4, 1.0)) * lengths)

    bend = _BENDING * f.min(thickness + 0.05 * meter, 0.4 * meter) * projector.scale_at(point.z)
    shifted = place - 0.5 + Vec((eye * f.dot(normal, eye) - normal)[:2]) * bend
    bent = interpolated([f"color.{n}" for n in range(3)], shifted, projector.size)
    straight = lookup_vector("color", 3, column("pixel", UINT))

    mirror = fresnel(f.dot(normal, eye), 0.04)
    milk = 0.01 + 0.33 * lengths * lengths / (lengths * lengths + 0.7)  # A film is quite clear.
    # Foam is full of surfaces too small to draw, which scatter light of every colour.
    spot = point * (_GRAIN / meter) + normal * 2
    grain = 0.7 * f.noise(spot * 0.4) + 0.6 * f.noise(spot * 1.5)
    froth = f.smoothstep(0.05, 1.0, (1 - gloss) * (1 + 0.9 * grain)) * _WHITEST
    foam = f.max(0.07 * (1 - f.min(fluid.density, 1.0)) ** 2, froth)
    incident = shading.incident(point, normal, 2, None)
    falling = shading.scattered(incident, point)
    light = f.mix(bent * passing, color * f.mix(passing, color, 0.7) * falling, milk)
    relief = 0.72 + 0.28 * f.dot(normal, uniform_vector("light.up", 3)) + 0.12 * grain
    white = f.mix(color, 1.0, 0.5 + 0.42 * froth) * falling * f.mix(1.0, relief * _FOAM_GAIN, froth)
    light = f.mix(light, white, foam) + color * glow
    light = f.mix(light, shading.surroundings(normal, eye) * f.mix(color, 1.0, 0.6), mirror)
    light = light + shading.highlights(incident, point, normal, _GLOSS)
    hidden = 1 - sum(passing) * (1 / 3) * (1 - milk) * (1 - foam) * (1 - mirror)
    return f.vec(f.max(light, 0.0) - straight * (1 - hidden), hidden) * opacity
