"""Tells PyInstaller what a game needs of motes, and what it can do without."""

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

_NOT_FOR_GAMES = ("motes.__main__", "motes._pyinstaller", "motes.app.cli", "motes.app.studio")

# Public names and solvers are imported by name, which PyInstaller cannot follow.
hiddenimports = collect_submodules("motes", lambda name: not name.startswith(_NOT_FOR_GAMES))

# Besides the presets and the gallery, this ships every .py file: kernel functions are compiled
# from their source, and the code cache's key is a digest of it.
datas = collect_data_files(
    "motes", include_py_files=True, excludes=["app/studio/web", "formats/web/player"]
)

# This only hides motes' own imports. A game that imports one of these itself still gets it.
excludedimports = [
    *("av", "OpenEXR", "pxr"),  # Video and film formats
    *("starlette", "uvicorn", "websockets", "tomlkit"),  # The studio
    *("dask", "distributed"),
    "moderngl",  # `motes.gl` draws in the game's own context without it.
    *("rich", "typer"),  # The command line
]
