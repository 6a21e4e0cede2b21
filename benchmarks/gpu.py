"""Drawing through OpenGL at 720p, beside a hand-written moderngl program and the CPU renderer."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import moderngl
import numpy as np

import motes as m
import motes.gl
import motes.pygame
from benchmarks.sprites import SIZE, WORKLOADS, hidden_screen, motes_frame, sprites
from benchmarks.timing import Result, race
from motes.raster.gpu.contexts import context_of_thread

_QUADS = """#version 330
uniform float radius;
in vec2 corner;
in vec2 place;
in vec4 tint;
out vec2 uv;
flat out vec4 color;
void main() {
    gl_Position = vec4((place + corner * radius) / vec2(640, 360) - 1.0, 0, 1);
    uv = corner;
    color = tint;
}"""
_SOFT_SPOT = """#version 330
in vec2 uv;
flat in vec4 color;
out vec4 paint;
void main() { float x = max(1.0 - dot(uv, uv), 0.0); paint = color * (x * x * x); }"""
_WHOLE_FRAME = """#version 330
void main() { gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1); }"""
_TO_SRGB = """#version 330
uniform sampler2D paint;
out vec4 color;
void main() { color = pow(texelFetch(paint, ivec2(gl_FragCoord.xy), 0), vec4(1.0 / 2.2)); }"""
_BATCH = 200


def hand_written(context: moderngl.Context, workload: str) -> Callable[[], object]:
    """Uploads the sprites, blends instanced quads in float32, and reads the frame back as bytes."""
    (count, diameter), random = WORKLOADS[workload], np.random.default_rng(2)
    tints = random.uniform(0.1, 1, (count, 4))
    tints[:, 3] = 0 if workload == "sparks" else tints[:, 3] / 2
    tints[:, :3] *= 0.4 if workload == "sparks" else tints[:, 3:]
    records = np.hstack([random.random((count, 2)) * SIZE, tints], dtype=np.float32)
    program, buffer = context.program(_QUADS, _SOFT_SPOT), context.buffer(records, dynamic=True)
    program["radius"].value = diameter / 2
    corners = context.buffer(np.float32([-1, -1, 1, -1, -1, 1, 1, 1]))
    layout = [(corners, "2f", "corner"), (buffer, "2f 4f/i", "place", "tint")]
    quads = context.vertex_array(program, layout)
    film = context.vertex_array(context.program(_WHOLE_FRAME, _TO_SRGB), [])
    paint = context.texture(SIZE, 4, dtype="f4")
    light, picture = context.framebuffer(paint), context.simple_framebuffer(SIZE)

    def draw() -> bytes:
        buffer.write(records)
        light.use()
        light.clear()
        context.enable(moderngl.BLEND)
        context.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA
        quads.render(moderngl.TRIANGLE_STRIP, 4, instances=count)
        context.disable(moderngl.BLEND)
        picture.use()
        paint.use()
        film.render(vertices=3)
        return picture.read(components=4)

    return draw


@contextmanager
def without_drawing() -> Iterator[None]:
    """Leaves out the four calls in which a software driver fills pixels. Uploads stay."""
    api = context_of_thread().device.api
    names = "DrawElements", "DrawArrays", "ClearBufferfv", "BlitFramebuffer"
    real = {name: getattr(api, name) for name in names}
    vars(api).update(dict.fromkeys(names, lambda *_: 0))
    yield
    vars(api).update(real)


def run() -> Iterator[Result]:
    context = moderngl.create_context(330, standalone=True, backend="egl")
    driver = context.info["GL_RENDERER"].partition(" (")[0]
    for workload in WORKLOADS:
        ours, peer = race(motes_frame(workload, gpu=True), hand_written(context, workload))
        title = f"{workload} on {driver}"
        yield Result(title, ours * 1e3, "hand-written moderngl", peer * 1e3, "ms a frame")

    context.simple_framebuffer(SIZE).use()
    many, screen = sprites("sparks"), hidden_screen()
    look = m.Sprite(size=8, color="#ff9933", opacity=m.Curve([1, 0]), blend="add")
    jet = m.Emitter(rate=200, position=(640, 360), spread=180, speed=m.Range(20, 100), look=look)
    few = m.Simulation(m.Effect(jet, canvas=SIZE))
    few.advance(2)
    with without_drawing():
        ours, peer = race(lambda: motes.gl.draw(many), motes_frame("sparks"), rounds=25)
        title = "our side of 100,000 sparks in OpenGL"
        yield Result(title, ours * 1e3, "the CPU renderer", peer * 1e3, "ms a frame")
        ours, peer = race(
            lambda: [motes.gl.draw(few) for _ in range(_BATCH)],
            lambda: [motes.pygame.draw(few, screen) for _ in range(_BATCH)],
            rounds=25,
        )
        ours, peer = (seconds * 1e6 / _BATCH for seconds in (ours, peer))
        yield Result("our side of 200 sparks in OpenGL", ours, "motes.pygame.draw", peer, "µs")
