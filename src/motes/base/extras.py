"""Importing a library that comes with one of the package's extras, or may be left out."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from motes.base.errors import EffectError

_PACKAGES = {
    "gl": "moderngl",
    "play": "pygame-ce",
    "usd": "usd-core",
    "exr": "OpenEXR",
    "cluster": "distributed",
}


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Imports `module`, or says how to install it. `purpose` starts that sentence."""
    try:
        return import_module(module)
    except ImportError:
        raise EffectError(
            f"{purpose} needs the motes[{extra}] extra. "
            f"Install it with: pip install {_PACKAGES[extra]}"
        ) from None


def require_av() -> None:
    """PyAV comes with motes, but a frozen game leaves it out unless it asks for it."""
    if find_spec("av") is None:
        raise EffectError(
            'sound and video need the package "av". If this program is built with PyInstaller, '
            'add "import av" to its script.'
        )
