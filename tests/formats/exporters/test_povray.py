"""Exports are traced by POV-Ray itself."""

import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from pytest import approx

import motes as m

pytestmark = pytest.mark.skipif(not shutil.which("povray"), reason="POV-Ray is not installed")

SIZE = (120, 90)
CAMERA = m.Camera((0, 0, 6), (0, 0, 0))
OWN_SCENE = """
#version 3.7;
global_settings { assumed_gamma 1 }
#include "motes.inc"
camera { location -6 * z right x * 4 / 3 look_at 0 }
light_source { <3, 5, -6>, 1 }
"""


def povray(folder, *arguments):
    done = subprocess.run(
        ["povray", *arguments, "+WT1"], cwd=folder, capture_output=True, timeout=120
    )
    log = done.stderr.decode(errors="replace")
    assert done.returncode == 0 and "Parse Warning" not in log, log.partition("[Parsing")[2][:800]
    return log


def pixels(path):
    return np.asarray(Image.open(path).convert("RGB")).astype(float)


def traced(folder, effect, time=0):
    m.export(effect, folder / "take.pov", time=time, size=SIZE)
    povray(folder, "take.ini")
    return pixels(folder / "take.png")


def drawn(effect, time=0):
    sim = m.Simulation(effect)
    sim.seek(time)
    return m.Renderer(SIZE).draw(sim)[..., :3].astype(float)


def own_scene(folder, text):
    (folder / "own.pov").write_text(OWN_SCENE + text, "utf-8")
    log = povray(folder, "own.pov", "-D", f"+W{SIZE[0]}", f"+H{SIZE[1]}")
    return pixels(folder / "own.png"), log


def centre(channel):
    assert channel.max() > 50
    return np.argwhere(channel > channel.max() / 2).mean(axis=0)


@pytest.mark.parametrize(
    ("view", "places"),
    [
        ({"camera": m.Camera((3, 2, 5), (0, 0.5, 0), fov=50)}, [(2, 0, 0), (0, 2, 0), (0, 0, 2)]),
        ({"camera": m.Camera((-3, 2, -5), 0, height=6)}, [(2, 0, 0), (0, 2, 0), (0, 0, 2)]),
        ({"camera": m.Camera((0, 9, 0), 0)}, [(2, 0, 0), (0, 1, 0), (0, 0, 2)]),
        ({"canvas": (400, 200)}, [(40, 30), (350, 60), (200, 180)]),
    ],
    ids=["perspective", "orthographic", "from above", "canvas"],
)
def test_markers_land_where_our_renderer_puts_them(tmp_path, view, places):
    looks = [
        m.Sprite(size="0.35 * meter", color="red"),
        m.Sprite(size="0.35 * meter", color="lime", mask="disc", blend="add"),
        m.Ball(size="0.35 * meter", color="blue", gloss=0),
    ]
    markers = [
        m.Emitter(burst=1, position=p, look=look) for p, look in zip(places, looks, strict=True)
    ]
    effect = m.Effect(dict(zip("rgb", markers, strict=True)), lights=[m.Ambient()], **view)
    theirs, ours = traced(tmp_path, effect), drawn(effect)
    for k in range(3):
        assert centre(theirs[..., k]) == approx(centre(ours[..., k]), abs=1)
        assert theirs[..., k].sum() == approx(ours[..., k].sum(), rel=0.35)


@pytest.mark.parametrize("is_canvas", [False, True])
@pytest.mark.filterwarnings("ignore:The export holds no particles")
def test_objects_lights_and_background_look_as_they_do_in_motes(tmp_path, is_canvas):
    shapes = [
        m.Text("F", depth=0.3),
        m.Cone(),
        m.Torus(),
        m.Box(),
        m.Sphere(),
        m.Cylinder(),
        m.Point(),
    ]
    objects = {
        str(n): m.Object(
            shape,
            (70 + n % 3 * 130, 80 + n // 3 * 130)
            if is_canvas
            else (n % 3 * 1.7 - 1.7, 1 - n // 3 * 1.8, 0),
            20 if is_canvas else (20, 30, 10),
            color="orange",
            gloss=0,
        )
        for n, shape in enumerate(shapes)
    }
    objects["floor"] = m.Object(m.Plane(), (0, 280) if is_canvas else (0, -2, 0), gloss=0)
    objects["pattern"] = objects.pop("3").replace(color="rgb(1, 0.65 + position.x / 1000, 0)")
    view = {"canvas": (400, 300)} if is_canvas else {"camera": CAMERA}
    lights = [m.Sun("-up", intensity=0.6, shadows=False), m.Ambient(intensity=0.1)]
    lights += [m.Lamp((100, 100) if is_canvas else (-2, 0, 3), intensity=0.2 if is_canvas else 4)]
    film = m.Film(m.Gradient(["navy", "teal"]))
    effect = m.Effect(m.Emitter(), objects=objects, lights=lights, film=film, **view)
    difference = np.abs(traced(tmp_path, effect) - drawn(effect)).max(axis=2)
    assert np.median(difference) <= 2 and np.mean(difference > 30) < 0.04


def test_the_ini_traces_every_frame(tmp_path):
    look = m.Model(m.Cone(), size=0.6, rotation=(0, 0, "age * 90"), color="white")
    effect = m.Effect(
        m.Emitter(burst=m.Burst(1, at=[0.5]), lifetime=9, velocity=(1, 0.5, 0), look=look),
        camera=CAMERA,
        duration=3,
    )
    m.export(effect, tmp_path / "my take.pov", fps=1, size=SIZE)
    povray(tmp_path, '"my take.ini"')
    assert not pixels(tmp_path / "my take0.png").any()
    for n in (1, 2):
        theirs, ours = pixels(tmp_path / f"my take{n}.png")[..., 0], drawn(effect, n)[..., 0]
        assert ((theirs > 60) & (ours > 60)).sum() > 0.8 * ((theirs > 60) | (ours > 60)).sum()


def test_an_artists_macro_gets_every_value_of_two_systems(tmp_path):
    name = 'say "é"\n\\ #end'
    look = m.Sprite(size=0.5, color="red")
    one = m.Emitter(
        burst=2, lifetime=2, velocity=(1, 2, 3), attributes={"heat": "id + 7"}, look=look
    )
    other = m.Emitter(burst=1, lifetime=np.inf, position=(-1, 0, 0), attributes={"heat": (4, 5, 6)})
    m.export(m.Effect({"one": one}, camera=CAMERA), tmp_path / "a.pov", time=0.5)
    m.export(m.Effect({name: other}, camera=CAMERA), tmp_path / "sub" / "b.pov", time=0.5)
    macro = """
    #macro Motes_Particle(Id, Random, Position, Velocity, Age, Lifetime, Progress, Size, Color)
      sphere { Position, 0.3 pigment { rgb 1 } }
      #debug concat("got ", vstr(5, <Id, Age, min(Lifetime, 99), Progress, Size>, " ", 0, 2), " ",
        vstr(3, Position, " ", 0, 1), " ", vstr(3, Velocity, " ", 0, 0), " ",
        vstr(3, Color, " ", 0, 0), " ", vstr(3, Motes_Attribute_heat * <1, 1, 1>, " ", 0, 0),
        " ", str(Random, 0, 3), "\\n")
    #end
    Motes_Draw("a", "one")
    Motes_Draw("sub/b", "say \\"é\\"\\n\\\\ #end")
    """
    picture, log = own_scene(tmp_path, macro)
    got = np.array(
        [line.split()[1:] for line in log.splitlines() if line.startswith("got ")], float
    )
    got[:2] = got[got[:2, 0].argsort()]
    assert got[1, :-1].tolist() == [1, 0.5, 2, 0.25, 0.5, 0.5, 1, -1.5, 1, 2, -3, 1, 0, 0, 8, 8, 8]
    assert got[2, [2, 5, 14, 15, 16]].tolist() == [99, -1, 4, 5, 6]
    assert len(set(got[:, -1])) == 3 and (got[:, -1] <= 1).all()
    assert picture[45, 45].any() and picture[25, 70].any()


def test_every_ready_look_draws_any_system_and_an_empty_one(tmp_path):
    looks = ["Water", "Fire", "Smoke", "Glitter", "Sparks", "Sprites", "Solids"]
    puff = m.Emitter(burst=30, shape=m.Sphere(0.15), speed=1, look=m.Sprite(size=0.3))
    emitters = {look: puff.replace(position=(n * 0.9 - 2.7, 0, 0)) for n, look in enumerate(looks)}
    m.export(m.Effect(emitters | {"none": m.Emitter()}, camera=CAMERA), tmp_path / "a.pov", time=0)
    calls = '#include "motes_{1}.inc"\nMotes_{0}("a", "{0}") Motes_{0}("a", "none")\n'
    picture, _ = own_scene(tmp_path, "".join(calls.format(look, look.lower()) for look in looks))
    for n, look in enumerate(looks):
        x = round(60 + (n * 0.9 - 2.7) * 15)
        assert picture[40:50, x - 4 : x + 4].max() > 80, look
    assert not picture[:25].any()


def test_a_medium_gives_the_light_of_its_sprites(tmp_path):
    look = m.Sprite(size=0.3, blend="add", opacity=0.002, color="#ff8040")
    cloud = m.Emitter(
        burst=20_000, shape=m.Box((1, 2, 1)), region="volume", position=(1, 0.5, 1), look=look
    )
    effect = m.Effect(cloud, camera=CAMERA)
    theirs, ours = traced(tmp_path, effect), drawn(effect)
    assert "Motes_Fire" in (tmp_path / "take.pov").read_text()
    assert centre(theirs[..., 0]) == approx(centre(ours[..., 0]), abs=1)
    assert theirs.sum(axis=(0, 1)) == approx(ours.sum(axis=(0, 1)), rel=0.12)


def test_a_deep_stack_of_clear_sprites_does_not_crash_povray(tmp_path):
    heap = m.Emitter(burst=1500, shape=m.Sphere(0.02), look=m.Sprite(size=0.2, blend="add"))
    veil = heap.replace(burst=1, position=(0, 0, 1))
    assert traced(tmp_path, m.Effect({"heap": heap, "veil": veil}, camera=CAMERA)).max() == 255


def test_a_name_that_povray_cannot_open_is_refused(tmp_path):
    with pytest.raises(m.EffectError, match="cannot open a file of this name"):
        m.export(m.Effect(m.Emitter()), tmp_path / "a;é.pov")


@pytest.mark.filterwarnings("ignore:The export holds no particles")
def test_a_fine_mesh_keeps_its_pattern(tmp_path):
    ball = m.Object(m.Sphere(1.5), color="where(position.x > 0, red, blue)", gloss=0)
    effect = m.Effect(m.Emitter(), objects={"ball": ball}, lights=[m.Ambient()], camera=CAMERA)
    picture = traced(tmp_path, effect)
    assert picture[45, [45, 75]].tolist() == [[0, 0, 255], [255, 0, 0]]


@pytest.mark.parametrize(
    "look",
    [
        m.Sprite(mask="square", size=(4, 40), align="velocity"),
        m.Model(m.Rect((4, 40)), align="velocity"),
    ],
)
def test_an_aligned_particle_keeps_its_heading_at_rest(tmp_path, look):
    flight = {"position": (50, 40), "velocity": (300, 300), "forces": m.Drag(40)}
    effect = m.Effect(m.Emitter(burst=1, lifetime=9, look=look, **flight), canvas=SIZE)
    y, x = np.nonzero(traced(tmp_path, effect, time=2)[..., 0] > 60)
    assert np.corrcoef(x, y)[0, 1] > 0.9


@pytest.mark.parametrize("z", [3, -12])
def test_the_lens_blurs_as_widely_as_ours(tmp_path, z):
    ball = m.Object(m.Sphere(0.07 * (6 - z)), (0, 0, z), color="white", gloss=0)
    effect = m.Effect(
        m.Emitter(burst=1, position=(99, 0, 0)),
        {"ball": ball},
        camera=CAMERA.replace(aperture=1),
        lights=[m.Ambient()],
    )

    def spread(picture):
        light = (picture[..., 0] / 255) ** 2.2
        rows, columns = np.indices(light.shape)
        squares = (rows - 44.5) ** 2 + (columns - 59.5) ** 2
        return np.sqrt((light * squares).sum() / light.sum())

    ours = spread(drawn(effect))
    assert spread(traced(tmp_path, effect)) == approx(ours, rel=0.08)
    assert ours > 1.2 * spread(drawn(effect.replace(camera=CAMERA)))


def test_an_animated_mesh_is_traced_posed_wiped_and_in_its_colours(tmp_path):
    effect = m.load("ash")
    figure = m.Effect(
        m.Emitter(burst=1, position=(99, 0, 0), lifetime=9),
        {"figure": effect.objects["figure"]},
        effect.params,
        camera=effect.camera,
        lights=[m.Ambient()],
    )
    theirs, ours = traced(tmp_path, figure, 1.8), drawn(figure, 1.8)
    for k in (0, 2):
        assert centre(theirs[..., k]) == approx(centre(ours[..., k]), abs=2)
    assert ((theirs.max(axis=2) > 60) != (ours.max(axis=2) > 60)).mean() < 0.01


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("normal", ["up", (1, 0.3, 1)])
def test_a_sprite_lies_in_the_plane_of_its_normal(tmp_path, normal):
    look = m.Sprite(mask="square", size=(3, 1.5), normal=normal, rotation=20)
    effect = m.Effect(m.Emitter(burst=1, look=look), camera=m.Camera((1, 3, 5)))
    ours, theirs = (x[..., 0] > 128 for x in (drawn(effect), traced(tmp_path, effect)))
    assert (ours & theirs).sum() > 0.9 * (ours | theirs).sum()
