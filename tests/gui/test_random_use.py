"""A seeded run of random actions ends with no error, hang or stale plot."""

import os
import random

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QWidget

from engine.present.sentences import say
from gui.panels.columns import ColumnPicker
from gui.plots.view import PlotView
from gui.tabs.centre import KEYS
from gui.tabs.table_view import TableView
from gui.widgets.controls import Choice, Field, Slider, Spin
from tests.gui.driver import enter, notices, plots, settle, turn
from tests.studies import noisy_cubic, write_table

ACTIONS = 2000
SEED = int(os.environ.get("FITLENS_TEST_SEED", "0"))
CHECK_EVERY = 100
QUICK_FAMILIES = ("polynomial", "neighbours", "tree", "kernel")
TEXTS = ("", "", "0", "1", "2", "3", "7", "0.01", "-1", "1e9", "nan", "<b>", "70/15/15", "1 2")
CONTROLS = (QAbstractButton, Choice, Field, Slider, Spin, PlotView, TableView)


def tables(folder):
    chance = np.random.default_rng(0)
    mixed = {
        "day": [f"2024-{1 + at // 28:02}-{1 + at % 28:02}" for at in range(60)],
        "<b>组</b>": chance.choice(list("abcdef"), 60),
        "set": chance.choice(["train", "validation", "test"], 60),
        "gaps": np.where(chance.random(60) < 0.2, np.nan, chance.normal(size=60)),
        **noisy_cubic(60),
    }
    x, y = noisy_cubic(50).values()
    contents = {
        "cubic": noisy_cubic(50, seed=1),
        "mixed": mixed,
        "classes": {"x": x, "y": np.where(y > 0, "yes", "no")},
        "tiny": {"x": [1, 2], "y": [3, 3]},
        "scored": {"set": mixed["set"][:50], "actual": y, "predicted": y + x},
        "log": {"epoch": range(50), "loss": x**2, "val_loss": y**2},
    }
    return [write_table(folder / f"{name}.csv", each) for name, each in contents.items()]


class Hand:
    def __init__(self, window, files):
        self.window, self.files, self.chance = window, files, random.Random(SEED)

    def act(self):
        window, chance = self.window, self.chance
        roll = chance.random()
        if roll < 0.02 or (window.workspace.is_empty and roll < 0.5):
            window.studies.open_path(str(chance.choice(self.files)))
        elif roll < 0.1:
            window.centre.go_to(chance.choice(KEYS))
        elif roll < 0.16:
            window.menus.actions[chance.choice(("Undo", "Undo", "Redo"))].trigger()
        elif roll < 0.19:
            # Restyling every widget is slow, and the examples are tested elsewhere.
            skipped = {"Quit", "Dark", "Light", "Full screen", *self.examples()}
            chance.choice(
                [a for name, a in window.menus.actions.items() if name not in skipped]
            ).trigger()
        else:
            widgets = (QApplication.activeModalWidget() or window).findChildren(QWidget)
            usable = [each for each in widgets if isinstance(each, CONTROLS) and each.isVisible()]
            self.use(chance.choice([each for each in usable if each.isEnabled()]))
        while popup := QApplication.activePopupWidget():
            popup.close()

    def examples(self):
        return [tile.accessibleName() for tile in self.window.welcome.tiles.values()]

    def use(self, control):
        chance = self.chance
        if isinstance(control, ColumnPicker):
            control.showPopup()
            if count := control.list.topLevelItemCount():
                item = control.list.topLevelItem(chance.randrange(count))
                if not item.isDisabled():
                    item.setCheckState(0, chance.choice((Qt.Checked, Qt.Unchecked)))
        elif isinstance(control, Choice):
            if control.count():
                control.setCurrentIndex(at := chance.randrange(control.count()))
                control.activated.emit(at)
        elif isinstance(control, Field):
            enter(control, chance.choice(TEXTS))
        elif isinstance(control, Slider):
            control.setValue(chance.randint(0, control.maximum()))
        elif isinstance(control, Spin):
            control.stepBy(chance.choice((-2, -1, 1)))
        elif isinstance(control, TableView):
            control.go_to(chance.randint(0, control.cells.columnCount()))
        elif isinstance(control, PlotView):
            start, end = (
                QPoint(chance.randrange(control.width()), chance.randrange(control.height()))
                for _ in range(2)
            )
            QTest.mousePress(control, Qt.MouseButton.LeftButton, pos=start)
            QTest.mouseMove(control, end)
            QTest.mouseRelease(control, Qt.MouseButton.LeftButton, pos=end)
        elif not (hasattr(control, "menu") and control.menu()):
            control.click()


def lighten(workspace):
    """Slow fits are started and cancelled like any other, but not waited for."""
    study, changes = workspace.study, {}
    if workspace.is_empty:
        return
    if study.model not in QUICK_FAMILIES or any(not pin.point for pin in study.pins):
        changes |= {"model": "polynomial", "pins": ()}
    if study.sampling.scheme != "holdout":
        changes |= {"scheme": "kfold", "folds": 2}
    if any(not each.ended and "Finishing" in each.progress.text for each in workspace.runner.jobs):
        workspace.cancel()
    workspace.change(changes)


def assert_nothing_is_stale(window):
    lighten(window.workspace)
    window.workspace.resume()
    results = settle(window)
    assert not results.pending
    assert results.study == window.workspace.study
    if window.workspace.is_empty:
        return
    assert not [key for key, each in plots(window).items() if each.stale or each.partial]
    if page := window.centre.plots.get(window.centre.key):
        wanted = (plot.outcome(results).figures for plot in page.page.plots(results))
        drawn = (each.figure for each in plots(window).values())
        assert {each.key: each.sentence for each in drawn if each} == {
            each.key: each.sentence for figures in wanted for each in figures
        }
    assert window.diagnosis.verdict.headline.text().replace("\u200b", "") == (
        say(results.diagnosis.headline) if results.diagnosis else ""
    )
    assert not window.diagnosis.ladder.stale


def test_random_use_ends_with_no_error_hang_or_stale_plot(window, tmp_path, monkeypatch):
    hand = Hand(window, tables(tmp_path))
    (out := tmp_path / "out").mkdir()

    def to_save(parent, title, stem, formats):
        path = out / f"file{hand.chance.choice(list(formats))}"
        if path.suffix == ".fitlens":
            hand.files.append(path)
        return path

    monkeypatch.setattr(
        "gui.widgets.prompts.files_to_open", lambda *_: [str(hand.chance.choice(hand.files))]
    )
    monkeypatch.setattr("gui.widgets.prompts.file_to_save", to_save)
    monkeypatch.setattr("gui.widgets.prompts.folder_to_fill", lambda *_: out)
    window.studies.open_path(str(hand.files[0]))
    for done in range(1, ACTIONS + 1):
        hand.act()
        turn()
        assert "unexpected" not in notices(window)
        if done % CHECK_EVERY == 0:
            for dialog in window.findChildren(QDialog):
                dialog.close()
            assert_nothing_is_stale(window)
