import numpy as np
import pytest

from engine.analyses.forecast import Forecast
from engine.analyses.intervals import Estimate, bootstrap
from engine.analyses.learning import Learning
from engine.analyses.losses import RowLosses
from engine.analyses.series import Series
from engine.diagnosis.evidence import Doubt, Evidence, Trial, Yardstick
from engine.diagnosis.verdict import diagnose
from engine.present.sentences import say
from engine.runtime.reasons import Reason

LEAK = Doubt(Reason("open_leak", columns=("id",)), Reason("answer_the_warning"))


def evidence(rows=5000, blend=1.0, noise=None, tenfold=None, guess=10.0, extra=None, **errors):
    """Squared normal errors with exactly these means. Each set has rows of its own. `blend` is the
    blend's error on every held-out set, or its errors by set."""
    random = np.random.default_rng(0)
    misses = {name: random.normal(size=rows) for name in errors}
    starts = {name: at * rows for at, name in enumerate(errors)}

    def on(name, error, unlike=0.0):
        shape = (misses[name] + unlike * random.normal(size=rows)) ** 2
        loss = shape * error / shape.mean()
        return RowLosses(starts[name] + np.arange(rows), loss, np.full(rows, 1 / rows))

    held = "train_val" if "train_val" in errors else "val"
    blend = blend if isinstance(blend, dict) else dict.fromkeys((held, "val"), blend)
    best = {name: on(name, error, unlike=0.7) for name, error in blend.items()}
    noise = noise or min(blend[held], errors[held])
    return Evidence(
        scores={name: on(name, error) for name, error in errors.items()},
        bootstrap=bootstrap(np.arange(4 * rows), 0),
        guess=on(held, guess),
        refittable=True,
        yardstick=Yardstick(best, best[held], Estimate(noise, 0.9 * noise, 1.1 * noise)),
        learning=learning(errors["train"], errors[held], tenfold or errors[held], held),
        trials=(Trial("family", Reason("use_blend"), {"model": "blend"}, best),),
        **(extra or {}),
    )


def learning(train, now, tenfold, held):
    errors = {name: Series(*np.full((3, 1), at)) for name, at in (("train", train), (held, now))}
    ahead = ((2, (now + tenfold) / 2), (10, tenfold))
    forecasts = tuple(Forecast(k, 100 * k, at, 0.9 * at, min(1.1 * at, now)) for k, at in ahead)
    return Learning(np.array([100]), errors, "", held, forecasts=forecasts, finished=True)


@pytest.mark.parametrize(
    ("given", "verdict"),
    [
        ({"train": 2, "val": 2.1}, "high_bias"),
        ({"train": 0.5, "val": 2, "tenfold": 1.1}, "high_variance"),
        (
            {"train": 1, "train_val": 1.05, "val": 2, "blend": {"train_val": 1, "val": 2}},
            "mismatch",
        ),
        ({"train": 1, "val": 1, "test": 2}, "val_overfit"),
        ({"train": 1, "val": 1, "test": 2, "extra": {"by_time": True}}, "mismatch"),
        ({"train": 0.98, "val": 1.02}, "good_fit"),
        ({"train": 1, "val": 1.02, "guess": 1}, "no_signal"),
        # A wide gap in the ladder is bias if more rows would not close it.
        ({"train": 0.5, "val": 2, "tenfold": 1.8}, "high_bias"),
        # But not if a simpler setting would, as with an unpruned tree.
        ({"train": 0, "val": 2, "tenfold": 1.9, "extra": {"steadier_error": 1.1}}, "high_variance"),
        ({"train": 2, "val": 2, "tenfold": 1, "extra": {"sharper_error": 1.1}}, "high_bias"),
        # A gap must be larger than what a change would gain.
        ({"train": 2, "train_val": 3.5, "val": 4.5, "tenfold": 1.5}, "high_variance"),
        # A change that only suffers less from the mismatch does not make it bias.
        ({"train": 1, "train_val": 1.2, "val": 9}, "mismatch"),
        # But a model that goes wild on its own kind of rows is at fault itself.
        ({"train": 0.5, "train_val": 9, "val": 900, "tenfold": 1.1}, "high_variance"),
        # A model that is blunt for the deployment rows' sake has no gap of its own.
        ({"train": 5, "train_val": 5, "val": 5, "blend": {"train_val": 1, "val": 9}}, "mismatch"),
        # A change must gain a tenth, however small the error is beside that of guessing.
        ({"train": 1.08, "val": 1.08}, "good_fit"),
        ({"train": 2, "val": 2, "guess": 1000}, "high_bias"),
        ({"train": 2, "val": 2, "guess": 1e20}, "good_fit"),
        # A forest's gap is no fault. More rows must take away a quarter to be worth the name.
        ({"train": 0.1, "val": 1.05, "noise": 0.5, "tenfold": 0.85}, "good_fit"),
        ({"train": 0.1, "val": 1.05, "noise": 0.5, "tenfold": 0.7}, "short_of_rows"),
        # No forecast goes below the noise.
        ({"train": 0.1, "val": 1.05, "tenfold": 0.3}, "good_fit"),
        # Too few rows to show a mismatch or a gain, or to rule one out.
        ({"train": 1, "train_val": 1, "val": 1.2, "blend": 1.2, "rows": 30}, "inconclusive"),
        ({"train": 1.2, "val": 1.2, "rows": 30}, "inconclusive"),
        ({"train": 1, "val": 1, "extra": {"doubts": (LEAK,)}}, "inconclusive"),
        # Test rows that happen to lie below the noise do not turn bias into variance.
        ({"train": 1.3, "val": 1.35, "test": 0.9}, "high_bias"),
        # Tuned validation rows lower the Bayes estimate too, which is not bias.
        ({"train": 2.2, "val": 1, "test": 2}, "val_overfit"),
        ({"train": 1, "val": 1, "extra": {"bayes": 0.5}}, "high_bias"),
    ],
)
def test_the_verdict_follows_the_rules(given, verdict):
    assert diagnose(evidence(**given)).verdict == verdict


def test_the_budget_has_the_parts_that_were_planted():
    found = diagnose(evidence(train=1, train_val=5, val=8, test=12, noise=0.5, tenfold=3))
    assert list(found.budget.parts.values()) == pytest.approx([0.5, 2.5, 2, 3, 4])
    assert found.gaps["variance"].fitted_noise == pytest.approx(3 - 1)


def test_the_budget_is_never_negative_and_adds_up_to_the_last_error():
    random = np.random.default_rng(0)
    for _ in range(200):
        train, train_val, val, test, bayes = random.uniform(0.1, 2, 5).tolist()
        scores = {"train": train, "val": val}
        scores |= {"train_val": train_val} if random.random() < 0.5 else {}
        scores |= {"test": test} if random.random() < 0.5 else {}
        budget = diagnose(Evidence(scores, bayes=bayes if random.random() < 0.7 else None)).budget
        parts = [each for each in budget.parts.values() if each is not None]
        assert min(parts) >= 0
        assert sum(parts) + budget.unsplit == pytest.approx(scores.get("test", val))
        assert budget.unsplit == 0 or budget.noise is None
        assert (budget.mismatch is None) == ("train_val" not in scores)


def test_typed_errors_have_the_ladders_gaps_as_their_budget():
    scores = {"train": 0.03, "train_val": 0.07, "val": 0.12, "test": 0.18}
    budget = diagnose(Evidence(scores, bayes=0.01)).budget
    assert list(budget.parts.values()) == pytest.approx([0.01, 0.02, 0.04, 0.05, 0.06])


def test_the_ladder_has_no_finding_that_the_verdict_denies():
    gaps = diagnose(evidence(train=0.5, val=2, tenfold=1.8)).gaps
    assert gaps["variance"].low > 0
    assert not gaps["variance"].finding
    assert diagnose(evidence(train=0.5, val=2, tenfold=1.1)).gaps["variance"].finding


def test_a_good_fit_that_barely_beats_guessing_says_so():
    weak, strong = (diagnose(evidence(train=1, val=1, guess=guess)) for guess in (1.05, 2))
    assert weak.verdict == strong.verdict == "good_fit"
    assert "only 5% better than guessing" in say(weak.evidence)
    assert "guessing" not in say(strong.evidence)


def test_a_good_fit_claims_no_more_than_its_interval():
    given = evidence(rows=150, train=1, val=1.05)
    found, (gain,) = diagnose(given), given.gains.values()
    assert found.verdict == "good_fit"
    assert gain.high > 0.15
    assert found.confidence.error.value == pytest.approx(1.05 * (1 - gain.high))


@pytest.mark.parametrize(
    ("metric", "error", "mean", "words"),
    [
        ("mse", 4.005e8, None, "Typically off by 20,010"),
        ("mse", 4e12, 1.25e8, "Typically off by 2,000,000 (1.6% of the mean)"),
        ("mae", 3.5, None, "Typically off by 3.5"),
        ("error", 0.0316, None, "Wrong on 3.2% of rows"),
    ],
)
def test_the_error_is_given_in_the_targets_units_or_in_per_cent(metric, error, mean, words):
    found = diagnose(Evidence({"train": error, "val": error}, metric=metric, target_mean=mean))
    assert say(found.standing) == words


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
    mild, grave = (diagnose(evidence(train=0.3, val=val, tenfold=1)) for val in (1.2, 2))
    assert mild.verdict == grave.verdict == "high_variance"
    assert "a little" in say(mild.headline)
    assert "memorised" in say(grave.headline)
    forecast = diagnose(evidence(train=0.3, val=1, noise=0.6, tenfold=0.7))
    assert "short of rows" in say(forecast.headline)
    assert "forecast" in say(forecast.confidence)


@pytest.mark.parametrize(
    ("train", "said", "unsaid"),
    [(0.08, "Regularise less", "Regularise more"), (0.03, "Regularise more", "Regularise less")],
)
def test_two_large_gaps_do_not_get_opposite_remedies(train, said, unsaid):
    found = diagnose(Evidence({"train": train, "val": 0.1}, bayes=0.01))
    assert min(found.budget.bias, found.budget.variance) > 0.01
    texts = say(*(each.reason for each in found.advice))
    kinds = [each.kind for each in found.advice]
    assert said in texts and unsaid not in texts
    assert ("stop_early" in kinds) != ("train_longer" in kinds)
