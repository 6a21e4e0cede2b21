"""A real window on a virtual display, with a real mouse and keyboard."""

import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageGrab
from support.display import needs_x
from support.media import tone, write_sound
from support.opengl import needs_opengl
from support.waiting import eventually

import motes as m

MARKER = """\
canvas = [200, 100]
[film]
background = "blue"
[emitters.marker]
burst = 1
position = [20, 20]
lifetime = inf
rules = [{ when = "clicked", set = { position = "pointer" } }]
look = { type = "sprite", mask = "disc", size = 10, color = "red" }
"""


def play(source, *flags, **variables):
    hidden = ("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    command = [sys.executable, "-m", "motes", "play", source, *flags]
    return subprocess.Popen(command, env=environment | variables, stderr=subprocess.PIPE, text=True)


def sees(display, color, expected):
    """Waits until the middle of all that has this colour is at the expected pixel."""

    def middle():
        ys, xs = np.nonzero((np.asarray(ImageGrab.grab(xdisplay=display)) == color).all(axis=-1))
        return (xs.mean(), ys.mean()) if len(xs) else None

    eventually(middle, pytest.approx(expected, abs=2.5))


@needs_x
@pytest.mark.parametrize("flags", [(), pytest.param(["--gpu"], marks=needs_opengl)])
def test_the_window_takes_clicks_keys_resizes_and_saves(flags, display, tmp_path):
    def xdotool(words):
        run = {"env": {**os.environ, "DISPLAY": display}, "timeout": 60, "check": True}
        return subprocess.run(
            ["xdotool", *words.split()], capture_output=True, text=True, **run
        ).stdout

    file, red = tmp_path / "marker.toml", (255, 0, 0)
    file.write_text(MARKER)
    with play(file, *flags, DISPLAY=display, SDL_VIDEO_X11_WMCLASS="motes") as player:
        try:
            window = xdotool("search --sync --onlyvisible --class motes").strip()
            xdotool(f"windowmove {window} 0 0 windowfocus {window}")
            sees(display, red, (20, 20))
            xdotool("mousemove 150 70 click 1")
            sees(display, red, (150, 70))

            xdotool(f"windowsize {window} 400 300")  # Twice the size, under a bar of 50.
            sees(display, red, (300, 190))
            xdotool("mousemove 100 100 click 1")
            sees(display, red, (100, 100))
            xdotool("key r")
            sees(display, red, (40, 90))
            xdotool("key space")
            eventually(lambda: "paused" in xdotool(f"getwindowname {window}"), True)

            file.write_text(MARKER.replace("burst", "bust"))
            eventually(lambda: "bust" in xdotool(f"getwindowname {window}"), True)
            sees(display, red, (40, 90))
            file.write_text(MARKER.replace('"red"', '"lime"'))
            sees(display, (0, 255, 0), (40, 90))
            Image.new("RGB", (4, 4), "yellow").save(tmp_path / "a.png")
            file.write_text(
                MARKER.replace('mask = "disc"', 'texture = "a.png"').replace("red", "white")
            )
            sees(display, (255, 255, 0), (40, 90))
            Image.new("RGB", (8, 8), "cyan").save(tmp_path / "a.png")
            sees(display, (0, 255, 255), (40, 90))

            xdotool("key Escape")
            complaints = player.communicate(timeout=30)[1]
        finally:
            player.kill()
    assert player.returncode == 0
    assert "marker.toml:5" in complaints and "Traceback" not in complaints


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_it_says_what_to_do(tmp_path):
    with play("cascade", XDG_RUNTIME_DIR=str(tmp_path)) as player:
        try:
            complaint = player.communicate(timeout=60)[1]
        finally:
            player.kill()
    assert player.returncode != 0
    assert "no display" in complaint and "motes render" in complaint
    assert "Traceback" not in complaint


def test_without_pygame_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygame", None)
    with pytest.raises(m.EffectError, match="pip install pygame-ce"):
        m.play("cascade")


@pytest.mark.skipif(sys.platform == "win32", reason="there, SDL lets nobody read its file")
def test_the_window_plays_the_sound(tmp_path):
    """SDL's "disk" driver writes what would be heard to a file."""
    write_sound(tmp_path / "a.wav", tone(440, 20))
    (file := tmp_path / "a.toml").write_text('audio = "a.wav"\nduration = 20\n' + MARKER)
    heard = tmp_path / "heard.raw"
    drivers = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "disk"}

    def pitch():
        samples = np.fromfile(heard, np.int16)[::2][-12_000:] if heard.exists() else [0]
        return 4 * np.abs(np.fft.rfft(samples, 12_000)).argmax()

    with play(file, "--cpu", **drivers, SDL_DISKAUDIOFILE=str(heard)) as player:
        try:
            eventually(pitch, 440)
        finally:
            player.kill()
