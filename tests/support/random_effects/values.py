"""Random values, poses and shapes."""

import random

import motes as m
from support.sample_files import sample_file

EASES = ["linear", "smooth", "in", "out", "in-out", "back", "elastic", "bounce", (0.2, 0, 0, 1)]


class Dice(random.Random):
    """Draws the parts of one effect. Whatever varies with time repeats with the duration."""

    def __init__(self, seed):
        super().__init__(seed)
        self.is_flat, self.loops = seed % 3 == 0, seed % 4 == 1
        self.meter, self.middle = (100, (200, 150)) if self.is_flat else (1, (0, 0, 0))
        self.duration = self.choice([0.77, 1, 1.5])
        self.has_sound = self.chance(0.3)

    def chance(self, share):
        return self.random() < share

    def some(self, share=0.35, **fields):
        """Each of the fields, or not."""
        return {name: value for name, value in fields.items() if self.chance(share)}

    def number(self, low, high):
        return round(self.uniform(low, high), 3)

    def length(self, low, high):
        return self.number(low, high) * self.meter

    def vector(self, reach):
        return [self.length(-reach, reach) for _ in self.middle]

    def place(self, reach=0.8):
        return [centre + part for centre, part in zip(self.middle, self.vector(reach), strict=True)]

    def box(self, reach):
        return [[centre + side * reach * self.meter for centre in self.middle] for side in (-1, 1)]

    def color(self):
        return "#" + "".join(f"{self.randrange(70, 256):02x}" for _ in "rgb")

    def sway(self):
        return f"sin(2 * pi * progress + {self.number(0, 6)})"

    def keyed(self, first, other):
        """A curve over time that comes back to its first key."""
        ease = self.choice([*EASES, [self.choice(EASES[2:]), self.choice(EASES[2:])]])
        stops = [0, self.duration / 2, self.duration]
        return m.Curve([first, other, first], stops, "t", ease)

    def value(self, low, high):
        a, b = sorted((self.number(low, high), self.number(low, high)))
        forms = [a, m.Range(a, b), m.Choice([a, b], self.choice([None, [3, 1]])), f"{b} * knob"]
        forms.append(f"mix({a}, {b}, clamp(wave))")
        if self.has_sound and not self.loops:
            part = self.choice(["level", "bass", "mid", "treble", "beat", "since_beat"])
            forms.append(f"mix({a}, {b}, clamp(sound.{part}))")
        return self.choice(forms)

    def angles(self, angle):
        return angle if self.is_flat else [20, angle, 0]

    def pose(self, moves):
        position, angle = self.place(), self.number(-90, 90)
        if moves:
            swaying = f"{position[0]} + {self.length(0.2, 0.8)} * {self.sway()}"
            position[0] = swaying
            angle = self.choice([angle, f"40 * {self.sway()}", "360 * progress", self.keyed(0, 50)])
        uneven = [self.choice([-1, 1]) * self.number(0.7, 1.3) for _ in self.middle]
        scale = self.choice([uneven, self.number(0.6, 1.4), f"1 + 0.3 * {self.sway()}"])
        return {"position": position, "rotation": self.angles(angle)} | self.some(0.3, scale=scale)

    def shape(self, may_move=False):
        """One that has a surface, to emit from or to meet."""
        size = self.length(0.3, 0.7)
        star = [(0, -size), (size / 3, 0), (size, size), (0, size / 3), (-size, size)]
        corners = [(0, 0, size), (size, 0, 0), (0, size, 0), (-size, -size, -size)]
        shapes = [
            m.Sphere(size),
            m.Box(size),
            m.Circle(size),
            m.Torus(size, size / 3),
            self.choice([m.Cone, m.Cylinder])(size, 1.5 * size),
            m.Svg(sample_file("logo.svg"), size, size / 3),
            self.choice(
                [
                    m.Rect(size),
                    m.Polygon(star),
                    m.Line(star, size / 5, closed=True),
                    m.Tiles(["#.#", "##."], size / 2),
                    m.Image(sample_file("sprite.png"), size),
                    m.Text("Ag", sample_file("font.ttf"), size, size / 4),
                    m.Mesh(vertices=corners, faces=[(0, 1, 2), (0, 3, 1), (0, 2, 3), (1, 3, 2)]),
                    m.Implicit(f"length(position) - {size}", self.around(1.2 * size), resolution=8),
                ]
            ),
        ]
        if may_move and not self.is_flat:
            time = f"0.5 + 0.4 * {self.sway()}" if self.loops or self.chance(0.5) else "t"
            shapes += [
                m.Mesh(sample_file("tumbler.gltf"), 2 * size, animation="Act", time=time)
            ] * 2
        return self.choice(shapes)

    def around(self, reach):
        return [[side * reach] * len(self.middle) for side in (-1, 1)]
