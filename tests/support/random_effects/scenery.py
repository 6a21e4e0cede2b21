"""All of a random effect but its emitters and its timing."""

import motes as m
from support.sample_files import sample_file


def scenery(dice):
    view = {"canvas": (400, 300)} if dice.is_flat else {"camera": _camera(dice)}
    wave = dice.choice([dice.keyed(0.1, 0.9), "0.5 + 0.5 * sin(2 * pi * t / duration)"])
    film = _film(dice)
    is_in_plate = film.plate == sample_file("shot.mp4") and dice.chance(0.5)
    return view | {
        "objects": _objects(dice),
        "params": {"knob": m.Param(1.0, 0.5, 1.2), "wave": m.Param(wave)},
        "film": film,
        "audio": sample_file("song.flac") if dice.has_sound and not is_in_plate else None,
        **dice.some(lights=_lights(dice)),
    }


def _camera(dice):
    lens = dice.some(0.25, aperture=dice.number(0.05, 0.2), focus=dice.number(4, 7))
    fields = dice.some(0.2, roll=f"9 * {dice.sway()}", fov=50, look_at=(0, 0.2, 0))
    return m.Camera((0, 1, 6), **fields | dice.choice([lens, lens, lens, {"height": 4}]))


def _objects(dice):
    found = {}
    for n in range(dice.randrange(3)):
        moves = dice.chance(0.5)
        colors = [dice.color(), "shape_color", "mix(navy, gold, clamp(0.5 + position.y / meter))"]
        fields = dice.some(color=dice.choice(colors), gloss=0.7, glow=0.4)
        fields |= dice.some(
            0.12, visible=False, holdout=True, **{"align": "velocity"} if moves else {}
        )
        found[f"thing{n}"] = m.Object(dice.shape(may_move=True), **dice.pose(moves), **fields)
    floor = m.Object(m.Plane(), (200, 280) if dice.is_flat else (0, -1, 0), color="#556")
    return found | {"floor": floor.replace(**dice.some(0.2, holdout=True, visible=False))}


def _lights(dice):
    return [
        m.Sun([0.4, -1, -0.3][: len(dice.middle)], dice.color(), 0.9, shadows=dice.chance(0.7)),
        m.Lamp(dice.place(), dice.color(), 0.5),
        m.Ambient(dice.color(), 0.3),
    ]


def _film(dice):
    backgrounds = ["#101828", m.Gradient(["navy", "black"], [0, 0.8]), sample_file("still.png")]
    palettes = [[dice.color() for _ in range(5)], sample_file("palette.png")]
    return m.Film(
        **dice.some(background=dice.choice(backgrounds), bloom=0.2),
        **dice.some(0.2, exposure=0.5, tonemap=dice.choice(["filmic", "aces", "reinhard"])),
        **dice.some(0.2, plate=sample_file(dice.choice(["shot.mp4", "still.png"])), shutter=0.5),
        **dice.some(0.12, blending="srgb", pixelated=True, palette=dice.choice(palettes)),
    )
