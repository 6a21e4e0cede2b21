"""Python as the host of the GPU renderer: it runs a frame's task, and answers through OpenGL."""

import weakref
from collections.abc import Collection, Sequence

import numpy as np

from motes.engine.view import View
from motes.raster.caching import per_simulation
from motes.raster.film.graphs import Output
from motes.raster.gpu.commands import (
    AimAt,
    ClipTo,
    CopyGameColors,
    Draw,
    SwapTargets,
    WriteArray,
    rows_for,
)
from motes.raster.gpu.contexts import GpuContext, in_own_context
from motes.raster.gpu.film import GAME_COLORS, PICTURE, PLATE
from motes.raster.gpu.frames import FrameKind, GpuFrame
from motes.raster.gpu.layers import GAME_DEPTHS
from motes.raster.gpu.stage import Stage
from motes.raster.gpu.textures import GpuTexture
from motes.raster.object_table import object_table_of
from motes.raster.projection import Projection
from motes.raster.scene import Scene


def gpu_pipeline_of(
    sim: object, view: View, context: GpuContext, output: Output, transparent: bool
) -> "GpuPipeline":
    """A simulation's pipeline for one context and output. Its textures last as long as `sim`."""
    key = GpuPipeline, context, output, transparent
    return per_simulation(
        view, key, lambda: GpuPipeline(Scene(view, output, transparent), context, sim)
    )


def draw_offscreen(
    sim: object,
    view: View,
    kind: tuple[Output, bool],
    proj: Projection,
    frame_time: float,
    only: Collection[str] | None,
    pixels: np.ndarray,
) -> "GpuPipeline":
    """Fills the array, in motes' own context. `kind` is the output, and if it is transparent."""

    def draw(context: GpuContext) -> GpuPipeline:
        device = context.device
        device.begin()
        try:
            pipeline = gpu_pipeline_of(sim, view, context, *kind)
            pipeline.draw(proj, frame_time, only)
            device.read(PICTURE, pixels)
        finally:
            device.end()
        return pipeline

    return in_own_context(draw)


class GpuPipeline:
    """Draws one simulation into one kind of picture, in one context, whose device must have begun.

    Its textures are freed when their `owner` is.
    """

    def __init__(self, scene: Scene, context: GpuContext, owner: object) -> None:
        self._scene, self._device, self._stage = scene, context.device, Stage(scene.view)
        self._arrays: dict[str, GpuTexture] = {}
        self._frames: dict[FrameKind, GpuFrame] = {}
        self._last: GpuFrame | None = None
        self._shapes: object = None
        self._plate: np.ndarray | None = None
        self._only: Collection[str] | None = None
        context.users += 1
        weakref.finalize(owner, context.drop, self._arrays).atexit = False

    def draw(
        self,
        proj: Projection,
        frame_time: float,
        only: Collection[str] | None = None,
        game_depth: Sequence[float] | None = None,
    ) -> None:
        """Draws a frame. Given `GameCamera.depth_terms`, the game's depth buffer hides things."""
        scene, device = self._scene, self._device
        if game_depth is not None and not device.copy_game_depths(GAME_DEPTHS):
            game_depth = None
        if scene.view.bodies and (shapes := object_table_of(scene.view).shapes) is not self._shapes:
            self._stage, self._only = Stage(scene.view, self._stage.version + 1), None
            self._frames, self._shapes = {}, shapes
        stage, is_half = self._stage, not device.blends_float32
        kind = FrameKind(proj.is_perspective, is_half, only is None, game_depth is not None)
        if kind not in self._frames:
            self._frames[kind] = GpuFrame(stage, scene, kind)
        if only != self._only:
            for emitter in scene.view.emitters:
                stage.shown[emitter.index] = only is None or emitter.name in only
            self._only = only
        assert device.game is not None
        stage.host.values[:] = is_half, *device.game.viewport, *(game_depth or (0, 0, 0))
        stage.frame.camera.load(proj)
        if scene.film.shutter:
            stage.frame.shutter = scene.film.shutter * frame_time
            stage.frame.camera.forget()
        if scene.format.has_plate:
            self._upload_plate(scene.plate_at((proj.width, proj.height), frame_time))
        self._last = self._frames[kind]
        self._last.task.perform(self)

    def _upload_plate(self, plate: np.ndarray) -> None:
        array, count = self._stage.array(PLATE), plate.size // 4
        array.last[0] = count - 1
        if plate is not self._plate:
            self.answer(
                WriteArray(array, rows_for(count), 0, plate.ctypes.data, count, 1, count, 0)
            )
            self._plate = plate

    def why_empty(self) -> str:
        """Why the last frame showed no particle, or nothing if it did."""
        return self._last.why_empty() if self._last else ""

    def answer(self, request: tuple[object, ...]) -> int | None:
        device = self._device
        match request:
            case Draw(call, primitives):
                device.draw(call.render_pass, call.words, primitives, self._arrays)
            case AimAt(target, width, height, clears):
                device.aim_at(target.framebuffer, (width, height), bool(clears))
            case WriteArray(array):
                if array.name not in self._arrays:
                    self._arrays[array.name] = device.new_array()
                device.write(self._arrays[array.name], request)
            case ClipTo(x, y, width, height):
                device.box = (x, y, width, height) if width else None
            case SwapTargets(one, other):
                assert one.framebuffer and other.framebuffer
                device.swap(one.framebuffer, other.framebuffer)
            case CopyGameColors():
                device.copy_game_colors(GAME_COLORS)
            case _:
                return self._scene.view.runtime.answer(request)
        return None
