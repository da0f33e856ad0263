"""The iteration curve: errors as training goes on, and where to stop early."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from engine import policy
from engine.analyses.series import BAND_LABEL, Series, across_fits, record_all, series_by_set
from engine.data.metrics import Metric
from engine.data.sets import SetName
from engine.models.family import History, Learner, Point
from engine.runtime.arrays import Floats, Index
from engine.runtime.errors import InputError
from engine.runtime.jobs import Job, Progress
from engine.splits.plan import Plan
from engine.study.schema import NamedPoint
from engine.study.settings import Changes

DIVERGED_RATIO = 10  # A training error this many times its start has diverged.


@dataclass(frozen=True, eq=False)
class Iterations:
    label: str  # What the steps are called, such as "Epochs".
    steps: Index
    errors: Mapping[SetName, Series]  # Not finite once training has diverged.
    band: str
    learning_rate: float | None = None
    best_step: int | None = None  # The early-stopping point: the model that is kept.
    stopped_at: int | None = None  # Where patience ran out, if it did.
    diverged_at: int | None = None
    changes: Changes = field(default_factory=dict)  # The settings that stop at the best step.
    finished: bool = False  # Until then no step is marked.

    def error(self, name: SetName, step: int) -> float:
        return float(self.errors[name].mean[np.searchsorted(self.steps, step)])


def averaged(
    label: str,
    steps: Index,
    errors: Floats,
    sets: tuple[SetName, ...],
    learning_rate: float | None = None,
) -> Iterations:
    """The curve of (fits, steps, sets) errors, averaged over the fits."""
    by_set = series_by_set(across_fits(errors), sets)
    return Iterations(label, steps, by_set, BAND_LABEL if len(errors) > 1 else "", learning_rate)


def iteration_curve(
    trainer: Learner, plan: Plan, metric: Metric, point: Point, label: str
) -> Job[Iterations]:
    """The errors at each step, with no stopping point yet: `stop_early` marks that."""
    yield Progress(text="Tracing the iteration curve")
    fits = plan.few_fits
    done: dict[int, History] = {}

    def so_far() -> Iterations:
        errors, first = np.stack([done[at].values for at in sorted(done)]), done[min(done)]
        return averaged(label, first.steps, errors, plan.sets, first.learning_rate)

    def record(history: History) -> None:
        if history.failure and not np.isfinite(history.values).any():
            raise InputError(f"The model could not be trained step by step. {history.failure}")
        done[history.fit] = history

    stream = trainer.history(fits, point, plan.sets, metric)
    yield from record_all(stream, record, lambda: Progress(len(done) / len(fits), "", so_far()))
    return so_far()


def stop_early(curve: Iterations, patience: int | None, point: NamedPoint | None) -> Iterations:
    """Mark the step of the lowest validation error that is seen before patience runs out. Without
    a patience the whole curve is seen. Without a point, `changes` stays empty."""
    val = curve.errors["val"].mean
    diverged = _diverged(curve)
    best, stopped = None, None
    for at in range(len(val) if diverged is None else diverged):
        if np.isfinite(val[at]) and (best is None or val[at] < val[best]):
            best = at
        elif patience and best is not None and curve.steps[at] - curve.steps[best] >= patience:
            stopped = int(curve.steps[at])
            break
    step = None if best is None else int(curve.steps[best])
    return replace(
        curve,
        finished=True,
        best_step=step,
        stopped_at=stopped,
        diverged_at=None if diverged is None else int(curve.steps[diverged]),
        changes={} if step is None or point is None else {"point": point, "stop_at": step},
    )


def _diverged(curve: Iterations) -> int | None:
    """The position from which the error stays non-finite or far above its start, if any."""
    errors = curve.errors["train" if "train" in curve.errors else "val"].mean
    finite = np.isfinite(errors)
    start = errors[finite.argmax()]
    diverged = ~finite | (errors > (DIVERGED_RATIO * start or np.inf))
    return int(np.flatnonzero(~diverged).max(initial=-1)) + 1 if diverged[-1] else None


def still_falling(curve: Iterations) -> bool:
    """Whether the last quarter of the training still lowered the validation error."""
    val = curve.errors["val"].mean
    earlier = val[curve.steps <= 0.75 * curve.steps[-1]]
    return bool(len(earlier) and val[-1] < (1 - policy.NOTICEABLE_SHARE) * earlier.min())
