"""What the learning curve, the iteration curve and the decomposition show."""

import numpy as np

from engine import policy
from engine.analyses.decomposition import AxisComponents, Components
from engine.analyses.iterations import Iterations, still_falling
from engine.analyses.learning import Learning
from engine.diagnosis.result import Diagnosis
from engine.models.family import Axis
from engine.runtime.formatting import number, percent
from engine.splits.plan import Plan

TEMPLATES = {
    "refits": "From {count} refits on resampled training rows.",
    "refits_on_a_sample": "Each has a sample of {sampled:grouped} of the {rows:grouped} rows, so "
    "the variance is overstated.",
    "refits_scored_on_a_sample": "They are scored on a sample of {rows:grouped} held-out rows.",
    "fresh_draws": "The truth and the fan are from fresh draws.",
}


def learning_sentence(curve: Learning) -> str:
    if not curve.finished:
        return ""
    if not curve.forecasts and curve.fits_exactly:
        return (
            "The model fits its training rows exactly, so no forecast can be made. The error "
            "peaks at about as many rows as terms: far more rows than that should help."
        )
    if not curve.forecasts:
        return "Too few sizes could be fitted for a forecast."
    twice, tenfold = curve.forecasts
    if not curve.current:
        return "There is no error left for more rows to take away."
    least, most = (max(1 - end / curve.current, 0) for end in (tenfold.high, tenfold.low))
    gain = f"about {percent(curve.gain(tenfold))} (80% range: {percent(least)} to {percent(most)})"
    # Each claim is only as firm as the forecast's range allows.
    if curve.level_from is not None:
        verb = "would" if most < policy.SHORT_OF_ROWS_SHARE else "may"
        return (
            f"More rows {verb} not help much: the error levels off from {curve.level_from:,} rows. "
            f"Ten times the rows should lower it by {gain}."
        )
    verb = "should" if least >= policy.NOTICEABLE_SHARE else "may"
    erratic = curve.erratic_until == curve.sizes[-1]
    return (
        f"More rows {verb} help: ten times as many lower the error by {gain}. "
        f"Twice as many lower it by about {percent(curve.gain(twice))}."
        + (" The curve is still erratic, so this is rough." if erratic else "")
    )


def learning_note(plan: Plan) -> str:
    notes = []
    if plan.times is not None and len(plan.fits) > 1 and not plan.deployed:
        notes.append("Later fits have more rows, so each size is the mean over the fits.")
    if plan.like_training != "val":
        notes.append("The forecast is for rows like the training rows.")
    if plan.scheme == "loo":
        notes.append(f"{len(plan.few_fits)} folds stand in for leave-one-out.")
    return " ".join(notes)


def iterations_sentence(
    curve: Iterations, diagnosis: Diagnosis | None = None, stop_at: int | None = None
) -> str:
    """With a diagnosis, it recommends only what the advice does. The curve's last step need not be
    the selected model, and the curve cannot tell a gain from chance."""
    if not curve.finished:
        return ""
    if curve.diverged_at is not None or curve.best_step is None:
        rate = f" from {number(curve.learning_rate)}" if curve.learning_rate else ""
        return (
            f"Training diverges: the error runs away from step {curve.diverged_at or 1:,}. "
            f"Lower the learning rate{rate}."
        )
    step, last = curve.best_step, int(curve.steps[-1])
    best, final = curve.error("val", step), curve.error("val", last)
    if curve.stopped_at is not None and final < (1 - policy.NOTICEABLE_SHARE) * best:
        return (
            f"Patience runs out too soon: it keeps step {step:,} ({number(best)}), and the "
            f"validation error goes on to fall to {number(final)}."
        )
    advice = diagnosis.advice if diagnosis else ()
    if best < (1 - policy.NOTICEABLE_SHARE) * final:
        lowest = (
            f"validation error is lowest at step {step:,} ({number(best)}), "
            f"{percent(1 - best / final)} below the last step's."
        )
        advised = any(each.kind == "stop_early" and each.sure for each in advice)
        if diagnosis is None or advised or stop_at == step:
            return f"Stopping early helps: the {lowest}"
        return f"The {lowest} Stopping there is no clear gain on the selected model."
    if still_falling(curve):
        advised = diagnosis is None or any(each.kind == "train_longer" for each in advice)
        remedy = ": train longer" * advised
        return f"The validation error is still falling at the last step, {last:,}{remedy}."
    return f"The validation error settles at {number(best)}, so stopping early gains nothing."


def wild_fits_sentence(along: AxisComponents) -> str:
    """Empty unless the selected point's true error is far above the estimate."""
    at = along.selected
    if along.truth is None or not along.truth.total[at] > 2 * along.parts.total[at]:
        return ""
    return (
        f"On fresh draws the selected model's error is {number(along.truth.total[at])}: a few of "
        "those fits go wild, which one table seldom shows."
    )


def trend_sentence(axis: Axis, parts: Components) -> str:
    fitted = np.flatnonzero(np.isfinite(parts.total))
    if not len(fitted):
        return "The refits failed all along this axis."
    best = fitted[parts.total[fitted].argmin()]
    ends = fitted[[0, -1]]
    bias2, variance = (
        " to ".join(map(number, each[ends])) for each in (parts.bias2, parts.variance)
    )
    return (
        f"The refits' total is least at {number(axis.values[best])}. From the simplest setting to "
        f"the most complex, their bias² goes from {bias2} and their variance from {variance}."
    )
