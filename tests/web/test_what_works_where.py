"""Every cell of the table in docs/support.md, found by trying it.

A feature works somewhere if the result there differs from that of the same effect without it.
"""

import re
import warnings

import numpy as np
import pygame
import pytest
from support import ROOT
from support.browser import needs_chromium
from support.opengl import difference, needs_opengl
from support.running import same_state
from support.sample_files import sample_file
from web.pages import seen

import motes as m
from motes.engine.checks import warnings_for

SIZE, TIME = (160, 120), 0.4
_HOT = {"size": 0.4, "intensity": 3, "color": "orange"}
_GLOW = m.Sprite(blend="add", **_HOT)
_SPRAY = m.Emitter(rate=40, speed=2, spread=60, lifetime=0.6, position=(0, -0.5, 0), look=_GLOW)
PLAIN = m.Effect(_SPRAY, camera=m.Camera((0, 0, 4)), duration=1)


def spraying(**fields):
    return PLAIN.replace(emitters=_SPRAY.replace(**fields))


def _slow_down(particles, dt):
    particles.velocity *= 0.8


_TUMBLER = m.Mesh(sample_file("tumbler.gltf"), 1.5, animation=0)
FEATURES = {
    "Trails and volumes": spraying(look=[_GLOW, m.Trail(0.2, size=0.3), m.Volume()]),
    "Textures and atlases": spraying(look=_GLOW.replace(texture=sample_file("atlas.json"))),
    "Ribbons and links": spraying(look=[_GLOW, m.Ribbon(size=0.2), m.Links(size=0.1)]),
    "Solid looks and water": spraying(look=[m.Ball(**_HOT), m.Water(size=0.5)]),
    "Fire and smoke as volumes": spraying(forces=m.Gas(fuel=1, spacing=0.2), look=m.Pyro()),
    "Forces between particles": spraying(forces=m.Mutual(0.3, 0.3)),
    "Artwork and animated meshes": PLAIN.replace(
        objects={"a": m.Object(m.Svg(sample_file("logo.svg")), (1, 1, 0)), "b": m.Object(_TUMBLER)}
    ),
    "Formulas in `sound`": PLAIN.replace(
        emitters=_SPRAY.replace(speed="0.5 + 0.3 * sound.bass"), audio=sample_file("song.flac")
    ),
    "Bloom": PLAIN.replace(film=m.Film(bloom=1)),
    "Depth of field": PLAIN.replace(camera=m.Camera((0, 0, 4), aperture=0.5, focus=2)),
    "Pixel art and palettes": PLAIN.replace(film=m.Film(pixelated=True, palette=["black", "lime"])),
    "A plate": PLAIN.replace(film=m.Film(plate=sample_file("still.png"))),
    "`Script`": spraying(rules=m.Script(_slow_down)),
}


def moment(effect):
    sim = m.Simulation(effect)
    sim.advance(TIME)
    return sim


def picture(effect, **options):
    return m.Renderer(SIZE, **options).draw(moment(effect)).astype(float)


def shows(there, effect):
    """Whether a picture is nearer to the CPU's with the feature than without."""
    gaps = [
        difference(there[..., :3], picture(each)[..., :3], 4).mean() for each in (effect, PLAIN)
    ]
    return gaps[0] < gaps[1] / 2


def in_opengl(effect, request):
    return shows(picture(effect, gpu=True), effect)


def in_a_game(effect, request):
    m.pygame.draw(moment(effect), screen := pygame.Surface(SIZE, depth=32))
    return shows(pygame.surfarray.array3d(screen).swapaxes(0, 1), effect)


def on_the_web(effect, request):
    viewport = dict(zip(("width", "height"), SIZE, strict=True))
    page = request.getfixturevalue("site").play(effect, SIZE, viewport=viewport)
    page.evaluate("time => el.advance(time)", TIME)
    return shows(seen(page), effect)


def exported(name):
    def differs(effect, request):
        def contents(effect, folder):
            m.export(effect, folder / name, time=TIME)
            files = sorted(file for file in folder.rglob("*") if file.is_file())
            # Each export holds a fingerprint of its whole effect.
            return [re.sub(rb"[0-9a-f]{16,}", b"", file.read_bytes()) for file in files]

        folder = request.getfixturevalue("tmp_path") / name
        return contents(effect, folder / "with") != contents(PLAIN, folder / "without")

    return differs


def in_a_checkpoint(effect, request):
    sim, file = moment(effect), request.getfixturevalue("tmp_path") / "a.motes"
    sim.save(file)
    sims, renderer = [sim, m.Simulation.restore(file)], m.Renderer(SIZE)
    for each in sims:
        each.advance(0.1)
    return same_state(*sims) and np.array_equal(*(renderer.draw(x).copy() for x in sims))


def in_a_loop(effect, request):
    effect = effect.replace(loop=True)
    for message in warnings_for(effect):
        warnings.warn(message, m.EffectWarning, stacklevel=1)
    start, end = m.Simulation(effect), m.Simulation(effect)
    end.advance(effect.duration)
    return same_state(start, end, ids=False)


def on_a_cluster(effect, request):
    folder, cluster = map(request.getfixturevalue, ("tmp_path", "cluster"))
    options = {"size": SIZE, "time": TIME}
    there = m.render(effect, folder / "there.png", cluster=cluster, **options)
    return there.read_bytes() == m.render(effect, folder / "here.png", **options).read_bytes()


PLACES = {
    "OpenGL": in_opengl,
    "Game": in_a_game,
    "Web": on_the_web,
    "POV-Ray": exported("a.pov"),
    "USD": exported("a.usda"),
    "Checkpoint": in_a_checkpoint,
    "Loop": in_a_loop,
    "Cluster": on_a_cluster,
}


def outcome(works, effect, request):
    with warnings.catch_warnings(record=True, action="always") as said:
        try:
            answer = "yes" if works(effect, request) else "no"
        except m.EffectError:
            return "refused"
    return "warns" if any(x.category is m.EffectWarning for x in said) else answer


def documented():
    text = re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", (ROOT / "docs/support.md").read_text("utf-8"))
    table = re.search(r"(?m)(^\|.*\n)+", text)[0]
    head, _, *rows = ([cell.strip() for cell in x.split("|")[1:-1]] for x in table.splitlines())
    return {name: dict(zip(head[1:], cells, strict=True)) for name, *cells in rows}


def test_every_row_is_tried():
    assert [*documented()] == [*FEATURES]


@needs_chromium
@needs_opengl
@pytest.mark.parametrize("feature", FEATURES)
def test_the_row_is_true(feature, request):
    pytest.importorskip("pxr")
    found = {name: outcome(works, FEATURES[feature], request) for name, works in PLACES.items()}
    assert found == documented()[feature]
