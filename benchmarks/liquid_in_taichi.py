"""The liquid's method written in Taichi, as a careful user would for a box of known size.

Lengths are in spacings and times in sub-steps. It is spared what motes does besides: walls of any
shape, swept collisions, per-particle materials, births and deaths, and the damping that stills a
pool's last tremors.
"""

import contextlib
import io
import os

import numpy as np

from benchmarks.timing import THREADS
from motes.runtime.solvers import sph_kernel
from motes.runtime.solvers.pressure import MAX_NEIGHBOURS, MOMENTUM

os.environ["TI_ENABLE_PYBUF"] = "0"  # Or it announces the redirection in the middle of our table.
with contextlib.redirect_stdout(io.StringIO()):
    import taichi as ti

    ti.init(ti.cpu, cpu_max_num_threads=THREADS, offline_cache=False)


@ti.data_oriented
class TaichiLiquid:
    def __init__(self, points, box, gravity, material):
        self.count, self.d = points.shape
        self.box, self.gravity = ti.Vector(box), ti.Vector(gravity)
        self.viscosity, self.cohesion = 2 * material[0], 2 * material[1]
        self.grip, self.hold = material[2:]
        self.unit, self.maximum = (
            float(sph_kernel.kernel_unit(self.d)),
            MAX_NEIGHBOURS[self.d],
        )
        table = sph_kernel.wall_table(self.d)
        self.wall_table = ti.field(ti.f32, len(table))
        self.wall_table.from_numpy(table)
        self.sides = [int(side / 2) + 3 for side in box]
        self.strides = ti.Vector([int(np.prod(self.sides[:axis])) for axis in range(self.d)])
        self.starts = ti.field(ti.i32, int(np.prod(self.sides)) + 2)
        self.x, self.v, self.next_x, self.next_v, self.own, self.free_v, self.free_shift = (
            ti.Vector.field(self.d, ti.f32, self.count) for _ in range(7)
        )
        self.shift = ti.Vector.field(self.d, ti.f32, self.count)
        self.p, self.settled, self.needs = (ti.Vector.field(2, ti.f32, self.count) for _ in "123")
        self.give, self.counts = ti.field(ti.f32, self.count), ti.field(ti.i32, self.count)
        self.table = ti.field(ti.i32, (self.count, self.maximum))
        self.slopes = ti.field(ti.f32, (self.count, self.maximum))
        self.next_x.from_numpy(points.astype(np.float32))

    @ti.kernel
    def sub_step(self):
        self.sort()
        for i in self.x:
            self.measure(i)
        for momentum in ti.static(MOMENTUM):
            for i in self.x:
                self.v[i], self.shift[i] = self.motion(i, self.p)
            for i in self.x:
                self.press(i, momentum)
        for i in self.x:
            velocity, shift = self.motion(i, self.settled)
            free = self.x[i] + velocity + shift * 0.5
            self.next_x[i] = ti.math.clamp(free, 0.5, self.box - 0.5)
            self.next_v[i] = ti.select(abs(self.next_x[i] - free) < 1e-3, velocity, 0)

    @ti.func
    def cell(self, point):
        return (int(point * 0.5) + 1).dot(self.strides)

    @ti.func
    def sort(self):
        for c in self.starts:
            self.starts[c] = 0
        for _ in range(1):  # One thread sorts quicker than two that need atomics.
            for i in range(self.count):
                c = self.cell(self.next_x[i]) + 2
                self.starts[c] = self.starts[c] + 1
            for c in range(2, self.starts.shape[0]):
                self.starts[c] = self.starts[c] + self.starts[c - 1]
            for i in range(self.count):
                c = self.cell(self.next_x[i]) + 1
                place = self.starts[c]
                self.starts[c] = place + 1
                self.x[place], self.v[place] = self.next_x[i], self.next_v[i] + self.gravity
                self.p[place] = self.settled[i][0], 0

    @ti.func
    def measure(self, i):
        here, moving = self.x[i], self.v[i]
        density, steepness, count = self.unit, 0.0, 0
        gradient, mixed, pull, apart = here * 0, here * 0, here * 0, here * 0
        for row in range(3 ** (self.d - 1)):
            middle = self.cell(here) + (row % 3 - 1) * self.strides[1]
            if ti.static(self.d == 3):
                middle += (row // 3 - 1) * self.strides[2]
            for j in range(self.starts[middle - 1], self.starts[middle + 2]):
                offset = here - self.x[j]
                if offset.norm_sqr() < 4 and j != i and count < self.maximum:
                    distance = offset.norm()
                    rest = 1 - 0.5 * distance
                    slope, share = (
                        -5 * self.unit * rest**3,
                        self.unit * rest**4 * (1 + 2 * distance),
                    )
                    self.table[i, count], self.slopes[i, count] = j, slope
                    count += 1
                    density += share
                    steepness -= slope * distance
                    gradient += offset * slope
                    mixed += (self.v[j] - moving) * share * self.viscosity
                    pull += offset * (1 - distance) * rest * self.cohesion
                    if distance < 0.75:
                        apart += offset * (0.25 * (0.75 - distance) / (distance + 1e-6))
        for axis, side in ti.static(ti.ndrange(self.d, 2)):
            normal = ti.Vector.unit(self.d, axis, ti.f32) * (1 - 2 * side)
            place = max(abs(here[axis] - side * self.box[axis]), 0) * 32
            if place < 48:
                rise = self.wall_table[int(place) + 1] - self.wall_table[int(place)]
                share = self.wall_table[int(place)] + rise * (place - int(place))
                density += share
                steepness -= rise * 32
                gradient += normal * rise * 32
                rub = (moving - normal * moving.dot(normal)) * self.grip
                mixed -= rub * (share * self.hold / max(rub.norm(), self.hold))
        crowding = max(density, 1)
        self.free_v[i], self.free_shift[i] = moving + mixed / crowding + pull / crowding**2, apart
        self.own[i], self.counts[i], self.settled[i] = gradient, count, self.p[i]
        self.needs[i] = min(density - 0.95, 0), density - 1
        self.give[i] = 1 / (0.45 * steepness**2 + gradient.norm_sqr() + 0.01)

    @ti.func
    def motion(self, i, p: ti.template()):
        here = self.x[i]
        velocity = self.free_v[i] - self.own[i] * p[i][0]
        shift = self.free_shift[i] - self.own[i] * p[i][1]
        for k in range(self.counts[i]):
            j = self.table[i, k]
            gradient = (here - self.x[j]) * self.slopes[i, k]
            velocity -= gradient * p[j][0]
            shift -= gradient * p[j][1]
        if shift.norm_sqr() > 0.25:
            shift *= 0.5 / shift.norm()
        velocity = ti.select(here < 0.55, max(velocity, 0), velocity)
        velocity = ti.select(here > self.box - 0.55, min(velocity, 0), velocity)
        return velocity, ti.math.clamp(shift, 0.5 - here, self.box - 0.5 - here)

    @ti.func
    def press(self, i, momentum):
        here = self.x[i]
        growth = ti.Vector([self.own[i].dot(self.v[i]), self.own[i].dot(self.shift[i])])
        for k in range(self.counts[i]):
            j = self.table[i, k]
            offset = here - self.x[j]
            growth -= (
                ti.Vector([offset.dot(self.v[j]), offset.dot(self.shift[j])]) * self.slopes[i, k]
            )
        new = self.p[i] + (self.needs[i] + growth) * self.give[i]
        new[0] = ti.math.clamp(new[0], 0, 0.2)
        new[1] = max(new[1], -new[0])
        self.p[i], self.settled[i] = new + momentum * (new - self.settled[i]), new
