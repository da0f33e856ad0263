import numpy as np
import pytest

from engine.models import family_named
from engine.models.polynomial import FAMILY
from engine.runtime.errors import InputError
from engine.study.schema import Fitting
from tests.engine.models.polynomial.plain import dataset


def table(columns):
    return dataset(np.zeros((5, columns)), np.zeros(5))


def axes(data, **fitting):
    return FAMILY.axes(data, len(data.y), Fitting(**fitting))


@pytest.mark.parametrize(
    ("columns", "top"), [(1, 10), (8, 4), (11, 3), (40, 2), (62, 1), (2000, 1)]
)
def test_the_default_grid_stops_at_degree_ten_or_500_terms(columns, top):
    degree, penalty = axes(table(columns))
    assert degree.values == tuple(range(1, top + 1)) and degree.start in degree.values
    assert {0.01, 0.1, 1, penalty.start} <= set(penalty.values)
    assert list(penalty.values) == sorted(penalty.values, reverse=True)


def test_a_category_with_very_many_levels_still_gets_a_grid():
    data = dataset(np.column_stack([np.arange(9000), np.ones(9000)]), np.zeros(9000), [0])
    assert family_named("polynomial").axes(data, 9000, Fitting())[0].values[:2] == (1, 2)


def test_the_settings_shape_the_grid():
    degree, penalty = axes(table(8), max_degree=12, interactions=False, lambdas=(0, 1, 0.5, 1))
    assert (degree.values[-1], penalty.values) == (12, (1, 0.5, 0))


def test_too_many_terms_are_refused_with_the_count_and_a_remedy():
    FAMILY.check(table(8), Fitting(), (5, 0))
    with pytest.raises(InputError, match=r"3,002 terms.*degree 5 at most, turn interactions off"):
        FAMILY.check(table(8), Fitting(), (6, 0))
    with pytest.raises(InputError, match="43,757 terms"):
        axes(table(8), max_degree=10)
