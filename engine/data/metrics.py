"""How a prediction is scored. An error is a weighted mean of per-row losses."""

from dataclasses import dataclass

import numpy as np

from engine.runtime.arrays import Floats, Index
from engine.study.schema import MetricName, Task

# As scikit-learn clips, so that one confident miss stays finite.
SMALLEST_PROBABILITY = float(np.finfo(np.float64).eps)


def class_shares(y: Floats, classes: int) -> Floats:
    return np.bincount(y.astype(np.intp), minlength=classes) / len(y)


@dataclass(frozen=True)
class Metric:
    """Predictions are (..., rows) for regression and (..., rows, classes) probabilities for
    classification. `shares` are the class shares of the fit's training rows."""

    name: MetricName
    label: str
    short: str
    task: Task

    def decide(self, probabilities: Floats, shares: Floats | None) -> Index:
        if self.name == "balanced_error" and shares is not None:
            probabilities = probabilities / np.where(shares > 0, shares, np.inf)
        decided: Index = probabilities.argmax(axis=-1)
        return decided

    def losses(self, y: Floats, predicted: Floats, shares: Floats | None = None) -> Floats:
        """(..., rows); NaN where the prediction is."""
        if self.task == "regression":
            with np.errstate(over="ignore", invalid="ignore"):
                return np.square(predicted - y) if self.name == "mse" else np.abs(predicted - y)
        of_truth = predicted[..., np.arange(len(y)), y.astype(np.intp)]
        if self.name == "log_loss":
            return -np.log(np.maximum(of_truth, SMALLEST_PROBABILITY))
        if self.name == "brier":
            squared: Floats = np.square(predicted).sum(axis=-1) - 2 * of_truth + 1
            # Two classes are scored by one probability, as is usual.
            return squared / 2 if predicted.shape[-1] == 2 else squared
        return np.where(np.isnan(of_truth), np.nan, self.decide(predicted, shares) != y)

    def weights(self, y: Floats) -> Floats:
        """Each row's share of its set's error."""
        if self.name != "balanced_error":
            return np.full(len(y), 1 / len(y))
        labels = y.astype(np.intp)
        counts = np.bincount(labels)
        weights: Floats = 1 / (counts[labels] * np.count_nonzero(counts))
        return weights

    def error(self, y: Floats, predicted: Floats, shares: Floats | None = None) -> Floats:
        return np.asarray(self.losses(y, predicted, shares) @ self.weights(y))

    def best_constant(self, y: Floats, classes: int) -> Floats:
        """The prediction that ignores the columns: the mean, the median or the class shares."""
        if not classes:
            return np.asarray(np.median(y) if self.name == "mae" else y.mean())
        shares = class_shares(y, classes)
        # Under balanced error the shares would tie all classes, and a stray label might win.
        return np.eye(classes)[shares.argmax()] if self.name == "balanced_error" else shares

    def axis_label(self, target: str) -> str:
        units = {"mse": f" ({target})²", "mae": f" ({target})"}.get(self.name, "")
        return self.short + units


METRICS: dict[MetricName, Metric] = {
    metric.name: metric
    for metric in (
        Metric("mse", "Mean squared error", "MSE", "regression"),
        Metric("mae", "Mean absolute error", "MAE", "regression"),
        Metric("error", "Error rate", "Error rate", "classification"),
        Metric("balanced_error", "Balanced error", "Balanced error", "classification"),
        Metric("log_loss", "Log loss", "Log loss", "classification"),
        Metric("brier", "Brier score", "Brier score", "classification"),
    )
}
