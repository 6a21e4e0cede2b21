"""The native loop that blends shaded fragments over the layers."""

from types import SimpleNamespace

import numpy as np

from motes.raster.native import REAL, WHOLE, WORD, Code, Layout, Pointer, Value, Variable, routine
from motes.raster.scan.coverage import JOINED, LANES

BLENDING = Layout(
    pixel=[WORD],
    mask=[WORD],
    level=[REAL],
    light=[REAL],
    room=WHOLE,
    color=[REAL],
    depths=[REAL],
    plane=WHOLE,
)
"""`light` has four planes `room` apart, and `color` and `depths` have theirs `plane` apart."""
_WHOLLY = 0.998


@routine
def blend_fragments(code: Code, with_depth: bool) -> None:
    """Takes the arguments, and the start and stop of fragments, which may be read a little past.

    Fragments that share a pixel's samples lie side by side, so they are summed and then blended.
    """
    address, start, stop, _ = code.parameters
    given, at = BLENDING.read(address), Variable(start)
    with code.repeat(lambda: at.get() < stop):
        n = at.get()
        pixels, pixel = given.pixel.vector(n, LANES), given.pixel[n]
        is_run = pixels.equals(code.constant(np.arange(LANES), WORD) + pixel.to(WORD)).all()
        is_run = is_run & (n + LANES <= stop) & (given.mask[n + LANES] < JOINED)
        with code.either(is_run) as (then, otherwise):
            with then:
                light = [given.light.vector(given.room * k + n, LANES) for k in range(4)]
                _blend(given, pixel, light, given.level.vector(n, LANES), LANES, with_depth)
                at.set(n + LANES)
            with otherwise:
                sums = [Variable(given.light[given.room * k + n]) for k in range(4)]
                level = Variable(given.level[n])
                at.set(n + 1)
                with code.repeat(lambda: (at.get() < stop) & (given.mask[at.get()] >= JOINED)):
                    for k, total in enumerate(sums):
                        total.set(total.get() + given.light[given.room * k + at.get()])
                    level.set(level.get().at_most(given.level[at.get()]))
                    at.set(at.get() + 1)
                _blend(given, pixel, [total.get() for total in sums], level.get(), 0, with_depth)


def _blend(
    given: SimpleNamespace,
    pixel: Value,
    light: list[Value],
    level: Value,
    lanes: int,
    with_depth: bool,
) -> None:
    def read(planes: Pointer, k: int) -> Value:
        index = given.plane * k + pixel
        return planes.vector(index, lanes) if lanes else planes[index]

    alpha = light[3]
    for k in range(4):
        given.color[given.plane * k + pixel] = read(given.color, k) * (1 - alpha) + light[k]
    if not with_depth:
        return
    depth, cover, behind = (read(given.depths, k) for k in range(3))
    is_front, was_whole = (level <= depth) & (alpha > 0), cover > _WHOLLY
    fills_the_rest = (alpha > 1 - cover - 0.01) & (alpha > 0)
    # Only two depths are kept, so all that leaves some of a pixel open shares the nearer one.
    results = (
        depth.unless(is_front, level),
        cover.unless(is_front, (cover + alpha * (1 - cover)).unless(was_whole, alpha)),
        behind.unless(fills_the_rest & ~is_front, behind.at_most(level)).unless(
            is_front & was_whole, depth
        ),
    )
    for k, result in enumerate(results):
        given.depths[given.plane * k + pixel] = result
