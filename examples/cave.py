"""Cave: fly through the rock and shoot every mine.

Left and Right turn, Up thrusts, Space fires, R starts again and Esc quits.
Run it with `python cave.py`. Its effects are in cave.toml.
"""

from dataclasses import dataclass
from pathlib import Path

import pygame
from pygame import Vector2

import motes as m
import motes.pygame

LEVEL = [
    "################################################################",
    "#########.......##########################......################",
    "######.............#########......######...........####....#####",
    "####.......*.........#####..........###......*.......#.......###",
    "###...................###.....*......#........................##",
    "##.......................................###..............*...##",
    "##.............###......................#####.................##",
    "##............#####..........####........###.......###........##",
    "##...........######.........######................#####......###",
    "###...S.......####....*....########..............#######....####",
    "####...........##.........#########.....*.......#########....###",
    "##########...............###########...........##########.....##",
    "###########.............#############.........##########...*..##",
    "############....*......###############.......##########.......##",
    "#############.........##################...############......###",
    "################################################################",
]
TILE = 48
SCREEN = (960, 540)
EFFECTS = m.load(Path(__file__).with_name("cave.toml"))

GRAVITY, THRUST, TURN, SHOT_SPEED = 110, 420, 220, 700
CRASH_SPEED, MINE_RADIUS, RELOAD_SECONDS = 260, 15, 0.18
HULL = [Vector2(corner) for corner in [(0, -16), (11, 12), (0, 7), (-11, 12)]]


def places_of(mark: str) -> list[Vector2]:
    cells = ((x, y, cell) for y, row in enumerate(LEVEL) for x, cell in enumerate(row))
    return [Vector2(x + 0.5, y + 0.5) * TILE for x, y, cell in cells if cell == mark]


def is_rock(point: Vector2) -> bool:
    x, y = int(point.x // TILE), int(point.y // TILE)
    return not (0 <= y < len(LEVEL) and 0 <= x < len(LEVEL[y])) or LEVEL[y][x] == "#"


@dataclass
class Body:
    position: Vector2
    velocity: Vector2


class Game:
    def __init__(self) -> None:
        self.ship: Body | None = Body(places_of("S")[0], Vector2())
        self.angle = 0.0
        self.shots: list[Body] = []
        self.mines = places_of("*")
        self.reload = 0.0
        self.focus = self.ship.position.copy()
        self.world = pygame.Rect(0, 0, TILE * len(LEVEL[0]), TILE * len(LEVEL))

        self.particles = m.Simulation(EFFECTS)
        grid = [[int(cell == "#") for cell in row] for row in LEVEL]
        self.particles.reshape("rock", m.Tiles(grid, TILE))

    def update(self, dt: float, turn: int, thrusts: bool, fires: bool) -> None:
        self.particles.params["throttle"] = float(thrusts and self.ship is not None)
        self.reload -= dt
        if self.ship:
            self.angle += TURN * turn * dt
            self.fly(self.ship, dt, thrusts, fires)
        self.shots = [shot for shot in self.shots if self.carries_on(shot, dt)]
        self.particles.advance(dt)

    def fly(self, ship: Body, dt: float, thrusts: bool, fires: bool) -> None:
        nose = Vector2(0, -1).rotate(self.angle)
        ship.velocity += (nose * THRUST * thrusts + (0, GRAVITY)) * dt
        if fires and self.reload <= 0:
            self.shots.append(Body(ship.position.copy(), ship.velocity + nose * SHOT_SPEED))
            self.reload = RELOAD_SECONDS

        impact = 0.0
        for axis in (Vector2(1, 0), Vector2(0, 1)):
            speed = ship.velocity.dot(axis)
            if is_rock(ship.position + axis * (speed * dt + (14 if speed > 0 else -14))):
                ship.velocity -= axis * speed * 1.3
                impact = max(impact, abs(speed))
        ship.position += ship.velocity * dt
        self.focus = self.focus.lerp(ship.position, min(1, 5 * dt))
        self.particles.move("ship", ship.position, self.angle)

        if impact > CRASH_SPEED or self.sets_off_mine(ship.position, 12):
            self.explode(ship.position)
            self.ship = None
        elif impact > 40:
            self.particles.emit("sparks", int(impact / 5), position=ship.position)

    def carries_on(self, shot: Body, dt: float) -> bool:
        ahead = shot.position + shot.velocity * dt
        if is_rock(ahead):
            self.particles.emit("sparks", 30, position=shot.position)
            return False
        shot.position = ahead
        return not self.sets_off_mine(ahead, 4)

    def sets_off_mine(self, point: Vector2, reach: float) -> bool:
        for mine in self.mines:
            if mine.distance_to(point) < MINE_RADIUS + reach:
                self.mines.remove(mine)
                self.explode(mine)
                return True
        return False

    def explode(self, position: Vector2) -> None:
        self.particles.emit("smoke", 30, position=position)
        self.particles.emit("fireball", 300, position=position)
        self.particles.emit("sparks", 160, position=position)

    def draw(self, screen: pygame.Surface, rock: pygame.Surface, font: pygame.font.Font) -> None:
        view = screen.get_rect(center=self.focus).clamp(self.world)
        offset = -Vector2(view.topleft)
        screen.blit(rock, offset)
        for mine in self.mines:
            for angle in range(0, 180, 45):
                spike = Vector2(MINE_RADIUS + 4, 0).rotate(angle)
                pygame.draw.line(screen, "#8b93a7", mine + offset - spike, mine + offset + spike, 3)
            pygame.draw.circle(screen, "#4a5063", mine + offset, MINE_RADIUS - 2)
            pygame.draw.circle(screen, "#ff5148", mine + offset, 5)
        for shot in self.shots:
            head = shot.position + offset
            pygame.draw.line(screen, "#a8f0ff", head, head - shot.velocity * 0.015, 2)

        motes.pygame.draw(self.particles, screen, offset)

        if self.ship:
            hull = [self.ship.position + offset + corner.rotate(self.angle) for corner in HULL]
            pygame.draw.polygon(screen, "#dfe6f5", hull)
            pygame.draw.aalines(screen, "#dfe6f5", True, hull)
        screen.blit(font.render(self.status(), True, "#dfe6f5"), (16, 12))

    def status(self) -> str:
        if not self.ship:
            return "Wrecked. Press R."
        if not self.mines:
            return "The cave is clear! Press R."
        return f"Mines left: {len(self.mines)}     Arrows fly, Space fires"


def painted_rock(size: tuple[int, int]) -> pygame.Surface:
    picture = pygame.Surface(size)
    picture.fill("#0b0d14")
    for middle in places_of("#"):
        tile = pygame.Rect(middle - (TILE / 2, TILE / 2), (TILE, TILE))
        picture.fill("#1d2230", tile)
        picture.fill("#252b3c", tile.inflate(-2, -2))
        if not is_rock(middle - (0, TILE)):
            picture.fill("#4b5673", (*tile.topleft, TILE, 4))
    return picture


def main() -> None:
    pygame.init()
    pygame.display.set_caption("Cave")
    screen = pygame.display.set_mode(SCREEN)
    motes.pygame.prepare(EFFECTS)  # Compile now, so that the first explosion does not stutter.
    game = Game()
    rock = painted_rock(game.world.size)
    font, clock = pygame.font.Font(None, 26), pygame.time.Clock()
    while True:
        for event in pygame.event.get():
            key = event.key if event.type == pygame.KEYDOWN else None
            if event.type == pygame.QUIT or key == pygame.K_ESCAPE:
                return
            if key == pygame.K_r:
                game = Game()
        held = pygame.key.get_pressed()
        turn = held[pygame.K_RIGHT] - held[pygame.K_LEFT]
        game.update(min(clock.tick(60) / 1000, 0.05), turn, held[pygame.K_UP], held[pygame.K_SPACE])
        game.draw(screen, rock, font)
        pygame.display.flip()


if __name__ == "__main__":
    main()
