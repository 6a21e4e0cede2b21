"""Finds a kernel function's syntax tree, and which of its variables need no memory."""

import ast
import inspect
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from types import FunctionType
from typing import NamedTuple

_YIELD = "(yield)"


class FunctionSource(NamedTuple):
    """A function as it was written."""

    tree: ast.FunctionDef
    file: str
    is_resumable: bool
    assigned_once: frozenset[str]
    """Names that are never given a second value."""
    registers: frozenset[str]
    """Of those, the ones that are read only after that, in the same block and before any yield."""


@cache
def source_of(function: FunctionType) -> FunctionSource:
    lines, _ = inspect.findsource(function)
    tree = _definitions("".join(lines))[function.__code__.co_firstlineno]
    parameters = [node.arg for node in ast.walk(tree.args) if isinstance(node, ast.arg)]
    uses: dict[ast.AST, Counter[str]] = {}
    stores = Counter(parameters)
    reads = sum((_count_uses(statement, uses, stores) for statement in tree.body), Counter[str]())
    once = {name for name, count in stores.items() if count == 1}
    registers = set()

    def consider(names: Sequence[str], following: Sequence[ast.stmt]) -> None:
        for name in once.intersection(names):
            left = reads[name]
            for statement in following:
                if not left or uses[statement][_YIELD]:
                    break
                left -= uses[statement][name]
            if not left:
                registers.add(name)

    def scan(body: Sequence[ast.stmt]) -> None:
        for n, statement in enumerate(body):
            match statement:
                case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
                    consider(_stored_names(target), body[n + 1 :])
                case ast.For(target=target):
                    consider(_stored_names(target), statement.body)
            if isinstance(statement, ast.For | ast.While | ast.If):
                scan(statement.body)
                scan(statement.orelse)

    consider(parameters, tree.body)
    scan(tree.body)
    file = Path(function.__code__.co_filename).name
    return FunctionSource(tree, file, bool(reads[_YIELD]), frozenset(once), frozenset(registers))


@lru_cache(maxsize=32)
def _definitions(text: str) -> dict[int, ast.FunctionDef]:
    """The functions and methods of a file, by their first line."""
    found, waiting = {}, list(ast.parse(text).body)
    for node in waiting:
        if isinstance(node, ast.FunctionDef):
            found[min([node.lineno, *(mark.lineno for mark in node.decorator_list)])] = node
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            waiting += node.body
    return found


def _count_uses(
    statement: ast.AST, uses: dict[ast.AST, Counter[str]], stores: Counter[str]
) -> Counter[str]:
    """Notes how often each statement reads each name, and counts the assignments to names."""
    reads = uses[statement] = Counter()
    waiting = list(ast.iter_child_nodes(statement))
    for node in waiting:
        if isinstance(node, ast.Name):
            (stores if isinstance(node.ctx, ast.Store) else reads)[node.id] += 1
        elif isinstance(node, ast.stmt):
            reads.update(_count_uses(node, uses, stores))
        else:
            reads[_YIELD] += isinstance(node, ast.Yield | ast.YieldFrom)
            waiting += ast.iter_child_nodes(node)
    return reads


def _stored_names(target: ast.expr) -> list[str]:
    names = (node for node in ast.walk(target) if isinstance(node, ast.Name))
    return [node.id for node in names if isinstance(node.ctx, ast.Store)]
