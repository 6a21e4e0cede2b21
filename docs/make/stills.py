"""Draws one moment of an effect, for the other scripts here."""

import numpy as np

import motes as m


def still(effect: m.Effect, size: tuple[int, int], time: float) -> np.ndarray:
    """(height, width, 3) bytes of sRGB."""
    sim = m.Simulation(effect)
    sim.seek(time)
    return m.Renderer(size).draw(sim)[..., :3]
