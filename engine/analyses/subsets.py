"""Fits on parts of the training rows. They are built from shared blocks, so that a solver can sum
each row once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.data.dataset import Dataset
from engine.data.sets import SetName
from engine.runtime.arrays import Floats, Index
from engine.runtime.jobs import BUSY, Job
from engine.splits.plan import Fit, Plan
from engine.splits.shuffler import Shuffler

FEWEST_ROWS = 8
ROWS_PER_CLASS = 3
SMALLEST_SHARE = 0.02
LARGE_FIT = 200_000


@dataclass(frozen=True, eq=False)
class Subsets:
    """`fits[i]` are the fits at the i-th size, the last with all rows. The training rows of
    `fits[i][j]` are a subset of those of `fits[i + 1][j]`."""

    fits: Sequence[Sequence[Fit]]

    @property
    def sizes(self) -> Floats:
        return np.array([np.mean([fit.size("train") for fit in fits]) for fits in self.fits])


def make_shuffler(data: Dataset, plan: Plan, stream: int) -> Shuffler:
    """Shuffles whole groups, copies and stretches of time, and keeps classes in proportion."""
    return Shuffler(
        np.random.default_rng([plan.seed, stream]),
        groups=plan.ties,
        strata=np.nan_to_num(data.y).astype(np.intp) if data.classes else None,
    )


def first_repeat(plan: Plan, most: int) -> list[Fit]:
    """The fits of the first repeat, or `most` of them, evenly spaced."""
    fits = [fit for fit in plan.few_fits if fit.repeat == 0]
    places = np.linspace(0, len(fits) - 1, min(most, len(fits)))
    return [fits[at] for at in places.round().astype(int)]


def subsampled(fit: Fit, limits: Mapping[SetName, int], shuffler: Shuffler) -> Fit:
    """Just these sets, each a random sample within its limit, with every class in proportion."""
    blocks = {}
    for name, limit in limits.items():
        blocks[name] = fit.blocks[name]
        if fit.size(name) > limit:
            blocks[name] = (
                np.sort(replace(shuffler, groups=None).order(fit.rows(name))[0][:limit]),
            )
    return Fit(blocks, fit.repeat)


def compacted(data: Dataset, fits: Sequence[Fit]) -> tuple[Dataset, list[Fit]]:
    """The same fits on a dataset of just their rows, which is quicker to send to a worker."""
    blocks = {id(each): each for fit in fits for run in fit.blocks.values() for each in run}
    used = np.zeros(len(data.y), dtype=bool)
    for block in blocks.values():
        used[block] = True
    place = np.cumsum(used) - 1
    moved = {key: place[block] for key, block in blocks.items()}
    renumbered = [
        Fit({name: tuple(moved[id(each)] for each in run) for name, run in fit.blocks.items()})
        for fit in fits
    ]
    return data.only(used), renumbered


def with_probes(data: Dataset, fits: Sequence[Fit], probes: Floats) -> tuple[Dataset, list[Fit]]:
    """Appends synthetic rows (probes) to every fit's validation rows, to get predictions there."""
    extra = (len(data.y) + np.arange(len(probes)),) if len(probes) else ()
    y = np.append(data.y, np.full(len(probes), data.y[0]))  # A placeholder that nothing scores.
    fits = [
        Fit({**fit.blocks, "val": (*fit.blocks.get("val", ()), *extra)}, rough=True) for fit in fits
    ]
    units = None if data.units is None else np.pad(data.units, (0, len(probes)))
    return replace(data, x=np.vstack([data.x, probes]), y=y, units=units), fits


def nested_subsets(
    data: Dataset, plan: Plan, quick: bool, only: tuple[float, ...] = ()
) -> Job[Subsets]:
    """`quick` is for a family whose fits cost little, which gets more fits and sizes. A very slow
    one names the `only` shares of the rows that it can afford."""
    most = 20 if quick else 10
    fits = first_repeat(plan, most)
    # Only whole repeats are added, so that every row is held out equally often.
    fits += [fit for fit in plan.few_fits if 0 < fit.repeat < most // len(fits)]
    rows = min(fit.size("train") for fit in fits)
    fewest = max(FEWEST_ROWS, ROWS_PER_CLASS * len(data.classes))
    least = min(max(SMALLEST_SHARE, fewest / rows), 0.5)
    shares = np.maximum(only, least) if only else np.geomspace(least, 1, 10 if quick else 7)[:-1]
    # A single fit gets its band from subsets that start at different places in one shuffle.
    starts = 1 if len(fits) > 1 or only else 2 if rows > LARGE_FIT else 5 if quick else 3
    shuffler = make_shuffler(data, plan, 1)
    windows: dict[int, list[list[tuple[Index, ...]]]] = {}
    for block in (block for fit in fits for block in fit.blocks["train"]):
        if id(block) not in windows:
            windows[id(block)] = _windows(block, shares, starts, shuffler)
            yield BUSY

    def subset(fit: Fit, size: int, start: int) -> Fit:
        parts = (windows[id(block)][size][start] for block in fit.blocks["train"])
        return Fit({**fit.blocks, "train": sum(parts, ())}, fit.repeat)

    kept: list[Sequence[Fit]] = [fits]
    for size in reversed(range(len(shares))):
        level = [subset(fit, size, start) for fit in fits for start in range(starts)]
        smaller, larger = Subsets([level, kept[0]]).sizes.round()
        if smaller < larger and min(fit.size("train") for fit in level) >= 2:
            kept.insert(0, level)
    return Subsets(kept)


def _windows(
    block: Index, shares: Floats, starts: int, shuffler: Shuffler
) -> list[list[tuple[Index, ...]]]:
    """For each share and start, the pieces of the shuffled block that make up that share."""
    shuffled, bounds = shuffler.order(block)
    units = len(bounds) - 1
    first = np.arange(starts) * units // starts
    # Rounded at random, or many small blocks would all be rounded the same way.
    counts = np.floor(shares * units + shuffler.random.random()).astype(np.intp)
    cuts = np.unique([*first, *((first + counts[:, None]) % units).ravel()])
    pieces = [np.sort(piece) for piece in np.split(shuffled, bounds[cuts[1:]])]
    return [
        [
            tuple(pieces[at] for at in np.flatnonzero((cuts - start) % units < count))
            for start in first
        ]
        for count in counts
    ]
