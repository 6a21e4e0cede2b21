"""Draws the pictures of docs/light.md."""

from math import cos, radians, sin, tau
from pathlib import Path

from PIL import Image
from stills import still

import motes as m

PICTURES = Path(__file__).parents[1] / "pictures"
SIZE = (960, 480)
CHECKS = "where((floor(2 * position.x) + floor(2 * position.z)) % 2 < 1, lightgray, darkgray)"
BARK = "mix(sienna, black, 0.45 + 0.4 * noise(position * vec(45, 4, 45)))"


def solids() -> m.Effect:
    objects = {
        "floor": m.Object(m.Plane(), color=CHECKS),
        "ring": m.Object(m.Torus(0.45, 0.3), (-1.9, 0.5, 0), (55, 25, 0), color="gold", gloss=0.7),
        "box": m.Object(m.Box(0.7), (-0.8, 0.35, -0.7), (0, 30, 0), color="#d9543c"),
        "ball": m.Object(m.Sphere(0.5), (1.5, 0.5, 0), color="#2c3442", gloss=0.5),
    }
    colors = m.Choice(["#e8503a", "#f5b82e", "#2e9e8f", "#3a6fd8"])
    emitters = {
        "beads": m.Emitter(
            burst=70,
            lifetime=9,
            shape=m.Circle(0.8),
            position=(-0.9, 0.06, 0.9),
            look=m.Ball(size=0.12, color=colors, gloss=0.7),
        ),
        "chips": m.Emitter(
            rate=150,
            position=(0.2, 0, -0.4),
            speed=m.Range(4.5, 5.8),
            spread=10,
            forces=m.Gravity(),
            look=m.Model(
                m.Box((0.1, 0.03, 0.07)), color=colors, rotation="900 * age * random_direction()"
            ),
        ),
        "water": m.Emitter(
            rate=5000,
            lifetime=1.1,
            shape=m.Sphere(0.03),
            position=(2.9, 0, 0.6),
            velocity=(-1.5, 5.4, -0.4),
            spread=180,
            speed="0.4 * random() ** 3",
            forces=[m.Gravity(), m.Turbulence(3, 0.2)],
            collide=m.Bounce(["ball", "floor"], 0.15, radius=0.02),
            look=m.Water(size=m.Range(0.025, 0.05)),
        ),
    }
    camera = m.Camera((0, 2, 5), (-0.1, 0.6, 0), fov=32)
    film = m.Film(m.Gradient(["#7f9cc4", "#d5dde8"], [0, 0.3]))
    return m.Effect(emitters, objects=objects, camera=camera, film=film)


def glow() -> m.Effect:
    objects = {"ground": m.Object(m.Plane(), color="#6b5a48", gloss=0)}
    for n in range(5):
        turn = 72 * n + 20
        place = (0.2 * sin(radians(turn)), 0.13, 0.2 * cos(radians(turn)))
        log = m.Object(m.Cylinder(0.055, 0.6), place, (-68, turn, 0), color=BARK, gloss=0)
        objects[f"log{n}"] = log
    for n in range(13):
        place = (0.68 * sin(tau * n / 13), 0.04, 0.68 * cos(tau * n / 13))
        size = (1.1 + 0.3 * sin(5 * n), 0.8 + 0.2 * sin(3 * n), 1)
        objects[f"stone{n}"] = m.Object(
            m.Sphere(0.1), place, (0, 50 * n, 0), scale=size, color="gray"
        )
    emitters = {
        "fire": m.preset("fire", position=(0, 0.12, 0)),
        "smoke": m.preset("smoke", position=(0, 0.7, 0)),
    }
    return m.Effect(
        emitters,
        objects=objects,
        camera=m.Camera((0, 1.6, 3.3), (0, 0.5, 0), fov=34),
        lights=[m.Ambient("#6078b0", 0.05)],
        film=m.Film("#04050a", bloom=0.3, tonemap="filmic"),
    )


def smoke() -> m.Effect:
    plume = m.Emitter(
        rate=600,
        lifetime=3,
        speed=1.2,
        spread=15,
        forces=[m.Turbulence(2, 0.8), m.Drag(0.4)],
        look=m.Sprite(
            mask="puff", lit=True, size=m.Curve([0.15, 0.6]), opacity=m.Curve([0.5, 0.3, 0])
        ),
    )
    return m.Effect(
        plume,
        objects={"ground": m.Object(m.Plane())},
        camera=m.Camera((0.8, 2, 7), (0.8, 1.4, 0), fov=32),
        lights=[m.Sun((1, -0.6, -0.3), "#fff0dc", 1.2), m.Ambient("#9db4e0", 0.4)],
        film=m.Film(m.Gradient(["#3f66a3", "#a9bfdc"], [0, 0.4])),
    )


if __name__ == "__main__":
    for scene in (solids, glow, smoke):
        pixels = still(scene(), SIZE, 3)
        Image.fromarray(pixels).save(PICTURES / f"light-{scene.__name__}.jpg", quality=90)
