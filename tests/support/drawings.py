"""Small SVG files that between them use all that motes reads."""

_XLINK = 'xmlns:xlink="http://www.w3.org/1999/xlink"'
_STAR = "M50 5 79 95 2 38 98 38 21 95z"
_STOPS = '<stop stop-color="red"/><stop offset=".4" stop-color="#0f0"/><stop offset="1" stop-color="#00f" stop-opacity=".5"/>'  # noqa: E501


def svg(body, page='width="100" height="100"'):
    return f'<svg xmlns="http://www.w3.org/2000/svg" {_XLINK} {page}>{body}</svg>'


def painted(gradient):
    return svg(f'<defs>{gradient}</defs><rect x="5" y="15" width="90" height="60" fill="url(#g)"/>')


DRAWINGS = {
    "nonzero": svg(f'<path d="{_STAR}"/>'),
    "even-odd": svg(f'<g fill-rule="evenodd"><path d="{_STAR}" fill="teal"/></g>'),
    "curves": svg('<path d="M10 80C40 10 65 10 95 80s-9 9-20 9q-9-30-20 0a15 9 20 1 0-30 0z"/>'),
    "shapes": svg(
        '<rect width="40" height="30" rx="12" fill="red"/><circle cx="70%" cy="20" r="15"/>'
        '<ellipse cx="25" cy="70" rx="20" ry="9" fill="hsl(200 80% 40%)"/>'
        '<polygon points="55,55 95,60 70,95" fill="rgb(9,200,9)" opacity=".5"/>'
    ),
    "strokes": svg(
        '<g fill="none" stroke="navy" stroke-width="9"><polyline points="10,10 50,20 15,40"/>'
        '<path d="M60 15h25v25" stroke-linejoin="round" stroke-linecap="square"/>'
        '<line x1="10" y1="55" x2="90" y2="55" stroke-dasharray="14 6" stroke-dashoffset="3"/>'
        '<rect x="10" y="35" width="30" height="9" transform="scale(2)skewX(9)" fill="red" '
        'stroke-width="3" paint-order="stroke"/></g>'
    ),
    "units": svg(
        '<g transform="rotate(20 10 10)translate(2)"><rect width="1cm" height="18pt"/></g>',
        'width="40mm" height="1in" viewBox="-5 -5 50 50" preserveAspectRatio="xMaxYMin"',
    ),
    "use": svg(
        '<symbol id="s" viewBox="0 0 2 2"><circle cx="1" cy="1" r="1"/></symbol>'
        '<use xlink:href="#s" width="50" height="40" fill="red"/>'
        '<use href="#r" x="30" y="50" color="blue" transform="scale(1.2)"/>'
        '<defs><rect id="r" width="30" height="20" fill="currentColor"/></defs>'
    ),
    "css": svg(
        '<g class="a"><rect class="b c" width="40" height="40" fill="red"/>'
        '<rect id="x" class="b" x="50" width="40" height="40" style="fill:pink"/>'
        '<rect class="gone" y="50" width="40" height="40"/></g><style><![CDATA[/* late */'
        ".a>.b{fill:green}.c{fill:blue}#x{fill:orange!important}.gone{display:none}]]></style>"
    ),
    "linear": painted(f'<linearGradient id="g" x2="1" y2="1">{_STOPS}</linearGradient>'),
    "reflected": painted(
        f'<linearGradient id="g" x1=".3" x2=".7" spreadMethod="reflect">{_STOPS}</linearGradient>'
    ),
    "hard stop": painted(
        '<linearGradient id="g"><stop offset=".5" stop-color="red"/>'
        '<stop offset=".5" stop-color="blue"/></linearGradient>'
    ),
    "radial": painted(f'<radialGradient id="g" fx=".4">{_STOPS}</radialGradient>'),
    "inkscape": svg(
        '<sodipodi:namedview pagecolor="#fff"/><defs><linearGradient id="stops">'
        '<stop style="stop-color:#f00" offset="0"/><stop style="stop-color:#00f" offset="1"/>'
        '</linearGradient><linearGradient id="g" xlink:href="#stops" gradientUnits="userSpaceOnUse"'
        ' x1="0" x2="10" gradientTransform="matrix(2,0.5,0,1,1,0)"/></defs>'
        '<g transform="translate(-3,2)"><path style="fill:url(#g);stroke:none" d="m 5,0 h 40 v 20 '
        'h -40 z"/></g>',
        'width="30mm" height="30mm" viewBox="0 0 30 30" xmlns:sodipodi="urn:sodipodi"',
    ),
    "illustrator": '<?xml version="1.0"?><!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "svg11.dtd"'
    ' [<!ENTITY ns_ai "urn:ai"><!ENTITY st0 "fill:#c33;">]>'
    + svg(
        '<switch><foreignObject requiredExtensions="&ns_ai;" width="1" height="1"/><g>'
        '<rect style="&st0;" width="70" height="50"/></g></switch>',
        'x="0px" y="0px" viewBox="0 0 100 100" xml:space="preserve"',
    ),
    "figma": svg(
        '<g clip-path="url(#c)"><mask id="m" fill="white"><path d="M10 10H80V80H10Z"/></mask>'
        '<path d="M10 10H80V80H10Z" stroke="#09f" stroke-width="20" mask="url(#m)"/></g>'
        '<defs><clipPath id="c"><rect width="100" height="60" transform="translate(0 5)"/>'
        "</clipPath></defs>",
        'width="100" height="100" viewBox="0 0 100 100" fill="none"',
    ),
}
