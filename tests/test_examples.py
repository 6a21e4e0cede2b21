import runpy

import nbclient
import nbformat
import numpy as np
import pygame
import pytest
from support import ROOT

EXAMPLES = ROOT / "examples"


@pytest.fixture(scope="module")
def cave():
    return runpy.run_path(str(EXAMPLES / "cave.py"))


def run(game, seconds, turn=0, thrusts=False, fires=False):
    for _ in range(round(60 * seconds)):
        game.update(1 / 60, turn, thrusts, fires)


def test_the_game_starts_and_quits(cave):
    pygame.init()
    pygame.time.set_timer(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_ESCAPE), 200)
    try:
        cave["main"]()
    finally:
        pygame.quit()


def test_the_exhaust_turns_with_the_ship(cave):
    game = cave["Game"]()
    game.angle = 90
    run(game, 0.2, thrusts=True)
    behind = game.particles["exhaust"].position.mean(axis=0) - game.ship.position
    assert behind[0] < -20 and abs(behind[1]) < 8


def test_sparks_stay_out_of_the_rock(cave):
    game = cave["Game"]()
    game.angle = 180
    run(game, 0.8, fires=True)
    sparks = game.particles["sparks"].position
    assert len(sparks) > 50
    assert not any(cave["is_rock"](pygame.Vector2(*spark)) for spark in sparks.tolist())


def test_a_shot_mine_explodes_where_the_scrolled_screen_shows_it(cave):
    pygame.font.init()
    game = cave["Game"]()
    mine = game.mines[2].copy()
    game.ship.position, game.focus = mine + pygame.Vector2(0, 70), mine.copy()
    run(game, 0.15, fires=True)
    assert mine not in game.mines
    screen = pygame.Surface(cave["SCREEN"])
    game.draw(screen, cave["painted_rock"](game.world.size), pygame.font.Font(None, 26))
    red, _, blue = pygame.surfarray.array3d(screen).astype(int).transpose(2, 0, 1)
    fire = np.argwhere(red - blue > 100)
    view = screen.get_rect(center=game.focus).clamp(game.world)
    assert view.left > 500
    assert np.median(fire, axis=0) + view.topleft == pytest.approx(tuple(mine), abs=15)


@pytest.fixture(scope="module")
def platformer():
    return runpy.run_path(str(EXAMPLES / "platformer.py"))


def test_the_platformer_starts_and_quits(platformer):
    pygame.init()
    pygame.time.set_timer(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_ESCAPE), 200)
    try:
        platformer["main"]()
    finally:
        pygame.quit()


def test_the_platformer_counts_every_coin_and_keeps_to_its_colors(platformer, tmp_path):
    pygame.font.init()
    effects, screen = platformer["load_effects"](tmp_path), pygame.Surface((320, 180))
    game, font, seen = platformer["Game"](effects), pygame.font.Font(None, 16), set()
    game.hero.topleft, bats, born = (150, 60), len(game.bats), set()
    for frame in range(240):
        if frame == 40:
            game.cast()
        game.update(1 / 60, -1 if frame == 60 else 0, False)
        born |= {name for name in effects.emitters if len(game.particles[name])}
        game.draw(screen, font)
        seen |= set(np.unique(pygame.surfarray.array2d(screen)).tolist())
    assert born == set(effects.emitters)
    assert game.score == 5 * (bats - len(game.bats)) >= 15
    assert seen <= {screen.map_rgb(pygame.Color(code)) for code in effects.film.palette}
    assert game.particles["torch"].position[:, 0].mean() < game.hero.centerx - 3


def test_the_notebook_runs_and_shows_the_player_a_frame_and_a_plot():
    notebook = nbformat.read(EXAMPLES / "throw.ipynb", as_version=4)
    nbclient.execute(notebook, timeout=300)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    kinds = [kind for output in outputs for kind in output.get("data", {}) if kind != "text/plain"]
    assert kinds == ["text/html", *["image/png"] * 3], "the player has a still too"
    assert not [output for output in outputs if output.get("name") == "stderr"]
