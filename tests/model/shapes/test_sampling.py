"""Sampling is even: against closed forms, and against points kept by rejection."""

import numpy as np
import pytest
import trimesh
from PIL import Image as Picture
from pytest import approx

from motes.backend.graphs.kernel import evaluate
from motes.base.errors import EffectError
from motes.formula.graph import lane
from motes.formula.hashing import hash32
from motes.formula.scope import Scope
from motes.formula.vectors import named_parts
from motes.model.description import bind
from motes.model.shapes import (
    Box,
    Circle,
    Cone,
    Cylinder,
    Image,
    Implicit,
    Line,
    Mesh,
    Plane,
    Point,
    Polygon,
    Rect,
    ShapeSample,
    Sphere,
    Text,
    Tiles,
    Torus,
)

COUNT = 100_000
ELL = [(0, 0), (3, 0), (3, 1), (1, 1), (1, 2), (0, 2)]
LEVEL = ["#..", "###"]
OCTAHEDRON = Mesh(
    vertices=[(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)],
    faces=[(k, (k + 1) % 4, tip) for k in range(4) for tip in (4, 5)],  # Half are flipped.
)


def draw(shape, dimensions=3, region="surface", count=COUNT):
    spot = shape.sample(Scope(dimensions, {}, "", key=hash32(lane())), region)

    def rows(vector):
        columns = evaluate(named_parts("v", vector), shape.tables(dimensions, region), count)
        return np.stack([columns[f"v.{k}"] for k in range(len(vector))], axis=1).astype(float)

    return ShapeSample(*map(rows, spot[:3]))


def assert_same_spread(points, expected):
    """Compares the shares of both in a grid of cells, to five standard deviations."""
    low, high = expected.min(axis=0) - 0.013, expected.max(axis=0) + 0.017
    shares = [
        np.histogramdd(rows, 5, list(zip(low, high, strict=True)))[0] / len(rows)
        for rows in (points, expected)
    ]
    error = np.sqrt(np.maximum(*shares) * (1 / len(points) + 1 / len(expected)))
    assert (np.abs(shares[0] - shares[1]) <= 5 * error).all()


def capsule(x, y, z=0):
    return np.sqrt((x - x.clip(0, 2)) ** 2 + y**2 + z**2) - 0.5


def ell(x, y):
    return np.maximum.reduce([-x, -y, x - 3, y - 2, np.minimum(x, y) - 1])


def level(x, y):
    return ell(x, 2 - y)


# Each shape, with a function that is negative inside it and zero on it, and the error allowed.
SOLIDS = [
    (Sphere(2), lambda x, y, z: np.sqrt(x * x + y * y + z * z) - 2, 1e-5),
    (
        Box((1, 2, 4)),
        lambda x, y, z: np.maximum.reduce([abs(x) - 0.5, abs(y) - 1, abs(z) - 2]),
        1e-5,
    ),
    (Cylinder(1, 3), lambda x, y, z: np.maximum(np.hypot(x, z) - 1, abs(y) - 1.5), 1e-5),
    (Cone(1, 3), lambda x, y, z: np.maximum(np.hypot(x, z) - (1.5 - y) / 3, -1.5 - y), 1e-5),
    (Torus(1, 1.6), lambda x, y, z: np.hypot(np.hypot(x, z) - 1, y) - 0.8, 1e-5),
    (Line([(0, 0, 0), (2, 0, 0)], 1), capsule, 4e-3),
    (OCTAHEDRON, lambda x, y, z: abs(x) + abs(y) + abs(z) - 1, 1e-5),
    (Tiles(LEVEL, 1), lambda x, y, z: np.maximum(level(x, z), abs(y - 0.5) - 0.5), 1e-5),
    (
        Implicit("length(position) - 1", [(-2, 0, -2), (2, 2, 2)], resolution=48),
        lambda x, y, z: np.maximum(np.sqrt(x * x + y * y + z * z) - 1, -y),
        1e-2,
    ),
]
FIGURES = [
    (Circle(2), lambda x, y: np.hypot(x, y) - 2, 1e-5),
    (Rect((4, 1)), lambda x, y: np.maximum(abs(x) - 2, abs(y) - 0.5), 1e-5),
    (Polygon(ELL), ell, 1e-5),
]
ON_CANVAS = [
    *FIGURES,
    (Sphere(2), FIGURES[0][1], 1e-5),
    (Box((4, 1)), FIGURES[1][1], 1e-5),
    (Cylinder(2, 1), FIGURES[1][1], 1e-5),
    (Cone(1, 3), lambda x, y: np.maximum(abs(x) - (1.5 + y) / 3, y - 1.5), 1e-5),
    (Torus(2, 1), lambda x, y: abs(np.hypot(x, y) - 2) - 0.5, 1e-3),
    (Line([(0, 0), (2, 0)], 1), capsule, 1e-3),
    (OCTAHEDRON, lambda x, y: abs(x) + abs(y) - 1, 1e-5),
    (Tiles(LEVEL, 1), level, 1e-5),
    (Implicit("length(position) - 2", [(-3, -3), (3, 3)]), FIGURES[0][1], 2e-3),
]


def each(cases):
    names = [type(case[0]).__name__ for case in cases]
    return pytest.mark.parametrize(("shape", "function", "error"), cases, ids=names)


def kept_by_rejection(function, dimensions):
    points = np.random.default_rng(0).uniform(-3, 3, (1_000_000, dimensions))
    return points[function(*points.T) < 0]


def assert_on_border_facing_out(spot, function, error):
    assert np.abs(function(*spot.position.T)).max() < error
    assert np.allclose(np.linalg.norm(spot.normal, axis=1), 1, atol=1e-4)
    step = spot.normal * 0.02
    assert np.mean(function(*(spot.position + step).T) > 0.01) > 0.98
    assert np.mean(function(*(spot.position - step).T) < -0.005) > 0.95


@each(SOLIDS)
def test_a_volume_is_filled_evenly(shape, function, error):
    points = draw(shape, 3, "volume").position
    assert function(*points.T).max() < error
    assert_same_spread(points, kept_by_rejection(function, 3))
    assert len(np.unique(points, axis=0)) > 0.999 * COUNT


@each(SOLIDS)
def test_a_skin_is_covered_evenly_with_outward_normals(shape, function, error):
    spot, surface = draw(shape), shape.surface()
    assert_on_border_facing_out(spot, function, error)
    mesh = trimesh.Trimesh(surface.vertices, surface.faces, process=False)
    assert_same_spread(spot.position, trimesh.sample.sample_surface(mesh, COUNT, seed=1)[0])


@each(SOLIDS)
def test_a_solid_has_a_closed_surface_that_faces_out(shape, function, error):
    surface = shape.surface()
    assert surface.is_closed
    assert np.abs(function(*surface.vertices.T)).max() < max(error, 1e-4)
    outside = surface.corners.mean(axis=1) + 0.03 * surface.face_normals * surface.outward[:, None]
    assert np.average(function(*outside.T) > 0, weights=surface.areas) > 0.999
    assert shape.extent(3) == approx(surface.bounds, abs=0.01)


@each(ON_CANVAS)
def test_a_figure_on_a_canvas_is_filled_evenly(shape, function, error):
    points = draw(shape, 2, "volume").position
    assert function(*points.T).max() < error
    assert_same_spread(points, kept_by_rejection(function, 2))


@each(ON_CANVAS)
def test_an_edge_on_a_canvas_is_covered_evenly_with_outward_normals(shape, function, error):
    spot = draw(shape, 2, "edge")
    assert_on_border_facing_out(spot, function, error)
    start, end = shape.outline().segments.astype(float).transpose(1, 0, 2)
    lengths, random = np.linalg.norm(end - start, axis=1), np.random.default_rng(0)
    picks = random.choice(len(start), COUNT, p=lengths / lengths.sum())
    assert_same_spread(
        spot.position, start[picks] + (end - start)[picks] * random.random((COUNT, 1))
    )


@each(FIGURES)
def test_a_flat_shape_lies_on_the_ground(shape, function, error):
    face, edge = draw(shape), draw(shape, 3, "edge")
    assert not face.position[:, 1].any() and not edge.position[:, 1].any()
    assert (face.normal == (0, 1, 0)).all()
    assert shape.surface().face_normals[:, 1] == approx(1)
    assert_same_spread(face.position[:, ::2], kept_by_rejection(function, 2))
    assert_on_border_facing_out(
        ShapeSample(edge.position[:, ::2], edge.normal[:, ::2]), function, error
    )


@each(SOLIDS + ON_CANVAS)
def test_a_lattice_fills_what_the_formula_encloses(shape, function, error):
    dimensions = function.__code__.co_argcount if function is not capsule else shape.points.shape[1]
    lattice, inside = shape.lattice(dimensions, 0.05), kept_by_rejection(function, dimensions)
    assert function(*lattice.T).max() < max(error, 1e-4)
    assert len(lattice) * 0.05**dimensions == approx(len(inside) / 1e6 * 6**dimensions, rel=0.08)
    assert (np.diff(lattice[:, 1] * (1 if dimensions == 3 else -1)) >= 0).all()


@pytest.mark.parametrize(
    ("shape", "region", "share"), [(Sphere(2), "volume", 0.125), (Circle(2), "surface", 0.25)]
)
def test_the_share_within_half_the_radius(shape, region, share):
    radii = np.linalg.norm(draw(shape, 3, region).position, axis=1)
    assert np.mean(radii < 1) == approx(share, abs=0.005)


def test_triangles_are_drawn_by_area_and_those_of_none_never():
    vertices = [(0, 0, 0), (2, 0, 0), (0, 1, 0), (0, 0, 5), (6, 0, 5), (0, 3, 5), (9, 9, 9)]
    points = draw(Mesh(vertices=vertices, faces=[(0, 1, 2), (6, 6, 0), (3, 4, 5)])).position
    large = points[points[:, 2] == 5]
    assert set(points[:, 2]) == {0, 5}
    assert len(large) / COUNT == approx(0.9, abs=0.004)
    assert large.mean(axis=0)[:2] / (6, 3) == approx(1 / 3, abs=0.003)


def test_a_thin_line_is_drawn_by_length_with_normals_all_round():
    spot = draw(Line([(0, 0, 0), (3, 0, 0), (3, 0, 0), (3, 4, 0)], closed=True))
    is_base = spot.position[:, 1] == 0
    assert is_base.mean() == approx(3 / 12, abs=0.005)
    assert np.abs(spot.normal[is_base, 0]).max() < 1e-5
    assert (spot.normal[is_base] ** 2).mean(axis=0) == approx((0, 0.5, 0.5), abs=0.01)
    assert draw(Line([(0, 0), (3, 0)]), 2).normal.mean(axis=0) == approx(0, abs=0.01)


def test_a_bent_tube_keeps_its_distance_from_its_path():
    corners = np.array([(0, 0, 0), (2, 0, 0), (0, 1, 1), (-1, 2, 0)], float)
    shape = Line(corners, 0.2, closed=True)
    along, points = np.roll(corners, -1, axis=0) - corners, draw(shape).position[:, None] - corners
    share = ((points * along).sum(axis=2) / (along**2).sum(axis=1)).clip(0, 1)
    distances = np.linalg.norm(points - along * share[..., None], axis=2).min(axis=1)
    assert np.percentile(distances, [0.5, 100]) == approx(0.1, abs=0.002)
    assert shape.surface().is_closed


def test_a_point_faces_every_way():
    spot = draw(Point())
    assert not spot.position.any()
    evenly = np.random.default_rng(1).normal(size=(COUNT, 3))
    assert np.linalg.norm(spot.normal, axis=1) == approx(1, abs=1e-5)
    assert_same_spread(spot.normal, evenly / np.linalg.norm(evenly, axis=1, keepdims=True))


def test_an_open_mesh_has_a_rim():
    spot = draw(Mesh(vertices=[(0, 0), (2, 0), (2, 2), (0, 2)], faces=[(0, 1, 2, 3)]), 3, "edge")
    flat = ShapeSample(spot.position[:, ::2], spot.normal[:, ::2])
    assert_on_border_facing_out(flat, lambda x, y: np.maximum(abs(x - 1), abs(y - 1)) - 1, 1e-5)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_an_image_emits_by_alpha_in_its_colours_the_right_way_up(tmp_path, dimensions):
    pixels = np.zeros((2, 4, 4), np.uint8)
    pixels[0, 0], pixels[1, 3] = (255, 0, 0, 255), (0, 0, 255, 85)
    Picture.fromarray(pixels).save(tmp_path / "two.png")
    shape = Image(tmp_path / "two.png", height=2)
    spot = draw(shape, dimensions)
    is_red, top = spot.color[:, 0] == 1, 0.5 if dimensions == 3 else -0.5
    assert is_red.mean() == approx(0.75, abs=0.005)
    assert spot.position[is_red, :2].mean(axis=0) == approx((-1.5, top), abs=0.01)
    assert spot.position[~is_red, :2].mean(axis=0) == approx((1.5, -top), abs=0.01)
    assert (draw(shape, dimensions, "edge").color == (1, 0, 0)).all()


@pytest.mark.parametrize("dimensions", [2, 3])
def test_text_is_upright_and_unmirrored_with_its_holes_empty(dimensions):
    ell_points = draw(Text("L", height=2), dimensions).position * (1, -1, 1)[:dimensions]
    assert np.ptp(ell_points[:, 1]) == approx(2, abs=0.01)
    assert ell_points[:, 0].mean() < -0.1
    assert ell_points[:, 1].mean() * (1 if dimensions == 3 else -1) > 0.1
    assert np.linalg.norm(draw(Text("O", height=2), dimensions).position, axis=1).min() > 0.5


def test_deep_text_is_a_solid():
    shape = Text("B8", height=1, depth=0.5)
    points = draw(shape, 3, "volume").position
    assert shape.surface().is_closed
    assert np.abs(points[:, 2]).mean() == approx(0.125, abs=0.002)
    assert_same_spread(points[:, :2], draw(shape.replace(depth=0)).position[:, :2])


def test_sizes_default_to_a_meter():
    for shape in (Sphere(), Box(), Cylinder(), Cone(), Circle(), Rect()):
        assert shape.extent(2)[1, 0] == 50 and shape.extent(3)[1, 0] == 0.5


@pytest.mark.parametrize(
    ("shape", "dimensions", "region", "words"),
    [
        (Plane(), 3, "surface", "endless"),
        (Circle(), 3, "volume", "no volume"),
        (Sphere(), 3, "edge", "no edge"),
        (Text("a"), 3, "volume", '"depth"'),
        (Text("\N{SNOWMAN}"), 2, "surface", "text: the built-in font has no"),
        (Box((1, 2)), 3, "surface", "size: must be 3 numbers"),
        (Line([(0, 0, 0), (1, 1, 1)]), 2, "surface", "points: must be .x, y."),
        (Polygon([(0, 0), (1, 1), (2, 2)]), 2, "surface", "enclose nothing"),
        (Tiles(["..."]), 2, "surface", "no area"),
        (OCTAHEDRON.replace(faces=OCTAHEDRON.faces[1:]), 3, "volume", "open along 3 edges"),
        (Mesh("missing.obj"), 3, "surface", "no such file"),
        (Implicit("1 + position.x ** 2", [(0, 0), (1, 1)]), 2, "surface", "not negative anywhere"),
        (Implicit("length(position) - t", [(0, 0), (1, 1)]), 2, "surface", 'distance: "t" is not'),
        (Implicit("position.x", [(0, 0), (1, 1)]), 3, "surface", "bounds: must have 3"),
    ],
)
def test_what_cannot_be_sampled_is_refused_with_its_place(shape, dimensions, region, words):
    with pytest.raises(EffectError, match=words) as caught:
        bind(shape, "emitters.a.shape").tables(dimensions, region)
    assert caught.value.path.startswith("emitters.a.shape")


@pytest.mark.parametrize(("dimensions", "fitting"), [(2, 0.00051), (3, 0.00643)])
def test_an_endless_lattice_is_refused(dimensions, fitting):
    with pytest.raises(EffectError, match=f"limit of 20,000,000.*spacing of {fitting} or more"):
        Box(1).lattice(dimensions, 1e-6)
