"""The OpenGL host: it plays passes in one context, and knows no look or light."""

import ctypes
import os
import re
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from motes.base.errors import EffectError
from motes.raster.gpu import enums as gl
from motes.raster.gpu.commands import WriteArray
from motes.raster.gpu.opengl import OpenGL
from motes.raster.gpu.passes import MAX_QUADS, ROW, Framebuffer, RenderPass
from motes.raster.gpu.programs import ShaderPrograms
from motes.raster.gpu.state import GameState
from motes.raster.gpu.textures import FORMATS, GpuFramebuffer, GpuTexture, PixelFormat

Box = tuple[int, int, int, int]
"""The first column and row, and the width and height."""

_OLDEST = 3, 3
_SOFTWARE = re.compile("llvmpipe|softpipe|swrast|swiftshader|software|basic render", re.IGNORECASE)
_DEPTH_FORMATS = {
    (16, False, False): PixelFormat(gl.DEPTH_COMPONENT16, gl.DEPTH_COMPONENT, gl.UNSIGNED_INT),
    (24, False, False): PixelFormat(gl.DEPTH_COMPONENT24, gl.DEPTH_COMPONENT, gl.UNSIGNED_INT),
    (32, False, False): PixelFormat(gl.DEPTH_COMPONENT32, gl.DEPTH_COMPONENT, gl.UNSIGNED_INT),
    (32, True, False): FORMATS["depth"],
    (24, False, True): PixelFormat(gl.DEPTH24_STENCIL8, gl.DEPTH_STENCIL, gl.UNSIGNED_INT_24_8),
    (32, True, True): PixelFormat(
        gl.DEPTH32F_STENCIL8, gl.DEPTH_STENCIL, gl.FLOAT_32_UNSIGNED_INT_24_8_REV
    ),
}
"""By their bits, whether they are floats and whether they have a stencil."""


class Device:
    """One OpenGL context. All effects share its programs and framebuffers."""

    def __init__(self, api: OpenGL) -> None:
        version = api.text(gl.VERSION)
        numbers = re.match(r"(\d+)\.(\d+)", version)
        if not numbers or tuple(map(int, numbers.groups())) < _OLDEST:
            raise EffectError(
                f'the context has OpenGL "{version:.60}", and motes needs 3.3. Ask for a 3.3 core '
                "profile when the window is opened, or update the graphics driver."
            )
        self.api, self.programs = api, ShaderPrograms(api)
        self.is_software = bool(_SOFTWARE.search(api.text(gl.RENDERER)))
        self.max_size = api.integer(gl.MAX_TEXTURE_SIZE)
        self.blends_float32 = os.environ.get("MOTES_GL_FLOAT16", "") in ("", "0")
        self.game: GameState | None = None
        self.box: Box | None = None
        """If it is set, nothing is drawn outside it."""
        self._is_legacy = (
            api.integer(gl.CONTEXT_PROFILE_MASK) & gl.CONTEXT_COMPATIBILITY_PROFILE_BIT
        )
        self._vertices = 0
        self._framebuffers: dict[Hashable, GpuFramebuffer] = {}
        self._named: dict[str, GpuFramebuffer] = {}

    def begin(self) -> GameState:
        """Saves the game's state before drawing. `end` must follow."""
        api = self.api
        self.game = GameState(api, bool(self._is_legacy))
        self.box = None
        api.BindVertexArray(self._vertices or self._new_vertices())
        return self.game

    def end(self) -> None:
        game, self.game = self.game, None
        if game is not None:
            game.restore()

    def check_size(self, size: tuple[int, int]) -> None:
        if max(size) > self.max_size:
            raise EffectError(
                f"the frame needs a {size[0]}x{size[1]} texture, and the GPU's limit is "
                f"{self.max_size} a side. Draw a smaller frame, or draw on the CPU."
            )

    def new_array(self) -> GpuTexture:
        return GpuTexture(self.api, self._bind, FORMATS["words"])

    def write(self, texture: GpuTexture, given: WriteArray) -> None:
        if given.version and given.version == texture.version:
            return
        if (rows := given.rows) > texture.size[1]:
            if rows > self.max_size:
                raise EffectError(
                    f"{rows * ROW:,} numbers do not fit in a texture: the GPU's limit is "
                    f"{self.max_size * ROW:,}. Use fewer particles or smaller images and meshes, "
                    "or draw on the CPU."
                )
            texture.reserve(ROW, min(rows + rows // 4, self.max_size))
        texture.write_columns(given)
        texture.version = given.version

    def aim_at(self, target: Framebuffer | None, size: tuple[int, int], clears: bool) -> None:
        """Sets where the next passes draw."""
        api, box = self.api, self.box
        if target is None:
            assert self.game is not None
            x, y, width, height = self.game.viewport
            api.BindFramebuffer(gl.DRAW_FRAMEBUFFER, self.game.framebuffer)
            api.Viewport(x, y, width, height)
            box = _overlap(self._in_window(box or (0, 0, width, height)), self.game.scissor)
        else:
            framebuffer = self._bind_framebuffer(
                target.name, _formats_of(target, self.blends_float32), size
            )
            api.Viewport(0, 0, *size)
        api.Enable(gl.SCISSOR_TEST)
        api.Scissor(*(box or (0, 0, *size)))
        if clears and target is not None:
            for n in range(framebuffer.colors):
                api.ClearBufferfv(gl.COLOR, n, _color_of(target.blank))
            if target.has_depth:
                api.DepthMask(1)
                api.ClearBufferfv(gl.DEPTH, 0, _color_of(1.0))

    def draw(
        self,
        render_pass: RenderPass,
        words: np.ndarray,
        count: int,
        arrays: Mapping[str, GpuTexture],
    ) -> None:
        """Draws so many quads or triangles."""
        api = self.api
        first = ctypes.byref(ctypes.c_uint32.from_buffer(words.data))
        api.Uniform4uiv(self.programs.use(render_pass), len(words) // 4, first)
        for unit, name in enumerate(render_pass.textures):
            texture = arrays.get(name) or self._attachment(name)
            # A look that has had nothing to draw has not made its array, and does not read it.
            self._bind(texture.name if texture else 0, unit)
        if render_pass.blending == "replace":
            api.Disable(gl.BLEND)
        else:
            api.Enable(gl.BLEND)
            api.BlendFunc(
                gl.ONE, gl.ONE if render_pass.blending == "add" else gl.ONE_MINUS_SRC_ALPHA
            )
        if render_pass.depth_test == "off":
            api.Disable(gl.DEPTH_TEST)
        else:
            api.Enable(gl.DEPTH_TEST)
            api.DepthMask(render_pass.depth_test == "write")
        if render_pass.draws_quads:
            api.DrawElements(gl.TRIANGLES, 6 * count, gl.UNSIGNED_INT, None)
        else:
            api.DrawArrays(gl.TRIANGLES, 0, 3 * count)

    def swap(self, one: Framebuffer, other: Framebuffer) -> None:
        """Exchanges two framebuffers of one format, so that a pass can read its last result."""
        formats, known = _formats_of(one, self.blends_float32), self._framebuffers
        found = [known.pop((each.name, formats), None) for each in (one, other)]
        for each, framebuffer in zip((other, one), found, strict=True):
            if framebuffer is not None:
                known[each.name, formats] = self._named[each.name] = framebuffer

    def copy_game_colors(self, name: str) -> None:
        """Copies the game's picture, within the `box`, to "name:0". Its row 0 is the bottom."""
        self._copy_from_game(name, (FORMATS["rgba8"],), gl.COLOR_BUFFER_BIT)

    def copy_game_depths(self, name: str) -> bool:
        """The same for its depth buffer and "name:depth", if it has one."""
        api = self.api
        assert self.game is not None
        api.BindFramebuffer(gl.READ_FRAMEBUFFER, self.game.framebuffer)
        place = gl.DEPTH_ATTACHMENT if self.game.framebuffer else gl.DEPTH
        if not api.attachment(place, gl.FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE):
            return False
        kind = (
            api.attachment(place, gl.FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE),
            api.attachment(place, gl.FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE) == gl.FLOAT,
            api.attachment(place, gl.FRAMEBUFFER_ATTACHMENT_STENCIL_SIZE) > 0,
        )
        if kind in _DEPTH_FORMATS:  # Depths are copied only between equal formats.
            formats = FORMATS["rgba8"], _DEPTH_FORMATS[kind]
            self._copy_from_game(name, formats, gl.DEPTH_BUFFER_BIT)
        return kind in _DEPTH_FORMATS

    def read(self, name: str, pixels: np.ndarray) -> None:
        """Fills an array of (height, width, 4) bytes or floats from "name:0"."""
        element = gl.UNSIGNED_BYTE if pixels.dtype == np.uint8 else gl.FLOAT
        (height, width, _), address = pixels.shape, ctypes.c_void_p(pixels.ctypes.data)
        self.api.BindFramebuffer(gl.READ_FRAMEBUFFER, self._named[name].name)
        self.api.ReadPixels(0, 0, width, height, gl.RGBA, element, address)

    def free_framebuffers(self) -> None:
        self._named.clear()
        while self._framebuffers:
            self._framebuffers.popitem()[1].delete()

    def _copy_from_game(self, name: str, formats: tuple[PixelFormat, ...], what: int) -> None:
        assert self.game is not None
        api, (left, bottom, *size) = self.api, self.game.viewport
        self._bind_framebuffer(name, formats, (size[0], size[1]))
        api.BindFramebuffer(gl.READ_FRAMEBUFFER, self.game.framebuffer)
        api.Disable(gl.SCISSOR_TEST)
        x, y, width, height = self._in_window(self.box or (0, 0, size[0], size[1]))
        there = x - left, y - bottom, x - left + width, y - bottom + height
        api.BlitFramebuffer(x, y, x + width, y + height, *there, what, gl.NEAREST)

    def _in_window(self, box: Box) -> Box:
        """A box of the picture, in the game's framebuffer, whose rows count upward."""
        assert self.game is not None
        (left, bottom, _, whole), (x, y, width, height) = self.game.viewport, box
        return left + x, bottom + whole - y - height, width, height

    def _bind_framebuffer(
        self, name: str, formats: tuple[PixelFormat, ...], size: tuple[int, int]
    ) -> GpuFramebuffer:
        self.check_size(size)
        if (name, formats) not in self._framebuffers:
            self._framebuffers[name, formats] = GpuFramebuffer(self.api, self._bind, formats)
        framebuffer = self._named[name] = self._framebuffers[name, formats]
        framebuffer.bind(*size)
        return framebuffer

    def _attachment(self, name: str) -> GpuTexture | None:
        framebuffer, _, part = name.rpartition(":")
        return self._named[framebuffer].textures[part] if framebuffer in self._named else None

    def _bind(self, texture: int, unit: int = 0) -> None:
        assert self.game is not None
        self.api.ActiveTexture(gl.TEXTURE0 + unit)
        self.game.borrow_unit(unit)
        self.api.BindTexture(gl.TEXTURE_2D, texture)

    def _new_vertices(self) -> int:
        """A vertex array with nothing but the indices of quads."""
        api, corners = self.api, np.array([0, 1, 2, 2, 1, 3], np.uint32)
        indices = np.arange(0, 4 * MAX_QUADS, 4, dtype=np.uint32)[:, None] + corners
        size, address = ctypes.c_ssize_t(indices.nbytes), ctypes.c_void_p(indices.ctypes.data)
        vertices = api.new("VertexArrays")
        api.BindVertexArray(vertices)
        api.BindBuffer(gl.ELEMENT_ARRAY_BUFFER, api.new("Buffers"))
        api.BufferData(gl.ELEMENT_ARRAY_BUFFER, size, address, gl.STATIC_DRAW)
        self._vertices = vertices
        return vertices


@lru_cache(maxsize=256)
def _formats_of(target: Framebuffer, blends_float32: bool) -> tuple[PixelFormat, ...]:
    blended = "rgba32f" if blends_float32 else "rgba16f"
    names = [blended if name == "blended" else name for name in target.formats]
    return tuple(FORMATS[name] for name in (*names, *["depth"] * target.has_depth))


@lru_cache
def _color_of(number: float) -> "ctypes.Array[ctypes.c_float]":
    return (ctypes.c_float * 4)(*[number] * 4)


def _overlap(box: Box, other: Sequence[int] | None) -> Box:
    if other is None:
        return box
    x, y = max(box[0], other[0]), max(box[1], other[1])
    right, top = (min(box[n] + box[n + 2], other[n] + other[n + 2]) for n in range(2))
    return x, y, max(right - x, 0), max(top - y, 0)
