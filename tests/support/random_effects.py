"""Seeded random effects that mix the engine's features. Every emitter in one has particles."""

import random

import motes as m


class _Designer(random.Random):
    """Draws the parts of one effect. Whatever varies with time repeats with the duration."""

    def __init__(self, seed):
        super().__init__(seed)
        self.is_flat, self.loops = seed % 3 == 0, seed % 4 == 1
        self.meter, self.middle = (100, (200, 150)) if self.is_flat else (1, (0, 0, 0))

    def number(self, low, high):
        return round(self.uniform(low, high), 3)

    def length(self, low, high):
        return self.number(low, high) * self.meter

    def sway(self):
        return f"sin(2 * pi * progress + {self.number(0, 6)})"

    def value(self, low, high):
        a, b = sorted((self.number(low, high), self.number(low, high)))
        return self.choice([a, m.Range(a, b), m.Choice([a, b]), f"{b} * knob"])

    def pose(self, moves):
        position = [centre + self.length(-0.8, 0.8) for centre in self.middle]
        angle = self.number(-90, 90)
        if moves:
            position[0] = f"{position[0]} + {self.length(0.2, 0.8)} * {self.sway()}"
            angle = self.choice([angle, f"40 * {self.sway()}", "360 * progress"])
        return {"position": position, "rotation": angle if self.is_flat else [20, angle, 0]}

    def shape(self):
        return self.choice([m.Sphere, m.Box, m.Torus, m.Cone, m.Circle])(self.length(0.3, 0.7))

    def objects(self):
        found = {
            f"thing{n}": m.Object(self.shape(), **self.pose(self.random() < 0.5))
            for n in range(self.randrange(3))
        }
        return found | {"floor": m.Object(m.Plane(), (200, 280) if self.is_flat else (0, -1, 0))}

    def timing(self):
        return self.choice(
            [
                {"rate": self.number(40, 200)},
                {"rate": f"120 + 80 * {self.sway()}", "start": self.number(0, 0.1)},
                {"burst": m.Burst(m.Range(10, 40), at=[0, self.number(0, 0.2)], every=0.2)},
                {"spacing": self.length(0.01, 0.03)},
            ]
        )

    def forces(self):
        choices = [
            m.Gravity(),
            m.Drag(self.value(0, 3)),
            m.Turbulence(self.length(1, 4)),
            m.Vortex(self.middle, strength=self.length(1, 4)),
            m.Wander(),
            m.Limit(self.length(2, 4)),
        ]
        return self.sample(choices, self.randrange(3))

    def contact(self):
        radius = self.choice([0, self.length(0.01, 0.04)])
        return self.choice(
            [
                m.Bounce(restitution=self.value(0, 1), roughness=self.choice([0, 0.5])),
                m.Slide(friction=self.number(0, 0.8), radius=radius),
                m.Stick(radius=radius),
                m.Kill("floor"),
            ]
        )

    def emitter(self, is_child, feeds):
        fields = {} if is_child else self.timing()
        fields |= self.pose("spacing" in fields or self.random() < 0.4) if fields else {}
        rules = self.sample(
            [m.Rule(set={"heat": "heat * exp(-dt)"}), m.Rule("age > 0.45", kill=True)],
            self.randrange(3),
        )
        if feeds:
            events = [m.Rule(when, emit=feeds, count=1.5) for when in ("dying", "born")]
            rules.append(self.choice([*events, m.Rule(emit=feeds, rate=self.number(4, 9))]))
        if not self.loops and self.random() < 0.2:
            fields |= {"capacity": 30, "when_full": self.choice(["skip", "recycle"])}
        inherited = self.choice(["parent.heat + 0.2", "parent.age", "parent.speed / meter"])
        size = self.length(0.05, 0.15)
        return m.Emitter(
            **fields,
            shape=self.choice([None, self.shape()]),
            space=self.choice(["world", "world", "local"]),
            speed=self.value(0.3 * self.meter, 3 * self.meter),
            spread=self.number(0, 180),
            inherit=self.choice([0, 0.5]),
            lifetime=self.value(0.35, 0.7),
            attributes={"heat": inherited if is_child else "random()"},
            forces=self.forces(),
            collide=[self.contact()] * self.randrange(2),
            rules=rules,
            look=self.choice([m.Sprite(size=size, color="hsv(heat)"), m.Trail(0.2, size=size)]),
        )


def random_effect(seed):
    """A chain of one to three emitters, each feeding the next, among a few objects."""
    designer = _Designer(seed)
    names = ["first", "second", "third"][: designer.randint(1, 3)]
    emitters = {
        name: designer.emitter(n > 0, feeds)
        for n, (name, feeds) in enumerate(zip(names, [*names[1:], None], strict=True))
    }
    view = {"canvas": (400, 300)} if designer.is_flat else {"camera": m.Camera((0, 1, 6))}
    return m.Effect(
        emitters,
        designer.objects(),
        {"knob": 1.0},
        duration=designer.choice([0.77, 1, 1.5]),
        loop=designer.loops,
        prewarm=designer.choice([0, 0.3]),
        steps_per_second=designer.choice([30, 60, 100]),
        seed=seed,
        **view,
    )
