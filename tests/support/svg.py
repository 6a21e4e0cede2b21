"""Compares what motes reads of an SVG file with what librsvg paints."""

import io
import shutil
import subprocess

import numpy as np
import pytest
import shapely
from PIL import Image
from scipy.ndimage import maximum_filter, minimum_filter

from motes.assets.svg import read_svg

needs_rsvg = pytest.mark.skipif(not shutil.which("rsvg-convert"), reason="needs librsvg2-bin")


def share_unlike_rsvg(path, zoom=2):
    """Of the pixels that either paints, away from edges, those that differ by over 8 levels."""
    command = ["rsvg-convert", "--zoom", str(zoom), path]
    png = subprocess.run(command, capture_output=True, check=True).stdout
    theirs = np.asarray(Image.open(io.BytesIO(png)).convert("RGBA").convert("RGBa")).astype(float)
    corners, colors = read_svg(path)
    centres = (np.argwhere(np.ones(theirs.shape[:2]))[:, ::-1] + (0.5013, 0.5029)) / zoom
    pixel, face = shapely.STRtree(shapely.polygons(corners)).query(
        shapely.points(centres), "within"
    )
    sides = (corners[face, 1:] - corners[face, :1]).swapaxes(1, 2)
    shares = np.linalg.solve(sides, (centres[pixel] - corners[face, 0])[..., None])
    found = colors[face, 0] + ((colors[face, 1:] - colors[face, :1]) * shares).sum(axis=1)
    found[:, :3] *= found[:, 3:]
    ours = np.zeros_like(theirs)
    ours.reshape(-1, 4)[pixel] = 255 * found
    spread = maximum_filter(theirs, (3, 3, 1)) - minimum_filter(theirs, (3, 3, 1))
    counts = (spread.max(axis=2) < 24) & (ours[..., 3] + theirs[..., 3] > 0)
    return (np.abs(ours - theirs).max(axis=2)[counts] > 8).mean()
