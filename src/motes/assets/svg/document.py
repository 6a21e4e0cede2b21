"""An SVG file's elements, each with the style that its attributes and the style sheets give it."""

import re
import zlib
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from motes.assets.svg.styles import cascade
from motes.base.errors import EffectError
from motes.base.files import read_bytes

MAX_FILE_BYTES = 32 << 20
MAX_ELEMENTS = 50_000
MAX_DEPTH = 100
_SVG, _XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"
_MAX_NAMED = 12


class SvgDocument:
    """A parsed file. SVG's own elements have bare tags, and those of editors keep a namespace."""

    def __init__(self, path: Path) -> None:
        self.left_out: dict[str, None] = {}
        """What is not drawn, as an ordered set."""
        self.lines: dict[Element, int] = {}
        self._depth = 1
        self.root = self._parsed(_contents(path))
        if self.root.tag != "svg":
            raise EffectError("is not SVG: its first element is not <svg>")
        self._ids = {x.attrib["id"]: x for x in reversed([*self.root.iter()]) if "id" in x.attrib}
        self.styles = cascade(self.root, self._depth, self.leave_out)

    def leave_out(self, what: str) -> None:
        self.left_out[what if len(self.left_out) < _MAX_NAMED else "more"] = None

    def target(self, reference: str) -> Element | None:
        """The element that "#id" or "url(#id)" names."""
        inside = re.match(r"\s*url\(([^)]*)\)", reference, re.IGNORECASE)
        name = (inside[1] if inside else reference).strip("\"' ")
        if not name.startswith("#"):
            self.leave_out(f'"{name[:60]}", which is outside the file')
        elif name[1:] not in self._ids:
            self.leave_out(f'"{name[:60]}", which is missing')
        return self._ids.get(name[1:]) if name.startswith("#") else None

    def _parsed(self, data: bytes) -> Element:
        parser, builder, depth = expat.ParserCreate(namespace_separator="}"), TreeBuilder(), [0]

        def start(tag: str, attributes: dict[str, str]) -> None:
            given = {name.removeprefix(_XLINK + "}"): x for name, x in attributes.items()}
            self.lines[builder.start(_bare(tag), given)] = parser.CurrentLineNumber
            depth[0] += 1
            self._depth = max(self._depth, depth[0])
            refuse_too_many(len(self.lines), depth[0])

        def end(tag: str) -> None:
            builder.end(_bare(tag))
            depth[0] -= 1

        def check_entity(name: str, _: bool, value: str | None, *others: object) -> None:
            # Illustrator declares short, plain ones.
            if value is None or "&" in value or len(value) * data.count(b"&") > MAX_FILE_BYTES:
                raise EffectError(
                    f'declares the XML entity "{name[:40]}", which could read another file or '
                    "fill the memory. Save it again as plain SVG.",
                    line=parser.CurrentLineNumber,
                )

        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, check_entity
        try:
            parser.Parse(data, True)
        except (expat.ExpatError, LookupError, ValueError) as error:
            if isinstance(error, EffectError):
                raise
            problem = f"is cut off, damaged or not SVG ({error})" if data else "is empty"
            raise EffectError(problem, line=parser.CurrentLineNumber) from None
        return builder.close()


def refuse_too_many(elements: int, depth: int) -> None:
    if elements > MAX_ELEMENTS or depth > MAX_DEPTH:
        raise EffectError(
            f"has more than the limit of {MAX_ELEMENTS:,} elements, nested {MAX_DEPTH} deep. "
            "Each copy that <use> makes counts."
        )


def _contents(path: Path) -> bytes:
    data = read_bytes(path, MAX_FILE_BYTES)
    if path.suffix.lower() != ".svgz":
        return data
    try:
        data = zlib.decompressobj(31).decompress(data, MAX_FILE_BYTES + 1)
    except zlib.error as error:
        raise EffectError(f"is cut off or damaged ({error})") from None
    if len(data) > MAX_FILE_BYTES:
        raise EffectError(f"unpacks to more than the limit of {MAX_FILE_BYTES >> 20} MB")
    return data


def _bare(tag: str) -> str:
    return "{" + tag if "}" in (tag := tag.removeprefix(_SVG + "}")) else tag
