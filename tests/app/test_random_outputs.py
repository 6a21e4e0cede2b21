"""Seeded random effects come out alike from both renderers, a cluster and every exporter."""

import shutil
import subprocess

import numpy as np
import pytest
from support.opengl import difference, needs_opengl, on_both
from support.random_effects import random_effect, seeds

import motes as m

each_seed = pytest.mark.parametrize("seed", seeds(3))
pytestmark = pytest.mark.filterwarnings("ignore::motes.EffectWarning")
TIME = 0.61


def moment(seed, time=TIME):
    sim = m.Simulation(random_effect(seed))
    sim.advance(time)
    return sim


@needs_opengl
@each_seed
def test_the_gpu_draws_what_the_cpu_does(seed):
    cpu, gpu = on_both(moment(seed, TIME if seed % 7 else 0), (400, 300), transparent=seed % 5 == 2)
    cpu, gpu = (picture * picture[..., 3:] / 255 for picture in (cpu, gpu))
    assert difference(cpu, gpu, 4).mean() < 4
    assert difference(cpu, gpu, 20).max() < 12, "some part is quite different"


@each_seed
def test_a_cluster_renders_the_same_files(seed, cluster, tmp_path):
    def frames(folder, **where):
        options = {"size": (96, 72), "start": 0.4, "duration": 0.3, "fps": 20} | where
        m.render(random_effect(seed), tmp_path / folder / "#.png", **options)
        return {file.name: file.read_bytes() for file in (tmp_path / folder).iterdir()}

    here = frames("here")
    assert len(here) == 6 and frames("there", cluster=cluster) == here


@each_seed
def test_exports_hold_the_particles(seed, tmp_path):
    sim = moment(seed)
    with np.load(m.export(sim.effect, tmp_path / "a.npz", time=TIME)) as arrays:
        for name in sim.effect.emitters:
            assert np.array_equal(arrays[f"{name}.position"], sim[name].position)
    cloud = m.export(sim.effect, tmp_path / "a.ply", time=TIME).read_bytes()
    assert f"element vertex {len(sim)}\n".encode() in cloud
    usd = pytest.importorskip("pxr.Usd")
    stage = usd.Stage.Open(str(m.export(sim.effect, tmp_path / "a.usdc", time=TIME)))
    points = stage.GetAttributeAtPath("/Effect/Particles/first.points").Get(0)
    assert len(points) == len(sim["first"])


@pytest.mark.skipif(not shutil.which("povray"), reason="needs povray")
@each_seed
def test_povray_traces_the_export(seed, tmp_path):
    m.export(random_effect(seed), tmp_path / "a.pov", time=TIME, size=(16, 12))
    run = subprocess.run(["povray", "a.ini", "-D", "-A"], cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()[-1500:]
    assert len([*tmp_path.glob("a*.png")]) == 1
