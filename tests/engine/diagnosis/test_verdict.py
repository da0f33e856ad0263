import numpy as np
import pytest

from engine.analyses.intervals import bootstrap
from engine.analyses.losses import RowLosses
from engine.diagnosis.evidence import Evidence, Rival
from engine.diagnosis.verdict import diagnose
from engine.present.sentences import say
from engine.runtime.reasons import Reason

LEAK = Reason("open_leak", columns=("id",), remedy=Reason("answer_the_warning"))


def evidence(rows=5000, reference=1.0, guess=10.0, simpler=np.inf, extra=None, **errors):
    """Squared normal errors with exactly these means. Each set has rows of its own."""
    random = np.random.default_rng(0)
    shapes = {name: random.normal(size=rows) ** 2 for name in errors}
    starts = {name: at * rows for at, name in enumerate(errors)}

    def on(name, error):
        loss = shapes[name] * error / shapes[name].mean()
        return RowLosses(starts[name] + np.arange(rows), loss, np.full(rows, 1 / rows))

    held = "train_val" if "train_val" in errors else "val"
    return Evidence(
        scores={name: on(name, error) for name, error in errors.items()},
        bootstrap=bootstrap(np.arange(4 * rows), 0),
        guess=on(held, guess),
        references=(Rival(Reason("kernel_model"), on(held, reference)),),
        refittable=True,
        simpler_error=simpler,
        **(extra or {}),
    )


@pytest.mark.parametrize(
    ("given", "verdict"),
    [
        ({"train": 2, "val": 2.1}, "high_bias"),
        ({"train": 0.5, "val": 2}, "high_variance"),
        ({"train": 1, "train_val": 1.05, "val": 2}, "mismatch"),
        ({"train": 1, "val": 1, "test": 2}, "val_overfit"),
        ({"train": 1, "val": 1, "test": 2, "extra": {"by_time": True}}, "mismatch"),
        ({"train": 0.98, "val": 1.02}, "good_fit"),
        ({"train": 1, "val": 1.02, "guess": 1}, "no_signal"),
        # The largest finding wins.
        ({"train": 2, "train_val": 3.5, "val": 4.5}, "high_variance"),
        # A gap must be a tenth of its error, and 0.5% of the error of guessing.
        ({"train": 1.08, "val": 1.08}, "good_fit"),
        ({"train": 2, "val": 2, "guess": 1000}, "good_fit"),
        # A forest's gap is no fault, unless something lowers the held-out error by a tenth.
        ({"train": 0.1, "val": 1.05}, "good_fit"),
        ({"train": 0.1, "val": 1.05, "simpler": 0.9}, "high_variance"),
        ({"train": 0.1, "val": 1.05, "extra": {"tenfold_error": 0.9}}, "high_variance"),
        # Too few rows to show a mismatch, or to rule one out.
        ({"train": 1, "train_val": 1, "val": 1.2, "rows": 30}, "inconclusive"),
        ({"train": 1, "val": 1, "extra": {"doubts": (LEAK,)}}, "inconclusive"),
        # Tuned validation rows lower the Bayes estimate too, which is not bias.
        ({"train": 2.2, "val": 1, "test": 2}, "val_overfit"),
        ({"train": 1, "val": 1, "extra": {"bayes": 0.5}}, "high_bias"),
    ],
)
def test_the_verdict_follows_the_rules(given, verdict):
    assert diagnose(evidence(**given)).verdict == verdict


def test_gaps_that_are_not_measured_say_what_would_measure_them():
    gaps = diagnose(evidence(train=1, val=1, extra={"has_test": True})).gaps
    assert gaps["mismatch"].value is gaps["val_overfit"].value is None
    assert "deployment data" in say(gaps["mismatch"])
    assert "Reveal" in say(gaps["val_overfit"])


def test_a_negative_gap_is_shown_and_explained():
    gap = diagnose(evidence(train=1, train_val=1, val=0.6)).gaps["mismatch"]
    assert gap.value == pytest.approx(-0.4)
    assert not gap.finding
    assert "easier" in say(gap)


def test_the_words_are_in_proportion():
    mild, grave = (diagnose(evidence(train=train, val=1.2)) for train in (1, 0.3))
    assert mild.verdict == grave.verdict == "high_variance"
    assert "a little" in say(mild.headline)
    assert "memorised" in say(grave.headline)
    forecast = diagnose(evidence(train=0.3, val=1, extra={"tenfold_error": 0.7}))
    assert "short of rows" in say(forecast.headline)
    assert "forecast" in say(forecast.confidence)


@pytest.mark.parametrize(
    ("train", "said", "unsaid"),
    [(0.08, "Regularise less", "Regularise more"), (0.03, "Regularise more", "Regularise less")],
)
def test_two_findings_do_not_get_opposite_remedies(train, said, unsaid):
    found = diagnose(Evidence({"train": train, "val": 0.1}, bayes=0.01))
    assert found.gaps["avoidable_bias"].finding and found.gaps["variance"].finding
    texts = say(*(each.reason for each in found.advice))
    kinds = [each.kind for each in found.advice]
    assert said in texts and unsaid not in texts
    assert ("stop_early" in kinds) != ("train_longer" in kinds)


@pytest.mark.parametrize(("rows", "verdict"), [(60, "inconclusive"), (5000, "good_fit")])
def test_a_large_gap_that_nothing_cures_is_cleared_only_on_many_rows(rows, verdict):
    assert diagnose(evidence(rows, train=0.3, val=1.0)).verdict == verdict
