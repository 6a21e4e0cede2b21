"""Prints the results as a Markdown table. Each module runs in a process of its own."""

import ast
import os
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.timing import Result

HEADER = "| Workload | motes | Peer | Its cost | Peer ÷ motes |\n" + "|---" * 5 + "|"


def modules() -> list[str]:
    """Those that have a `run` function."""
    return [
        path.stem
        for path in sorted(Path(__file__).parent.glob("[!_]*.py"))
        for node in ast.parse(path.read_text("utf-8")).body
        if isinstance(node, ast.FunctionDef) and node.name == "run"
    ]


def row(result: Result) -> str:
    ratio = result.peer / result.ours
    ours, peer = (
        f"{cost:.{3 if cost < 1000 else 6}g} {result.unit}" for cost in (result.ours, result.peer)
    )
    return f"| {result.workload} | {ours} | {result.peer_name} | {peer} | {ratio:.2f} |"


def main(names: list[str]) -> int:
    if names[:1] == ["--here"]:
        for result in import_module(f"benchmarks.{names[1]}").run():
            print(row(result), flush=True)
        return 0
    if unknown := set(names) - set(modules()):
        sys.exit(f"No benchmark is named {', '.join(unknown)}. There are: {', '.join(modules())}.")
    print(HEADER, flush=True)
    command = [sys.executable, "-m", "benchmarks", "--here"]
    with tempfile.TemporaryDirectory() as bytecode:
        # New processes find their modules compiled, as those of an installed package are.
        env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": bytecode}
        return max(abs(subprocess.call([*command, name], env=env)) for name in names or modules())


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
