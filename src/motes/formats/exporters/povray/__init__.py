"""POV-Ray: a scene, its .ini, the include files, and a folder with the data of every frame."""

import re
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path

from motes.base.errors import EffectError
from motes.base.files import atomic_path
from motes.base.numbered import Numbered, names_in
from motes.engine.view import View
from motes.formats.exporters.exporter import Arrays, Exporter, ExportWriter
from motes.formats.exporters.particles import part_of, prefixed
from motes.formats.exporters.povray.language import quoted
from motes.formats.exporters.povray.scenery import BACKDROP_FILE, PovScenery
from motes.formats.exporters.povray.systems import systems_of
from motes.formats.exporters.scenery import scenery_of
from motes.formats.frames import Timeline

_SCENE = """\
// Written by motes. To ray-trace it, run this in its folder: povray {ini}
// To change how particles look, call another macro below. motes.inc lists them.
#version 3.7;
global_settings {{ assumed_gamma 1 }}

{includes}

#declare Take = {take};

Motes_Camera(Take)
Motes_Background(Take)
Motes_Lights(Take)
Motes_Objects(Take)

{calls}
"""

_INI = """\
Input_File_Name="{scene}"
Width={size[0]}
Height={size[1]}
Output_File_Type=N
Antialias=on
Antialias_Threshold=0.1
Antialias_Depth=2
Jitter=off
Display=off
"""

_SYSTEM_FILE = re.compile(r"([0-9]{4,})_[0-9]+\.(txt|df3)")
"""The name of one system's particles or densities in one frame."""


class PovRayExporter(Exporter):
    """An export to POV-Ray: a scene file, and beside it a `folder` with each frame's data."""

    sequence: Numbered

    def __init__(self, path: Path, timeline: Timeline, stamp: str, size: tuple[int, int]) -> None:
        super().__init__(path, timeline, stamp, size)
        name = self.path.name
        if not name.isascii() or not name.isprintable() or set(name) & set('"\\;#'):
            raise EffectError(
                'POV-Ray cannot open a file of this name. Use ASCII, without " \\ ; or #.',
                file=self.path,
            )
        self.folder = self.path.with_name(f"{self.path.stem}_frames")
        self.sequence = Numbered(self.folder, "", 4, ".inc")

    def files(self) -> list[Path]:
        found = (_SYSTEM_FILE.fullmatch(name.lower()) for name in names_in(self.folder))
        of_frames = [match[0] for match in found if match and int(match[1]) < self.timeline.count]
        inside = ["shapes.inc", "models.inc", "take.inc", BACKDROP_FILE, *of_frames]
        return [
            self.path,
            self.path.with_suffix(".ini"),
            *(self.path.with_name(include.name) for include in _includes()),
            *(self.folder / name for name in inside),
        ]

    def open(self, view: View) -> ExportWriter:
        return _PovRayWriter(self, view)


class _PovRayWriter(ExportWriter):
    """Writes each frame's data files, and at the end the scene that reads them."""

    def __init__(self, export: PovRayExporter, view: View) -> None:
        self._export = export
        self._systems, self._loops = systems_of(view), view.effect.loop
        self._scenery = PovScenery(view, self._export.size, self._export.folder)

    def capture(self, view: View) -> Arrays:
        arrays = prefixed(
            "scene", scenery_of(view, self._export.size) | self._scenery.capture(view)
        )
        for n, system in enumerate(self._systems):
            arrays |= prefixed(n, system.capture(view))
        return arrays

    def write(self, frame: int, arrays: Arrays) -> None:
        """The frame's .inc comes last, so where it exists the files that it names do too."""
        path, scene = self._export.sequence.path_of(frame), part_of(arrays, "scene")
        lines = [
            f"// {self._export.stamp}",
            f"#declare Motes_Time = {self._export.timeline.time_of(frame):.9g};",
        ]
        lines += self._scenery.lines(scene)
        for n, system in enumerate(self._systems):
            lines += system.write(part_of(arrays, n), path.with_name(f"{path.stem}_{n}"))
        _write(path, "\n".join(lines) + "\n")

    def finish(self) -> None:
        for include in _includes():
            _write(self._export.path.with_name(include.name), include.read_text("utf-8"))
        self._scenery.write_backdrop()
        _write(self._export.folder / "shapes.inc", self._scenery.shapes())
        _write(self._export.folder / "models.inc", "\n".join(s.model() for s in self._systems))
        _write(
            self._export.folder / "take.inc",
            f"#declare Motes_Frames = {self._export.timeline.count};\n"
            f"#declare Motes_Loops = {int(self._loops)};\n",
        )
        animation = f"Initial_Frame=0\nFinal_Frame={self._export.timeline.count - 1}\n"
        ini = _INI.format(scene=self._export.path.name, size=self._export.size)
        _write(
            self._export.path.with_suffix(".ini"),
            ini + animation * (self._export.timeline.count > 1),
        )
        _write(self._export.path, self._scene())

    def _scene(self) -> str:
        drawn = [system for system in self._systems if system.ready_look]
        names = dict.fromkeys(["motes", *(f"motes_{system.ready_look}" for system in drawn)])
        ini = self._export.path.with_suffix(".ini").name
        return _SCENE.format(
            ini=f"'\"{ini}\"'" if " " in ini else ini,  # POV-Ray itself splits at spaces.
            includes="\n".join(f'#include "{name}.inc"' for name in names),
            take=quoted(self._export.path.stem),
            calls="\n".join(f"Motes_{s.ready_look.title()}(Take, {quoted(s.name)})" for s in drawn),
        )


def _includes() -> list[Traversable]:
    return [file for file in resources.files(__name__).iterdir() if file.name.endswith(".inc")]


def _write(path: Path, text: str) -> None:
    with atomic_path(path) as part:
        part.write_bytes(text.encode(errors="replace"))
