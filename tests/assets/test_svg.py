"""SVG: what is read matches what librsvg paints, and it emits, collides and extrudes."""

import gzip

import numpy as np
import pytest
from pytest import approx
from support.drawings import DRAWINGS, painted, svg
from support.opengl import difference, needs_opengl, on_both
from support.running import after, lone
from support.svg import needs_rsvg, share_unlike_rsvg

import motes as m

HALVES = svg(
    '<rect x="10" y="40" width="40" height="20" fill="red"/>'
    '<rect x="30" y="40" width="20" height="20" fill="#0000ff"/>'
)


@pytest.fixture
def file_of(tmp_path):
    def write(text, name="logo é.SVG"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


@needs_rsvg
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", DRAWINGS)
def test_it_reads_as_librsvg_paints(file_of, name):
    assert share_unlike_rsvg(file_of(DRAWINGS[name])) < 0.005


@pytest.mark.parametrize(
    ("fields", "canvas"),
    [({}, (300, 300)), ({"region": "edge"}, (300, 300)), ({}, None), ({"region": "volume"}, None)],
)
def test_particles_have_the_paint_where_they_are_born(file_of, fields, canvas):
    shape = m.Svg(file_of(HALVES), height=2, depth=0.5)
    sim = lone(burst=4000, shape=shape, attributes={"ink": "shape_color"}, canvas=canvas, **fields)
    born = after(sim, 0.01)
    assert np.abs(born.position).max(axis=0) == approx((2, 1, 0.25)[: 3 - bool(canvas)], abs=0.01)
    is_left = born.position[:, :1] < 0
    assert born["ink"][:, :3] == approx(np.where(is_left, (1, 0, 0), (0, 0, 1)), abs=1e-5)


def test_births_are_in_proportion_to_the_paints_opacity(file_of):
    fading = '<linearGradient id="g"><stop stop-opacity="0"/><stop offset="1"/></linearGradient>'
    shape = m.Svg(file_of(painted(fading)), height=60)
    share = after(lone(burst=40_000, shape=shape), 0.01).position[:, 0] / 90 + 0.5
    assert np.percentile(share, [25, 50, 75]) == approx(np.sqrt([0.25, 0.5, 0.75]), abs=0.01)


def test_it_is_a_closed_solid_that_particles_land_on(file_of):
    ring = m.Svg(file_of(DRAWINGS["even-odd"]), depth=0.3)
    assert ring.surface().is_closed
    block = m.Object(m.Svg(file_of(HALVES), height=1, depth=1))
    sim = lone(
        burst=9,
        position=(0, 2, 0),
        lifetime=9,
        forces=m.Gravity(),
        collide=m.Stick(),
        objects={"a": block},
    )
    assert after(sim, 1).position[:, 1] == approx(0.5, abs=1e-3)


@pytest.mark.parametrize("gpu", [False, pytest.param(True, marks=needs_opengl)])
@pytest.mark.parametrize("is_flat", [True, False])
def test_an_object_shows_its_paint(file_of, gpu, is_flat):
    place = {"canvas": (80, 40)} if is_flat else {"camera": m.Camera((0, 0, 90), height=40)}
    logo = m.Object(m.Svg(file_of(HALVES), 30, depth=4), (40, 20) if is_flat else 0, gloss=0)
    sim = m.Simulation(m.Effect(objects={"logo": logo}, lights=[m.Ambient()], **place))
    row = m.Renderer((80, 40), gpu=gpu).draw(sim)[20, :, :3]
    assert row[[5, 12, 38, 41, 68]].tolist() == [[0] * 3, *[[255, 0, 0]] * 2, *[[0, 0, 255]] * 2]


@needs_opengl
def test_both_renderers_agree_on_a_gradient(file_of):
    logo = m.Object(m.Svg(file_of(DRAWINGS["inkscape"]), 3, depth=0.6), rotation=(10, 30, 0))
    assert (
        difference(*on_both(m.Simulation(m.Effect(objects={"a": logo}, camera=m.Camera())))).mean()
        < 0.2
    )


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: ("a.svg", b"\xef\xbb\xbf" + text.replace("><", ">\r\n<").encode()),
        lambda text: ("a.svg", text.encode("utf-16")),
        lambda text: ("a.svgz", gzip.compress(text.encode())),
        lambda text: ("a.svg", text.replace('xmlns="http://www.w3.org/2000/svg"', "").encode()),
    ],
)
def test_it_reads_however_it_was_saved(file_of, saved):
    name, data = saved(HALVES)
    assert m.Svg(file_of(data, name)).extent(3)[1] == approx((1, 0.5, 0))


def test_what_is_left_out_is_named_and_nothing_else_is_opened(file_of):
    other = file_of(svg('<rect id="big" width="99" height="99"/>'), "other.svg")
    body = (
        '<filter id="blur"/><rect width="10" height="10" filter="url(#blur)"/><text>Acme</text>'
        f'<image href="{other.name}"/><use href="{other.name}#big"/><style>@import "a.css";</style>'
    )
    with pytest.warns(m.EffectWarning) as said:
        assert m.Svg(file_of(svg(body))).extent(3)[1] == approx((0.5, 0.5, 0))
    for words in ("filter url(#blur)", '"Acme"', "picture", "other.svg#big", "@import"):
        assert words in str(said[0].message)


_LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
_COPIES = "".join(f'<g id="g{n + 1}">' + f'<use href="#g{n}"/>' * 10 + "</g>" for n in range(9))
_SCRIBBLE = " ".join(map(str, np.random.default_rng(0).integers(0, 9999, 40_000) / 100))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        pytest.param(
            f'<!DOCTYPE svg [<!ENTITY e0 "a">{_LAUGHS}]><svg>&e9;</svg>', "entity", id="bomb"
        ),
        ('<!DOCTYPE svg [<!ENTITY e SYSTEM "other.svg">]><svg>&e;</svg>', "entity"),
        pytest.param(svg(f'<g id="g0"/>{_COPIES}'), "limit of 50,000", id="copies"),
        (svg('<g id="a"><use href="#a"/></g>'), "nested"),
        pytest.param(svg(f'<polygon points="{_SCRIBBLE}"/>'), "lines cross", id="scribble"),
        (svg('\n\n<path d="M0 0L5"/>'), ":3: file: <path> cannot be drawn"),
        (svg('<rect width="9" height="9" fill="rde"/>'), '"rde" is not a colour'),
        (DRAWINGS["inkscape"].replace("matrix(2,", "matrix(1e19,"), "cannot be drawn.*too large"),
        (svg("<text>Hi</text>"), "draws nothing.*convert it to outlines"),
        (HALVES[:-9], "cut off"),
        ("<html/>", "not SVG"),
        ("", "is empty"),
    ],
)
def test_bad_files_are_refused(file_of, text, words):
    with pytest.raises(m.EffectError, match=words) as refusal:
        m.Svg(file_of(text)).outline()
    assert "logo é.SVG" in str(refusal.value)
