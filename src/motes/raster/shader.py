"""Graph code that runs over pixels or fragments, and the pieces that such code shares."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from motes.backend.kernel import Kernel
from motes.engine.view import View
from motes.formula import library as f
from motes.formula.graph import Node, lane, lookup, uniform
from motes.formula.program import Program
from motes.formula.vectors import Vec, uniform_vector

Arrays = dict[str, np.ndarray]


class Shader:
    """A kernel that can tell whether running it again would give the same result."""

    def __init__(self, view: View, stores: Mapping[str, Any], only: Node | None = None) -> None:
        """With `only`, runs of rows in which that never holds are skipped."""
        program = Program(stores) if only is None else Program({}, only, stores)
        self._kernel = Kernel(program, view.uniforms, view.backend)
        self._cells = [view.uniforms[name] for name in program.inputs("uniform")]
        self._threads = view.threads

    def reading(self) -> tuple[float, ...]:
        """The uniforms that it depends on."""
        return tuple(cell.value for cell in self._cells)

    def run(self, arrays: Arrays, stop: int, start: int = 0) -> None:
        if stop > start:
            self._kernel.bind(arrays)
            self._kernel.run(start, stop, self._threads)

    def bound(self, arrays: Arrays) -> Callable[[int, int], int]:
        """A function of start and stop, which several threads may call at once."""
        self._kernel.bind(arrays)
        self._kernel.prepare()
        return self._kernel.run


def kept_shader(view: View, key: Hashable, stores: Callable[[], Mapping[str, Any]]) -> Shader:
    """A shader that is built once for the simulation."""
    if key not in view.cache:
        view.cache[key] = Shader(view, stores())
    shader: Shader = view.cache[key]
    return shader


def publish(view: View, name: str, numbers: ArrayLike) -> None:
    """Sets the uniforms that `uniform_vector(name, ...)` reads."""
    for n, number in enumerate(np.ravel(numbers).tolist()):
        view.uniforms[f"{name}.{n}"].value = number


def flat(name: str, planes: np.ndarray) -> Arrays:
    """Names the planes of an array as `column_vector(name, ...)` reads them."""
    return {f"{name}.{n}": plane.ravel() for n, plane in enumerate(planes)}


def transformed(name: str, point: Vec, weight: float = 1.0) -> Vec:
    """A point times a published (3, 4) matrix. A direction has `weight` 0."""
    matrix = uniform_vector(name, 12)
    return Vec(f.dot(point, matrix[n : n + 3]) + matrix[n + 3] * weight for n in (0, 4, 8))


def chained(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """The (3, 4) matrix that applies `inner`, then `outer`."""
    matrix = outer[:, :3] @ inner
    matrix[..., 3] += outer[:, 3]
    return matrix


def inverted(matrix: np.ndarray) -> np.ndarray:
    try:
        turn = np.linalg.inv(matrix[:, :3])
    except np.linalg.LinAlgError:  # An object may be scaled flat.
        turn = np.linalg.pinv(matrix[:, :3])
    return np.column_stack([turn, -turn @ matrix[:, 3]])


def divided(whole: Node, divisor: Node) -> Vec:
    """The remainder and the quotient of a whole number, exactly."""
    wide = whole.widen()
    quotient = f.floor((wide + 0.5) * (1 / divisor))
    return f.vec((wide - quotient * divisor).narrow(), quotient.narrow())


def pixel_of_row() -> Vec:
    """The middle of the pixel that a row of a whole frame stands for."""
    middle: Vec = divided(lane(), uniform("lens.width")) + 0.5
    return middle


def looked_up(name: str, size: int, index: Node) -> Vec:
    """A vector from the tables that `flat(name, ...)` names."""
    return Vec(lookup(f"{name}.{n}", index) for n in range(size))


def interpolated(tables: Sequence[str], place: Sequence[Node], sizes: Sequence[Any]) -> Vec:
    """Reads grids linearly between their cells. The first axis is the one that varies fastest."""
    corner: Any = 0
    stride: Any = 1
    steps = []
    for coordinate, size in zip(place, sizes, strict=True):
        held = f.clamp(coordinate, 0.0, f.max(size - 1.001, 0.0))
        cell = f.floor(held)
        corner = corner + cell.as_uint() * stride
        steps.append((stride, held - cell))
        stride = stride * (size if isinstance(size, int) else size.as_uint())

    def read(table: str, index: Node, axes: int) -> Any:
        if not axes:
            return lookup(table, index)
        step, share = steps[axes - 1]
        return f.mix(read(table, index, axes - 1), read(table, index + step, axes - 1), share)

    return Vec(read(table, corner, len(steps)) for table in tables)


def blurred(plane: np.ndarray, radius: int) -> np.ndarray:
    """A bell-shaped blur, which reaches twice the radius. Outside is 0."""
    width = 2 * radius + 1
    for _ in range(2):
        rows = np.zeros((len(plane) + 4 * radius, plane.shape[1]), np.float32)
        rows[2 * radius : -2 * radius] = plane
        for _ in range(2):
            rows = reduce(np.add, (rows[n : len(rows) - width + 1 + n] for n in range(width)))
        plane = rows.T
    return plane * (1 / width**4)
