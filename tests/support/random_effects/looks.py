"""Random looks. They may read the attribute `heat`."""

import motes as m
from support.sample_files import sample_file


def looks(dice):
    makers = [_sprite] * 4 + [_band] * 3 + [_links, _volume, _solid]
    return [dice.choice(makers)(dice) for _ in range(dice.choice([1, 1, 1, 2]))]


def pyro(dice):
    fields = dice.some(
        density="30 * gas.smoke / meter",
        glow="9 * gas.heat * gas.fuel / meter",
        glow_color="mix(blue, cyan, gas.heat)",
        detail=dice.choice([0, 1]),
    )
    return m.Pyro(**_common(dice) | {"color": dice.color()} | fields)


def _common(dice):
    fading = m.Curve([1, 1, 0], ease=dice.choice(["linear", "in", "step"]))
    fields = dice.some(0.25, opacity=fading, intensity=2, light=0.5, shadow=0.5)
    return fields | {"color": dice.choice(["hsv(heat)", dice.color()])}


def _blended(dice):
    return _common(dice) | {"blend": dice.choice(["alpha", "alpha", "add", "add", "multiply"])}


def _sprite(dice):
    masks = ["disc", "ring", "star", "puff", "flame", "smoothstep(1, 0.5, length(uv))"]
    frame = dice.some(0.6, frame=dice.choice(["age * 12", "floor(random(0, 8))"]))
    picture = dice.choice(
        [
            {},
            {"mask": dice.choice(masks)},
            {"texture": sample_file("sprite.png"), "frames": (2, 2)} | frame,
            {"texture": sample_file("atlas.json")} | frame,
        ]
    )
    turns = [{}, {"align": "velocity"}, {"stretch": 0.03}]
    turns += [] if dice.is_flat else [{"normal": dice.choice(["up", (1, 1, 1)])}]
    fields = dice.some(0.25, rotation="90 * age", pivot=(0.5, -1), flip=("velocity.x < 0", True))
    fields |= dice.some(0.15, lit=True, pixelated=True, coarse=True)
    size = dice.length(0.08, 0.3)
    size = dice.choice([size, size, (size, size / 2)])
    return m.Sprite(size=size, **_blended(dice), **picture, **dice.choice(turns), **fields)


def _band(dice):
    texture = {"texture": sample_file("sprite.png")} | dice.some(
        0.5, repeat=dice.length(0.1, 0.5), scroll=2
    )
    fields = _blended(dice) | dice.choice([texture, dice.some(softness=0.9)])
    size = dice.length(0.04, 0.12)
    if dice.chance(0.5):
        return m.Trail(0.2, size=size, **fields, **dice.some(taper=0.3))
    return m.Ribbon(size=dice.choice([size, f"{size} * (1.2 - along)"]), **fields)


def _links(dice):
    return m.Links(
        f"{dice.length(0.2, 0.5)} * knob", size=dice.length(0.02, 0.04), **_blended(dice)
    )


def _volume(dice):
    fields = dice.some(0.5, density="9 / meter", softness=1, roughness=0.7, lit=True)
    return m.Volume(size=dice.length(0.15, 0.4), **_common(dice), **fields)


def _solid(dice):
    size, fields = dice.length(0.08, 0.2), _common(dice)
    turn = dice.some(0.5, align="velocity", rotation=dice.angles("200 * age"), gloss=0.6)
    return dice.choice(
        [
            m.Ball(size=size, gloss=0.8, **fields),
            m.Model(dice.shape(), size=0.25, **fields, **turn),
            m.Water(size=size, **fields, **dice.some(0.5, ripple=0.8, foam=3)),
        ]
    )
