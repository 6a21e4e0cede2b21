"""Traces the pictures of docs/povray.md with POV-Ray. Name some looks to trace only those."""

import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

import motes as m

DOCS = Path(__file__).resolve().parents[1]
SIZE = (360, 270)


def staged(emitters, background, floor="#50545c", lights=None, **objects):
    return m.Effect(
        emitters,
        objects={"floor": m.Object(m.Plane(), color=floor, gloss=0.1), **objects},
        camera=m.Camera((0, 1.4, 3.6), (0, 0.9, 0)),
        lights=lights,
        film=m.Film(background, tonemap="filmic"),
    )


def water():
    pour = m.Emitter(
        rate=7000,
        lifetime=1.6,
        shape=m.Sphere(0.05),
        region="volume",
        position=(-1.3, 1.9, 0),
        velocity=(2.65, 0.3, 0.12),
        speed=0.12,
        spread=180,
        forces=[m.Gravity()],
        collide=[m.Slide("ball", 0.2, adhesion=9, radius=0.01), m.Slide("floor", 0.6)],
        look=m.Water(size=m.Range(0.022, 0.04)),
    )
    ball = m.Object(m.Sphere(0.5), (0, 0.5, 0), color="#d0602c")
    return staged(pour, m.Gradient(["#4f7fb8", "#c4d8ea"]), "#8a8478", ball=ball)


def smoke():
    column = m.Emitter(
        rate=900,
        lifetime=3,
        shape=m.Circle(0.06),
        position=(-0.6, 0, 0),
        forces=[m.Wind(("position.y * 0.6", 0.8, 0), 5), m.Turbulence(3, size=0.4, octaves=2)],
        look=m.Sprite(
            mask="puff", lit=True, size=m.Curve([0.08, 0.26]), opacity=m.Curve([0.7, 0.4, 0])
        ),
    )
    lights = [m.Sun((0.8, -0.6, -0.2), "#fff0dc", 1.3), m.Ambient("#c8dcff", 0.2)]
    return staged(column, m.Gradient(["#1c2c48", "#5c7494"]), lights=lights)


def glitter():
    dust = m.Emitter(
        rate=500,
        lifetime=3,
        position="vec(0.9 * cos(4 * t), 0.3 + 0.55 * t, 0.9 * sin(4 * t))",
        speed=m.Range(0, 0.35),
        spread=180,
        forces=[m.Gravity(0.35), m.Drag(2)],
        look=m.Sprite(
            mask="star",
            blend="add",
            size="0.035 + 0.2 * random() ** 12",
            color=m.Choice(["gold", "#ffe9b0", "#ff7ad0", "#7ad0ff"]),
            opacity=m.Curve([1, 0]),
            intensity=3,
        ),
    )
    return staged(dust, "#0c0818", "#181428")


def sparks():
    shower = m.Emitter(
        rate=1100,
        lifetime=m.Range(0.5, 1.4),
        position=(-1.1, 0.75, 0),
        direction=(0.55, 1, 0),
        spread=24,
        speed=m.Range(1.5, 5),
        forces=[m.Gravity(), m.Drag(0.4)],
        collide=[m.Bounce(restitution=0.4, friction=0.3)],
        look=m.Sprite(
            blend="add",
            size=0.012,
            stretch=0.035,
            color="blackbody(mix(3000, 1400, progress))",
            intensity="(1 + 12 * random() ** 3) * (1 - progress)",
        ),
    )
    post = m.Object(m.Cylinder(0.07, 0.72), (-1.1, 0.36, 0), color="#667", gloss=0.7)
    return staged(shower, "#06070c", lights=[m.Ambient("#8090c0", 0.1)], post=post)


def fire():
    return m.load("campfire")


def trace(folder, scene, name):
    size = [f"+W{SIZE[0] * (1 + (name == 'own'))}", f"+H{SIZE[1]}"]
    command = ["povray", scene, *size, "+A0.1", "+R2", "-D", f"+O{name}.png"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    Image.open(folder / f"{name}.png").save(DOCS / "pictures" / f"povray-{name}.jpg", quality=88)


def trace_the_manuals_own_scene(folder):
    page = (DOCS / "povray.md").read_text("utf-8")
    code = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    subprocess.run([sys.executable, "-c", code], cwd=folder, check=True)
    (folder / "own.pov").write_text(re.findall(r"```pov\n(#version.*?)```", page, re.DOTALL)[0])
    trace(folder, "own.pov", "own")


if __name__ == "__main__":
    looks = {look.__name__: look for look in (water, fire, smoke, glitter, sparks)}
    for name in sys.argv[1:] or [*looks, "own"]:
        with TemporaryDirectory() as temporary:
            folder = Path(temporary)
            if name == "own":
                trace_the_manuals_own_scene(folder)
            else:
                m.export(looks[name](), folder / "take.pov", time=2.8, size=SIZE)
                trace(folder, "take.pov", name)
