"""Embers that circle a pillar in a moderngl scene, which hides them by its depth buffer."""

import math

import moderngl
import numpy as np
import pygame

import motes as m
import motes.gl

EMBERS = m.Emitter(
    rate=2500,
    shape=m.Circle(0.9),
    region="surface",
    speed=0.4,
    lifetime=m.Range(1, 2.5),
    forces=[m.Vortex(strength=2), m.Turbulence(0.8), m.Drag(1), m.Gravity(-0.8)],
    look=m.Sprite(size=0.018, color="blackbody(2600 - 500 * age)", blend="add", stretch=0.05),
)
VERTEX_SHADER = """#version 330
uniform mat4 camera;
in vec3 corner;
out float shade;
void main() { gl_Position = camera * vec4(corner, 1); shade = 0.3 + 0.35 * corner.x; }"""
FRAGMENT_SHADER = """#version 330
in float shade;
out vec4 color;
void main() { color = vec4(shade * vec3(0.9, 0.95, 1.1), 1); }"""


def orbit(angle: float) -> np.ndarray:
    """The view matrix of a camera that is 4 away from the pillar."""
    c, s = math.cos(angle), math.sin(angle)
    return np.array([[c, 0, -s, 0], [0, 1, 0, -1.1], [s, 0, c, -4], [0, 0, 0, 1]])


def perspective(aspect: float, near: float = 0.1, far: float = 50) -> np.ndarray:
    depth = [0, 0, (far + near) / (near - far), 2 * far * near / (near - far)]
    return np.array([[2.4 / aspect, 0, 0, 0], [0, 2.4, 0, 0], depth, [0, 0, -1, 0]])


def main() -> None:
    pygame.init()
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_MAJOR_VERSION, 3)
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_MINOR_VERSION, 3)
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_PROFILE_MASK, pygame.GL_CONTEXT_PROFILE_CORE)
    pygame.display.set_mode((800, 450), pygame.OPENGL | pygame.DOUBLEBUF | pygame.RESIZABLE)
    context = moderngl.create_context()
    context.enable(moderngl.DEPTH_TEST)
    program = context.program(VERTEX_SHADER, FRAGMENT_SHADER)
    turns = np.linspace(0, math.tau, 33)
    corners = [(0.4 * math.cos(a), y, 0.4 * math.sin(a)) for a in turns for y in (0, 2.2)]
    pillar = context.vertex_array(program, context.buffer(np.float32(corners)), "corner")

    sim, clock = m.Simulation(m.Effect(EMBERS)), pygame.time.Clock()
    while not pygame.event.get(pygame.QUIT):
        pygame.event.clear(pump=False)
        sim.advance(clock.tick(60) / 1000)
        width, height = pygame.display.get_window_size()
        view, projection = orbit(sim.time / 3), perspective(width / height)
        context.viewport = 0, 0, width, height
        context.clear(0.02, 0.03, 0.06)
        program["camera"].write(np.float32(projection @ view).T.tobytes())
        pillar.render(moderngl.TRIANGLE_STRIP)
        motes.gl.draw(sim, view=view, projection=projection)
        pygame.display.flip()


if __name__ == "__main__":
    main()
