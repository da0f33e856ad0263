"""Typing in the errors of a model trained elsewhere."""

import math
from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from engine.diagnosis.result import Rung
from engine.present.sentences.ladder import RUNG_LABELS
from engine.runtime.errors import InputError
from engine.runtime.formatting import typed_amount
from engine.study.schema import EnteredErrors, Study
from engine.study.settings import changed
from gui.dialogs.dialog import Dialog
from gui.widgets.controls import Field

PURPOSE = (
    "Give the errors that you have, all in one measure where lower is better. For an accuracy of "
    "92%, type 8%."
)
NEEDED = ("train", "val")


def typed_error(rung: Rung, text: str) -> float | None:
    text = text.strip()
    if not text and rung not in NEEDED:
        return None
    value = typed_amount(text)
    if isinstance(value, str) or not (math.isfinite(value) and value >= 0):
        raise InputError(f"{RUNG_LABELS[rung]} error: give a number from 0, such as 0.08 or 8%.")
    return value


def error_field(rung: Rung) -> Field:
    return Field(placeholder="" if rung in NEEDED else "If you have it")


class ErrorsDialog(Dialog):
    def __init__(self, parent: QWidget, use: Callable[[Study], object]) -> None:
        super().__init__(parent, "A model’s errors", PURPOSE, "Diagnose")
        self._use = use
        self.fields = {rung: error_field(rung) for rung in RUNG_LABELS}
        for rung, field in self.fields.items():
            self.form.add(RUNG_LABELS[rung], field, rung)
        self.fields["train"].setFocus()

    def apply(self) -> None:
        texts = {rung: field.text().strip() for rung, field in self.fields.items()}
        if len({text.endswith("%") for text in texts.values() if text}) > 1:
            raise InputError("Some errors have a % sign and some have none. Give them all one way.")
        errors = {str(rung): typed_error(rung, text) for rung, text in texts.items()}
        bayes = errors.pop("bayes")
        outside = {"type": EnteredErrors.__struct_config__.tag, **errors}
        self._use(changed(Study(), {"outside": outside, "bayes_error": bayes}))
