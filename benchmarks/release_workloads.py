"""The workloads of `release.py`, in the public API alone. It prints one's time in seconds."""

import math
import sys
import time
from collections.abc import Callable
from statistics import mean, median

import motes as m

_FEW = m.Emitter(rate=200, lifetime=1, speed=3, spread=30, forces=[m.Gravity(), m.Drag()])
_GRID = [(x - 4.5, z - 4.5) for x in range(10) for z in range(10)]


def few() -> float:
    return _step(m.Effect(_FEW))


def few_with_children() -> float:
    parents = _FEW.replace(rules=[m.Rule("dying", emit="embers", count=2)])
    return _step(m.Effect({"sparks": parents, "embers": m.Emitter(lifetime=0.2)}))


def objects_on_formulas() -> float:
    places = [(f"{x} + 0.3 * sin(t + {n})", 0, z) for n, (x, z) in enumerate(_GRID)]
    return _step(_rain_on_balls(places))


def objects_moved() -> float:
    def move(sim: m.Simulation) -> None:
        for n, (x, z) in enumerate(_GRID):
            sim.move(f"ball{n}", (x + 0.3 * math.sin(sim.time + n), 0, z))

    return _step(_rain_on_balls([(x, 0, z) for x, z in _GRID]), move)


def water() -> float:
    """A frame of the first three seconds of a dam break, on average."""
    drops = m.Emitter(
        shape=m.Box((500, 250)),
        position=(250, 415),
        region="fill",
        lifetime=math.inf,
        forces=[m.Gravity(), m.Liquid()],
        collide=[m.Slide()],
        look=m.Sprite(size=8, color="dodgerblue", mask="disc"),
    )
    tank = m.Object(m.Box((960, 540)), position=(480, 270), visible=False)
    sim = m.Simulation(m.Effect(drops, objects={"tank": tank}, canvas=(960, 540)), threads=2)
    renderer, times = m.Renderer((960, 540)), []
    for _ in range(182):
        start = time.perf_counter()
        sim.advance(1 / 60)
        renderer.draw(sim)
        times.append(time.perf_counter() - start)
    return mean(times[2:])


def drawing(scene: str) -> float:
    """A 720p frame, half way through a scene."""
    effect = m.load(scene)
    sim, renderer, times = m.Simulation(effect, threads=2), m.Renderer((1280, 720)), []
    sim.seek(effect.duration / 2)
    for _ in range(30):
        sim.advance(1 / 60)
        start = time.perf_counter()
        renderer.draw(sim)
        times.append(time.perf_counter() - start)
    return median(times[3:])


def dam_break() -> float:
    return _first_frame(m.load("dam-break"))


def sparks() -> float:
    look = m.Sprite(blend="add", size=0.02, stretch=0.02, color="blackbody(3000 - 900 * age)")
    emitter = m.Emitter(
        rate=3000,
        spread=20,
        speed=m.Range(3, 6),
        lifetime=2,
        forces=[m.Gravity(), m.Turbulence(strength=3)],
        collide=m.Bounce(restitution=0.4),
        look=look,
    )
    camera = m.Camera(position=(0, 1.4, 5), look_at=(0, 0.8, 0))
    floor = m.Object(m.Plane(), color="#202228")
    return _first_frame(m.Effect(emitter, objects={"floor": floor}, camera=camera))


def _rain_on_balls(places: list[tuple[object, ...]]) -> m.Effect:
    balls = {f"ball{n}": m.Object(m.Sphere(0.3), position=at) for n, at in enumerate(places)}
    cloud = {"shape": m.Box((10, 0.1, 10)), "region": "volume", "position": (0, 2, 0)}
    rain = m.Emitter(**cloud, rate=1000, lifetime=1, forces=m.Gravity(), collide=m.Bounce())
    return m.Effect(rain, objects=balls)


def _step(effect: m.Effect, steer: Callable[[m.Simulation], None] | None = None) -> float:
    sim, times = m.Simulation(effect, threads=2), []
    for _ in range(200):
        start = time.perf_counter()
        if steer:
            steer(sim)
        sim.advance(1 / 60)
        times.append(time.perf_counter() - start)
    return median(times[70:])


def _first_frame(effect: m.Effect) -> float:
    start, sim = time.perf_counter(), m.Simulation(effect, threads=2)
    sim.advance(1 / 30)
    m.Renderer((640, 360)).draw(sim)
    return time.perf_counter() - start


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*sys.argv[2:]))
