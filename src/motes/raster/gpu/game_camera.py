"""Takes a game's view and projection matrices apart into a `Projection`."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from motes.base.errors import EffectError
from motes.raster.projection import Projection, Triple

_MIN_NEAR = 1e-6


class GameCamera(NamedTuple):
    """A game's camera, in a viewport."""

    projection: Projection
    depth_terms: tuple[float, float, float]
    """Its depth buffer holds `a + b / depth`, or without perspective `a + b * depth`.

    These are a, b, and what it holds where nothing has been drawn.
    """


def game_camera(view: ArrayLike, projection: ArrayLike, size: tuple[int, int]) -> GameCamera:
    """The camera of a game's two matrices.

    Only their product counts, so the game's view space may have any axes.
    """
    clip_from_world = _product(_matrix(view, "view"), _matrix(projection, "projection"))
    is_perspective = bool(clip_from_world[3, :3].any())
    # With this scale, w is the depth in the world's units.
    rows = clip_from_world / (math.hypot(*clip_from_world[3, :3]) or clip_from_world[3, 3])
    across, up, deep, w = rows[:, :3]
    forward = w if is_perspective else deep / math.hypot(*deep)
    lean = (across @ w, up @ w) if is_perspective else (0.0, 0.0)
    right, down = (across - lean[0] * w) * size[0] / 2, (lean[1] * w - up) * size[1] / 2
    if is_perspective:
        eye = np.linalg.solve(rows[[0, 1, 3], :3], -rows[[0, 1, 3], 3])
        a, b = (deep @ w + 1) / 2, (deep @ eye + rows[2, 3]) / 2
        near = max(
            min(x for x in (b / -a if a else -1, b / (1 - a) if a != 1 else -1, 1e9) if x > 0),
            _MIN_NEAR,
        )
    else:
        eye = np.linalg.solve(rows[:3, :3], (0, 0, -1) - rows[:3, 3])
        a, b, near = 0.0, math.hypot(*deep) / 2, 0.0
    focal = math.hypot(*down)
    # Shadows and planes are fitted to what a camera looks at: here, as far off as the origin.
    distance = max(math.hypot(*eye), 10 * near)
    found = Projection(
        *size,
        focal=focal,
        center=(float(1 + lean[0]) * size[0] / 2, float(1 - lean[1]) * size[1] / 2),
        is_canvas=False,
        is_perspective=is_perspective,
        near=float(near),
        eye=_triple(eye),
        right=_triple(right / focal),
        down=_triple(down / focal),
        forward=_triple(forward),
        aim=_triple(eye + forward * distance),
        is_fixed=True,
    )
    return GameCamera(found, (float(a), float(b), float(not is_perspective or b < 0)))


def _matrix(given: ArrayLike, name: str) -> np.ndarray:
    """Sixteen numbers in a row are in OpenGL's order, column after column."""
    try:
        matrix = np.array(given, float)
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.shape not in ((4, 4), (16,)) or not np.isfinite(matrix).all():
        raise EffectError(f"must be a 4 x 4 matrix of finite numbers, not {given!r:.60}.", name)
    if abs(np.linalg.det(matrix.reshape(4, 4))) < 1e-30:
        raise EffectError("flattens the world, so it is not a camera's matrix.", name)
    return matrix if matrix.ndim == 2 else matrix.reshape(4, 4).T


def _product(view: np.ndarray, projection: np.ndarray) -> np.ndarray:
    """Libraries differ in whether points are rows or columns. A matrix's last row tells which."""
    for left, right in ((projection, view), (projection.T, view.T)):
        w = np.abs(left[3])
        is_lens = math.isclose(w.sum(), 1) and math.isclose(w.max(), 1)
        if is_lens and np.allclose(right[3], (0, 0, 0, 1), atol=1e-6):
            product: np.ndarray = left @ right
            return product
    raise EffectError(
        "must be a perspective or orthographic projection, and view a matrix that only turns, "
        "scales and moves. Are the two swapped?",
        "projection",
    )


def _triple(vector: np.ndarray) -> Triple:
    x, y, z = vector.tolist()
    return x, y, z
