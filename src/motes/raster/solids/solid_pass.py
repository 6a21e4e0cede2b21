"""Draws a frame's background and solids into layers, doing again only what has changed."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from motes.backend.uniforms import UniformBlock
from motes.engine.view import EmitterView, View
from motes.formula.program import inputs_of
from motes.formula.vectors import named_parts
from motes.model.looks.solid import Solid, Water
from motes.raster.layers import HOLDOUT_LEVEL, Layers, canvas_depth
from motes.raster.lighting.frame_light import FrameLight, frame_light
from motes.raster.lighting.lights import Lighting
from motes.raster.object_table import object_table_of
from motes.raster.objects import PosedObject, visible_bodies
from motes.raster.projection import Projection
from motes.raster.solids.backdrop import Backdrop
from motes.raster.solids.background import BackgroundLayer
from motes.raster.solids.fragments import Fragments
from motes.raster.solids.frame import SolidFrame
from motes.raster.solids.object_group import ObjectGroup
from motes.raster.solids.particles import draw_particles
from motes.raster.solids.water import draw_water


class SolidPass:
    """A pipeline's first stage, which draws the background, the objects and the solid looks."""

    def __init__(self, view: View, transparent: bool) -> None:
        self._view, self._transparent = view, transparent
        self.looks = SolidLooks(view)
        self._canvas = UniformBlock(["canvas.level"])
        self._scene: _RetainedScene | None = None
        self._made_for: object = None

    def draw(self, proj: Projection, only: Collection[str] | None) -> Layers | None:
        """The layers, which must not be written to, or None if they would be one colour.

        `only` names the emitters to draw, and leaves out the objects.
        """
        lighting = (light := frame_light(self._view, proj)).lighting
        objects = [posed for posed in light.objects if only is None and posed.opacity > 0]
        kinds = [(posed.description.path, posed.shape, posed.opacity < 1) for posed in objects]
        wanted = lighting, proj.width, proj.height, kinds, object_table_of(self._view).shapes
        if self._scene is None or wanted != self._made_for:
            self._scene = _RetainedScene(
                self._view, proj, lighting, self._canvas, objects, self._transparent
            )
            self._made_for = wanted
        looks = self.looks.shown(only)
        if not objects and not looks and self._scene.sky.is_plain:
            return None
        return self._scene.draw(proj, light, objects, looks)


class SolidLooks:
    """A simulation's solid looks, in the order of drawing."""

    def __init__(self, view: View) -> None:
        looks = [(each, look) for each in view.emitters for look in each.emitter.look]
        self._view, self.looks = view, [(e, look) for e, look in looks if isinstance(look, Solid)]
        if view.effect.canvas is None:  # Water refracts what has been drawn, so it comes last.
            self.looks.sort(key=lambda pair: isinstance(pair[1], Water))

    def shown(self, only: Collection[str] | None) -> list[tuple[EmitterView, Solid]]:
        return [(e, look) for e, look in self.looks if e.count and (only is None or e.name in only)]

    def move(self) -> bool:
        """Whether the layers change while the shutter is open."""
        bodies = visible_bodies(self._view)
        if self.looks or not all(body.is_still for body in bodies):
            return True
        return bool(bodies) and self._camera_moves

    @cached_property
    def _camera_moves(self) -> bool:
        camera, p = self._view.effect.camera, self._view.scope()
        fields = (
            [camera.position, camera.look_at, camera.fov, camera.height, camera.roll]
            if camera
            else []
        )
        values = [p(field) for field in fields if field is not None]
        return any(inputs_of(named_parts("", value).values()) for value in values)


class DrawOrder(NamedTuple):
    """The endless planes, the objects drawn before particles, and those drawn after."""

    planes: list[PosedObject]
    before: list[PosedObject]
    after: list[PosedObject]

    @classmethod
    def of(cls, proj: Projection, objects: list[PosedObject]) -> "DrawOrder":
        if proj.is_canvas:
            return cls(
                [], *([x for x in objects if x.is_holdout == is_last] for is_last in (False, True))
            )
        order = cls([], [], [])
        for posed in objects:
            later = order.after if posed.opacity < 1 or posed.is_holdout else order.before
            (order.planes if posed.is_plane else later).append(posed)
        return order

    def back_to_front(self, proj: Projection) -> list[PosedObject]:
        """The objects that are drawn after the particles, farthest first."""
        if proj.is_canvas:
            return self.after
        return sorted(self.after, key=lambda x: -proj.project(x.corners().mean(axis=0))[2])


class _RetainedScene:
    """The buffers that are kept between frames for one effect, size and list of objects.

    An object's fragments are found again only when something has moved, and lit again only when the
    light has changed too. Under moving particles, a copy of the still picture is kept.
    """

    def __init__(
        self,
        view: View,
        proj: Projection,
        lighting: Lighting,
        canvas: UniformBlock,
        objects: list[PosedObject],
        transparent: bool,
    ) -> None:
        self._view, self._proj, self._canvas = view, proj, canvas
        self.sky = BackgroundLayer(view, proj, transparent)
        order = DrawOrder.of(proj, objects)
        self._before = ObjectGroup(view, proj, order.before) if order.before else None
        self._after = {x.description.path: ObjectGroup(view, proj, [x]) for x in order.after}
        self._backdrop = Backdrop(view, proj, lighting, order.planes, self.sky)
        self._placed_for: object = None
        self._lit_for: object = None
        self._had_particles = self._has_copy = False

    @cached_property
    def _layers(self) -> Layers:
        return Layers(self._proj.width, self._proj.height)

    @cached_property
    def _copy(self) -> Layers:
        return Layers(self._proj.width, self._proj.height)

    @cached_property
    def _fragments(self) -> Fragments:
        return Fragments(self._view, self._proj)

    def draw(
        self,
        proj: Projection,
        light: FrameLight,
        objects: list[PosedObject],
        looks: list[tuple[EmitterView, Solid]],
    ) -> Layers:
        layers, order = self._layers, DrawOrder.of(proj, objects)
        frame = SolidFrame(self._view, proj, light, layers, self._canvas)
        tables = light.surface_tables() if objects or looks else {}
        backdrop = self._backdrop
        placed_for = proj if objects else None, [(p.placement, p.material) for p in objects]
        lit_for = placed_for, backdrop.prepare(), self._light_on_objects(frame)
        has_moved = placed_for != self._placed_for
        is_relit = lit_for != self._lit_for or (bool(objects) and light.is_shaded_by_particles)
        if not (is_relit or looks or self._had_particles):
            return layers

        with_depth = has_moved or self._had_particles or bool(looks)
        self._placed_for = self._lit_for = None  # An interrupted frame must not pass for whole.
        layers.version += 1
        layers.has_depth, layers.has_particles = bool(objects or looks), False
        if self._has_copy and not is_relit:
            layers.copy_from(self._copy)
        else:
            backdrop.draw_colors(frame, tables)
            if with_depth and layers.has_depth:
                backdrop.draw_depths(layers)
            self._draw_before(frame, order.before, has_moved, with_depth)
            self._has_copy = bool(objects and looks) and not is_relit
            if self._has_copy:
                self._copy.copy_from(layers)
        self._draw_particles(frame, looks)
        self._draw_after(frame, order.back_to_front(proj), with_depth)
        self._placed_for, self._lit_for, self._had_particles = placed_for, lit_for, bool(looks)
        return layers

    def _light_on_objects(self, frame: SolidFrame) -> object:
        """The uniforms that the objects' colours depend on."""
        patterns = [
            group.uniform_values() for group in (self._before, *self._after.values()) if group
        ]
        return patterns and (patterns, frame.light_shader().uniform_values())

    def _draw_before(
        self, frame: SolidFrame, objects: list[PosedObject], has_moved: bool, with_depth: bool
    ) -> None:
        if self._before:
            self._canvas["canvas.level"] = canvas_depth(None)
            if has_moved:
                self._before.place(frame, objects)
            self._before.shade(frame, with_depth)

    def _draw_particles(self, frame: SolidFrame, looks: list[tuple[EmitterView, Solid]]) -> None:
        for emitter, look in looks:
            self._canvas["canvas.level"] = canvas_depth(frame.view.emitters.index(emitter))
            if isinstance(look, Water):
                draw_water(frame, self._fragments, emitter, look)
            else:
                draw_particles(frame, self._fragments, emitter, look)

    def _draw_after(self, frame: SolidFrame, objects: list[PosedObject], with_depth: bool) -> None:
        self._canvas["canvas.level"] = HOLDOUT_LEVEL
        for posed in objects:
            group = self._after[posed.description.path]
            if with_depth:
                group.place(frame, [posed])
            group.shade(frame, with_depth, self.sky if posed.is_holdout else None)
