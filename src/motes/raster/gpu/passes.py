"""What a host of the GPU renderer is given: framebuffers, shaders and passes, as plain data."""

from typing import Literal, NamedTuple

ROW_BITS = 12
ROW = 1 << ROW_BITS
"""An array goes into a texture as 32-bit words, in rows of this many."""
MAX_QUADS = 1 << 16
"""In one draw."""

TextureFormat = Literal["rgba8", "rgba16f", "rgba32f", "r32f", "blended"]
"""The last is "rgba32f" if the device can blend that, and else "rgba16f"."""
Blending = Literal["replace", "over", "add"]
DepthTest = Literal["off", "read", "write"]


class Framebuffer(NamedTuple):
    """Textures to draw into. Shaders read them as "name:0", "name:1" and "name:depth"."""

    name: str
    formats: tuple[TextureFormat, ...]
    has_depth: bool = False
    blank: float = 0.0
    """What clearing leaves in every channel."""


class ShaderSource(NamedTuple):
    """GLSL without its version line.

    Its uniforms are `uvec4 words[]`, and the samplers `texture0`, `texture1` and so on.
    """

    vertex: str
    fragment: str


class RenderPass(NamedTuple):
    """One draw call, but for its uniforms and its count."""

    source: ShaderSource
    textures: tuple[str, ...]
    """What each sampler reads: an array by its name, or a texture of a framebuffer."""
    target: Framebuffer | None
    """None is the framebuffer that a game has bound."""
    blending: Blending = "replace"
    depth_test: DepthTest = "off"
    draws_quads: bool = True
    """Quad `n` has the vertices from `4 * n` on. Otherwise it draws triangles, from `3 * n` on."""
