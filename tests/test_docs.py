"""Every example in the docs is run, and every link leads somewhere."""

import re
import shlex
import shutil
import subprocess
import sys

import av
import numpy as np
import pytest
from support import ROOT
from support.media import click_times, clicks, write_video
from typer.main import get_command
from typer.testing import CliRunner

import motes as m
from motes.app.cli.commands import app

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    """Those after `<!-- not run: reason -->` are left out."""
    found = re.findall(
        rf"(<!-- not run: .+ -->\n+)?```{language}\n((?s:.*?))```", page.read_text("utf-8")
    )
    return [code for excuse, code in found if not excuse]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "toml")], ids=lambda page: page.name
)
def test_toml_examples_load_and_play(page, tmp_path):
    for n, text in enumerate(blocks(page, "toml")):
        (tmp_path / f"{n}.toml").write_text(text, "utf-8")
        sim = m.Simulation(m.load(tmp_path / f"{n}.toml"))
        sim.advance(0.3)
        renderer = m.Renderer((320, 180))
        picture = renderer.draw(sim)
        assert not renderer.why_empty(), f"example {n}"
        sim.clear()
        assert (picture != renderer.draw(sim)).any(), f"example {n} shows no particle"


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "python")], ids=lambda page: page.name
)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "\n".join(blocks(page, "python"))
    if "@described" in code:  # A new force or look would join its family for every later test.
        subprocess.run([sys.executable, "-c", code], check=True)
    else:
        exec(compile(code, page.name, "exec"), {"__name__": "example"})


def test_the_title_tutorial_makes_its_shot(tmp_path, monkeypatch):
    page = ROOT / "docs" / "title-tutorial.md"
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "src/motes/gallery/title/logo.svg", "logo.svg")
    footage = [np.full((90, 160, 3), 60)] * 2
    write_video(tmp_path / "shot.mp4", footage, [0, 6], sound=clicks([1, 3], 6))
    steps = re.findall(r"(?s)```toml\n(.*?)```", page.read_text("utf-8"))
    (tmp_path / "shot.toml").write_text("\n".join(steps), "utf-8")
    (command,) = blocks(page, "sh")
    assert CliRunner().invoke(app, shlex.split(command)[1:]).exit_code == 0
    assert click_times("titled.mp4") == pytest.approx([1, 3], abs=1 / 30)
    with av.open("titled.mp4") as video:
        pictures = [frame.to_ndarray(format="gray") for frame in video.decode(video=0)]
    flying, held = ((pictures[n] > 90).sum() for n in (10, 80))
    assert 200 < held < 0.8 * flying


@each_page
def test_commands_use_only_flags_that_exist(page):
    commands = get_command(app).commands
    for line in re.findall(
        r"^(?:\$ )?motes (.*)$", "\n".join(blocks(page, "(?:sh|bash|console)")), re.M
    ):
        name, *words = shlex.split(line, comments=True)
        flags = {flag for param in commands[name].params for flag in param.opts}
        assert {word for word in words if re.match("--?[a-z]", word)} <= flags | {"--help"}


@each_page
def test_links_lead_to_files(page):
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text("utf-8"))
    targets = re.findall(r'(?:\]\(|src=")(?!https?:|#)([^)#"]+)', prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_pictures_stay_under_5_mb():
    assert sum(path.stat().st_size for path in ROOT.glob("docs/pictures/**/*.*")) < 5e6
