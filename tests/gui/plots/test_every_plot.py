"""Every plot is made, drawn, read and written, for every family and for awkward tables."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF

from engine.export.figure_csv import as_csv
from engine.models import FAMILY_NAMES
from engine.pipeline.results import PARTS
from engine.pipeline.scheduler import compute
from engine.present.figures.catalogue import plots_of
from engine.study.schema import EnteredErrors, Logged, Predicted, Source, Study
from engine.study.settings import changed
from gui.plots.canvas import Canvas
from gui.plots.drawing import FigureLayout, draw
from gui.plots.readout import readout_at
from gui.plots.style import plot_style
from gui.theme.colours import DARK
from tests.engine.present.cases import FEW, pasted, two_columns
from tests.studies import noisy_cubic

pytestmark = pytest.mark.filterwarnings(
    "error::RuntimeWarning:(engine.present|engine.export.figure_csv|gui)"
)

# With a Bayes error given, and no diagnosis, no other family need be fitted.
QUICK = set(PARTS) - {"ladder", "evidence", "diagnosis", "improvement", "checks", "table_checks"}
ALWAYS = {"learning", "dartboard", "comparison"}
FIRST_AXIS = {"complexity", "bias_variance_complexity"}
REGRESSION = {"fitted_curve", "predicted", "residuals"}
CLASSIFICATION = {"regions", "confusion", "roc", "precision_recall", "calibration"}


def drawn_keys(results):
    canvas, keys = Canvas(), set()
    for plot in plots_of(results):
        for figure in plot.outcome(results).figures:
            for layout in (
                FigureLayout(170, 140),
                FigureLayout(340, 250, 2),
                FigureLayout(700, 400, 9, full_text=True),
            ):
                frame = draw(canvas, plot_style(DARK, 11), figure, layout)
                assert layout.width >= frame.rect.right() > frame.rect.left() > 0
                readout_at(figure, frame, QPointF(frame.rect.center()))
            assert figure.sentence.endswith(".") and "nan" not in figure.sentence.split()
            assert as_csv(figure).count(b"\n") > 1
            keys.add(figure.key)
    return keys


def quickly(study, classes):
    metric = "brier" if classes else "mse"
    results = compute(changed(study, {"metric": metric, "bayes_error": 0.1}), parts=QUICK)
    own = FIRST_AXIS if results.axes else {"members"}
    return results, ALWAYS | own | (CLASSIFICATION if classes else REGRESSION)


@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize("model", FAMILY_NAMES)
def test_every_family_gets_every_plot(qapp, model, classes):
    study = pasted(two_columns(classes, 50), model=model, scheme="holdout", **FEW | {"epochs": 3})
    results, expected = quickly(study, classes)
    if len(results.axes) > 1:
        expected |= {"regularisation", "heat_map", "bias_variance_regularisation"}
    if results.family.iterations:
        expected.add("iterations")
    assert drawn_keys(results) - {"ladder"} == expected | {"fan"}


def _tables():
    cubic, classes = noisy_cubic(60), two_columns(2, 60)
    x, level = cubic["x"], np.array(list("pqr"))[np.arange(60) % 3]
    days = (np.datetime64("2020-01-01") + np.arange(60).astype("m8[D]")).astype(str)
    gaps = np.where(np.arange(60) % 4, x.astype(str), "")
    return {
        "a dozen rows": (noisy_cubic(12), {"task": "regression"}),
        "noiseless": ({"x": x, "y": 2 * x}, {"features": ("x",), "lambdas": (0, 1)}),
        "huge": ({"x": x * 1e-9, "y": cubic["y"] * 1e40}, {}),
        "exploding": (cubic, {"max_degree": 30, "point": (("degree", 30), ("lambda", 0))}),
        "diverging": (cubic, {"learning_rate": 50, "epochs": 400}),
        "stopped early": (cubic, {"stop_at": 5, "patience": 2}),
        "one setting": (cubic, {"max_degree": 1, "lambdas": (0,)}),
        "leave-one-out": (cubic, {"scheme": "loo"}),
        "missing cells": ({"x": gaps, "y": cubic["y"]}, {}),
        "a category": ({"level": level, "y": cubic["y"]}, {}),
        "a date": ({"day": days, "y": cubic["y"]}, {"time": "", "features": ("day",)}),
        "by time": ({"day": days, "level": level, **cubic}, {}),
        "classes by one number": ({"x": classes["strong"], "y": classes["y"]}, {}),
        "classes by one category": ({"level": level, "y": classes["y"]}, {}),
        "classes by both": ({"level": level, "x": gaps, "y": classes["y"]}, {}),
        "a lone class": ({**classes, "y": ["z", *classes["y"][1:]]}, {}),
    }


@pytest.mark.parametrize("name", _tables())
def test_awkward_tables_get_every_plot(qapp, name):
    columns, settings = _tables()[name]
    study = pasted(columns, **FEW | settings)
    results, expected = quickly(study, isinstance(columns["y"][0], str))
    assert drawn_keys(results) >= expected | {"iterations", "heat_map"}


def test_a_model_trained_elsewhere_gets_the_plots_that_it_can(qapp):
    log = Source(pasted="epoch,loss,val_loss\n0,3,3.2\n1,2,2.4\n2,1.5,2.2\n3,1.2,2.6\n")
    cubic = noisy_cubic(60)
    columns = {"set": ["train", "val"] * 30, "actual": cubic["y"], "predicted": cubic["x"]}
    for study, expected in (
        (Study(outside=EnteredErrors(0.08, 0.15)), {"ladder"}),
        (Study(outside=EnteredErrors(0, 0)), {"ladder"}),
        (Study(pasted(columns).data, outside=Predicted()), {"ladder"}),
        (Study(log, outside=Logged((log,))), {"ladder", "iterations"}),
    ):
        assert drawn_keys(compute(study)) == expected | {"budget"}


def test_plots_are_drawn_while_they_fill_in(qapp, monkeypatch):
    monkeypatch.setattr("engine.analyses.series.REDRAW_SECONDS", 0)
    canvas, unfinished = Canvas(), set()

    def draw_unfinished(results):
        for plot in plots_of(results):
            outcome = plot.outcome(results)
            for figure in outcome.figures if outcome.pending else ():
                draw(canvas, plot_style(DARK, 11), figure, FigureLayout(340, 250, 2))
                unfinished.add(figure.key)

    study = pasted(two_columns(2, 50), folds=2, **FEW)
    parts = ("data", "metric", "grid", "learning", "iterations")
    compute(study, parts=parts, on_change=draw_unfinished)
    assert unfinished >= {"heat_map", "learning", "iterations"}
