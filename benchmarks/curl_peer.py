"""Two octaves of curl noise on a lattice, written so that Numba vectorises every loop."""

import numba
import numpy as np

F, U, I = np.float32, np.uint32, np.int32  # noqa: E741
DT, CHUNK = 1 / 60, 1024
melted = numba.njit(fastmath=True, error_model="numpy", forceinline=True)


@melted
def slope(bits, shift):
    return F(I(U(bits >> U(shift)) & U(7))) - F(3.5)


@melted
def sides(x, multiplier):
    """For the lattice point on each side: its hash, offset, weight, and the weight's derivative."""
    whole = np.floor(x)
    part, bits = x - whole, U(U(I(whole)) * U(multiplier))
    weight = part * part * part * (part * (part * F(6) - F(15)) + F(10))
    bump = part * (F(1) - part)
    rise = F(30) * bump * bump
    return (bits, part, F(1) - weight, -rise), (U(bits + U(multiplier)), part - F(1), weight, rise)


@melted
def with_corner(total, x, y, z):
    """Adds the curl of one corner's weighted, linear vector potential."""
    bits = U(x[0] ^ y[0] ^ z[0])
    bits = U(U(bits ^ U(bits >> U(15))) * U(0x2C1B3C6D))
    bits = U(bits ^ U(bits >> U(13)))
    ax, ay, az = slope(bits, 5), slope(bits, 8), slope(bits, 11)
    bx, by, bz = slope(bits, 14), slope(bits, 17), slope(bits, 20)
    cx, cy, cz = slope(bits, 23), slope(bits, 26), slope(bits, 29)
    a = ax * x[1] + ay * y[1] + az * z[1]
    b = bx * x[1] + by * y[1] + bz * z[1]
    c = cx * x[1] + cy * y[1] + cz * z[1]
    weight = x[2] * y[2] * z[2]
    along_x, along_y, along_z = x[3] * y[2] * z[2], x[2] * y[3] * z[2], x[2] * y[2] * z[3]
    return (
        total[0] + along_y * c - along_z * b + weight * (cy - bz),
        total[1] + along_z * a - along_x * c + weight * (az - cx),
        total[2] + along_x * b - along_y * a + weight * (bx - ay),
    )


@melted
def with_face(total, x, y, z):
    total = with_corner(with_corner(total, x, y[0], z[0]), x, y[0], z[1])
    return with_corner(with_corner(total, x, y[1], z[0]), x, y[1], z[1])


@numba.njit(fastmath=True, error_model="numpy")
def stir(xs, ys, zs, us, vs, ws, fineness, kick):
    for i in range(len(xs)):
        x = sides(xs[i] * fineness, 0x8DA6B343)
        y, z = sides(ys[i] * fineness, 0xD8163841), sides(zs[i] * fineness, 0xCB1AB31F)
        u, v, w = with_face(with_face((F(0), F(0), F(0)), x[0], y, z), x[1], y, z)
        us[i] += u * kick
        vs[i] += v * kick
        ws[i] += w * kick


@numba.njit(fastmath=True)
def coast(positions, velocities):
    for i in range(len(positions)):
        velocities[i] *= F(1 - DT)
        positions[i] += velocities[i] * F(DT)


@numba.njit(parallel=True, fastmath=True)
def step(x, v):
    for chunk in numba.prange(-(-x.shape[1] // CHUNK)):
        a, b = chunk * CHUNK, min(x.shape[1], (chunk + 1) * CHUNK)
        for octave in (1, 2):
            fineness, kick = F(octave), F(DT / octave)
            stir(x[0, a:b], x[1, a:b], x[2, a:b], v[0, a:b], v[1, a:b], v[2, a:b], fineness, kick)
        for axis in range(3):
            coast(x[axis, a:b], v[axis, a:b])
