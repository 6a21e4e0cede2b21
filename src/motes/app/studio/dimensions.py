"""Turns a 3D effect into a 2D one and back, at 100 pixels to the meter."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from motes.app.studio.edits import editable_data, with_value
from motes.app.studio.sites import Site, sites_in
from motes.base.errors import EffectError
from motes.formula.parser import names_in
from motes.formula.scope import Kind
from motes.model.description import fields_of
from motes.model.emitter import Emitter
from motes.model.field_types import is_number
from motes.model.fields import ValueType
from motes.model.interactions import Gas
from motes.model.looks import Model, Sprite
from motes.model.shapes import Box, Line, Mesh, Shape

_CANVAS = [960, 540]
_PIXELS_PER_METER = 100
_LENGTHS = {"size", "radius", "height", "thickness", "depth", "spacing", "sight", "pull"}
_LENGTHS |= {"acceleration", "offset", "velocity", "drift", "wind", "points", "bounds", "position"}
_SPATIAL = {"position", "velocity", "speed", "pointer", "parent", "normal", "hit_normal"}
_ONLY_IN_3D = {(Mesh, "animation"), (Sprite, "normal")}


class Conversion(NamedTuple):
    """A converted text, and the fields that only their author can convert."""

    text: str
    unconverted: list[str]


def in_other_dimensions(text: str) -> Conversion:
    data = editable_data(text)
    keys = {key.lower(): key for key in data}
    canvas = data.get(keys.get("canvas", ""))
    space = _Space(canvas if _are_numbers(canvas) else _CANVAS, to_canvas=canvas is None)
    if space.to_canvas:
        text = with_value(text, (keys.get("camera", "camera"),), None)
    text = with_value(text, (keys.get("canvas", "canvas"),), _CANVAS if space.to_canvas else None)
    unconverted = []
    for site in [*sites_in(editable_data(text))]:
        try:
            if (value := space.converted(site)) != site.value:  # Each edit parses the text again.
                text = with_value(text, site.address, value)
        except _NotConvertible:
            unconverted.append(".".join(map(str, site.address)))
    return Conversion(_with_places(text, space) if space.to_canvas else text, unconverted)


def _with_places(text: str, space: "_Space") -> str:
    """A canvas has its origin in a corner, so whatever stood at the origin is given a place."""
    data = editable_data(text)
    fed = [site.value for site in sites_in(data) if site.name == "emit"]
    for section, things in data.items():
        if section.lower() in ("emitters", "objects") and isinstance(things, dict):
            for name, thing in things.items():
                given = {key.lower() for key in thing} if isinstance(thing, dict) else {"position"}
                if name not in fed and not given & {"position", "object"}:
                    text = with_value(text, (section, name, "position"), space.origin)
    return text


class _NotConvertible(Exception):
    """The signal that a formula depends on the number of dimensions, or on the unit of length."""


class _Space:
    """The mapping between meters and a canvas, on which the origin is a meter above the bottom."""

    def __init__(self, canvas: object, to_canvas: bool) -> None:
        assert isinstance(canvas, list)
        self.to_canvas = to_canvas
        self.origin = [_tidy(canvas[0] / 2), canvas[-1] - _PIXELS_PER_METER]
        self._factor = _PIXELS_PER_METER if to_canvas else 1 / _PIXELS_PER_METER

    def converted(self, site: Site) -> object:
        if _needs_author(site) or _has_empty_vector(site):
            raise _NotConvertible
        kind = site.type.kind if isinstance(site.type, ValueType) else None
        if site.owner is Gas and site.name == "spacing":
            return None  # A grid that suits one space is far too fine or too coarse for the other.
        if site.owner is Line and site.name == "points" and isinstance(site.value, list):
            return [self._vector(point, self._factor) for point in site.value]
        if site.name == "bounds" and isinstance(site.value, list):
            return self._bounds(site)
        if kind is Kind.ANGLES:
            return _mapped(site.value, self._angles)
        if site.name == "scale" and kind:
            return _mapped(site.value, self._sides)
        factor = self._factor if _is_length(site) else 1
        if kind in (Kind.VECTOR, Kind.NUMBER_OR_VECTOR) and site.value not in site.type.words:
            origin = self.origin if site.name == "position" else None
            return _mapped(site.value, lambda value: self._vector(value, factor, origin))
        if factor == 1:
            return site.value
        scaled = _mapped(site.value, lambda value: self._scaled(value, factor))
        return self._sides(scaled) if site.owner is Box else scaled

    def _vector(self, value: object, factor: float, origin: list[float] | None = None) -> object:
        x, y = origin or (0, 0)
        if not isinstance(value, list):
            if isinstance(value, str) and (origin or "up" not in _names(value)):
                raise _NotConvertible
            return self._scaled(value, factor)
        if self.to_canvas:
            return [self._part(value[0], factor, x), self._part(value[1 % len(value)], -factor, y)]
        across, down = value[0], value[1 % len(value)]
        return [self._part(across, factor, -x * factor), self._part(down, -factor, y * factor), 0]

    def _part(self, value: object, factor: float, shift: float) -> object:
        if is_number(value):
            return _tidy(value * factor + shift)
        scaled = self._scaled(value, abs(factor))
        if not isinstance(scaled, str):
            raise _NotConvertible
        signed = f"-({scaled})" if factor < 0 else scaled
        meters = shift / _PIXELS_PER_METER if self.to_canvas else shift
        return f"{meters:g} * meter + {signed}" if shift else signed

    def _scaled(self, value: object, factor: float) -> object:
        if isinstance(value, list):
            return [self._scaled(part, factor) for part in value]
        if not isinstance(value, str):
            return _tidy(value * factor) if is_number(value) else value
        if ";" in value or "\n" in value:  # It could not be put in brackets.
            raise _NotConvertible
        if factor == 1 or "meter" in _names(value):
            return value
        return f"({value}) * meter" if self.to_canvas else f"({value}) / {_PIXELS_PER_METER}"

    def _bounds(self, site: Site) -> object:
        if not (isinstance(site.value, list) and all(map(_are_numbers, site.value))):
            raise _NotConvertible
        origin = None if issubclass(site.owner, Shape) else self.origin
        corners = [self._vector(corner, self._factor, origin) for corner in site.value]
        low, high = ([end(axis) for axis in zip(*corners, strict=True)] for end in (min, max))
        half = (high[0] - low[0]) / 2
        return [low, high] if self.to_canvas else [[*low[:2], -half], [*high[:2], half]]

    def _angles(self, value: object) -> object:
        """Only the turn in the picture's plane carries over, and a canvas counts it clockwise."""
        if isinstance(value, list):
            return self._part(value[-1], -1, 0)
        if self.to_canvas and isinstance(value, str):
            raise _NotConvertible
        return value if self.to_canvas else [0, 0, self._part(value, -1, 0)]

    def _sides(self, value: object) -> object:
        if not isinstance(value, list):
            return value
        return value[:2] if self.to_canvas else [*value[:2], value[0]]


def _needs_author(site: Site) -> bool:
    """Whether only the author can convert a field, as when its formula uses a vector."""
    formulas = [text for _, text in site.formulas()]
    is_spatial = any(_names(text) & _SPATIAL or "vec(" in text for text in formulas)
    is_vector = isinstance(site.value, list) and site.name in ("set", "attributes")
    return is_spatial or is_vector or (site.owner, site.name) in _ONLY_IN_3D


def _has_empty_vector(site: Site) -> bool:
    """Whether a half-typed value holds `[]` where numbers belong."""

    def has_empty(value: object) -> bool:
        if isinstance(value, dict):
            return any(map(has_empty, value.values()))
        return isinstance(value, list) and (not value or any(map(has_empty, value)))

    return (isinstance(site.type, ValueType) or _is_length(site)) and has_empty(site.value)


def _is_length(site: Site) -> bool:
    default = str(fields_of(site.owner)[site.name].default)
    if site.owner is Model or "/ meter" in default or "**" in default:
        return False
    is_speed = site.name == "speed" and (site.owner is Emitter or default == "None")
    return is_speed or site.name in _LENGTHS or "meter" in default


def _mapped(value: object, change: Callable[[object], object]) -> object:
    """Changes each outcome of a range, a choice or a curve, or else the value itself."""
    if not isinstance(value, dict):
        return change(value)
    changed = dict(value)
    for key, part in value.items():
        if key.lower() in ("min", "max"):
            changed[key] = _mapped(part, change)
        elif key.lower() in ("curve", "choice") and isinstance(part, list):
            changed[key] = [_mapped(each, change) for each in part]
    return changed


def _names(formula: str) -> frozenset[str]:
    with suppress(EffectError):
        return names_in(formula.strip())
    raise _NotConvertible


def _are_numbers(value: object) -> bool:
    return isinstance(value, list) and len(value) > 1 and all(map(is_number, value))


def _tidy(number: float) -> float:
    rounded = float(f"{number:.6g}")
    return int(rounded) if rounded.is_integer() else rounded
