"""The CSS cascade: each SVG element's style, from its attributes and the style sheets."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from xml.etree.ElementTree import Element

import cssselect2
import tinycss2

from motes.base.errors import EffectError

Style = dict[str, str]

MAX_CHARACTERS = 4 << 20
MAX_COMPARISONS = 5_000_000
"""Of an element with a part of a selector. Selectors backtrack, so a short one can need many."""
_UP_THE_TREE = re.compile(r"[^\s>+~,]\s+(?=[^\s>+~,])")
_ALONG_SIBLINGS = re.compile(r"~(?!=)|:has|:nth-|-of-type", re.IGNORECASE)


def cascade(root: Element, depth: int, leave_out: Callable[[str], None]) -> dict[Element, Style]:
    """`depth` is that of the tree, and `leave_out` is told of each rule that is not applied."""
    sheets = [sheet.text or "" for sheet in root.iter("style")]
    if sum(map(len, {*sheets, *(x.get("style", "") for x in root.iter())})) > MAX_CHARACTERS:
        raise EffectError(f"has more than the limit of {MAX_CHARACTERS >> 20} MB of styles")
    matcher, styles = _LimitedMatcher(len([*root.iter()]), depth), {}
    for rule in (x for sheet in sheets for x in tinycss2.parse_stylesheet(sheet, True, True)):
        if rule.type == "qualified-rule":
            try:
                matcher.add_rule(rule.prelude, _declarations(rule.content))
            except (cssselect2.SelectorError, RecursionError):
                leave_out(f'the style of "{tinycss2.serialize(rule.prelude).strip()[:40]}"')
        elif rule.type == "at-rule" and rule.lower_at_keyword != "font-face":
            leave_out(f"the style rule @{rule.lower_at_keyword[:40]}")
    inline = cache(_declarations)  # Editors write the same long style on many elements.
    for wrapper in cssselect2.ElementWrapper.from_xml_root(root).iter_subtree():
        element = wrapper.etree_element
        declared = [each for *_, payload in matcher.match(wrapper) for each in payload]
        declared += inline(element.get("style", ""))
        style = styles[element] = {name: x.strip() for name, x in element.attrib.items()}
        for _, name, value in sorted(declared, key=lambda each: each[0]):
            # Figma writes a wide-gamut colour after the same one in sRGB.
            if not (value.startswith("color(") and name in style):
                style[name] = value
    return styles


class _LimitedMatcher(cssselect2.Matcher):
    """A matcher that counts the most work that each test may be, and refuses too much."""

    def __init__(self, elements: int, depth: int) -> None:
        super().__init__()
        self._elements, self._depth, self._comparisons = elements, depth, 0

    def add_rule(self, selectors: list[object], declarations: list[tuple[bool, str, str]]) -> None:
        cost = len(declarations) + max(
            self._depth ** len(_UP_THE_TREE.findall(text)[:30])
            * self._elements ** len(_ALONG_SIBLINGS.findall(text)[:30])
            for text in tinycss2.serialize(selectors).split(",")
        )
        for selector in cssselect2.compile_selector_list(selectors):
            selector.test = self._counted(selector.test, cost)
            self.add_selector(selector, declarations)

    def _counted(self, test: Callable[[object], bool], cost: int) -> Callable[[object], bool]:
        def counted(element: object) -> bool:
            self._comparisons += cost
            if self._comparisons > MAX_COMPARISONS:
                raise EffectError(
                    f"its style sheets need more than the limit of {MAX_COMPARISONS:,} "
                    "comparisons. Save it with its styles as attributes."
                )
            return test(element)

        return counted


def _declarations(source: str | Iterable[object]) -> list[tuple[bool, str, str]]:
    """Whether each is important, its name and its value."""
    return [
        (each.important, each.lower_name, tinycss2.serialize(each.value).strip())
        for each in tinycss2.parse_blocks_contents(source, True, True)
        if each.type == "declaration"
    ]
