"""Draws the pictures of docs/looks.md."""

from pathlib import Path

import numpy as np
from PIL import Image
from stills import still

import motes as m
from motes.model.looks.blended import MASKS

PICTURES = Path(__file__).parents[1] / "pictures"
CELL, PANEL = 120, (320, 320)
CAMERA = m.Camera((0, 1.6, 6), (0, 1.6, 0))


def masks() -> m.Effect:
    emitters = {
        mask: m.Emitter(
            burst=1,
            position=((n + 0.5) * CELL, CELL / 2),
            look=m.Sprite(size=100 if mask in ("puff", "flame") else 90, mask=mask),
        )
        for n, mask in enumerate(MASKS)
    }
    return m.Effect(emitters, canvas=(CELL * len(MASKS), CELL), film=m.Film("#14161c"))


def trails() -> m.Effect:
    look = m.Trail(
        0.9,
        size=0.07,
        color=m.Curve(["white", "deepskyblue", "blueviolet"], over="along"),
        opacity=m.Curve([1, 1, 0]),
        intensity=2,
        blend="add",
    )
    forces = [m.Vortex(strength=7, pull=9), m.Gravity(-1.6), m.Drag(1.2)]
    emitter = m.Emitter(
        rate=9, lifetime=3, shape=m.Circle(1), region="edge", forces=forces, look=look
    )
    return m.Effect(emitter, camera=CAMERA, film=m.Film("#080a12", bloom=0.5, tonemap="filmic"))


def volumes() -> m.Effect:
    look = m.Volume(
        m.Curve([0, 1.2, 2, 2.5, 0]),
        size=m.Curve([0.4, 0.9, 1.2]),
        color="blackbody(mix(2600, 900, progress))",
        intensity=m.Curve([12, 6, 0.6, 0.03, 0.01]),
        softness=1,
        roughness=1,
    )
    forces = [m.Gravity(-3), m.Drag(1.5), m.Turbulence(3, size=0.8)]
    emitter = m.Emitter(rate=90, lifetime=2.2, shape=m.Circle(0.4), forces=forces, look=look)
    return m.Effect(emitter, camera=CAMERA, film=m.Film("#303848", bloom=0.2, tonemap="filmic"))


def blur() -> m.Effect:
    look = m.Sprite(size=0.14, mask="disc", color=m.Choice(["tomato", "gold", "turquoise"]))
    emitter = m.Emitter(
        rate=70, lifetime=1.7, speed=m.Range(6.5, 8), spread=14, forces=m.Gravity(), look=look
    )
    return m.Effect(emitter, camera=CAMERA, film=m.Film("#14161c", shutter=2))


def main() -> None:
    Image.fromarray(still(masks(), (CELL * len(MASKS), CELL), 0)).save(PICTURES / "looks-masks.png")
    panels = [still(make(), PANEL, 3) for make in (trails, volumes, blur)]
    Image.fromarray(np.hstack(panels)).save(
        PICTURES / "looks-others.jpg", quality=92, subsampling=0
    )


if __name__ == "__main__":
    main()
