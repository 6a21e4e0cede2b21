"""Draws the pictures of docs/cookbook.md and docs/tutorial.md from their own TOML blocks.

A block is drawn into the picture that follows it. Arguments name the only pictures to draw.
"""

import sys
from pathlib import Path

from PIL import Image, ImageDraw
from stills import still

import motes as m
from motes.model.effect_file import parse_effect

DOCS = Path(__file__).parents[1]
sys.path.append(str(DOCS / "site"))

from recipes import PAGES, RECIPE  # noqa: E402

SIZE, CELL = (640, 360), 240
MOMENT = 2.6
OTHER_MOMENTS = {"a-burst-with-a-shock-wave": 0.27, "a-force-of-your-own": 6, "ink-in-water": 3}
PRESETS = "fire smoke water sparks glitter snow rain dust debris bubbles"


def presets() -> Image.Image:
    sheet = Image.new("RGB", (5 * CELL, 2 * CELL))
    for n, name in enumerate(PRESETS.split()):
        cell = Image.fromarray(still(m.Effect(m.preset(name)), (CELL, CELL), 5))
        ImageDraw.Draw(cell).text((12, CELL - 26), name, fill="silver", font_size=16)
        sheet.paste(cell, (n % 5 * CELL, n // 5 * CELL))
    return sheet


def save(picture: Image.Image, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    picture.save(path, quality=88, subsampling=0)


def main(only: list[str]) -> None:
    if not only or "presets" in only:
        save(presets(), DOCS / "pictures/cookbook/presets.jpg")
    for page in PAGES:
        for recipe in RECIPE.finditer((DOCS / page).read_text("utf-8")):
            path = DOCS / recipe["picture"]
            if not only or path.stem in only:
                time = OTHER_MOMENTS.get(path.stem, MOMENT)
                save(Image.fromarray(still(parse_effect(recipe["toml"]), SIZE, time)), path)


if __name__ == "__main__":
    main(sys.argv[1:])
