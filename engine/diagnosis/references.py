"""Reference models: a few strong, unlike models on the study's own fits. Their lowest held-out
error estimates the Bayes error. Nothing here depends on the selected family or point."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.analyses.losses import Losses, RowLosses, Tally
from engine.analyses.subsets import Excerpt, excerpt, first_repeat, shuffler, thinned
from engine.arrays import Floats
from engine.dataset import Dataset
from engine.diagnosis.gaussian import smooth_predictions
from engine.diagnosis.remedies import named
from engine.jobs import BUSY, Job, Progress
from engine.metrics import METRICS, Metric
from engine.models import family_named
from engine.models.encoding import Encoding
from engine.settings import Changes
from engine.splits.plan import Fit, Plan, SetName
from engine.study import Fitting

TREES = "boosting"
MOST_FITS = 10
# Over all fits together.
TRAINING_CELLS = 600_000
MOST_TRAINING_ROWS = 60_000
MOST_HELD_OUT_ROWS = 20_000
FEWEST_TRAINING_ROWS = 1000
SMOOTH_ROWS = 20_000
SMOOTH_COLUMNS = 60


@dataclass(frozen=True, eq=False)
class Trial:
    """The fits that the references are trained on."""

    fits: Sequence[Fit]
    sets: tuple[SetName, ...]
    excerpt: Excerpt  # The same fits on a dataset of their rows alone.
    seed: int
    note: str


@dataclass(frozen=True, eq=False)
class Entry:
    label: str
    predicted: Sequence[Mapping[SetName, Floats]]  # For each fit of the trial.
    changes: Changes = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Reference:
    label: str
    losses: Losses  # On the held-out sets.
    squared: float  # MSE or Brier score, on the set that is drawn like the training rows.
    changes: Changes  # These make it the selected model; empty if no family offers it.


@dataclass(frozen=True, eq=False)
class References:
    models: tuple[Reference, ...]
    note: str  # Says so if rows were sampled.


def squared_metric(data: Dataset) -> Metric:
    return METRICS["brier" if data.classes else "mse"]


def plan_trial(data: Dataset, plan: Plan) -> Trial:
    whole = first_repeat(plan, MOST_FITS)
    width = sum(min(len(each.levels), 100) if each.is_category else 1 for each in data.features)
    cost = width * (len(data.classes) if len(data.classes) > 2 else 1)
    rows = max(FEWEST_TRAINING_ROWS, min(MOST_TRAINING_ROWS, TRAINING_CELLS // cost) // len(whole))
    held_out = max(FEWEST_TRAINING_ROWS, min(MOST_HELD_OUT_ROWS, 10**7 // width) // len(whole))
    limits: dict[SetName, int] = {"train": rows, **dict.fromkeys(plan.sets[1:], held_out)}
    dealer = shuffler(data, plan, 3)
    fits = [thinned(fit, limits, dealer) for fit in whole]
    note = ""
    if any(fit.size(name) > limit for fit in whole for name, limit in limits.items()):
        note = (
            f"The reference models saw a sample: at most {rows:,} training rows and "
            f"{held_out:,} held-out rows in each fit."
        )
    return Trial(fits, plan.sets[1:], excerpt(data, fits), plan.seed, note)


def tree_entries(trial: Trial) -> Job[tuple[Entry, ...]]:
    """Boosted trees, exactly as their family fits them, so that advice can name that family."""
    yield Progress(text="Fitting the reference models")
    family, data, fits = family_named(TREES), trial.excerpt.data, trial.excerpt.fits
    rows = min(fit.size("train") for fit in fits)
    leaves = (4.0,) if rows < 400 else (4.0, 16.0) if rows < 5000 else (32.0,)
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
        Entry(family.label, each, {"model": TREES, "point": named(axes, point)})
        for point, each in zip(points, predicted, strict=True)
    )


def smooth_entry(trial: Trial) -> Job[Entry]:
    data, fits = trial.excerpt.data, trial.excerpt.fits
    random = np.random.default_rng([trial.seed, 4])
    predicted = []
    for at, fit in enumerate(fits):
        yield Progress(at / len(fits), "Fitting the reference models")
        rows = random.permutation(fit.rows("train"))[: SMOOTH_ROWS // len(fits)]
        encode = Encoding.learn(data.features, data.x[rows]).apply
        x, y = encode(data.x[rows]), data.y[rows]
        query = encode(data.x[np.concatenate([fit.rows(name) for name in trial.sets])])
        kept = _strongest(x, np.eye(len(data.classes))[y.astype(np.intp)] if data.classes else y)
        values = yield from smooth_predictions(
            x[:, kept], y, len(data.classes), query[:, kept], random
        )
        ends = np.cumsum([fit.size(name) for name in trial.sets])
        predicted.append(dict(zip(trial.sets, np.split(values, ends[:-1]), strict=True)))
    return Entry("A smooth kernel model", predicted)


def _strongest(x: Floats, y: Floats) -> list[int]:
    """Of a wide table, the columns that go most with the target."""
    centred = x - x.mean(axis=0)
    links = np.abs(centred.T @ (y - y.mean(axis=0)).reshape(len(y), -1)).max(axis=1)
    strength = links / np.maximum(centred.std(axis=0), 1e-12)
    return sorted(np.argsort(-strength, kind="stable")[:SMOOTH_COLUMNS].tolist())


def score_references(
    data: Dataset, trial: Trial, smooth: Entry, trees: tuple[Entry, ...], metric: Metric
) -> Job[References]:
    def scored(entry: Entry) -> Reference:
        tally, squared = Tally(data, metric), Tally(data, squared_metric(data))
        for fit, predicted in zip(trial.fits, entry.predicted, strict=True):
            squared.add(fit, trial.sets[0], predicted[trial.sets[0]])
            for name in trial.sets:
                tally.add(fit, name, predicted[name])
        error = squared.losses()[trial.sets[0]].error
        return Reference(entry.label, tally.losses(), error, entry.changes)

    forest = {entry: scored(entry) for entry in trees}
    yield BUSY
    best = min(trees, key=lambda entry: np.nan_to_num(forest[entry].squared, nan=np.inf))
    blended = [
        {name: (one[name] + other[name]) / 2 for name in trial.sets}
        for one, other in zip(smooth.predicted, best.predicted, strict=True)
    ]
    models = scored(smooth), forest[best], scored(Entry("A blend of kernel and trees", blended))
    return References(tuple(each for each in models if np.isfinite(each.squared)), trial.note)


def carried_over(sampled: RowLosses, anchor: RowLosses) -> RowLosses:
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
