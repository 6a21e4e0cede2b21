"""Makes the gallery's music and its walking figure."""

import json
import struct
from pathlib import Path

import av
import numpy as np
from scipy.signal import butter, fftconvolve, sosfilt
from scipy.spatial.transform import Rotation

import motes as m
from motes.model.gallery import FOLDER

RATE, SECONDS = 48_000, 7


def music() -> np.ndarray:
    """Three drums, a hit at two seconds, a chord with a pulse, and a gust."""
    time, random = np.arange(RATE * SECONDS) / RATE, np.random.default_rng(0)
    noise = random.normal(size=len(time))

    def after(start: float, decay: float) -> np.ndarray:
        return (time >= start) * np.exp(-np.abs(time - start) / decay)

    def drum(start: float, decay: float) -> np.ndarray:
        since = np.maximum(time - start, 0)
        body = np.sin(2 * np.pi * (48 * since + 3.5 * (1 - np.exp(-35 * since))))
        return body * after(start, decay) + 0.2 * noise * after(start, 0.006)

    def band(low: float, high: float) -> np.ndarray:
        return sosfilt(butter(2, (low, high), "band", fs=RATE, output="sos"), noise)

    drums = sum(0.5 * drum(x, 0.11) for x in (0.5, 1, 1.5, 2.5, 3, 3.5, 4)) + 0.7 * drum(2, 0.4)
    notes = 110 * 2 ** (np.array([0, 7, 12, 16, 19, 23, 26]) / 12)
    chord = sum(np.sin(2 * np.pi * x * time) / (2 + n) for n, x in enumerate(notes))
    gust = band(300, 2500) * np.exp(-(((time - 5) / 0.7) ** 2))
    dry = drums + (0.16 * chord * after(2, 1.8) + 0.1 * band(4000, 12000) * after(2, 0.35))
    dry = (dry + 0.16 * gust) * np.minimum(SECONDS - time, 1)
    halls = random.normal(size=(2, RATE)) * np.exp(-6 * time[:RATE]) * 0.002
    both = dry + np.array([fftconvolve(dry, hall)[: len(time)] for hall in halls])
    return 0.85 * both / np.abs(both).max()


def write_music(path: Path) -> None:
    with av.open(str(path), "w", options={"fflags": "bitexact"}) as container:
        stream = container.add_stream("libopus", RATE, bit_rate=48_000)
        frame = av.AudioFrame.from_ndarray(music().astype(np.float32), "fltp", "stereo")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux([*stream.encode(frame), *stream.encode()])


SKIN, COAT, TROUSERS, SHOES, HAIR = "#e0a47c", "#e0452c", "#27508f", "#f2e6cf", "#3a2416"
# A bone's parent, its two ends, the radius at each, and its colour. The figure faces +z.
BONES = {
    "hips": (None, (0, 0.95, 0), (0, 1.03, 0), 0.125, 0.115, TROUSERS),
    "chest": ("hips", (0, 1.08, 0), (0, 1.35, 0.005), 0.112, 0.14, COAT),
    "neck": ("chest", (0, 1.47, -0.01), (0, 1.58, 0.01), 0.046, 0.044, SKIN),
    "face": ("neck", (0, 1.62, 0.035), (0, 1.69, 0.022), 0.066, 0.088, SKIN),
    "hair": ("neck", (0, 1.715, 0.005), (0, 1.68, -0.02), 0.09, 0.088, HAIR),
}
for side, x in (("left", 1), ("right", -1)):
    hip, knee, ankle = (0.085 * x, 0.92, 0), (0.115 * x, 0.5, 0.01), (0.125 * x, 0.075, -0.01)
    top, elbow, wrist = (0.18 * x, 1.4, 0), (0.3 * x, 1.14, -0.01), (0.4 * x, 0.92, 0)
    BONES |= {
        f"{side} thigh": ("hips", hip, knee, 0.088, 0.058, TROUSERS),
        f"{side} shin": (f"{side} thigh", knee, (0.124 * x, 0.13, -0.01), 0.058, 0.04, TROUSERS),
        f"{side} foot": (f"{side} shin", ankle, (0.13 * x, 0.036, 0.15), 0.052, 0.036, SHOES),
        f"{side} arm": ("chest", top, elbow, 0.06, 0.044, COAT),
        f"{side} forearm": (f"{side} arm", elbow, wrist, 0.044, 0.034, COAT),
        f"{side} hand": (f"{side} forearm", wrist, (0.44 * x, 0.82, 0.01), 0.028, 0.032, SKIN),
    }
STRIDE_SECONDS, KEYS = 1.2, 25


def body() -> tuple[np.ndarray, np.ndarray]:
    """Vertices and faces round the bones, which melt into each other."""
    terms = []
    for _, start, end, first, last, _ in BONES.values():
        way = np.subtract(end, start)
        along = f"clamp(dot(position - vec{start}, vec{tuple((way / (way @ way)).tolist())}))"
        nearest = f"mix(vec{start}, vec{end}, {along})"
        terms.append(f"exp(-70 * (length(position - {nearest}) - mix({first}, {last}, {along})))")
    bounds = (-0.52, -0.04, -0.2), (0.52, 1.86, 0.24)
    surface = m.Implicit(f"-log({' + '.join(terms)}) / 70", bounds, resolution=84).surface()
    return surface.vertices, surface.faces


def distances(points: np.ndarray) -> np.ndarray:
    """From each point to each bone's own surface."""
    columns = []
    for _, start, end, first, last, _ in BONES.values():
        way, offset = np.subtract(end, start), points - start
        along = np.clip(offset @ way / (way @ way), 0, 1)
        radius = first + (last - first) * along
        columns.append(np.linalg.norm(offset - along[:, None] * way, axis=1) - radius)
    return np.array(columns).T


def walk(phase: np.ndarray) -> dict[str, tuple]:
    """Each moving bone's turns about x, y and z, in degrees."""
    turns = {"hips": (2, -6 * np.cos(phase), 0), "chest": (2, 11 * np.cos(phase), 0)}
    for side, x, a in (("left", 1, phase), ("right", -1, phase + np.pi)):

        def bump(at: float, width: float, a: np.ndarray = a) -> np.ndarray:
            return np.exp((np.cos(a - 2 * np.pi * at) - 1) / width**2)

        turns |= {
            f"{side} thigh": (-7 - 22 * np.cos(a + 0.25), 0, -2.5 * x),
            f"{side} shin": (3 + 13 * bump(0.14, 0.45) + 58 * bump(0.72, 0.7), 0, 0),
            f"{side} foot": (16 * bump(0.62, 0.4) - 10 * bump(0.42, 0.6), 0, 0),
            f"{side} arm": (20 * np.cos(a), 0, -13 * x),
            f"{side} forearm": (-24 + 13 * np.cos(a - 0.4), 0, -5 * x),
        }
    return turns


def write_walker(path: Path) -> None:
    data, views, accessors = bytearray(), [], []

    def stored(rows: np.ndarray, dtype: str = "f4", **more: object) -> int:
        array = np.asarray(rows, f"<{dtype}")
        views.append({"buffer": 0, "byteOffset": len(data), "byteLength": array.nbytes})
        data.extend(array.tobytes() + bytes(-array.nbytes % 4))
        kind = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[array[0].size]
        code = {"u1": 5121, "u2": 5123, "f4": 5126}[dtype]
        layout = {"componentType": code, "type": kind, "count": len(array)}
        accessors.append({"bufferView": len(views) - 1} | layout | more)
        return len(accessors) - 1

    (vertices, faces), names = body(), [*BONES]
    near = distances(vertices)
    joints = np.argsort(near, axis=1)[:, :4]
    weights = np.exp(-70 * np.take_along_axis(near, joints, 1))
    levels = (255 * weights / weights.sum(axis=1, keepdims=True)).astype(int)
    levels[:, 0] += 255 - levels.sum(axis=1)
    paints = np.array([[*bytes.fromhex(bone[-1][1:]), 255] for bone in BONES.values()]) / 255
    shares = np.exp(-250 * near)
    colors = shares @ paints**2.2 / shares.sum(axis=1, keepdims=True)
    box = {"min": vertices.min(axis=0).tolist(), "max": vertices.max(axis=0).tolist()}
    attributes = {
        "POSITION": stored(vertices, **box),
        "COLOR_0": stored((255 * colors).round(), "u1", normalized=True),
        "JOINTS_0": stored(joints * (levels > 0), "u1"),
        "WEIGHTS_0": stored(levels, "u1", normalized=True),
    }
    nodes, unbind = [], np.tile(np.eye(4), (len(names), 1, 1))
    for n, (name, (parent, start, *_)) in enumerate(BONES.items()):
        shift = np.subtract(start, BONES[parent][1] if parent else 0).tolist()
        children = [k for k, other in enumerate(names) if BONES[other][0] == name]
        nodes.append(
            {"name": name, "translation": shift} | ({"children": children} if children else {})
        )
        unbind[n, 3, :3] = np.negative(start)

    phase = np.linspace(0, 2 * np.pi, KEYS)
    times = stored(np.linspace(0, STRIDE_SECONDS, KEYS), min=[0], max=[STRIDE_SECONDS])
    tracks = {
        (name, "rotation"): Rotation.from_euler(
            "zxy", np.array(np.broadcast_arrays(z, x, y)).T, degrees=True
        ).as_quat()
        for name, (x, y, z) in walk(phase).items()
    }
    tracks["hips", "translation"] = np.outer(0.928 - 0.02 * np.cos(2 * phase - 0.3), (0, 1, 0))
    animation = {
        "name": "walk",
        "samplers": [{"input": times, "output": stored(keys)} for keys in tracks.values()],
        "channels": [
            {"sampler": n, "target": {"node": names.index(name), "path": what}}
            for n, (name, what) in enumerate(tracks)
        ],
    }
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0, len(nodes)]}],
        "nodes": [*nodes, {"mesh": 0, "skin": 0}],
        "meshes": [
            {"primitives": [{"attributes": attributes, "indices": stored(faces.ravel(), "u2")}]}
        ],
        "skins": [{"joints": [*range(len(nodes))], "inverseBindMatrices": stored(unbind)}],
        "animations": [animation],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": len(data)}],
    }
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text
    chunks += struct.pack("<I4s", len(data), b"BIN") + data
    path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)


if __name__ == "__main__":
    write_music(FOLDER / "title" / "beat.ogg")
    write_walker(FOLDER / "ash" / "walker.glb")
