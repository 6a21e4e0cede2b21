"""Compiles shaders, and keeps the latest."""

import ctypes
from collections import OrderedDict

from motes.base.errors import EffectError
from motes.raster.gpu import enums as gl
from motes.raster.gpu.opengl import OpenGL
from motes.raster.gpu.passes import RenderPass, ShaderSource

_KEPT = 256
_LOG_BYTES = 4096


class ShaderPrograms:
    """The linked programs of one context, by their source."""

    def __init__(self, api: OpenGL) -> None:
        self._api, self._max_textures = api, api.integer(gl.MAX_TEXTURE_IMAGE_UNITS)
        self._linked: OrderedDict[ShaderSource, tuple[int, int]] = OrderedDict()
        self.version = "#version 330 core\n"
        self.compiled = 0
        """How many there have been."""

    def use(self, render_pass: RenderPass) -> int:
        """Makes a pass's program the current one, and returns the location of its `words`."""
        source = render_pass.source
        if source not in self._linked:
            self._linked[source] = self._link(source, len(render_pass.textures))
            if len(self._linked) > _KEPT:
                self._api.DeleteProgram(self._linked.popitem(last=False)[1][0])
        self._linked.move_to_end(source)
        program, words = self._linked[source]
        self._api.UseProgram(program)
        return words

    def _link(self, source: ShaderSource, textures: int) -> tuple[int, int]:
        if textures > self._max_textures:
            raise EffectError(
                f"this effect needs {textures} textures at once, and the GPU's limit is "
                f"{self._max_textures}. Give fewer suns shadows, or draw it on the CPU."
            )
        api, program = self._api, self._api.CreateProgram()
        try:
            for kind, text in zip((gl.VERTEX_SHADER, gl.FRAGMENT_SHADER), source, strict=True):
                shader, code = api.CreateShader(kind), (self.version + text).encode()
                api.AttachShader(program, shader)
                api.DeleteShader(shader)  # It lasts as long as the program.
                api.ShaderSource(shader, 1, ctypes.byref(ctypes.c_char_p(code)), None)
                api.CompileShader(shader)
                self._check("Shader", shader, gl.COMPILE_STATUS)
            api.LinkProgram(program)
            self._check("Program", program, gl.LINK_STATUS)
        except BaseException:
            api.DeleteProgram(program)
            raise
        self.compiled += 1
        api.UseProgram(program)
        for unit in range(textures):
            api.Uniform1i(api.GetUniformLocation(program, f"texture{unit}".encode()), unit)
        return program, api.GetUniformLocation(program, b"words")

    def _check(self, kind: str, name: int, stage: int) -> None:
        status, log = ctypes.c_int(), ctypes.create_string_buffer(_LOG_BYTES)
        getattr(self._api, f"Get{kind}iv")(name, stage, ctypes.byref(status))
        if not status.value:
            getattr(self._api, f"Get{kind}InfoLog")(name, _LOG_BYTES, None, log)
            reason = log.value.decode(errors="replace").strip().partition("\n")[0]
            raise EffectError(
                f"the OpenGL driver refused a shader ({reason:.200}). Update the driver, shorten "
                "the look's formulas, or draw on the CPU."
            )
