"""The hooks with which PyInstaller freezes a game. It finds them by an entry point.

A hook can hide only the imports of the package that it is named after. So beside motes' own there
is one for each part of a dependency that would bring in large optional libraries.
"""

from pathlib import Path


def hook_dirs() -> list[str]:
    return [str(Path(__file__).parent)]
