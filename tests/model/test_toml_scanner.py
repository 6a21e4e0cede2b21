import tomllib

import pytest

from motes.model import gallery
from motes.model.toml_scanner import TomlScanner

AWKWARD = '''\
# [not] = "a statement"
"a.b" . 'c]' = """
x = [ # still text
"""""  # a comment

  [[ list ]] # [
when = 1979-05-27 07:32:00.5
[[list]]
items = [
  1.5, # ]
  { "\\u00e9" = ['}'], deep.er = {} },
]
[[list.inner]]
[list.inner.last]
# the end
'''


def addresses(value, address=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*address, key)
            yield from addresses(item, (*address, key))


@pytest.mark.parametrize("name", [None, *gallery.names()])
def test_it_finds_what_tomllib_finds_and_loses_no_text(name):
    text = gallery.path_of(name).read_text("utf-8") if name else AWKWARD
    scanner = TomlScanner(text)
    assert set(scanner.lines) == set(addresses(tomllib.loads(text)))
    assert "".join(map(str, scanner.statements)) + scanner.tail == text


def test_statements_and_lines_of_awkward_text():
    scanner = TomlScanner(AWKWARD.rstrip())
    assert [(each.opening, each.key, each.address) for each in scanner.statements] == [
        ("", "\"a.b\" . 'c]'", ("a.b", "c]")),
        ("  [[ ", "list", ("list", 0)),
        ("", "when", ("list", 0, "when")),
        ("[[", "list", ("list", 1)),
        ("", "items", ("list", 1, "items")),
        ("[[", "list.inner", ("list", 1, "inner", 0)),
        ("[", "list.inner.last", ("list", 1, "inner", 0, "last")),
    ]
    assert [scanner.lines[each.address] for each in scanner.statements] == [2, 6, 7, 8, 9, 13, 14]
    assert scanner.lines["list", 1, "items", 1, "é", 0] == 11
    assert scanner.tail == "# the end\n"
