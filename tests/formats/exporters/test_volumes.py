"""Gas in OpenVDB files, as OpenVDB and Blender read them, and in POV-Ray's media."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from pytest import approx
from support.air import STILL, places_of, plane_of

import motes as m
from motes.runtime.solvers.gas.grid import FUEL, HEAT, SMOKE

SYSTEM_PYTHON = "/usr/bin/python3"
READ = """
import json, sys, pyopenvdb
found = {}
for grid in pyopenvdb.readAll(sys.argv[1])[0]:
    items = [(grid.transform.indexToWorld(x.min), x.value) for x in grid.citerOnValues()]
    found[grid.name] = [[x for x, _ in items], [x for _, x in items]]
print(json.dumps(found))
"""
IN_BLENDER = """
import bpy, json, os, sys
bpy.ops.wm.read_factory_settings(use_empty=True)
folder, found = sys.argv[-1], []
bpy.ops.object.volume_import(directory=folder, files=[{"name": x} for x in os.listdir(folder)])
for frame in (2, 4):
    bpy.context.scene.frame_set(frame)
    thing = bpy.context.object.evaluated_get(bpy.context.evaluated_depsgraph_get())
    assert thing.data.grids.load() and all(grid.load() for grid in thing.data.grids)
    grids = {grid.name: grid.data_type for grid in thing.data.grids}
    found.append([grids, [list(corner) for corner in thing.bound_box]])
print("FOUND", json.dumps(found), flush=True)
os._exit(0)
"""


def has_openvdb():
    command = [SYSTEM_PYTHON, "-I", "-c", "import pyopenvdb"]
    is_there = sys.platform == "linux" and shutil.which(SYSTEM_PYTHON)
    return is_there and not subprocess.run(command, capture_output=True).returncode


needs_openvdb = pytest.mark.skipif(not has_openvdb(), reason="needs Debian's python3-openvdb")


def read(path):
    text = subprocess.check_output([SYSTEM_PYTHON, "-I", "-c", READ, path])
    return {name: [np.array(x) for x in grid] for name, grid in json.loads(text).items()}


def ball(position, radius=0.3, look=(), **fields):
    """Of gas that only drifts with the wind."""
    gas = m.Gas(**{"smoke": 0.5, "heat": 0.75, "radius": radius, "stir": 0} | STILL | fields)
    return m.Emitter(burst=1, lifetime=0.01, position=position, forces=[gas], look=look)


@needs_openvdb
@pytest.mark.parametrize("position", [(0, 0, 0), (204.8, -6.4, 33)])
def test_every_voxel_has_the_simulations_value_at_its_place(position, tmp_path):
    """The first straddles eight of the root's children, and the second other borders of nodes."""
    effect = m.Effect(ball(position, fuel=0.25, burn=0, wind=(1, 0, -0.5)))
    m.export(effect, tmp_path / "a.vdb", time=0.1)
    grids, sim = read(tmp_path / "a.vdb"), m.Simulation(effect)
    sim.advance(0.1)
    assert set(grids) == {"density", "temperature", "flame", "velocity"}
    for name, plane in (("density", SMOKE), ("temperature", HEAT), ("flame", FUEL)):
        places, values = grids[name]
        cells = np.rint((places - places_of(sim)[0, 0, 0]) / 0.05).astype(int)
        assert places == approx(places_of(sim)[tuple(cells.T)], abs=1e-6)
        assert values == approx(plane_of(sim, plane)[tuple(cells.T)])
        assert len(values) == (plane_of(sim, plane) > 0.001).sum() > 500
    assert abs(grids["velocity"][1] - (1, 0, -0.5)).max() < 1e-4


@needs_openvdb
def test_a_sequence_is_in_metres_with_y_up_and_moves_between_steps(tmp_path):
    effect = m.Effect(ball((100, 50), 30, wind=(0, 100)), canvas=(400, 300), steps_per_second=20)
    m.export(effect, tmp_path / "gas/####.vdb", fps=50, duration=0.2)
    assert read(tmp_path / "gas/0000.vdb")["density"][1].size == 0
    for frame in (6, 7, 9):
        grids = read(tmp_path / f"gas/{frame:04}.vdb")
        middle = np.average(grids["density"][0], axis=0, weights=grids["density"][1])
        assert middle == approx((1, 2.5 - (frame / 50 - 0.05), 0), abs=0.004)
        assert grids["velocity"][1].mean(axis=0) == approx((0, -1, 0), abs=1e-4)


@needs_openvdb
def test_each_body_of_air_has_its_own_grids(tmp_path):
    effect = m.Effect({"a": ball(0), "b": ball((3, 0, 0), group="fog bank")})
    m.export(effect, tmp_path / "a.vdb", time=0.1)
    grids = read(tmp_path / "a.vdb")
    assert [grids[x][0][:, 0].mean() for x in ("density", "density_fog_bank")] == approx(
        [0, 3], abs=0.01
    )


@pytest.mark.skipif(not shutil.which("blender"), reason="needs Blender")
def test_blender_imports_the_sequence(tmp_path):
    effect = m.Effect(ball((1, 2, 3), wind=(5, 0, 0)))
    m.export(effect, tmp_path / "gas/####.vdb", fps=10, duration=0.4)
    command = ["blender", "-b", "--factory-startup", "--python-expr", IN_BLENDER, "--"]
    # Blender takes the first Python on the path for its own.
    plain = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)}
    said = subprocess.check_output([*command, tmp_path / "gas"], env=plain, text=True, timeout=120)
    for (grids, corners), time in zip(json.loads(said.split("FOUND")[1]), (0.1, 0.3), strict=True):
        scalars = dict.fromkeys(("density", "flame", "temperature"), "FLOAT")
        assert grids == scalars | {"velocity": "VECTOR_FLOAT"}
        # Its box is of whole leaves, which are 0.4 wide, round a ball that has blurred a little.
        middle = np.array([1 + 5 * (time - 1 / 60), 2, 3])
        reaches = np.array([middle - np.min(corners, axis=0), np.max(corners, axis=0) - middle])
        assert ((reaches > 0.25) & (reaches < 0.3 + 0.1 + 0.4)).all()


def test_an_effect_without_gas_is_refused(tmp_path):
    with pytest.raises(m.EffectError, match=r'a.vdb: .*no emitter has a "gas" force'):
        m.export("fountain", tmp_path / "a.vdb", time=0)
    assert not list(tmp_path.iterdir())


def test_a_format_of_particles_warns_that_it_has_no_gas(tmp_path):
    with pytest.warns(m.EffectWarning, match=r"look\[0\]: .*not their gas"):
        m.export(m.Effect(ball(0, look="pyro")), tmp_path / "a.ply", time=0)


@pytest.mark.skipif(not shutil.which("povray"), reason="needs POV-Ray")
@pytest.mark.parametrize("canvas", [None, (200, 200)])
def test_pov_ray_traces_the_same_glow_and_smoke(canvas, tmp_path):
    look = m.Pyro(density="3 * gas.smoke / meter", color="black", detail=0, light=0)
    look = look.replace(glow="1.5 * gas.heat / meter", glow_color="#ff6000")
    source = ball((70, 80), 60, look) if canvas else ball((-0.4, 0.3, 0.8), 0.6, look)
    scene = {"canvas": canvas} if canvas else {"camera": m.Camera((2, 0, 4), (0, 0, 0))}
    effect = m.Effect(source, film=m.Film("#4060c0"), **scene)
    m.export(effect, tmp_path / "a.pov", time=0.1, size=(64, 64))
    subprocess.run(["povray", "a.ini", "-A"], cwd=tmp_path, check=True, capture_output=True)
    sim = m.Simulation(effect)
    sim.advance(0.1)
    ours = m.Renderer((64, 64)).draw(sim)[..., :3].astype(int)
    theirs = np.asarray(Image.open(tmp_path / "a.png").convert("RGB"), int)
    assert np.ptp(ours[..., 0]) > 40
    assert abs(ours - theirs).mean() < 1.5
    assert abs(ours - theirs).max() < 20
