"""Colours: their spellings, the functions that make them, and the sRGB curve."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import overload

from motes.base.srgb import TOE, TOE_SLOPE
from motes.formula.elementary import off_whole, power
from motes.formula.graph import Node, Scalar, as_node, maximum, minimum, select, unary
from motes.formula.vectors import Color, V, Value, each

_CSS_TABLE = """
aliceblue=f0f8ff antiquewhite=faebd7 aqua=00ffff aquamarine=7fffd4 azure=f0ffff beige=f5f5dc
bisque=ffe4c4 black=000000 blanchedalmond=ffebcd blue=0000ff blueviolet=8a2be2 brown=a52a2a
burlywood=deb887 cadetblue=5f9ea0 chartreuse=7fff00 chocolate=d2691e coral=ff7f50
cornflowerblue=6495ed cornsilk=fff8dc crimson=dc143c cyan=00ffff darkblue=00008b darkcyan=008b8b
darkgoldenrod=b8860b darkgray=a9a9a9 darkgrey=a9a9a9 darkgreen=006400 darkkhaki=bdb76b
darkmagenta=8b008b darkolivegreen=556b2f darkorange=ff8c00 darkorchid=9932cc darkred=8b0000
darksalmon=e9967a darkseagreen=8fbc8f darkslateblue=483d8b darkslategray=2f4f4f darkslategrey=2f4f4f
darkturquoise=00ced1 darkviolet=9400d3 deeppink=ff1493 deepskyblue=00bfff dimgray=696969
dimgrey=696969 dodgerblue=1e90ff firebrick=b22222 floralwhite=fffaf0 forestgreen=228b22
fuchsia=ff00ff gainsboro=dcdcdc ghostwhite=f8f8ff gold=ffd700 goldenrod=daa520 gray=808080
grey=808080 green=008000 greenyellow=adff2f honeydew=f0fff0 hotpink=ff69b4 indianred=cd5c5c
indigo=4b0082 ivory=fffff0 khaki=f0e68c lavender=e6e6fa lavenderblush=fff0f5 lawngreen=7cfc00
lemonchiffon=fffacd lightblue=add8e6 lightcoral=f08080 lightcyan=e0ffff lightgoldenrodyellow=fafad2
lightgreen=90ee90 lightgray=d3d3d3 lightgrey=d3d3d3 lightpink=ffb6c1 lightsalmon=ffa07a
lightseagreen=20b2aa lightskyblue=87cefa lightslategray=778899 lightslategrey=778899
lightsteelblue=b0c4de lightyellow=ffffe0 lime=00ff00 limegreen=32cd32 linen=faf0e6 magenta=ff00ff
maroon=800000 mediumaquamarine=66cdaa mediumblue=0000cd mediumorchid=ba55d3 mediumpurple=9370db
mediumseagreen=3cb371 mediumslateblue=7b68ee mediumspringgreen=00fa9a mediumturquoise=48d1cc
mediumvioletred=c71585 midnightblue=191970 mintcream=f5fffa mistyrose=ffe4e1 moccasin=ffe4b5
navajowhite=ffdead navy=000080 oldlace=fdf5e6 olive=808000 olivedrab=6b8e23 orange=ffa500
orangered=ff4500 orchid=da70d6 palegoldenrod=eee8aa palegreen=98fb98 paleturquoise=afeeee
palevioletred=db7093 papayawhip=ffefd5 peachpuff=ffdab9 peru=cd853f pink=ffc0cb plum=dda0dd
powderblue=b0e0e6 purple=800080 rebeccapurple=663399 red=ff0000 rosybrown=bc8f8f royalblue=4169e1
saddlebrown=8b4513 salmon=fa8072 sandybrown=f4a460 seagreen=2e8b57 seashell=fff5ee sienna=a0522d
silver=c0c0c0 skyblue=87ceeb slateblue=6a5acd slategray=708090 slategrey=708090 snow=fffafa
springgreen=00ff7f steelblue=4682b4 tan=d2b48c teal=008080 thistle=d8bfd8 tomato=ff6347
turquoise=40e0d0 violet=ee82ee wheat=f5deb3 white=ffffff whitesmoke=f5f5f5 yellow=ffff00
yellowgreen=9acd32
transparent=00000000
"""
CSS_COLORS = {name: f"#{code}" for name, code in re.findall(r"(\w+)=(\w+)", _CSS_TABLE)}

_BLACKBODY = {
    800: (1.0, 0.0, 0.0),
    1000: (1.0, 0.185, 0.0),
    1400: (1.0, 0.382, 0.0),
    1900: (1.0, 0.53, 0.0),
    2100: (1.0, 0.575, 0.139),
    2600: (1.0, 0.667, 0.319),
    3500: (1.0, 0.784, 0.547),
    5000: (1.0, 0.904, 0.815),
    6500: (1.0, 0.975, 1.0),
    9000: (0.84, 0.876, 1.0),
    15000: (0.71, 0.787, 1.0),
    40000: (0.622, 0.722, 1.0),
}
"""Planck's law as the CIE 1931 observer sees it, in sRGB, with the largest part scaled to 1."""


def parse_color(text: str) -> tuple[float, ...] | None:
    """Red, green, blue and alpha of a CSS name or hex code, or None if it is neither."""
    code = text.strip().lower()
    code = CSS_COLORS.get(code, code)
    if not re.fullmatch(r"#([0-9a-f]{3}|[0-9a-f]{6}|[0-9a-f]{8})", code):
        return None
    digits = "".join(2 * digit for digit in code[1:]) if len(code) == 4 else code[1:]
    return tuple(byte / 255 for byte in bytes.fromhex(digits.ljust(8, "f")))


def rgb(red: Scalar, green: Scalar, blue: Scalar, alpha: Scalar = 1.0) -> Color:
    return Color((red, green, blue), alpha)


def hsv(hue: Scalar, saturation: Scalar = 1.0, value: Scalar = 1.0) -> Color:
    """The hue runs from red at 0 through green and blue to red at 1, and round again."""

    def part(peak: float) -> Node:
        away = abs(off_whole(as_node(hue) - peak))
        return as_node(value) * (1 - as_node(saturation) * minimum(maximum(away * 6 - 1, 0.0), 1.0))

    return Color(part(n / 3) for n in range(3))


def blackbody(kelvin: Scalar) -> Color:
    """The colour, without the brightness, of something that glows at that temperature."""
    color = Color(_BLACKBODY[800])
    for (cool, start), (hot, end) in pairwise(_BLACKBODY.items()):
        above = minimum(maximum(kelvin, cool), hot).wrapped() - cool
        slopes = [(b - a) / (hot - cool) for a, b in zip(start, end, strict=True)]
        color = color + Color(slopes) * above
    return color


@overload
def to_linear(srgb: Scalar) -> Node: ...
@overload
def to_linear(srgb: V) -> V: ...
def to_linear(srgb: Scalar | Value) -> Value:
    """Decodes sRGB to linear light."""
    return each(_to_linear, srgb)


def _to_linear(x: Node) -> Node:
    y = (x + 0.055) * (1 / 1.055)
    if x.varying:
        # Two roots give y ** 0.4 to 0.015 %, at a fraction of the cost.
        root = unary("sqrt", y)
        fourth = unary("sqrt", root)
        rest = (
            0.63884874 * (root - 1) + 0.43646631 * (fourth - 1) - 0.02881315 * (minimum(y, 4) - 1)
        )
        curve = y * y * (1 + rest)
    else:
        curve = power(y, as_node(2.4))
    return select(x > TOE, curve, maximum(x, 0.0) * (1 / TOE_SLOPE))


def hex_of(parts: Sequence[float]) -> str:
    """The hex code of red, green, blue and alpha from 0 to 1. An opaque one has no alpha."""
    levels = bytes(round(255 * min(part, 1)) if part > 0 else 0 for part in parts)
    return "#" + levels[: 3 + (levels[-1] < 255)].hex()
