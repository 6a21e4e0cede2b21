"""Makes the pictures of docs/interactions.md."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image
from stills import still

import motes as m

DOCS = Path(__file__).resolve().parents[1]
sys.path.append(str(DOCS.parent / "tests"))

from support import dam_break  # noqa: E402

SHOTS = {
    "dam-break": (1.1, 560),
    "hourglass": (3, 315),
    "murmuration": (4, 560),
    "plume": (3, 315),
}
"""Each scene's time and width."""
HEIGHT = 315


def scenes() -> None:
    frames = [still(m.load(x), (width, HEIGHT), time) for x, (time, width) in SHOTS.items()]
    sheet = np.vstack([np.hstack(frames[:2]), np.hstack(frames[:1:-1])])
    Image.fromarray(sheet).save(DOCS / "pictures" / "interactions.jpg", quality=88)


def front() -> None:
    times = np.linspace(0, dam_break.TIMES[-1], 40)
    figure, axes = plt.subplots(figsize=(6, 3.6), layout="constrained")
    axes.plot(times, dam_break.simulated_fronts(times, 2, 20), label="motes, 20 across in 2D")
    axes.plot(times, dam_break.simulated_fronts(times, 3, 8), label="motes, 8 across in 3D")
    measured = dam_break.TIMES, dam_break.FRONTS, 0.15 * dam_break.FRONTS
    axes.errorbar(*measured, fmt="ko", ms=4, elinewidth=0.5, label="Martin and Moyce, ± 15 %")
    axes.set(xlabel=r"time $\cdot \sqrt{2 g\, /\, \mathrm{width}}$", ylabel="front / width")
    axes.legend(frameon=False)
    figure.savefig(DOCS / "pictures" / "interactions-front.png", dpi=100)


if __name__ == "__main__":
    front()
    scenes()
