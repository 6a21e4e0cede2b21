import json
import shutil
import zipfile

import numpy as np
import pytest
from support.running import after, busy_effect, same_state

import motes as m

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"


def played(**changes):
    sim = m.Simulation(busy_effect(**changes), seed=7)
    sim.advance(0.71)
    sim.params["power"] = 6
    sim.pointer, sim.pressed = (1, 2, 3), True
    sim.move("floor", (0, 0.1, 0))
    sim.advance(0.033)
    sim.move("floor", (0, 0.3, 0), (5, 0, 0))
    sim.reshape("sparks", m.Sphere(0.3))
    sim.emit("rocket", 3)
    sim.click()
    return sim


@pytest.fixture
def saved(tmp_path):
    played().save(tmp_path / "shot.motes")
    return tmp_path / "shot.motes"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    facts = json.loads(members["checkpoint.json"])
    change(facts)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (members | {"checkpoint.json": json.dumps(facts)}).items():
            archive.writestr(name, data)


@pytest.mark.parametrize("loop", [False, True])
def test_a_restored_run_goes_on_bit_for_bit(loop, tmp_path):
    sim, untouched = played(loop=loop), played(loop=loop)
    sim.save(tmp_path / "été" / "shot.motes")
    restored = m.Simulation.restore(tmp_path / "été" / "shot.motes")
    assert (restored.time, restored.pointer, dict(restored.params)) == (
        sim.time,
        (1, 2, 3),
        {"power": 6},
    )
    assert restored.effect == sim.effect
    for each in (sim, restored, untouched):
        each.emit("sparks", 2)
        after(each, 1.5, emitter="rocket")
    assert same_state(restored, untouched)
    assert same_state(sim, untouched)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:2000]), "cut-off"),
        (
            lambda path: path.write_bytes(path.read_bytes().replace(b'"seed": 7', b'"seed": 8')),
            "CRC",
        ),
        (lambda path: path.write_bytes(b""), "not a motes checkpoint"),
        (lambda path: path.unlink(), "no such file"),
        (lambda path: rewrite(path, lambda facts: facts.update(format=2)), "Upgrade motes"),
        (lambda path: rewrite(path, lambda facts: facts.pop("emitters")), "damaged"),
        (lambda path: rewrite(path, lambda facts: facts.update(step=-5)), "damaged"),
    ],
)
def test_a_bad_checkpoint_is_refused_by_cause(saved, damage, message):
    damage(saved)
    with pytest.raises(m.EffectError, match=rf"shot\.motes: .*{message}"):
        m.Simulation.restore(saved)


@pytest.mark.parametrize("name", ["sail", "lookout", "film"])
def test_it_moves_with_its_mesh_and_notices_a_change(tmp_path, name):
    (old := tmp_path / "old").mkdir()
    (old / "sail.obj").write_text(TRIANGLE)
    sim = m.Simulation(m.Effect({name: m.Emitter(rate=10, shape=m.Mesh(old / "sail.obj"))}))
    sim.save(old / "shot.motes")
    new = shutil.move(old, tmp_path / "new")
    assert len(m.Simulation.restore(new / "shot.motes")) == 1
    (new / "sail.obj").write_text(TRIANGLE.replace("v 1", "v 2"))
    with pytest.raises(m.EffectError, match=r'"sail\.obj" has changed'):
        m.Simulation.restore(new / "shot.motes")


def test_an_interrupted_save_leaves_the_old_file_whole(saved, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    before = saved.read_bytes()
    monkeypatch.setattr(np.lib.format, "write_array", interrupt)
    with pytest.raises(KeyboardInterrupt):
        played().save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_script_cannot_be_saved(tmp_path):
    with pytest.raises(m.EffectError, match="Script"):
        m.Simulation(m.Effect(m.Emitter(rules=m.Script(print)))).save(tmp_path / "shot.motes")
