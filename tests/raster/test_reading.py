"""Drawing reads a simulation, and leaves it as it was."""

import numpy as np
import pytest

import motes as m
from motes.engine.framing import Viewpoint
from motes.engine.view import view_of
from motes.formula.graph import uniform
from motes.raster.renderer import ViewportRenderer
from motes.raster.shader import Shader


def _simulation():
    looks = [m.Sprite(lit=True), m.Sprite(blend="add"), m.Ball(), m.Water()]
    emitter = m.Emitter(burst=20, speed=1, spread=90, position=(0, 1, 0), look=looks)
    objects = {
        "floor": m.Object(m.Plane()),
        "box": m.Object(m.Box(), color="rgb(position.x, 1, 1)"),
    }
    camera, film = m.Camera(("t", 2, 5)), m.Film(shutter=0.5)
    sim = m.Simulation(m.Effect(emitter, objects, camera=camera, film=film))
    sim.advance(0.31)
    return sim


def test_a_frame_changes_no_uniform_and_no_other_renderers_frame():
    sim, renderer = _simulation(), m.Renderer((48, 32))
    before, first = dict(view_of(sim).uniforms), renderer.draw(sim)
    m.Renderer((20, 40), transparent=True).draw(sim)
    assert dict(view_of(sim).uniforms) == before
    assert np.array_equal(renderer.draw(sim), first)


def test_a_viewports_camera_is_its_own():
    sim, renderer, viewport = _simulation(), m.Renderer((48, 32)), ViewportRenderer((48, 32))
    first = renderer.draw(sim)
    viewport.camera = Viewpoint((4.0, 1.0, 1.0), (0.0, 1.0, 0.0), 30.0, None)
    placed = sim.effect.replace(camera=m.Camera((4, 1, 1), look_at=(0, 1, 0), fov=30))
    twin = m.Simulation(placed)
    twin.advance(0.31)
    assert np.array_equal(viewport.draw(sim), renderer.draw(twin))
    assert np.array_equal(renderer.draw(sim), first)


def test_a_shader_cannot_read_a_uniform_that_nothing_declares():
    with pytest.raises(KeyError, match=r"light\.up\.0"):
        Shader(view_of(_simulation()), "undeclared", lambda: {"out": uniform("light.up.0")})
