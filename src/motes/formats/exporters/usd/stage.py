"""The prims of an exported USD stage. Importing this needs the `usd` extra."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom, UsdLux, UsdShade, Vt

from motes.engine.view import View
from motes.formats.exporters.exporter import Arrays
from motes.formats.exporters.particles import identifiers
from motes.formats.exporters.scenery import patterns_of, triangles_of, visible_objects
from motes.formats.frames import Timeline
from motes.geometry.arrays import bounds_of
from motes.geometry.triangles import Triangles
from motes.model.scene import Lamp, Light, Sun
from motes.raster.lighting.lights import lights_of

_TYPES = Sdf.ValueTypeNames
_ARRAYS = {
    (): (_TYPES.FloatArray, Vt.FloatArray),
    (2,): (_TYPES.Float2Array, Vt.Vec2fArray),
    (3,): (_TYPES.Float3Array, Vt.Vec3fArray),
}
_PRIMVARS = ("age", "lifetime", "intensity")
_APERTURE = 0.24
"""24 mm high. USD measures lenses in tenths of the stage's unit."""
_LAMP_RADIUS = 0.05


class UsdStage:
    """A new USD stage with a prim for the camera and for each emitter, object and light."""

    def __init__(self, path: Path, timeline: Timeline, view: View, size: tuple[int, int]) -> None:
        is_text = path.suffix.lower() == ".usda"
        kind = Sdf.FileFormat.FindById("usda" if is_text else "usdc")
        self._stage = stage = Usd.Stage.Open(Sdf.Layer.New(kind, str(path)))
        UsdGeom.SetStageUpAxis(stage, UsdGeom.Tokens.y)
        UsdGeom.SetStageMetersPerUnit(stage, 1.0)
        stage.SetTimeCodesPerSecond(float(timeline.fps))
        stage.SetFramesPerSecond(float(timeline.fps))
        stage.SetStartTimeCode(0)
        stage.SetEndTimeCode(timeline.count - 1)
        stage.SetDefaultPrim(UsdGeom.Xform.Define(stage, "/Effect").GetPrim())

        objects, lights = visible_objects(view), lights_of(view)
        self._aspect = size[0] / size[1]
        self._camera = UsdGeom.Camera.Define(self._stage, "/Effect/Camera")
        self._points = self._named(UsdGeom.Points, "Particles", [c.name for c in view.emitters])
        self._meshes = self._named(UsdGeom.Mesh, "Objects", objects)
        self._lights = [self._light(n, light) for n, light in enumerate(lights)]
        self._surfaces = [triangles_of(x, view.effect.dimensions) for x in objects.values()]
        self._patterns = patterns_of(view)
        for mesh, surface in zip(self._meshes, self._surfaces, strict=True):
            _set_triangles(mesh, surface)
        for prim in (self._camera, *self._meshes, *self._lights):
            prim.AddTransformOp()
        material = self._material()
        for prim in (*self._points, *self._meshes):
            UsdShade.MaterialBindingAPI.Apply(prim.GetPrim()).Bind(material)

    def set_frame(self, frame: int, emitters: list[Arrays], scene: Arrays) -> None:
        for points, columns in zip(self._points, emitters, strict=True):
            _set_points(points, columns, frame)
        self._set_camera(scene, frame)
        for n, mesh in enumerate(self._meshes):
            _set_pose(mesh, scene["poses"][n].T, frame)
            surface, pattern = self._surfaces[n], scene.get(f"pattern.{n}", self._patterns[n])
            if f"vertices.{n}" in scene:
                _set_form(mesh, surface, scene[f"vertices.{n}"], scene[f"normals.{n}"], frame)
            if pattern is None:
                _set_colors(mesh, scene["materials"][n : n + 1], "constant", frame)
            elif frame == 0 or f"pattern.{n}" in scene:
                _set_colors(mesh, _outward(surface, pattern), "faceVarying", frame)
        for light, (place, color) in zip(self._lights, scene["lights"], strict=True):
            _set_light(light, place, color, frame)

    def save(self) -> None:
        self._stage.GetRootLayer().Save()

    def _named(
        self, schema: type[UsdGeom.Gprim], group: str, names: Iterable[str]
    ) -> list[UsdGeom.Gprim]:
        """A prim's path can spell only some names, so the name itself is its display name."""
        UsdGeom.Scope.Define(self._stage, f"/Effect/{group}")
        prims = [
            schema.Define(self._stage, f"/Effect/{group}/{word}") for word in identifiers(names)
        ]
        for prim, name in zip(prims, names, strict=True):
            prim.GetPrim().SetMetadata("displayName", name)
        return prims

    def _light(self, number: int, light: Light) -> UsdGeom.Xformable:
        UsdGeom.Scope.Define(self._stage, "/Effect/Lights")
        schemas = {Sun: UsdLux.DistantLight, Lamp: UsdLux.SphereLight}
        path = f"/Effect/Lights/{type(light).__name__}_{number}"
        return schemas.get(type(light), UsdLux.DomeLight).Define(self._stage, path)

    def _material(self) -> UsdShade.Material:
        """Shows `displayColor`, which renderers otherwise leave to their viewports."""
        material = UsdShade.Material.Define(self._stage, "/Effect/Material")
        reader, surface = (
            UsdShade.Shader.Define(self._stage, f"/Effect/Material/{name}")
            for name in ("Color", "Surface")
        )
        reader.CreateIdAttr("UsdPrimvarReader_float3")
        reader.CreateInput("varname", _TYPES.String).Set("displayColor")
        surface.CreateIdAttr("UsdPreviewSurface")
        color = surface.CreateInput("diffuseColor", _TYPES.Color3f)
        color.ConnectToSource(reader.CreateOutput("result", _TYPES.Float3))
        material.CreateSurfaceOutput().ConnectToSource(
            surface.CreateOutput("surface", _TYPES.Token)
        )
        return material

    def _set_camera(self, scene: Arrays, frame: int) -> None:
        camera, (distance, height, is_perspective) = self._camera, scene["lens"].tolist()
        aperture = _APERTURE if is_perspective else 10 * height
        focus, opening = scene["focus"].tolist()
        _set_pose(camera, scene["frame"], frame)
        camera.CreateProjectionAttr("perspective" if is_perspective else "orthographic")
        for attribute, value in (
            (camera.CreateVerticalApertureAttr(), aperture),
            (camera.CreateHorizontalApertureAttr(), aperture * self._aspect),
            (camera.CreateFocalLengthAttr(), _APERTURE / height),
            (camera.CreateFocusDistanceAttr(), focus),
            # A stop of 0 turns depth of field off.
            (camera.CreateFStopAttr(), _APERTURE / height / 10 / opening if opening else 0.0),
            (camera.CreateClippingRangeAttr(), Gf.Vec2f(distance / 500, distance * 500)),
        ):
            attribute.Set(value, frame)
            if frame == 0:  # For readers that ask with no time.
                attribute.Set(value)


def _set_points(points: UsdGeom.Points, columns: Arrays, frame: int) -> None:
    positions, widths = _array(columns["position"]), _array(columns["size"])
    points.CreatePointsAttr().Set(positions, frame)
    points.CreateWidthsAttr().Set(widths, frame)
    points.CreateVelocitiesAttr().Set(_array(columns["velocity"]), frame)
    points.CreateIdsAttr().Set(Vt.Int64Array.FromNumpy(columns["id"].view(np.int64)), frame)
    points.CreateExtentAttr().Set(_extent(columns["position"], columns["size"]), frame)
    points.CreateDisplayColorPrimvar("vertex").Set(_array(columns["color"]), frame)
    points.CreateDisplayOpacityPrimvar("vertex").Set(_array(columns["opacity"]), frame)
    _set_primvars(UsdGeom.PrimvarsAPI(points), columns, frame)


def _set_primvars(primvars: UsdGeom.PrimvarsAPI, columns: Arrays, frame: int) -> None:
    # Blender drops `ids`, and takes this for the same.
    ids = Vt.IntArray.FromNumpy(columns["id"].astype(np.int32))
    primvars.CreatePrimvar("id", _TYPES.IntArray, "vertex").Set(ids, frame)
    own = [name for name in columns if name.startswith("attribute.")]
    taken = (*_PRIMVARS, "id", "displayColor", "displayOpacity")
    words = identifiers((name.removeprefix("attribute.") for name in own), taken)
    for word, name in zip((*_PRIMVARS, *words), (*_PRIMVARS, *own), strict=True):
        kind = _ARRAYS[columns[name].shape[1:]][0]
        primvars.CreatePrimvar(word, kind, "vertex").Set(_array(columns[name]), frame)


def _array(rows: np.ndarray) -> Vt.FloatArray | Vt.Vec2fArray | Vt.Vec3fArray:
    return _ARRAYS[rows.shape[1:]][1].FromNumpy(np.ascontiguousarray(rows, np.float32))


def _extent(positions: np.ndarray, sizes: np.ndarray) -> Vt.Vec3fArray:
    if not len(sizes):
        return _array(np.zeros((2, 3)))
    radius = np.fmax.reduce(sizes) / 2
    low, high = ([pick.reduce(axis) for axis in positions.T] for pick in (np.fmin, np.fmax))
    return _array(np.array([low - radius, high + radius]))


def _outward(surface: Triangles, corners: np.ndarray) -> np.ndarray:
    """The rows of each face's corners, end to end, in the order that makes it face out."""
    is_flipped = surface.outward.reshape(-1, *[1] * (corners.ndim - 1)) < 0
    return np.where(is_flipped, corners[:, ::-1], corners).reshape(-1, *corners.shape[2:])


def _set_form(
    mesh: UsdGeom.Mesh, surface: Triangles, vertices: np.ndarray, normals: np.ndarray, time: object
) -> None:
    mesh.CreatePointsAttr().Set(_array(vertices), time)
    mesh.CreateNormalsAttr().Set(_array(_outward(surface, normals)), time)
    mesh.CreateExtentAttr().Set(_array(bounds_of(vertices[surface.faces])), time)


def _set_colors(mesh: UsdGeom.Mesh, materials: np.ndarray, interpolation: str, frame: int) -> None:
    mesh.CreateDisplayColorPrimvar(interpolation).Set(_array(materials[:, :3]), frame)
    mesh.CreateDisplayOpacityPrimvar(interpolation).Set(_array(materials[:, -1]), frame)


def _set_triangles(mesh: UsdGeom.Mesh, surface: Triangles) -> None:
    faces = surface.faces
    _set_form(mesh, surface, surface.vertices, surface.normals, Usd.TimeCode.Default())
    mesh.CreateFaceVertexIndicesAttr(Vt.IntArray.FromNumpy(_outward(surface, faces)))
    mesh.CreateFaceVertexCountsAttr(Vt.IntArray.FromNumpy(np.full(len(faces), 3, np.int32)))
    mesh.SetNormalsInterpolation("faceVarying")
    mesh.CreateSubdivisionSchemeAttr("none")
    mesh.CreateDoubleSidedAttr(True)


def _set_pose(prim: UsdGeom.Xformable, rows: np.ndarray, frame: int) -> None:
    """`rows` are where its three axes point, and then its position."""
    matrix = Gf.Matrix4d(np.column_stack([rows, (0, 0, 0, 1)]).tolist())
    prim.GetOrderedXformOps()[0].Set(matrix, frame)


def _set_light(light: UsdGeom.Xformable, place: np.ndarray, color: np.ndarray, frame: int) -> None:
    """Intensities are such that a white surface is as bright as motes draws it."""
    rows, gain = np.eye(4, 3), 1.0
    if isinstance(light, UsdLux.SphereLight):
        light.CreateRadiusAttr(_LAMP_RADIUS)
        rows[3], gain = place, 1 / _LAMP_RADIUS**2
    elif isinstance(light, UsdLux.DistantLight):
        light.CreateNormalizeAttr(True)
        rows[:3], gain = Gf.Matrix3d(Gf.Rotation((0, 0, -1), Gf.Vec3d(*place.tolist()))), np.pi
    _set_pose(light, rows, frame)
    brightest = float(color.max())
    light.CreateColorAttr().Set(tuple((color / (brightest or 1)).tolist()), frame)
    light.CreateIntensityAttr().Set(brightest * gain, frame)
