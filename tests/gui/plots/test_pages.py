from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QGuiApplication, QMouseEvent, QTextDocumentFragment
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QGraphicsSimpleTextItem

from engine.pipeline.results import look
from engine.pipeline.store import Store
from engine.present.equation import equation_text
from engine.present.figures.catalogue import PAGES
from engine.present.figures.figure import Figure, HeatMap, Scale
from engine.runtime.formatting import number
from gui.plots.canvas import Canvas
from gui.plots.drawing import FigureLayout, draw
from gui.plots.pages import PlotPage
from gui.plots.pixel_scale import PixelScale
from gui.plots.style import plot_style
from gui.plots.toolbars import ColumnBar, EquationBar
from gui.theme.colours import LIGHT
from tests.engine.present.cases import MARKUP, finished
from tests.gui.driver import pick

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def show(qtbot):
    pages = []  # qtbot holds them only weakly.

    def shown(key, results):
        page = PlotPage(next(each for each in PAGES if each.key == key))
        qtbot.addWidget(page)
        pages.append(page)
        page.asked = []
        page.changes_asked.connect(page.asked.append)
        page.resize(700, 560)
        page.show_results(results)
        page.show()
        return page

    return shown


def at(view, x, y=None):
    frame = view.frame
    down = frame.rect.center().y() if y is None else frame.y.pixel(y)
    return QPointF(frame.x.pixel(x), down).toPoint()


def hover(view, place):
    none, place = Qt.MouseButton.NoButton, QPointF(place)
    move = QMouseEvent(QEvent.Type.MouseMove, place, place, none, none, Qt.KeyboardModifier(0))
    QGuiApplication.sendEvent(view, move)
    return QTextDocumentFragment.fromHtml(view.toolTip()).toPlainText()


def test_dragging_the_marker_or_an_arrow_key_asks_for_that_degree(show):
    results = finished("cubic")
    degree, penalty = results.point
    page = show("curves", results)
    view = page.views()["complexity"]
    QTest.mousePress(view, LEFT, pos=at(view, degree))
    QTest.mouseMove(view, at(view, 7.2))
    QTest.mouseRelease(view, LEFT, pos=at(view, 7.2))
    QTest.keyClick(view, Qt.Key.Key_Left)
    points = [tuple(value for _, value in changes["point"]) for changes in page.asked]
    assert points == [(7, penalty), (degree - 1, penalty)]


def test_clicking_a_cell_of_the_heat_map_asks_for_both_settings(show):
    results = finished("cubic")
    page = show("grid", results)
    view = page.views()["heat_map"]
    QTest.mouseClick(view, LEFT, pos=at(view, 1, 0))
    (changes,) = page.asked
    assert dict(changes["point"]) == {"degree": 2, "lambda": max(results.axes[1].values)}


def test_hovering_reads_the_errors_and_shows_names_as_text(show):
    results = finished("cubic")
    view = show("curves", results).views()["complexity"]
    text = hover(view, at(view, results.point[0]))
    assert f"Validation: {number(results.evaluation.error('val'))} (" in text
    view = show("fit", finished("awkward")).views()["confusion"]
    names = view.content.figure.y.names
    assert MARKUP in hover(view, at(view, 0, names.index(MARKUP)))


def test_a_plot_is_dimmed_while_it_is_worked_out_again_and_the_rest_stay(show):
    results = finished("cubic")
    page = show("curves", results)
    before = page.figures()
    page.show_results(replace(results, learning=None, pending=frozenset({"learning"})))
    after = page.figures()
    assert after["learning"].stale and after["learning"].figure is before["learning"].figure
    assert after["complexity"] is before["complexity"]
    assert not page.views()["learning"].menu().actions()[1].isEnabled()


def test_a_plot_with_nothing_to_show_says_whether_work_goes_on(show):
    results = replace(finished("cubic"), learning=None, pending=frozenset({"learning"}))
    page = show("curves", results)
    assert page.figures()["learning"].message == "Working…"
    page.show_results(results, paused=True)
    assert "Resume" in page.figures()["learning"].message


def test_enter_enlarges_a_plot_and_escape_goes_back(show):
    views = show("curves", finished("cubic")).views()
    QTest.keyClick(views["learning"], Qt.Key.Key_Return)
    assert [key for key, view in views.items() if view.isVisible()] == ["learning"]
    assert views["learning"].width() == 700
    QTest.keyClick(views["learning"], Qt.Key.Key_Escape)
    assert all(view.isVisible() for view in views.values())


def test_choosing_the_other_boxs_column_swaps_the_two(show):
    page = show("fit", finished("binary"))
    pick(page.findChild(ColumnBar).choices[0], "weak")
    (changes,) = page.asked
    page.show_results(finished("binary", **changes))
    figure = page.figures()["regions"].figure
    assert (figure.x.label, figure.y.label) == ("weak", "strong")


def test_the_equation_is_shown_rounded_and_copied_in_full(show):
    results = finished("cubic")
    bar = show("fit", results).findChild(EquationBar)
    assert bar.text.text() == equation_text(results, 10)
    bar.copy.click()
    assert QGuiApplication.clipboard().text() == equation_text(results)


def test_ticks_lie_on_the_scale_and_are_told_apart():
    random = np.random.default_rng(0)
    for _ in range(500):
        low = 10 ** random.uniform(-12, 12)
        values = np.array([low, low * (1 + 10 ** random.uniform(-2, 6))])
        axis = PixelScale.covering(
            Scale(kind=random.choice(["linear", "log"])), values, (0.03, 0.03)
        )
        places, texts = zip(*axis.ticks(int(random.integers(3, 12))), strict=True)
        assert len(set(texts)) == len(texts)
        assert np.abs(axis.fraction(places) - 0.5).max() <= 0.5001
        spelled = [float(text.replace("−", "-").replace(",", "")) for text in texts]
        assert spelled == pytest.approx(places, rel=1e-9, abs=0)


def test_another_tables_equation_and_columns_do_not_linger(show):
    page = show("fit", finished("binary"))
    bars = page.findChild(EquationBar), page.findChild(ColumnBar)
    assert all(bar.isVisible() for bar in bars)
    page.show_results(look(finished("cubic").study, Store()))
    assert not any(bar.isVisible() for bar in bars)


def test_dozens_of_classes_are_all_named_along_both_sides(qapp):
    names = tuple(f"species {at}" for at in range(30))
    scale, counts = Scale("Class", "names", names=names), np.eye(30)
    cells = HeatMap("Cases", "val", counts, counts, ("none", "all"), whole=True)
    canvas = Canvas()
    draw(
        canvas,
        plot_style(LIGHT, 11),
        Figure("confusion", "", "", scale, scale, (cells,)),
        FigureLayout(660, 600),
    )
    items = canvas.view.scene().items()
    written = [each.text() for each in items if isinstance(each, QGraphicsSimpleTextItem)]
    assert [written.count(name) for name in names] == [2] * 30
