"""Forces that act on each particle by itself. A new force is one class here."""

import math
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np

from motes.assets.fields import VectorGrid, checked_field, read_field
from motes.base.errors import EffectError, blame
from motes.base.files import FilePath
from motes.formula import library as f
from motes.formula.graph import Node, literal, lookup
from motes.formula.noise import curl_octave
from motes.formula.scope import Scope, bound
from motes.formula.vectors import Vec, as_vec
from motes.model.description import Description, described
from motes.model.field_types import (
    Converted,
    FieldType,
    FileName,
    Integer,
    NumberArray,
    Schema,
    default,
    is_list,
)
from motes.model.fields import Amount, Length, Number, NumberOrVector, OptionalBounds, Vector

_MIN_SQUARED_DISTANCE = 1e-12
"""Within this squared distance of a centre there is no direction, and so no pull."""


class Pull(NamedTuple):
    """A force's terms in `dv/dt = acceleration - (drag + quadratic * |v - air|) (v - air)`."""

    acceleration: Vec | None = None
    drag: Node | None = None
    quadratic: Node | None = None
    air: Vec | None = None
    top_speed: Node | None = None
    top_acceleration: Node | None = None


class Force(Description):
    """Changes the velocity of particles. Forces are in the world's frame, and add up."""

    def act(self, p: Scope) -> Pull:
        """States the force as a formula. `p(self.field)` is a field's value."""
        raise NotImplementedError

    def tables(self) -> dict[str, np.ndarray]:
        """The arrays that its formula reads with `lookup`."""
        return {}


@described
class Gravity(Force):
    """Accelerates every particle alike, whatever its mass."""

    acceleration: NumberOrVector = "9.81 * meter"
    """A vector, or a number for straight down."""

    def act(self, p: Scope) -> Pull:
        pull = p(self.acceleration)
        return Pull(acceleration=pull if isinstance(pull, Vec) else p.up * -pull)


@described
class Push(Force):
    """A push that moves light particles more than heavy ones."""

    force: Vector = "up * meter"
    """The acceleration that it gives to a mass of 1."""

    def act(self, p: Scope) -> Pull:
        return Pull(acceleration=p(self.force) / p.mass)


@described
class Drag(Force):
    """Slows particles, as still air does. It is stable at any strength."""

    strength: Amount = 1.0
    """How fast speed is lost: after `1 / strength` seconds, 37 % of it is left."""
    quadratic: Amount = 0.0
    """Adds this times the speed to the strength, which slows fast particles most."""

    def act(self, p: Scope) -> Pull:
        return _resistance(self, p)


@described
class Wind(Force):
    """Drags particles toward the velocity of moving air."""

    velocity: Vector = 0.0
    """The velocity of the air."""
    strength: Amount = 1.0
    """How quickly particles take on that velocity, per second."""
    quadratic: Amount = 0.0
    """Adds this times the speed through the air to the strength."""

    def act(self, p: Scope) -> Pull:
        return _resistance(self, p)._replace(air=p(self.velocity))


def _resistance(force: Drag | Wind, p: Scope) -> Pull:
    is_linear = bound(force.quadratic).value == 0
    return Pull(drag=p(force.strength), quadratic=None if is_linear else p(force.quadratic))


@described
class Turbulence(Force):
    """Swirls particles without bunching them up. Neighbours move together, as in real air."""

    # The method is Kraichnan's sum of random Fourier modes (1970): see `formula/noise.py`.

    strength: Number = "5 * meter"
    """The typical acceleration."""
    size: Length = "meter"
    """How far across the largest swirls are."""
    speed: Amount = 0.5
    """How many times a second the swirls change."""
    octaves: Annotated[int, Integer(minimum=1, maximum=8)] = 2
    """Layers of swirls, each half as large and half as strong as the last."""
    drift: Vector = 0.0
    """The velocity at which the swirls travel."""

    def act(self, p: Scope) -> Pull:
        air = self.stream.rpartition(".")[2]  # Emitters with equal turbulence feel the same air.
        weights = [0.5**octave for octave in range(self.octaves)]
        layers = []
        for octave, weight in enumerate(weights):
            fineness = 1.0 / (p(self.size) * weight)
            point, drift = p.position * fineness, p(self.drift) * fineness
            stream = f"{air}.{octave}"
            layer = curl_octave(
                stream,
                point,
                p.t,
                speed=p(self.speed),
                drift=drift,
                seed=p.seeded(stream),
                period=p.period,
            )
            layers.append(layer * (p(self.strength) * (weight / math.hypot(*weights))))
        return Pull(acceleration=sum(layers[1:], layers[0]))


@described
class Attract(Force):
    """Pulls particles toward a point. A negative strength pushes them away."""

    position: Vector = 0.0
    """The point."""
    strength: Number = "10 * meter"
    """The acceleration at a distance of one meter."""
    falloff: Number = 2.0
    """The power of distance by which it weakens: 2 is gravity, 0 is constant, -1 is a spring."""
    softening: Amount = "0.05 * meter"
    """Softens the pull within about this distance of the point, where it would be infinite."""

    def act(self, p: Scope) -> Pull:
        offset = p(self.position) - p.position
        squared = f.dot(offset, offset) + p(self.softening) ** 2
        distance = f.sqrt(squared)
        weakening = (distance * (1.0 / p.meter)) ** p(self.falloff)
        pull = p(self.strength) / f.max(distance * weakening, 1e-20)
        return Pull(acceleration=offset * f.where(squared > _MIN_SQUARED_DISTANCE, pull, 0.0))


@described
class Vortex(Force):
    """Drives particles round an axis: anticlockwise seen from its tip, clockwise on a canvas."""

    position: Vector = 0.0
    """A point on the axis."""
    axis: Vector = "up"
    """The direction of the axis. On a canvas it always points into the screen."""
    strength: Number = "5 * meter"
    """The acceleration around the axis. A negative one turns the other way."""
    pull: Number = 0.0
    """The acceleration toward the axis."""

    def act(self, p: Scope) -> Pull:
        outward = p.position - p(self.position)
        if p.dimensions == 2:
            around = f.vec(-outward.y, outward.x)
        else:
            axis = f.normalize(p(self.axis))
            outward = outward - axis * f.dot(outward, axis)
            around = f.cross(axis, outward)
        squared = f.dot(outward, outward)
        to_unit = f.where(squared > _MIN_SQUARED_DISTANCE, 1.0 / f.sqrt(squared), 0.0)
        return Pull(acceleration=(around * p(self.strength) - outward * p(self.pull)) * to_unit)


@described
class Wander(Force):
    """Jostles each particle by itself: a random walk of its velocity."""

    strength: NumberOrVector = "meter"
    """The standard deviation of the velocity after a second, along every axis or along each."""

    def act(self, p: Scope) -> Pull:
        kicks = Vec([p.gaussian(f"{self.stream}.{axis}", True) for axis in range(p.dimensions)])
        return Pull(acceleration=kicks * (p(self.strength) / f.sqrt(p.dt)))


class _FileOrGrid(FieldType[Path | np.ndarray]):
    """A vector field: the name of its file, or its array."""

    wording = "the name of a file, or an array"
    _file, _grid = FileName(), NumberArray(np.float32, 3, 4, wording="a grid of vectors")

    def read(self, raw: object) -> Path | np.ndarray:
        return checked_field(self._grid.read(raw)) if is_list(raw) else self._file.read(raw)

    def write(self, value: Path | np.ndarray) -> object:
        return self._file.write(value) if isinstance(value, Path) else self._grid.write(value)

    def schema(self) -> Schema:
        return {"type": ["string", "array"], "x-kind": "file"}


@described
class Field(Force):
    """Reads the acceleration from a grid of vectors, blending the nearest. Outside, it is zero."""

    file: Annotated[
        Converted[Path | np.ndarray, FilePath | np.ndarray | Sequence[object]], _FileOrGrid()
    ]
    """A `.npy` or `.fga` file, or an array: (nx, ny, nz, 3), or (nx, ny, 2) on a canvas."""
    bounds: OptionalBounds = default(None)
    """Where the first and the last grid points lie. By default, the box that a `.fga` file
    states, or else from -1 to 1 meter."""
    strength: Number = 1.0
    """Multiplies the vectors."""

    def tables(self) -> dict[str, np.ndarray]:
        return {self.stream: self._grid().vectors.reshape(-1)}

    def act(self, p: Scope) -> Pull:
        *counts, dimensions = self._grid().vectors.shape
        if dimensions != p.dimensions:
            raise EffectError(
                f"holds {dimensions}D vectors, but the effect is {p.dimensions}D.",
                f"{self.path}.file",
            )
        bounds, strength, neighbours = self._bounds(dimensions), p(self.strength), []
        for axis, count in enumerate(counts):
            low, high = [literal(end[axis]) for end in bounds] if bounds else (-p.meter, p.meter)
            coordinate = p.position[axis]
            strength = f.where((coordinate >= low) & (coordinate <= high), strength, 0.0)
            stride = dimensions * math.prod(counts[axis + 1 :])
            neighbours.append(_grid_neighbours((coordinate - low) / (high - low), count, stride))
        total: Vec | float = 0.0
        for corner in product(*neighbours):
            offsets, weights = zip(*corner, strict=True)
            first = sum(offsets[1:], offsets[0])
            vector = Vec([lookup(self.stream, first + axis) for axis in range(dimensions)])
            total = vector * math.prod(weights[1:], start=weights[0]) + total
        return Pull(acceleration=as_vec(total) * strength)

    def _bounds(self, dimensions: int) -> Sequence[Sequence[float]] | None:
        if self.bounds is None:
            return self._grid().bounds
        if len(self.bounds[0]) != dimensions:
            raise EffectError(f"needs corners of {dimensions} numbers.", f"{self.path}.bounds")
        return self.bounds

    def _grid(self) -> VectorGrid:
        with blame(f"{self.path}.file"):
            return read_field(self.file) if isinstance(self.file, Path) else VectorGrid(self.file)


def _grid_neighbours(share: Node, count: int, stride: int) -> list[tuple[Node, Node]]:
    """Along one axis, the offsets and weights of the grid points on either side."""
    coordinate = f.clamp(share, 0.0, 1.0) * float(count - 1)
    below = f.floor(coordinate)
    above = f.min(below + 1.0, float(count - 1))
    weight = coordinate - below
    return [(below.as_uint() * stride, 1.0 - weight), (above.as_uint() * stride, weight)]


@described
class Limit(Force):
    """Caps the speed, and the sum of the other forces' accelerations, in every direction."""

    speed: Amount | None = None
    """The greatest speed."""
    acceleration: Amount | None = None
    """The greatest acceleration."""

    def act(self, p: Scope) -> Pull:
        speed, acceleration = (
            None if cap is None else p(cap) for cap in (self.speed, self.acceleration)
        )
        return Pull(top_speed=speed, top_acceleration=acceleration)
