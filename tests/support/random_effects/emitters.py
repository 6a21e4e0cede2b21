"""Random emitters: their births, forces, contacts and rules."""

import motes as m
from support.random_effects.looks import looks, pyro
from support.sample_files import sample_file


def emitter(dice, is_child, feeds, objects):
    """`feeds` names the emitter that its rules emit, if any."""
    fields = {} if is_child else _timing(dice)
    if fields:
        fields |= dice.pose("spacing" in fields or dice.chance(0.4))
        fields |= dice.some(0.1, align=dice.choice(["velocity", dice.vector(1)]))
    if not dice.loops and dice.chance(0.2):
        fields |= {"capacity": 30, "when_full": dice.choice(["skip", "recycle"])}
    inherited = dice.choice(["parent.heat + 0.2", "parent.age", "parent.speed / meter"])
    attributes = {"heat": inherited if is_child else "random()"} | dice.some(ink="shape_color")
    forces, look = _forces(dice), looks(dice)
    rules = _rules(dice, feeds, is_recycled=fields.get("when_full") == "recycle")
    if not (dice.loops or is_child) and dice.chance(0.35):
        forces.append(_interaction(dice))
        if isinstance(forces[-1], m.Gas):
            rules.append(m.Rule(set={"heat": "gas.heat + gas.smoke + gas.fuel"}))
            look += [pyro(dice)] * bool(forces[-1].fuel or forces[-1].smoke)
    return m.Emitter(
        **fields,
        **_birthplace(dice, [] if is_child or "spacing" in fields else list(objects)[:-1]),
        **dice.some(0.2, offset=dice.vector(0.2), velocity=dice.vector(1), mass=m.Range(1, 2)),
        **dice.some(0.2, direction=dice.choice(["normal", dice.vector(1)])),
        space=dice.choice(["world", "world", "local"]),
        speed=dice.value(0.3 * dice.meter, 3 * dice.meter),
        spread=dice.number(0, 180),
        inherit=dice.choice([0, 0.5]),
        lifetime=dice.value(0.35, 0.7),
        attributes=attributes,
        forces=forces,
        collide=[_contact(dice, objects)] * dice.randrange(2),
        rules=rules,
        look=look,
    )


def _timing(dice):
    return dice.choice(
        [
            {"rate": dice.number(40, 200)} | dice.some(0.2, stop=60),
            {"rate": f"120 + 80 * {dice.sway()}", "start": dice.number(0, 0.1)},
            {"burst": m.Burst(m.Range(10, 40), at=[0, dice.number(0, 0.2)], every=0.2)},
            {"spacing": dice.length(0.01, 0.03)},
        ]
    )


def _birthplace(dice, things):
    if things and dice.chance(0.3):
        return {"object": dice.choice(things)}
    flat = {"shape": m.Circle(dice.length(0.3, 0.7)), "region": "edge"}
    solid = {"shape": m.Sphere(dice.length(0.3, 0.7)), "region": "volume"}
    return dice.choice([{}, {}, *[{"shape": dice.shape(may_move=True)}] * 3, flat, solid])


def _forces(dice):
    field = sample_file(f"field{len(dice.middle)}.npy")
    swirls = dice.some(size=dice.length(0.5, 2), speed=2, octaves=1)
    swirls |= {} if dice.loops else dice.some(drift=dice.vector(1))
    choices = [
        m.Gravity(**dice.some(acceleration=dice.vector(6))),
        m.Drag(dice.value(0, 3), **dice.some(quadratic=0.5 / dice.meter)),
        m.Wind(dice.vector(2), 2, **dice.some(quadratic=0.5 / dice.meter)),
        m.Turbulence(dice.length(1, 4), **swirls),
        m.Vortex(
            dice.middle,
            strength=dice.length(1, 4),
            **dice.some(pull=dice.meter, axis=dice.vector(1)),
        ),
        m.Attract(dice.place(), dice.length(1, 4), 1, dice.length(0.1, 0.3)),
        m.Push(dice.vector(3)),
        m.Field(field, dice.box(1.5), dice.meter),
        m.Wander(dice.length(0.5, 1)),
        m.Limit(dice.length(2, 4), **dice.some(acceleration=dice.length(4, 9))),
    ]
    return dice.sample(choices, dice.randrange(3))


def _interaction(dice):
    group, spacing = dice.some(0.2, group="ours"), dice.length(0.08, 0.12)
    air = dice.some(heat=1.2, buoyancy=dice.length(1, 4), cooling=1, vorticity=2, stir=0.5, drag=9)
    air |= dice.some(wind=dice.vector(0.5), burn=2, soot=2, expansion=0.5, dissipation=1)
    air |= dice.some(disturbance=0, bounds=dice.box(2)) | {"spacing": 2 * spacing}
    fed = dice.choice([{"fuel": 1}, {"smoke": dice.value(0.3, 1)}]) | dice.some(radius=3 * spacing)
    charge = dice.some(0.5, charge=m.Choice([-1, 1]))
    flying = dice.length(10, 40), 2, dice.length(1, 3), dice.length(1, 2), 3 * spacing
    return dice.choice(
        [
            *[m.Gas(**air, **fed, **group)] * 3,
            m.Gas(**air, **group),
            *[m.Mutual(0.02 * dice.meter**3, 2 * spacing, **charge, **group)] * 2,
            m.Liquid(spacing, 0.1, 0.3, **group),
            m.Repel(spacing, 0.4, **group),
            m.Flock(spacing, *flying, **group),
        ]
    )


def _contact(dice, objects):
    fields = dice.some(0.5, radius=dice.length(0.01, 0.04)) | dice.some(
        0.2, object=list(objects)[:2]
    )
    bounce = {"restitution": dice.value(0, 1)} | dice.some(0.5, roughness=0.5, friction=0.3)
    return dice.choice(
        [
            m.Bounce(**bounce, **fields),
            m.Slide(
                friction=dice.number(0, 0.8), **dice.some(adhesion=dice.length(2, 12)), **fields
            ),
            m.Stick(**fields),
            m.Kill(**fields | {"object": "floor"}),
        ]
    )


def _rules(dice, feeds, is_recycled):
    reported = m.Rule(dice.choice(["born", "dying", "hit", "age > 0.3"]), event="news")
    choices = [m.Rule(set={"heat": "heat * exp(-dt)"}), m.Rule("age > 0.45", kill=True), reported]
    rules = dice.sample(choices, dice.randrange(4))
    if feeds:
        moments = "born" if is_recycled else "dying", "born"  # A recycled particle is not dying.
        events = [m.Rule(when, emit=feeds, count=1.5) for when in moments]
        rules.append(dice.choice([*events, m.Rule(emit=feeds, rate=dice.number(4, 9))]))
    return rules
