"""Fuzzers of artwork, atlases, animations and uploads. Each is given a folder to write in."""

import asyncio
import copy
import gzip
import io
import itertools
import json
import os
import re
import shutil
from pathlib import Path
from random import Random
from xml.etree import ElementTree

import numpy as np
from fuzz import seeds
from fuzz.mutations import ODD_NUMBERS, ODD_TEXTS, containers, damaged, restructured
from PIL import Image
from support import sample_files
from support.drawings import DRAWINGS
from support.media import clicks, counting_frames, write_sound, write_video
from support.sample_files import sample_file

import motes as m
from motes.app.studio import previews
from motes.app.studio.folder import Folder
from motes.app.studio.uploads import UploadReceiver, kind_of
from motes.assets.atlas import read_atlas
from motes.assets.fields import read_field
from motes.assets.meshes import read_animated, read_paint
from motes.assets.sound_analysis import sound_table
from motes.raster.looks.texture import MipTexture

_SECONDS = itertools.count(10**9)


def _write(file: Path, data: bytes) -> Path:
    """The clock may not move between two inputs, but the caches must see another file."""
    file.write_bytes(data)
    os.utime(file, (next(_SECONDS),) * 2)
    return file


class Artwork:
    """Reads damaged SVG files, and makes an outline and a solid of them."""

    WORDS = (
        "none",
        "inherit",
        "url(#g)",
        "url(#c)",
        "url(#m)",
        "#r",
        "#s",
        "50%",
        "1e9",
        "-1",
        "0",
    )
    WORDS += ("scale(0)", "scale(1e12)", "scale(1e-9)", "skewX(90)", "matrix(1)", "0 0 0 0", "1 1")
    WORDS += ("userSpaceOnUse", "objectBoundingBox", "repeat", "currentColor", "lab(9 9 9)", "1e-9")

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.texts = [text.encode() for text in DRAWINGS.values()]
        self.trees = [ElementTree.fromstring(text) for text in self.texts]
        self.elements = [element for tree in self.trees for element in tree.iter()]
        self.attributes = [pair for element in self.elements for pair in element.items()]

    def make(self, rng: Random) -> bytes:
        data = rng.choice(self.texts) if rng.random() < 0.3 else self._regrafted(rng)
        if rng.random() < 0.4:
            data = re.sub(rb'(?<=[ "(,a-zA-Z])[\d.]+', lambda x: self._number(x[0], rng), data)
        data = gzip.compress(data, mtime=0) if rng.random() < 0.03 else data
        return damaged(data, rng) if rng.random() < 0.25 else data

    @staticmethod
    def _number(old: bytes, rng: Random) -> bytes:
        return str(rng.choice(ODD_NUMBERS)).encode() if rng.random() < 0.08 else old

    def _regrafted(self, rng: Random) -> bytes:
        """A drawing with some elements and attributes of the others."""
        tree = copy.deepcopy(rng.choice(self.trees))
        for _ in range(rng.randint(1, 5)):
            element, (name, value) = rng.choice([*tree.iter()]), rng.choice(self.attributes)
            if rng.random() < 0.35:
                element.append(copy.deepcopy(rng.choice(self.elements)))
            else:
                name = rng.choice([name, *element.keys()])
                element.set(name, rng.choice([value, value, rng.choice(self.WORDS)]))
        return ElementTree.tostring(tree)

    def feed(self, data: bytes) -> None:
        name = "logo.svgz" if data.startswith(b"\x1f\x8b") else "logo.svg"
        shape = m.Svg(_write(self.folder / name, data), depth=0.1)
        assert np.isfinite(shape.extent(2)).all() and np.isfinite(shape.surface().normals).all()


class Atlases:
    """Reads damaged atlases, and makes textures of them."""

    def __init__(self, folder: Path) -> None:
        self.file = folder / "atlas.json"
        shutil.copy(sample_file("sprite.png"), folder)
        Image.new("L", (9, 30)).save(folder / "page.png")
        hashed = sample_files.atlas()
        listed = hashed | {"frames": [*hashed["frames"].values()]}
        pages = [{"image": x, "frames": listed["frames"][:1]} for x in ("sprite.png", "page.png")]
        self.samples = [hashed, listed, {"textures": pages}]
        self.values = [x for sample in self.samples for x in containers(sample)]
        self.names = sorted({key for x in self.values if isinstance(x, dict) for key in x})
        self.values += ["page.png", "atlas.json", "C:\\art\\sprite.png", ".", "a" * 300, 7, 40, 100]

    def make(self, rng: Random) -> bytes:
        changed = restructured(rng.choice(self.samples), rng, [*self.names, "anchor"], self.values)
        data = json.dumps(changed, default=str).encode(rng.choice(["utf-8"] * 9 + ["utf-16"]))
        return damaged(data, rng) if rng.random() < 0.2 else data

    def feed(self, data: bytes) -> None:
        book = read_atlas(_write(self.file, data))
        assert np.isfinite(book.pivot).all() and len(MipTexture(book, is_glow=False).texels)


class Animations:
    """Bakes the animations, and reads the colours, of damaged glTF files."""

    NAMES = ("matrix", "scale", "rotation", "children", "skin", "weights", "targets", "normalized")
    NAMES += ("interpolation", "node", "path", "sampler", "input", "output", "count", "alphaMode")
    NAMES += ("extensions", "texCoord", "wrapS", "baseColorFactor", "sparse", "byteOffset")

    def __init__(self, folder: Path) -> None:
        self.file = folder / "model.gltf"
        self.samples = [sample_files.animated_gltf(), seeds.painted_walker()]

    def make(self, rng: Random) -> bytes:
        gltf = json.loads(json.dumps(rng.choice(self.samples)))
        values = [*containers(gltf), *range(12), "STEP", "CUBICSPLINE", "weights", "scale", "MASK"]
        for _ in range(rng.choice([0, 0, 1, 2])):
            seeds.replace_a_float(rng.choice(gltf["buffers"]), rng.choice(ODD_NUMBERS), rng)
        if rng.random() < 0.7:
            part = rng.choice(["animations", "animations", *gltf])
            gltf[part] = restructured(gltf[part], rng, self.NAMES, values)
        return json.dumps(gltf, default=str).encode()

    def feed(self, data: bytes) -> None:
        rest, animation = read_animated(_write(self.file, data), 0)
        assert np.isfinite(animation.channels).all() and np.isfinite(animation.vertices).all()
        assert np.isfinite(animation.morphs).all() and np.isfinite(animation.weights).all()
        assert len(animation.vertices) == len(rest.vertices)
        assert all(np.isfinite(rows).all() for rows in read_paint(self.file).rows.values())


class Uploads:
    """Takes damaged files under odd names, and previews them. An input's first line is its name."""

    STEMS = ("con", "NUL.a", "../up", "..\\up", "/x/y", "C:a", ".hidden", "a#b", "%s", "é" * 150)

    def __init__(self, folder: Path) -> None:
        self.folder = Folder(folder)
        self.samples = self._samples(folder)

    @staticmethod
    def _samples(folder: Path) -> list[tuple[str, bytes]]:
        files = [*map(sample_file, ("atlas.json", "logo.svg", "tumbler.gltf", "font.ttf"))]
        files += [sample_file("field3.npy")]
        sound = clicks([0], 0.05)
        files += [write_sound(folder / f"a.{x}", sound) for x in ("wav", "flac", "mp3", "ogg")]
        footage = counting_frames(3, (16, 16)), [0, 0.1, 0.2]
        files += [write_video(folder / f"a.{x}", *footage, sound=sound) for x in ("mp4", "mkv")]
        samples = [(file.suffix, file.read_bytes()) for file in files]
        for kind in ("png", "jpeg", "webp", "gif", "bmp", "tiff", "tga"):
            Image.open(sample_file("still.png")).resize((6, 4)).save(data := io.BytesIO(), kind)
            samples.append((f".{kind}", data.getvalue()))
        return samples

    def make(self, rng: Random) -> bytes:
        suffix, data = rng.choice(self.samples)
        suffix = rng.choice([suffix] * 8 + [suffix.upper(), rng.choice(self.samples)[0]])
        name = (rng.choice(rng.choice([["file"], self.STEMS, ODD_TEXTS])) + suffix).encode()
        name = damaged(name, rng) if rng.random() < 0.1 else name
        return name.replace(b"\n", b"\r") + b"\n" + damaged(data, rng)

    def feed(self, data: bytes) -> None:
        name, _, contents = data.partition(b"\n")

        async def chunks():
            yield contents

        receive, root = UploadReceiver().receive, self.folder.root
        for earlier in root.iterdir():  # Its error is gone by now, and with that Windows' lock.
            earlier.unlink()
        file = asyncio.run(receive(name.decode(errors="replace"), len(contents), chunks(), root))
        assert [*root.iterdir()] == [file] and file.read_bytes() == contents
        self.folder.checked_companions(file)
        self._use(file)

    @staticmethod
    def _use(file: Path) -> None:
        match kind_of(file):
            case "atlas":
                read_atlas(file)
            case "field":
                read_field(file)
            case "sound" | "video":
                previews.thumbnail(file)
                previews.peaks_of(file, 1, 50)
                assert np.isfinite(sound_table(file)).all()
            case _:
                previews.thumbnail(file)
