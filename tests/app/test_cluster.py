"""Renders on real Dask clusters, on this machine's loopback."""

import importlib
import os
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image

import motes as m
from motes.app.jobs import cluster as clusters
from motes.app.jobs.bundle import pack
from motes.app.jobs.progress import JobProgress, reporting_to
from motes.model.input_files import files_of

distributed = pytest.importorskip("distributed")


def spray(folder):
    texture = np.random.default_rng(1).integers(0, 256, (4, 4, 4), np.uint8)
    Image.fromarray(texture).save(folder / "texture.png")
    look = m.Sprite(size=6, texture=folder / "texture.png")
    emitter = m.Emitter(rate=100, position=(32, 16), speed=m.Range(5, 30), spread=180, look=look)
    return m.Effect(emitter, canvas=(64, 32), duration=3)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def scheduler():
    options = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=0, dashboard_address=None, **options) as cluster:
        yield cluster


@pytest.fixture
def workers(scheduler, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
    command += ["--no-nanny", "--nthreads=1", "--host=127.0.0.1", f"--local-directory={tmp_path}"]
    command += ["--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    started = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
    try:
        scheduler.wait_for_workers(2, timeout=120)
        yield started
    finally:
        for worker in started:
            worker.kill()
            worker.wait()


def test_frames_equal_a_plain_render_though_a_worker_is_killed(tmp_path, scheduler, workers):
    class KillingAWorker(JobProgress):
        def advance(self, frames=1):
            super().advance(frames)
            if self.done == 20:
                workers[0].kill()

    effect = spray(tmp_path)
    m.render(effect, tmp_path / "plain/##.png")
    with reporting_to(KillingAWorker()) as progress:
        m.render(effect, tmp_path / "spread/##.png", cluster=scheduler.scheduler_address)
    assert progress.done == 90
    assert workers[0].poll() is not None
    assert contents(tmp_path / "spread") == contents(tmp_path / "plain")

    broken = spray(tmp_path)
    (tmp_path / "texture.png").write_text("not a picture")
    with pytest.raises(m.EffectError, match=r"texture\.png"):
        m.render(broken, tmp_path / "a.mp4", cluster=scheduler.scheduler_address)


def test_local_workers_make_the_same_video(tmp_path):
    plain = m.render(spray(tmp_path), tmp_path / "plain.mp4", threads=1)
    spread = m.render(spray(tmp_path), tmp_path / "spread.mp4", threads=1, cluster="local")
    assert spread.read_bytes() == plain.read_bytes()


@pytest.mark.parametrize(
    ("death", "words"),
    [
        ("os.write(2, b'out of cheese'); os._exit(7)", "exited with code 7.* out of cheese"),
        pytest.param(
            "os.kill(os.getpid(), 9)",
            "killed, perhaps for lack of memory",
            marks=pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals"),
        ),
    ],
)
def test_a_local_worker_finds_the_callers_modules_and_its_death_is_explained(
    tmp_path, monkeypatch, death, words
):
    (tmp_path / "fatal.py").write_text(f"import os\ndef script(*_): {death}")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "fatal", raising=False)
    rules = [m.Script(importlib.import_module("fatal").script)]
    effect, began = m.Effect(m.Emitter(burst=1, rules=rules)), time.monotonic()
    with pytest.raises(OSError, match=f"A local worker died: .*{words}"):
        m.render(effect, tmp_path / "a.png", size=(8, 8), time=0.5, cluster="local")
    assert time.monotonic() - began < clusters.NO_WORKER_SECONDS


def test_a_parcel_carries_files_and_functions(tmp_path):
    effect = spray(tmp_path)
    parcel = pack((effect, lambda: 7), files_of(effect))
    sent = (tmp_path / "texture.png").read_bytes()
    (tmp_path / "texture.png").unlink()
    arrived, function = parcel.unpack(tmp_path / "elsewhere")
    assert [path.read_bytes() for path in files_of(arrived)] == [sent]
    assert function() == 7


@pytest.mark.parametrize("listens", [False, True])
def test_an_unreachable_scheduler_fails_within_seconds(tmp_path, monkeypatch, listens):
    monkeypatch.setattr(clusters, "CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if listens:
            ours.listen()
        address, began = f"tcp://127.0.0.1:{ours.getsockname()[1]}", time.monotonic()
        with pytest.raises(m.EffectError, match=f"no Dask scheduler answers at {address}"):
            m.render(spray(tmp_path), tmp_path / "out/a.mp4", cluster=address)
    assert time.monotonic() - began < 10
    assert contents(tmp_path / "out") == {}


def test_a_cluster_without_workers_says_how_to_start_one(tmp_path, monkeypatch, scheduler):
    monkeypatch.setattr(clusters, "NO_WORKER_SECONDS", 0.3)
    with pytest.raises(ConnectionError, match="dask worker tcp://"):
        m.render(spray(tmp_path), tmp_path / "a.mp4", cluster=scheduler.scheduler_address)


def test_a_machine_with_another_version_is_named(tmp_path, monkeypatch, scheduler):
    monkeypatch.setattr(clusters, "VERSION", "0.1")
    with pytest.raises(m.EffectError, match=r"the scheduler has motes .+ Install motes 0\.1"):
        m.render(spray(tmp_path), tmp_path / "a.mp4", cluster=scheduler.scheduler_address)
