"""Platformer: run through the rain, and turn the bats into coins.

Left and Right run, Up jumps, Space casts lightning, R starts again and Esc quits.
Run it with `python platformer.py`. Its effects are in platformer.toml.
"""

import math
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pygame
from pygame import FRect, Surface, Vector2

import motes as m
import motes.pygame

LEVEL = [
    "#..............................................................#",
    "#..............................................................#",
    "#..............................................................#",
    "#..............................................................#",
    "#..............................................................#",
    "#.................................b....................b.......#",
    "#....................b.................b...........b...........#",
    "#..............................................................#",
    "#...............b........b.........#####...................b...#",
    "#..............................................................#",
    "#..................######.....###...........####...............#",
    "#..............................................................#",
    "#............####..................................#####.......#",
    "#...S..........................................................#",
    "#........................###..............b................#####",
    "##########....##################...##########...################",
    "################################################################",
    "################################################################",
]
TILE, SCREEN, ZOOM = 10, (320, 180), 4
GRAVITY, RUN_SPEED, JUMP_SPEED = 620, 85, 215
BOLT_RANGE, COINS_PER_BAT = 75, 5
PURSE = Vector2(9, 9)

INKS = {
    "k": "#12142b", "n": "#1d2347", "s": "#cfa383", "w": "#ffffff", "r": "#b8323f", "b": "#96645a",
    "d": "#63404a", "e": "#3b2a3a", "g": "#5fb05f", "m": "#2f6b4f", "p": "#7a4fd0", "y": "#ffb52e",
}  # fmt: skip
BODY = [
    "..............", ".....rrrr.....", "....rrrrrr..b.", "....rrsksk..b.", "....rsssss..b.",
    "....rrssss..b.", "...rrrrrrrrss.", "...rrrrrrr..b.", "...rrrrrr.....", "...ddddyd.....",
    "...rrrrrr.....",
]  # fmt: skip
LEGS = [
    ["....dd.dd.....", "....dd.dd.....", "....bbbbbb...."],
    ["...dd...dd....", "..dd....dd....", "..bb....bbb..."],
]
BATS = [
    ["p.......p", "pp.p.p.pp", ".ppppppp.", "..pwpwp..", "...ppp..."],
    ["...p.p...", "..ppppp..", ".ppwpwpp.", "pp.ppp.pp", "p.......p"],
]
GRASS = ["gggggggggg", "gmggmgggmg", "mdmmdmgmdm"]
EARTH = ["ddddddeddd", "dddddddddd", "dbdddddddd", "dddddddddd", "ddddedddbd"] * 2


def painted(rows: list[str]) -> Surface:
    picture = Surface((len(rows[0]), len(rows)), pygame.SRCALPHA)
    for y, row in enumerate(rows):
        for x, letter in enumerate(row):
            picture.set_at((x, y), INKS.get(letter, (0, 0, 0, 0)))
    return picture


def coin_strip() -> Surface:
    """Six frames of a coin as it spins."""
    strip = Surface((42, 7), pygame.SRCALPHA)
    for n, width in enumerate((7, 5, 3, 1, 3, 5)):
        face = pygame.Rect(7 * n + (7 - width) // 2, 0, width, 7)
        pygame.draw.rect(strip, "#f0702e", face, border_radius=width // 2)
        pygame.draw.rect(strip, "#ffb52e", face.inflate(-2, -2), border_radius=1)
        strip.fill("#fff08a", (7 * n + 3 - (n in (0, 1)), 2, 1, 3))
    return strip


def load_effects(folder: Path) -> m.Effect:
    """An effect finds its textures beside its own file."""
    pygame.image.save(coin_strip(), folder / "coin.png")
    return m.load(shutil.copy(Path(__file__).with_suffix(".toml"), folder))


def places_of(letter: str) -> list[Vector2]:
    rows = enumerate(LEVEL)
    return [Vector2(x, y) * TILE for y, row in rows for x, c in enumerate(row) if c == letter]


def painted_level() -> Surface:
    level = Surface((TILE * len(LEVEL[0]), TILE * len(LEVEL)))
    level.fill(INKS["k"])
    for x in range(level.width):
        hill = round(95 + 16 * math.sin(x / 37) + 7 * math.sin(x / 13 + 1))
        level.fill(INKS["n"], (x, hill, 1, level.height))
    solid, earth, grass = places_of("#"), painted(EARTH), painted(GRASS)
    for corner in solid:
        level.blit(earth, corner)
        if corner.y and corner - (0, TILE) not in solid:
            level.blit(grass, corner)
    return level


class Game:
    def __init__(self, effects: m.Effect) -> None:
        self.level, self.coin = painted_level(), coin_strip().subsurface(0, 0, 7, 7)
        self.hero_art = [painted(BODY + legs) for legs in LEGS]
        self.bat_art = [painted(rows) for rows in BATS]
        self.walls = [FRect(corner, (TILE, TILE)) for corner in places_of("#")]
        self.hero, self.bats = FRect(places_of("S")[0], (8, 14)), places_of("b")
        self.falling, self.facing, self.is_grounded, self.stride, self.score = 0.0, 1, False, 0.0, 0
        self.particles = m.Simulation(effects)
        self.particles.reshape("level", m.Tiles([[c == "#" for c in row] for row in LEVEL], TILE))

    @property
    def scroll(self) -> int:
        return min(max(int(self.hero.centerx) - SCREEN[0] // 2, 0), self.level.width - SCREEN[0])

    def update(self, seconds: float, run: int, jumps: bool) -> None:
        self.facing, self.stride = run or self.facing, (self.stride + seconds) * abs(run)
        if jumps and self.is_grounded:
            self.falling = -JUMP_SPEED
        self.falling += GRAVITY * seconds
        self._move_hero(run * RUN_SPEED * seconds, self.falling * seconds)
        sim = self.particles
        sim.move("hero", self.hero.center, scale=(self.facing, 1))
        sim.params["sky"], sim.params["purse"] = self.scroll + 160, PURSE + Vector2(self.scroll, 0)
        sim.advance(seconds)
        self.score += sum(event.name == "coin" for event in sim.events())

    def _move_hero(self, across: float, down: float) -> None:
        hero = self.hero
        hero.x += across
        for wall in hero.collideobjectsall(self.walls):
            hero.x = wall.left - hero.width if across > 0 else wall.right
        hero.y += down
        met = hero.collideobjects(self.walls)
        self.is_grounded = met is not None and down > 0
        if met:
            hero.y = met.top - hero.height if down > 0 else met.bottom
            if self.falling > 120:
                self.particles.emit("dust", 12, position=hero.midbottom)
            self.falling = 0.0

    def cast(self) -> None:
        """Lightning leaps from the torch to the nearest bat, and from each bat to the next."""
        torch = here = self.hero.center + Vector2(6 * self.facing, -7)
        while near := [bat for bat in self.bats if here.distance_to(bat) < BOLT_RANGE]:
            bat = min(near, key=here.distance_to)
            self.bats.remove(bat)
            self.particles.emit("bolt", 14, position=here, reach=bat - here)
            self.particles.emit("sparks", 16, position=bat)
            self.particles.emit("coins", COINS_PER_BAT, position=bat)
            here = bat
        if here is torch:
            self.particles.emit("bolt", 10, position=torch, reach=(45 * self.facing, 0))

    def draw(self, screen: Surface, font: pygame.font.Font) -> None:
        offset, beat = Vector2(-self.scroll, 0), int(6 * self.particles.time)
        screen.blit(self.level, offset)
        motes.pygame.draw(self.particles, screen, offset, only=["rain"])
        for n, bat in enumerate(self.bats):
            screen.blit(self.bat_art[(beat + n) % 2], bat + offset - (4, 2))
        hero = self.hero_art[int(9 * self.stride) % 2 if self.is_grounded else 1]
        corner = Vector2(self.hero.topleft) + offset - (2 if self.facing > 0 else 4, 0)
        screen.blit(pygame.transform.flip(hero, self.facing < 0, False), corner)
        screen.blit(self.coin, PURSE - (3, 3))
        screen.blit(font.render(str(self.score), False, "#fff08a"), PURSE + Vector2(7, -5))
        in_front = [name for name in self.particles.effect.emitters if name != "rain"]
        motes.pygame.draw(self.particles, screen, offset, only=in_front)


def play(effects: m.Effect) -> None:
    window = pygame.display.set_mode(Vector2(SCREEN) * ZOOM)
    motes.pygame.prepare(effects)
    Game(effects).cast()  # So that the first real bolt, which is given a `reach`, is compiled too.
    screen, game = Surface(SCREEN), Game(effects)
    font, clock = pygame.font.Font(None, 16), pygame.time.Clock()
    while True:
        for event in pygame.event.get():
            key = event.key if event.type == pygame.KEYDOWN else None
            if event.type == pygame.QUIT or key == pygame.K_ESCAPE:
                return
            if key == pygame.K_SPACE:
                game.cast()
            if key == pygame.K_r:
                game = Game(effects)
        held = pygame.key.get_pressed()
        run = held[pygame.K_RIGHT] - held[pygame.K_LEFT]
        game.update(min(clock.tick(60) / 1000, 1 / 30), run, held[pygame.K_UP])
        game.draw(screen, font)
        pygame.transform.scale(screen, window.size, window)
        pygame.display.flip()


def main() -> None:
    pygame.init()
    pygame.display.set_caption("Platformer")
    with TemporaryDirectory() as folder:
        play(load_effects(Path(folder)))


if __name__ == "__main__":
    main()
