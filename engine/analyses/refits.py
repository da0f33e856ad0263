"""Refits on resampled training rows, or on fresh draws, and how their predictions scatter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.analyses.distances import sample_rows
from engine.analyses.profiles import (
    MOST_ROWS,
    leading_columns,
    sweep_of,
    typical_row,
    varied,
)
from engine.analyses.subsets import compacted, first_repeat, shuffler, subsampled, with_probes
from engine.data.dataset import Dataset
from engine.data.examples.generator import Truth
from engine.data.sets import SetName
from engine.data.statistics import as_outputs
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
REACH = 4  # In root mean squared errors; a refit further from the typical one has exploded.


@dataclass(frozen=True, eq=False)
class Resampling:
    """Each fold's fits are its own fit, then its refits. Their validation rows are the held-out
    rows, then the probes: made-up rows along which each fan is drawn."""

    data: Dataset
    folds: Sequence[Sequence[Fit]]
    sweeps: Mapping[str, Floats]  # By column, the values that its probes take.
    probes: Floats  # Their rows, in that order.
    fan_class: int
    fresh: bool = False  # Fresh draws, scored against the true function.
    notes: tuple[Reason, ...] = ()


@dataclass(frozen=True, eq=False)
class Scatter:
    """The refits along one line of points. Squared errors, one for each point."""

    total: Floats
    systematic: Floats  # What the typical model gets wrong: bias² and noise.
    spread: Floats  # Of the refits about it.
    darts: Floats  # (points, refits, 2)
    probed: Floats  # (points, refits, probes)


def resample(data: Dataset, plan: Plan, quick: bool) -> Job[Resampling]:
    whole, held = first_repeat(plan, MOST_FOLDS), plan.like_training
    shuffle = shuffler(data, plan, 5)
    held_out = max(50, HELD_OUT_CELLS // len(whole) // max(2, len(data.classes)))
    limits: dict[SetName, int] = {"train": TRAINING_ROWS[quick], held: held_out}
    each = max(FEWEST_REFITS, REFITS[quick] // len(whole))
    pieces: dict[int, list[Index]] = {}
    samples = [subsampled(fit, limits, shuffle) for fit in whole]
    fits = []
    for sample in samples:
        draws = _bootstrapped(sample.blocks["train"], each, shuffle, pieces)
        fits += [Fit({"train": train, "val": sample.blocks[held]}) for train in draws]
        yield BUSY
    small = compacted(data, fits)
    sweeps, probes = _probes(data, plan)
    notes = [Reason("refits", count=each * len(whole))]
    if (rows := max(fit.size("train") for fit in whole)) > limits["train"]:
        notes.append(Reason("refits_on_a_sample", sampled=limits["train"], rows=rows))
    if any(fit.size(held) > held_out for fit in whole):
        notes.append(Reason("refits_scored_on_a_sample", rows=held_out * len(whole)))
    probed, fits = with_probes(small.data, small.fits, probes)
    folds = [fits[at : at + each + 1] for at in range(0, len(fits), each + 1)]
    shown = int(np.bincount(small.data.y.astype(np.intp)).argmax()) if data.classes else 0
    return Resampling(
        probed, folds, sweeps, probes, 1 if len(data.classes) == 2 else shown, notes=tuple(notes)
    )


def _bootstrapped(
    blocks: tuple[Index, ...], count: int, shuffle: Shuffler, pieces: dict[int, list[Index]]
) -> list[tuple[Index, ...]]:
    """The training set itself, then resamples of it in whole units, drawn with replacement."""
    if sum(map(len, blocks)) < ROW_BY_ROW:
        shuffled, bounds = shuffle.order(np.concatenate(blocks))
        sizes = np.diff(bounds)
        counts = shuffle.random.multinomial(len(sizes), np.full(len(sizes), 1 / len(sizes)), count)
        return [blocks, *((np.repeat(shuffled, np.repeat(each, sizes)),) for each in counts)]
    # Classes are not kept in proportion here: their shares vary from sample to sample too.
    unstratified = replace(shuffle, strata=None)
    for block in blocks:
        if id(block) not in pieces:
            shuffled, bounds = unstratified.order(block)
            parts = min(len(bounds) - 1, -(-BLOCKS // len(blocks)))
            cuts = bounds[np.arange(1, parts) * (len(bounds) - 1) // parts]
            pieces[id(block)] = [np.sort(piece) for piece in np.split(shuffled, cuts)]
    own = tuple(piece for block in blocks for piece in pieces[id(block)])
    drawn = np.sort(shuffle.random.integers(len(own), size=(count, len(own))))
    return [own, *(tuple(own[at] for at in each) for each in drawn)]


def redraw(resampling: Resampling, plan: Plan, truth: Truth, quick: bool) -> Resampling:
    """As many refits, each on fresh rows of its own."""
    random = np.random.default_rng([plan.seed, 6])
    rows = round(float(np.mean([fold[0].size("train") for fold in resampling.folds])))
    count = REFITS[quick] + 1
    x, y = truth.draw(count * rows + FRESH_HELD_OUT, random)
    *trains, held = np.split(np.arange(len(y)), np.arange(1, count + 1) * rows)
    y[held] = truth.at(x[held])
    fits = [Fit({"train": (train,), "val": (held,)}) for train in trains]
    data, fits = with_probes(replace(resampling.data, x=x, y=y), fits, resampling.probes)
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
            predicted[chunk.points, chunk.fit] = chunk.values["val"].reshape(
                len(chunk.points), len(rows), -1
            )
            yield BUSY if count else Progress(number / len(resampling.folds), "Refitting")
        held = len(rows) - probes
        y = data.y[rows[:held]]
        y = as_outputs(y, classes)[:, outputs]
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
    """One point's three squared errors, and its darts, from (1 + refits, rows, outputs)."""
    own, refits = predicted[0], predicted[1:]
    darts = np.full((len(refits), 2), np.nan)
    sound = np.isfinite(refits).all(axis=(1, 2))
    count = int(sound.sum())
    if count < 2 or not np.isfinite(own).all():
        return np.full(3, np.nan), darts

    def squared(values: Floats) -> Floats:
        return np.asarray(np.square(values).sum(axis=-1))

    refits = refits[sound]
    typical = np.median(refits, axis=0)
    with np.errstate(over="ignore"):
        misses = squared(refits - y).mean(axis=1)
        total = misses.mean() if fresh else squared(own - y).mean()
    reach = REACH * min(float(np.median(misses)), limit) ** 0.5 if limit < np.inf else limit
    off = np.clip(refits - typical, -reach, reach)
    centre = typical + off.mean(axis=0)
    # Where the refits fly apart, a row says nothing of what the typical model does.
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
        averaged_out = squared(np.clip(own - centre, -reach, reach)) - spread / count
        systematic -= float(
            np.clip((spread - averaged_out)[stable].mean(), 0, spread[stable].mean())
        )
    darts[sound] = _darts(off.reshape(count, -1) / len(y) ** 0.5)
    return np.array([total, systematic, spread.mean()]), darts


def _darts(offsets: Floats) -> Floats:
    """Each refit at its true distance from the centre, in the direction that it has in the plane
    where the refits differ most."""
    products = offsets @ offsets.T
    values, vectors = np.linalg.eigh(products)
    plane = vectors[:, -2:] * np.sqrt(np.maximum(values[-2:], 0))
    angles = np.arctan2(plane[:, 1], plane[:, 0])
    return np.asarray(np.sqrt(np.diag(products))[:, None] * np.c_[np.cos(angles), np.sin(angles)])
