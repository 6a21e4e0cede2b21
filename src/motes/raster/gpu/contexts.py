"""Finds an OpenGL context, a game's or one of motes' own, and frees what effects leave in it."""

import ctypes
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from motes.base.errors import EffectError
from motes.base.extras import import_extra
from motes.raster.gpu import enums as gl
from motes.raster.gpu.device import Device
from motes.raster.gpu.opengl import OpenGL, current_context
from motes.raster.gpu.textures import GpuTexture

T = TypeVar("T")


class GpuContext:
    """A context with its device, and a count of the effects that are drawn in it."""

    def __init__(self, handle: int, api: OpenGL) -> None:
        self.device, self._handle = Device(api), handle
        # A new context may get the handle of one that has closed, but will not know this fence.
        self._fence = ctypes.c_void_p(api.FenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0))
        self.users = 0
        self._dropped: list[dict[str, GpuTexture]] = []

    @property
    def is_open(self) -> bool:
        """Whether the context still exists. Ask only while one with its handle is current."""
        return bool(self.device.api.IsSync(self._fence))

    def drop(self, arrays: dict[str, GpuTexture]) -> None:
        """Frees an effect's textures: now if that is possible, and else when it next draws."""
        self._dropped.append(arrays)
        current = current_context()
        if current and current[0] == self._handle and self.is_open and self.device.game is None:
            self.free_dropped()

    def free_dropped(self) -> None:
        while self._dropped:
            for texture in self._dropped.pop().values():
                texture.delete()
            self.users -= 1
            if not self.users:
                self.device.free_framebuffers()


_contexts: dict[int, GpuContext] = {}


def context_of_thread() -> GpuContext:
    """The context that is current in this thread."""
    current = current_context()
    if current is None:
        raise EffectError(
            "there is no OpenGL context in this thread. Open an OpenGL window first (in pygame, "
            "with the flag pygame.OPENGL), and draw from the thread that opened it."
        )
    handle, system = current
    context = _contexts.get(handle)
    if context is None or not context.is_open:
        context = _contexts[handle] = GpuContext(handle, OpenGL(system.address_of))
    context.free_dropped()
    return context


def in_own_context(work: Callable[[GpuContext], T]) -> T:
    """Runs on the thread that has motes' own context, so that no game's context is disturbed."""
    import_extra("moderngl", "gl", "Drawing on the GPU")
    return _thread(os.getpid()).submit(lambda: work(_own_context())).result()


def has_real_gpu() -> bool:
    """Whether motes can open a context of its own, and that is not software."""
    try:
        return in_own_context(lambda context: not context.device.is_software)
    except EffectError:
        return False


@cache
def _thread(_process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "motes-gpu")


def _own_context() -> GpuContext:
    _open(os.getpid())
    return context_of_thread()


@cache
def _open(_process: int) -> object:
    import moderngl

    choices: list[dict[str, str]] = [{}]
    if sys.platform == "linux":
        choices = [*choices * bool(os.environ.get("DISPLAY")), {"backend": "egl"}]
    for choice in choices:
        try:
            return moderngl.create_context(330, standalone=True, **choice)  # type: ignore[arg-type]
        except Exception as error:  # moderngl raises nothing narrower.
            reason = " ".join(str(error).split())
    advice = "libegl1 and libgl1-mesa-dri" if sys.platform == "linux" else "a graphics driver"
    raise EffectError(
        f"no OpenGL 3.3 context could be opened ({reason:.120}). Install {advice}, or draw on "
        "the CPU."
    )
