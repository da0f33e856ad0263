import numpy as np
import pytest

from engine.analyses.references.gaussian import gaussian_process_predictions
from engine.analyses.references.terms import choose_terms
from engine.present.sentences import advice
from engine.runtime.jobs import finish

PLANTED = {
    "the square of “b”": lambda x: x[:, 1] ** 2,
    "the product of “a” and “c”": lambda x: x[:, 0] * x[:, 2],
    "a step in “d”": lambda x: 2.0 * (x[:, 3] > 0.37),
    "a wave in “a”": lambda x: np.sin(5.3 * x[:, 0] + 1),
    "a kink in “c”": lambda x: 2 * np.maximum(x[:, 2] - 0.4, 0),
}


def columns(rows, seed=0):
    random = np.random.default_rng(seed)
    return random.uniform(-1.7, 1.7, (rows, 6)), random.normal(0, 0.2, rows)


@pytest.mark.parametrize("idea", PLANTED)
def test_a_planted_term_is_found_and_named(idea):
    x, noise = columns(500)
    terms = finish(choose_terms(x, PLANTED[idea](x) + noise, range(6)))
    columns_used = tuple("abcdef"[at] for at in terms[0].columns)
    assert advice.terms([(terms[0].shape.name, columns_used)]) == idea
    assert len(terms) <= 2


def test_noise_earns_hardly_any_terms():
    counts = [len(finish(choose_terms(*columns(200, seed), range(6)))) for seed in range(10)]
    assert np.mean(counts) < 1


@pytest.mark.parametrize("target", [lambda x: 0 * x[:, 0], lambda x: x[:, 0] ** 2 + x[:, 1]])
def test_exact_targets_and_repeated_columns_are_harmless(target):
    x, _ = columns(50)
    x[:, 2], x[:, 3], x[:, 4] = x[:, 1], 0, x[:, 4] > 0
    assert len(finish(choose_terms(x, target(x), range(6)))) <= 3


def test_the_kernel_model_ignores_idle_columns():
    (x, noise), (query, _) = columns(400), columns(500, 1)
    known, wanted = (np.sin(each[:, 0] * each[:, 1]) for each in (x, query))
    predicted = finish(gaussian_process_predictions(x, known + noise, 0, query))
    assert np.mean((predicted - wanted) ** 2) < 0.2 * noise.var()
