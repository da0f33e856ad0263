"""Adding a logarithm, a product or a step."""

from PySide6.QtWidgets import QWidget

from engine.data.dataset import Dataset
from engine.data.preparation import log_shift
from engine.runtime.errors import InputError
from engine.runtime.formatting import typed_number
from gui.dialogs.dialog import Dialog
from gui.state.workspace import Workspace
from gui.widgets.controls import Choice, Field

PURPOSE = (
    "A logarithm replaces its column, and suits one with a long tail. A square, a product or a "
    "step is one more column."
)
KINDS = (("Logarithm", "log"), ("Square", "square"), ("Product", "product"), ("Step", "step"))


class TermDialog(Dialog):
    def __init__(self, parent: QWidget, workspace: Workspace, data: Dataset) -> None:
        super().__init__(parent, "Add a term", PURPOSE, "Add")
        self._workspace, self._data, self._places = workspace, data, data.amounts
        self.kind, self.column, self.other, self.threshold = Choice(), Choice(), Choice(), Field()
        self.form.add("Term", self.kind)
        self.form.add("Column", self.column)
        self.form.add("Times", self.other)
        self.form.add("Above", self.threshold)
        names = list(self._places)
        positive = (name for name in names if not (data.x[:, self._places[name]] < 0).any())
        self.kind.offer(KINDS, "log")
        self.column.offer(zip(names, names, strict=True), next(positive, names[0]))
        self.other.offer(zip(names, names, strict=True), names[-1])
        self.kind.chosen.connect(self._show_fields)
        self.column.chosen.connect(lambda _: self.complaint.say(""))
        self._show_fields("log")

    def _show_fields(self, kind: str) -> None:
        self.complaint.say("")
        self.form.reveal(self.other, kind == "product")
        self.form.reveal(self.threshold, kind == "step")

    def apply(self) -> None:
        name, kind = self.column.value, self.kind.value
        term: object
        if kind == "log":
            log_shift(name, self._data.x[:, self._places[name]])  # Refuses negative values.
            setting, term = "log_columns", name
        elif kind == "step":
            if isinstance(threshold := typed_number(self.threshold.text()), str):
                raise InputError("Give the number above which the step is 1.")
            setting, term = "steps", (name, threshold)
        else:
            setting, term = "products", (name, name if kind == "square" else self.other.value)
        had = getattr(self._workspace.study.preparing, setting)
        self._workspace.change({setting: tuple(dict.fromkeys((*had, term)))})
