import numpy as np
import pytest
from numpy.polynomial import Polynomial

from engine.analyses.edges import edges_of, overshoot
from engine.analyses.grid import Scorer
from engine.jobs import finish
from tests.studies import results_of

PARTS = ("data", "plan", "metric", "family", "fitting", "evaluation", "diagnosis")


def diagnosed(tmp_path, x, degree):
    y = np.tanh(x) + np.random.default_rng(0).normal(0, 0.3, len(x))
    point = (("degree", degree), ("lambda", 0))
    return results_of(tmp_path / "t.csv", {"x": x, "y": y}, PARTS, point=point)


def cost_of(results):
    learner = results.family.learner(results.data, results.fitting, 0)
    scorer = Scorer(learner, results.plan, results.metric, True)
    return finish(overshoot(scorer, edges_of(results.data, results.plan), results.evaluation)).cost


def test_the_cost_is_that_of_a_plain_fit_without_the_ends(tmp_path):
    results = diagnosed(tmp_path, np.random.default_rng(1).normal(size=400), 7)
    rows = results.plan.final[results.data.x[results.plan.final, 0].argsort()]
    x, y = results.data.x[rows, 0], results.data.y[rows]
    misses = np.delete(Polynomial.fit(x[8:-8], y[8:-8], 7)(x) - y, slice(8, -8))
    excess = np.mean(misses**2) - results.evaluation.error("val")
    assert cost_of(results) == pytest.approx(2 * excess / len(rows), rel=1e-3)


def test_a_high_degree_is_cleared_on_a_bounded_column_but_not_on_one_with_tails(tmp_path):
    random = np.random.default_rng(1)
    assert diagnosed(tmp_path, random.uniform(-2, 2, 1000), 7).diagnosis.verdict == "good_fit"
    # Each extreme has a twin, so that held-out rows seldom lie beyond the training rows.
    tailed = np.repeat(random.laplace(size=250), 4) + random.normal(0, 0.01, 1000)
    found = diagnosed(tmp_path, tailed, 7).diagnosis
    assert found.verdict == "inconclusive"
    assert "least and greatest values of “x”" in found.confidence
