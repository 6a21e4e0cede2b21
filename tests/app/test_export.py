"""The job around the exporters. Each format's own tests are in `formats`."""

import os

import numpy as np
import pytest

import motes as m
from motes.app.jobs.progress import Cancelled, JobProgress, reporting_to

SPRAY = m.Effect(m.Emitter(rate=50, speed=m.Range(1, 3), spread=40), duration=1)


class StopAtSix(JobProgress):
    def advance(self, frames=1):
        self.is_cancelled = self.done == 6
        super().advance(frames)


def contents(folder):
    def read(path):
        if path.suffix != ".npz":
            return path.read_bytes()
        with np.load(path) as arrays:
            return {name: array.tobytes() for name, array in arrays.items()}

    return {path.relative_to(folder): read(path) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["a.pov", "##.ply", "a.npz", "a.usda"])
def test_a_resumed_export_equals_one_that_was_never_stopped(tmp_path, name):
    if name == "a.usda":
        pytest.importorskip("pxr")
    m.export(SPRAY, tmp_path / "plain" / name, fps=10)
    resumed = tmp_path / "resumed" / name
    with reporting_to(StopAtSix()), pytest.raises(Cancelled):
        m.export(SPRAY, resumed, fps=10, resume=True)
    with pytest.raises(m.EffectError, match="different effect"):
        m.export(SPRAY, resumed, fps=10, seed=2, resume=True)
    with reporting_to(JobProgress()) as progress:
        m.export(SPRAY, resumed, fps=10, resume=True)
    assert 4 <= progress.kept < progress.done == 10
    assert contents(tmp_path / "resumed") == contents(tmp_path / "plain")


@pytest.mark.parametrize(("name", "words"), [("a.mp4", "render"), ("a.usdx", r"\.usdc")])
def test_an_export_refuses_other_formats(tmp_path, name, words):
    with pytest.raises(m.EffectError, match=words):
        m.export(SPRAY, tmp_path / name)
    assert os.listdir(tmp_path) == []


def test_an_empty_export_says_why(tmp_path):
    with pytest.warns(m.EffectWarning, match="holds no particles: there were no births"):
        m.export(m.Effect(m.Emitter()), tmp_path / "a.npz", duration=0.1)


def test_frames_left_from_a_longer_export_are_pointed_out(tmp_path):
    effect = m.Effect(m.Emitter(burst=1))
    m.export(effect, tmp_path / "a.ply", duration=0.1)
    with pytest.warns(m.EffectWarning, match=r"a_0001\.ply .* earlier, longer run"):
        m.export(effect, tmp_path / "a.ply", duration=0.01)


def test_a_late_still_has_the_ids_of_a_full_run(tmp_path):
    parent = m.Emitter(rate=9, lifetime=0.4, rules=m.Rule("dying", emit="child"))
    effect = m.Effect({"parent": parent, "child": m.Emitter(lifetime=0.4)})
    sim = m.Simulation(effect)
    sim.advance(10)
    with np.load(m.export(effect, tmp_path / "late.npz", time=10)) as saved:
        assert saved["child.id"].tolist() == sim["child"].id.tolist() == [83, 84, 85, 86]
