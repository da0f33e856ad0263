import numpy as np
import pytest

from engine.pipeline.scheduler import compute
from engine.present.sentences import say
from engine.runtime.errors import InputError
from engine.study.schema import EnteredErrors, Logged, Source, Study
from tests.studies import write_table

EPOCH = np.arange(40)
TRAIN = np.exp(-EPOCH / 8) + 0.05
VAL = TRAIN + 0.05 + EPOCH**2 / 3000
BEST = int(VAL.argmin())
KERAS = {"epoch": EPOCH, "loss": TRAIN, "mae": TRAIN**0.5, "val_loss": VAL, "val_mae": VAL**0.5}
NONE = np.full(40, np.nan)


@pytest.fixture
def read(tmp_path):
    def outside(*logs, measure=None, **settings):
        paths = (write_table(tmp_path / f"{at}.csv", log) for at, log in enumerate(logs))
        given = Logged(tuple(Source(str(path)) for path in paths), measure)
        return compute(Study(outside=given, **settings)).outside

    return outside


def woven(*parts):
    """One row of each part in turn, as a logger writes them."""
    return np.column_stack(parts).ravel()


def curves(found):
    return np.array([found.iterations.errors[name].mean for name in ("train", "val")])


LOGS = {
    "Keras": KERAS,
    "pandas": {"": EPOCH, "loss": TRAIN, "val_loss": VAL},
    "by hand": {"Epoch": EPOCH + 1, "Train Loss": TRAIN, "Test Loss": VAL},
    "YOLO": {"  epoch": EPOCH + 1, "train/box_loss": TRAIN, "val/box_loss": VAL, "lr/pg0": TRAIN},
    "xgboost.cv": {
        "train-rmse-mean": TRAIN,
        "train-rmse-std": TRAIN / 9,
        "test-rmse-mean": VAL,
        "test-rmse-std": VAL / 9,
    },
    "XGBoost": {"validation_0-rmse": TRAIN, "validation_1-rmse": VAL},
    "LightGBM": {"training_l2": TRAIN, "valid_1_l2": VAL},
    "Lightning": {
        "epoch": woven(EPOCH, EPOCH, EPOCH),
        "step": woven(10 * EPOCH + 4, 10 * EPOCH + 9, 10 * EPOCH + 9),
        "train_loss_step": woven(2 * TRAIN, NONE, NONE),
        "val_loss": woven(NONE, VAL, NONE),
        "train_loss_epoch": woven(NONE, NONE, TRAIN),
    },
    "resumed": KERAS | {"epoch": EPOCH % 25},
}


@pytest.mark.parametrize("tool", LOGS)
def test_a_log_gives_its_curves_and_their_lowest_point(read, tool):
    found = read(LOGS[tool])
    assert curves(found) == pytest.approx(np.array([TRAIN, VAL]))
    assert found.iterations.best_step == BEST + 1
    errors = found.ladder.errors
    assert (errors["train"], errors["val"]) == pytest.approx((TRAIN[BEST], VAL[BEST]))
    (stop,) = (each for each in found.diagnosis.advice if each.kind == "stop_early")
    assert stop.gain == pytest.approx(1 - VAL[BEST] / VAL[-1])


def test_a_log_with_fractional_epochs_counts_steps(read):
    log = {"loss": woven(TRAIN, NONE), "eval_loss": woven(NONE, VAL)}
    log |= {"epoch": woven(EPOCH + 1, EPOCH + 1) / 2, "step": 50 * woven(EPOCH + 1, EPOCH + 1)}
    curve = read(log).iterations
    assert (curve.label, curve.best_step) == ("Steps", 50 * (BEST + 1))


def test_another_measure_can_be_followed(read):
    assert curves(read(KERAS, measure="val_mae")) == pytest.approx(np.sqrt([TRAIN, VAL]))


@pytest.mark.parametrize("full", [1, 100])
def test_an_accuracy_becomes_an_error_rate(read, full):
    found = read({"acc": full * (1 - TRAIN / 2), "val_acc": full * (1 - VAL / 2)})
    assert found.label == "Error rate"
    assert curves(found) == pytest.approx(np.array([TRAIN, VAL]) / 2)


def test_a_lone_score_beside_marked_losses_is_of_the_validation_rows(read):
    found = read({"train_loss": TRAIN, "valid_loss": VAL, "accuracy": 1 - VAL / 2}, measure="acc")
    assert (found.diagnosis, found.iterations.best_step) == (None, BEST + 1)
    assert found.iterations.errors["val"].mean == pytest.approx(VAL / 2)


@pytest.mark.parametrize("kept", ["apart", "by fold", "appended"])
def test_runs_are_averaged_as_folds(read, kept):
    logs = [KERAS | {"val_loss": scale * VAL} for scale in (1, 1.1, 1.5)]
    joined = {name: np.concatenate([log[name] for log in logs]) for name in KERAS}
    by_fold = joined | {"fold": np.repeat([0, 1, 2], 40)}
    found = read(*{"apart": logs, "by fold": [by_fold], "appended": [joined]}[kept])
    assert curves(found) == pytest.approx(np.array([TRAIN, 1.2 * VAL]))


def test_a_run_that_ends_early_keeps_its_last_values(read):
    found = read(KERAS, {name: values[:25] for name, values in KERAS.items()})
    assert curves(found)[1] == pytest.approx((VAL + VAL[np.minimum(EPOCH, 24)]) / 2)


def test_patience_stops_at_the_first_dip(read):
    log = KERAS | {"val_loss": np.where(EPOCH == 5, 0.4, VAL)}
    assert read(log, patience=3).iterations.best_step == 6
    assert read(log).iterations.best_step == BEST + 1


def test_a_loss_that_turns_nan_has_diverged(read):
    found = read(KERAS | {name: np.where(EPOCH > 5, np.nan, VAL) for name in ("loss", "val_loss")})
    assert found.iterations.diverged_at == 7
    assert "learning rate" in say(found.diagnosis.advice[0].reason)


def test_a_negative_loss_has_a_stopping_point_but_no_verdict(read):
    found = read({"loss": TRAIN - 2, "val_loss": VAL - 2})
    curve = found.iterations
    assert (curve.diverged_at, curve.best_step, found.diagnosis) == (None, BEST + 1, None)
    assert "below 0" in say(found.notes[-1])


@pytest.mark.parametrize(
    ("logs", "measure", "words"),
    [
        ([{"epoch": EPOCH, "loss": TRAIN}], None, "no validation column"),
        ([KERAS], "auc", "Choose from “loss” and “mae”"),
        ([KERAS, {"auc": TRAIN, "val_auc": VAL}], None, "in common"),
        ([{"loss": TRAIN[:1], "val_loss": VAL[:1]}], None, "fewer than two"),
    ],
)
def test_a_log_that_makes_no_curve_is_refused(read, logs, measure, words):
    with pytest.raises(InputError, match=words):
        read(*logs, measure=measure)


@pytest.mark.parametrize(
    ("bayes", "typed", "verdict", "gaps"),
    [
        (1, EnteredErrors(8, 10), "high_bias", (7, 2, None, None)),
        (7.5, EnteredErrors(8, 10), "high_variance", (0.5, 2, None, None)),
        (1, EnteredErrors(1, 10, train_val=1.5), "mismatch", (0, 0.5, 8.5, None)),
        (4, EnteredErrors(4, 4.2, test=9), "val_overfit", (0, 0.2, None, 4.8)),
        (4, EnteredErrors(4.1, 4.2, 4.2, 4.3), "good_fit", (0.1, 0.1, 0, 0.1)),
        (None, EnteredErrors(4.1, 4.2), "inconclusive", (None, 0.1, None, None)),
    ],
)
def test_typed_errors_name_the_largest_gap(bayes, typed, verdict, gaps):
    found = compute(Study(outside=typed, bayes_error=bayes)).diagnosis
    assert found.verdict == verdict
    assert [gap.value for gap in found.gaps.values()] == pytest.approx(list(gaps))
    assert ("Bayes" in say(found.advice[0].reason)) == (bayes is None)
