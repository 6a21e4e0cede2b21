"""No output replaces an input, and none is lost or changed in kind on its way to its name."""

import base64
import json
import os
import plistlib
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image, ImageFont
from support.links import symlink

import motes as m
from motes.app.cli import main
from motes.app.jobs.progress import JobProgress, reporting_to
from motes.base import files

SPARK = """canvas = [32, 32]
duration = 0.1
[emitters.a]
burst = 3
position = [16, 16]
look = {{ type = "sprite", size = 4, texture = "{}" }}
"""
DOT = m.Effect(m.Emitter(burst=1, position=(16, 16)), canvas=(32, 32), duration=0.1)
WHOLE_FILES = [
    *((m.render, f"a.{kind}", {}) for kind in ("mp4", "webm", "mov", "gif", "webp", "apng")),
    *((m.render, f"a.{kind}", {"time": 0}) for kind in ("png", "exr")),
    (m.render, "a.png", {"sheet": True}),
    *((m.export, f"a.{kind}", {}) for kind in ("usdc", "usda", "npz", "pov")),
    (m.export, "a.ply", {"time": 0}),
]
each_whole_file = pytest.mark.parametrize(("job", "name", "options"), WHOLE_FILES)
windows_only = pytest.mark.skipif(os.name != "nt", reason="only Windows locks open files")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def picture(name):
    Path(name).parent.mkdir(exist_ok=True)
    Image.new("RGBA", (4, 4), "red").save(name, "PNG")
    return Path(name)


def spark(texture="spark.png"):
    picture(texture)
    Path("spark.toml").write_text(SPARK.format(texture))
    return "spark.toml"


def designer(name="fire.plist", **settings):
    settings |= {"maxParticles": 9, "particleLifespan": 1, "textureFileName": "fire.png"}
    Path(name).write_bytes(plistlib.dumps(settings | {"startParticleSize": 9, "duration": -1}))
    return name


def refused(job, *arguments, **options):
    before = contents()
    with (
        reporting_to(JobProgress()) as progress,
        pytest.raises(m.EffectError, match="the effect reads"),
    ):
        job(*arguments, **options)
    assert progress.total == 0
    assert contents() == before


@each_whole_file
def test_no_format_replaces_a_texture(job, name, options):
    refused(job, spark(name), name, **options)


@pytest.mark.parametrize(
    ("job", "name", "options", "texture"),
    [
        (m.render, "f/##.png", {}, "f/02.png"),
        (m.render, "f/##.png", {"resume": True}, "f/02.png"),
        (m.render, "new/../f/#.png", {"cluster": "local"}, "f/1.png"),
        (m.render, "a.png", {"sheet": True}, "a.json"),
        (m.render, "a.gif", {}, ".a.gif.pieces/kept.png"),
        (m.render, "#.png", {}, ".1.0badf00d.part.png"),
        (m.export, "a.ply", {}, "a_0002.ply"),
        (m.export, "#.npz", {}, "1.npz"),
        *((m.export, "a.pov", {}, name) for name in ("a.ini", "motes_fire.inc")),
        *(
            (m.export, "a.pov", {}, f"a_frames/{name}")
            for name in ("background.png", "0001.inc", "0002_0.df3", "0000_0.txt", "take.inc")
        ),
    ],
)
def test_no_frame_or_companion_replaces_a_texture(job, name, options, texture):
    refused(job, spark(texture), name, **options)


def test_a_sequence_may_stop_short_of_a_texture():
    spark("3.png")
    before = Path("3.png").read_bytes()
    with pytest.warns(m.EffectWarning, match="longer run"):
        m.render("spark.toml", "#.png")
    assert Path("2.png").is_file() and Path("3.png").read_bytes() == before


def test_povray_declares_every_file_that_it_writes():
    effect = DOT.replace(film=m.Film(picture("sky.png")))
    m.export(effect, "out/a.pov")
    written = [path for path in Path("out").rglob("*") if path.is_file()]
    assert {path.suffix for path in written} == {".pov", ".ini", ".inc", ".txt", ".df3", ".png"}
    for path in written:
        refused(m.export, DOT.replace(film=m.Film(picture(path).absolute())), "out/a.pov")


@pytest.mark.parametrize("link", [symlink, lambda link, target: os.link(target, link)])
@pytest.mark.parametrize("target", ["spark.png", "spark.toml"])
def test_an_input_is_known_under_another_name(link, target):
    spark()
    link("1.png", target)
    refused(m.render, "spark.toml", "1.png", time=0)
    refused(m.render, "spark.toml", "#.png")


def test_an_input_is_known_through_a_linked_folder():
    spark("art/spark.png")
    symlink("out", "art")
    refused(m.render, "spark.toml", "out/spark.png", time=0)


def test_letter_case_counts_as_it_does_for_the_disk():
    spark()
    if Path("SPARK.PNG").exists():
        refused(m.render, "spark.toml", "SPARK.PNG", time=0)
    else:
        assert m.render("spark.toml", "SPARK.PNG", time=0).is_file()


def test_a_setting_protects_its_file_and_the_one_that_it_stands_in_for():
    settings = {"emitters.a.look.texture": str(picture("other.png"))}
    for name in ("spark.png", "other.png"):
        refused(m.render, spark(), name, time=0, set=settings)


def test_every_kind_of_input_is_safe_from_every_writer():
    for name, data in trimesh.exchange.gltf.export_gltf(trimesh.creation.box().scene()).items():
        Path(name).write_bytes(data)
    Path("font.ttf").write_bytes(ImageFont.load_default(10).font_bytes)
    np.save("wind.npy", np.zeros((2, 2, 2, 3)))
    emitter = m.Emitter(
        shape=m.Text("a", font="font.ttf"),
        forces=[m.Field("wind.npy", ((0, 0, 0), (1, 1, 1)))],
        look=m.Sprite(texture=picture("dot.png")),
    )
    box = m.Object(m.Mesh("model.gltf"))
    effect = m.Effect(emitter, {"box": box}, film=m.Film(picture("sky.png")))
    sim, inputs = m.Simulation(effect, backend="numpy"), list(contents())
    assert any(path.suffix == ".bin" for path in inputs)
    for path in inputs:
        refused(effect.save, path)
        refused(sim.save, path)
        for job, name in ((m.render, "link.gif"), (m.export, "link.npz")):
            os.link(path, name)
            refused(job, effect, name)
            os.remove(name)


def test_a_checkpoint_spares_a_shape_that_was_given_later():
    trimesh.creation.box().export("box.stl")
    sim = m.Simulation(m.Effect(m.Emitter()), backend="numpy")
    sim.reshape("particles", m.Mesh("box.stl"))
    refused(sim.save, "box.stl")


def test_an_effect_and_a_checkpoint_replace_their_own_files_but_not_each_others(tmp_path):
    m.load(spark()).replace(seed=5).save("spark.toml")
    sim = m.Simulation(m.load("spark.toml"), backend="numpy")
    assert sim.effect.seed == 5
    sim.save("shot")
    restored = m.Simulation.restore("shot", backend="numpy")
    restored.advance(0.5)
    restored.save("shot")
    assert m.Simulation.restore("shot", backend="numpy").time == 0.5
    os.chdir(tmp_path.parent)  # Both were opened by relative names.
    for save, name in ((sim.save, "spark.toml"), (restored.effect.replace(seed=1).save, "shot")):
        with pytest.raises(m.EffectError, match="the effect reads"):
            save(tmp_path / name)


@pytest.mark.filterwarnings("ignore::motes.EffectWarning")
def test_a_designer_file_and_its_texture_are_inputs(capsys):
    picture("fire.png")
    refused(m.render, designer(), "fire.png", time=0.5)
    refused(m.load("fire.plist").save, "fire.plist")
    for name in ("fire.plist", "fire.png"):
        os.link(name, "link.toml")
        assert main(["import", "fire.plist", "-o", "link.toml"]) == 2
        assert "the effect reads" in capsys.readouterr().err
        os.remove("link.toml")


@pytest.mark.filterwarnings("ignore::motes.EffectWarning")
def test_a_render_does_not_become_the_texture_of_a_plist_that_embeds_its_own():
    data = base64.b64encode(picture("any.png").read_bytes()).decode()
    refused(m.render, designer(textureImageData=data), "fire.png", time=0.5)


@pytest.mark.parametrize(
    ("flags", "texture"), [("--time 0", "spark.png"), ("--sheet", "spark.json")]
)
def test_a_default_name_steps_aside_and_says_so(capsys, flags, texture):
    spark(texture)
    if texture == "spark.json":
        frames = [{"frame": {"x": 0, "y": 0, "w": 1, "h": 1}}]
        atlas = {"frames": frames, "meta": {"image": picture("page.png").name}}
        Path(texture).write_text(json.dumps(atlas))
    before = contents()
    assert main(["render", "spark.toml", *flags.split()]) == 0
    out, err = capsys.readouterr()
    assert out.startswith("Wrote spark-render.png: ") and Path("spark-render.png").is_file()
    assert f"reads {texture}, so the output is named spark-render.png" in err
    assert before.items() <= contents().items()


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("render spark.toml -o take#2.png --time 0", "take02.png"),
        ("render spark.toml -o ##.png", "00.png to 02.png"),
        ("render take#2.toml", "take_2.mp4"),
        ("export spark.toml -o a.ply", "a_0000.ply to a_0002.ply"),
        ("export spark.toml -o #.npz --time 0", "0.npz"),
        ("export spark.toml -o a.pov", "a.pov"),
    ],
)
def test_the_closing_line_names_what_was_written(capsys, line, named):
    shutil.copy(spark(), "take#2.toml")
    assert main(line.split()) == 0
    assert capsys.readouterr().out.startswith(f"Wrote {named}: ")
    assert all(map(os.path.isfile, named.split(" to ")))


def test_a_numbered_still_returns_its_own_name():
    assert m.render(DOT, "##.png", time=0) == Path("00.png")
    assert m.export(DOT, "##.ply", time=0) == Path("00.ply")


@each_whole_file
def test_an_output_keeps_its_link_and_its_permissions(job, name, options):
    real = Path("elsewhere/real")
    real.parent.mkdir()
    real.touch(0o640)
    mode = real.stat().st_mode
    symlink(name, real)
    job(DOT, name, **options)
    assert Path(name).is_symlink() and os.listdir("elsewhere") == ["real"]
    assert real.stat().st_mode == mode
    plain = job(DOT, f"plain/{name}", **options)
    assert real.read_bytes()[:8] == plain.read_bytes()[:8]


@pytest.fixture
def lock(monkeypatch):
    """Holds a file open, which locks it on Windows. Elsewhere, that lock is imitated."""
    held, replace = [], Path.replace

    def locking_replace(self, target):
        if any(not file.closed and Path(file.name) == Path(target) for file in held):
            raise PermissionError(13, "Access is denied")
        return replace(self, target)

    def lock(name):
        held.append(open(name))  # noqa: SIM115
        return held[-1]

    if os.name != "nt":
        monkeypatch.setattr(Path, "replace", locking_replace)
    monkeypatch.setattr(files, "LOCK_SECONDS", 0.1)
    yield lock
    for file in held:
        file.close()


class WhenWorkBegins(JobProgress):
    def __init__(self, action):
        super().__init__()
        self.action = action

    def begin(self, total, kept=0):
        self.action()
        super().begin(total, kept)


@each_whole_file
def test_work_is_kept_when_its_output_is_locked_meanwhile(lock, job, name, options):
    Path(name).write_text("old")
    aside = name.replace("a.", "a-new.")
    with reporting_to(WhenWorkBegins(lambda: lock(name))), pytest.raises(OSError, match=aside):
        job(DOT, name, **options)
    assert Path(name).read_text() == "old"
    assert not list(Path().glob(".*"))
    assert Path(aside).stat().st_size == job(DOT, f"plain/{name}", **options).stat().st_size
    if "sheet" in options:
        assert len(json.loads(Path("a.json").read_text())["frames"]) == 3


def test_a_brief_lock_is_waited_out(lock, monkeypatch):
    monkeypatch.setattr(files, "LOCK_SECONDS", 30)
    m.render(DOT, "plain.gif")
    Path("a.gif").write_text("old")
    with reporting_to(WhenWorkBegins(lambda: threading.Timer(0.7, lock("a.gif").close).start())):
        m.render(DOT, "a.gif")
    assert Path("a.gif").read_bytes() == Path("plain.gif").read_bytes()
    assert sorted(os.listdir()) == ["a.gif", "plain.gif"]


@windows_only
@pytest.mark.parametrize(
    ("job", "name", "options", "held"),
    [
        *((job, name, options, name) for job, name, options in WHOLE_FILES),
        (m.render, "#.png", {}, "2.png"),
        (m.render, "a.png", {"sheet": True}, "a.json"),
        (m.export, "a.pov", {}, "a.ini"),
    ],
)
def test_an_open_output_is_found_before_the_work(lock, job, name, options, held):
    Path(held).write_text("old")
    lock(held)
    with (
        reporting_to(JobProgress()) as progress,
        pytest.raises(m.EffectError, match=f"{held}: is open in"),
    ):
        job(DOT, name, **options)
    assert progress.total == 0
    assert contents() == {Path(held): b"old"}


def test_a_resumed_sequence_does_not_mind_a_finished_frame_being_open(lock):
    m.render(DOT, "#.png")
    os.remove("2.png")
    lock("0.png")
    m.render(DOT, "#.png", resume=True)
    assert sorted(os.listdir()) == ["0.png", "1.png", "2.png"]
