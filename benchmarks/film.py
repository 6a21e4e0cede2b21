"""What film work adds: a plate, a posed mesh, a lens, and the analysis of a song."""

import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import av
import numpy as np

import motes as m
from benchmarks import sprites
from benchmarks.timing import THREADS, Result, race
from motes.assets.sound_analysis import sound_table
from motes.backend.functions.entries import bound
from motes.geometry.animation import MeshAnimation, Skinner

_FRAMES, _VERTICES, _JOINTS, _BLUR, _RATE = 120, 50_000, 60, 20, 44_100


def plate(folder: Path, size: tuple[int, int]) -> Result:
    footage = m.render("campfire", folder / "plate.mp4", size=size, duration=_FRAMES / 30)

    def decode() -> None:
        with av.open(str(footage)) as container:
            container.streams.video[0].thread_type = "AUTO"
            converter = av.video.reformatter.VideoReformatter()
            for frame in container.decode(video=0):
                converter.reformat(frame, format="rgba").to_ndarray()

    def draw(**film: object) -> None:
        effect = m.load("magic")
        sim = m.Simulation(effect.replace(film=effect.film.replace(**film)), threads=THREADS)
        renderer = m.Renderer(size)
        for _ in range(_FRAMES):
            renderer.draw(sim)
            sim.advance(1 / 30)

    times = race(lambda: draw(plate=footage), lambda: draw(background="black"), decode, rounds=7)
    over, bare, peer = (x / _FRAMES * 1e3 for x in times)
    name = f"what a {size[1]}p plate adds to `magic`"
    return Result(name, over - bare, "decoding it to RGB", peer, "ms a frame")


def _pose(skinner: Skinner, frame: int, _stop: int) -> None:
    skinner.pose(0.01 * frame + 0.005)


def posing() -> Result:
    random = np.random.default_rng(1)
    matrices = random.normal(size=(2, _JOINTS, 4, 3)).astype(np.float32)
    points = np.c_[random.normal(size=(_VERTICES, 3)), np.ones(_VERTICES)].astype(np.float32)
    joints = random.integers(_JOINTS, size=(_VERTICES, 4))
    weights = random.dirichlet(np.ones(4), _VERTICES).astype(np.float32)
    animation = MeshAnimation(
        np.array([0, 1], np.float32),
        matrices.reshape(2, -1),
        points[:, :3].copy(),
        (12 * joints).astype(np.uint32),
        weights,
        np.zeros((_VERTICES, 0, 3), np.float32),
        np.zeros(_VERTICES, np.uint32),
    )
    pose, frames = bound(_pose, Skinner(animation)), count()

    def einsum() -> np.ndarray:
        blended = np.einsum("vk,vkij->vij", weights, np.take(matrices[1], joints, axis=0))
        return np.einsum("vi,vij->vj", points, blended)

    assert np.allclose(animation.vertices_at(1), einsum(), atol=1e-4)
    ours, peer = race(lambda: pose(next(frames), 0), einsum, rounds=25)
    return Result("posing 50,000 vertices", ours * 1e3, "NumPy's `einsum`", peer * 1e3, "ms")


def lens() -> Result:
    """The sparks fill a deep view. Each is as many pixels wide as on the canvas."""
    (number, diameter), (width, height) = sprites.WORKLOADS["sparks"], sprites.SIZE
    look = sprites.sprites("sparks").effect.emitters["particles"].look
    focal, focus = height, 10
    # 1 / depth is even over (0.5, 1.5) / focus, so the mean blur is a quarter of this.
    aperture = _BLUR * 4 * focus / focal
    spot = f"vec(random(-0.5, 0.5) * {width / focal}, random(-0.5, 0.5), -1) * depth"
    emitter = m.Emitter(
        burst=number,
        attributes={"depth": f"{focus} / random(0.5, 1.5)"},
        rules=m.Rule("born", set={"position": spot}),
        look=look[0].replace(size=f"{diameter / focal} * depth"),
    )
    fov, renderer = 2 * np.degrees(np.arctan(0.5)), m.Renderer(sprites.SIZE)
    cameras = [m.Camera(0, (0, 0, -focus), fov, aperture=x) for x in (aperture, 0)]
    sims = [m.Simulation(m.Effect(emitter, camera=x), threads=THREADS) for x in cameras]
    for sim in sims:
        sim.advance(0.1)
    ours, peer = race(*(lambda sim=sim: renderer.draw(sim) for sim in sims), rounds=25)
    name = f"sparks, blurred {_BLUR} px wide on average"
    return Result(name, ours * 1e3, "the sharp frame", peer * 1e3, "ms a frame")


def song(folder: Path) -> Result:
    time, file = np.arange(300 * _RATE) / _RATE, folder / "song.mp3"
    drums = np.random.default_rng(2).normal(size=(2, len(time))) * np.exp(-12 * (time % 0.5))
    samples = 0.2 * (drums + np.sin(2 * np.pi * 110 * (1 + time // 2 % 4) * time))
    with av.open(str(file), "w") as container:
        stream = container.add_stream("libmp3lame", _RATE, bit_rate=192_000)
        frame = av.AudioFrame.from_ndarray(samples.astype(np.float32), "fltp", "stereo")
        frame.sample_rate = _RATE
        container.mux([*stream.encode(frame), *stream.encode()])

    def decode() -> None:
        with av.open(str(file)) as container:
            for _ in container.decode(audio=0):
                pass

    ours, peer = race(lambda: sound_table.__wrapped__(file), decode, rounds=5)
    return Result("analysing a five-minute MP3", ours, "decoding it", peer, "s")


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        yield plate(Path(folder), (1920, 1080))
        yield posing()
        yield lens()
        yield song(Path(folder))
