"""Writes a shader's graph as GLSL, in the common part of 3.30 core and ES 3.00.

What is the same for the whole pass is left to the CPU, which works it out in float64 and hands it
over as `words`. So no number of an effect is in a shader's text, and a slider compiles nothing. Nor
is any name. Shaders have no float64: where a graph has that, they use float32.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from motes.formula.graph import Node, minimum, uniform
from motes.formula.operations import BOOL, DOUBLE, FLOAT, MAX_UINT, UINT
from motes.formula.program import Instruction, Program
from motes.raster.cutting import in_order, rewritten
from motes.raster.gpu.nodes import VERTEX, ShaderGraph, word
from motes.raster.gpu.passes import ShaderSource

_TYPES = {FLOAT: "float", DOUBLE: "float", UINT: "uint", BOOL: "bool", "vec4": "vec4"}
_INFIX = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "div": "/",
    "lt": "<",
    "le": "<=",
    "eq": "==",
    "ne": "!=",
    "and": "&",
    "or": "|",
    "xor": "^",
}
_EXPRESSIONS = {
    **{op: f"{{0}} {sign} {{1}}" for op, sign in _INFIX.items()},
    **{op: f"{op}({{0}})" for op in ("abs", "sqrt", "floor", "fwidth")},
    **{op: f"{op}({{0}}, {{1}})" for op in ("min", "max")},
    "neg": "-{0}",
    "not": "~{0}",
    "round": "roundEven({0})",
    "shl": "{0} << ({1} & 31u)",
    "shr": "{0} >> ({1} & 31u)",
    "select": "{0} ? {1} : {2}",
    "pow2": "uintBitsToFloat(uint(clamp({0}, -126.0, 127.0) + 127.0) << 23)",
    "exponent": "float((floatBitsToUint({0}) >> 23) & 255u) - 127.0",
    "to_uint": f"uint(min(max({{0}}, 0.0), {MAX_UINT}))",
    "to_float": "float({0})",
    "to_double": "float({0})",
    "from_bits": "uintBitsToFloat({0})",
    "channel": "{0}.{value}",
    "fetch": "texelFetch({value}, ivec2({0}, {1}), 0)",
    "word": "texelFetch({value}, ivec2({0}, {1}), 0).x",
}
_ON_BOOLS = {"and": "{0} && {1}", "or": "{0} || {1}", "xor": "{0} != {1}", "not": "!{0}"}
_COLUMNS = {
    "x": "gl_FragCoord.x",
    "y": "gl_FragCoord.y",
    "gl_FrontFacing": "gl_FrontFacing",
    "gl_VertexID": "uint(gl_VertexID)",
}
_TO_BITS = {"float": "floatBitsToUint({})", "uint": "{}", "bool": "uint({})"}
_FROM_BITS = {"float": "uintBitsToFloat({})", "uint": "{}", "bool": "({} != 0u)"}
_PRECISION = [f"precision highp {kind};" for kind in ("float", "int", "sampler2D", "usampler2D")]
_CALL = re.compile(r"\w+\(.*\)(\.x)?|\{0\}\.\{value\}")
"""A template that needs no brackets round it."""
_MAX_NESTING = 12
_MAX_VARYINGS = 48
"""WebGL2 promises 60 numbers. The rest is room for filling up vectors, and for the variant."""
_FEW_VARYINGS = 12
"""A small shader gets its uniforms as varyings too, which llvmpipe reads a fifth sooner."""


class WrittenShader(NamedTuple):
    """A shader, the textures that it reads, and the program that works out its `words`."""

    source: ShaderSource
    textures: tuple[str, ...]
    words: Program


def write_shader(variants: Sequence[ShaderGraph], choice: Node | None = None) -> WrittenShader:
    """Writes graphs as one shader. Each primitive takes the variant that `choice` numbers."""
    groups = [[] if choice is None else [choice], *(variant.nodes() for variant in variants)]
    nodes, words = _hoisted(rewritten([x for group in groups for x in group], _from_texture))
    each, textures = iter(nodes), dict[str, str]()
    chooser, *bodies = [
        _Stages([next(each) for _ in group], textures, "v" if n else "c")
        for n, group in enumerate(groups)
    ]
    mains = [body.mains(variant) for body, variant in zip(bodies, variants, strict=True)]
    vertex, fragment = mains[0]
    varyings = [f"flat {{}} uvec4 flat{n};" for n in range(_vectors(x.flats for x in bodies))]
    varyings += [f"{{}} vec4 smooth{n};" for n in range(_vectors(x.smooths for x in bodies))]
    if choice is not None:
        varyings.append("flat {} uint variant;")
        vertex = [*chooser.lines(chooser.roots), f"variant = {chooser.name(chooser.roots[0])};"]
        vertex, fragment = vertex + _branches(x[0] for x in mains), _branches(x[1] for x in mains)
    shared = [*_PRECISION, f"uniform uvec4 words[{len(words.stores) // 4 + 1}];"]
    shared += [f"uniform {kind} texture{n};" for n, kind in enumerate(textures.values())]
    colors = [f"layout(location = {n}) out vec4 color{n};" for n in range(len(variants[0].colors))]
    source = ShaderSource(
        _text([*shared, *(line.format("out") for line in varyings)], vertex),
        _text([*shared, *(line.format("in") for line in varyings), *colors], fragment),
    )
    return WrittenShader(source, tuple(textures), words)


def _from_texture(node: Node, args: tuple[Node, ...]) -> Node | None:
    if node.op != "lookup" or not node.varying:
        return None
    return word(node.value, minimum(args[0], uniform(f"last.{node.value}.0", UINT)), node.dtype)


def _hoisted(roots: list[Node]) -> tuple[list[Node], Program]:
    """The graph with what is the same for all cut away, and the program of that."""
    read = [*roots, *(arg for node in in_order(roots) if node.varying for arg in node.args)]
    border = list(dict.fromkeys(x for x in read if not x.varying and x.op != "constant"))
    numbers = Program({str(n): node for n, node in enumerate(border)}).stores.values()
    places: dict[int, int] = {}
    readers, stores = {}, {}
    for node, number in zip(border, numbers, strict=True):
        place = places.setdefault(number, len(places))
        readers[node] = Node("uniform_word", node.dtype, (), place, True)
        stores[f"={place}"] = node.as_uint() if node.dtype == BOOL else node
    return rewritten(roots, lambda node, _: readers.get(node)), Program(stores, once=True)


class _Stages:
    """One variant's instructions, sorted into a vertex and a fragment shader."""

    def __init__(self, roots: list[Node], textures: dict[str, str], prefix: str) -> None:
        program = Program({str(n): root for n, root in enumerate(roots)})
        self._instructions, self._textures, self._prefix = program.instructions, textures, prefix
        self.roots = list(program.stores.values())
        self._uses = Counter(chain(self.roots, *(step.args for step in self._instructions)))
        self._nested: set[int] = set()
        self.flats: list[int] = []
        self.smooths: list[int] = []
        self._of_vertex: set[int] = set()
        self._of_fragment: set[int] = set()
        for n, step in enumerate(self._instructions):
            if step.op == "column" and step.value == VERTEX.value:
                self._of_vertex.add(n)
            elif step.op in ("column", "smooth") or self._of_fragment.intersection(step.args):
                self._of_fragment.add(n)
            elif self._of_vertex.intersection(step.args):
                self._of_vertex.add(n)

    def mains(self, layout: ShaderGraph) -> tuple[list[str], list[str]]:
        """The statements of the two shaders. The roots are laid out as that graph's are."""
        position, results, steps = self.roots[:4], self.roots[4:], self._instructions
        smooths = {n for n, step in enumerate(steps) if step.op == "smooth"}
        needed = self._needed(results, smooths | self._of_vertex)
        self.smooths, self.flats = sorted(needed & smooths), sorted(needed & self._of_vertex)
        words = sorted(n for n in needed if steps[n].op == "uniform_word")
        if len(self.flats) + len(self.smooths) + len(words) <= _FEW_VARYINGS:
            self.flats += words
        elif len(self.flats) + len(self.smooths) > _MAX_VARYINGS:
            self.flats = [min(self._of_vertex)]  # The fragments work the rest out again.
        interpolated = [steps[n].args[0] for n in self.smooths]
        vertex = self.lines([*position, *self.flats, *interpolated])
        vertex.append(f"gl_Position = {self._vector(position)};")
        fragment = []
        for kind, numbers in (("flat", self.flats), ("smooth", self.smooths)):
            for place, n in enumerate(numbers):
                part, of_type = f"{kind}{place // 4}.{'xyzw'[place % 4]}", _TYPES[steps[n].dtype]
                if kind == "flat":
                    vertex.append(f"{part} = {_TO_BITS[of_type].format(self.name(n))};")
                    part = _FROM_BITS[of_type].format(part)
                else:
                    vertex.append(f"{part} = {self.name(interpolated[place])};")
                fragment.append(f"{of_type} {self.name(n)} = {part};")
        given = {*self.flats, *self.smooths}
        if layout.discards is not None:
            discards = results.pop()
            fragment += [*self.lines([discards], given), f"if ({self.name(discards)}) discard;"]
            given |= self._needed([discards], given)
        fragment += self.lines(results, given)
        if layout.depth is not None:
            fragment.append(f"gl_FragDepth = {self.name(results.pop())};")
        for n in range(len(layout.colors)):
            fragment.append(f"color{n} = {self._vector(results[4 * n : 4 * n + 4])};")
        return vertex, fragment

    def name(self, number: int) -> str:
        step = self._instructions[number]
        if step.op == "constant":
            return _constant(step)
        return (
            self._expression(step, is_nested=True)
            if number in self._nested
            else f"{self._prefix}{number}"
        )

    def lines(self, roots: Iterable[int], given: Iterable[int] = ()) -> list[str]:
        """The statements that work these out, apart from those that are given.

        What is used once is written where it is used, which halves the text.
        """
        known, steps, ends = set(given), self._instructions, set(roots)
        needed = sorted(self._needed(ends, known) - known)
        depths, lines = dict[int, int](), []
        for n in needed:
            step = steps[n]
            depth = 1 + max((depths.get(arg, 0) for arg in step.args), default=0)
            self._nested.discard(n)
            if step.op == "constant":
                continue
            # A derivative must not end up in a branch.
            if (
                self._uses[n] == 1
                and n not in ends
                and depth < _MAX_NESTING
                and step.op != "fwidth"
            ):
                self._nested.add(n)
                depths[n] = depth
            else:
                lines.append(f"{_TYPES[step.dtype]} {self.name(n)} = {self._expression(step)};")
        return lines

    def _needed(self, roots: Iterable[int], leaves: set[int]) -> set[int]:
        needed = set(roots)
        for n in range(len(self._instructions) - 1, -1, -1):
            if n in needed and n not in leaves:
                needed.update(self._instructions[n].args)
        return needed

    def _vector(self, numbers: Iterable[int]) -> str:
        return f"vec4({', '.join(map(self.name, numbers))})"

    def _expression(self, step: Instruction, is_nested: bool = False) -> str:
        op, value = step.op, step.value
        if op == "column":
            return _COLUMNS[value]
        if op == "uniform_word":
            return _FROM_BITS[_TYPES[step.dtype]].format(f"words[{value // 4}].{'xyzw'[value % 4]}")
        if op in ("fetch", "word"):
            self._textures.setdefault(value, "sampler2D" if op == "fetch" else "usampler2D")
            value = f"texture{list(self._textures).index(value)}"
        template = _ON_BOOLS[op] if step.dtype == BOOL and op in _ON_BOOLS else _EXPRESSIONS[op]
        text = template.format(*map(self.name, step.args), value=value)
        return f"({text})" if is_nested and not _CALL.fullmatch(template) else text


def _constant(step: Instruction) -> str:
    if step.dtype in (BOOL, UINT):
        return f"{step.value}u" if step.dtype == UINT else str(bool(step.value)).lower()
    with np.errstate(over="ignore"):
        number = np.float32(float.fromhex(step.value))
    if not math.isfinite(number):
        return f"uintBitsToFloat({number.view(np.uint32)}u)"
    return f"({number!s})" if np.signbit(number) else str(number)


def _vectors(lists: Iterable[list[int]]) -> int:
    return -(-max(map(len, lists)) // 4)


def _branches(bodies: Iterable[list[str]]) -> list[str]:
    return [
        line for n, body in enumerate(bodies) for line in (f"if (variant == {n}u) {{", *body, "}")
    ]


def _text(declarations: list[str], statements: list[str]) -> str:
    return "\n".join([*declarations, "void main() {", *statements, "}", ""])
