"""OpenGL's own functions, for the context that is current.

moderngl only opens contexts here. It cannot ask for the state that a game has left, and it changes
some of that as soon as it is attached.
"""

import ctypes
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from motes.raster.gpu import enums as gl

_RESULTS = {
    "GetString": ctypes.c_char_p,
    "FenceSync": ctypes.c_void_p,
    "IsSync": ctypes.c_ubyte,
    "IsEnabled": ctypes.c_ubyte,
}
_MAY_WAIT = ("Blit", "Clear", "Compile", "Draw", "Link", "Read", "Tex")


class _WindowSystem(NamedTuple):
    """EGL, GLX, WGL or CGL."""

    current_context: Callable[[], int | None]
    address_of: Callable[[bytes], int | None]


class OpenGL:
    """The functions of one context, without their prefix: `Viewport` is `glViewport`."""

    def __init__(self, address_of: Callable[[bytes], int | None]) -> None:
        self._address_of, self._numbers = address_of, (ctypes.c_int * 4)()

    def __getattr__(self, name: str) -> Callable[..., int]:
        address = self._address_of(f"gl{name}".encode())
        if not address:
            raise AttributeError(f"the driver has no gl{name}")
        # Letting go of the GIL would take longer than most calls do.
        kind = ctypes.CFUNCTYPE if name.startswith(_MAY_WAIT) else ctypes.PYFUNCTYPE
        function = vars(self)[name] = kind(_RESULTS.get(name, ctypes.c_int))(address)
        return function

    def integer(self, which: int) -> int:
        self.GetIntegerv(which, self._numbers)
        return int(self._numbers[0])

    def each_integer(self, settings: Iterable[int]) -> list[int]:
        get, numbers = self.GetIntegerv, self._numbers
        return [(get(which, numbers), numbers[0])[1] for which in settings]

    def integers(self, which: int) -> list[int]:
        self.GetIntegerv(which, self._numbers)
        return self._numbers[:]

    def text(self, which: int) -> str:
        found: object = self.GetString(which)
        return found.decode(errors="replace") if isinstance(found, bytes) else ""

    def new(self, kind: str) -> int:
        """The name of a new object, such as one of the "Textures"."""
        getattr(self, f"Gen{kind}")(1, self._numbers)
        return int(self._numbers[0])

    def delete(self, kind: str, name: int) -> None:
        getattr(self, f"Delete{kind}")(1, ctypes.byref(ctypes.c_int(name)))

    def attachment(self, which: int, fact: int) -> int:
        """A fact about an attachment of the framebuffer that is bound for reading."""
        self.GetFramebufferAttachmentParameteriv(gl.READ_FRAMEBUFFER, which, fact, self._numbers)
        return int(self._numbers[0])


def current_context() -> tuple[int, _WindowSystem] | None:
    """The handle of this thread's context, and the system that it belongs to."""
    for system in _window_systems():
        if handle := system.current_context():
            return handle, system
    return None


@cache
def _window_systems() -> list[_WindowSystem]:
    if sys.platform == "win32":
        known = [("opengl32", "wglGetCurrentContext", "wglGetProcAddress")]
    elif sys.platform == "darwin":
        known = [("/System/Library/Frameworks/OpenGL.framework/OpenGL", "CGLGetCurrentContext", "")]
    else:
        known = [
            ("libGL.so.1", "glXGetCurrentContext", "glXGetProcAddressARB"),
            ("libEGL.so.1", "eglGetCurrentContext", "eglGetProcAddress"),
        ]
    systems = []
    for file, current, find in known:
        with suppress(OSError):
            library = ctypes.CDLL(file)
            address_of = partial(_address_in, library, find)
            systems.append(_WindowSystem(_giving_address(library, current), address_of))
    return systems


def _giving_address(library: ctypes.CDLL, name: str) -> Callable[..., int | None]:
    function = library[name]
    function.restype = ctypes.c_void_p
    return function


def _address_in(library: ctypes.CDLL, finder: str, name: bytes) -> int | None:
    """Windows finds only the newer functions, and exports the older. macOS exports them all."""
    found = _giving_address(library, finder)(name) if finder else None
    exported = None if found else getattr(library, name.decode(), None)
    return found if exported is None else ctypes.cast(exported, ctypes.c_void_p).value
