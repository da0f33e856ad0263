import numpy as np
import pytest

from engine.pipeline.scheduler import compute
from engine.study.schema import Recipe, Source, Study
from tests.studies import noisy_cubic, results_of


@pytest.fixture
def decompose(tmp_path, monkeypatch):
    monkeypatch.setenv("FITLENS_WORKERS", "0")
    return lambda columns, **settings: results_of(
        tmp_path / "t.csv", columns, ("decomposition", "curves"), **settings
    )


@pytest.mark.parametrize("seed", range(3))
def test_noise_is_never_lumped_into_the_bias(decompose, seed):
    columns = noisy_cubic(900, seed)
    along = decompose(columns, point=[("degree", 3), ("lambda", 1e-8)]).decomposition.along[0]
    parts = along.parts
    # What the best line and parabola leave of x³ − 2x + x²/2, for x uniform on (−2, 2).
    cubic, square = 64 * 4 / 175, 0.25 * 16 * 4 / 45
    np.testing.assert_allclose(parts.bias2[:2], [cubic + square, cubic], rtol=0.2)
    assert parts.bias2[2:6].max() < 0.05
    np.testing.assert_allclose(parts.noise, 1, rtol=0.15)
    np.testing.assert_allclose(parts.bias2 + parts.variance + parts.noise, parts.total)
    assert along.axis.values[along.selected] == 3


def test_the_variance_of_least_squares_is_terms_over_rows(decompose):
    point = [("degree", 3), ("lambda", 1e-8)]
    found = (decompose(noisy_cubic(500, seed), point=point, bayes_error=1) for seed in range(6))
    variance = np.mean([each.decomposition.along[0].parts.variance[2:6] for each in found], axis=0)
    np.testing.assert_allclose(variance, np.arange(4, 8) / 300, rtol=0.4)


def test_lambda_trades_variance_for_bias(decompose):
    point = [("degree", 8), ("lambda", 1e-3)]
    parts = decompose(noisy_cubic(100), point=point).decomposition.along[1].parts
    assert parts.bias2[0] > 10 * parts.bias2[-1]
    # An overwhelming λ leaves the mean of 60 rows, and nearly none leaves nine terms.
    assert parts.variance[0] == pytest.approx(np.var(noisy_cubic(100)["y"]) / 60, rel=0.6)
    assert parts.variance[-1] > 9 / 60


def test_the_brier_score_adds_up(decompose):
    random = np.random.default_rng(0)
    x = random.uniform(-2, 2, 1500)
    chance = 1 / (1 + np.exp(2 - 2 * x**2))
    columns = {"x": x, "y": np.where(random.random(1500) < chance, "yes", "no")}
    results = decompose(
        columns, metric="brier", max_degree=3, point=[("degree", 2), ("lambda", 1e-5)]
    )
    parts = results.decomposition.along[0].parts
    assert results.decomposition.measure == "Brier score"
    measured = results.curves.curve(0, results.point).errors["val"].mean
    np.testing.assert_allclose(parts.bias2 + parts.variance + parts.noise, measured, rtol=0.02)
    assert parts.noise[0] == pytest.approx(np.mean(chance * (1 - chance)), rel=0.1)
    assert parts.bias2[0] == pytest.approx(chance.var(), rel=0.15)
    assert parts.bias2[1] < 0.005


def test_generated_data_shows_the_truth_beside_the_estimate():
    study = Study(Source(recipe=Recipe("cubic", rows=900)), point=(("degree", 3), ("lambda", 1e-8)))
    found = compute(study, parts=["decomposition"]).decomposition
    estimate, truth = found.along[0].parts, found.along[0].truth
    assert truth.bias2[2] < 0.005 * truth.noise[2]
    assert truth.variance[2] == pytest.approx(truth.noise[2] * 4 / 540, rel=0.3)
    np.testing.assert_allclose(estimate.total[:4], truth.total[:4], rtol=0.15)
    (fan,) = found.fans.values()
    np.testing.assert_allclose(fan.curves.mean(axis=0), fan.truth, atol=0.1 * truth.noise[0] ** 0.5)
    board = found.dartboard
    assert np.square(board.darts - board.centre).sum(axis=1).mean() == pytest.approx(
        truth.variance[2]
    )


def test_a_model_without_axes_has_a_fan_and_a_dartboard(decompose):
    found = decompose(noisy_cubic(60), model="blend", bayes_error=1).decomposition
    assert found.along == () and list(found.fans) == ["x"]
    board = found.dartboard.with_parts(bias2=4, variance=9, noise=16)
    assert np.hypot(*board.centre) == pytest.approx(2) and board.noise == 4
    assert np.square(board.darts - board.centre).sum(axis=1).mean() == pytest.approx(9)
