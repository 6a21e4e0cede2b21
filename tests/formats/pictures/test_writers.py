"""Every picture format is given known frames, and read back by its own library."""

import json
from fractions import Fraction
from itertools import combinations

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

from motes.base.errors import EffectError, EffectWarning
from motes.formats.pictures import writer_for
from motes.formats.pictures.writer import Footage

GREEN = (20, 200, 40)


def write(path, frames, fps=30, transparent=False, sheet=False):
    size = frames[0].shape[1], frames[0].shape[0]
    writer = writer_for(path, Footage(size, Fraction(fps), len(frames), transparent), sheet)
    segments = []
    for first in range(0, len(frames), writer.segment_frames):
        segments.append(path.with_name(f"piece{first}{writer.segment_suffix}"))
        writer.write_segment(segments[-1], iter(frames[first : first + writer.segment_frames]))
    writer.join(segments, path)
    for companion, text in writer.companions(path).items():
        companion.write_text(text)
    return path


def flat(color, alpha=255, size=(64, 48)):
    return np.full((size[1], size[0], 4), (*color, alpha), np.uint8)


def noise(count, size=(33, 21)):
    return list(np.random.default_rng(1).integers(0, 256, (count, *size[::-1], 4), np.uint8))


def decoded(path):
    """FFmpeg's own VP9 decoder drops alpha, so WebM goes through libvpx."""
    with av.open(path) as container:
        if path.suffix == ".webm":
            decoder = av.CodecContext.create("libvpx-vp9", "r")
            frames = [frame for packet in container.demux() for frame in decoder.decode(packet)]
        else:
            frames = list(container.decode(video=0))
    return np.array([frame.to_ndarray(format="rgba") for frame in frames], int)


def played(path):
    """The frames of an animation, and their lengths in milliseconds."""
    with Image.open(path) as picture:
        assert picture.info["loop"] == 0
        frames = ImageSequence.Iterator(picture)
        shown = [(np.array(frame.convert("RGBA")), frame.info["duration"]) for frame in frames]
    return np.array([pixels for pixels, _ in shown], int), [length for _, length in shown]


@pytest.mark.parametrize("suffix", [".mp4", ".webm", ".mov"])
@pytest.mark.parametrize("color", [GREEN, (51, 102, 204), (255, 0, 0), (0, 0, 0), (255, 255, 255)])
def test_video_keeps_a_flat_colour_and_is_tagged_bt709_with_the_srgb_transfer(
    tmp_path, suffix, color
):
    path = write(tmp_path / f"a{suffix}", [flat(color)] * 3)
    assert np.abs(decoded(path)[..., :3] - color).max() <= 3
    with av.open(path) as container:
        frame = next(container.decode(video=0))
        assert (frame.colorspace, frame.color_primaries, frame.color_trc) == (1, 1, 13)


@pytest.mark.parametrize("suffix", [".mp4", ".webm", ".mov"])
@pytest.mark.parametrize("fps", [24, Fraction(30000, 1001), Fraction(1, 2)])
def test_video_joined_from_segments_has_every_frame_at_its_time(tmp_path, suffix, fps):
    greys = [37 * n % 256 for n in range(122)]
    path = write(tmp_path / f"a{suffix}", [flat((g, g, g), size=(32, 32)) for g in greys], fps)
    assert np.abs(decoded(path)[:, 16, 16, 1] - greys).max() <= 4
    with av.open(path) as container:
        assert container.streams.video[0].average_rate == pytest.approx(fps, rel=1e-4)
        assert container.duration / 1e6 == pytest.approx(122 / fps, abs=2e-3)
        times = [frame.time for frame in container.decode(video=0)]
    assert times == pytest.approx([n / fps for n in range(122)], abs=1e-3)


@pytest.mark.parametrize("size", [(65, 49), (1, 1)])
def test_an_odd_size_gives_an_mp4_that_any_player_takes(tmp_path, size):
    path = write(tmp_path / "a.mp4", [flat(GREEN, size=size)] * 2)
    with av.open(path) as container:
        assert container.streams.video[0].codec_context.pix_fmt == "yuv420p"
    assert decoded(path).shape == (2, size[1] + 1, size[0] + 1, 4)
    assert np.abs(decoded(path)[..., :3] - GREEN).max() <= 3
    data = path.read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")


@pytest.mark.parametrize("suffix", [".webm", ".mov"])
def test_video_keeps_alpha_in_every_segment(tmp_path, suffix):
    frames = [flat(GREEN, 4 * n, (65, 49)) for n in range(62)]
    path = write(tmp_path / f"a{suffix}", frames, transparent=True)
    assert np.abs(decoded(path) - frames).max() <= 3
    with av.open(path) as container:
        stream = container.streams.video[0]
        tags = {key.lower(): value for key, value in stream.metadata.items()}
        assert stream.codec_tag == "ap4h" if suffix == ".mov" else tags["alpha_mode"] == "1"


@pytest.mark.parametrize("suffix", [".png", ".webp"])
def test_a_still_is_exact(tmp_path, suffix):
    (frame,) = noise(1)
    frame[..., 3] |= 1
    with Image.open(write(tmp_path / f"a{suffix}", [frame], transparent=True)) as picture:
        assert np.array_equal(picture, frame)


@pytest.mark.parametrize("fps", [30, Fraction(1, 100), Fraction(30000, 1001), Fraction(99999, 100)])
def test_apng_is_exact(tmp_path, fps):
    frames = noise(3) + noise(1)
    pixels, lengths = played(write(tmp_path / "a.apng", frames, fps, transparent=True))
    assert np.array_equal(pixels, frames)
    assert lengths == pytest.approx([1000 / fps] * 4, rel=1e-4)


def test_animated_webp_keeps_alpha_and_time(tmp_path):
    frames = [flat(GREEN, alpha, (33, 21)) for alpha in (255, 128, 30) * 2]
    pixels, lengths = played(write(tmp_path / "a.webp", frames, transparent=True))
    assert np.array_equal(pixels[..., 3], np.array(frames)[..., 3])
    assert np.abs(pixels - frames).max() <= 3
    assert sum(lengths) == 200


@pytest.mark.parametrize("fps", [7, 24, 30, 50])
def test_gif_keeps_time_and_few_colours_exactly(tmp_path, fps):
    frames = [flat(GREEN) for _ in range(fps)]
    for n, frame in enumerate(frames):
        frame[10:20, n // 2 : n // 2 + 5, :3] = (255, n // 2, 7)
    pixels, lengths = played(write(tmp_path / "a.gif", frames, fps))
    assert np.array_equal(pixels, frames)
    assert np.abs(np.cumsum(lengths) - np.arange(1, fps + 1) * 1000 / fps).max() <= 5


def test_a_gif_too_quick_for_browsers_drops_frames_but_keeps_time(tmp_path):
    with pytest.warns(EffectWarning, match="50 fps"):
        path = write(tmp_path / "a.gif", [flat((n, 0, 0)) for n in range(60)], 60)
    pixels, lengths = played(path)
    assert lengths == [20] * 50
    assert np.abs(pixels[:, 0, 0, 0] - np.arange(50) * 1.2).max() < 1


def test_gif_of_many_colours_is_close_and_leaves_the_background_flat(tmp_path):
    frames = [flat((9, 11, 23), size=(256, 160)) for _ in range(2)]
    across, down = np.meshgrid(np.arange(256), np.arange(128))
    frames[0][:128, :, :3] = np.stack([across, across * down // 128, down // 4], axis=-1)
    frames[1][:128, :, :3] = frames[0][:128, :, 2::-1]
    pixels, _ = played(write(tmp_path / "a.gif", frames))
    errors = (pixels - frames)[:, :128, :, :3]
    assert np.abs(errors).mean() < 5
    assert np.abs(errors.reshape(2, 16, 8, 32, 8, 3).mean(axis=(2, 4))).mean() < 1.2
    assert (pixels[:, 128:, :, :3] == (9, 11, 23)).all()


def test_a_transparent_gif_leaves_no_trail(tmp_path):
    frames = [flat((200, 0, 200), 20) for _ in range(4)]
    for n in (0, 1, 3):
        frames[n][:, 10 * n : 10 * n + 5] = (*GREEN, 230)
    pixels, _ = played(write(tmp_path / "a.gif", frames, transparent=True))
    assert np.array_equal(pixels[..., 3] == 255, np.array(frames)[..., 3] == 230)
    assert (pixels[pixels[..., 3] > 0][:, :3] == GREEN).all()


def test_exr_keeps_light_brighter_than_white(tmp_path):
    exr = pytest.importorskip("OpenEXR")
    light = np.random.default_rng(1).random((21, 33, 4), np.float32)[::-1] * (40, 1, 1e6, 1)
    pixels = exr.File(str(write(tmp_path / "a.exr", [light]))).channels()["RGBA"].pixels
    assert pixels == pytest.approx(np.minimum(light, 65504), rel=1e-3, abs=1e-7)


@pytest.mark.parametrize("count", [1, 7, 12])
def test_a_sheet_is_an_even_grid_that_its_json_describes(tmp_path, count):
    frames = noise(count)
    path = write(tmp_path / "bo\u00f6m 'x'.png", frames, transparent=True, sheet=True)
    atlas, sheet = json.loads(path.with_suffix(".json").read_text()), np.array(Image.open(path))
    meta = atlas["meta"]
    assert (meta["image"], meta["size"]) == (path.name, {"w": sheet.shape[1], "h": len(sheet)})
    assert sheet.shape[1] % meta["columns"] == len(sheet) % meta["rows"] == 0
    boxes = [atlas["frames"][name]["frame"] for name in atlas["animations"][path.stem]]
    for box, frame in zip(boxes, frames, strict=True):
        x, y, w, h = (box[key] for key in "xywh")
        # A filter that reaches one pixel out finds the frame's own edge there.
        reached = sheet[y - 1 : y + h + 1, x - 1 : x + w + 1]
        assert np.array_equal(reached, np.pad(frame, ((1, 1), (1, 1), (0, 0)), "edge"))
    for a, b in combinations(boxes, 2):
        assert abs(a["x"] - b["x"]) > a["w"] or abs(a["y"] - b["y"]) > a["h"]


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("a.mp4", {"transparent": True}, r"\.webm, \.mov"),
        ("a.png", {}, "####"),
        ("##.mp4", {}, r"\.png or \.exr"),
        ("a.gif", {"sheet": True}, r"one \.png"),
        ("a.png", {"sheet": True}, "16384"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(tmp_path, name, options, words):
    footage = Footage((1280, 720), Fraction(30), 900, options.get("transparent", False))
    with pytest.raises(EffectError, match=words):
        writer_for(tmp_path / name, footage, options.get("sheet", False))
