"""Writes docs/gallery.md, and draws its pictures and the README's moving one.

Arguments name the only scenes to draw; "motes" is the moving picture.
"""

import sys
from pathlib import Path

from PIL import Image

import motes as m
from motes.model import gallery

DOCS = Path(__file__).parents[1]
SIZE = (640, 360)
SECTIONS = {
    "Fire and smoke": {
        "fireball": 1.2,
        "bonfire": 1,
        "flamethrower": 0.9,
        "smoke-ring": 3.1,
        "ink": 5.5,
        "campfire": 1,
        "blow-up": 0.5,
        "pentagram": 1,
        "smoke-trail": 3.6,
        "fireworks": 5.5,
    },
    "Water and weather": {
        "fountain": 1,
        "hose": 1,
        "flow": 3,
        "rain": 1,
        "snow": 4,
        "tornado": 3,
        "lightning": 0.34,
    },
    "Light and colour": {
        "galaxy": 0,
        "portal": 2,
        "magic": 1.9,
        "magic-lamp": 0,
        "logo": 4,
        "confetti": 1.5,
    },
    "Forces between particles": {
        "dam-break": 1.2,
        "hourglass": 3,
        "murmuration": 4,
        "plume": 4,
        "orbits": 3.1,
    },
    "Film and motion design": {"title": 5.05, "ash": 2.4, "bokeh": 1},
    "For games": {"explosion": 0.3, "thruster": 2, "slash": 0.29},
    "For the web": {"constellation": 6},
    "Four classics": {"cascade": 9, "repel": 6, "forces": 5.8, "wisp": 3},
}
"""Each scene, and the time at which it is shown."""
MOMENTS = {name: time for scenes in SECTIONS.values() for name, time in scenes.items()}

REEL = {"fireball": 0.4, "title": 1.9, "dam-break": 0.3, "campfire": 0, "ash": 0.6, "portal": 0}
"""The scenes of the moving picture, and the times at which they start."""
CELL, COLUMNS, FPS, SECONDS = (288, 162), 3, 15, 4

INTRODUCTION = """\
# Gallery

Each scene is one short TOML file that ships with motes. Its name links to that file.

```sh
motes studio fireworks               # play it, with a slider for each param
motes render fireworks --set rockets=4
motes new mine --from fireworks      # start your own from it
```
"""


def picture(size: tuple[int, int], sim: m.Simulation, time: float) -> Image.Image:
    """A moment of a simulation. It is drawn twice as large, which smooths fine sparks."""
    sim.seek(time)
    return Image.fromarray(m.Renderer((2 * size[0], 2 * size[1])).draw(sim)[..., :3]).reduce(2)


def draw_still(name: str) -> None:
    still = picture(SIZE, m.Simulation(m.load(name)), MOMENTS[name])
    still.save(DOCS / "pictures" / "gallery" / f"{name}.jpg", quality=80, optimize=True)


def draw_reel() -> None:
    width, height = CELL
    size = (width * COLUMNS, height * len(REEL) // COLUMNS)
    frames = [Image.new("RGB", size) for _ in range(FPS * SECONDS)]
    for n, (name, start) in enumerate(REEL.items()):
        sim = m.Simulation(m.load(name))
        for k, frame in enumerate(frames):
            corner = (n % COLUMNS * width, n // COLUMNS * height)
            frame.paste(picture(CELL, sim, start + k / FPS), corner)
    path = DOCS / "pictures" / "motes.webp"
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=1000 // FPS, quality=68)


def entry(name: str) -> tuple[str, str]:
    """Its picture, and its caption."""
    effect = m.load(name)
    params = ", ".join(f"`{param}`" for param in effect.params)
    link = f"[**{name}**](../src/motes/gallery/{name}.toml)"
    caption = f"{link}: {effect.description}{' It loops.' * effect.loop} Params: {params}."
    return f"![{name}](pictures/gallery/{name}.jpg)", caption


def page() -> str:
    lines = [INTRODUCTION]
    for title, scenes in SECTIONS.items():
        lines += [f"## {title}", "", "| | |", "|---|---|"]
        cells = ["<br>".join(entry(name)) for name in scenes]
        lines += [f"| {' | '.join(cells[n : n + 2])} |" for n in range(0, len(cells), 2)] + [""]
    return "\n".join(lines)


def main(only: list[str]) -> None:
    if unlisted := set(gallery.names()) - set(MOMENTS):
        sys.exit(f"Add these to SECTIONS: {', '.join(sorted(unlisted))}")
    (DOCS / "gallery.md").write_text(page(), "utf-8")
    (DOCS / "pictures" / "gallery").mkdir(exist_ok=True)
    for name in only or [*MOMENTS, "motes"]:
        if name == "motes":
            draw_reel()
        else:
            draw_still(name)


if __name__ == "__main__":
    main(sys.argv[1:])
