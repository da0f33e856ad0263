"""Reference models: a few strong, unlike models on the study's own fits. Their lowest held-out
error estimates the Bayes error. Nothing here depends on the selected family or point."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from engine.analyses.grid import named_point
from engine.analyses.losses import LossAccumulator, Losses, RowLosses
from engine.analyses.references.gaussian import smooth_predictions
from engine.analyses.references.terms import LINE, BasisTerm, choose_terms, term_values
from engine.analyses.subsets import Excerpt, excerpt, first_repeat, shuffler, thinned
from engine.data.dataset import Dataset, Feature
from engine.data.metrics import METRICS, Metric
from engine.data.sets import SetName
from engine.models import family_named
from engine.models.design.encoding import Encoding
from engine.runtime.arrays import Floats
from engine.runtime.errors import InputError
from engine.runtime.formatting import counted
from engine.runtime.jobs import BUSY, Job, Progress
from engine.splits.plan import Fit, Plan
from engine.study.schema import Fitting
from engine.study.settings import Changes

TREES = "boosting"
BLEND = "A blend of two models"
MOST_FITS = 10
# Over all fits together.
TRAINING_CELLS = 600_000
MOST_TRAINING_ROWS = 60_000
MOST_HELD_OUT_ROWS = 20_000
ENOUGH_HELD_OUT_ROWS = 8000
FEWEST_TRAINING_ROWS = 1000
SMOOTH_ROWS = 10_000  # For one fit; half as many for each of several.
WIDE = 50  # Columns, past which trees are slow, and one size of tree must do.
MOST_COLUMNS = 60
MOST_CLASSES_FOR_TERMS = 3  # Each class is a search of its own.
MOST_IDEAS = 3


@dataclass(frozen=True, eq=False)
class ReferenceFits:
    """The fits that the references are trained on."""

    fits: Sequence[Fit]
    sets: tuple[SetName, ...]
    excerpt: Excerpt  # The same fits on a dataset of their rows alone.
    seed: int
    note: str


@dataclass(frozen=True, eq=False)
class ReferencePredictions:
    label: str
    predicted: Sequence[Mapping[SetName, Floats]]  # For each fit of the trial.
    changes: Changes = field(default_factory=dict)
    ideas: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Reference:
    label: str
    losses: Losses  # On the held-out sets.
    squared: float  # MSE or Brier score, on the set that is drawn like the training rows.
    changes: Changes  # These make it the selected model; empty if no family offers it.
    ideas: tuple[str, ...]  # New columns that it found useful, such as “the square of x”.


@dataclass(frozen=True, eq=False)
class References:
    models: tuple[Reference, ...]
    note: str  # Says so if rows were sampled.


def squared_metric(data: Dataset) -> Metric:
    return METRICS["brier" if data.classes else "mse"]


def plan_references(data: Dataset, plan: Plan) -> ReferenceFits:
    whole = first_repeat(plan, MOST_FITS)
    width = sum(min(len(each.levels), 100) if each.is_category else 1 for each in data.features)
    cost = width * (len(data.classes) if len(data.classes) > 2 else 1)
    rows = max(FEWEST_TRAINING_ROWS, min(MOST_TRAINING_ROWS, TRAINING_CELLS // cost) // len(whole))
    held_out = max(FEWEST_TRAINING_ROWS, min(MOST_HELD_OUT_ROWS, 10**7 // width) // len(whole))
    limits: dict[SetName, int] = {"train": rows, **dict.fromkeys(plan.sets[1:], held_out)}
    dealer = shuffler(data, plan, 3)
    # Fits that follow time differ from one another, so none stands for the rest.
    needed = -(-ENOUGH_HELD_OUT_ROWS // min(held_out, whole[0].size(plan.like_training)))
    chosen = whole[:needed] if plan.times is None else whole
    fits = [thinned(fit, limits, dealer) for fit in chosen]
    note = ""
    if len(fits) < len(whole) or any(whole[-1].size(name) > limits[name] for name in limits):
        note = (
            f"The reference models saw a sample: {counted(len(fits), 'fit')} of up to "
            f"{max(fit.size('train') for fit in fits):,} training rows."
        )
    return ReferenceFits(fits, plan.sets[1:], excerpt(data, fits), plan.seed, note)


def tree_entries(trial: ReferenceFits) -> Job[tuple[ReferencePredictions, ...]]:
    """Boosted trees, exactly as their family fits them, so that advice can name that family."""
    yield Progress(text="Fitting the reference models")
    family, data, fits = family_named(TREES), trial.excerpt.data, trial.excerpt.fits
    rows = min(fit.size("train") for fit in fits)
    leaves = (4.0,) if rows < 400 else (4.0, 16.0) if rows < 5000 else (32.0,)
    leaves = (8.0,) if len(leaves) > 1 and len(data.features) > WIDE else leaves
    points = [(each, 10.0) for each in leaves]
    predicted: list[list[dict[SetName, Floats]]] = [[{} for _ in fits] for _ in points]
    for chunk in family.learner(data, Fitting(), trial.seed).predictions(fits, points, trial.sets):
        if isinstance(chunk, Progress):
            yield chunk
            continue
        for name, values in chunk.values.items():
            for at, each in zip(chunk.points, values, strict=True):
                predicted[at][chunk.fit][name] = each
    axes = family.axes(data, rows, Fitting())
    return tuple(
        ReferencePredictions(
            family.label, each, {"model": TREES, "point": named_point(axes, point)}
        )
        for point, each in zip(points, predicted, strict=True)
    )


@dataclass(frozen=True, eq=False)
class _Encoded:
    """One fit's training rows, in random order, and its held-out rows, as plain numbers."""

    x: Floats
    y: Floats
    query: Floats
    numbers: Mapping[int, str]  # The numeric columns' names by position, the strongest first.


def _encoded(trial: ReferenceFits, fit: Fit, most_rows: int | None = None) -> _Encoded:
    data = trial.excerpt.data
    rows = np.random.default_rng([trial.seed, 4]).permutation(fit.rows("train"))[:most_rows]
    encode = Encoding.learn(data.features, data.x[rows]).apply
    x, y = encode(data.x[rows]), data.y[rows]
    query = encode(data.x[np.concatenate([fit.rows(name) for name in trial.sets])])
    targets = np.eye(len(data.classes))[y.astype(np.intp)] if data.classes else y[:, None]
    strength = np.maximum(_links(x, targets), _links(np.abs(x), targets))
    kept = np.argsort(-strength, kind="stable")[:MOST_COLUMNS].tolist()
    names = [each.name for each in data.features if not each.is_category]
    numbers = {at: names[column] for at, column in enumerate(kept) if column < len(names)}
    return _Encoded(x[:, kept], y, query[:, kept], numbers)


def _links(x: Floats, targets: Floats) -> Floats:
    """How much each column goes with any of the targets."""
    centred = x - x.mean(axis=0)
    links = np.abs(centred.T @ (targets - targets.mean(axis=0))).max(axis=1)
    return np.asarray(links / np.maximum(centred.std(axis=0), 1e-12))


def _by_set(trial: ReferenceFits, fit: Fit, values: Floats) -> dict[SetName, Floats]:
    ends = np.cumsum([fit.size(name) for name in trial.sets])
    return dict(zip(trial.sets, np.split(values, ends[:-1]), strict=True))


def smooth_entry(trial: ReferenceFits) -> Job[ReferencePredictions]:
    fits, classes = trial.excerpt.fits, len(trial.excerpt.data.classes)
    predicted = []
    for at, fit in enumerate(fits):
        yield Progress(at / len(fits), "Fitting the reference models")
        rows = _encoded(trial, fit, SMOOTH_ROWS // min(len(fits), 2))
        values = yield from smooth_predictions(rows.x, rows.y, classes, rows.query)
        predicted.append(_by_set(trial, fit, values))
    return ReferencePredictions("A smooth kernel model", predicted)


def terms_entry(trial: ReferenceFits) -> Job[ReferencePredictions | None]:
    """A linear or logistic model of terms that are chosen on each fit's training rows."""
    fits, classes = trial.excerpt.fits, trial.excerpt.data.classes
    if len(classes) > MOST_CLASSES_FOR_TERMS:
        return None
    predicted, ideas = [], Counter[str]()
    for at, fit in enumerate(fits):
        yield Progress(at / len(fits), "Fitting the reference models")
        rows = _encoded(trial, fit)
        terms = []
        # Of two classes, either tells the other.
        marks = [1.0 * (rows.y == each) for each in range(len(classes) == 2, len(classes))]
        for y in marks or [rows.y]:
            terms += yield from choose_terms(rows.x, y, list(rows.numbers))
        terms = list(dict.fromkeys(terms)) or [BasisTerm(LINE, (0,))]
        ideas.update(list(dict.fromkeys(term.idea(rows.numbers) for term in terms)))
        query = np.clip(rows.query, 2 * rows.x.min(axis=0), 2 * rows.x.max(axis=0))
        known, query = (term_values(terms, each.T).T for each in (rows.x, query))
        features = tuple(Feature(str(place), "number") for place in range(len(terms)))
        data = replace(trial.excerpt.data, features=features, x=known, y=rows.y)
        learner = family_named("polynomial").learner(data, Fitting(), trial.seed)
        penalty = (0.05 if classes else 1e-6) / len(known)
        try:
            model = yield from learner.model(np.arange(len(known)), (1.0, penalty))
        except InputError:
            return None
        predicted.append(_by_set(trial, fit, (yield from model.predict(query))))
    agreed = tuple(idea for idea, count in ideas.items() if idea and count > len(fits) / 2)
    return ReferencePredictions("A sum of a few chosen terms", predicted, ideas=agreed[:MOST_IDEAS])


def score_references(
    data: Dataset,
    trial: ReferenceFits,
    others: tuple[ReferencePredictions | None, ...],
    trees: tuple[ReferencePredictions, ...],
    metric: Metric,
) -> Job[References]:
    def scored(entry: ReferencePredictions) -> Reference:
        tally, squared = LossAccumulator(data, metric), LossAccumulator(data, squared_metric(data))
        for fit, predicted in zip(trial.fits, entry.predicted, strict=True):
            squared.add(fit, trial.sets[0], predicted[trial.sets[0]])
            for name in trial.sets:
                tally.add(fit, name, predicted[name])
        error = squared.losses()[trial.sets[0]].error
        return Reference(entry.label, tally.losses(), error, entry.changes, entry.ideas)

    found = {}
    for entry in filter(None, (*others, *trees)):
        found[entry] = scored(entry)
        yield BUSY
    sound = [entry for entry in found if np.isfinite(found[entry].squared)]
    ranked = sorted(sound, key=lambda entry: found[entry].squared)
    spare = [entry for entry in ranked if entry in trees][1:]
    ranked = [entry for entry in ranked if entry not in spare]
    models = [found[entry] for entry in ranked]
    if len(ranked) > 1:
        blended = [
            {name: (one[name] + other[name]) / 2 for name in trial.sets}
            for one, other in zip(ranked[0].predicted, ranked[1].predicted, strict=True)
        ]
        models.append(scored(ReferencePredictions(BLEND, blended)))
    return References(tuple(models), trial.note)


def extend_to_all_rows(sampled: RowLosses, anchor: RowLosses) -> RowLosses:
    """Losses on a sample of the anchor's rows, extended to all of them: the anchor's own, plus
    the paired difference. Otherwise the luck of the sample would pass for a gap."""
    if len(sampled.rows) >= len(anchor.rows):
        return sampled
    at = np.searchsorted(anchor.rows, sampled.rows)
    there = float(anchor.loss[at] @ sampled.weight)
    # Scaled, so that a weak anchor's own luck does not swamp a strong model's error.
    loss = anchor.loss * (sampled.error / there if there else 1.0)
    loss[at] += (sampled.loss - loss[at]) * sampled.weight / anchor.weight[at]
    return RowLosses(anchor.rows, loss, anchor.weight)
