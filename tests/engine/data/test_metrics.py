import numpy as np
import pytest
from sklearn import metrics

from engine.analyses.evaluation import HeldOut, familiar_scores
from engine.analyses.losses import score_baseline
from engine.data.dataset import Dataset, Feature
from engine.data.metrics import METRICS
from engine.runtime.jobs import finish
from engine.splits.plan import Fit, Plan


def classified(classes):
    random = np.random.default_rng(classes)
    probabilities = random.dirichlet(np.arange(1, classes + 1), 300)
    y = np.array([random.choice(classes, p=row) for row in probabilities], dtype=float)
    return y, probabilities


@pytest.mark.parametrize("classes", [2, 4])
def test_classification_errors_match_scikit_learn(classes):
    y, probabilities = classified(classes)
    shares = np.bincount(y.astype(int)) / len(y)
    expected = {
        "error": 1 - metrics.accuracy_score(y, probabilities.argmax(1)),
        "balanced_error": 1
        - metrics.balanced_accuracy_score(y, (probabilities / shares).argmax(1)),
        "log_loss": metrics.log_loss(y, probabilities),
        "brier": metrics.brier_score_loss(y, probabilities),
    }
    found = {name: METRICS[name].error(y, probabilities, shares) for name in expected}
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("classes", [2, 4])
def test_auc_matches_scikit_learn(classes):
    y, probabilities = classified(classes)
    held = HeldOut(np.arange(len(y)), y, probabilities, probabilities.argmax(1))
    scores = probabilities[:, 1] if classes == 2 else probabilities
    expected = metrics.roc_auc_score(y, scores, multi_class="ovr")
    assert familiar_scores([held])["AUC"] == pytest.approx(expected)


def test_regression_scores_match_scikit_learn():
    y, predicted = np.random.default_rng(0).normal(size=(2, 50))
    assert METRICS["mae"].error(y, predicted) == pytest.approx(
        metrics.mean_absolute_error(y, predicted)
    )
    assert familiar_scores([HeldOut(np.arange(50), y, predicted)]) == pytest.approx(
        {
            "RMSE": metrics.root_mean_squared_error(y, predicted),
            "R²": metrics.r2_score(y, predicted),
        }
    )


def test_the_rmse_of_several_repeats_is_that_of_all_their_rows():
    y, close, far = np.random.default_rng(0).normal(size=(3, 50)) * [[1], [1], [5]]
    repeats = [HeldOut(np.arange(50), y, predicted) for predicted in (close, far)]
    expected = metrics.root_mean_squared_error(np.tile(y, 2), np.concatenate([close, far]))
    assert familiar_scores(repeats)["RMSE"] == pytest.approx(expected)


def test_guessing_under_balanced_error_ignores_a_stray_class():
    y = np.array([0.0, *[1, 2, 2] * 20])
    data = Dataset(y[:, None], y, (Feature("x"),), "y", ("a stray", "b", "c"))
    fit = Fit({"train": (np.arange(31),), "val": (np.arange(31, 61),)})
    rows = np.arange(61)
    plan = Plan({}, rows, "holdout", (50, 50, 0), [fit], [fit], units=rows)
    losses = finish(score_baseline(data, plan, METRICS["balanced_error"]))
    assert losses["val"].error == pytest.approx(0.5)
