"""A small run of the calibration benchmark. Its counts are too few for the benchmark's goals, so
each bound leaves room for a few misses."""

from tests.benchmarks.calibration import jobs
from tests.benchmarks.calibration.scoring import figures, true_verdicts

TABLES = (
    ("polynomial", "polynomial", 7),
    ("classifier", "polynomial", 1),
    ("other families", "neighbours", 1),
    ("over-tuning", "polynomial", 3),
)


def test_planted_faults_are_named_and_healthy_models_cleared(monkeypatch):
    monkeypatch.setenv("FITLENS_WORKERS", "0")
    found = [record for job in jobs(20_000, TABLES).values() for record in job()]
    shares = {each.name: each.share for each in figures(found)["all"]}
    kinds = {"good_fit", "high_bias", "high_variance", "mismatch", "val_overfit"}
    assert set().union(*map(true_verdicts, found)) >= kinds
    assert shares["Planted fault named"] >= 0.9
    assert shares["Healthy model cleared"] >= 0.8
    assert shares["Good fit for a faulty model"] == 0
    assert shares["Bayes error's miss, median"] <= 0.12
    assert shares["Forecast's miss at 2x rows, median"] <= 0.15
    assert shares["First advice lowers the error"] >= 0.8
