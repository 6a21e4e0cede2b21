"""For tests that draw through OpenGL, for which Mesa's software driver will do."""

import numpy as np
import pytest

import motes as m

UNLIT = {
    "bokeh",
    "cascade",
    "constellation",
    "galaxy",
    "logo",
    "magic",
    "orbits",
    "repel",
    "slash",
    "title",
    "thruster",
    "wisp",
}
"""The scenes that are only unlit sprites, trails and links."""


def _why_not():
    try:
        m.Renderer((1, 1), gpu=True)
    except m.EffectError as error:
        return str(error)
    return ""


needs_opengl = pytest.mark.skipif(bool(reason := _why_not()), reason=reason)


def on_both(sim, size=(640, 360), draw=m.Renderer.draw, **options):
    """The CPU's picture and the GPU's, as floats."""
    renderers = (m.Renderer(size, gpu=gpu, **options) for gpu in (False, True))
    return [draw(renderer, sim).astype(float) for renderer in renderers]


def difference(one, other, shrunk=1):
    """For each pixel of the shrunk pictures, the mean over red, green and blue."""
    height, width = (side // shrunk for side in one.shape[:2])
    change = (one - other)[: height * shrunk, : width * shrunk, :3]
    return np.abs(change.reshape(height, shrunk, width, shrunk, 3).mean(axis=(1, 3))).mean(axis=2)
