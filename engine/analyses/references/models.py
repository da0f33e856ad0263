"""Fitting and scoring the reference models, none of which depends on the selected model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from engine import policy
from engine.analyses.grid import named_point
from engine.analyses.losses import LossAccumulator, Losses, RowLosses
from engine.analyses.references.gaussian import gaussian_process_predictions
from engine.analyses.references.terms import LINE, BasisTerm, choose_terms, term_values
from engine.analyses.subsets import compacted, first_repeat, make_shuffler, subsampled
from engine.data.dataset import Dataset, Feature
from engine.data.metrics import METRICS, Metric
from engine.data.sets import SetName
from engine.data.statistics import as_outputs, linear_strength
from engine.models import family_named
from engine.models.design.encoding import Encoding
from engine.models.streams import collect
from engine.runtime.arrays import Floats
from engine.runtime.errors import InputError
from engine.runtime.jobs import BUSY, Job, Progress
from engine.runtime.reasons import Reason
from engine.splits.plan import Fit, Plan
from engine.study.schema import Fitting
from engine.study.settings import Changes

TREES = "boosting"
BLEND = Reason("blend_of_two")

# A new column that would help: the name of a basis function, and the columns that it takes.
Suggestion = tuple[str, tuple[str, ...]]


@dataclass(frozen=True, eq=False)
class ReferenceFits:
    """The fits that the references are trained on."""

    fits: Sequence[Fit]
    sets: tuple[SetName, ...]
    data: Dataset  # Just the rows of those fits.
    compact_fits: Sequence[Fit]  # The same fits, with their rows numbered as in `data`.
    seed: int
    notes: tuple[Reason, ...]  # One, if rows were sampled.


@dataclass(frozen=True, eq=False)
class ReferencePredictions:
    name: Reason
    predicted: Sequence[Mapping[SetName, Floats]]  # For each fit.
    changes: Changes = field(default_factory=dict)
    suggestions: tuple[Suggestion, ...] = ()


@dataclass(frozen=True, eq=False)
class Reference:
    name: Reason
    losses: Losses  # On the held-out sets.
    squared: float  # MSE or Brier score, on the set that is drawn like the training rows.
    changes: Changes  # These make it the selected model; empty if no family offers it.
    suggestions: tuple[Suggestion, ...]


@dataclass(frozen=True, eq=False)
class References:
    models: tuple[Reference, ...]
    notes: tuple[Reason, ...]


def squared_metric(data: Dataset) -> Metric:
    return METRICS["brier" if data.classes else "mse"]


def plan_references(data: Dataset, plan: Plan) -> ReferenceFits:
    whole = first_repeat(plan, policy.REFERENCE_FITS)
    width = sum(min(len(each.levels), 100) if each.is_category else 1 for each in data.features)
    cost = width * (len(data.classes) if len(data.classes) > 2 else 1)
    # These budgets are shared by all the fits.
    rows = min(policy.REFERENCE_TRAINING_ROWS, policy.REFERENCE_TRAINING_CELLS // cost)
    held_out = min(policy.REFERENCE_HELD_OUT_ROWS, 10**7 // width)
    rows, held_out = (max(policy.FEWEST_REFERENCE_ROWS, n // len(whole)) for n in (rows, held_out))
    limits: dict[SetName, int] = {"train": rows, **dict.fromkeys(plan.sets[1:], held_out)}
    shuffler = make_shuffler(data, plan, 3)
    # Time-ordered folds differ from one another, so all of them are kept.
    needed = -(-policy.ENOUGH_HELD_OUT_ROWS // min(held_out, whole[0].size(plan.like_training)))
    chosen = whole[:needed] if plan.times is None else whole
    fits = [subsampled(fit, limits, shuffler) for fit in chosen]
    sampled = len(fits) < len(whole) or any(whole[-1].size(name) > limits[name] for name in limits)
    largest = max(fit.size("train") for fit in fits)
    note = Reason("references_on_a_sample", fits=len(fits), rows=largest)
    return ReferenceFits(fits, plan.sets[1:], *compacted(data, fits), plan.seed, (note,) * sampled)


def predict_by_trees(setup: ReferenceFits) -> Job[tuple[ReferencePredictions, ...]]:
    """Boosted trees, exactly as their family fits them, so that advice can name that family."""
    yield Progress(text="Fitting the reference models")
    family, data, fits = family_named(TREES), setup.data, setup.compact_fits
    rows = min(fit.size("train") for fit in fits)
    leaves = (4.0,) if rows < 400 else (4.0, 16.0) if rows < 5000 else (32.0,)
    if len(leaves) > 1 and len(data.features) > policy.WIDE_TABLE_COLUMNS:
        leaves = (8.0,)
    points = [(each, 10.0) for each in leaves]
    predicted: list[list[dict[SetName, Floats]]] = [[{} for _ in fits] for _ in points]
    learner = family.learner(data, Fitting(), setup.seed)
    for chunk in (yield from collect(learner.predictions(fits, points, setup.sets))):
        for name, values in chunk.values.items():
            for at, each in zip(chunk.points, values, strict=True):
                predicted[at][chunk.fit][name] = each
    axes, label = family.axes(data, rows, Fitting()), Reason("family", label=family.label)
    return tuple(
        ReferencePredictions(label, each, {"model": TREES, "point": named_point(axes, point)})
        for point, each in zip(points, predicted, strict=True)
    )


@dataclass(frozen=True, eq=False)
class _Encoded:
    """One fit's training rows, in random order, and its held-out rows, as plain numbers."""

    x: Floats
    y: Floats
    query: Floats
    numbers: Mapping[int, str]  # The numeric columns' names by position, the strongest first.


def _encoded(setup: ReferenceFits, fit: Fit, most_rows: int | None = None) -> _Encoded:
    data = setup.data
    rows = np.random.default_rng([setup.seed, 4]).permutation(fit.rows("train"))[:most_rows]
    encode = Encoding.learn(data.features, data.x[rows]).apply
    x, y = encode(data.x[rows]), data.y[rows]
    query = encode(data.x[np.concatenate([fit.rows(name) for name in setup.sets])])
    targets = as_outputs(y, len(data.classes))
    strength = np.maximum(linear_strength(x, targets), linear_strength(np.abs(x), targets))
    kept = np.argsort(-strength, kind="stable")[: policy.REFERENCE_COLUMNS].tolist()
    names = [each.name for each in data.features if not each.is_category]
    numbers = {at: names[column] for at, column in enumerate(kept) if column < len(names)}
    return _Encoded(x[:, kept], y, query[:, kept], numbers)


def _by_set(setup: ReferenceFits, fit: Fit, values: Floats) -> dict[SetName, Floats]:
    ends = np.cumsum([fit.size(name) for name in setup.sets])
    return dict(zip(setup.sets, np.split(values, ends[:-1]), strict=True))


def predict_by_kernel(setup: ReferenceFits) -> Job[ReferencePredictions]:
    fits, classes = setup.compact_fits, len(setup.data.classes)
    predicted = []
    for at, fit in enumerate(fits):
        yield Progress(at / len(fits), "Fitting the reference models")
        rows = _encoded(setup, fit, policy.KERNEL_ROWS // min(len(fits), 2))
        values = yield from gaussian_process_predictions(rows.x, rows.y, classes, rows.query)
        predicted.append(_by_set(setup, fit, values))
    return ReferencePredictions(Reason("kernel_model"), predicted)


def predict_by_terms(setup: ReferenceFits) -> Job[ReferencePredictions | None]:
    """A linear or logistic model of terms that are chosen on each fit's training rows."""
    fits, classes = setup.compact_fits, setup.data.classes
    if len(classes) > policy.TERM_SEARCH_CLASSES:
        return None
    predicted, votes = [], Counter[Suggestion]()
    for at, fit in enumerate(fits):
        yield Progress(at / len(fits), "Fitting the reference models")
        rows = _encoded(setup, fit)
        terms = []
        # One search for each class against the rest. Two classes need only one.
        indicators = [1.0 * (rows.y == each) for each in range(len(classes) == 2, len(classes))]
        for y in indicators or [rows.y]:
            terms += yield from choose_terms(rows.x, y, list(rows.numbers))
        terms = list(dict.fromkeys(terms)) or [BasisTerm(LINE, (0,))]
        nonlinear = (
            (term.shape.name, tuple(sorted(rows.numbers[column] for column in term.columns)))
            for term in terms
            if term.shape is not LINE
        )
        votes.update(list(dict.fromkeys(nonlinear)))
        query = np.clip(rows.query, 2 * rows.x.min(axis=0), 2 * rows.x.max(axis=0))
        known, query = (term_values(terms, each.T).T for each in (rows.x, query))
        features = tuple(Feature(str(place), "number") for place in range(len(terms)))
        data = replace(setup.data, features=features, x=known, y=rows.y)
        learner = family_named("polynomial").learner(data, Fitting(), setup.seed)
        penalty = (0.05 if classes else 1e-6) / len(known)
        try:
            model = yield from learner.model(np.arange(len(known)), (1.0, penalty))
        except InputError:
            return None
        predicted.append(_by_set(setup, fit, (yield from model.predict(query))))
    agreed = tuple(each for each, count in votes.items() if count > len(fits) / 2)
    suggestions = agreed[: policy.MOST_SUGGESTED_TERMS]
    return ReferencePredictions(Reason("chosen_terms"), predicted, suggestions=suggestions)


def score_references(
    data: Dataset,
    setup: ReferenceFits,
    others: tuple[ReferencePredictions | None, ...],
    trees: tuple[ReferencePredictions, ...],
    metric: Metric,
) -> Job[References]:
    def scored(entry: ReferencePredictions) -> Reference:
        chosen, squared = LossAccumulator(data, metric), LossAccumulator(data, squared_metric(data))
        for fit, predicted in zip(setup.fits, entry.predicted, strict=True):
            squared.add(fit, setup.sets[0], predicted[setup.sets[0]])
            for name in setup.sets:
                chosen.add(fit, name, predicted[name])
        error = squared.losses()[setup.sets[0]].error
        return Reference(entry.name, chosen.losses(), error, entry.changes, entry.suggestions)

    found = {}
    for entry in filter(None, (*others, *trees)):
        found[entry] = scored(entry)
        yield BUSY
    finite = [entry for entry in found if np.isfinite(found[entry].squared)]
    ranked = sorted(finite, key=lambda entry: found[entry].squared)
    worse_trees = [entry for entry in ranked if entry in trees][1:]
    ranked = [entry for entry in ranked if entry not in worse_trees]
    models = [found[entry] for entry in ranked]
    if len(ranked) > 1:
        blended = [
            {name: (one[name] + other[name]) / 2 for name in setup.sets}
            for one, other in zip(ranked[0].predicted, ranked[1].predicted, strict=True)
        ]
        models.append(scored(ReferencePredictions(BLEND, blended)))
    return References(tuple(models), setup.notes)


def extend_to_all_rows(sampled: RowLosses, anchor: RowLosses) -> RowLosses:
    """Losses on a sample of rows, extended to all rows by a control variate: the losses of the
    `anchor` model, which has them all, plus the paired difference on the sample. Otherwise the
    sampling error would pass for a gap."""
    if len(sampled.rows) >= len(anchor.rows):
        return sampled
    at = np.searchsorted(anchor.rows, sampled.rows)
    there = float(anchor.loss[at] @ sampled.weight)
    # Scaled, so that a weak anchor's sampling error does not swamp a strong model's error.
    loss = anchor.loss * (sampled.error / there if there else 1.0)
    loss[at] += (sampled.loss - loss[at]) * sampled.weight / anchor.weight[at]
    return RowLosses(anchor.rows, loss, anchor.weight)
