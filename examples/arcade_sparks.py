"""Sparks in an arcade game. Click to set them off, drag to scroll, and turn the wheel to zoom."""

import arcade

import motes as m
import motes.gl

SPARKS = m.Emitter(
    speed=m.Range(40, 420),
    spread=180,
    lifetime=m.Range(0.5, 1.4),
    forces=[m.Gravity(380), m.Drag(1.5)],
    look=m.Sprite(size=4, color="blackbody(3400 - 1500 * age)", blend="add", stretch=0.05),
)


class Game(arcade.Window):
    """Some crates under a camera that scrolls and zooms."""

    def __init__(self) -> None:
        super().__init__(800, 450, "Sparks", resizable=True)
        self.camera = arcade.Camera2D()
        effect = m.Effect({"sparks": SPARKS}, canvas=(800, 450))
        motes.gl.prepare(effect)
        self.sim = m.Simulation(effect)

    def on_update(self, delta_time: float) -> None:
        self.sim.advance(delta_time)

    def on_draw(self) -> None:
        self.clear((16, 24, 40))
        self.camera.use()
        for x in range(-400, 1200, 200):
            arcade.draw_lbwh_rectangle_filled(x, 60, 80, 80, arcade.color.BISTRE)
        # A canvas's y runs down and arcade's up, so the point (x, y) of the game is (x, -y) there.
        origin, pixels = self.camera.project((0, 0)), self.get_pixel_ratio()
        offset = origin.x * pixels, (self.height - origin.y) * pixels
        motes.gl.draw(self.sim, offset=offset, zoom=self.camera.zoom * pixels)

    def on_mouse_press(self, x: int, y: int, *_: int) -> None:
        place = self.camera.unproject((x, y))
        self.sim.emit("sparks", 400, position=(place.x, -place.y))

    def on_mouse_drag(self, _x: int, _y: int, dx: int, dy: int, *_: int) -> None:
        self.camera.position -= (dx / self.camera.zoom, dy / self.camera.zoom)

    def on_mouse_scroll(self, _x: int, _y: int, _across: float, notches: float) -> None:
        self.camera.zoom *= 1.1**notches

    def on_resize(self, width: int, height: int) -> None:
        self.camera.match_window()


if __name__ == "__main__":
    Game().run()
