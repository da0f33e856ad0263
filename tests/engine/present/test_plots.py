import csv
import io
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from engine.analyses.iterations import averaged, stop_early
from engine.data.examples.generator import study_for
from engine.export.figure_csv import as_csv
from engine.pipeline.results import look
from engine.pipeline.scheduler import compute
from engine.pipeline.store import Store
from engine.present.figures.catalogue import figure_named, plots_of, plots_on
from engine.present.figures.error_curves import error_scale
from engine.present.figures.figure import Bars, Dots, Line, Marker, Span
from engine.present.figures.plots import iterations
from engine.present.sentences.ladder import GAP_LABELS
from engine.runtime.errors import InputError
from engine.runtime.formatting import number, percent
from engine.study.schema import EnteredErrors, Recipe, Study
from tests.engine.present.cases import (
    FORMULA,
    LONG_NAME,
    by_key,
    finished,
    layer,
    pasted,
    two_columns,
)
from tests.studies import noisy_cubic

FIT = ("evaluation", "profile")


def rows_of(figure):
    return list(csv.reader(io.StringIO(as_csv(figure).decode("utf-8-sig"))))


def test_every_curve_passes_through_the_selected_models_errors():
    results = finished("cubic")
    figures = by_key(results)
    for label, name in (("Training", "train"), ("Validation", "val")):
        error = pytest.approx(results.evaluation.error(name))
        for key, value in zip(("complexity", "regularisation"), results.point, strict=True):
            line = layer(figures[key], label)
            assert line.y[line.x == value].item() == error
        assert layer(figures["learning"], label).y[-1] == error
        assert next(b for b in figures["ladder"].layers if b.colour == name).value.item() == error
    selected, cells = layer(figures["heat_map"], "Selected"), figures["heat_map"].layers[0]
    assert cells.values[selected.y, selected.x] == error


def test_a_gap_floats_between_the_two_errors_that_it_parts():
    results = finished("cubic", revealed=True)
    figure = by_key(results)["ladder"]
    for gap in (each for each in results.ladder.gaps.values() if each.value is not None):
        row = figure.y.names.index(GAP_LABELS[gap.kind])
        bars = [each for each in figure.layers if each.at.item() == row]
        ends = [results.ladder.errors[rung] for rung in (gap.start, gap.end)]
        length = sum(each.value.item() for each in bars)
        assert [bars[0].start, bars[0].start + length] == pytest.approx(ends)
        assert bars[-1].start + bars[-1].low.item() == pytest.approx(ends[0] + gap.low)


def test_the_variance_gap_starts_with_the_noise_that_the_model_has_fitted():
    results = finished("blend")
    figure, gap = by_key(results)["ladder"], results.ladder.gaps["variance"]
    noise = layer(figure, "Noise that the model has fitted")
    rest = next(each for each in figure.layers if each.colour == "variance")
    assert (noise.colour, noise.start) == ("noise", results.ladder.errors["train"])
    assert noise.value.item() == gap.fitted_noise > 0
    assert rest.value.item() == pytest.approx(results.diagnosis.budget.variance)
    low, high = map(number, results.ladder.intervals["bayes"])
    assert figure.layers[0].texts[0].endswith(f"({low} to {high})")


def test_the_budget_is_one_bar_that_fills_a_hundred_per_cent():
    results = compute(Study(outside=EnteredErrors(train=0.02, train_val=0.09, val=0.1)))
    bars = by_key(results)["budget"].layers
    assert [each.label for each in bars] == ["Noise and bias", "Variance", "Data mismatch"]
    ends = np.array([(each.start, each.start + each.value.item()) for each in bars])
    assert ends == pytest.approx(np.array([(0, 20), (20, 90), (90, 100)]))


def test_the_blend_shows_its_members_and_its_learning_curve():
    results = finished("blend")
    assert [plot.key for plot in plots_on("curves", results)] == ["members", "learning"]
    figure = by_key(results)["members"]
    for name, drawn in (
        ("val", np.concatenate([each.value for each in figure.layers_of(Bars)])),
        ("train", layer(figure, "Training").x),
    ):
        members = (each.errors[name] for each in results.members)
        assert drawn.tolist() == [results.evaluation.error(name), *members]
    assert figure.y.names[1].endswith(f"weight {percent(results.members[0].weight)}")


def test_the_blend_never_waits_for_a_curve_that_it_cannot_have():
    results = look(finished("blend").study, Store())
    assert not {"complexity", "heat_map"} & {plot.key for plot in plots_of(results)}


def test_no_plot_but_the_budget_waits_for_the_diagnosis():
    results = finished("cubic")
    early = replace(results, diagnosis=None, pending=frozenset({"diagnosis"}))
    assert by_key(results).keys() - by_key(early).keys() == {"budget"}


def test_a_region_draws_back_from_the_selected_point_unless_the_verdict_agrees():
    results = finished("cubic", point=(("degree", 2), ("lambda", 0)))
    assert layer(by_key(results)["complexity"], "Underfitting").stop == 2.5
    unsure = replace(results.diagnosis, verdict="inconclusive", fault=None)
    figure = by_key(replace(results, diagnosis=unsure))["complexity"]
    assert layer(figure, "Underfitting").stop == 1.5
    assert "not clearly a fault. The model underfits at 1" in figure.sentence


def test_a_cubic_underfits_below_degree_three_and_the_recommended_setting_is_in_no_region():
    results = finished("cubic")
    figures = by_key(results)
    assert layer(figures["complexity"], "Underfitting").stop == 2.5
    for key, value in zip(("complexity", "regularisation"), results.recommended, strict=True):
        for span in (each for each in figures[key].layers if isinstance(each, Span)):
            assert not (span.start or -np.inf) <= value <= (span.stop or np.inf)


@pytest.mark.parametrize("wild", [1e3, 1e15, np.inf])
def test_one_exploding_point_does_not_flatten_a_curve(wild):
    x = np.arange(5.0)
    train, val = np.array([4, 3, 2, 1.9, 1.8]), np.array([4.2, 3.2, 2.3, 2.6, wild])
    scale = error_scale("MSE", [Line("", "train", x, train), Line("", "val", x, val)])
    assert scale.kind == "linear"
    assert scale.limits[0] <= 1.8 and 4.2 <= scale.limits[1] < 8


def test_the_fitted_curve_is_the_least_squares_cubic_of_the_rows_drawn():
    figure = by_key(finished("cubic", point=(("degree", 3), ("lambda", 0))))["fitted_curve"]
    rows, curve = figure.layers
    assert curve.y == pytest.approx(np.polyval(np.polyfit(rows.x, rows.y, 3), curve.x))


@pytest.mark.parametrize("revealed", [False, True])
def test_test_rows_are_never_drawn(revealed):
    results, columns = finished("cubic", revealed), noisy_cubic(120)
    clouds = [
        each for figure in by_key(results).values() for each in figure.layers if type(each) is Dots
    ]
    drawn = np.concatenate([values for each in clouds for values in (each.x, each.y)])
    for values in columns.values():
        assert np.isin(values[results.plan.final], drawn).all()
        assert not np.isin(values[results.plan.test], drawn).any()


def test_the_fit_follows_the_most_telling_column_until_another_is_chosen():
    for shown, expected in (((), "strong"), (("weak",), "weak"), (("gone",), "strong")):
        results = compute(pasted(two_columns(), max_degree=2, shown=shown), parts=FIT)
        assert figure_named(results, "fitted_curve").x.label == expected


def test_a_sample_says_that_it_is_one_and_a_wild_row_does_not_squeeze_the_rest():
    columns = noisy_cubic(5000)
    columns["x"][:8] = 999
    results = compute(pasted(columns, max_degree=3), parts=FIT)
    curve, predicted = (figure_named(results, key) for key in ("fitted_curve", "predicted"))
    assert curve.sampled == "2,000 of 4,000 rows drawn"
    assert predicted.sampled == "2,000 of 4,000 predictions drawn"
    assert curve.x.limits[1] <= 2


def test_a_classifiers_plots_agree_with_scikit_learn():
    results = finished("binary")
    figures, held = by_key(results), results.evaluation.held_out["val"]
    positive, score = held.actual == 1, held.predicted[:, 1]
    counts = metrics.confusion_matrix(held.actual, held.decided)
    assert (figures["confusion"].layers[0].values == counts).all()
    roc, steps, calibration = (
        layer(figures[key], "b") for key in ("roc", "precision_recall", "calibration")
    )
    false, true, _ = metrics.roc_curve(positive, score, drop_intermediate=False)
    assert np.allclose([roc.x, roc.y], [false, true])
    assert number(metrics.roc_auc_score(positive, score)) in figures["roc"].sentence
    average = metrics.average_precision_score(positive, score)
    assert np.trapezoid(steps.y, steps.x) == pytest.approx(average)
    assert number(average) in figures["precision_recall"].sentence
    assert np.allclose(
        [calibration.y, calibration.x],
        calibration_curve(positive, score, n_bins=4, strategy="uniform"),
    )


def test_the_decision_regions_lie_under_the_rows_of_their_class():
    figure = by_key(finished("binary"))["regions"]
    patches, *clouds = figure.layers
    assert (figure.x.label, figure.y.label) == ("strong", "weak")
    for cloud in clouds:
        under = patches.chosen[patches.y.searchsorted(cloud.y), patches.x.searchsorted(cloud.x)]
        assert np.mean(under == cloud.colour) > 0.8


def test_generated_data_shows_its_truth_beside_the_estimates():
    results = compute(study_for(Recipe(rows=80)))
    figures = by_key(results)
    for key in ("fitted_curve", "fan"):
        true = layer(figures[key], "True function")
        assert true.y == pytest.approx(results.truth.function.compute(true.x))
    figure = figures["bias_variance_complexity"]
    assert layer(figure, "True noise").y == pytest.approx(results.truth.noise_variance)
    parts = sum(layer(figure, label).y for label in ("Bias²", "Variance", "Noise"))
    assert parts == pytest.approx(layer(figure, "Total").y)


def test_the_moved_column_comes_first_with_both_distributions():
    results = finished("awkward")
    figures = by_key(results)
    assert figures["moved"].y.names[0] == figures["distribution-1"].title == results.shift.moved[0]
    training, deployed = figures["distribution-1"].layers
    assert [training.value.sum(), deployed.value.sum()] == pytest.approx([100, 100])
    assert (deployed.value - training.value) @ training.at / 100 == pytest.approx(2, abs=0.6)


def test_the_comparison_shows_each_difference_from_the_selected_model():
    results = finished("cubic")
    bars = next(each for each in by_key(results)["comparison"].layers if isinstance(each, Bars))
    _, line = results.comparison.entries
    errors = np.array([line.error, results.comparison.baseline.error])
    assert bars.label == "Clearly worse"
    assert bars.value == pytest.approx(errors - results.evaluation.error("val"))


def test_the_numbers_are_written_in_full():
    figure = by_key(finished("cubic"))["complexity"]
    header, *rows = rows_of(figure)
    line = layer(figure, "Validation")
    written = np.array([row[1:] for row in rows if row[0] == "Validation"], dtype=float)
    assert header[:3] == ["series", "Degree", "MSE (y)²"]
    assert ([line.x, line.y, line.low, line.high] == written.T).all()


def test_no_cell_of_any_plots_numbers_is_a_formula():
    tables = map(rows_of, by_key(finished("awkward")).values())
    cells = {cell for rows in tables for row in rows for cell in row}
    assert f"'{FORMULA}" in cells
    assert not [cell for cell in cells if cell.startswith("=")]


def test_a_plot_that_is_unfinished_or_unknown_is_refused_with_a_remedy():
    with pytest.raises(InputError, match="not finished"):
        figure_named(look(pasted(noisy_cubic()), Store()), "learning")
    with pytest.raises(InputError, match="no plot “roc”"):
        figure_named(finished("cubic"), "roc")


def test_the_ladder_says_that_the_test_error_is_sealed():
    assert by_key(finished("cubic"))["ladder"].layers[-1].texts == ("sealed",)


def test_a_recommendation_off_the_curve_names_the_penalty_that_it_needs():
    results = finished("cubic", point=(("degree", 1), ("lambda", 100)))
    marker = layer(
        by_key(results)["complexity"], f"Recommended with λ {number(results.recommended[1])}"
    )
    assert marker.x == results.recommended[0]


@pytest.mark.parametrize(("last", "offered"), [(1.001, False), (1.5, True)])
def test_stopping_early_is_offered_only_where_it_helps(last, offered):
    errors = np.array([[[3, 3], [1, 1], [0.9, last]]])
    curve = averaged("Epochs", np.arange(1, 4), errors, ("train", "val"))
    figure = iterations.PLOTS[0].make(stop_early(curve, None, (("degree", 1),)))
    assert any(isinstance(each, Marker) for each in figure.layers) == offered
    assert (figure.action is not None) == offered == ("helps" in figure.sentence)


def test_a_long_target_is_not_spelled_out_in_the_units():
    columns = noisy_cubic(60)
    columns[LONG_NAME] = columns.pop("y")
    results = compute(pasted(columns, max_degree=1), parts=("curves", "metric", "data"))
    assert by_key(results)["complexity"].y.label.startswith("MSE (target)²")
