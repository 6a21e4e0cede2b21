"""Rules for the source as a whole, which no linter holds."""

import ast
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

import motes

SOURCES = {file: file.read_text("utf-8") for file in Path(motes.__file__).parent.rglob("*.py")}
CLASSES = [
    node
    for text in SOURCES.values()
    for node in ast.walk(ast.parse(text))
    if isinstance(node, ast.ClassDef)
]


def test_no_class_name_is_defined_twice():
    counts = Counter(node.name for node in CLASSES)
    assert [name for name, count in counts.items() if count > 1] == []


def test_every_class_says_what_it_is():
    assert [node.name for node in CLASSES if not ast.get_docstring(node)] == []


def test_no_import_circle_has_more_than_three_files():
    grimp = pytest.importorskip("grimp")
    graph = grimp.build_graph("motes", cache_dir=None)  # It sees lazy and type-only imports too.
    modules = np.array(sorted(graph.modules))
    imports = [np.isin(modules, [*graph.find_modules_directly_imported_by(x)]) for x in modules]
    _, circles = connected_components(np.array(imports), connection="strong")
    largest = modules[circles == np.bincount(circles).argmax()]
    assert len(largest) <= 3, largest


def test_few_annotations_are_any():
    assert sum(len(re.findall(r"\bAny\b", text)) for text in SOURCES.values()) < 400
