"""Opens a window with one library, and checks `motes.gl` in it. `test_in_games.py` runs this.

It looks at the context through pyglet's bindings, which share nothing with motes'.
"""

import ctypes
import gc
import runpy
import sys
from contextlib import contextmanager

import numpy as np
import pygame
import pyglet
import pytest

pyglet.options.shadow_window = pyglet.options.debug_gl = False
from pyglet.gl import gl  # noqa: E402

import motes as m  # noqa: E402
import motes.gl  # noqa: E402
import motes.pygame  # noqa: E402

SIZE, LARGER, BEHIND = (160, 120), (240, 200), (40, 60, 90)
SWITCHES = [
    "BLEND",
    "CULL_FACE",
    "DEPTH_TEST",
    "SCISSOR_TEST",
    "STENCIL_TEST",
    "RASTERIZER_DISCARD",
    "DEPTH_CLAMP",
    "FRAMEBUFFER_SRGB",
    "PRIMITIVE_RESTART",
    "SAMPLE_ALPHA_TO_COVERAGE",
    "POLYGON_OFFSET_FILL",
    "COLOR_LOGIC_OP",
    "CLIP_DISTANCE0",
    "DITHER",
    "MULTISAMPLE",
    "PROGRAM_POINT_SIZE",
    "TEXTURE_CUBE_MAP_SEAMLESS",
]
SETTINGS = [
    "ACTIVE_TEXTURE",
    "ARRAY_BUFFER_BINDING",
    "BLEND_DST_ALPHA",
    "BLEND_DST_RGB",
    "BLEND_SRC_ALPHA",
    "BLEND_SRC_RGB",
    "BLEND_EQUATION_ALPHA",
    "BLEND_EQUATION_RGB",
    "COLOR_CLEAR_VALUE",
    "COLOR_WRITEMASK",
    "CURRENT_PROGRAM",
    "DEPTH_CLEAR_VALUE",
    "DEPTH_FUNC",
    "DEPTH_WRITEMASK",
    "DRAW_BUFFER0",
    "READ_BUFFER",
    "FRONT_FACE",
    "DRAW_FRAMEBUFFER_BINDING",
    "READ_FRAMEBUFFER_BINDING",
    "ELEMENT_ARRAY_BUFFER_BINDING",
    "PACK_ALIGNMENT",
    "PIXEL_UNPACK_BUFFER_BINDING",
    "POLYGON_MODE",
    "RENDERBUFFER_BINDING",
    "SCISSOR_BOX",
    "UNPACK_ALIGNMENT",
    "UNPACK_ROW_LENGTH",
    "UNPACK_SKIP_ROWS",
    "VERTEX_ARRAY_BINDING",
    "VIEWPORT",
]


def numbers(name):
    gl.glGetFloatv(getattr(gl, f"GL_{name}"), found := (ctypes.c_float * 4)())
    return found[:]


def state():
    found = {name: gl.glIsEnabled(getattr(gl, f"GL_{name}")) for name in SWITCHES}
    found |= {name: numbers(name) for name in SETTINGS}
    for unit in range(16):
        gl.glActiveTexture(gl.GL_TEXTURE0 + unit)
        found[unit] = numbers("TEXTURE_BINDING_2D"), numbers("SAMPLER_BINDING")
    gl.glActiveTexture(int(found["ACTIVE_TEXTURE"][0]))
    return found


def new(make):
    make(1, ctypes.byref(name := ctypes.c_uint()))
    return name.value


@contextmanager
def odd_state():
    """All that a game could leave in the way."""

    def set_all(is_odd):
        for name in set(SWITCHES) - {"SCISSOR_TEST", "MULTISAMPLE"}:
            (gl.glEnable if is_odd else gl.glDisable)(getattr(gl, f"GL_{name}"))
        gl.glColorMask(not is_odd, True, not is_odd, True)
        gl.glDepthMask(not is_odd)
        gl.glPolygonMode(gl.GL_FRONT_AND_BACK, gl.GL_LINE if is_odd else gl.GL_FILL)
        gl.glPixelStorei(gl.GL_UNPACK_ROW_LENGTH, 7 * is_odd)
        gl.glPixelStorei(gl.GL_UNPACK_SKIP_ROWS, 2 * is_odd)
        gl.glBindBuffer(gl.GL_PIXEL_UNPACK_BUFFER, is_odd and new(gl.glGenBuffers))
        gl.glFrontFace(gl.GL_CW if is_odd else gl.GL_CCW)
        gl.glDepthFunc(gl.GL_GREATER if is_odd else gl.GL_LESS)
        gl.glBlendEquation(gl.GL_MIN if is_odd else gl.GL_FUNC_ADD)
        for unit in (0, 1, 5):
            gl.glActiveTexture(gl.GL_TEXTURE0 + unit)
            gl.glBindTexture(gl.GL_TEXTURE_2D, is_odd and new(gl.glGenTextures))
            gl.glBindSampler(unit, is_odd and new(gl.glGenSamplers))

    set_all(True)
    gl.glBlendFuncSeparate(gl.GL_DST_COLOR, gl.GL_ZERO, gl.GL_SRC_ALPHA, gl.GL_ONE)
    yield
    set_all(False)


def clear(size, depth=1.0):
    gl.glViewport(0, 0, *size)
    gl.glClearColor(*np.divide(BEHIND, 255), 1)
    gl.glClearDepth(depth)
    gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)


def picture(size):
    pixels = np.empty((*size[::-1], 4), np.uint8)
    gl.glReadPixels(0, 0, *size, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
    return pixels[::-1, :, :3].astype(int)


def draw(sim, **options):
    before = state()
    motes.gl.draw(sim, **options)
    assert state() == before
    assert gl.glGetError() == 0


def middle_of_red(pixels):
    ys, xs = np.nonzero(pixels[..., 0] > 200)
    return (xs.mean() + 0.5, ys.mean() + 0.5) if len(xs) else None


def as_in_pygame(sim, size, **options):
    (surface := pygame.Surface(size)).fill(BEHIND)
    motes.pygame.draw(sim, surface, **options)
    return pygame.surfarray.array3d(surface).swapaxes(0, 1)


def dot(place, size, **fields):
    look = m.Sprite(mask="disc", size=size, color="red")
    return m.Simulation(m.Effect(m.Emitter(burst=1, position=place, look=look), **fields))


def check_canvas(size):
    looks = [m.Sprite(size=20, color="hsv(random())"), m.Sprite(size=5, blend="add")]
    swarm = m.Emitter(burst=40, shape=m.Circle(50), position=(70, 50), look=looks)
    balls = swarm.replace(look=m.Ball(size=9), burst=9)
    for effect in (m.Effect(swarm, canvas=SIZE), m.Effect({"a": swarm, "b": balls}, canvas=SIZE)):
        sim = m.Simulation(effect)
        clear(size)
        motes.gl.prepare(effect)
        assert (picture(size) == BEHIND).all()
        with odd_state():
            draw(sim, offset=(9, -4))
        assert np.abs(picture(size) - as_in_pygame(sim, size, offset=(9, -4))).mean() < 0.5
    clear(size)
    draw(sim, only="a")
    assert np.abs(picture(size) - as_in_pygame(sim, size, only="a")).max() <= 2

    crowd = m.Simulation(m.Effect(swarm.replace(burst=12_000, look=looks[1]), canvas=SIZE))
    clear(size)
    draw(crowd)
    assert np.abs(picture(size) - as_in_pygame(crowd, size)).max() <= 2

    clear(size)
    draw(sim := dot((30, 20), 8, canvas=SIZE), offset=(-10, 15), zoom=2.5)
    assert middle_of_red(picture(size)) == pytest.approx((65, 65), abs=0.2)
    assert (picture(size)[..., 0] > 190).sum() == pytest.approx(np.pi * 100, rel=0.05)
    clear(size)
    gl.glViewport(50, 10, 100, 60)
    draw(sim)
    assert middle_of_red(picture(size)) == pytest.approx((80, size[1] - 70 + 20), abs=0.2)
    clear(size)
    gl.glEnable(gl.GL_SCISSOR_TEST)
    gl.glScissor(30, 0, 100, size[1])
    draw(sim)
    gl.glDisable(gl.GL_SCISSOR_TEST)
    assert middle_of_red(picture(size)) == pytest.approx((31.7, 20), abs=0.3)


def check_3d(size):
    from pyglet.math import Mat4, Vec3, Vec4

    view = Mat4.look_at(Vec3(2, 1, 5), Vec3(0, 0, 0), Vec3(0, 1, 0))
    lenses = Mat4.perspective_projection(size[0] / size[1], 0.1, 50, 40)
    lenses = lenses, Mat4.orthogonal_projection(-2, 3, -2, 2, 0.1, 50)
    ball = m.Emitter(
        burst=1, position=(0.6, 0.4, -1), look=m.Ball(size=0.4, color="red", intensity=3)
    )
    for sim in (dot((0.6, 0.4, -1), 0.4), m.Simulation(m.Effect(ball))):
        for lens in lenses:
            x, y, z, w = lens @ view @ Vec4(0.6, 0.4, -1, 1)
            place = pytest.approx(((1 + x / w) * size[0] / 2, (1 - y / w) * size[1] / 2), abs=1)
            rows = [np.reshape(matrix, (4, 4)) for matrix in (view, lens)]
            for given in ((view, lens), rows, [matrix.T for matrix in rows]):
                for behind, expected in ((0.006, place), (-0.006, None)):
                    clear(size, depth=(1 + z / w) / 2 + behind)
                    with odd_state():
                        draw(sim, view=given[0], projection=given[1])
                    assert middle_of_red(picture(size)) == expected


def check_freeing():
    def textures():
        gc.collect()
        return sum(map(gl.glIsTexture, range(1, 3000)))

    before, sim = textures(), dot((30, 20), 8, canvas=SIZE)
    draw(sim)
    assert textures() > before
    del sim
    assert textures() == before


def check(resize):
    gl.glGetError()
    check_canvas(SIZE)
    check_3d(SIZE)
    resize(LARGER)
    check_canvas(LARGER)
    check_freeing()


def in_pyglet_window(window):
    def resize(size):
        window.set_size(*size)
        window.dispatch_events()
        window.flip()

    check(resize)


def in_pyglet():
    config = pyglet.gl.Config(depth_size=24, double_buffer=True, sample_buffers=1, samples=4)
    in_pyglet_window(pyglet.window.Window(*SIZE, resizable=True, config=config))


def in_arcade():
    import arcade

    window = arcade.Window(*SIZE, resizable=True)
    window.clear()
    arcade.draw_lbwh_rectangle_filled(0, 0, 9, 9, arcade.color.RED)
    expected = picture(SIZE)[-9:, :9]
    draw(dot((30, 20), 8, canvas=SIZE))
    window.clear()
    arcade.draw_lbwh_rectangle_filled(0, 0, 9, 9, arcade.color.RED)
    assert expected[4, 4, 0] == 255 and (picture(SIZE)[-9:, :9] == expected).all()
    in_pyglet_window(window)


def in_pygame():
    def open_anew(size):
        pygame.display.quit()
        with pytest.raises(m.EffectError, match=r"no OpenGL context.*pygame\.OPENGL"):
            motes.gl.draw(survivor)
        pygame.display.set_mode(size, pygame.OPENGL | pygame.DOUBLEBUF)
        clear(size)
        draw(survivor)
        assert middle_of_red(picture(size)) == pytest.approx((30, 20), abs=0.2)

    survivor = dot((30, 20), 8, canvas=SIZE)
    open_anew(SIZE)
    check(open_anew)


def in_moderngl():
    import moderngl

    def use_framebuffer(size):
        context.framebuffer(context.texture(size, 4), context.depth_texture(size)).use()

    pygame.display.set_mode(SIZE, pygame.OPENGL)
    context = moderngl.create_context()
    use_framebuffer(SIZE)
    check(use_framebuffer)
    before = state()
    m.Renderer((8, 8), gpu=True).draw(dot((3, 3), 2, canvas=(8, 8)))
    assert state() == before


def in_arcade_sparks(file):
    game = runpy.run_path(file)["Game"]()
    game.on_mouse_scroll(0, 0, 0, 4)
    game.on_mouse_drag(0, 0, -90, 35)
    game.on_mouse_press(250, 300)
    game.on_update(0.05)
    game.on_draw()
    assert middle_of_red(picture(game.size)) == pytest.approx((250, 150), abs=4)


def in_moderngl_pillar(file):
    def flip():
        frames.append(picture((800, 450)))
        if len(frames) == 40:
            pygame.event.post(pygame.event.Event(pygame.QUIT))

    frames, pygame.display.flip = [], flip
    runpy.run_path(file, run_name="__main__")
    embers = frames[-1][..., 0] - frames[-1][..., 2] > 60
    assert embers[:, 360:440].any() and embers[:, :340].any() and embers[:, 460:].any()


if __name__ == "__main__":
    globals()[f"in_{sys.argv[1]}"](*sys.argv[2:])
    print("played")
