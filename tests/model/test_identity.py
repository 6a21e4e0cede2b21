"""Descriptions compare by value, and using one never changes it."""

import pickle

import numpy as np
import pytest

import motes as m
from motes.formula.scope import constant_scope
from motes.model import gallery
from motes.model.description import Description, bind, walk
from motes.model.source import Source


def contents(effect):
    return [dict(vars(part)) for _, part in walk(effect) if isinstance(part, Description)]


@pytest.mark.parametrize("name", gallery.names())
def test_hashing_comparing_and_binding_store_nothing(name):
    effect = m.load(name)
    before = [list(part) for part in contents(effect)]
    twin = pickle.loads(pickle.dumps(effect))
    assert twin == effect == bind(effect) and hash(twin) == hash(effect) == hash(bind(effect))
    assert [list(part) for part in contents(effect)] == before


def test_large_arrays_that_differ_in_one_number_are_not_equal():
    grid = np.zeros((20, 20, 20, 3))
    changed = grid.copy()
    changed[3, 4, 5, 1] = 1
    assert len({m.Field(grid), m.Field(grid.copy()), m.Field(changed)}) == 2


def test_a_preset_is_equal_in_two_and_three_dimensions():
    fire = m.preset("fire", rate=5)
    assert m.Effect(fire, canvas=(9, 9)).emitters["particles"] == fire != m.preset("fire")


def test_noting_a_source_leaves_the_original_alone():
    effect = m.Effect(m.Emitter())
    assert effect.loaded_from(Source("a.toml")).file.name == "a.toml"
    assert effect.file is None


def test_only_a_bound_field_can_be_lowered():
    p, drag = constant_scope(3), m.Drag(2)
    assert p(bind(drag).strength).value == 2
    with pytest.raises(TypeError, match="bound description"):
        p(drag.strength)
