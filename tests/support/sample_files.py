"""One small file of each kind that an effect can name, made once for the whole process."""

import json
import shutil
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

import motes as m
from support.drawings import DRAWINGS
from support.gltf import Gltf
from support.media import clicks, counting_frames, tone, write_sound, write_video

_folder = tempfile.TemporaryDirectory(prefix="motes-samples-é-")


def sample_file(name):
    return _filled_folder() / name


def atlas(image="sprite.png"):
    """Four frames of 8 x 8, of which one is trimmed and one rotated."""
    frames = [{"frame": {"x": 8 * (n % 2), "y": 8 * (n // 2), "w": 8, "h": 8}} for n in range(4)]
    frames[1] |= {"spriteSourceSize": {"x": 2, "y": 1}, "sourceSize": {"w": 12, "h": 10}}
    frames[2] |= {"rotated": True, "duration": 3}
    frames[3] |= {"pivot": {"x": 0.25, "y": 1}}
    return {"frames": {f"coin {n}": x for n, x in enumerate(frames)}, "meta": {"image": image}}


def animated_gltf():
    """A closed tetrahedron that morphs, and that a joint turns and shifts."""
    corners = [(0.4, 0.4, 0.4), (0.4, -0.4, -0.4), (-0.4, 0.4, -0.4), (-0.4, -0.4, 0.4)]
    gltf = Gltf().shaped(corners, [(0, 1, 2), (0, 3, 1), (0, 2, 3), (1, 3, 2)])
    gltf.primitive["attributes"]["COLOR_0"] = gltf.accessor(np.abs(np.add(corners, 0.5)))
    gltf.primitive["targets"] = [{"POSITION": gltf.sparse_accessor(4, {0: (0, 0.3, 0)})}]
    gltf.animate("weights", [0, 0.5, 1], [0, 1, 0])
    gltf.animate("rotation", [0, 0.5, 1], [(0, 0, 0, 1), (0, 0.6, 0, 0.8), (0, 0, 0, 1)])
    shifts = [(0, 0, 0), (0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 0, 0), (0, 0, 0)]
    return gltf.animate("translation", [0, 1], shifts, "CUBICSPLINE")


@cache
def _filled_folder():
    folder, noise = Path(_folder.name), np.random.default_rng(1)
    pixels = Image.fromarray(noise.integers(60, 256, (4, 4, 4), np.uint8))
    pixels.resize((16, 16), Image.Resampling.BILINEAR).save(folder / "sprite.png")
    Image.fromarray(noise.integers(0, 256, (2, 8, 3), np.uint8)).save(folder / "palette.png")
    Image.new("RGB", (40, 30), "#304050").save(folder / "still.png")
    (folder / "atlas.json").write_text(json.dumps(atlas()))
    (folder / "logo.svg").write_text(DRAWINGS["shapes"])
    animated_gltf().save(folder / "tumbler.gltf")
    song = clicks(np.arange(0.1, 1.5, 0.2), 1.5) + tone(110, 1.5, 0.2)
    write_sound(folder / "song.flac", song)
    write_video(folder / "shot.mp4", counting_frames(12), np.arange(12) / 8, sound=song)
    for dimensions in (2, 3):
        np.save(
            folder / f"field{dimensions}.npy", noise.normal(size=(3,) * dimensions + (dimensions,))
        )
    shutil.copy(Path(m.__file__).with_name("assets") / "aileron.ttf", folder / "font.ttf")
    return folder
