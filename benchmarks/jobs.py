"""The main job, `motes render campfire`, beside only encoding its frames."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

import motes as m
from benchmarks.timing import THREADS, Result, race

SIZE, FPS = (1280, 720), 30


def run() -> Iterator[Result]:
    effect = m.load("campfire")
    frames = list(_frames(effect))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "campfire.mp4")
        command = [sys.executable, "-m", "motes", "render", "campfire", f"--threads={THREADS}"]
        encoding, job, whole = race(
            lambda: _encode(frames, path),
            lambda: m.render(effect, path, threads=THREADS),
            lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True),
            rounds=5,
        )
    yield Result("main job", job, "only encoding, x264 medium", encoding, "s")
    yield Result("main job, as a command", whole, "only encoding, x264 medium", encoding, "s")


def _frames(effect: m.Effect) -> Iterator[np.ndarray]:
    sim, renderer = m.Simulation(effect, threads=THREADS), m.Renderer(SIZE)
    for frame in range(round(effect.duration * FPS)):
        sim.seek(frame / FPS)
        yield renderer.draw(sim)


def _encode(frames: list[np.ndarray], path: Path) -> None:
    """x264 with its default quality, and the quicker of its two kinds of threading."""
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=FPS, options={"preset": "medium"})
        context = stream.codec_context
        context.width, context.height = SIZE
        context.pix_fmt, context.thread_count, context.thread_type = "yuv420p", THREADS, "FRAME"
        for n, pixels in enumerate(frames):
            frame = av.VideoFrame.from_numpy_buffer(pixels, format="rgba")
            frame.pts = n
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
