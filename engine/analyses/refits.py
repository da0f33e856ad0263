"""Refits on resampled training rows, or on fresh draws, and how their predictions scatter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.analyses.profiles import MOST_ROWS, leading_columns, sweep_of, typical_row, varied
from engine.analyses.subsets import compacted, first_repeat, make_shuffler, subsampled, with_probes
from engine.data.dataset import Dataset
from engine.data.examples.generator import Truth
from engine.data.sets import SetName
from engine.data.statistics import as_outputs, sample_rows
from engine.models.family import Learner, Point
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Job, Progress
from engine.runtime.reasons import Reason
from engine.splits.plan import Fit, Plan
from engine.splits.shuffler import Shuffler

MOST_FOLDS = 5
# For a family whose fits cost little, and for any other.
REFITS = {True: 40, False: 16}
TRAINING_ROWS = {True: 50_000, False: 10_000}
FEWEST_REFITS = 4  # In each fold.
HELD_OUT_CELLS = 6000
BLOCKS = 24
ROW_BY_ROW = 2000  # Fewer rows are resampled one by one; more, in shared random blocks.
FAN_COLUMNS, FAN_CELLS = 12, 60
FRESH_HELD_OUT = 1000
CLIP = 4  # A refit's distance from the median prediction is clipped to so many RMSEs.


@dataclass(frozen=True, eq=False)
class Resampling:
    """Each fold has its original fit, then its refits. Their validation rows are the held-out rows,
    then the probes: synthetic rows that vary one column at a time, for the plot of the refits."""

    data: Dataset
    folds: Sequence[Sequence[Fit]]
    sweeps: Mapping[str, Floats]  # By column, the values that its probes take.
    probes: Floats  # Their rows, in that order.
    fan_class: int  # The class whose probability is plotted.
    fresh: bool = False  # Fresh draws, scored against the true function.
    notes: tuple[Reason, ...] = ()


@dataclass(frozen=True, eq=False)
class Scatter:
    """The refits' mean squared errors, at each point along one axis of the grid."""

    total: Floats
    systematic: Floats  # The mean model's error: bias² plus noise.
    spread: Floats  # The variance of the refits.
    darts: Floats  # (points, refits, 2): each refit's offset from the mean model, in a plane.
    probed: Floats  # (points, refits, probes) predictions.


def resample(data: Dataset, plan: Plan, quick: bool) -> Job[Resampling]:
    whole, held = first_repeat(plan, MOST_FOLDS), plan.like_training
    shuffler = make_shuffler(data, plan, 5)
    held_out = max(50, HELD_OUT_CELLS // len(whole) // max(2, len(data.classes)))
    limits: dict[SetName, int] = {"train": TRAINING_ROWS[quick], held: held_out}
    each = max(FEWEST_REFITS, REFITS[quick] // len(whole))
    pieces: dict[int, list[Index]] = {}
    samples = [subsampled(fit, limits, shuffler) for fit in whole]
    fits = []
    for sample in samples:
        draws = _bootstrapped(sample.blocks["train"], each, shuffler, pieces)
        fits += [Fit({"train": train, "val": sample.blocks[held]}) for train in draws]
        yield BUSY
    small, fits = compacted(data, fits)
    sweeps, probes = _probes(data, plan)
    notes = [Reason("refits", count=each * len(whole))]
    if (rows := max(fit.size("train") for fit in whole)) > limits["train"]:
        notes.append(Reason("refits_on_a_sample", sampled=limits["train"], rows=rows))
    if any(fit.size(held) > held_out for fit in whole):
        notes.append(Reason("refits_scored_on_a_sample", rows=held_out * len(whole)))
    probed, fits = with_probes(small, fits, probes)
    folds = [fits[at : at + each + 1] for at in range(0, len(fits), each + 1)]
    commonest = int(np.bincount(small.y.astype(np.intp)).argmax()) if data.classes else 0
    fan_class = 1 if len(data.classes) == 2 else commonest
    return Resampling(probed, folds, sweeps, probes, fan_class, notes=tuple(notes))


def _bootstrapped(
    blocks: tuple[Index, ...], count: int, shuffler: Shuffler, pieces: dict[int, list[Index]]
) -> list[tuple[Index, ...]]:
    """The training set itself, then bootstrap samples of it that keep groups whole."""
    if sum(map(len, blocks)) < ROW_BY_ROW:
        shuffled, bounds = shuffler.order(np.concatenate(blocks))
        sizes = np.diff(bounds)
        counts = shuffler.random.multinomial(len(sizes), np.full(len(sizes), 1 / len(sizes)), count)
        return [blocks, *((np.repeat(shuffled, np.repeat(each, sizes)),) for each in counts)]
    # Classes are not kept in proportion here: their shares vary from sample to sample too.
    unstratified = replace(shuffler, strata=None)
    for block in blocks:
        if id(block) not in pieces:
            shuffled, bounds = unstratified.order(block)
            parts = min(len(bounds) - 1, -(-BLOCKS // len(blocks)))
            cuts = bounds[np.arange(1, parts) * (len(bounds) - 1) // parts]
            pieces[id(block)] = [np.sort(piece) for piece in np.split(shuffled, cuts)]
    own = tuple(piece for block in blocks for piece in pieces[id(block)])
    drawn = np.sort(shuffler.random.integers(len(own), size=(count, len(own))))
    return [own, *(tuple(own[at] for at in each) for each in drawn)]


def redraw(resampling: Resampling, plan: Plan, truth: Truth, quick: bool) -> Resampling:
    """The same number of refits, each on a fresh sample from the generator."""
    random = np.random.default_rng([plan.seed, 6])
    rows = round(float(np.mean([fold[0].size("train") for fold in resampling.folds])))
    count = REFITS[quick] + 1
    x, y = truth.draw(count * rows + FRESH_HELD_OUT, random)
    *trains, held = np.split(np.arange(len(y)), np.arange(1, count + 1) * rows)
    y[held] = truth.at(x[held])
    fits = [Fit({"train": (train,), "val": (held,)}) for train in trains]
    fresh = replace(resampling.data, x=x, y=y, units=None)
    data, fits = with_probes(fresh, fits, resampling.probes)
    return replace(resampling, data=data, folds=[fits], fresh=True)


def _probes(data: Dataset, plan: Plan) -> tuple[dict[str, Floats], Floats]:
    most = max(1, min(FAN_COLUMNS, FAN_CELLS // max(1, len(data.classes))))
    numeric = [at for at in leading_columns(data, plan) if not data.features[at].is_category]
    rows, typical = sample_rows(plan.final, MOST_ROWS), typical_row(data, plan.final)
    # The leading column is the one that is looked at most.
    sweeps = [sweep_of(data, rows, at, 120 if at == numeric[0] else 40) for at in numeric[:most]]
    probes = np.vstack([data.x[:0], *(varied(typical, sweep) for sweep in sweeps)])
    return {data.features[sweep.column].name: sweep.values for sweep in sweeps}, probes


def refit(learner: Learner, resampling: Resampling, points: tuple[Point, ...]) -> Job[Scatter]:
    data, probes = resampling.data, len(resampling.probes)
    classes = len(data.classes)
    # Two classes are scored by one probability.
    outputs = slice(1, 2) if classes == 2 else slice(None)
    found = []
    for number, fits in enumerate(resampling.folds):
        rows = fits[0].rows("val")
        predicted = np.full((len(points), len(fits), len(rows), max(1, classes)), np.nan)
        for count, chunk in enumerate(learner.predictions(fits, points, ("val",))):
            if isinstance(chunk, Progress):
                yield chunk
                continue
            values = chunk.values["val"].reshape(len(chunk.points), len(rows), -1)
            predicted[chunk.points, chunk.fit] = values
            yield BUSY if count else Progress(number / len(resampling.folds), "Refitting")
        held = len(rows) - probes
        y = as_outputs(data.y[rows[:held]], classes)[:, outputs]
        limit = np.inf if classes else float(np.nanvar(data.y))
        each = []
        for values in predicted:
            each.append(_scatter(values[:, :held, outputs], y, limit, resampling.fresh))
            yield BUSY
        errors, darts = (np.array(part) for part in zip(*each, strict=True))
        found.append((errors, darts, predicted[:, 1:, held:, resampling.fan_class]))
    total, systematic, spread = np.mean([each[0] for each in found], axis=0).T
    darts, probed = (np.concatenate([each[at] for each in found], axis=1) for at in (1, 2))
    return Scatter(total, systematic, spread, darts, probed)


def _scatter(predicted: Floats, y: Floats, limit: float, fresh: bool) -> tuple[Floats, Floats]:
    """One point's total, systematic and spread, and darts, from (1 + refits, rows, outputs)."""
    original, refits = predicted[0], predicted[1:]
    darts = np.full((len(refits), 2), np.nan)
    finite = np.isfinite(refits).all(axis=(1, 2))
    count = int(finite.sum())
    if count < 2 or not np.isfinite(original).all():
        return np.full(3, np.nan), darts

    def squared(values: Floats) -> Floats:
        return np.asarray(np.square(values).sum(axis=-1))

    refits = refits[finite]
    median = np.median(refits, axis=0)
    with np.errstate(over="ignore"):
        errors = squared(refits - y).mean(axis=1)
        total = errors.mean() if fresh else squared(original - y).mean()
    reach = CLIP * min(float(np.median(errors)), limit) ** 0.5 if limit < np.inf else limit
    off = np.clip(refits - median, -reach, reach)
    centre = median + off.mean(axis=0)
    # Rows on which the refits diverge cannot estimate the mean model.
    stable = np.abs(off).mean(axis=0).max(axis=-1) <= reach / 2
    off -= off.mean(axis=0)
    spread = squared(off).sum(axis=0) / (count - 1)
    systematic = -np.inf
    if stable.any():
        systematic = float((squared(centre - y) - spread / count)[stable].mean())
    if stable.any() and not fresh:
        # The refits are all resampled from one table, so their mean still has that table's
        # sampling error, which is variance and not bias. It is estimated as their spread, less
        # what bagging removes: the squared distance from their mean to the original fit.
        averaged_out = squared(np.clip(original - centre, -reach, reach)) - spread / count
        sampling_error = (spread - averaged_out)[stable].mean()
        systematic -= float(np.clip(sampling_error, 0, spread[stable].mean()))
    darts[finite] = _darts(off.reshape(count, -1) / len(y) ** 0.5)
    return np.array([total, systematic, spread.mean()]), darts


def _darts(offsets: Floats) -> Floats:
    """Each refit as a point in the plane, at its true distance from the mean model, and at its
    angle in the first two principal components."""
    products = offsets @ offsets.T
    values, vectors = np.linalg.eigh(products)
    plane = vectors[:, -2:] * np.sqrt(np.maximum(values[-2:], 0))
    angles = np.arctan2(plane[:, 1], plane[:, 0])
    return np.asarray(np.sqrt(np.diag(products))[:, None] * np.c_[np.cos(angles), np.sin(angles)])
