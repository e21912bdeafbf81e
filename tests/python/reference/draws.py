"""A seed's draws, from NumPy's Philox."""

import functools
import math
from typing import NamedTuple

import numpy as np


class Drawer(NamedTuple):
    """Who draws. The n-th agent ever made has the `number` n, and so has the n-th household."""

    seed: int
    world: int
    number: int

    def unit(self, path, step=0, position=0):
        return _unit(_words(self, path, step, position)[0])

    def units(self, path, step, position):
        return [_unit(word) for word in _words(self, path, step, position)]

    def normal(self, path, step=0, position=0):
        u, v, *_ = self.units(path, step, position)
        return math.sqrt(-2 * math.log(1 - u)) * math.cos(2 * math.pi * v)

    def gumbel(self, path, step):
        return -math.log(-math.log(((_words(self, path, step, 0)[0] >> 12) + 0.5) / 2**52))


def _unit(word):
    return (word >> 11) / 2**53


@functools.cache
def _fnv1a(path):
    number = 0xCBF29CE484222325
    for byte in path.encode():
        number = (number ^ byte) * 0x100000001B3 % 2**64
    return number


@functools.lru_cache(maxsize=4096)
def _words(drawer, path, step, position):
    counter = drawer.world | drawer.number << 64 | step << 128 | position << 192
    # NumPy adds 1 to its counter before each block.
    philox = np.random.Philox(key=drawer.seed | _fnv1a(path) << 64, counter=(counter - 1) % 2**256)
    return philox.random_raw(4).tolist()
