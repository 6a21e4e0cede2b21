"""Checkpoints: a simulation's whole state as one file, which holds data and never code.

Format 1 is an uncompressed ZIP archive of `checkpoint.json`, `effect.toml`, and one `.npy` file
for each column of particles and each array of a force between particles. A file with no
"revision" is the first release's. It has fewer places in a long trail, and lacks some columns,
which start at zero.
"""

import hashlib
import io
import json
import math
import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from motes.base import limits
from motes.base.errors import EffectError
from motes.base.files import FilePath, atomic_path
from motes.engine import inputs
from motes.engine.playhead import Playhead
from motes.engine.pool import Counters, Pool
from motes.engine.schedule import Progress
from motes.engine.seeking import State, state_of
from motes.engine.simulation import Simulation, playhead_of, present_of
from motes.engine.world import World
from motes.formula.rotations import ANGLES_IN
from motes.model.description import Nested, unbound, walk
from motes.model.effect import Effect
from motes.model.effect_file import effect_text, parse_effect
from motes.model.field_types import relative_to
from motes.model.shapes import Shape

FORMAT = 1
_LATER_COLUMNS = ("carry.", "heading.", "jump.", "trail_jumps.")
_SHAPE = Nested(Shape)
_DAMAGE = (
    *(zipfile.BadZipFile, EOFError, NotImplementedError, RuntimeError, OverflowError, OSError),
    *(ValueError, TypeError, LookupError, AttributeError),
)


def write_checkpoint(sim: Simulation, path: FilePath) -> None:
    playhead = present_of(sim)
    world, folder = playhead.world, Path(os.path.abspath(path)).parent
    state, reshaped = state_of(world), _reshaped(world)
    with relative_to(folder):
        shapes = {name: _SHAPE.write(shape) for name, shape in reshaped.items()}
    facts = {
        "format": FORMAT,
        "revision": 2,
        "seed": world.seed,
        "step": state.step,
        "fraction": playhead.fraction,
        "emits": playhead.emits,
        "params": dict(sim.params),
        "pressed": sim.pressed,
        "clicked": bool(world.clicked.value),
        "tracks": {track.name: track.state() for track in world.tracks},
        "shapes": shapes,
        "emitters": {name: _named_counters(each) for name, each in state.counters.items()},
        "interactions": [list(arrays) for arrays in state.interactions],
        "files": _digests(sim.effect, reshaped, folder),
    }
    text = effect_text(sim.effect, folder)
    with atomic_path(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr("checkpoint.json", json.dumps(facts, indent=1))
        archive.writestr("effect.toml", text)
        for name, array in _arrays(world, state):
            with archive.open(name, "w", force_zip64=array.nbytes > 1 << 30) as member:
                np.lib.format.write_array(member, array, (1, 0), allow_pickle=False)


def read_checkpoint(
    cls: type[Simulation], path: FilePath, threads: int | None, backend: str
) -> Simulation:
    if not Path(path).is_file():
        raise EffectError("no such file", file=path)
    with _refusing_damage(path), zipfile.ZipFile(path) as archive:
        facts = json.loads(_member(archive, "checkpoint.json"))
        if facts["format"] != FORMAT:
            raise EffectError(
                f"is a checkpoint of format {facts['format']!s:.20}, but this version of motes "
                f"reads format {FORMAT}. Upgrade motes."
            )
        folder = Path(os.path.abspath(path)).parent
        effect = _effect(_member(archive, "effect.toml").decode(), os.fspath(path), folder)
        with relative_to(folder):
            shapes: dict[str, Any] = {
                name: _SHAPE.read(table) for name, table in facts["shapes"].items()
            }
        _check_files(facts["files"], _digests(effect, shapes, folder))
        sim = cls(effect, facts["seed"], facts["params"], threads, backend)
        for name, shape in shapes.items():
            sim.reshape(name, shape)
        playhead = playhead_of(sim)
        _restore_input(playhead, facts)
        playhead.resume(_read_state(archive, facts, playhead.world), float(facts["fraction"]))
        if not (0 <= playhead.fraction < 1 and 0 <= sim.time <= limits.LATEST_TIME):
            raise ValueError("its time is out of range")
        return sim


@lru_cache(maxsize=4)
def _effect(text: str, path: str, folder: Path) -> Effect:
    """Simulations of the very same effect share its programs, so restoring again is quick.

    `folder` is part of the key, because the files that the effect names are found from it.
    """
    return parse_effect(text, path)


@contextmanager
def _refusing_damage(path: FilePath) -> Iterator[None]:
    try:
        yield
    except EffectError as error:
        if error.path not in ("threads", "backend"):
            error.file, error.line = error.file or str(path), None
        raise
    except _DAMAGE as error:
        with open(path, "rb") as file:
            is_archive = file.read(2) == b"PK"
        cause = f"is a damaged or cut-off checkpoint: {error!s:.100}"
        raise EffectError(
            cause if is_archive else "is not a motes checkpoint.", file=path
        ) from None


def _reshaped(world: World) -> dict[str, Shape]:
    bodies = world.all_bodies()
    return {b.name: unbound(b.shape) for b in bodies if b.shape is not b.description.shape}


def _digests(effect: Effect, reshaped: dict[str, Any], folder: Path) -> dict[str, str]:
    """Of every file that shapes the motion. Textures and backgrounds may change freely."""
    things = (*effect.objects.values(), *effect.emitters.values())
    shapes = [thing.shape for thing in things if thing.shape is not None]
    files = [file for shape in (*shapes, *reshaped.values()) for file in shape.files()]
    forces = tuple(emitter.forces for emitter in effect.emitters.values())
    files += [part for _, part in walk(forces) if isinstance(part, Path)]
    return {_relative(file, folder): _digest(file) for file in files}


def _digest(file: Path) -> str:
    if not file.is_file():
        raise EffectError(f'needs "{file}", which is missing.')
    with open(file, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _relative(file: Path, folder: Path) -> str:
    return Path(os.path.relpath(file, folder) if file.drive == folder.drive else file).as_posix()


def _check_files(saved: dict[str, str], found: dict[str, str]) -> None:
    for name, digest in saved.items():
        if found.get(name, digest) != digest:
            raise EffectError(f'cannot go on: "{name}" has changed since it was saved.')


def _named_counters(counters: Counters) -> dict[str, Any]:
    return counters._asdict() | {"schedule": counters.schedule._asdict()}


def _counters(named: dict[str, Any], rows: int, world: World) -> Counters:
    schedule = Progress()._asdict()
    progress = Progress(**{key: type(old)(named["schedule"][key]) for key, old in schedule.items()})
    next_id, newborn, carried = int(named["next_id"]), int(named["newborn"]), named["carried"]
    finite = (progress.start, progress.anchor, progress.total, progress.per_step, progress.walked)
    if any(map(math.isnan, progress)) or not all(abs(number) < 1e18 for number in finite):
        raise ValueError("a schedule is out of range")
    if not 0 <= newborn <= rows <= next_id < 2**63:
        raise ValueError("its counts of particles disagree")
    if carried is not None:
        size = world.effect.dimensions
        carried = np.reshape(np.array(carried, float), (size, size + 1)).tolist()
    return Counters(next_id, newborn, int(named["batches"]), progress, carried)


def _arrays(world: World, state: State) -> Iterator[tuple[str, np.ndarray]]:
    for n, (name, pool) in enumerate(world.pools.items()):
        for (column, dtype), bits in zip(pool.rows.dtypes.items(), state.rows[name], strict=True):
            yield _column_name(n, column, pool.emitter.path), bits.view(dtype)
    for n, arrays in enumerate(state.interactions):
        for name, array in arrays.items():
            yield f"interactions/{n}/{name}.npy", array


def _column_name(number: int, column: str, emitter_path: str) -> str:
    """Emitters go by number, because their names may be anything."""
    return f"emitters/{number}/{column.replace(f'{emitter_path}.', '')}.npy"


def _read_state(archive: zipfile.ZipFile, facts: dict[str, Any], world: World) -> State:
    counters, rows = {}, {}
    for n, (name, pool) in enumerate(world.pools.items()):
        read = partial(_column, archive, n, pool)
        made = {} if "revision" in facts else _upgraded_columns(pool, read, int(facts["step"]))
        columns = [made[column] if column in made else read(column) for column in pool.rows.dtypes]
        rows[name] = np.stack([column.view(np.uint32) for column in columns])
        counters[name] = _counters(facts["emitters"][name], rows[name].shape[1], world)
    interactions = [
        {name: _array(archive, f"interactions/{n}/{name}.npy") for name in names}
        for n, names in enumerate(facts["interactions"])
    ]
    return State(int(facts["step"]), counters, rows, interactions)


def _column(archive: zipfile.ZipFile, number: int, pool: Pool, column: str) -> np.ndarray:
    array = _array(archive, _column_name(number, column, pool.emitter.path))
    return array.astype(pool.rows.dtypes.get(column, np.float32), casting="equiv").reshape(-1)


def _upgraded_columns(
    pool: Pool, read: Callable[[str], np.ndarray], step: int
) -> dict[str, np.ndarray]:
    """The columns that a file of the first release lacks, or holds in another form."""
    zeros = np.zeros(len(read("id")), np.float32)
    made = {column: zeros for column in pool.rows.dtypes if column.startswith(_LATER_COLUMNS)}
    history = pool.history
    if history is not None and (coarse := history.coarse()).every != history.every:
        position = np.stack([read(f"position.{n}") for n in range(pool.world.effect.dimensions)])
        ring = np.stack([read(column) for column in coarse.position_columns])
        places = history.resampled(coarse, ring, position, step)
        made |= zip(history.position_columns, places, strict=True)
    return made


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Members are stored as they are, so none can unpack to more than the file's own size."""
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise ValueError(f"{name} has been compressed")
    return archive.read(name)


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """The header's size is believed only if the data is there."""
    data = _member(archive, name)
    stream = io.BytesIO(data)
    np.lib.format.read_magic(stream)
    try:
        shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    except Exception as error:  # NumPy passes on whatever Python's tokenizer raises.
        raise ValueError(f"{name} has no readable header") from error
    if dtype.kind not in "biuf":
        raise ValueError(f"{name} does not hold numbers")
    flat = np.frombuffer(data, dtype, offset=stream.tell())
    return flat.reshape(shape, order="F" if is_fortran else "C")


def _restore_input(playhead: Playhead, facts: dict[str, Any]) -> None:
    world, size = playhead.world, playhead.world.effect.dimensions
    tracks = {world.pointer.name: (world.pointer, size)}
    for body in world.all_bodies():
        tracks[body.place.name] = body.place, size
        tracks[body.angles.name] = body.angles, ANGLES_IN[size]
    for name, state in facts["tracks"].items():
        track, parts = tracks[name]
        track.restore(state, partial(inputs.vector, size=parts, path=name))
        world.tracks.append(track)
    world.show_pointer()
    world.pressed.value, world.clicked.value = bool(facts["pressed"]), bool(facts["clicked"])
    playhead.emits = int(facts["emits"])
