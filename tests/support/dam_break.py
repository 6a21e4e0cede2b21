"""A collapsing column of water, as measured and as simulated.

J. C. Martin and W. J. Moyce, "An experimental study of the collapse of liquid columns on a rigid
horizontal plane", Phil. Trans. R. Soc. A 244 (1952), 312-324: figure 3, a column 2.25 inches wide
and twice as high. The numbers are as the PySPH project read them off that figure, in
pysph/examples/db_exp_data.py.
"""

import numpy as np

import motes as m

TIMES = np.array([0.832, 1.219, 1.997, 2.547, 3.345, 4.034, 4.418, 5.091, 5.685, 6.306])
"""In units of sqrt(width / 2g)."""
FRONTS = np.array([1.217, 1.474, 2.292, 2.995, 4.134, 4.944, 5.881, 6.980, 7.945, 8.966])
"""From the back wall, in widths."""


def simulated_fronts(times, dimensions=2, across=20):
    """For a column a meter wide, of that many particles across."""
    meter = 100 if dimensions == 2 else 1
    spacing, up = meter / across, -1 if dimensions == 2 else 1
    depth = [meter][: dimensions - 2]
    water = m.Emitter(
        shape=m.Box([meter, 2 * meter, *depth]),
        position=[meter / 2, up * meter, 0][:dimensions],
        region="fill",
        lifetime=99,
        forces=[m.Gravity(), m.Liquid(spacing)],
        collide=[m.Slide()],
    )
    channel = m.Object(
        m.Box([12 * meter, 4 * meter, *depth]), position=[6 * meter, 2 * up * meter, 0][:dimensions]
    )
    canvas = [1200, 400] if dimensions == 2 else None
    sim = m.Simulation(m.Effect(water, objects={"channel": channel}, canvas=canvas))
    fronts = []
    for time in times:
        sim.seek(time / np.sqrt(2 * 9.81))
        fronts.append((sim["particles"].position[:, 0].max() + spacing / 2) / meter)
    return np.array(fronts)
