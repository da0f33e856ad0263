"""The controls of generated data, above the plots."""

from functools import partial
from typing import Any

from msgspec.structs import replace

from engine.data.examples.generator import FUNCTIONS, study_for
from engine.pipeline.results import Results
from engine.study.settings import RECIPE_SETTINGS
from gui.panels.panel import spin_for
from gui.state.workspace import Workspace
from gui.widgets.controls import Button, Choice
from gui.widgets.layout import Box, row
from gui.widgets.text import Label, tooltip

ROWS_STEP = 50


class GeneratorBar(Box):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(layout := row())
        self._workspace = workspace
        self.function = Choice()
        self.function.chosen.connect(partial(self._change, "function"))
        layout.addWidget(self.function)
        self.spins = {name: spin_for(RECIPE_SETTINGS[name]) for name in ("rows", "noise", "shift")}
        self.spins["rows"].setSingleStep(ROWS_STEP)
        for name, spin in self.spins.items():
            spin.fit_digits(len(spin.textFromValue(spin.maximum())) - 1)
            spin.entered.connect(partial(self._change, name))
            layout.addSpacing(4)
            layout.addWidget(Label(RECIPE_SETTINGS[name].title, "muted"))
            layout.addWidget(spin)
        for name, control in {"function": self.function, **self.spins}.items():
            setting = RECIPE_SETTINGS[name]
            control.setAccessibleName(setting.title)
            control.setToolTip(tooltip(f"{setting.title}. {setting.description}"))
        again = Button("New draw", self._draw_again)
        again.setToolTip("Another random sample of the same function")
        layout.addWidget(again)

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
            self._change("draw", (source.recipe.draw + 1) % 2**32)

    def _change(self, name: str, value: Any) -> None:
        study = self._workspace.study
        if study.data is None or study.data.recipe is None:
            return
        recipe = study.data.recipe
        old, new = study_for(recipe), study_for(replace(recipe, **{name: value}))
        changes: dict[str, Any] = {"data": new.data}
        if new.columns != old.columns:
            # The columns have changed, so any setting that depends on them is reset.
            changes |= {"columns": new.columns, "point": (), "metric": None}
            changes |= dict.fromkeys(("time", "group", "sets"))
        if new.sampling != old.sampling:
            changes["deploy_where"] = new.sampling.deploy_where
        self._workspace.change(changes)
