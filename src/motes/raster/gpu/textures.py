"""OpenGL's textures and framebuffers. They only grow, so that most frames allocate nothing."""

import ctypes
from collections.abc import Callable, Sequence
from typing import NamedTuple

from motes.base.errors import EffectError
from motes.raster.gpu import enums as gl
from motes.raster.gpu.commands import WriteArray
from motes.raster.gpu.opengl import OpenGL
from motes.raster.gpu.passes import ROW


class PixelFormat(NamedTuple):
    """The three numbers by which OpenGL knows a format."""

    internal: int
    layout: int
    element: int


FORMATS = {
    "rgba8": PixelFormat(gl.RGBA8, gl.RGBA, gl.UNSIGNED_BYTE),
    "rgba16f": PixelFormat(gl.RGBA16F, gl.RGBA, gl.FLOAT),
    "rgba32f": PixelFormat(gl.RGBA32F, gl.RGBA, gl.FLOAT),
    "r32f": PixelFormat(gl.R32F, gl.RED, gl.FLOAT),
    "words": PixelFormat(gl.R32UI, gl.RED_INTEGER, gl.UNSIGNED_INT),
    "depth": PixelFormat(gl.DEPTH_COMPONENT32F, gl.DEPTH_COMPONENT, gl.FLOAT),
}


class GpuTexture:
    """A texture that is read texel by texel. `bind` makes a name that of the active unit."""

    def __init__(self, api: OpenGL, bind: Callable[[int], None], pixels: PixelFormat) -> None:
        self._api, self._bind, self.format = api, bind, pixels
        self.name, self.size = api.new("Textures"), (0, 0)
        self.version = 0
        """That of the `WriteArray` that it holds."""
        bind(self.name)
        for which in (gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER):
            api.TexParameteri(gl.TEXTURE_2D, which, gl.NEAREST)

    def reserve(self, width: int, height: int) -> None:
        """Grows to at least that size, and loses what it held."""
        size, (internal, *given) = (
            (max(width, self.size[0]), max(height, self.size[1])),
            self.format,
        )
        self._bind(self.name)
        self._api.TexImage2D(gl.TEXTURE_2D, 0, internal, *size, 0, *given, None)
        self.size = size

    def write_columns(self, given: WriteArray) -> None:
        api, (_, _, first_row, address, pitch, columns, length, _) = self._api, given
        self._bind(self.name)
        if length <= ROW:
            api.PixelStorei(gl.UNPACK_ROW_LENGTH, pitch)
            self._write(address, first_row, length, columns)
            api.PixelStorei(gl.UNPACK_ROW_LENGTH, 0)
            return
        whole, rest = divmod(length, ROW)
        for n in range(columns):
            start, row = address + 4 * n * pitch, first_row + n * (whole + (rest > 0))
            self._write(start, row, ROW, whole)
            self._write(start + 4 * ROW * whole, row + whole, rest, 1)

    def delete(self) -> None:
        self._api.delete("Textures", self.name)

    def _write(self, address: int, row: int, width: int, height: int) -> None:
        if width and height:
            _, *given = self.format
            pixels = ctypes.c_void_p(address)
            self._api.TexSubImage2D(gl.TEXTURE_2D, 0, 0, row, width, height, *given, pixels)


class GpuFramebuffer:
    """A framebuffer with its textures, which shaders know as "0", "1" and "depth"."""

    def __init__(
        self, api: OpenGL, bind: Callable[[int], None], formats: Sequence[PixelFormat]
    ) -> None:
        self._api, self.name = api, api.new("Framebuffers")
        self.textures: dict[str, GpuTexture] = {}
        self.colors = 0
        api.BindFramebuffer(gl.FRAMEBUFFER, self.name)
        for pixels in formats:
            places = {gl.DEPTH_COMPONENT: gl.DEPTH_ATTACHMENT}
            places[gl.DEPTH_STENCIL] = gl.DEPTH_STENCIL_ATTACHMENT
            place = places.get(pixels.layout, gl.COLOR_ATTACHMENT0 + self.colors)
            texture = GpuTexture(api, bind, pixels)
            self.textures["depth" if pixels.layout in places else str(self.colors)] = texture
            self.colors += pixels.layout not in places
            api.FramebufferTexture2D(gl.FRAMEBUFFER, place, gl.TEXTURE_2D, texture.name, 0)
        drawn = range(gl.COLOR_ATTACHMENT0, gl.COLOR_ATTACHMENT0 + self.colors)
        api.DrawBuffers(self.colors, (ctypes.c_int * self.colors)(*drawn))

    def bind(self, width: int, height: int) -> None:
        """For drawing, with at least that size."""
        api = self._api
        api.BindFramebuffer(gl.DRAW_FRAMEBUFFER, self.name)
        room = self.textures["0"].size
        if width <= room[0] and height <= room[1]:
            return
        for texture in self.textures.values():
            texture.reserve(width, height)
        if api.CheckFramebufferStatus(gl.DRAW_FRAMEBUFFER) != gl.FRAMEBUFFER_COMPLETE:
            for texture in self.textures.values():
                texture.size = 0, 0
            raise EffectError(
                f"the GPU has no room for a {width}x{height} texture. Draw a smaller frame, or "
                "draw on the CPU."
            )

    def delete(self) -> None:
        self._api.delete("Framebuffers", self.name)
        for texture in self.textures.values():
            texture.delete()
