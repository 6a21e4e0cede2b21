"""Threads that all need the same code at once, in a process that has compiled nothing yet."""

import subprocess
import sys

import pytest

PROGRAM = """
import gc, sys, threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
import motes as m
from motes.backend import code_cache

code_cache.MAX_KEPT = 3  # So that only its users keep code alive.
gate = threading.Barrier(3)

def work(number):
    sparks = m.Emitter(rate=500, speed=3, spread=90, collide=m.Bounce(), position=(0, 1, 0))
    objects = {"box": m.Object(m.Box(1)), "floor": m.Object(m.Plane())}
    effect = m.Effect(sparks, objects, camera=m.Camera([0, 2, 5]), duration=0.2)
    job = sys.argv[1]
    if job == "render":
        gate.wait()
        m.render(effect, f"{number}.gif", size=(64, 48))
        return Path(f"{number}.gif").read_bytes()
    sim, renderer = m.Simulation(effect), m.Renderer((64, 48))
    if job == "step":
        gate.wait()
    sim.advance(0.5)
    if job == "step":
        return sim["particles"].position.tobytes()
    gate.wait()
    renderer.draw(sim)
    gc.collect()
    return renderer.draw(sim).tobytes()

results = set(ThreadPoolExecutor(3).map(work, range(3)))
print(len(results), len(set(results.pop())) > 8)
"""


@pytest.mark.parametrize("job", ["step", "draw", "render"])
def test_threads_may_be_the_first_to_use_code(job, tmp_path):
    command = [sys.executable, "-c", PROGRAM, job]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout.split()) == (0, ["1", "True"]), done.stderr
