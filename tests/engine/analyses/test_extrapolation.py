import numpy as np

from engine.analyses.extrapolation import extrapolation_fits, measure_extrapolation
from engine.present.sentences import say
from engine.runtime.jobs import finish
from tests.studies import results_of


def diagnosed(tmp_path, x, degree):
    y = np.tanh(x) + np.random.default_rng(0).normal(0, 0.3, len(x))
    point = (("degree", degree), ("lambda", 0))
    return results_of(tmp_path / "t.csv", {"x": x, "y": y}, ["diagnosis"], point=point)


def test_the_overshoot_is_the_variance_that_fresh_fits_have_beyond_an_exponential_range(tmp_path):
    random, found, true = np.random.default_rng(1), [], []
    for _ in range(60):
        x = random.exponential(size=500)
        columns = {"x": x, "y": x + random.normal(size=500)}
        results = results_of(tmp_path / "t.csv", columns, ("data", "family", "fitting"))
        edges = extrapolation_fits(results.data, results.plan)
        learner = results.family.learner(edges.data, results.fitting, 0)
        found.append(finish(measure_extrapolation(learner, edges, (2, 0))).variance)
        seen = x[results.plan.final]
        beyond = np.vander(seen.max() + random.exponential(size=2000), 3)
        terms = np.vander(seen, 3)
        leverage = np.einsum("ij,jk,ik->i", beyond, np.linalg.inv(terms.T @ terms), beyond)
        true.append(leverage.mean() / len(seen))
    # The jackknife errs high where a few rows carry the fit.
    assert 0.7 < np.median(np.divide(found, true)) < 3


def test_a_high_degree_is_cleared_on_a_bounded_column_but_not_on_one_with_tails(tmp_path):
    random = np.random.default_rng(1)
    assert diagnosed(tmp_path, random.uniform(-2, 2, 1000), 7).diagnosis.verdict == "good_fit"
    # Each extreme has a twin, so that held-out rows seldom lie beyond the training rows.
    tailed = np.repeat(random.laplace(size=250), 4) + random.normal(0, 0.01, 1000)
    found = diagnosed(tmp_path, tailed, 7).diagnosis
    assert found.verdict == "inconclusive"
    assert "beyond the range of “x”" in say(found.confidence)
