"""Randomness without state: a draw is a hash of a particle's key and the name of a stream."""

import zlib
from typing import TypeVar

import numpy as np

from motes.formula.graph import Node
from motes.formula.operations import UINT

GOLDEN = 0x9E3779B9
"""2**32 over the golden ratio: its multiples spread evenly."""
_MASK = 0xFFFFFFFF
_Bits = TypeVar("_Bits", Node, np.ndarray, int)


def hash32(x: _Bits) -> _Bits:
    """A one-to-one mix of 32 bits, for a node, a uint32 array or an int.

    The multipliers are those of the public-domain hash known as lowbias32.
    """
    for shift, multiplier in ((16, 0x7FEB352D), (15, 0x846CA68B)):
        x = (x ^ (x >> shift)) * multiplier
        if not isinstance(x, Node | np.ndarray):
            x &= _MASK  # Python's ints do not wrap.
    return x ^ (x >> 16)


def name_bits(name: str) -> int:
    return int(hash32(zlib.crc32(name.encode("utf-8", "surrogatepass"))))


def salt(name: str) -> Node:
    """A name's bits as a literal, so that emitters that differ only in name share their code."""
    return Node("literal", UINT, (), name_bits(name))


def fraction(bits: Node) -> Node:
    """A hash as a number from 0 up to but not including 1."""
    return ((bits >> 8).as_float() * 2.0**-24).within(0, 1)
