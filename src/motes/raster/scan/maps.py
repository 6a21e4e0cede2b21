"""Objects as they are seen along one direction, for shadows."""

from collections.abc import Sequence

import numpy as np

from motes.base.threads import each
from motes.engine.view import View
from motes.model.shapes import Shape
from motes.raster.layers import FAR
from motes.raster.lens import Lens
from motes.raster.native import Arguments
from motes.raster.scan import cover
from motes.raster.scan.triangles import Faces, pose_tables

_ROWS = 128


def nearness_map(
    view: View, shapes: Sequence[Shape], poses: np.ndarray, width: int, height: int
) -> np.ndarray:
    """The greatest -z at each cell, for poses (n, 3, 4) in cells. Rows may be padded."""
    pitch = -(-width // cover.LANES) * cover.LANES
    nearness = np.full((height, pitch), -FAR, np.float32)
    if not shapes:
        return nearness
    kept = view.cache.get("casters")
    if kept is None or kept[0] != shapes:
        kept = view.cache["casters"] = shapes, Faces(shapes, 3, is_lit=False)
    lens = Lens(width, height, 1.0, (0.5, 0.5))
    columns, count, limit = kept[1].set_up(view, lens, pose_tables(poses))
    sizes = {"pitch": pitch, "height": height, "rows": _ROWS}
    arguments = Arguments(cover.BAND, count=count, limit=limit, **sizes, **columns)
    run, bands = cover.draw_map().run, nearness[::_ROWS]
    each(lambda n: run(arguments.address, n, bands[n].ctypes.data, 0), len(bands), view.threads)
    return nearness
