"""The grid of air by itself."""

import numpy as np
import pytest

from motes.geometry.quads import padded
from motes.runtime.solvers.air import Air

GRIDS = [(48, 60), (20, 24, 18)]


def offsets_from_middle(air):
    return np.moveaxis(np.indices(air.shape), 0, -1) - (np.array(air.shape) - 1) / 2


def block(air, is_solid, velocity=0.0):
    inner = (slice(1, -1),) * len(air.shape)
    solid = np.flatnonzero(np.pad(is_solid[inner], 1))
    air.block(solid, np.zeros((len(solid), len(air.shape))) + velocity)


def divergence(faces):
    """Of the inner cells, from the flow through each one's low faces."""
    axes = range(faces.ndim - 1)
    outflow = sum(np.roll(faces[..., axis], -1, axis) - faces[..., axis] for axis in axes)
    return outflow[(slice(1, -1),) * len(axes)]


@pytest.mark.parametrize("cells", GRIDS)
@pytest.mark.parametrize("collider", ["none", "shell", "plate"])
def test_projection_leaves_under_one_percent_of_the_divergence(cells, collider):
    air, axes = Air(cells), range(len(cells))
    offsets = offsets_from_middle(air)
    distance = np.linalg.norm(offsets, axis=-1)
    solids = {
        "none": distance < 0,
        "shell": abs(distance - 6) <= 0.5,
        "plate": (offsets[..., 1] == 0.5) & (distance < 8),
    }
    block(air, solids[collider])
    noise = np.random.default_rng(0).normal(size=offsets.shape)
    air.cells[..., : len(cells)] = noise + offsets * np.exp(-distance / 6)[..., None]
    means = [(air.cells[..., k] + np.roll(air.cells[..., k], 1, k)) / 2 for k in axes]
    before = divergence(np.stack(means, axis=-1))
    air.project()
    after = divergence(air.faces)
    assert np.linalg.norm(after) < 0.01 * np.linalg.norm(before)
    assert abs(after).max() < 0.01 * abs(before).max()


@pytest.mark.parametrize(
    ("cells", "at_the_side"), [((90, 90), 1 + 1 / 4), ((44, 44, 44), 1 + 1 / 16)]
)
def test_wind_passes_a_ball_as_potential_flow_does(cells, at_the_side):
    air, d = Air(cells), len(cells)
    radius = 8 if d == 2 else 5
    block(air, np.linalg.norm(offsets_from_middle(air), axis=-1) <= radius)
    air.blow((1.0, 0.0, 0.0)[:d])
    air.project()
    beside, ahead = air.flow_at(padded((np.array(cells) + 1) / 2 + 2 * radius * np.eye(d)[[1, 0]]))
    assert beside[0] == pytest.approx(at_the_side, abs=0.05)
    assert ahead[0] == pytest.approx(1 - 1 / 2**d, abs=0.05)


def test_a_moving_plate_drives_the_air_before_it():
    air = Air((40, 40))
    offsets = offsets_from_middle(air)
    block(air, (offsets[..., 0] == 0.5) & (abs(offsets[..., 1]) < 12), velocity=(5.0, 0.0))
    air.project()
    assert air.flow_at(padded(np.array([[21.5, 20.5]])))[0, 0] == pytest.approx(5)
    assert air.flow_at(padded(np.array([[24.0, 20.5]])))[0, 0] > 3


@pytest.mark.parametrize("cells", GRIDS)
def test_wind_carries_heat_along_without_smearing_it(cells):
    air = Air(cells)
    offsets = offsets_from_middle(air)

    def spot(height):
        away = offsets - np.eye(len(cells))[1] * height
        return np.exp(-(away**2).sum(axis=-1) / 18)

    air.cells[..., 3] = spot(-3)
    air.blow((0.0, 12.0, 0.0)[: len(cells)])
    for _ in range(30):
        air.step(1 / 60, (0.0,) * len(cells), cooling=0, vorticity=0)
    assert abs(air.cells[..., 3] - spot(3)).max() < 0.1


def test_confinement_keeps_a_swirl_spinning():
    def spin_left(vorticity):
        air = Air((40, 40))
        x, y = np.moveaxis(offsets_from_middle(air), -1, 0)
        air.cells[..., :2] = np.stack([-y, x], -1) * 8 * np.exp(-(x * x + y * y) / 12)[..., None]
        for _ in range(60):
            air.step(1 / 60, (0.0, 0.0), cooling=0, vorticity=vorticity)
        return abs(air.faces).max()

    assert spin_left(2) > 1.2 * spin_left(0)
