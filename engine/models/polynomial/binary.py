"""Even powers of columns that hold two values.

Where the two are about equally common, z is near ±1 and its even powers are nearly constant, so
sums lose what little they vary. But on two values any power is a straight line, z^k = α + βz, so
their sums follow from those of z itself.
"""

from collections.abc import Mapping
from itertools import product

import numpy as np

from engine.models.design.monomials import Monomials
from engine.runtime.arrays import Floats, Index


def even_powers(monomials: Monomials, pairs: Mapping[int, Floats]) -> tuple[Index, Floats]:
    """The monomials that are even powers of binary columns alone, and each as a combination of
    other monomials, (fits, even ones, monomials), up to a constant.

    `pairs` gives each binary column's two centred values in each fit, (2, fits).
    """
    place = monomials.places
    even = [each for each in place if all(at in pairs and n % 2 == 0 for at, n in each)]
    fits = next(iter(pairs.values())).shape[1]
    combinations = np.zeros((fits, len(even), len(place)))
    for row, powers in enumerate(even):
        lines = []
        for column, power in powers:
            low, high = pairs[column]
            slope = (high**power - low**power) / (high - low)
            lines.append([((), low**power - slope * low), (((column, 1),), slope)])
        for chosen in product(*lines):
            if factors := tuple(factor for each, _ in chosen for factor in each):
                combinations[:, row, place[factors]] = np.prod([by for _, by in chosen], axis=0)
    return np.array([place[each] for each in even], dtype=np.intp), combinations
