"""Exporting a million particles, against writing the same arrays with the library alone.

Our time is the whole of `m.export`, so it includes simulating them.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pxr import Sdf, Usd, UsdGeom, Vt

import motes as m
from benchmarks.timing import THREADS, Result, race

COUNT, FRAMES, FPS = 1_000_000, 10, 30
CLOUD = m.Effect(
    m.Emitter(
        burst=COUNT,
        lifetime=m.Range(5, 9),
        spread=180,
        speed=m.Range(1, 5),
        forces=[m.Gravity()],
        look=m.Sprite(size=m.Curve([0.02, 0.01]), color=m.Curve(["white", "red"])),
    ),
    camera=m.Camera(),
    duration=FRAMES / FPS,
)


def frames() -> list[dict[str, np.ndarray]]:
    """Every frame's arrays, ready in memory."""
    with TemporaryDirectory() as folder:
        m.export(CLOUD, Path(folder, "#.npz"), fps=FPS)
        archives = (np.load(Path(folder, f"{n}.npz")) for n in range(FRAMES))
        ready = [{name.split(".")[-1]: archive[name] for name in archive} for archive in archives]
    for arrays in ready:
        levels = np.column_stack([arrays["color"], arrays["opacity"]]) * 255
        arrays |= {"rgba": levels.astype(np.uint8).view("<u4")[:, 0], "emitter": np.uint32(0)}
    return ready


def with_usd(path: Path, ready: list[dict[str, np.ndarray]]) -> None:
    stage = Usd.Stage.CreateNew(str(path))
    points = UsdGeom.Points.Define(stage, "/Points")
    vectors = {
        "position": points.CreatePointsAttr(),
        "velocity": points.CreateVelocitiesAttr(),
        "color": points.CreateDisplayColorPrimvar("vertex"),
    }
    numbers = {
        "size": points.CreateWidthsAttr(),
        "opacity": points.CreateDisplayOpacityPrimvar("vertex"),
    }
    for name in ("age", "lifetime", "intensity"):
        numbers[name] = UsdGeom.PrimvarsAPI(points).CreatePrimvar(
            name, Sdf.ValueTypeNames.FloatArray, "vertex"
        )
    ids = UsdGeom.PrimvarsAPI(points).CreatePrimvar("id", Sdf.ValueTypeNames.IntArray, "vertex")
    for frame, arrays in enumerate(ready):
        ids.Set(Vt.IntArray.FromNumpy(arrays["id"].astype(np.int32)), frame)
        points.CreateIdsAttr().Set(Vt.Int64Array.FromNumpy(arrays["id"].view(np.int64)), frame)
        for attributes, kind in ((vectors, Vt.Vec3fArray), (numbers, Vt.FloatArray)):
            for name, attribute in attributes.items():
                attribute.Set(kind.FromNumpy(arrays[name]), frame)
    stage.Save()


def with_numpy(folder: Path, ready: list[dict[str, np.ndarray]]) -> None:
    """The same 52 bytes a particle, with the colours already in bytes."""
    numbers = [(name, "<f4") for name in ("size", "age", "lifetime", "intensity")]
    row = [
        ("position", "<f4", 3),
        ("velocity", "<f4", 3),
        *numbers,
        ("rgba", "<u4"),
        ("id", "<u4"),
        ("emitter", "<u4"),
    ]
    for frame, arrays in enumerate(ready):
        rows = np.empty(COUNT, row)
        for name, *_ in row:
            rows[name] = arrays[name]
        with open(folder / f"peer_{frame}.ply", "wb") as file:
            file.write(b"ply\nformat binary_little_endian 1.0\nend_header\n")
            rows.tofile(file)


def run() -> Iterator[Result]:
    ready = frames()
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name, peer_name, peer in (
            ("ours.usdc", "usd-core", lambda: with_usd(folder / "peer.usdc", ready)),
            ("ours.ply", "NumPy", lambda: with_numpy(folder, ready)),
        ):
            times = race(
                lambda name=name: m.export(CLOUD, folder / name, fps=FPS, threads=THREADS),
                peer,
                rounds=3,
            )
            ours, theirs = (1000 * seconds / FRAMES for seconds in times)
            workload = f"a million particles to {Path(name).suffix}"
            yield Result(workload, ours, peer_name, theirs, "ms a frame")
