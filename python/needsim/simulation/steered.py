"""Who is in a simulation whose people or rules were changed in place."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_Indices = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Steered:
    """The people as the core has them, after a replacement, move, override, reload or load.

    A population's table then gives only ids, weights and labels. What its columns set is among the
    overrides.

    Attributes
    ----------
    types
        Each agent's, as the core numbers them.
    households
        Each agent's, as an index.
    numbers
        Each agent's place among all that were ever made; empty if that is its index.
    household_numbers
        The same for each household.
    household_sizes
        Beside those, each one's `household_size`.
    dissolved
        How many households have ceased to be.
    founded
        The ids of the households that are not the table's, in order.
    labels
        The places, among the table's columns, of those that are labels.
    """

    types: NDArray[np.int16]
    households: _Indices
    numbers: _Indices
    household_numbers: _Indices
    household_sizes: _Indices
    dissolved: int
    founded: tuple[Hashable, ...] = ()
    labels: tuple[int, ...] = ()

    def turnover(self) -> tuple[_Indices, _Indices, _Indices, int]:
        """As the core takes it."""
        return self.numbers, self.household_numbers, self.household_sizes, self.dissolved


def sources(numbers: _Indices, known: int) -> _Indices:
    """Where each is in a list of the `known` first numbers and then the others, in their order."""
    is_new = numbers >= known
    return np.where(is_new, known + np.cumsum(is_new) - 1, numbers)
