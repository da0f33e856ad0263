"""The examples, in teaching order. Each is a saved study in resources/examples."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from engine import RESOURCES

FOLDER = RESOURCES / "examples"


@dataclass(frozen=True)
class Example:
    name: str
    summary: str

    @property
    def path(self) -> Path:
        return FOLDER / f"{self.name}.fitlens"

    @cached_property
    def title(self) -> str:
        return str(json.loads(self.path.read_bytes())["study"]["title"])


EXAMPLES = (
    Example("underfitting", "A straight line cannot follow a curve."),
    Example("good_fit", "Nothing is left to learn but the noise."),
    Example("overfitting", "A flexible curve learns the noise of a few rows."),
    Example("lambda_cures", "A penalty calms a model with too many terms."),
    Example("more_data_cures", "The learning curve says how many rows it takes."),
    Example("early_stopping", "Training for longer makes the model worse."),
    Example("data_mismatch", "The model is used where it never saw a row."),
    Example("time_series", "The future drifts away from the past."),
    Example("grouped_patients", "A model that recognises patients looks too good."),
    Example("over_tuning", "The best of many tries was only lucky."),
    Example("diabetes", "Real data: predict a number from ten measurements."),
    Example("breast_cancer", "Real data: tell benign from malignant."),
)
