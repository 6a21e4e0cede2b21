"""Links the GPU renderer's passes to a simulation's uniforms and arrays."""

from collections.abc import Callable, Hashable, Sequence
from typing import Annotated, NamedTuple

import numpy as np

from motes.backend.blocks import Struct, struct
from motes.backend.functions.requests import Resumable
from motes.backend.uniforms import UniformBlock
from motes.engine.sharing import shared
from motes.engine.view import View
from motes.formula.graph import Node, uniform
from motes.formula.operations import BOOL
from motes.formula.program import Program
from motes.raster.gpu.commands import DrawCall, GpuArray, GpuTarget, fill, swap, write_table
from motes.raster.gpu.glsl import write_shader
from motes.raster.gpu.nodes import ShaderGraph
from motes.raster.gpu.passes import Blending, DepthTest, Framebuffer, RenderPass
from motes.raster.scan.triangles import FaceSet
from motes.raster.shader import VectorUniforms
from motes.raster.tables import Arrays
from motes.raster.tasks import Task, frame_of
from motes.runtime.plan import GraphPlan

IS_HALF = uniform("host.is_half.0", BOOL)
"""Whether the device blends in float16."""
_OWN_UNIFORMS = ("size.", "last.", "records.")
"""How the names begin of the uniforms that `commands` write. Each is a pair."""


class PassPlan(NamedTuple):
    """A pass before its shader is written. See `glsl.write_shader` and `RenderPass`."""

    variants: Sequence[ShaderGraph]
    target: Framebuffer | None
    blending: Blending = "replace"
    depth_test: DepthTest = "off"
    draws_quads: bool = True
    choice: Node | None = None


class Stage:
    """The GPU renderer's linker: it makes the draw calls, targets and arrays of one simulation.

    `version` must differ from that of an earlier stage whose constants the host may still hold.
    """

    def __init__(self, view: View, version: int = 1) -> None:
        self.view, self.frame, self.version = view, frame_of(view), version
        self.host = VectorUniforms("host", {"is_half": 1, "viewport": 4, "depth": 3})
        """What the host knows. The last is a game's `GameCamera.depth_terms`."""
        self.shown = np.ones(len(view.emitters), bool)
        """Whether each emitter is drawn, by its number in the runtime."""
        self.size = self.frame.camera.values[:2]
        self.constants: dict[str, GpuTable] = {}
        self.meshes: list[FaceSet] = []
        """Those whose tables are among the constants."""
        self._pairs: dict[str, UniformBlock] = {}
        self._targets: dict[Framebuffer | None, GpuTarget] = {}
        self._arrays: dict[str, GpuArray] = {}

    def call(self, key: Hashable, plan: Callable[[], PassPlan], *blocks: UniformBlock) -> DrawCall:
        """The pass of that key, which must settle what `plan` gives for this effect.

        It may read these blocks of uniforms, besides the frame's and the host's.
        """
        render_pass, program = shared(self.view.effect, (Stage, key), lambda: _written(plan()))
        own = [x for x in program.inputs("uniform") if x.startswith(_OWN_UNIFORMS)]
        pairs = map(self._pair, dict.fromkeys(name.rpartition(".")[0] for name in own))
        outputs = program.outputs()
        words = np.zeros(len(outputs) // 4 * 4 + 4, np.uint32)
        places = {name: words[int(name[1:]) :].view(dtype) for name, dtype in outputs.items()}
        launch = self.frame.launch(GraphPlan(program, places), self.host, *blocks, *pairs)
        return DrawCall(render_pass, self.target(render_pass.target), launch, words)

    def fill(
        self,
        key: Hashable,
        plan: Callable[[], PassPlan],
        *blocks: UniformBlock,
        size: np.ndarray | None = None,
        becomes: Framebuffer | None = None,
    ) -> "Fill":
        """The task of a pass that covers its target, which has the frame's size by default."""
        call, read = self.call(key, plan, *blocks), self.target(becomes) if becomes else None
        return Fill(
            frame=self.frame, call=call, size=self.size if size is None else size, becomes=read
        )

    def target(self, framebuffer: Framebuffer | None) -> GpuTarget:
        if framebuffer not in self._targets:
            size = self.pair(f"size.{framebuffer.name if framebuffer else ''}")
            self._targets[framebuffer] = GpuTarget(framebuffer, size)
        return self._targets[framebuffer]

    def array(self, name: str) -> GpuArray:
        if name not in self._arrays:
            self._arrays[name] = GpuArray(name, self.pair(f"last.{name}"))
        return self._arrays[name]

    def add_constants(self, tables: Arrays) -> None:
        """Flat arrays of 32-bit numbers that never change, for graphs to look up."""
        self.constants |= {name: self._table(name, x, self.version) for name, x in tables.items()}

    def uploads(self, tables: Arrays) -> "Uploads | None":
        """The task that uploads such arrays as they are then."""
        made = [self._table(name, table, 0) for name, table in tables.items()]
        return Uploads(frame=self.frame, tables=made) if made else None

    def pair(self, name: str) -> np.ndarray:
        return self._pair(name).values

    def _table(self, name: str, table: np.ndarray, version: int) -> "GpuTable":
        words = (
            np.ascontiguousarray(table).view(np.uint32) if len(table) else np.zeros(1, np.uint32)
        )
        return GpuTable(array=self.array(name), words=words, version=version)

    def _pair(self, name: str) -> UniformBlock:
        if name not in self._pairs:
            self._pairs[name] = UniformBlock([f"{name}.0", f"{name}.1"])
        return self._pairs[name]


@struct
class GpuTable(Struct):
    """Some memory, and the array that is a copy of it."""

    array: GpuArray
    words: Annotated[np.ndarray, np.uint32]
    version: int


@struct
class Uploads(Task):
    """Brings some tables' copies up to date."""

    tables: Sequence[GpuTable]

    def run(self) -> Resumable[None]:
        for table in self.tables:
            yield from write_table(table.array, table.words, table.version)


@struct
class Fill(Task):
    """Draws a pass that covers its target."""

    call: DrawCall
    size: Annotated[np.ndarray, np.float64, (2,)]
    becomes: GpuTarget | None
    """Later passes read the result under this name."""

    def run(self) -> Resumable[None]:
        yield from fill(self.call, self.size[0], self.size[1])
        if self.becomes is not None:
            yield from swap(self.becomes, self.call.target)


def _written(plan: PassPlan) -> tuple[RenderPass, Program]:
    source, textures, words = write_shader(plan.variants, plan.choice)
    return RenderPass(source, textures, *plan[1:-1]), words
