"""Sets aside the OpenGL state that a game has left, and puts it back."""

from motes.raster.gpu import enums as gl
from motes.raster.gpu.opengl import OpenGL

_SWITCHED = (gl.BLEND, gl.DEPTH_TEST, gl.SCISSOR_TEST)
"""The device turns these on and off. It needs the next ones off."""
_IN_THE_WAY = (
    *(gl.CULL_FACE, gl.STENCIL_TEST, gl.RASTERIZER_DISCARD, gl.FRAMEBUFFER_SRGB),
    *(gl.PRIMITIVE_RESTART, gl.SAMPLE_ALPHA_TO_COVERAGE, gl.SAMPLE_COVERAGE, gl.DEPTH_CLAMP),
    *(gl.POLYGON_OFFSET_FILL, gl.POLYGON_SMOOTH, gl.COLOR_LOGIC_OP),
    *range(gl.CLIP_DISTANCE0, gl.CLIP_DISTANCE0 + 8),
)
_UNPACKING = {
    gl.UNPACK_ALIGNMENT: 4,
    gl.UNPACK_ROW_LENGTH: 0,
    gl.UNPACK_SKIP_PIXELS: 0,
    gl.UNPACK_SKIP_ROWS: 0,
}
_SETTINGS = (
    *(gl.DRAW_FRAMEBUFFER_BINDING, gl.READ_FRAMEBUFFER_BINDING, gl.CURRENT_PROGRAM),
    *(gl.VERTEX_ARRAY_BINDING, gl.ACTIVE_TEXTURE),
    *(gl.DEPTH_FUNC, gl.DEPTH_WRITEMASK, gl.FRONT_FACE, gl.POLYGON_MODE),
    *(gl.PIXEL_UNPACK_BUFFER_BINDING, gl.BLEND_EQUATION_RGB, gl.BLEND_EQUATION_ALPHA),
    *(gl.BLEND_SRC_RGB, gl.BLEND_DST_RGB, gl.BLEND_SRC_ALPHA, gl.BLEND_DST_ALPHA),
    *_UNPACKING,
)


class GameState:
    """All the state that drawing depends on or changes. Making one sets that to its defaults."""

    def __init__(self, api: OpenGL, has_alpha_test: bool) -> None:
        self._api, is_on = api, api.IsEnabled
        found = api.each_integer(_SETTINGS)
        self.framebuffer, self._read, self._program, self._vertices, self._active = found[:5]
        self._depth_test, self._writes_depth, self._front, self._polygons = found[5:9]
        self._source, self._equations, self._factors = (
            found[9],
            (found[10], found[11]),
            found[12:16],
        )
        unpacking = zip(_UNPACKING.items(), found[16:], strict=True)
        self._unpacking = {which: now for (which, usual), now in unpacking if now != usual}
        self.viewport, self._scissor = api.integers(gl.VIEWPORT), api.integers(gl.SCISSOR_BOX)
        self._channels = api.integers(gl.COLOR_WRITEMASK)
        self._switched = {switch: is_on(switch) for switch in _SWITCHED}
        self.scissor = self._scissor if self._switched[gl.SCISSOR_TEST] else None
        self._were_on = [*filter(is_on, _IN_THE_WAY + (gl.ALPHA_TEST,) * has_alpha_test)]
        self._units: dict[int, tuple[int, int]] = {}
        for switch in self._were_on:
            api.Disable(switch)
        for which in self._unpacking:
            api.PixelStorei(which, _UNPACKING[which])
        self._set((gl.FUNC_ADD, gl.FUNC_ADD), [1] * 4, gl.LEQUAL, gl.CCW, gl.FILL, 0)

    def hide(self) -> None:
        """Keeps all that is drawn off the game's framebuffer."""
        self.scissor = [0, 0, 0, 0]

    def borrow_unit(self, unit: int) -> None:
        """Comes before a texture is bound to that unit, which must be the active one."""
        if unit not in self._units:
            api = self._api
            self._units[unit] = api.integer(gl.TEXTURE_BINDING_2D), api.integer(gl.SAMPLER_BINDING)
            if self._units[unit][1]:
                api.BindSampler(unit, 0)

    def restore(self) -> None:
        api = self._api
        for unit, (texture, sampler) in self._units.items():
            api.ActiveTexture(gl.TEXTURE0 + unit)
            api.BindTexture(gl.TEXTURE_2D, texture)
            if sampler:
                api.BindSampler(unit, sampler)
        api.ActiveTexture(self._active)
        for switch, was_on in self._switched.items():
            (api.Enable if was_on else api.Disable)(switch)
        for switch in self._were_on:
            api.Enable(switch)
        for which, value in self._unpacking.items():
            api.PixelStorei(which, value)
        self._set(
            self._equations,
            self._channels,
            self._depth_test,
            self._front,
            self._polygons,
            self._source,
        )
        api.BlendFuncSeparate(*self._factors)
        api.DepthMask(self._writes_depth)
        api.Viewport(*self.viewport)
        api.Scissor(*self._scissor)
        api.BindFramebuffer(gl.DRAW_FRAMEBUFFER, self.framebuffer)
        api.BindFramebuffer(gl.READ_FRAMEBUFFER, self._read)
        api.BindVertexArray(self._vertices)
        api.UseProgram(self._program)

    def _set(
        self,
        equations: tuple[int, int],
        channels: list[int],
        depth_test: int,
        front: int,
        polygons: int,
        source: int,
    ) -> None:
        """Sets the rest, but for what the game has left at its default."""
        api = self._api
        if self._equations != (gl.FUNC_ADD, gl.FUNC_ADD):
            api.BlendEquationSeparate(*equations)
        if not all(self._channels):
            api.ColorMask(*channels)
        if self._front != gl.CCW:
            api.FrontFace(front)
        if self._polygons != gl.FILL:
            api.PolygonMode(gl.FRONT_AND_BACK, polygons)
        if self._source:
            api.BindBuffer(gl.PIXEL_UNPACK_BUFFER, source)
        api.DepthFunc(depth_test)
