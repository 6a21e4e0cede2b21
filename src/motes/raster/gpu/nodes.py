"""The nodes that only a shader's graph can have: its inputs, and reads of textures."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from motes.formula import library as f
from motes.formula.graph import Node, as_node, column, minimum, uniform
from motes.formula.operations import BOOL, FLOAT, UINT
from motes.formula.vectors import Vec, uniform_vector
from motes.raster.cutting import ShaderInputs, substituted
from motes.raster.gpu.passes import ROW, ROW_BITS
from motes.raster.splats import PIXEL

VERTEX = column("gl_VertexID", UINT)
IS_FRONT = column("gl_FrontFacing", BOOL)
QUAD = VERTEX >> 2
CORNER = f.vec((VERTEX & 1).as_float(), ((VERTEX >> 1) & 1).as_float()) * 2 - 1
"""Of the quad, from -1 to 1."""


class ShaderGraph(NamedTuple):
    """A vertex and a fragment shader as one graph.

    What depends on `PIXEL`, `IS_FRONT` or a `smooth` node runs for each fragment. Any other node
    that a fragment reads must be the same at all corners of its primitive.
    """

    position: Vec
    """In clip space."""
    colors: Sequence[Vec]
    depth: Node | float | None = None
    """From 0 to 1, in place of the position's."""
    discards: Node | None = None

    def nodes(self) -> list[Node]:
        extras = [x for x in (self.depth, self.discards) if x is not None]
        return [as_node(x) for x in (*self.position, *f.vec(*self.colors), *extras)]

    def with_nodes(self, nodes: Iterable[Node]) -> "ShaderGraph":
        """The same layout, of other nodes in the order of `nodes`."""
        each = iter(nodes)
        position, *colors = [
            Vec([next(each) for _ in range(4)]) for _ in range(1 + len(self.colors))
        ]
        depth, discards = (None if x is None else next(each) for x in (self.depth, self.discards))
        return ShaderGraph(position, colors, depth, discards)

    def bound(self, inputs: "ShaderInputs") -> "ShaderGraph":
        return self.with_nodes(substituted(self.nodes(), inputs))


def filling(*colors: Vec, discards: Node | None = None) -> ShaderGraph:
    """The graph of a pass that covers its whole target."""
    return ShaderGraph(f.vec(CORNER, 0.0, 1.0), colors, discards=discards)


def clip_position(pixel: Vec, size: Vec, depth: Node | float = 0.5) -> Vec:
    """The clip-space position of a place in a target of that size, at a depth from 0 to 1."""
    return f.vec(pixel * (2 / size) - 1, depth * 2 - 1, 1.0)


def smooth(vector: Vec) -> Vec:
    """Values of the vertices, interpolated across their primitive."""
    return Vec(Node("smooth", FLOAT, (x.narrow(),), None, True) if x.varying else x for x in vector)


def change_per_pixel(value: Node) -> Node:
    return Node("fwidth", FLOAT, (value,), None, True)


def divided_exactly(number: Node, divisor: Node) -> tuple[Node, Node]:
    """The quotient and remainder of two uint32s, where the quotient is below a million."""
    # A float gets it nearly right, several times sooner than a division of integers.
    guess = f.max(number.as_float() * (1 / divisor.as_float()) - 0.5, 0.0).as_uint()
    whole = guess + (number - guess * divisor >= divisor).as_uint()
    return whole, number - whole * divisor


def size_of_texture(texture: str) -> Vec:
    """The size of the part that was last drawn, of a framebuffer or one of its textures."""
    return uniform_vector(f"size.{texture.partition(':')[0]}", 2)


def texel(texture: str, place: Vec = PIXEL, is_inside: bool = False) -> Vec:
    """The four channels of a framebuffer's texture at a place, or at the nearest one inside it."""
    held = place if is_inside or place is PIXEL else f.min(place, size_of_texture(texture) - 0.5)
    return _channels(texture, *(part.as_uint() for part in held))


def bilinear(texture: str, place: Vec) -> Vec:
    """A texture's four channels, filtered bilinearly. The first texel's middle is at (0, 0)."""
    low = f.floor(place)
    a, b, c, d = (texel(texture, low + f.vec(x, y)) for y in (0, 1) for x in (0, 1))
    share = place - low
    return f.mix(f.mix(a, b, share.x), f.mix(c, d, share.x), share.y)


def as_tables(texture: str, names: Iterable[str]) -> ShaderInputs:
    """Lets a graph look the channels of a texture up row by row, as tables of these names."""
    width, height = (side.as_uint() for side in size_of_texture(texture))

    def reader(channel: int) -> Callable[[Node], Node]:
        def read(index: Node) -> Node:
            y, x = divided_exactly(minimum(index, width * height - 1), width)
            return _channels(texture, x, y)[channel]

        return read

    return {name: reader(channel) for channel, name in enumerate(names)}


def pixel_number(place: Vec, width: Node) -> Node:
    """The index of the pixel at a place, in those tables."""
    return place.y.as_uint() * width.as_uint() + place.x.as_uint()


def word(array: str, index: Node, dtype: str = FLOAT, first_row: Node | None = None) -> Node:
    """An element of an array, which must be within it."""
    row = index >> ROW_BITS if first_row is None else first_row + (index >> ROW_BITS)
    bits = Node("word", UINT, (index & (ROW - 1), row), array, True)
    return bits if dtype == UINT else Node("from_bits", FLOAT, (bits,), None, True)


def record_field(records: str, section: int, field: int, index: Node, dtype: str = FLOAT) -> Node:
    """An element of a column of what `commands.write_records` wrote."""
    first, rows = (uniform(f"records.{records}.{section}.{n}", UINT) for n in range(2))
    return word(records, index, dtype, first + rows * field)


def record_tables(records: str, names: Iterable[str]) -> ShaderInputs:
    """Lets a graph look the columns of some records up, as tables of these names."""

    def reader(field: int) -> Callable[[Node], Node]:
        return lambda index: record_field(records, 0, field, index)

    return {name: reader(field) for field, name in enumerate(names)}


def _channels(texture: str, x: Node, y: Node) -> Vec:
    fetched = Node("fetch", "vec4", (x, y), texture, True)
    return Vec(Node("channel", FLOAT, (fetched,), "xyzw"[n], True) for n in range(4))
