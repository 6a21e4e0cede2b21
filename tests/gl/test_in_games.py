"""`motes.gl.draw` in the contexts of real game libraries, in windows on a virtual display."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT
from support.display import needs_x
from support.opengl import needs_opengl

pytestmark = [needs_opengl, needs_x]


def play(display, *arguments):
    environment = os.environ | {"DISPLAY": display, "SDL_VIDEODRIVER": "x11"}
    command = [sys.executable, Path(__file__).with_name("games.py"), *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout.splitlines()[-1:]) == (0, ["played"]), done.stderr[-900:]


@pytest.mark.parametrize("library", ["arcade", "pyglet", "moderngl", "pygame"])
def test_a_game(library, display):
    play(display, library)


@pytest.mark.parametrize("example", ["arcade_sparks", "moderngl_pillar"])
def test_an_example(example, display):
    play(display, example, ROOT / "examples" / f"{example}.py")
