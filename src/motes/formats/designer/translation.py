"""Translates the settings of a Particle Designer file into an effect."""

import math
from pathlib import Path
from typing import NamedTuple

from motes.formats.designer.settings import Settings
from motes.formats.designer.texture import DesignerTexture
from motes.model.effect import Effect
from motes.model.scene import Film

_Fields = dict[str, object]
"""Part of an effect, as its TOML would give it."""

_FRAME = 1 / 60
_FRAMES_TO_FILL = 4
_LONGEST_DURATION = 60.0
_CANVAS_SIDES = range(256, 1025, 64)

# OpenGL's blend factors.
_ZERO, _ONE, _SOURCE_COLOR, _SOURCE_ALPHA, _ONE_MINUS_SOURCE_ALPHA = 0, 1, 768, 770, 771
_DESTINATION_ALPHA, _DESTINATION_COLOR = 772, 774
_MULTIPLY = (_DESTINATION_COLOR, _ONE_MINUS_SOURCE_ALPHA)
_MULTIPLY_WITHOUT_ALPHA = ((_DESTINATION_COLOR, _ZERO), (_ZERO, _SOURCE_COLOR))

_TOWARD = "a = radians({}); vec(cos(a), sin(a))"
_OUTWARD = "a = radians({}); out = -vec(cos(a), sin(a)); "
_AROUND = "vec(-out.y, out.x) * radians(turning)"


class UniformRange(NamedTuple):
    """A uniform range, which the files give as a mean and a "variance" (half its width)."""

    low: float
    high: float

    @classmethod
    def around(cls, mean: float, variance: float) -> "UniformRange":
        return cls(_rounded(mean - abs(variance)), _rounded(mean + abs(variance)))

    @property
    def reach(self) -> float:
        return max(-self.low, self.high)

    @property
    def value(self) -> float | dict[str, float]:
        return self.low if self.low == self.high else {"min": self.low, "max": self.high}

    def __str__(self) -> str:
        return f"{self.low:g}" if self.low == self.high else f"random({self.low:g}, {self.high:g})"

    def clamped(self, maximum: float = math.inf) -> float | dict[str, float] | str:
        """Its value, held between 0 and `maximum`."""
        if self.low == self.high or self.high <= 0 or self.low >= maximum:
            return min(max(self.low, 0.0), maximum)
        if self.low >= 0 and self.high <= maximum:
            return self.value
        return f"max({self}, 0)" if maximum == math.inf else f"clamp({self}, 0, {maximum:g})"


def _rounded(number: float) -> float:
    """The files hold float32, so further digits are noise."""
    return float(f"{round(number, 9):.6g}") + 0.0


class Translation:
    """The translation of one file, with notes on what could not be matched."""

    def __init__(self, settings: Settings, y_up: bool | None = None) -> None:
        self.settings = settings
        self.unmatched: list[str] = []
        """What the effect does differently from the file's players, by the setting's name."""
        flipped = settings.get("yCoordFlipped", float(settings.is_cocos))
        if settings.is_cocos and flipped != 1:
            self.unmatched.append(f"yCoordFlipped: players disagree on {flipped:g}. y is down.")
        self._y = -1 if (flipped == 1 if y_up is None else y_up) else 1
        """What turns the file's y and its angles into the canvas's."""
        self._faces_launch = settings["rotationIsDir"] and not settings["emitterType"]

    def effect(self, texture: DesignerTexture, texture_file: Path) -> Effect:
        mode = self.settings["emitterType"]
        if mode not in (0, 1):
            raise self.settings.error("emitterType", f"must be 0 or 1, not {mode:g}.")
        births, stop = self._births()
        motion, reach = self._radial_motion() if mode else self._gravity_motion()
        size = max(self._range(f"{end}ParticleSize").high for end in ("start", "finish"))
        side = next((side for side in _CANVAS_SIDES if side >= 2 * reach + size), _CANVAS_SIDES[-1])
        look = {"type": "sprite", "texture": texture_file} | self._look(texture)
        emitter = births | motion | {"position": (side / 2, side / 2), "look": look}
        longest = self._range("particleLifespan").high
        duration = max(5.0, longest) if stop is None else stop + longest
        # On black, there would be nothing to darken.
        backdrop = {"background": "white"} if look["blend"] == "multiply" else {}
        return Effect(
            {"particles": emitter},
            canvas=(side, side),
            duration=min(math.ceil(duration * 10) / 10, _LONGEST_DURATION),
            film=Film(blending="srgb").replace(**backdrop),
        )

    def _range(self, name: str, variance: str = "", sign: int = 1) -> UniformRange:
        return UniformRange.around(
            sign * self.settings[name], self.settings[variance or f"{name}Variance"]
        )

    def _births(self) -> tuple[_Fields, float | None]:
        """The fields that time births, and when births stop, if they do.

        No setting holds the rate: players keep a pool of `maxParticles` about full.
        """
        maximum, life = int(self.settings["maxParticles"]), self._range("particleLifespan")
        if maximum < 1:
            raise self.settings.error("maxParticles", f"must be at least 1, but is {maximum}.")
        if life.high <= 0:
            raise self.settings.error("particleLifespan", "is 0, so no particle is ever seen.")
        seen = life.high / (life.high - life.low) if life.low < 0 else 1.0
        duration, mean = self.settings["duration"], self.settings["particleLifespan"]
        stop = math.inf if duration < 0 else max(duration, _FRAME)
        if mean > _FRAME:
            rate = maximum / mean * seen
        else:  # The pool is topped up in every frame, and those with no life die at once.
            filling = min(stop, _FRAMES_TO_FILL * _FRAME)
            rate = maximum * (1 - (1 - seen) ** math.ceil(filling / _FRAME - 1e-6)) / filling
        lifetime = UniformRange(max(life.low, 0.0), life.high).value
        births: _Fields = {"rate": _rounded(rate), "capacity": maximum, "lifetime": lifetime}
        if duration < 0:
            return births, None
        return births | {"stop": _rounded(stop)}, _rounded(stop)

    def _gravity_motion(self) -> tuple[_Fields, float]:
        """The fields, and about how far from the emitter particles get."""
        settings, speed = self.settings, self._range("speed")
        jitter = [abs(_rounded(settings[f"sourcePositionVariance{axis}"])) for axis in "xy"]
        gravity = [_rounded(settings["gravityx"]), _rounded(self._y * settings["gravityy"])]
        inward = self._range("radialAcceleration", "radialAccelVariance", -1)
        around = self._range("tangentialAcceleration", "tangentialAccelVariance", self._y)
        forces: list[_Fields] = (
            [{"type": "gravity", "acceleration": gravity}] if any(gravity) else []
        )
        if any(inward):
            constant = {"falloff": 0, "softening": 0, "strength": inward.value}
            forces.append({"type": "attract", "position": "center", **constant})
        if any(around):
            forces.append({"type": "vortex", "position": "center", "strength": around.value})
        fields: _Fields = self._launch() | {"speed": speed.value, "forces": forces}
        offset: object = (
            {"min": [0.0 - half for half in jitter], "max": jitter} if any(jitter) else 0
        )
        if any(inward) or any(around):
            centered: _Fields = {"center": "position"}
            if offset:
                centered, offset = {"jitter": offset, "center": "position - jitter"}, "jitter"
            fields["attributes"] = self._heading() | centered
        fields["offset"] = offset
        life = self._range("particleLifespan").high
        pull = math.hypot(*gravity) + max(-inward.low, 0) + around.reach
        return fields, max(jitter) + speed.reach * life + pull * life**2 / 2

    def _heading(self) -> _Fields:
        """The attribute that keeps the launch angle, for particles that face that way."""
        return {"heading": self._range("angle", sign=self._y).value} if self._faces_launch else {}

    def _launch(self) -> _Fields:
        angle, spread = self._range("angle", sign=self._y), abs(self.settings["angleVariance"])
        if self._faces_launch:
            return {"attributes": self._heading(), "direction": _TOWARD.format("heading")}
        if spread > 180 and spread % 180:  # Some directions are then covered once more than others.
            return {"direction": _TOWARD.format(angle)}
        middle = math.radians(self._y * self.settings["angle"])
        direction = [_rounded(math.cos(middle)), _rounded(math.sin(middle))]
        return {"direction": direction, "spread": min(_rounded(spread), 180)}

    def _radial_motion(self) -> tuple[_Fields, float]:
        """A rule puts each particle on its spiral. Its velocity carries it between steps."""
        first, last = self._orbit_range("maxRadius"), self._orbit_range("minRadius")
        keeps_radius = self.settings.is_cocos and self.settings["minRadius"] == -1
        now, at_birth = _OUTWARD.format("phase + turning * age"), _OUTWARD.format("phase")
        attributes = {
            "phase": self._range("angle", sign=self._y).value,
            "turning": self._orbit_range("rotatePerSecond", self._y).value,
            "first_radius": first.value,
            "last_radius": "first_radius" if keeps_radius else last.value,
            "center": f"{at_birth}position - out * first_radius",
        }
        radius = "mix(first_radius, last_radius, progress)"
        growth = "(last_radius - first_radius) / lifetime"
        on_spiral = {
            "position": f"{now}center + out * {radius}",
            "velocity": f"{now}{_AROUND} * {radius} + out * {growth}",
        }
        fields: _Fields = {
            "attributes": attributes,
            "offset": f"{at_birth}out * first_radius",
            "velocity": f"{at_birth}{_AROUND} * first_radius",
            "rules": [{"set": on_spiral}],
        }
        return fields, max(first.reach, last.reach)

    def _orbit_range(self, name: str, sign: int = 1) -> UniformRange:
        is_truncated = self.settings.is_cocos and self.settings.text("configName")
        mean = math.trunc(self.settings[name]) if is_truncated else self.settings[name]
        return UniformRange.around(sign * mean, self.settings[f"{name}Variance"])

    def _look(self, texture: DesignerTexture) -> _Fields:
        blend, is_weighted = self._blend(texture)
        if blend == "alpha" and not texture.has_alpha:
            self.unmatched.append("texture: has no alpha, so it is drawn as a glow, not a square.")
        return {
            "size": self._size(texture.aspect),
            "color": self._tint("Red", "Green", "Blue"),
            "opacity": self._tint("Alpha") if is_weighted else 1,
            "rotation": self._rotation(),
            "blend": blend,
        }

    def _rotation(self) -> object:
        first, last = self._range("rotationStart"), self._range("rotationEnd")
        if self._faces_launch:
            return f"heading + ({last} - {first}) * progress"
        return _over_life(first.value, last.value)

    def _size(self, aspect: float) -> object:
        ends = [self._range(f"{end}ParticleSize") for end in ("start", "finish")]
        if self.settings.is_cocos and self.settings["finishParticleSize"] == -1:
            del ends[1]
        if aspect == 1:
            return _over_life(*(end.clamped() for end in ends))
        keys = [f"max({end}, 0)" for end in ends]
        width = f"mix({keys[0]}, {keys[1]}, progress)" if len(keys) > 1 else keys[0]
        return f"{width} * vec(1, {1 if self.settings.is_cocos else _rounded(aspect):g})"

    def _tint(self, *channels: str) -> object:
        """cocos2d clamps both ends at birth. Starling blends them as they are, then clamps."""
        ends = [
            [self._range(f"{end}Color{part}", f"{end}ColorVariance{part}") for part in channels]
            for end in ("start", "finish")
        ]
        is_inside = all(span.low >= 0 and span.high <= 1 for end in ends for span in end)
        if is_inside or self.settings.is_cocos:
            keys = [[span.clamped(1) for span in end] for end in ends]
            return _over_life(*(key if len(key) > 1 else key[0] for key in keys))
        mixes = [
            a.clamped(1) if a == b and a.low == a.high else f"clamp(mix({a}, {b}, progress), 0, 1)"
            for a, b in zip(*ends, strict=True)
        ]
        return mixes if len(mixes) > 1 else mixes[0]

    def _blend(self, texture: DesignerTexture) -> tuple[str, bool]:
        """The nearest blend on an opaque canvas, and whether the tint's alpha counts."""
        codes = (int(self.settings[f"blendFunc{end}"]) for end in ("Source", "Destination"))
        source, destination = (_ONE if code == _DESTINATION_ALPHA else code for code in codes)
        if (source, destination) == _MULTIPLY:
            if self._tint("Alpha") != 1:
                note = "below 1, it brightens in the file's players. Here it fades the particle."
                self.unmatched.append(f"startColorAlpha, finishColorAlpha: {note}")
            return "multiply", True
        if (source, destination) in _MULTIPLY_WITHOUT_ALPHA:
            if texture.has_alpha:
                note = "its clear parts stay clear, though this blend function ignores alpha."
                self.unmatched.append(f"texture: {note}")
            return "multiply", False
        covers = destination in (_ONE_MINUS_SOURCE_ALPHA, _ZERO)
        blend = "alpha" if covers else "add"
        if source not in (_ONE, _SOURCE_ALPHA):
            self._note_blend("blendFuncSource", blend)
        if destination not in (_ONE, _ONE_MINUS_SOURCE_ALPHA):
            self._note_blend("blendFuncDestination", blend)
        return blend, (source, destination) != (_ONE, _ONE)

    def _note_blend(self, name: str, blend: str) -> None:
        code = self.settings[name]
        self.unmatched.append(f'{name}: {code:g} has no match. The nearest is blend = "{blend}".')


def _over_life(*keys: object) -> object:
    """Two equal ranges are still two draws, so only equal constants need no curve."""
    parts = keys[0] if isinstance(keys[0], list) else [keys[0]]
    is_constant = keys[0] == keys[-1] and all(isinstance(part, float | int) for part in parts)
    return keys[0] if is_constant or len(keys) == 1 else {"curve": list(keys)}
