import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn import metrics

from engine.diagnosis.outside.recognition import recognise
from engine.pipeline.scheduler import compute
from engine.present.sentences import say
from engine.runtime.errors import InputError
from engine.study.schema import Logged, Predicted
from engine.tables.build import table_of
from tests.studies import study_of

SETS = np.repeat(["train", "val", "test"], [500, 200, 200])
ROWS = len(SETS)
RANDOM = np.random.default_rng(0)
Y = RANDOM.normal(10, 3, ROWS).round(4)
GUESSED = (Y + RANDOM.normal(size=ROWS) * np.where(SETS == "train", 0.5, 1.5)).round(4)
LOGIT = RANDOM.normal(0, 2, ROWS)
CHANCE = expit(LOGIT)
ILL, CALLED = (RANDOM.random(ROWS) < CHANCE) * 1, (CHANCE > 0.5) * 1
WORDS = np.array(["no", "yes"])
LOGITS = RANDOM.normal(0, 2, (ROWS, 3))
CHANCES = softmax(LOGITS, axis=1)
KIND = (CHANCES.cumsum(axis=1) < RANDOM.random((ROWS, 1))).sum(axis=1)
ANIMALS = np.array(["cat", "dog", "bird"])


@pytest.fixture
def outside(tmp_path):
    def diagnosed(columns, revealed=True, sets=SETS, outside=Predicted(), **settings):  # noqa: B008
        study = study_of(
            tmp_path / "p.csv", {"split": sets, **columns}, outside=outside, **settings
        )
        return compute(study, revealed).outside

    return diagnosed


def assert_scored_as(found, measure, actual, predicted):
    for name in ("train", "val", "test"):
        rows = name == SETS
        assert found.ladder.errors[name] == pytest.approx(measure(actual[rows], predicted[rows]))


def spelled(form, values):
    return [form.format(each) for each in values.tolist()]


def spread(prefix, values, names=range(3)):
    return {f"{prefix}{name}": each for name, each in zip(names, values.T, strict=True)}


@pytest.mark.parametrize(
    "columns",
    [
        {"": np.arange(ROWS), "y_true": Y, "y_pred": GUESSED},
        {"obs": Y, ".pred": GUESSED},
        {"price": Y, "price_pred": GUESSED},
        {"真实值": Y, "预测值": GUESSED},
        {"actual": Y, "predicted": spelled("[{}]", GUESSED)},
        {
            "target": spelled("tensor({})", Y),
            "prediction": spelled("tensor([{}], grad_fn=<AddBackward0>)", GUESSED),
        },
    ],
)
def test_regression_errors_match_scikit_learn(outside, columns):
    assert_scored_as(outside(columns), metrics.mean_squared_error, Y, GUESSED)
    assert_scored_as(outside(columns, metric="mae"), metrics.mean_absolute_error, Y, GUESSED)


@pytest.mark.parametrize(
    "columns",
    [
        {"label": ILL, "prob": CHANCE},
        {"label": ILL, "logit": LOGIT},
        {"label": ILL, "pred": LOGIT},
        {"label": 2 * ILL - 1, "prediction": CHANCE},
        {"y_true": ILL > 0, "y_pred": CALLED, "y_proba": CHANCE},
        {"truth": WORDS[ILL], "prob": 1 - CHANCE},
        {"truth": WORDS[ILL], ".pred_class": WORDS[CALLED], ".pred_no": 1 - CHANCE},
        {
            "target": WORDS[ILL],
            "prediction_label": WORDS[CALLED],
            "prediction_score": np.maximum(CHANCE, 1 - CHANCE),
        },
    ],
)
def test_two_class_errors_match_scikit_learn(outside, columns):
    assert_scored_as(outside(columns), metrics.zero_one_loss, ILL, CALLED)
    assert_scored_as(outside(columns, metric="log_loss"), metrics.log_loss, ILL, CHANCE)
    assert_scored_as(outside(columns, metric="brier"), metrics.brier_score_loss, ILL, CHANCE)


@pytest.mark.parametrize(
    "columns",
    [
        {"label": KIND, **spread("p", CHANCES)},
        {"label": KIND + 1, **spread("prob_", CHANCES)},
        {"label": KIND, **spread("logit_", LOGITS)},
        {"label": ANIMALS[KIND], **spread("", CHANCES, ANIMALS)},
        {"label": ANIMALS[KIND], **spread("prob_", CHANCES)},
        {"label": spelled("{}", np.eye(3)[KIND]), "pred": spelled("{}", CHANCES)},
    ],
)
def test_many_class_errors_match_scikit_learn(outside, columns):
    assert_scored_as(outside(columns), metrics.zero_one_loss, KIND, CHANCES.argmax(axis=1))
    assert_scored_as(outside(columns, metric="log_loss"), metrics.log_loss, KIND, CHANCES)


def test_whole_numbers_are_classes_only_if_the_misses_land_anywhere(outside):
    codes, others = RANDOM.integers(0, 60, (2, ROWS))
    hit = RANDOM.random(ROWS) < 0.7
    as_class = outside({"actual": codes, "predicted": np.where(hit, codes, others)})
    as_number = outside({"actual": codes, "predicted": np.where(hit, codes, codes + 1)})
    assert (as_class.metric.task, as_number.metric.task) == ("classification", "regression")


def test_a_stray_label_does_not_make_guessing_look_worse(outside):
    sets = np.repeat(["train", "validation"], ROWS // 2)
    actual = np.where(np.arange(ROWS) % 10, "no", "yes").astype(object)
    actual[1] = "aye"  # It sorts first, and only a training row has it.
    shares = {"prob_aye": 0.001, "prob_no": 0.899, "prob_yes": 0.1}
    found = outside({"set": sets, "actual": actual} | {k: [v] * ROWS for k, v in shares.items()})
    assert found.metric.name == "balanced_error"
    assert found.ladder.guess == pytest.approx(0.5)


def test_always_answering_no_is_not_praised(outside):
    rare = (np.arange(ROWS) % 25 == 0) * 1
    found = outside({"actual": rare, "predicted": 0 * rare})
    assert (found.metric.name, found.diagnosis.verdict) == ("balanced_error", "no_signal")
    assert found.ladder.errors["val"] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("spreads", "verdict"),
    [
        ((1, 1, 1, 1), "good_fit"),
        ((2, 2, 2, 2), "high_bias"),
        ((0.5, 2, 2, 2), "high_variance"),
        ((1, 1, 2, 2), "mismatch"),
        ((1, 1, 1, 2), "val_overfit"),
        ((9, 9, 9, 9), "high_bias"),
    ],
)
def test_a_planted_fault_is_named(outside, spreads, verdict):
    random = np.random.default_rng(1)
    sets = np.repeat(["train", "train_val", "validation", "test"], 1500)
    y = random.normal(0, 5, len(sets))
    columns = {"actual": y, "predicted": y + random.normal(0, np.repeat(spreads, 1500))}
    assert outside(columns, sets=sets, bayes_error=1).diagnosis.verdict == verdict


def test_the_interval_covers_the_true_gap_and_respects_groups(outside):
    """Each row is there five times, which only the group column reveals."""
    covered = {None: 0, "who": 0}
    for seed in range(40):
        random = np.random.default_rng(seed)
        y, miss = np.repeat(random.normal(size=(2, ROWS // 5)), 5, axis=1)
        columns = {"who": np.arange(ROWS) // 5, "actual": y}
        columns["predicted"] = y + miss * np.where(SETS == "train", 1, 2)
        for group in covered:
            gap = outside(columns, group=group).ladder.gaps["variance"]
            covered[group] += gap.low < 3 < gap.high
    assert covered["who"] >= 35 > covered[None]


def test_test_rows_are_sealed_until_revealed(outside):
    before = outside({"actual": Y, "predicted": GUESSED}, False)
    wrecked = outside({"actual": Y, "predicted": np.where(SETS == "test", 1e90, GUESSED)}, False)
    assert before.ladder.errors == wrecked.ladder.errors
    assert (before.ladder.errors["test"], before.test_rows) == (None, 200)
    assert "Reveal" in say(before.ladder.gaps["val_overfit"])


def test_test_rows_that_are_the_only_held_out_rows_take_a_counted_reveal(outside):
    columns, sets = {"actual": Y, "predicted": GUESSED}, np.where(SETS == "train", SETS, "test")
    with pytest.raises(InputError, match="sealed"):
        outside(columns, False, sets)
    found = outside(columns, True, sets)
    assert found.ladder.errors["val"] == pytest.approx(np.square(Y - GUESSED)[500:].mean())
    assert found.test_rows == 400
    assert outside(columns, False, sets, Predicted(test_as_validation=True)).test_rows == 0


def test_rows_without_a_prediction_are_left_out_and_counted(outside):
    found = outside({"actual": Y, "predicted": np.where(np.arange(ROWS) < 7, np.nan, GUESSED)})
    assert found.ladder.errors["train"] == pytest.approx(np.square(Y - GUESSED)[7:500].mean())
    assert "7 rows" in say(found.notes[0])


@pytest.mark.parametrize(
    ("columns", "settings", "words"),
    [
        ({"mpg": Y, "net": GUESSED}, {}, "no column of true values"),
        ({"actual": Y, "pred_a": GUESSED, "pred_b": Y}, {}, "several predictions"),
        ({"actual": WORDS[ILL], "predicted": CALLED}, {}, "same labels"),
        ({"actual": ILL, "predicted": CALLED}, {"metric": "brier"}, "needs probabilities"),
        ({"actual": ILL, "probability": 100 * CHANCE}, {}, "add up to 1"),
        ({"actual": KIND, **spread("p", CHANCES / 2)}, {}, "add up to 1"),
        ({"actual": spelled("{}", LOGITS), "predicted": Y}, {}, "one output at a time"),
    ],
)
def test_what_cannot_be_read_is_refused_with_a_remedy(outside, columns, settings, words):
    with pytest.raises(InputError, match=words):
        outside(columns, **settings)


def test_only_predictions_and_logs_are_recognised():
    def seen(**columns):
        return recognise(table_of("t", columns))

    assert seen(split=SETS, y=Y, y_pred=GUESSED) == Predicted()
    assert seen(epoch=np.arange(ROWS), loss=Y, val_loss=GUESSED) == Logged(())
    assert seen(split=SETS, target=ILL, score=CHANCE) is None
    assert seen(test_score=Y, training_hours=GUESSED, accuracy=CHANCE) is None
