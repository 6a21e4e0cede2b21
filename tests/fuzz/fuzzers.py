"""Fuzzers of formulas, effects, meshes and checkpoints. Each is given a folder to write in."""

import base64
import gzip
import io
import json
import plistlib
import re
import tomllib
import zipfile
from pathlib import Path
from random import Random

import numpy as np
from fuzz import seeds
from fuzz.mutations import ODD_NUMBERS, containers, damaged, restructured, with_odd_numbers
from PIL import Image
from support import DATA

import motes as m
from motes.assets.meshes import read_mesh
from motes.backend.graphs.kernel import evaluate
from motes.formats.designer import import_designer
from motes.formula.graph import column
from motes.formula.operations import UINT
from motes.formula.parser import FUNCTIONS
from motes.formula.scope import BoundField, Kind, Scope, constant_scope
from motes.formula.vectors import Vec, named_parts
from motes.model import gallery
from motes.model.effect_file import effect_text, parse_effect
from motes.model.schema import schema
from motes.model.toml_writing import toml_text

SEEDS = sorted(Path(__file__).parent.glob("*.toml"))


class Formulas:
    """Parses, lowers and evaluates text that is, or nearly is, a formula."""

    ATOMS = ("age", "position", "up", "meter", "pi", "red", "'#f80'", "True", "parent.age", "r")
    OPERATORS = "+ - * / // % ** < <= == != & | and or".split()  # noqa: SIM905
    WRAPPERS = ("-{}", "~{}", "not {}", "({}).x", "({}).z", "({})", "[{}]", "random(fresh={})")

    def __init__(self, folder: Path) -> None:
        ages = np.float32([0, 1, -1e30, 1e-40, np.inf, np.nan])
        self.arrays = {"age": ages, "key": np.arange(6, dtype=np.uint32)}

    def make(self, rng: Random) -> bytes:
        text = f"r = {self._expression(rng, 1)}; {self._expression(rng, rng.randint(1, 4))}"
        return damaged(text.encode(), rng) if rng.random() < 0.3 else text.encode()

    def _expression(self, rng: Random, depth: int) -> str:
        if not depth or rng.random() < 0.15:
            return str(rng.choice(rng.choice([self.ATOMS[:5]] * 6 + [self.ATOMS, ODD_NUMBERS])))
        a, b, c = (self._expression(rng, depth - 1) for _ in range(3))
        arguments = ", ".join([a, b, c][: rng.choice([0, 1, 1, 1, 2, 2, 3])])
        call, operation = f"{rng.choice(FUNCTIONS)}({arguments})", rng.choice(self.OPERATORS)
        rare = rng.choice([f"({a} if {b} else {c})", f"[{a}, {b}]", f"vec({a}, {b}, {c})"])
        wrapped = rng.choice(self.WRAPPERS).format(a)
        return rng.choice([call, call, f"({a} {operation} {b})", rare, wrapped])

    def feed(self, data: bytes) -> None:
        dimensions, age = 2 + len(data) % 2, column("age")
        variables = {"age": age, "position": Vec([age] * dimensions)}
        variables |= constant_scope(dimensions).variables
        p = Scope(dimensions, variables, "here", column("key", UINT))
        formula = m.Choice([data.decode(errors="surrogateescape")]).choice[0]
        parts = named_parts("value", p(BoundField(formula, kind=Kind.ANY)))
        evaluate(parts, self.arrays, 6, {"cycle_step": 0, "seed": 0})


class Effects:
    """Loads damaged scenes. What loads must save to an equal effect."""

    def __init__(self, folder: Path) -> None:
        self.file = folder / "effect.toml"
        self.texts = [file.read_bytes() for file in self.seeds()]
        self.tables = [tomllib.loads(text.decode()) for text in self.texts]
        classes = schema()["$defs"].values()
        self.names = sorted({name for cls in classes for name in cls.get("properties", ())})
        types = [name for cls in classes for name in cls.get("x-types", ())]
        holders = [holder for table in self.tables for holder in containers(table)]
        self.values = [*types, *({"type": name} for name in types), *holders]
        self.values += [
            item for each in holders if isinstance(each, dict) for item in each.values()
        ]

    def seeds(self) -> list[Path]:
        return [*SEEDS, *map(gallery.path_of, gallery.names())]

    def make(self, rng: Random) -> bytes:
        if rng.random() < 0.3:
            return damaged(rng.choice(self.texts), rng)
        text = toml_text(restructured(rng.choice(self.tables), rng, self.names, self.values))
        return text.replace("datetime.date(2000, 1, 1)", "2000-01-01").encode()

    def feed(self, data: bytes) -> None:
        self.file.write_bytes(data)
        effect = m.load(self.file)
        assert parse_effect(effect_text(effect, self.file.parent), self.file) == effect


class Simulations(Effects):
    """Runs the damaged effects that load for a few steps."""

    def seeds(self) -> list[Path]:
        return SEEDS

    def feed(self, data: bytes) -> None:
        self.file.write_bytes(data)
        effect = m.load(self.file)
        # A long run-up or a great many particles take long by right.
        if not (effect.loop or effect.prewarm > 1 or b"1000000" in data):
            _play(m.Simulation(effect, threads=1, backend="numpy"), 0.06)


def _play(sim: m.Simulation, seconds: float) -> None:
    sim.advance(seconds)
    for name in sim.effect.emitters:
        assert len(sim[name].position) == len(sim[name].age)


class Imports:
    """Imports damaged Particle Designer files. What imports must load."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        picture = io.BytesIO()
        Image.new("RGBA", (4, 2), "white").save(picture, "TIFF")
        self.picture = picture.getvalue()
        Image.new("LA", (2, 2)).save(folder / "spark.png")
        files = sorted((DATA / "designer").glob("*/*.p[el]*"))
        self.samples = seeds.designer_files()
        self.samples += [self._with_small_texture(file.read_bytes()) for file in files]

    @staticmethod
    def _with_small_texture(sample: bytes) -> bytes:
        """So that damage falls on the settings more often than on the picture."""
        sample = re.sub(rb"[A-Za-z0-9+/=]{200,}", b"PICTURE", sample)
        return re.sub(rb'(?<=[">])[^"<>]*\.png', b"spark.png", sample)

    def make(self, rng: Random) -> bytes:
        def maybe(data: bytes, chance: float) -> bytes:
            return damaged(data, rng) if rng.random() < chance else data

        packed = maybe(gzip.compress(maybe(self.picture, 0.2), mtime=0), 0.05)
        data = rng.choice(self.samples).replace(b"PICTURE", base64.b64encode(packed))
        if b"<plist" in data and rng.random() < 0.3:
            return maybe(plistlib.dumps(plistlib.loads(data), fmt=plistlib.FMT_BINARY), 0.9)
        return maybe(with_odd_numbers(data, rng), 0.4)

    def feed(self, data: bytes) -> None:
        (self.folder / "effect.pex").write_bytes(data)
        written = import_designer(self.folder / "effect.pex", self.folder / "effect.toml")
        try:
            m.load(written[0])
        except m.EffectError as error:
            raise AssertionError("what was imported does not load") from error
        for file in written:
            file.unlink()


class Meshes:
    """Reads damaged mesh files. The first line of an input is its file's suffix."""

    GLTF_NAMES = ("matrix", "scale", "rotation", "children", "mode", "byteStride", "normalized")
    GLTF_NAMES += ("skin", "weights", "targets", "sparse", "extensions", "extensionsRequired")

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        files = [file for file in sorted(DATA.glob("meshes/*")) if file.suffix != ".json"]
        self.samples = seeds.meshes()
        self.samples += [(f.suffix, f.read_bytes()) for f in files if f.stat().st_size < 15_000]

    def make(self, rng: Random) -> bytes:
        suffix, sample = rng.choice(self.samples)
        if suffix == ".gltf":
            facts = json.loads(sample)
            changed = restructured(facts, rng, self.GLTF_NAMES, containers(facts))
            return b".gltf\n" + json.dumps(changed, default=str).encode()
        return f"{suffix}\n".encode() + damaged(sample, rng)

    def feed(self, data: bytes) -> None:
        suffix, _, contents = data.partition(b"\n")
        file = self.folder / f"mesh{suffix.decode()}"
        file.write_bytes(contents)
        mesh = read_mesh.__wrapped__(file)  # Past the cache, as the file's time may not have moved.
        assert np.isfinite(mesh.normals).all()


class Checkpoints:
    """Restores damaged checkpoints. Half are packed anew, so that their checksums hold."""

    def __init__(self, folder: Path) -> None:
        self.file = folder / "shot.motes"
        self.samples = []
        for effect in (m.Effect(m.Emitter(rate=100), params={"power": 1}), *map(m.load, SEEDS)):
            sim = m.Simulation(effect, threads=1, backend="numpy")
            for place in (1, 2):
                sim.move(next(iter(effect.emitters)), [place] * effect.dimensions)
                sim.advance(0.025)
            sim.save(self.file)
            self.samples.append(self.file.read_bytes())

    def make(self, rng: Random) -> bytes:
        sample = self.samples[0] if rng.random() < 0.99 else rng.choice(self.samples[1:])
        if rng.random() < 0.5:
            return damaged(sample, rng)
        packed = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(sample)) as old, zipfile.ZipFile(packed, "w") as new:
            victim = rng.choice(["checkpoint.json", rng.choice(old.namelist())])
            for member in old.infolist():
                data = old.read(member)
                is_victim = member.filename == victim
                new.writestr(member, self._changed(victim, data, rng) if is_victim else data)
        return packed.getvalue()

    @staticmethod
    def _changed(name: str, data: bytes, rng: Random) -> bytes:
        if name.endswith(".json") and rng.random() < 0.9:
            facts = json.loads(data)
            changed = restructured(facts, rng, list(facts), containers(facts))
            return json.dumps(changed, default=str).encode()
        return damaged(data, rng)

    def feed(self, data: bytes) -> None:
        self.file.write_bytes(data)
        _play(m.Simulation.restore(self.file, threads=1, backend="numpy"), 0.02)
