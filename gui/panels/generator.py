"""The controls of generated data, above the plots."""

from typing import Any

from msgspec.structs import replace

from engine.data.examples.functions import FUNCTIONS
from engine.data.examples.generator import study_for
from engine.pipeline.results import Results
from engine.study.settings import RECIPE_SETTINGS
from gui.panels.panel import spin_for
from gui.state.workspace import Workspace
from gui.widgets.controls import Button, Choice, Spin
from gui.widgets.layout import Box, row
from gui.widgets.text import Label, tooltip

ROWS_STEP = 50


class GeneratorBar(Box):
    def __init__(self, workspace: Workspace) -> None:
        self._row = row()
        super().__init__(self._row)
        self._workspace = workspace
        self.function = Choice()
        self.function.chosen.connect(lambda name: self._change(function=name))
        self._add("function", self.function, labelled=False)
        self.spins = {name: self._spin(name) for name in ("rows", "noise", "shift")}
        self.spins["rows"].setSingleStep(ROWS_STEP)
        again = Button("New draw", self._draw_again)
        again.setToolTip("Another random sample of the same function")
        self._row.addWidget(again)

    def _spin(self, name: str) -> Spin:
        spin = spin_for(RECIPE_SETTINGS[name])
        spin.fit_digits(len(spin.textFromValue(spin.maximum())) - 1)
        spin.entered.connect(lambda value: self._change(**{name: value}))
        self._add(name, spin)
        return spin

    def _add(self, name: str, control: Choice | Spin, labelled: bool = True) -> None:
        setting = RECIPE_SETTINGS[name]
        control.setAccessibleName(setting.title)
        control.setToolTip(tooltip(f"{setting.title}. {setting.description}"))
        if labelled:
            self._row.addSpacing(4)
            self._row.addWidget(Label(setting.title, "muted"))
        self._row.addWidget(control)

    def show_results(self, results: Results) -> None:
        recipe = results.study.data.recipe if results.study.data else None
        self.setVisible(recipe is not None)
        if recipe is not None:
            functions = ((each.label, name) for name, each in FUNCTIONS.items())
            self.function.offer(functions, recipe.function)
            for name, spin in self.spins.items():
                spin.display(getattr(recipe, name))

    def _draw_again(self) -> None:
        source = self._workspace.study.data
        if source and source.recipe:
            self._change(draw=(source.recipe.draw + 1) % 2**32)

    def _change(self, **values: Any) -> None:
        study = self._workspace.study
        if study.data is None or study.data.recipe is None:
            return
        old, new = study_for(study.data.recipe), study_for(replace(study.data.recipe, **values))
        changes: dict[str, Any] = {"data": new.data}
        if "function" in values or "noise" in values:
            changes["bayes_error"] = None
        if new.columns != old.columns:
            # Other columns, so nothing that names one still holds.
            changes |= {"columns": new.columns, "point": (), "metric": None}
            changes |= dict.fromkeys(("time", "group", "sets"))
        if new.sampling != old.sampling:
            changes["deploy_where"] = new.sampling.deploy_where
        self._workspace.change(changes)
