"""A plan that is compiled to WebAssembly gives the same bits as it does natively."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import motes as m
from motes.backend.functions.entries import code_of
from motes.backend.functions.requests import REQUESTS, STACK_BYTES
from motes.backend.wasm import IMAGE_START, MemoryImage, compile_wasm
from motes.engine.simulation import playhead_of
from motes.runtime import operations

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")

IMPORTS = {"__linear_memory", "__stack_pointer", "__indirect_function_table"}


class InNode:
    """What is left in memory when Node has run some operations on a copy of a world."""

    def __init__(self, world, steps, fraction, folder):
        operate = code_of(operations.operate)
        self.image = image = MemoryImage([world, operate])
        job = {
            "start": IMAGE_START,
            "entries": len(image.codes),
            "operate": 1 + image.codes.index(operate),
            "world": image.address_of(world),
            "stackBytes": STACK_BYTES,
            "requests": {kind: cls.__name__ for kind, cls in REQUESTS.items()},
            "operations": [[operations.STEP, 0, 0, 0]] * steps
            + [[operations.PREVIEW, 0, fraction, 0]],
        }
        (folder / "module.wasm").write_bytes(compile_wasm(image.codes))
        (folder / "image.bin").write_bytes(image.data)
        (folder / "job.json").write_text(json.dumps(job))
        command = ["node", Path(__file__).with_name("run_in_node.mjs"), folder]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        self.imports = set(json.loads(done.stdout))
        self.memory = (folder / "memory.bin").read_bytes()

    def field(self, struct, name):
        address = self.image.address_of(struct) + 8 * struct.fields[name].slot
        return int(np.frombuffer(self.memory, np.int64, 1, address)[0])

    def rows(self, pool):
        table = pool.kept if self.field(pool, "is_borrowing") else pool.own
        capacity, start = self.field(table, "capacity"), self.field(table.buffer, "memory")
        bits = np.frombuffer(self.memory, np.uint32, table.columns * capacity, start)
        return bits.reshape(table.columns, capacity)[:, : self.field(pool, "count")]


@pytest.mark.parametrize(("name", "steps"), [("fireworks", 240), ("hose", 120)])
def test_node_steps_a_plan_to_the_same_bits(name, steps, tmp_path):
    runtime = playhead_of(m.Simulation(m.load(name))).instance.runtime
    there = InNode(runtime.world, steps, 0.375, tmp_path)
    for _ in range(steps):
        runtime.step()
    runtime.preview(0.375)
    assert there.imports <= IMPORTS
    assert runtime.live_count() > 1000
    for pool in (pool for pools in runtime.linker.pools for pool in pools):
        np.testing.assert_array_equal(there.rows(pool), pool.rows.bits[:, : pool.count])


def test_node_steps_forces_between_particles_to_the_same_bits(tmp_path):
    crowd = {"burst": 150, "shape": m.Sphere(0.15), "region": "volume", "collide": "slide"}
    names = "liquid", "repel", "flock", "mutual"
    emitters = {name: m.Emitter(forces=["gravity", name], **crowd) for name in names}
    effect = m.Effect(emitters, {"bowl": m.Object(m.Sphere(0.3), position=["0.1 * t", 0, 0])})
    runtime = playhead_of(m.Simulation(effect)).instance.runtime
    there = InNode(runtime.world, 20, 0.0, tmp_path)
    for _ in range(20):
        runtime.step()
    assert there.imports <= IMPORTS
    for pool in runtime.kept_pools():
        assert pool.count == 150
        np.testing.assert_array_equal(there.rows(pool), pool.rows.bits[:, : pool.count])
