"""Turns triangles and balls into fragments, with four samples to a pixel, and lays them down.

A band of rows is drawn into `samples` (row, column, sample, depth + normal + owner), and `seen`
marks the pixels that hold any. Draining a pixel merges the samples that show one surface into one
fragment, so only edges are shaded more than once. `depths` is `Layers.depths`.
"""

import math

import numpy as np
from numpy import ndarray as Array

from motes.base.loops import compiled, inlined

f32 = np.float32

_ACROSS = (f32(-0.125), f32(0.375), f32(0.125), f32(-0.375))
_DOWN = (f32(-0.375), f32(-0.125), f32(0.375), f32(0.125))
_REACH = 0.375
_FAR = f32(1e30)
_NOBODY = f32(-1)
_SAME_FACING = f32(0.95)


@inlined
def _gentler(before: float, after: float) -> float:
    """A slope from the steps on both sides of a pixel, of which one may be a cliff."""
    return f32(0) if before * after <= 0 else before if abs(before) < abs(after) else after


@inlined
def _open(samples: Array, row: int, depths: Array, x: int, y: int) -> None:
    """Starts a pixel's samples at the depth of what has been drawn there already."""
    depth, cover, behind, across, down = _FAR, f32(1), _FAR, f32(0), f32(0)
    if depths.shape[1] and depths[0, y, x] < _FAR:
        depth, cover, behind = depths[0, y, x], depths[1, y, x], depths[2, y, x]
        left, right = max(x - 1, 0), min(x + 1, depths.shape[2] - 1)
        above, below = max(y - 1, 0), min(y + 1, depths.shape[1] - 1)
        across = _gentler(depth - depths[0, y, left], depths[0, y, right] - depth)
        down = _gentler(depth - depths[0, above, x], depths[0, below, x] - depth)
    for s in range(4):
        is_covered = f32(s) + f32(0.5) < f32(4) * cover
        samples[row, x, s, 0] = (
            depth + across * _ACROSS[s] + down * _DOWN[s] if is_covered else behind
        )
        samples[row, x, s, 4] = _NOBODY


@compiled
def _drain(
    samples: Array, seen: Array, top: int, box: Array, materials: Array, out: Array, count: int
) -> int:
    """Appends the fragments within a box of pixels. It counts on when `out` is full."""
    for y in range(max(box[2], top), min(box[3], top + len(seen))):
        row = y - top
        for x in range(box[0], box[1]):
            if not seen[row, x]:
                continue
            seen[row, x] = 0
            later = f32(0)
            first = count
            for s in range(4):
                owner = samples[row, x, s, 4]
                if owner < 0:
                    continue
                ax, ay, az = samples[row, x, s, 1], samples[row, x, s, 2], samples[row, x, s, 3]
                depth, nx, ny, nz, members = samples[row, x, s, 0], ax, ay, az, f32(1)
                for t in range(s + 1, 4):
                    bx, by, bz = samples[row, x, t, 1], samples[row, x, t, 2], samples[row, x, t, 3]
                    if (
                        samples[row, x, t, 4] == owner
                        and ax * bx + ay * by + az * bz > _SAME_FACING
                    ):
                        samples[row, x, t, 4] = _NOBODY
                        depth += samples[row, x, t, 0]
                        nx, ny, nz, members = nx + bx, ny + by, nz + bz, members + f32(1)
                if count < out.shape[1]:
                    out[0, count], out[1, count], out[2, count] = x, y, depth / members
                    out[3, count], out[4, count], out[5, count] = nx, ny, nz
                    out[6, count], out[7, count] = members * f32(0.25), owner
                    for k in range(6):
                        out[8 + k, count] = materials[int(owner), k]
                count += 1
            # Fragments are laid one over another, so each makes up for what later ones will hide.
            for n in range(min(count, out.shape[1]) - 1, first - 1, -1):
                share = out[6, n]
                out[6, n] = share / (f32(1) - later)
                later += share * out[13, n]
    return count


@inlined
def _edge(points: Array, a: int, b: int) -> tuple[float, float, float]:
    """The line through two homogeneous points. Swapping them negates it exactly: no cracks."""
    ax, ay, aw = points[a, 0], points[a, 1], points[a, 2]
    bx, by, bw = points[b, 0], points[b, 1], points[b, 2]
    return ay * bw - aw * by, aw * bx - ax * bw, ax * by - ay * bx


@inlined
def _narrow(
    left: float, right: float, a: float, b: float, c: float, y: float
) -> tuple[float, float]:
    """Cuts a row's span down to where some sample may be inside the edge."""
    best = b * y + c + _REACH * (abs(a) + abs(b))
    if a > 0:
        return max(left, -best / a), right
    if a < 0:
        return left, min(right, -best / a)
    return left, right if best >= 0 else -1.0


@compiled
def _triangle(
    samples: Array,
    seen: Array,
    top: int,
    depths: Array,
    near: float,
    points: Array,
    i: int,
    j: int,
    k: int,
    owner: int,
) -> None:
    """Draws in homogeneous coordinates, so a corner behind the eye needs no clipping."""
    a0, b0, c0 = _edge(points, j, k)
    a1, b1, c1 = _edge(points, k, i)
    a2, b2, c2 = _edge(points, i, j)
    volume = a0 * points[i, 0] + b0 * points[i, 1] + c0 * points[i, 2]
    if not 0 < abs(volume) < 1e300:
        return
    if volume < 0:
        a0, b0, c0, a1, b1, c1, a2, b2, c2 = -a0, -b0, -c0, -a1, -b1, -c1, -a2, -b2, -c2
    # Normals follow the winding, so a triangle's back is lit as its front would be.
    side = 1.0 if volume < 0 else -1.0
    z0, z1, z2 = points[i, 3], points[j, 3], points[k, 3]
    first = max(min(points[i, 7], points[j, 7], points[k, 7]) + 0.125, top)
    last = min(max(points[i, 8], points[j, 8], points[k, 8]) + 0.875, top + len(seen))
    for y in range(int(first), int(last)):
        row, py = y - top, y + 0.5
        left, right = _narrow(0.5, seen.shape[1] - 0.5, a0, b0, c0, py)
        left, right = _narrow(left, right, a1, b1, c1, py)
        left, right = _narrow(left, right, a2, b2, c2, py)
        if not left <= right:
            continue
        for x in range(int(left + 0.499), int(right + 0.501)):
            if not seen[row, x]:
                seen[row, x] = 1
                _open(samples, row, depths, x, y)
            nx, ny, nz, has_normal = 0.0, 0.0, 0.0, False
            for s in range(4):
                sx, sy = x + 0.5 + _ACROSS[s], py + _DOWN[s]
                e0, e1, e2 = a0 * sx + b0 * sy + c0, a1 * sx + b1 * sy + c1, a2 * sx + b2 * sy + c2
                if e0 < 0 or e1 < 0 or e2 < 0:
                    continue
                depth = f32((e0 * z0 + e1 * z1 + e2 * z2) / (e0 + e1 + e2))
                if not near < depth <= samples[row, x, s, 0]:
                    continue
                if not has_normal:
                    nx = e0 * points[i, 4] + e1 * points[j, 4] + e2 * points[k, 4]
                    ny = e0 * points[i, 5] + e1 * points[j, 5] + e2 * points[k, 5]
                    nz = e0 * points[i, 6] + e1 * points[j, 6] + e2 * points[k, 6]
                    unit = side / math.sqrt(nx * nx + ny * ny + nz * nz + 1e-200)
                    nx, ny, nz, has_normal = nx * unit, ny * unit, nz * unit, True
                samples[row, x, s, 0], samples[row, x, s, 4] = depth, owner
                samples[row, x, s, 1], samples[row, x, s, 2], samples[row, x, s, 3] = nx, ny, nz


@compiled
def draw_meshes(
    samples: Array,
    seen: Array,
    top: int,
    depths: Array,
    near: float,
    boxes: Array,
    materials: Array,
    is_layered: bool,
    out: Array,
    poses: Array,
    parts: Array,
    vertices: Array,
    faces: Array,
    points: Array,
) -> int:
    """Draws posed copies of meshes, and returns the number of fragments.

    A pose's rows give homogeneous pixel x, y and w, depth, and the normal. A part is a range of
    `vertices` (position, normal) and a range of `faces`. The last box holds all the others.
    Layered copies do not hide one another.
    """
    count, bottom = 0, top + len(seen)
    for n in range(len(poses)):
        if boxes[n, 2] >= bottom or boxes[n, 3] <= top:
            continue
        for v in range(parts[n, 1] - parts[n, 0]):
            source = parts[n, 0] + v
            for r in range(7):
                c = 0 if r < 4 else 3
                points[v, r] = (
                    poses[n, r, 0] * vertices[source, c]
                    + poses[n, r, 1] * vertices[source, c + 1]
                    + poses[n, r, 2] * vertices[source, c + 2]
                    + poses[n, r, 3]
                )
            is_ahead = points[v, 3] > near
            height = points[v, 1] / points[v, 2]
            points[v, 7], points[v, 8] = (height, height) if is_ahead else (-1e9, 1e9)
        for f in range(parts[n, 2], parts[n, 3]):
            i, j, k = faces[f, 0], faces[f, 1], faces[f, 2]
            is_above = max(points[i, 8], points[j, 8], points[k, 8]) < top
            if not is_above and min(points[i, 7], points[j, 7], points[k, 7]) < bottom:
                _triangle(samples, seen, top, depths, near, points, i, j, k, n)
        if is_layered:
            count = _drain(samples, seen, top, boxes[n], materials, out, count)
    return _drain(samples, seen, top, boxes[len(poses)], materials, out, count)


@compiled
def draw_balls(
    samples: Array,
    seen: Array,
    top: int,
    depths: Array,
    near: float,
    boxes: Array,
    materials: Array,
    is_layered: bool,
    out: Array,
    balls: Array,
) -> int:
    """As `draw_meshes`. A ball is pixel x, y and radius, depth, radius and its line of sight."""
    count, bottom = 0, top + len(seen)
    for n in range(len(balls)):
        if boxes[n, 2] >= bottom or boxes[n, 3] <= top:
            continue
        shrink, middle, radius = f32(1) / balls[n, 2], balls[n, 3], balls[n, 4]
        vx, vy, vz = balls[n, 5], balls[n, 6], balls[n, 7]
        reach = (f32(1) + f32(0.4) * shrink) ** 2
        for y in range(max(boxes[n, 2], top), min(boxes[n, 3], bottom)):
            row, v = y - top, (f32(y) + f32(0.5) - balls[n, 1]) * shrink
            for x in range(boxes[n, 0], boxes[n, 1]):
                u = (f32(x) + f32(0.5) - balls[n, 0]) * shrink
                if u * u + v * v > reach:
                    continue
                if not seen[row, x]:
                    seen[row, x] = 1
                    _open(samples, row, depths, x, y)
                for s in range(4):
                    if samples[row, x, s, 0] < middle - radius:
                        continue
                    a, b = u + _ACROSS[s] * shrink, v + _DOWN[s] * shrink
                    c = math.sqrt(f32(1) - a * a - b * b)
                    depth = middle - radius * c
                    if near < depth <= samples[row, x, s, 0]:
                        samples[row, x, s, 0], samples[row, x, s, 4] = depth, n
                        samples[row, x, s, 1] = a * vz - c * vx
                        samples[row, x, s, 2] = b * vz - c * vy
                        samples[row, x, s, 3] = -(a * vx + b * vy + c * vz)
        if is_layered:
            count = _drain(samples, seen, top, boxes[n], materials, out, count)
    return _drain(samples, seen, top, boxes[len(balls)], materials, out, count)


@compiled
def lay_down(fragments: Array, count: int, color: Array, depths: Array, level: float) -> None:
    """Lays shaded fragments over the picture, in order. `level` is their depth, or NaN."""
    for n in range(count):
        x, y, cover = int(fragments[0, n]), int(fragments[1, n]), fragments[6, n]
        alpha = cover * fragments[17, n]
        for k in range(4):
            color[k, y, x] = color[k, y, x] * (f32(1) - alpha) + cover * fragments[14 + k, n]
        if not depths.shape[1]:
            continue
        depth = fragments[2, n] if math.isnan(level) else f32(level)
        if depth > depths[0, y, x]:
            if alpha + depths[1, y, x] > f32(0.99):
                depths[2, y, x] = min(depth, depths[2, y, x])
        elif depths[1, y, x] > f32(0.999):
            depths[0, y, x], depths[1, y, x], depths[2, y, x] = depth, alpha, depths[0, y, x]
        else:
            depths[0, y, x] = depth
            depths[1, y, x] += alpha * (f32(1) - depths[1, y, x])
