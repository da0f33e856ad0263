"""Error as training goes on, and where to stop."""

import numpy as np

from engine import policy
from engine.analyses.iterations import Iterations
from engine.data.dataset import Dataset, Preparation
from engine.data.metrics import Metric
from engine.diagnosis.outside.diagnosed import Outside
from engine.diagnosis.result import Diagnosis
from engine.pipeline.results import Results
from engine.present.figures.error_curves import error_label, error_scale, in_sentence, set_lines
from engine.present.figures.figure import Figure, Layer, Marker, Scale, Span
from engine.present.figures.plot import Plot
from engine.present.sentences.curves import iterations_sentence
from engine.study.schema import Fitting, Logged
from engine.study.settings import Changes

FEW_STEPS, MANY_STEPS = 30, 150


def _stops_early(curve: Iterations) -> bool:
    """The lowest step of a curve that has settled is no stopping point: it gains nothing."""
    best, last = curve.best_step, int(curve.steps[-1])
    if best is None or best == last:
        return False
    cut_short = curve.stopped_at is not None or curve.diverged_at is not None
    return cut_short or curve.error("val", best) < (1 - policy.NOTICEABLE_SHARE) * curve.error(
        "val", last
    )


def _figure(
    iterations: Iterations,
    metric: Metric | None = None,
    data: Dataset | None = None,
    fitting: Fitting | None = None,
    outside: Outside | None = None,
    diagnosis: Diagnosis | None = None,
) -> Figure:
    steps, best = iterations.steps.astype(float), iterations.best_step
    lines = set_lines(steps, iterations.errors, dots=len(steps) <= FEW_STEPS)
    label = error_label(metric, data) if metric and data else outside.label if outside else ""
    kept = fitting.stop_at if fitting else None
    layers: list[Layer] = []
    if iterations.diverged_at is not None:
        layers.append(Span("Diverges", "bad", iterations.diverged_at, None))
    elif iterations.stopped_at is not None:
        layers.append(Span("Out of patience", "muted", iterations.stopped_at, None))
    layers += lines
    early = _stops_early(iterations)
    if best is not None and early and best != kept:
        layers.append(Marker(f"Early stop: {best:,}", "good", best))
    action: tuple[str, Changes] | None = None
    if kept is not None:
        layers.append(Marker(f"Stopped at {kept:,}", "accent", kept))
        action = ("Do not stop", {"stop_at": None})
    elif early and iterations.changes:
        action = ("Stop early", iterations.changes)
    # Most of a long training's change comes in its first steps.
    long = steps[-1] > MANY_STEPS and (outside is None or np.ptp(np.diff(steps)) > 0)
    return Figure(
        "iterations",
        f"Error against {in_sentence(iterations.label)}",
        iterations_sentence(iterations, diagnosis, kept),
        Scale(iterations.label, "log" if long else "linear", whole=True),
        error_scale(label, lines),
        tuple(layers),
        band=iterations.band,
        action=action,
    )


def _applies(results: Results) -> bool:
    if results.study.outside is not None:
        return isinstance(results.study.outside, Logged)
    preparation = results.data.preparation if results.data else Preparation()
    return results.family is None or results.family.shows_iterations(preparation)


PLOTS = (Plot("iterations", "Error against iterations", "curves", (1, 1), _figure, _applies),)
