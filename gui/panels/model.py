"""The Model panel: the family, a slider for each of its axes, and the settings that it reads."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from engine.models import FAMILY_NAMES, family_named
from engine.models.family import Axis
from engine.pipeline.inputs import given_values
from engine.pipeline.results import Results
from engine.present.glossary import GLOSSARY
from engine.runtime.errors import InputError
from engine.runtime.formatting import typed_number
from engine.study.schema import Fitting
from engine.study.settings import Changes
from gui.panels.panel import Panel, spelled
from gui.panels.preparation import PreparationSummary
from gui.state.workspace import Workspace
from gui.widgets.controls import Button, Field, Slider
from gui.widgets.layout import Form, row
from gui.widgets.text import Paragraph, help_on, tooltip

AXIS_TERMS = ("complexity", "regularisation")  # Families declare their axes in this order.
FITTING_SETTINGS = (*Fitting.__struct_fields__, "patience")


class AxisControl(QWidget):
    """A slider over the grid's values, and a field for any other."""

    moved = Signal(object, bool)  # It carries the value, and whether a drag is still going on.

    def __init__(self) -> None:
        super().__init__()
        self.axis: Axis | None = None
        self.value = 0.0
        self._values: list[float] = []
        self.slider, self.field = Slider(), Field(placeholder="…")
        self.field.setFixedWidth(self.fontMetrics().horizontalAdvance("0.00001") + 14)
        self.slider.valueChanged.connect(self._slid)
        self.field.entered.connect(lambda text: self.moved.emit(typed_number(text), False))
        self.setLayout(row(self.slider, self.field))

    def show_axis(self, axis: Axis, value: float, known: bool) -> None:
        self.axis, self.value, self._values = axis, value, sorted(axis.values)
        self.slider.setAccessibleName(axis.label)
        self.field.setAccessibleName(f"{axis.label}, typed")
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, len(self._values) - 1)
            self.slider.setValue(self._nearest(value, axis.log))
        self.field.display(spelled(float(f"{value:.6g}")).replace("e-0", "e-") if known else "")

    def _nearest(self, value: float, log: bool) -> int:
        values = np.array([value, *self._values])
        positions = np.log(values + 1e-300) if log else values
        return int(np.abs(positions[1:] - positions[0]).argmin())

    def _slid(self, position: int) -> None:
        self.moved.emit(self._values[position], self.slider.isSliderDown())


class ModelPanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Model", "model")
        self.setProperty("tone", "panel-last")
        self.recommended = Button("", lambda: workspace.change({"point": ()}), "link")
        self.recommended.setToolTip(help_on("recommended"))
        self.heading.addWidget(self.recommended)
        self._form, self._advanced = Form(), Form(label_characters=13)
        self._family = self.controls.add_choice(self._form, "model", "Family")
        self.axes = [AxisControl() for _ in AXIS_TERMS]
        self._labels = [self._form.add("", control) for control in self.axes]
        for control in self.axes:
            control.moved.connect(partial(self._move, control))
            control.slider.sliderReleased.connect(workspace.end_drag)
        self.preparation = PreparationSummary(workspace)
        self._form.add("Prepare", self.preparation, "preparation")
        for name in FITTING_SETTINGS:
            self.controls.add(self._advanced, name, "The end" if name == "stop_at" else "Automatic")
        self.stop_early = Button("", lambda: workspace.change(_stop_changes(workspace.results)))
        self._advanced.add("", self.stop_early, "stop_at")
        self.description = Paragraph(tone="small")  # It stands in for the sliders.
        self.add(self._form, self.description)
        self._more = self.add_collapsible(self._advanced)

    def show_results(self, results: Results) -> None:
        super().show_results(results)
        study, family = results.study, results.family
        self._family.offer(((family_named(name).label, name) for name in FAMILY_NAMES), study.model)
        self._family.setToolTip(tooltip(family.description if family else ""))
        self.recommended.say("Back to recommended" if study.point else "Recommended")
        self.recommended.setEnabled(bool(study.point))
        settings = family.settings if family else ()
        if family and family.iterations:
            settings += ("patience",)
        for name in FITTING_SETTINGS:
            self._advanced.reveal(self.controls.named[name], name in settings)
        self._more.setVisible(bool(settings))
        self._advanced.reveal(self.stop_early, "stop_at" in settings)
        stopped = study.fitting.stop_at is not None
        self.stop_early.say("Train to the end" if stopped else "Stop at the best step")
        self.stop_early.setEnabled(bool(_stop_changes(results)))
        self._show_axes(results)
        self.preparation.show_results(results)

    def _show_axes(self, results: Results) -> None:
        for control in self.axes:
            control.setEnabled(results.axes is not None)
        if results.axes is None:
            return
        family = results.family
        self.recommended.setVisible(bool(results.axes))
        self.description.say(family.description if family and not results.axes else "")
        given = dict(results.study.point)
        for at, (control, label) in enumerate(zip(self.axes, self._labels, strict=True)):
            self._form.reveal(control, at < len(results.axes))
            if at < len(results.axes):
                axis = results.axes[at]
                # While the recommended point is being computed, a slider stays where it was.
                same = control.axis is not None and control.axis.name == axis.name
                waiting = control.value if same and control.value in axis.values else axis.start
                value = results.point[at] if results.point else given.get(axis.name, waiting)
                control.show_axis(axis, value, bool(results.point) or axis.name in given)
                label.setText(axis.label)
                for each in (label, control):
                    each.setToolTip(help_on(axis.name if axis.name in GLOSSARY else AXIS_TERMS[at]))

    def _move(self, moved: AxisControl, value: float | str, dragging: bool) -> None:
        """The other axes keep their values, so that only one thing changes at a time."""
        results = self.workspace.results
        if results.axes is None or results.family is None or moved.axis is None:
            return
        point = tuple(
            (axis.name, value if control is moved else control.value)
            for axis, control in zip(results.axes, self.axes, strict=False)
        )
        try:
            if isinstance(value, str):
                raise InputError(f"{moved.axis.label} cannot be “{value}”. Give a number.")
            given_values(results.family, results.axes, ((moved.axis.name, value),))
        except InputError as error:
            self.workspace.refuse(error)
        else:
            self.workspace.change({"point": point}, dragging)


def _stop_changes(results: Results) -> Changes:
    """The changes that turn early stopping off if it is on, and otherwise on where possible."""
    if results.study.fitting.stop_at is not None:
        return {"stop_at": None}
    if results.iterations is None or "iterations" in results.pending:
        return {}
    return results.iterations.changes
