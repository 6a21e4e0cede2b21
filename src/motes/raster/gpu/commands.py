"""What the GPU renderer's tasks ask of their host, and the kernel functions that ask it."""

from typing import Annotated, NamedTuple

import numpy as np

from motes.backend.blocks import HostObject, struct
from motes.backend.functions.intrinsics import address_of_array
from motes.backend.functions.requests import Resumable, request
from motes.raster.gpu.passes import MAX_QUADS, ROW, Framebuffer, RenderPass
from motes.runtime.launch import Launch, run_range


@struct
class GpuTarget(HostObject):
    """A framebuffer, or the game's own if that is None."""

    size: Annotated[np.ndarray, np.float64, (2,)]
    """Uniforms: the width and height that were last drawn."""

    def __init__(self, framebuffer: Framebuffer | None, size: np.ndarray) -> None:
        super().__init__(size=size)
        self.framebuffer = framebuffer


@struct
class GpuArray(HostObject):
    """A texture of 32-bit words that belongs to one simulation. Passes name it in `textures`."""

    last: Annotated[np.ndarray, np.float64, (2,)]
    """Uniforms: the first is its last index, if it is a table."""

    def __init__(self, name: str, last: np.ndarray) -> None:
        super().__init__(last=last)
        self.name = name


@struct
class DrawCall(HostObject):
    """A pass, with the graph that works out the words of its uniforms."""

    target: GpuTarget
    launch: Launch
    words: Annotated[np.ndarray, np.uint32]

    def __init__(
        self, render_pass: RenderPass, target: GpuTarget, launch: Launch, words: np.ndarray
    ) -> None:
        super().__init__(target=target, launch=launch, words=words)
        self.render_pass = render_pass


@request
class AimAt(NamedTuple):
    """Sets where the next passes draw, and may clear that."""

    target: GpuTarget
    width: int
    height: int
    clears: int


@request
class ClipTo(NamedTuple):
    """Sets a scissor box for the targets that are aimed at later. A width of 0 removes it."""

    x: int
    y: int
    width: int
    height: int


@request
class Draw(NamedTuple):
    """Asks for so many quads or triangles."""

    call: DrawCall
    primitives: int


@request
class SwapTargets(NamedTuple):
    """Exchanges two framebuffers of one format, so that a pass can read its last result."""

    one: GpuTarget
    other: GpuTarget


@request
class WriteArray(NamedTuple):
    """Uploads columns of words, each from the start of a row of an array's texture."""

    array: GpuArray
    rows: int
    """How many the texture must have. If it grows, it loses what it held."""
    first_row: int
    address: int
    pitch: int
    """The words from one column to the next."""
    columns: int
    length: int
    version: int
    """Unless it is 0, a texture that was last written with the same one is left as it is."""


@request
class CopyGameColors(NamedTuple):
    """Asks for a game's own picture to be copied, for the film to draw over."""


def aim_at(target: GpuTarget, width: float, height: float, clears: bool) -> Resumable[None]:
    target.size[0], target.size[1] = width, height
    yield AimAt(target, int(width), int(height), int(clears))


def draw(call: DrawCall, primitives: int) -> Resumable[None]:
    yield from run_range(call.launch, 0, 1, 1)
    yield Draw(call, primitives)


def draw_quads(call: DrawCall, first: np.ndarray, start: int, stop: int) -> Resumable[None]:
    """Draws a range of quads. `first` is the uniform that is added to a quad's number."""
    for quad in range(start, stop, MAX_QUADS):
        first[0] = quad
        yield from draw(call, min(stop - quad, MAX_QUADS))


def fill(call: DrawCall, width: float, height: float) -> Resumable[None]:
    """Draws a pass that covers its target."""
    yield from aim_at(call.target, width, height, False)
    yield from draw(call, 1)


def swap(read: GpuTarget, written: GpuTarget) -> Resumable[None]:
    """Lets the next passes read under one name what was written under another."""
    read.size[:] = written.size
    yield SwapTargets(read, written)


def rows_for(words: int) -> int:
    return (words + ROW - 1) // ROW


def write_table(array: GpuArray, words: np.ndarray, version: int) -> Resumable[None]:
    """Uploads a flat array of uint32, for graphs to look up."""
    length = len(words)
    array.last[0] = length - 1
    yield WriteArray(
        array, rows_for(length), 0, address_of_array(words), length, 1, length, version
    )


def write_records(
    array: GpuArray, rows: int, section: np.ndarray, columns: np.ndarray, count: int
) -> Resumable[None]:
    """Uploads so many records, from an array of uint32 that has a row for each of their fields.

    `section` is the uniforms of `nodes.record_field`, whose first row must have been set.
    """
    section[1] = rows_for(count)
    address, (fields, pitch) = address_of_array(columns), columns.shape
    yield WriteArray(array, rows, int(section[0]), address, pitch, fields, count, 0)
