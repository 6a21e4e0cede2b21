import errno
import json
import os
import threading
import tracemalloc

import av
import numpy as np
import pytest
from PIL import Image

import motes as m
from motes.app.jobs import stores
from motes.app.jobs.progress import Cancelled, JobProgress, reporting_to
from motes.base.errors import EffectWarning
from motes.formats.pictures.png import PngWriter
from motes.formats.pictures.video import Mp4Writer

RUNNER = m.Effect(
    m.Emitter(
        burst=1,
        lifetime=100,
        position=(10, 12),
        velocity=("pace", 0),
        look=m.Sprite(size=8, mask="disc", color="#3366cc"),
    ),
    canvas=(64, 24),
    params={"pace": 30},
    duration=1,
)
SPRAY = RUNNER.replace(
    emitters=m.Emitter(
        rate=200, position=(32, 12), speed=m.Range(5, 30), spread=180, look=m.Sprite(size=3)
    )
)


class StopAt(JobProgress):
    def __init__(self, frame):
        super().__init__()
        self.frame = frame

    def advance(self, frames=1):
        self.is_cancelled = self.done >= self.frame
        super().advance(frames)


def stopped(frame, *arguments, **options):
    with reporting_to(StopAt(frame)), pytest.raises(Cancelled):
        m.render(*arguments, **options)


def watched(*arguments, **options):
    with reporting_to(JobProgress()) as progress:
        m.render(*arguments, **options)
    return progress


def pixels(path):
    with Image.open(path) as picture:
        return np.array(picture)


def middle_x(picture):
    light = picture[..., 2].sum(axis=0, dtype=float)
    return light @ (np.arange(len(light)) + 0.5) / light.sum()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("threads", [1, 6])
def test_frame_n_shows_start_plus_n_over_fps_and_the_end_is_left_out(tmp_path, threads):
    m.render(RUNNER, tmp_path / "a/b/f##.png", fps=10, start=0.5, duration=0.7, threads=threads)
    assert sorted(os.listdir(tmp_path / "a/b")) == [f"f0{n}.png" for n in range(7)]
    places = [middle_x(pixels(tmp_path / f"a/b/f0{n}.png")) for n in range(7)]
    assert places == pytest.approx([25 + 3 * n for n in range(7)], abs=0.1)


@pytest.mark.parametrize("settings", [{"pace": 20}, ["pace=20"], {"params.pace": 20}])
def test_a_still_takes_settings_and_scales_the_canvas(tmp_path, settings):
    picture = pixels(m.render(RUNNER, tmp_path / "a.PNG", time=2, size="128x48", set=settings))
    assert picture.shape == (48, 128, 4)
    assert tuple(picture[24, 100]) == (51, 102, 204, 255)
    assert os.listdir(tmp_path) == ["a.PNG"]


def test_a_still_is_what_the_renderer_draws_with_that_seed(tmp_path):
    sim = m.Simulation(SPRAY, seed=7)
    sim.advance(0.8)
    path = m.render(SPRAY, tmp_path / "a.png", time=0.8, seed=7, transparent=True)
    assert np.array_equal(pixels(path), m.Renderer((64, 24), transparent=True).draw(sim))


ODD_NAME = "c: d%03d \u00e9.webm".replace(":", "" if os.name == "nt" else ":")


@pytest.mark.parametrize("name", ["a.mp4", ODD_NAME, "a.mov", "a.gif", "a.apng"])
def test_every_moving_format_shows_the_motion(tmp_path, name):
    path = m.render(RUNNER, tmp_path / name, fps=50, duration=1.3, threads=4)
    with av.open(f"file:{path}") as container:
        frames = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    places = [middle_x(frame * (frame > 100)) for frame in frames]
    assert places == pytest.approx([10 + 0.6 * n for n in range(65)], abs=0.8)
    assert os.listdir(tmp_path) == [name]


@pytest.mark.parametrize(("blending", "opaque"), [("linear", 188), ("srgb", 128)])
def test_half_clear_white_over_black_in_a_browser_and_in_an_opaque_render(
    tmp_path, blending, opaque
):
    look = m.Sprite(size=16, mask="square", color="white", opacity=0.5)
    emitter = m.Emitter(burst=1, position=(8, 8), look=look)
    effect = m.Effect(emitter, canvas=(16, 16), film=m.Film(blending=blending))
    with Image.open(m.render(effect, tmp_path / "a.png", time=0, transparent=True)) as clear:
        # Pillow mixes sRGB levels, as a browser does.
        mixed = Image.alpha_composite(Image.new("RGBA", clear.size, "black"), clear)
    assert mixed.getpixel((8, 8))[0] == pytest.approx(128, abs=1)
    solid = pixels(m.render(effect, tmp_path / "b.png", time=0))
    assert solid[8, 8, 0] == pytest.approx(opaque, abs=1)


def test_exr_holds_linear_premultiplied_light(tmp_path):
    exr = pytest.importorskip("OpenEXR")
    look = {"color": "white", "intensity": 8, "opacity": 0.5}
    settings = {f"emitters.particles.look.{name}": value for name, value in look.items()}
    m.render(RUNNER, tmp_path / "#.exr", duration=0.05, set=settings, transparent=True)
    light = exr.File(str(tmp_path / "0.exr")).channels()["RGBA"].pixels
    assert light[12, 10] == pytest.approx((4, 4, 4, 0.5), rel=0.01)


def test_a_sheet_comes_with_its_json(tmp_path):
    m.render(RUNNER, tmp_path / "run.png", fps=4, sheet=True, transparent=True)
    assert sorted(os.listdir(tmp_path)) == ["run.json", "run.png"]
    box = json.loads((tmp_path / "run.json").read_text())["frames"]["run_0002"]["frame"]
    assert tuple(pixels(tmp_path / "run.png")[box["y"] + 12, box["x"] + 25]) == (51, 102, 204, 255)


@pytest.mark.parametrize(
    ("settings", "words"),
    [({"duration": 1.25}, r"2\.5 frames"), ({"emitters.particles.speed": "9 * t"}, "jumps")],
)
def test_a_loop_with_a_seam_says_so(tmp_path, settings, words):
    with pytest.warns(EffectWarning, match=words):
        m.render(SPRAY.replace(loop=True), tmp_path / "a.apng", fps=2, set=settings)


def test_an_empty_render_says_why(tmp_path):
    with pytest.warns(EffectWarning, match="shows no particles: .+"):
        m.render(RUNNER, tmp_path / "a.png", time=50)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"output": "a.mp5"}, r'Did you mean "\.mp4"'),
        ({"output": "a"}, "no extension"),
        ({"output": "a.usdc"}, "export"),
        ({"output": None}, "name of a file"),
        ({"output": "taken/a.mp4"}, "cannot be written"),
        ({"output": "taken/#.png"}, "cannot be written"),
        ({"output": "folder.mp4"}, "is a folder"),
        ({"output": "x" * 300 + ".mp4"}, "cannot be written"),
        ({"size": (0, 10)}, "size"),
        ({"size": "100000x100000"}, "8192"),
        ({"size": "big"}, "1280x720"),
        ({"size": (1.5, 2)}, "size"),
        ({"size": 100}, "size"),
        ({"fps": 0}, "fps"),
        ({"fps": float("nan")}, "fps"),
        ({"fps": "30/0"}, "fps"),
        ({"start": -1}, "start"),
        ({"duration": 0}, "duration"),
        ({"duration": 1e5}, "limit"),
        ({"time": 1, "duration": 2}, "one still"),
        ({"threads": 0}, "threads"),
        ({"seed": "x"}, "seed"),
        ({"set": {"pase": 1}}, 'Did you mean "pace"'),
        ({"set": 5}, "set"),
        ({"transparent": True}, r"\.webm"),
    ],
)
def test_a_bad_argument_is_refused_before_any_work(tmp_path, monkeypatch, options, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken").touch()
    (tmp_path / "folder.mp4").mkdir()
    with reporting_to(JobProgress()) as progress, pytest.raises(m.EffectError, match=words):
        m.render(RUNNER, **{"output": "a.mp4"} | options)
    assert progress.done == 0
    assert sorted(os.listdir()) == ["folder.mp4", "taken"]


@pytest.mark.parametrize("name", ["a.mp4", "a.gif"])
def test_cancelling_leaves_an_older_file_and_nothing_else(tmp_path, name):
    (tmp_path / name).write_text("older")
    stopped(70, RUNNER, tmp_path / name, duration=10)
    assert contents(tmp_path) == {name: b"older"}


@pytest.mark.parametrize(
    ("job", "name"),
    [(m.render, "a.mp4"), (m.render, "#.png"), (m.export, "a.npz"), (m.export, "a.ply")],
)
def test_a_second_job_for_one_output_is_refused_and_leaves_the_first_alone(tmp_path, job, name):
    refusals = []

    class Intrude(JobProgress):
        def advance(self, frames=1):
            super().advance(frames)
            if self.done == 5:
                with reporting_to(JobProgress()), pytest.raises(m.EffectError) as refusal:
                    job(RUNNER, tmp_path / "busy/../busy" / name)
                refusals.append(refusal.value.message)

    with reporting_to(Intrude()):
        job(SPRAY, tmp_path / "busy" / name, fps=10)
    assert len(refusals) == 1 and "another job" in refusals[0]
    job(SPRAY, tmp_path / "alone" / name, fps=10)
    assert contents(tmp_path / "busy") == contents(tmp_path / "alone")
    job(RUNNER, tmp_path / "busy" / name, fps=10)


def test_a_failure_while_writing_stops_the_drawing(tmp_path, monkeypatch):
    def fill_the_disk(self, file, frames):
        file.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(PngWriter, "write_segment", fill_the_disk)
    with reporting_to(JobProgress()) as progress, pytest.raises(OSError, match="No space"):
        m.render(RUNNER, tmp_path / "#.png", duration=100, threads=2)
    assert progress.done < 10
    assert contents(tmp_path) == {}


def test_a_frame_is_encoded_while_the_next_is_drawn(tmp_path, monkeypatch):
    drawn_ahead, encode, waits = threading.Event(), Mp4Writer.write_segment, []

    class Signal(JobProgress):
        def advance(self, frames=1):
            super().advance(frames)
            if self.done == 2:
                drawn_ahead.set()

    def slow(self, file, frames):
        first = next(frames)
        waits.append(drawn_ahead.wait(20))
        encode(self, file, [first, *frames])

    monkeypatch.setattr(Mp4Writer, "write_segment", slow)
    with reporting_to(Signal()):
        m.render(RUNNER, tmp_path / "a.mp4", duration=0.2)
    assert waits == [True]


@pytest.mark.parametrize("name", ["a.mp4", "a.apng", "#.png"])
def test_ten_times_the_frames_takes_no_more_memory(tmp_path, name):
    def peak(duration):
        tracemalloc.start()
        m.render(RUNNER, tmp_path / name, size=(384, 144), duration=duration, fps=100, threads=2)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(0.08)
    assert -peak(0.08) + peak(0.8) < 6 * 384 * 144 * 4


def test_a_resumed_sequence_redoes_only_what_is_missing_or_cut_off(tmp_path):
    m.render(SPRAY, tmp_path / "##.png", fps=10)
    whole, made = contents(tmp_path), (tmp_path / "05.png").stat().st_mtime_ns
    (tmp_path / "03.png").unlink()
    (tmp_path / "07.png").write_bytes(whole["07.png"][:-20])
    (tmp_path / "09.png").write_bytes(b"")
    (tmp_path / ".03.0badf00d.part.png").touch()
    assert watched(SPRAY, tmp_path / "##.png", fps=10, resume=True).kept == 7
    assert contents(tmp_path) == whole
    assert (tmp_path / "05.png").stat().st_mtime_ns == made


def test_a_resumed_sequence_replaces_the_older_frames_that_it_had_not_reached(tmp_path):
    m.render(SPRAY, tmp_path / "plain/#.png", fps=10)
    m.render(RUNNER, tmp_path / "over/#.png", fps=10)
    for path in (tmp_path / "over").iterdir():
        os.utime(path, (1e9, 1e9))
    with pytest.warns(EffectWarning, match="earlier, longer run"):
        m.render(SPRAY, tmp_path / "over/#.png", fps=10, duration=0.3)
    assert watched(SPRAY, tmp_path / "over/#.png", fps=10, resume=True).kept == 3
    assert contents(tmp_path / "over") == contents(tmp_path / "plain")


@pytest.mark.parametrize("name", ["a.mp4", "a.gif"])
def test_a_resumed_file_equals_one_that_was_never_stopped(tmp_path, monkeypatch, name):
    monkeypatch.setattr(stores, "WORTH_KEEPING_SECONDS", 0)
    m.render(SPRAY, tmp_path / "plain" / name, duration=3, threads=2)
    stopped(80, SPRAY, tmp_path / "resumed" / name, duration=3, threads=2)
    assert (
        watched(SPRAY, tmp_path / "resumed" / name, duration=3, threads=2, resume=True).kept >= 60
    )
    assert contents(tmp_path / "resumed") == contents(tmp_path / "plain")


@pytest.mark.parametrize("name", ["#.png", "a.apng"])
@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"fps": 24},
        {"start": 1},
        {"size": (32, 12)},
        {"transparent": True},
        {"set": {"emitters.particles.rate": 201}},
    ],
)
def test_resuming_refuses_other_settings(tmp_path, name, change):
    stopped(8, SPRAY, tmp_path / name, resume=True, threads=2)
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(m.EffectError, match="different effect or different settings"):
        m.render(SPRAY, tmp_path / name, resume=True, **change)
    assert sorted(tmp_path.rglob("*")) == before


def test_resuming_notices_a_changed_texture_but_not_a_moved_one(tmp_path):
    def render(texture, color):
        Image.new("RGB", (4, 4), color).save(tmp_path / texture)
        settings = {"emitters.particles.look.texture": str(tmp_path / texture)}
        return watched(RUNNER, tmp_path / "out/#.png", fps=2, set=settings, resume=True)

    render("a.png", "white")
    assert render("b.png", "white").kept == 2
    with pytest.raises(m.EffectError, match="different effect"):
        render("a.png", "blue")


@pytest.mark.parametrize("suffix", [".html", ".js", ".ply"])
def test_a_format_of_export_is_named_as_that(tmp_path, suffix):
    with pytest.raises(m.EffectError, match="written by export"):
        m.render(RUNNER, tmp_path / f"out{suffix}")
