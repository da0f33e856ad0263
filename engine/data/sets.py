"""The four sets, and which rows lie in each."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from engine.runtime.arrays import NO_ROWS, Index

SetName = Literal["train", "train_val", "val", "test"]
SET_LABELS: dict[SetName, str] = {
    "train": "Training",
    "train_val": "Training-validation",
    "val": "Validation",
    "test": "Test",
}
_TRAIN = "(?:train|training|trn|tr|训练|訓練)"
_VAL = "(?:val|valid|validate|validation|dev|development|验证|驗證)"
_SPELLINGS: dict[SetName, str] = {
    "train": _TRAIN,
    "train_val": _TRAIN + _VAL,
    "val": _VAL,
    "test": "(?:test|testing|tst|te|holdout|测试|測試)",
}


def set_named(label: str) -> SetName | None:
    letters = re.sub(r"[\W_]", "", label.casefold())
    for name, spelling in _SPELLINGS.items():
        if re.fullmatch(spelling + "(?:set|集)?", letters):
            return name
    return None


@dataclass(frozen=True, eq=False)
class Partition:
    """As much of a split as it takes to keep the test rows sealed."""

    members: Mapping[SetName, Index]  # Each set's rows; folded rows count as training.
    final: Index  # The final model's: the main table's outside the test set, and any trained on.
    time_column: str = field(default="", kw_only=True)
    # The time column, or the one that would be if the rows were not shuffled.
    clock: str = field(default="", kw_only=True)
    trains_on_deployment: bool = field(default=False, kw_only=True)

    @property
    def test(self) -> Index:
        return self.members.get("test", NO_ROWS)

    @property
    def first_training_rows(self) -> Index:
        """Those of the first fit, which under a split by time has the fewest."""
        return self.members["train"]

    @property
    def ties(self) -> Index | None:
        """Labels that keep dependent rows together; None if all rows are independent."""
        return None
