"""The camera, background, lights and objects of a frame, in POV-Ray's language."""

from pathlib import Path

import numpy as np

from motes.base.files import atomic_path
from motes.base.srgb import exactly_decoded, exactly_encoded
from motes.engine.view import View
from motes.formats.exporters.exporter import Arrays
from motes.formats.exporters.povray.language import (
    MIRROR,
    arguments,
    declared,
    literal,
    matrix,
    section,
    smooth_mesh,
    solid,
)
from motes.formats.exporters.scenery import patterns_of, visible_objects
from motes.geometry.triangles import Triangles
from motes.model.scene import Ambient, Sun
from motes.model.shapes import Plane
from motes.raster.film.background import background_field
from motes.raster.lighting.lights import lights_of
from motes.raster.projection import projection_of, projection_uniforms
from motes.raster.solids.background import BackgroundLayer

BACKDROP_FILE = "background.png"


class PovScenery:
    """All of a POV-Ray scene but the particles: its camera, background, lights and objects."""

    def __init__(self, view: View, size: tuple[int, int], folder: Path) -> None:
        self._objects, self._lights = list(visible_objects(view).values()), lights_of(view)
        self._dimensions, self._folder = view.effect.dimensions, folder
        self._backdrop, self._patterns = _backdrop(view, size), patterns_of(view)

    def capture(self, view: View) -> Arrays:
        film = view.effect.film
        # A picture fills only the view. What water and mirrors show of the rest is its mean.
        picture = self._backdrop
        color = (
            view.vector(background_field(view))[:3]
            if picture is None
            else picture[::8, ::8].mean((0, 1)) / 255
        )
        return {
            "background": exactly_decoded(np.maximum(color, 0)),
            "film": np.array([2.0 ** view.number(film.exposure), film.tonemap != "none"]),
        }

    def lines(self, scene: Arrays) -> list[str]:
        _, up, back, position = scene["frame"] * MIRROR
        distance, height, is_perspective = scene["lens"]
        gain, is_mapped = scene["film"]
        colors = scene["lights"][:, 1] * gain
        is_ambient = np.array([isinstance(light, Ambient) for light in self._lights], bool)
        background = [f"background {{ rgb {literal(scene['background'] * gain)} }}"]
        if self._backdrop is not None:
            background.append("Motes_Backdrop()")
        return [
            *declared(
                Camera_Location=position,
                Camera_Look_At=position - back * distance,
                Camera_Sky=up,
                Camera_Height=height,
                Camera_Perspective=is_perspective,
                Camera_Focus=position - back * scene["focus"][0],
                Camera_Aperture=scene["focus"][1],
                Flat=self._dimensions == 2,
                Gain=gain,
                Tone_Mapped=is_mapped,
                Ambient=colors[is_ambient].sum(axis=0),
            ),
            *section("background", background),
            *section("lights", self._light_lines(scene["lights"][:, 0] * MIRROR, colors)),
            *section("objects", self._object_lines(scene)),
        ]

    def _light_lines(self, places: np.ndarray, colors: np.ndarray) -> list[str]:
        lines = []
        for light, place, color in zip(self._lights, places, colors, strict=True):
            if isinstance(light, Sun):
                shadows = int(light.shadows and self._dimensions == 3)
                lines.append(f"Motes_Sun({literal(place)}, {literal(color)}, {shadows})")
            elif not isinstance(light, Ambient):
                lines.append(f"Motes_Lamp({literal(place)}, {literal(color)}, 0.05)")
        return lines

    def _object_lines(self, scene: Arrays) -> list[str]:
        lines = ['#include concat(Motes_Folder, "shapes.inc")']
        for n, (pose, material) in enumerate(zip(scene["poses"], scene["materials"], strict=True)):
            if not np.linalg.det(pose[:, :3]):
                continue
            if f"vertices.{n}" in scene:
                faces = self._objects[n].surface().faces
                posed = Triangles(scene[f"vertices.{n}"], faces, scene[f"normals.{n}"])
                if mesh := smooth_mesh(posed, scene[f"pattern.{n}"]):
                    lines.append(f"#declare Motes_Shape_{n} = {mesh}")
            is_ground = isinstance(self._objects[n], Plane) and self._dimensions == 3
            surface = f"Motes_{'Ground' if is_ground else 'Surface'}({arguments(material)})"
            body = f"object {{ Motes_Shape_{n} {matrix(pose)} texture {{ {surface} }} hollow }}"
            lines.append(f"#ifdef (Motes_Shape_{n}) {body} #undef Motes_Shape_{n} #end")
        return lines

    def shapes(self) -> str:
        solids = (
            "" if shape.motion() else solid(shape, self._dimensions, pattern)
            for shape, pattern in zip(self._objects, self._patterns, strict=True)
        )
        return "".join(
            f"#declare Motes_Shape_{n} = {text}\n" for n, text in enumerate(solids) if text
        )

    def write_backdrop(self) -> None:
        if self._backdrop is not None:
            from PIL import Image

            with atomic_path(self._folder / BACKDROP_FILE) as part:
                Image.fromarray(self._backdrop).save(part)


def _backdrop(view: View, size: tuple[int, int]) -> np.ndarray | None:
    """The background's pixels, unless it is one colour."""
    projection = projection_of(view, size)
    sky = BackgroundLayer(view, projection, transparent=False)
    if sky.is_plain:
        return None
    projection_uniforms(view).load(projection)
    linear = sky.picture().transpose(1, 2, 0)
    return (exactly_encoded(np.nan_to_num(linear).clip(0, 1)) * 255 + 0.5).astype(np.uint8)
