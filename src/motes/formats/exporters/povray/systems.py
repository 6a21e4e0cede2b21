"""A system is an emitter's particles as one of its looks sees them."""

import math
from pathlib import Path

import numpy as np

from motes.base.files import atomic_path
from motes.compiler.headings import heading_of
from motes.compiler.scales import scaled_size
from motes.engine.view import EmitterView, View
from motes.formats.exporters.exporter import Arrays
from motes.formats.exporters.particles import (
    Columns,
    attributes_of,
    identifiers,
    in_space,
    looks_of,
    physical_appearance,
    space_from_world,
)
from motes.formats.exporters.povray.language import (
    MIRROR,
    declared,
    literal,
    plain_mesh,
    quoted,
    rows,
    section,
    solid,
)
from motes.formats.exporters.povray.medium import PovMedium, Puffs, glow_of, medium_of
from motes.formula import library as f
from motes.formula.graph import Node, as_node
from motes.formula.scope import Scope, bound
from motes.formula.vectors import Vec
from motes.model.forces import Gravity
from motes.model.looks import Ball, Look, Model, Pyro, Sprite, Strip, Trail, Volume, Water
from motes.raster.appearance import drawn_looks, model_axes
from motes.raster.looks.masks import MASKS

_DENSE = 10_000
"""With this many particles a second, or in a burst, glowing sprites read as one medium."""
_FINE_MEDIUM, _COARSE_MEDIUM = (1_500_000, 300_000), (60_000, 10_000)
"""The most cells, and the most particles that are blurred into them."""
_MODEL_AXES = ("across", "up", "ahead")
_MIRRORED = ("position", "velocity", "heading", "normal", *_MODEL_AXES)


class PovSystem:
    """An emitter's particles under one of its looks, as POV-Ray gets them.

    `ready_look` names the macro that draws them most as motes does, if they are drawn.
    """

    def __init__(self, view: View, emitter: int, look: int, name: str) -> None:
        self._emitter, self._number, self.name = emitter, look, name
        self._look = looks_of(view.emitters[emitter])[look]
        self._effect = view.effect
        own = view.emitters[emitter].emitter.look[look : look + 1]
        drawn = next((x for _, x in drawn_looks(view) if own and x is own[0]), None)
        self._pyro = drawn if isinstance(drawn, Pyro) else None
        self.ready_look = _ready_look(view, view.emitters[emitter], drawn) if drawn else ""

    def capture(self, view: View) -> Arrays:
        emitter = view.emitters[self._emitter]
        values = emitter.evaluate(("povray", self._number), lambda p: self._columns(p, emitter))
        if self._pyro:
            from motes.formats.exporters.povray.pyro import captured_gas

            values |= captured_gas(view, emitter, self._pyro)
        return {"id": emitter.ids(), **values}

    def _columns(self, p: Scope, emitter: EmitterView) -> Columns:
        life = {name: p.variable(name) for name in ("age", "lifetime", "progress")}
        return {
            "random": p.random("povray"),
            **in_space(p, self._effect),
            **life,
            **physical_appearance(p, self._look),
            **self._own_columns(self._look.at_middle(p)),
            **attributes_of(p, emitter),
        }

    def _own_columns(self, p: Scope) -> Columns:
        """What only some looks have. `cover` is the share of its disc that a particle hides."""
        look, size = self._look, scaled_size(p, self._look)
        own: dict[str, Node | Vec | float] = {
            "aspect": 1.0,
            "stretch": 0.0,
            "lag": 0.0,
            "rotation": 0.0,
            "gloss": 0.4,
            "cover": 1.0,
            "heading": f.vec(0.0, 0.0, 0.0),
            "normal": f.vec(0.0, 0.0, 0.0),
        }
        own["light"] = f.max(p(look.light), 0.0)
        if isinstance(look, Sprite):
            own |= {"stretch": f.max(p(look.stretch), 0.0), "rotation": p(look.rotation)}
            own["cover"] = MASKS[_mask_of(look)].area * 4 / math.pi
            if (heading := heading_of(p)) is not p.velocity:
                way = in_space(p.given(velocity=heading), self._effect)["velocity"]
                own["heading"] = f.normalize(way)
            if look.normal is not None and p.dimensions == 3:
                own["normal"] = f.normalize(p(look.normal))
            if isinstance(size, Vec):
                own["aspect"] = f.max(size.y, 0.0) / f.max(size.x, 1e-9)
        elif isinstance(look, Trail):
            seconds = f.min(p.age, look.seconds)
            own |= {"stretch": seconds, "lag": 0.35 * seconds, "cover": 0.25}
        elif isinstance(look, Volume):
            own["cover"] = 1 - f.exp(-p(look.density) * size * (2 / 3 - p(look.softness) / 2))
        elif isinstance(look, Ball | Model):
            own["gloss"] = f.clamp(p(look.gloss))
        if isinstance(look, Model):
            axes = model_axes(p, look)[: p.dimensions]
            axes = [*(f.vec(*(*axis, 0.0)[:3]) for axis in axes), f.vec(0.0, 0.0, 1.0)][:3]
            scale = Vec(np.diag(space_from_world(self._effect)).tolist()) * size
            own |= {name: axis * scale for name, axis in zip(_MODEL_AXES, axes, strict=True)}
        return {name: x if isinstance(x, Vec) else as_node(x) for name, x in own.items()}

    def model(self) -> str:
        """What a `Model` look copies."""
        look, dimensions = self._look, self._effect.dimensions
        text = solid(look.shape, dimensions) if isinstance(look, Model) else ""
        lines = [f"#declare Motes_Model = {text}"] if text else []
        return "\n".join(section(f"system {self.name}", lines))

    def write(self, columns: Arrays, stem: Path) -> list[str]:
        """Writes its files beside the frame's, and returns its part of that."""
        gas = {name: columns[name] for name in columns if name.startswith("gas.")}
        kept = np.flatnonzero(np.isfinite(columns["position"]).all(axis=1))
        if self._effect.dimensions == 3:  # So that a look which draws only some can stop early.
            kept = kept[np.argsort(columns["random"][kept], kind="stable")]
        columns = {
            name: values[kept] * MIRROR if name in _MIRRORED else values[kept]
            for name, values in columns.items()
            if name not in gas
        }
        count, look = len(columns["id"]), self._look
        lines = declared(
            Found=True,
            Count=count,
            Adds=getattr(look, "blend", "") == "add",
            Aligned=bool(getattr(look, "align", None)),
        )
        lines.append(f"#declare Motes_Mask = {quoted(_mask_of(look))};")
        if count:
            lines += _write_rows(columns, stem)
        if gas:
            from motes.formats.exporters.povray.pyro import gas_medium

            if found := gas_medium(gas):
                lines += _write_medium(*found, float(gas["gas.light"]), stem)
        elif count:
            # Any system can be drawn as a medium. Only one that is meant to be gets a fine grid.
            cells, most = _FINE_MEDIUM if self.ready_look in ("fire", "smoke") else _COARSE_MEDIUM
            puffs = Puffs.of(columns, most)
            lines += _write_medium(medium_of(puffs, cells), puffs, columns["light"].mean(), stem)
        return section(f"system {self.name}", lines)


def _write_medium(medium: PovMedium | None, puffs: Puffs, light: float, stem: Path) -> list[str]:
    lines = declared(**glow_of(puffs, light))
    if medium:
        with atomic_path(stem.with_suffix(".df3")) as part:
            part.write_bytes(medium.df3)
        hull = plain_mesh(medium.hull)
        lines += [*declared(**medium.values), f"#declare Motes_Grid_Hull = {hull}"]
        lines.append(f'#declare Motes_Grid_File = "{stem.name}.df3";')
    return lines


def systems_of(view: View) -> list[PovSystem]:
    """An emitter's first look has its name, and the later ones are "name 2" and so on."""
    taken, systems = {emitter.name for emitter in view.emitters}, []
    for n, emitter in enumerate(view.emitters):
        for k in range(len(looks_of(emitter))):
            name = f"{emitter.name} {k + 1}" if k else emitter.name
            while k and name in taken:
                name += "'"
            taken.add(name)
            systems.append(PovSystem(view, n, k, name))
    return systems


def _write_rows(columns: Arrays, stem: Path) -> list[str]:
    """POV-Ray parses slowly, so what all the particles share is said once."""
    own = [name for name in columns if name.startswith("attribute.")]
    words = dict(zip(own, identifiers(name.replace("a", "A", 1) for name in own), strict=True))
    named = {f"Motes_{words.get(name, name.title())}": values for name, values in columns.items()}
    varying = {n: v for n, v in named.items() if n == "Motes_Id" or (v != v[0]).any()}
    digits = [7 if "Position" in name else 5 for name in varying]
    with atomic_path(stem.with_suffix(".txt")) as part, part.open("w") as file:
        file.writelines(rows(list(varying.values()), digits=digits))
    return [
        *(f"#declare {name} = {literal(values[0])};" for name, values in named.items()),
        f'#declare Motes_Rows_File = "{stem.name}.txt";',
        f"#macro Motes_Next() #read (Motes_Rows, {', '.join(varying)}) #end",
    ]


def _mask_of(look: Look) -> str:
    mask = getattr(look, "mask", None)
    if isinstance(mask, str):
        return mask
    return "soft" if isinstance(look, Sprite | Strip | Volume) else "disc"


def _ready_look(view: View, emitter: EmitterView, look: Look) -> str:
    if isinstance(look, Ball | Model):
        return "solids"
    if isinstance(look, Pyro):
        return "pyro"
    if view.effect.dimensions == 2:
        return "sprites"
    if isinstance(look, Water):
        return "water"
    if isinstance(look, Volume):
        return "smoke" if look.lit else "fire"
    if not isinstance(look, Sprite) or look.normal is not None:
        return "sprites"
    if look.blend != "add":
        return "smoke" if look.lit or look.mask == "puff" else "sprites"
    if look.mask in ("star", "flare"):
        return "glitter"
    if look.mask in ("flame", "puff"):
        return "fire"
    if _is_dense(view, emitter):
        return "sprites" if _is_drops(emitter) else "fire"
    return "sparks" if bound(look.stretch).value else "sprites"


def _is_drops(emitter: EmitterView) -> bool:
    """What falls or collides does not read as one medium, however dense."""
    collide, forces = emitter.emitter.collide, emitter.emitter.forces
    return bool(collide) or any(isinstance(force, Gravity) for force in forces)


def _is_dense(view: View, emitter: EmitterView) -> bool:
    rate = emitter.emitter.rate
    return emitter.count >= _DENSE or (rate is not None and view.number(rate) >= _DENSE)
