import errno
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import av
import pytest
from PIL import Image
from support import DATA, needs_data

import motes as m
from motes.app.cli import main
from motes.model import gallery

SPARKS = """format = 1
canvas = [64, 48]
duration = 0.5

[params]
power = 20

[emitters.sparks]
rate = 400
position = [32, 24]
spread = 180
speed = "power * random(1, 2)"
look = { type = "sprite", size = 3 }
"""
MOTES = [sys.executable, "-m", "motes"]

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sparks.toml").write_text(SPARKS)
    return tmp_path


@pytest.fixture
def motes(capsys):
    def run(line, code=0):
        assert main(line.split()) == code
        out, err = capsys.readouterr()
        assert "Traceback" not in err
        return err if code else out + err

    return run


@contextmanager
def started(line, until):
    """A command that is under way. Whatever the test does, it does not outlive it."""
    with subprocess.Popen([*MOTES, *line.split()], stderr=subprocess.PIPE, text=True) as process:
        try:
            deadline = time.monotonic() + 120
            while not until():
                assert process.poll() is None, process.stderr.read()
                assert time.monotonic() < deadline, "it never got under way"
                time.sleep(0.02)
            yield process
        finally:
            process.kill()


def test_help_lists_every_command_and_loads_nothing_heavy():
    script = "import sys; from motes.app.cli import main; main(['--help']); print(*sys.modules)"
    words = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    commands = {"list", "new", "check", "render", "export", "play", "studio", "import", "schema"}
    assert commands <= set(words)
    assert not {"numpy", "llvmlite", "av", "rich", "PIL"} & set(words)


def test_list_names_the_gallery(motes):
    lines = motes("list").splitlines()
    assert [line.split()[0] for line in lines] == gallery.names()
    assert any(m.load("campfire").description in line for line in lines)


def test_new_copies_an_effect_with_its_comments_and_never_overwrites(motes, folder):
    assert "Wrote mine.toml" in motes("new mine")
    assert "already exists" in motes("new mine.toml --from sparks.toml", 2)
    assert (folder / "mine.toml").read_bytes() == gallery.path_of("campfire").read_bytes()


def test_new_in_another_folder_still_finds_the_files(motes, folder):
    Image.new("RGB", (2, 2), "white").save("dot.png")
    (folder / "dots.toml").write_text(SPARKS.replace("size = 3", 'texture = "dot.png"'))
    motes("new deep/er --from dots.toml")
    assert "is ok" in motes("check deep/er.toml")


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("spread", "spred", "bad.toml:11: emitters.sparks.spred"),
        ("power *", "powr *", "bad.toml:12: emitters.sparks.speed"),
        ("size = 3", 'size = "agee"', "bad.toml:13: "),
        ("size = 3", 'texture = "gone.png"', "gone.png"),
        ("400", "1e12", "limit"),
    ],
)
@pytest.mark.parametrize("command", ["check", "render"])
def test_a_mistake_in_the_file_exits_with_2(motes, folder, command, right, wrong, words):
    (folder / "bad.toml").write_text(SPARKS.replace(right, wrong))
    assert words in motes(f"{command} bad.toml", 2)
    assert sorted(os.listdir()) == ["bad.toml", "sparks.toml"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("rendr campfire", "render"),
        ("render campfir", 'Did you mean "campfire"'),
        ("render", "EFFECT"),
        ("render sparks.toml --fps fast", "fps: must be a number"),
        ("render sparks.toml --fps nan", "fps"),
        ("render sparks.toml --sise 9x9", "--size"),
        ("render sparks.toml --set power", "NAME=VALUE"),
        ("render sparks.toml --transparent -o a.mp4", ".webm"),
        ("export sparks.toml", "-o"),
        ("import gone.pex", "no such file"),
        ("import sparks.toml", "needs no importing"),
        ("import sparks.png", "not a .pex or .plist"),
        ("play sparks.toml --size big", "1280x720"),
        ("export sparks.toml -o ##.usdc", "Leave out the #"),
        ("new folder/", "needs a name"),
        ("new ..", "needs a name"),
    ],
)
def test_a_mistake_in_the_command_exits_with_2(motes, line, words):
    assert words in motes(line, 2)
    assert os.listdir() == ["sparks.toml"]


@pytest.mark.parametrize(
    ("flags", "module", "package"),
    [("-o #.exr", "OpenEXR", "OpenEXR"), ("--cluster local", "distributed", "distributed")],
)
def test_a_missing_extra_names_its_install_command(motes, monkeypatch, flags, module, package):
    monkeypatch.setitem(sys.modules, module, None)
    assert f"pip install {package}" in motes(f"render sparks.toml {flags}", 2)


def test_a_fault_of_ours_exits_with_1(motes, monkeypatch):
    monkeypatch.setattr(m.Renderer, "draw", lambda *_: 1 / 0)
    assert "ZeroDivisionError" in motes("render sparks.toml", 1)


@pytest.mark.parametrize(
    ("flags", "name"),
    [("", "mp4"), ("--time 1", "png"), ("--transparent", "webm"), ("--sheet", "png")],
)
def test_render_picks_a_name_and_prints_one_line_in_a_pipe(motes, flags, name):
    (line,) = motes(f"render sparks.toml {flags}").splitlines()
    assert line.startswith(f"Wrote sparks.{name}: ")
    assert os.path.getsize(f"sparks.{name}")


def test_flags_do_what_the_arguments_do(motes, folder):
    flags = "--size 32x24 --fps 12 --start 1 --duration 2 --seed 3 --threads 1 --set power=5"
    assert "24 frames" in motes(f"render sparks.toml -o a.mp4 {flags} --set emitters.sparks.rate=9")
    settings = {"power": 5, "emitters.sparks.rate": 9}
    options = {"size": (32, 24), "fps": 12, "start": 1, "duration": 2, "seed": 3, "threads": 1}
    m.render("sparks.toml", "b.mp4", set=settings, **options)
    assert (folder / "a.mp4").read_bytes() == (folder / "b.mp4").read_bytes()
    assert "Wrote a.npz: 1 frame" in motes("export sparks.toml -o a.npz --time 1")


def test_an_empty_render_warns(motes):
    assert "warning: The render shows no" in motes(
        "render sparks.toml --set emitters.sparks.rate=0"
    )


def test_schema_is_json(motes):
    assert "$schema" in json.loads(motes("schema"))


@needs_data
def test_import_writes_toml_that_loads(motes):
    assert main(["import", str(DATA / "designer/starling/fire.pex")]) == 0
    assert "is ok" in motes("check fire.toml")


@posix_only
def test_ctrl_c_stops_at_once_and_leaves_an_older_file(folder):
    (folder / "a.mp4").write_text("older")
    line = "render sparks.toml -o a.mp4 --size 1280x720 --duration 1000"
    with started(line, until=lambda: any(folder.glob(".*/*.mp4"))) as process:
        process.send_signal(signal.SIGINT)
        began = time.monotonic()
        message = process.communicate(timeout=30)[1]
    assert time.monotonic() - began < 2  # The promise is 1; this leaves room for a busy machine.
    assert (process.returncode, message[:7]) == (130, "Stopped")
    assert sorted(os.listdir()) == ["a.mp4", "sparks.toml"]
    assert (folder / "a.mp4").read_text() == "older"


def test_a_killed_video_is_resumed(motes, folder):
    line = "render sparks.toml -o a.mp4 --duration"
    with started(f"{line} 10000", until=lambda: any(folder.glob(".*/*-120.mp4"))) as process:
        process.kill()
    assert "150 frames (120 kept from before)" in motes(f"{line} 5 --resume")
    with av.open("a.mp4") as container:
        assert sum(1 for _ in container.decode(video=0)) == 150
    assert sorted(os.listdir()) == ["a.mp4", "sparks.toml"]


@posix_only
@pytest.mark.parametrize(
    ("command", "name"),
    [
        *(("render", f"a.{kind}") for kind in ("mp4", "webm", "mov", "gif", "webp", "apng")),
        *(("render", name) for name in ("#.png", "#.exr")),
        *(("export", f"a.{kind}") for kind in ("usdc", "usda", "npz", "ply", "pov")),
    ],
)
def test_a_full_disk_is_one_line_and_leaves_no_half_file(motes, folder, command, name):
    import resource

    # What is cached on disk is written now.
    motes(f"{command} sparks.toml -o first/{name} --time 1")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (800, limits[1]))
    try:
        message = motes(f"{command} sparks.toml -o out/{name} --start 1 --size 128x96", 1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert message == f"out/{name}: not written: {os.strerror(errno.EFBIG)}\n"
    assert not [path for path in (folder / "out").rglob("*") if path.is_file()]


def test_no_code_is_imported_from_the_current_folder(folder):
    pytest.importorskip("distributed")
    for module in ("distributed", "click", "typer", "bokeh"):
        (folder / f"{module}.py").write_text("open('imported', 'w')")
    line = "render sparks.toml -o a.png --time 0.2 --cluster local"
    subprocess.run([*MOTES, *line.split()], check=True)
    assert (folder / "a.png").exists() and not (folder / "imported").exists()


def test_new_copies_a_scenes_files_and_keeps_any_that_are_there(motes, folder):
    assert "logo.svg" in motes("new deep/mine --from title")
    assert (folder / "deep/mine.toml").read_bytes() == gallery.path_of("title").read_bytes()
    assert "is ok" in motes("check deep/mine.toml")
    (logo := folder / "deep/title/logo.svg").write_text("my own")
    assert "logo.svg" not in motes("new deep/other --from title") and logo.read_text() == "my own"
