"""Draws a frame's background and solids into layers, doing again only what has changed."""

from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import Any

from motes.engine.view import Crowd, View
from motes.formula.program import inputs_of
from motes.model.looks.solid import Solid, Water
from motes.raster.layers import Layers, canvas_depth
from motes.raster.lens import Lens
from motes.raster.lighting import Lighting
from motes.raster.objects import PosedObject
from motes.raster.shader import Arrays, Shader
from motes.raster.solids.backdrop import Backdrop
from motes.raster.solids.background import BackgroundLayer
from motes.raster.solids.fragments import Fragments, lit_shader
from motes.raster.solids.object_group import ObjectGroup
from motes.raster.solids.particles import draw_solids
from motes.raster.solids.water import draw_water

_versions = count(1)


class SolidPass:
    def __init__(self) -> None:
        self._set: _Set | None = None
        self._set_for: Any = None

    def draw(
        self,
        view: View,
        lens: Lens,
        lighting: Lighting,
        crowds: Sequence[Crowd],
        transparent: bool,
        with_objects: bool = True,
    ) -> Layers | None:
        """The layers, which must not be written to, or None if they would be one colour."""
        objects = [posed for posed in lighting.objects if with_objects and posed.material[-1] > 0]
        cast = [(posed.description.path, posed.shape, posed.is_opaque) for posed in objects]
        wanted = (lighting, lens.width, lens.height, transparent, cast)
        if self._set is None or wanted != self._set_for:
            self._set, self._set_for = _Set(view, lens, lighting, objects, transparent), wanted
        solids = [
            (crowd, look)
            for crowd in crowds
            for look in crowd.emitter.look
            if isinstance(look, Solid) and crowd.count
        ]
        if not objects and not solids and self._set.sky.is_plain:
            return None
        return self._set.draw(view, lens, objects, solids)

    def moves(self, view: View) -> bool:
        """Whether the layers change while the shutter is open."""
        looks = (look for crowd in view.crowds for look in crowd.emitter.look)
        if any(isinstance(look, Solid) for look in looks):
            return True
        shown = [b for b in view.bodies.values() if getattr(b.description, "visible", False)]
        return bool(shown) and (_camera_moves(view) or not all(body.is_still for body in shown))


def _camera_moves(view: View) -> bool:
    camera = view.effect.camera
    slots = [camera.position, camera.look_at, camera.fov, camera.height] if camera else []
    values = [view.scope()(slot) for slot in slots if slot is not None]
    return bool(inputs_of([n for v in values for n in (v if isinstance(v, tuple) else [v])]))


def _copy(source: Layers, target: Layers) -> None:
    target.color[:], target.depths[:] = source.color, source.depths


class _Set:
    """All that is kept between frames for one effect, size and cast of objects."""

    def __init__(
        self,
        view: View,
        lens: Lens,
        lighting: Lighting,
        objects: list[PosedObject],
        transparent: bool,
    ) -> None:
        self._view, self._lens, self._lighting = view, lens, lighting
        self.sky = BackgroundLayer(view, lens, transparent)
        self._planes, opaque, clear = self._sorted(objects)
        self._opaque = ObjectGroup(view, lens, opaque) if opaque else None
        self._clear = [ObjectGroup(view, lens, [posed]) for posed in clear]
        self._placed_for: Any = None
        self._lit_for: Any = None
        self._has_particles = self._is_saved = False

    @cached_property
    def _layers(self) -> Layers:
        return Layers(self._lens.width, self._lens.height)

    @cached_property
    def _saved(self) -> Layers:
        """The layers before any particle, once their light has stayed the same for two frames."""
        return Layers(self._lens.width, self._lens.height)

    @cached_property
    def _backdrop(self) -> Backdrop:
        return Backdrop(self._view, self._lens, self._lighting, self._planes, self.sky)

    @cached_property
    def _fragments(self) -> Fragments:
        return Fragments(self._view, self._lens)

    @cached_property
    def _shader(self) -> Shader:
        return lit_shader(self._view, self._lens, self._lighting)

    def _sorted(
        self, objects: list[PosedObject]
    ) -> tuple[list[PosedObject], list[PosedObject], list[PosedObject]]:
        """The endless planes, the objects drawn before particles, and those drawn after."""
        if self._lens.is_canvas:
            return [], objects, []
        finite = [posed for posed in objects if not posed.is_plane]
        planes = [posed for posed in objects if posed.is_plane]
        return planes, [p for p in finite if p.is_opaque], [p for p in finite if not p.is_opaque]

    def draw(
        self, view: View, lens: Lens, objects: list[PosedObject], solids: list[tuple[Crowd, Solid]]
    ) -> Layers:
        layers, lighting = self._layers, self._lighting
        planes, opaque, clear = self._sorted(objects)
        lens.publish(view.uniforms)
        tables = lighting.surface_tables() if objects or solids else {}
        groups = [group for group in (self._opaque, *self._clear) if group]
        placed_for = (lens if objects else None, [(posed.key, posed.material) for posed in objects])
        lit_for: tuple[Any, ...] = (
            placed_for,
            self._backdrop.prepare(view, lens, lighting, planes),
            [(self._shader.reading(), group.reading()) for group in groups],
        )
        if objects and lighting.is_shaded_by_particles:
            lit_for = (*lit_for, next(_versions))
        is_relit, has_moved = lit_for != self._lit_for, placed_for != self._placed_for
        if not (is_relit or solids or self._has_particles):
            return layers

        with_depth = has_moved or self._has_particles or bool(solids)
        self._placed_for = self._lit_for = None
        layers.has_depth, layers.version = bool(objects or solids), next(_versions)
        if is_relit or not self._is_saved:
            self._draw_scenery(lens, opaque, tables, has_moved, with_depth)
            self._is_saved = bool(objects and solids) and not is_relit
            if self._is_saved:
                _copy(layers, self._saved)
        else:
            _copy(self._saved, layers)
        self._draw_particles(view, lens, solids)
        depths = [lens.project(posed.corners().mean(axis=0))[2] for posed in clear]
        for n in sorted(range(len(clear)), key=depths.__getitem__, reverse=True):
            if with_depth:
                self._clear[n].draw(view, lens, [clear[n]], layers)
            self._clear[n].lay_down(self._shader, tables, layers, with_depth)
        self._placed_for, self._lit_for, self._has_particles = placed_for, lit_for, bool(solids)
        return layers

    def _draw_scenery(
        self,
        lens: Lens,
        opaque: list[PosedObject],
        tables: Arrays,
        has_moved: bool,
        with_depth: bool,
    ) -> None:
        view, layers = self._view, self._layers
        self._backdrop.draw_colors(view, tables, layers)
        if with_depth and layers.has_depth:
            self._backdrop.draw_depths(layers)
        view.uniforms["canvas.level"].value = canvas_depth(None)
        if self._opaque:
            if has_moved:
                self._opaque.draw(view, lens, opaque, layers)
            self._opaque.lay_down(self._shader, tables, layers, with_depth)

    def _draw_particles(self, view: View, lens: Lens, solids: list[tuple[Crowd, Solid]]) -> None:
        layers, fragments = self._layers, self._fragments
        numbers = {crowd.name: number for number, crowd in enumerate(view.crowds)}
        if not lens.is_canvas:  # Water refracts what has been drawn, so it comes last.
            solids = sorted(solids, key=lambda solid: isinstance(solid[1], Water))
        for crowd, look in solids:
            view.uniforms["canvas.level"].value = canvas_depth(numbers[crowd.name])
            if isinstance(look, Water):
                draw_water(view, lens, self._lighting, crowd, look, fragments, layers)
                continue
            for _ in draw_solids(view, lens, crowd, look, fragments, layers):
                fragments.run(self._shader, self._lighting.surface_tables())
                fragments.lay_down(layers)
