"""Links a simulation that has not begun, with all that a page may ask of it."""

from motes.backend.blocks import Struct, reachable
from motes.backend.functions.entries import code_of
from motes.backend.wasm import MemoryImage
from motes.engine.checks import check_pictures
from motes.engine.instance import Instance
from motes.engine.view import View
from motes.formats.web.meshes import unpacker_of
from motes.formats.web.steering import Steering
from motes.formats.web.viewport import Viewport
from motes.model.effect import Effect, constant_params
from motes.raster.gpu.frames import FrameKind, GpuFrame
from motes.raster.gpu.stage import Stage
from motes.raster.projection import projection_of
from motes.raster.scan.depth_map import FixedDepthMap
from motes.raster.scene import Scene
from motes.raster.tasks import Series, frame_of
from motes.runtime import operations

_FPS = 30
"""The film's `shutter` is a share of a frame at this rate, as it is in the window."""
_KEY_BYTES = 32
"""The player writes a track's first key itself."""


class LinkedEffect:
    """An effect linked for the web: the structs of its step and frame, and their memory `image`."""

    def __init__(self, effect: Effect) -> None:
        self.instance = instance = Instance(effect, effect.seed, 1, "native")
        check_pictures(instance.compiler)
        view = View(instance, constant_params(effect))
        proj, frame, self.stage = projection_of(view, (640, 360)), frame_of(view), Stage(view)
        frame.camera.load(proj)
        frame.shutter = effect.film.shutter / _FPS
        self.viewport = Viewport(frame, proj.projector)
        kind = FrameKind(proj.is_perspective, may_be_half=True)
        transparencies = bool(effect.film.plate), True
        frames = [GpuFrame(self.stage, Scene(view, "bytes", x), kind) for x in transparencies]
        maps = [x for x in reachable(each.task for each in frames) if isinstance(x, FixedDepthMap)]
        unpacker = unpacker_of(frame, [*self.stage.meshes, *(each.faces for each in maps)])
        self.pictures = [Series(frame, unpacker, self.viewport.fit, x.task) for x in frames]
        """The tasks that draw it: with its background, and transparent. A plate is an element."""
        self.steering, self.operate = Steering(instance), code_of(operations.operate)
        linker = instance.runtime.linker
        for track in linker.tracks.values():
            track.buffer.grow(_KEY_BYTES)
        self.image = MemoryImage(
            [
                *(instance.runtime.world, self.operate, *self.pictures, self.viewport.locate),
                *(spawner for spawners in self.steering.emits for spawner in spawners),
                *(x.value for x in self.steering.patches if isinstance(x.value, Struct)),
                *(linker.params.values, linker.input.values, linker.lasting.place_of("seed")[0]),
                *(self.stage.host.values, self.steering.given),
            ]
        )
        for part in unpacker.parts if unpacker else ():
            self.image.blank(part.target)
