"""USD, PLY and npz, read back by other libraries and held against closed forms."""

import numpy as np
import pytest
import trimesh
from pytest import approx

import motes as m
from motes.engine.view import view_of
from motes.formats.exporters import usd
from motes.raster.projection import projection_of

AWKWARD = 'a "b"\n/end_header é'


def thrown(name="jet", **fields):
    """Ten a second from (1, 2, 3) at velocity (2, 0, -1). Each lives for just over a second."""
    jet = m.Emitter(
        rate=10,
        start=0.05,
        lifetime=1.02,
        position=(1, 2, 3),
        velocity=(2, 0, -1),
        attributes={"heat": "id * 2", "size": (1, 2, 3)},
        look=m.Sprite(size=0.25, color="#ff8000", opacity="1 - progress"),
    )
    ball = m.Object(m.Sphere(2), position="vec(t, 0, 0)", color="red")
    objects = {"ball": ball, "ghost": m.Object(m.Box(), visible=False)}
    return m.Effect({name: jet, "idle": m.Emitter()}, objects=objects, duration=2, **fields)


def assert_is_the_last_frame(ids, position):
    """That is at 1.5 s, of frames at 2 a second."""
    assert list(ids) == list(range(5, 15))
    ages = 1.45 - np.asarray(ids) / 10
    assert np.asarray(position) == approx((1, 2, 3) + ages[:, None] * (2, 0, -1), abs=1e-5)
    return ages


def ply_rows(path):
    with path.open("rb") as file:
        return trimesh.exchange.ply.load_ply(file)["metadata"]["_ply_raw"]["vertex"]["data"]


@pytest.fixture(scope="module")
def pxr():
    pxr = pytest.importorskip("pxr")
    from pxr import Usd, UsdGeom  # noqa: F401

    return pxr


def prims(pxr, stage, schema):
    return [schema(prim) for prim in stage.Traverse() if prim.IsA(schema)]


@pytest.mark.parametrize("suffix", [".usdc", ".usda", ".usd"])
def test_usd_has_the_points_and_objects_over_time(tmp_path, pxr, suffix, monkeypatch):
    monkeypatch.setattr(usd, "_BYTES_BETWEEN_SAVES", 0)
    path = m.export(thrown(AWKWARD), tmp_path / f"a{suffix}", fps=2)
    assert list(tmp_path.iterdir()) == [path]
    stage = pxr.Usd.Stage.Open(str(path))
    assert (stage.GetTimeCodesPerSecond(), stage.GetEndTimeCode()) == (2, 3)
    assert pxr.UsdGeom.GetStageMetersPerUnit(stage) == 1
    jet, idle = prims(pxr, stage, pxr.UsdGeom.Points)
    assert jet.GetPrim().GetMetadata("displayName") == AWKWARD
    assert len(jet.GetPointsAttr().Get(0)) == len(idle.GetPointsAttr().Get(3)) == 0
    ages = assert_is_the_last_frame(jet.GetIdsAttr().Get(3), jet.GetPointsAttr().Get(3))
    assert np.array(jet.GetVelocitiesAttr().Get(3))[0] == approx((2, 0, -1))
    assert set(jet.GetWidthsAttr().Get(3)) == {0.25}
    assert np.array(jet.GetDisplayColorAttr().Get(3))[0] == approx((1, 0.2159, 0), abs=2e-3)
    assert np.array(jet.GetDisplayOpacityAttr().Get(3)) == approx(1 - ages / 1.02, abs=1e-5)
    assert list(jet.GetPrim().GetAttribute("primvars:heat").Get(3)) == list(range(10, 30, 2))
    assert list(jet.GetPrim().GetAttribute("primvars:id").Get(3)) == list(jet.GetIdsAttr().Get(3))
    (ball,) = prims(pxr, stage, pxr.UsdGeom.Mesh)
    box = ball.ComputeWorldBound(3, "default").ComputeAlignedRange()
    assert [*box.min, *box.max] == approx([-0.5, -2, -2, 3.5, 2, 2])


@pytest.mark.parametrize("lens", [{"fov": 55}, {"height": 7}])
@pytest.mark.filterwarnings("ignore:The export holds no particles")
def test_the_usd_camera_sees_what_ours_does(tmp_path, pxr, lens):
    camera = m.Camera((4, 3, 9), (1, 1, 0), **lens)
    path = m.export(thrown(camera=camera), tmp_path / "a.usdc", time=0, size=(400, 300))
    stage = pxr.Usd.Stage.Open(str(path))
    frustum = prims(pxr, stage, pxr.UsdGeom.Camera)[0].GetCamera(0).frustum
    x, y, _ = (frustum.ComputeViewMatrix() * frustum.ComputeProjectionMatrix()).Transform((3, 2, 1))
    view = view_of(m.Simulation(thrown(camera=camera)))
    ours = projection_of(view, (400, 300)).project((3, 2, 1))
    assert (200 + 200 * x, 150 - 150 * y) == approx(ours[:2], abs=0.01)


def test_a_canvas_stands_upright_in_metres(tmp_path, pxr):
    dot = m.Emitter(burst=1, position=(50, 100), velocity=(0, 200), look=m.Sprite(size=10))
    wall = m.Object(m.Rect((100, 20)), position=(200, 290))
    effect = m.Effect(dot, objects={"wall": wall}, canvas=(400, 300))
    stage = pxr.Usd.Stage.Open(str(m.export(effect, tmp_path / "a.usda", time=0)))
    (points,), (mesh,) = (
        prims(pxr, stage, kind) for kind in (pxr.UsdGeom.Points, pxr.UsdGeom.Mesh)
    )
    assert [*points.GetPointsAttr().Get(0)[0], *points.GetWidthsAttr().Get(0)] == approx(
        [0.5, 2, 0, 0.1]
    )
    assert mesh.ComputeWorldBound(0, "default").ComputeCentroid() == approx((2, 0.1, 0), abs=0.01)
    (row,) = ply_rows(m.export(effect, tmp_path / "a.ply", time=0))
    assert [row[name] for name in ("x", "y", "vy", "size")] == approx([0.5, 2, -2, 0.1])


def test_text_usd_states_its_limit_and_leaves_nothing(tmp_path, pxr, monkeypatch):
    monkeypatch.setattr(usd, "MAX_TEXT_POINTS", 12)
    with pytest.raises(m.EffectError, match=r"limit for \.usda.*Use \.usdc"):
        m.export(thrown(), tmp_path / "a.usda", fps=2)
    assert not list(tmp_path.iterdir())


def test_ply_is_a_file_for_each_frame(tmp_path):
    m.export(thrown(AWKWARD), tmp_path / "a.ply", fps=2)
    assert sorted(path.name for path in tmp_path.iterdir()) == [f"a_000{n}.ply" for n in range(4)]
    rows, cloud = ply_rows(tmp_path / "a_0003.ply"), trimesh.load(tmp_path / "a_0003.ply")
    ages = assert_is_the_last_frame(rows["id"], cloud.vertices)
    assert (cloud.colors[:, :3] == (255, 128, 0)).all()
    assert cloud.colors[:, 3] == approx(255 * (1 - ages / 1.02), abs=0.51)
    assert (rows["heat"] == rows["id"] * 2).all() and set(rows["size_z"]) == {3}


def test_ply_holds_every_emitter_however_many_rows(tmp_path):
    emitters = {
        "a": m.Emitter(burst=20_000, offset="vec(id, 0, 0)", attributes={"heat": 7}),
        "b": m.Emitter(burst=3),
    }
    m.export(m.Effect(emitters, camera=m.Camera()), tmp_path / "f" / "##.ply", time=0)
    rows = ply_rows(tmp_path / "f" / "00.ply")
    assert (rows["x"][:20_000] == np.arange(20_000)).all()
    assert rows[["emitter", "heat"]][19_999:20_001].tolist() == [(0, 7), (1, 0)]


def test_npz_holds_all_frames_end_to_end(tmp_path):
    with np.load(m.export(thrown(AWKWARD), tmp_path / "a.npz", fps=2)) as data:
        assert data["time"].tolist() == [0, 0.5, 1, 1.5]
        assert np.bincount(data[f"{AWKWARD}.frame"]).tolist() == [0, 5, 10, 10]
        assert_is_the_last_frame(data[f"{AWKWARD}.id"][-10:], data[f"{AWKWARD}.position"][-10:])
        assert data[f"{AWKWARD}.heat"][-1] == 28 and data[f"{AWKWARD}.size"][-1] == 0.25
        assert data[f"{AWKWARD}.attribute.size"].shape == (25, 3)
        assert data["idle.position"].shape == (0, 3)


@pytest.mark.parametrize("name", ["####.npz", "####.ply", "a.pov"])
def test_a_resumed_export_fills_only_the_gaps(tmp_path, name):
    m.export(thrown(), tmp_path / name, fps=2)
    first, lost = (next(tmp_path.rglob(f"000{n}.*")) for n in (1, 2))
    before, stamp = lost.read_bytes(), first.stat().st_mtime_ns
    lost.unlink()
    m.export(thrown(), tmp_path / name, fps=2, resume=True)
    assert (lost.read_bytes(), first.stat().st_mtime_ns) == (before, stamp)


def test_usd_has_the_lens_and_an_animated_meshs_poses(tmp_path, pxr):
    figure = m.load("ash").objects["figure"].shape
    camera = m.Camera((0, 0, 5), aperture=0.2, focus="3 + t")
    effect = m.Effect(m.Emitter(burst=1), {"a": m.Object(figure)}, camera=camera, duration=1)
    stage = pxr.Usd.Stage.Open(str(m.export(effect, tmp_path / "a.usdc", fps=2)))
    lens = prims(pxr, stage, pxr.UsdGeom.Camera)[0].GetCamera(1)
    assert lens.focusDistance == 3.5
    assert lens.focalLength * lens.FOCAL_LENGTH_UNIT / lens.fStop == approx(0.2)
    (mesh,) = prims(pxr, stage, pxr.UsdGeom.Mesh)
    assert np.array(mesh.GetPointsAttr().Get(1)) == approx(figure.motion().vertices_at(0.5))
    assert np.ptp(np.array(mesh.GetDisplayColorAttr().Get(1)), axis=0).min() > 0.5
