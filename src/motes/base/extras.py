"""Importing a library that comes with one of the package's extras."""

from importlib import import_module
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
