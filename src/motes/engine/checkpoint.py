"""Checkpoints: a simulation's whole state as one file, which holds data and never code.

Format 1 is an uncompressed ZIP archive of `checkpoint.json`, `effect.toml`, and one `.npy` file
for each column of particles, each array of a force between particles, and the unread events. A
file with no "revision" is the first release's. It has fewer places in a long trail, and lacks some
columns, which start at zero, or for a scale at one.
"""

import hashlib
import io
import json
import math
import os
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from motes.base import limits
from motes.base.errors import EffectError
from motes.base.files import FilePath, atomic_path
from motes.compiler.layout import SCALE_COLUMNS, Layout
from motes.compiler.poses import Posed
from motes.compiler.variables import sound_tables, soundtrack_of
from motes.engine import inputs
from motes.engine.history import resampled
from motes.engine.instance import Instance, pose_matrix
from motes.engine.playhead import Playhead
from motes.model.description import Nested, bind, unbound, walk
from motes.model.effect import Effect
from motes.model.effect_file import effect_text, parse_effect
from motes.model.field_types import relative_to
from motes.model.input_files import check_checkpoint_path
from motes.model.shapes import Shape
from motes.runtime.host import PoolState, Snapshot
from motes.runtime.plan import POINTER_TRACK
from motes.runtime.pool import Progress
from motes.runtime.tracks import Track

T = TypeVar("T")
Facts = dict[str, Any]
"""A part of `checkpoint.json`."""

FORMAT = 1
_LATER_COLUMNS = ("carry.", "heading.", "jump.", "trail_jumps.")
_SHAPE = Nested(Shape)
_DAMAGE = (
    *(zipfile.BadZipFile, EOFError, NotImplementedError, RuntimeError, OverflowError, OSError),
    *(ValueError, TypeError, LookupError, AttributeError),
)


def write_checkpoint(playhead: Playhead, params: Mapping[str, object], path: FilePath) -> None:
    instance, folder = playhead.instance, Path(os.path.abspath(path)).parent
    effect, tracks = instance.effect, instance.runtime.linker.tracks
    state, reshaped = instance.runtime.snapshot(), _reshaped(instance)
    check_checkpoint_path(effect, reshaped.values(), path)
    with relative_to(folder):
        shapes = {name: _SHAPE.write(shape) for name, shape in reshaped.items()}
    pools = {name: state.pools[instance.index[name]] for name in effect.emitters}
    facts = {
        "format": FORMAT,
        "revision": 2,
        "seed": instance.runtime.seed,
        "step": state.step,
        "fraction": playhead.fraction,
        "emits": playhead.emits,
        "params": dict(params),
        "pressed": instance.is_pressed,
        "clicked": instance.is_clicked,
        "tracks": {x: _track_facts(tracks[x], size) for x, size in instance.live_tracks.items()},
        "shapes": shapes,
        "emitters": {name: _pool_facts(instance.layout(name), x) for name, x in pools.items()},
        "interactions": [list(arrays) for arrays in state.solvers],
        "scaled": instance.scaled,
        "events_since": instance.events.since,
        "files": _digests(effect, reshaped, folder),
    }
    text = effect_text(effect, folder)
    with atomic_path(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr("checkpoint.json", json.dumps(facts, indent=1))
        archive.writestr("effect.toml", text)
        for name, array in _arrays(instance, state):
            with archive.open(name, "w", force_zip64=array.nbytes > 1 << 30) as member:
                np.lib.format.write_array(member, array, (1, 0), allow_pickle=False)


def read_checkpoint(
    path: FilePath, start: Callable[[Effect, int, Mapping[str, object]], tuple[T, Playhead]]
) -> T:
    """`start` makes a simulation from an effect, a seed and params, and gives its playhead too."""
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
            shapes = {name: _SHAPE.read(table) for name, table in facts["shapes"].items()}
        _check_files(facts["files"], _digests(effect, shapes, folder))
        sim, playhead = start(effect, facts["seed"], facts["params"])
        instance = playhead.instance
        for name in facts.get("scaled", ()):
            playhead.make_scalable(name)
        if "events_since" in facts:
            instance.events.since = float(facts["events_since"])
            instance.events.rows = _array(archive, "events.npy")
        things = instance.compiler.bodies_by_name
        for name, shape in shapes.items():
            instance.reshape(things[name], bind(shape, f"{things[name].path}.shape"))
        _restore_input(playhead, facts)
        playhead.resume(_read_state(archive, facts, instance), float(facts["fraction"]))
        if not (0 <= playhead.fraction < 1 and 0 <= playhead.time <= limits.LATEST_TIME):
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


def _reshaped(instance: Instance) -> dict[str, Shape]:
    effect, shapes = instance.compiler.effect, instance.setup.shapes
    things = *effect.objects.items(), *effect.emitters.items()
    return {name: unbound(shapes[thing.path]) for name, thing in things if thing.path in shapes}


def _digests(effect: Effect, reshaped: Mapping[str, Shape], folder: Path) -> dict[str, str]:
    """Of every file that shapes the motion. Textures and backgrounds may change freely."""
    things: list[Posed] = [*effect.objects.values(), *effect.emitters.values()]
    shapes = [thing.shape for thing in things if thing.shape is not None]
    files = [file for shape in (*shapes, *reshaped.values()) for file in shape.files()]
    forces = tuple(emitter.forces for emitter in effect.emitters.values())
    files += [part for _, part in walk(forces) if isinstance(part, Path)]
    if sound_tables(effect):
        files += filter(None, [soundtrack_of(effect)])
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


def _pool_facts(layout: Layout, pool: PoolState) -> Facts:
    carried = pose_matrix(pool.carried, layout.effect.dimensions) if layout.is_local else None
    facts = pool._asdict() | {"carried": None if carried is None else carried.tolist()}
    return {name: fact for name, fact in facts.items() if name != "rows"}


def _pool_state(facts: Facts, rows: np.ndarray, size: int) -> PoolState:
    at = {name: field.kind(facts["schedule"][name]) for name, field in Progress.fields.items()}
    next_id, newborn, carried = int(facts["next_id"]), int(facts["newborn"]), np.zeros((3, 4))
    endless = ("stop", "bursts_until", "walked_until")
    if any(math.isnan(x) or (name not in endless and abs(x) > 1e18) for name, x in at.items()):
        raise ValueError("a schedule is out of range")
    if not 0 <= newborn <= rows.shape[1] <= next_id < 2**63:
        raise ValueError("its counts of particles disagree")
    if facts["carried"] is not None:
        carried[:size, [*range(size), 3]] = np.reshape(
            np.array(facts["carried"], float), (size, -1)
        )
    return PoolState(rows, next_id, newborn, int(facts["batches"]), at, carried.ravel())


def _arrays(instance: Instance, state: Snapshot) -> Iterator[tuple[str, np.ndarray]]:
    for n, (name, layout) in enumerate(instance.compiler.layouts.items()):
        rows = state.pools[instance.index[name]].rows
        for (column, dtype), bits in zip(layout.columns.items(), rows, strict=True):
            yield _column_name(n, column, layout.emitter.path), bits.view(dtype)
    for n, arrays in enumerate(state.solvers):
        for name, array in arrays.items():
            yield f"interactions/{n}/{name}.npy", array
    yield "events.npy", instance.events.rows


def _column_name(number: int, column: str, emitter_path: str) -> str:
    """Emitters go by number, because their names may be anything."""
    return f"emitters/{number}/{column.replace(f'{emitter_path}.', '')}.npy"


def _read_state(archive: zipfile.ZipFile, facts: Facts, instance: Instance) -> Snapshot:
    pools, step = {}, int(facts["step"])
    if not 0 <= step < 2**62:
        raise ValueError("its time is out of range")
    for n, (name, layout) in enumerate(instance.compiler.layouts.items()):
        read = partial(_column, archive, n, layout)
        made = {} if "revision" in facts else _upgraded_columns(layout, read, step)
        columns = [made[column] if column in made else read(column) for column in layout.columns]
        rows = np.stack([column.view(np.uint32) for column in columns])
        pools[name] = _pool_state(facts["emitters"][name], rows, layout.effect.dimensions)
    solvers = [
        {name: _array(archive, f"interactions/{n}/{name}.npy") for name in names}
        for n, names in enumerate(facts["interactions"])
    ]
    return Snapshot(step, [pools[name] for name in instance.index], solvers)


def _column(archive: zipfile.ZipFile, number: int, layout: Layout, column: str) -> np.ndarray:
    array = _array(archive, _column_name(number, column, layout.emitter.path))
    return array.astype(layout.columns.get(column, np.float32), casting="equiv").reshape(-1)


def _upgraded_columns(
    layout: Layout, read: Callable[[str], np.ndarray], step: int
) -> dict[str, np.ndarray]:
    """The columns that a file of the first release lacks, or holds in another form."""
    zeros = np.zeros(len(read("id")), np.float32)
    made = {column: zeros for column in layout.columns if column.startswith(_LATER_COLUMNS)}
    made |= dict.fromkeys(SCALE_COLUMNS, zeros + 1)
    ring, coarse = layout.history, layout.history_ring(is_coarse=True)
    if ring and coarse and coarse.every != ring.every:
        position = np.stack([read(f"position.{n}") for n in range(layout.effect.dimensions)])
        places = np.stack([read(column) for column in layout.trail_columns(coarse)])
        places = resampled(ring, coarse, places, position, step)
        made |= zip(layout.trail_columns(ring), places, strict=True)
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


def _track_facts(track: Track, size: int) -> list[object]:
    keys = [(moment, values[:size]) for moment, *values in track.keys.tolist()]
    target = track.target[:size].tolist() if track.has_target else None
    return [keys, target, track.heading[:size].tolist()]


def _restore_input(playhead: Playhead, facts: Facts) -> None:
    instance = playhead.instance
    owners = {name: x for x in instance.compiler.bodies for name in instance.track_sizes(x)}
    for name, (keys, target, heading) in facts["tracks"].items():
        is_pointer = name == POINTER_TRACK
        size = (
            instance.effect.dimensions if is_pointer else instance.track_sizes(owners[name])[name]
        )
        checked = partial(inputs.vector, size=size, path=name)
        if not keys:
            continue
        track = instance.runtime.linker.track(name)
        track.set_keys(sorted((float(moment), *checked(values)) for moment, values in keys))
        track.heading[:size], instance.live_tracks[name] = checked(heading) if heading else 0, size
        if target:
            instance.aim(name, checked(target), teleport=False)
        if not is_pointer:
            instance.note_steered(owners[name])
    instance.show_pointer()
    instance.set_pressed(bool(facts["pressed"]))
    instance.set_clicked(bool(facts["clicked"]))
    playhead.emits = int(facts["emits"])
