"""A plain PyInstaller build of a game does what its script does."""

import os
import subprocess
import sys

import pytest

pytest.importorskip("PyInstaller")

GAME = """
import sys
import zlib

import pygame

import motes as m
import motes.pygame

screen = pygame.display.set_mode((64, 64))
here = {"position": (32, 20), "burst": 40}
drops = {"shape": m.Rect((20, 20)), "collide": [m.Bounce()], **here}
emitters = {
    "sparks": m.Emitter(speed=200, spread=180, collide=[m.Bounce()], **here),
    "water": m.Emitter(forces=[m.Gravity(), m.Liquid(spacing=4)], **drops),
    "title": m.Emitter(shape=m.Text("Hi", height=20), **here),
    "fire": m.preset("fire", position=(32, 40)),
}
objects = {"wall": m.Object(m.Circle(10), position=(32, 45), visible=False)}
sim = m.Simulation(m.Effect(emitters, objects=objects, canvas=(64, 64)))
for frame in range(20):
    sim.advance(1 / 60)
    motes.pygame.draw(sim, screen)
for name in emitters:
    print(name, len(sim[name].position), zlib.crc32(sim[name].position.tobytes()))
try:
    m.Simulation(m.load("title"))
except m.EffectError as error:
    assert sys.frozen and 'add "import av"' in str(error)
print("gallery", list(m.load("campfire").emitters))
print("drawn", zlib.crc32(pygame.image.tobytes(screen, "RGB")), any(screen.get_at((32, 35))[:3]))
"""
LEFT_OUT = {"av", "pxr", "OpenEXR", "dask", "distributed", "starlette", "uvicorn", "typer"}
LEFT_OUT |= {"IPython", "matplotlib", "pytest"}


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def test_a_frozen_game_plays_as_its_script_does_and_leaves_out_the_tools(tmp_path):
    from PyInstaller.archive.readers import ZlibArchiveReader

    (tmp_path / "game.py").write_text(GAME)
    output_of(sys.executable, "-m", "PyInstaller", "game.py", cwd=tmp_path)
    expected = output_of(sys.executable, "game.py", cwd=tmp_path)
    assert "water 40" in expected and expected.endswith("True\n")

    # With no cache, the build has to compile everything from what it ships.
    env = os.environ | {"MOTES_CACHE_DIR": "", "PYTHONPATH": ""}
    env |= {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert output_of(tmp_path / "dist" / "game" / "game", env=env) == expected

    modules = ZlibArchiveReader(str(tmp_path / "build" / "game" / "PYZ-00.pyz")).toc
    names = {name.partition(".")[0] for name in modules}
    names |= {path.name for path in (tmp_path / "dist" / "game" / "_internal").iterdir()}
    assert {"motes", "llvmlite"} <= names
    assert not names & LEFT_OUT
