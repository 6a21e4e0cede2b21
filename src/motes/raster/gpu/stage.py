"""What the parts of the GPU renderer draw with: a simulation's arrays, uniforms and passes."""

import ctypes
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from motes.backend.graphs.kernel import Kernel
from motes.backend.uniforms import UniformBlock
from motes.engine.sharing import shared
from motes.engine.view import View
from motes.formula.graph import Node
from motes.formula.program import Program
from motes.raster.gpu.contexts import GpuContext
from motes.raster.gpu.glsl import write_shader
from motes.raster.gpu.nodes import ShaderGraph
from motes.raster.gpu.passes import ROW, Blending, DepthTest, Framebuffer, RenderPass
from motes.raster.gpu.textures import GpuTexture
from motes.raster.projection import projection_uniforms
from motes.raster.tables import Arrays

_OWN_UNIFORMS = ("size.", "last.", "records.")
"""How the names begin of the uniforms that a stage writes. Each is a pair."""


class PassPlan(NamedTuple):
    """A pass before its shader is written. See `glsl.write_shader` and `RenderPass`."""

    variants: Sequence[ShaderGraph]
    target: Framebuffer | None
    blending: Blending = "replace"
    depth_test: DepthTest = "off"
    draws_quads: bool = True
    choice: Node | None = None


class Stage:
    """One simulation's part of a context. Its textures are freed when their `owner` is."""

    def __init__(self, view: View, context: GpuContext, owner: object) -> None:
        self.view, self.device = view, context.device
        self.arrays: dict[str, GpuTexture] = {}
        self._pairs: dict[str, UniformBlock] = {}
        self._draws: dict[Hashable, DrawCall] = {}
        self._written: dict[str, object] = {}
        context.users += 1
        weakref.finalize(owner, context.drop, self.arrays).atexit = False

    def call(
        self, key: Hashable, plan: Callable[[], PassPlan], *blocks: UniformBlock
    ) -> "DrawCall":
        """The pass of that key, which must settle what `plan` gives for this effect.

        It may read these blocks of uniforms, besides the simulation's and the projection's.
        """
        call = self._draws.get((key, blocks))
        if call is None:
            view = self.view
            render_pass, words = shared(view.effect, (Stage, key), lambda: _written(plan()))
            own = [x for x in words.inputs("uniform") if x.startswith(_OWN_UNIFORMS)]
            pairs = map(self._pair, dict.fromkeys(name.rpartition(".")[0] for name in own))
            uniforms = view.uniforms.plus(projection_uniforms(view), *blocks, *pairs)
            kernel = Kernel(words, uniforms, view.backend)
            call = self._draws[key, blocks] = DrawCall(render_pass, kernel)
        return call

    def aim_at(
        self, target: Framebuffer | None, size: tuple[int, int], clears: bool = False
    ) -> None:
        self.device.aim_at(target, size, clears)
        if target is not None:
            self._pair(f"size.{target.name}").values[:] = size

    def draw(self, call: "DrawCall", count: int = 1) -> None:
        call.kernel.run(0, 1)
        self.device.draw(call.render_pass, call.words, count, self.arrays)

    def fill(self, call: "DrawCall", size: tuple[int, int]) -> None:
        """Draws a pass that covers its target."""
        self.aim_at(call.render_pass.target, size)
        self.draw(call)

    def swap(self, read: Framebuffer, written: Framebuffer) -> None:
        """Lets the next passes read under one name what was written under another."""
        self.device.swap(read, written)
        self._pair(f"size.{read.name}").values[:] = self._pair(f"size.{written.name}").values

    def has_changed(self, name: str, source: object) -> bool:
        """Whether what was uploaded under that name came from something else. It must then be."""
        has_changed, self._written[name] = self._written.get(name) != source, source
        return has_changed

    def write_tables(self, tables: Arrays) -> None:
        """Uploads flat arrays of 32-bit numbers, for graphs to look up."""
        for name, table in tables.items():
            row = np.ascontiguousarray(table if len(table) else np.zeros(1, table.dtype))[None]
            self.device.write(self._array(name), [(row, row.size)])
            self._pair(f"last.{name}").values[0] = row.size - 1

    def write_records(self, name: str, sections: Sequence[tuple[np.ndarray, int]]) -> None:
        """Uploads so many records of each array, which has a row for each of their fields."""
        self.device.write(self._array(name), sections)
        first = 0
        for section, (columns, count) in enumerate(sections):
            rows = -(-count // ROW)
            self._pair(f"records.{name}.{section}").values[:] = first, rows
            first += rows * len(columns)

    def _array(self, name: str) -> GpuTexture:
        if name not in self.arrays:
            self.arrays[name] = self.device.new_array()
        return self.arrays[name]

    def _pair(self, name: str) -> UniformBlock:
        if name not in self._pairs:
            self._pairs[name] = UniformBlock([f"{name}.0", f"{name}.1"])
        return self._pairs[name]


class DrawCall:
    """A pass, with the kernel that works out the words of its uniforms."""

    def __init__(self, render_pass: RenderPass, kernel: Kernel) -> None:
        self.render_pass, self.kernel, outputs = render_pass, kernel, kernel.program.outputs()
        self.words = (ctypes.c_uint32 * (len(outputs) // 4 * 4 + 4))()
        words = np.ctypeslib.as_array(self.words)
        kernel.bind({name: words[int(name[1:]) :].view(dtype) for name, dtype in outputs.items()})


def _written(plan: PassPlan) -> tuple[RenderPass, Program]:
    source, textures, words = write_shader(plan.variants, plan.choice)
    return RenderPass(source, textures, *plan[1:-1]), words
