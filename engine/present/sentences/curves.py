"""What the learning curve, the iteration curve and the decomposition show."""

import numpy as np

from engine import policy
from engine.analyses.decomposition import AxisComponents, Components
from engine.analyses.iterations import Iterations, still_falling
from engine.analyses.learning import Learning
from engine.models.family import Axis
from engine.runtime.formatting import number, percent
from engine.splits.plan import Plan

TEMPLATES = {
    "refits": "From {count} refits on resampled training rows.",
    "refits_on_a_sample": "Each has a sample of {sampled:grouped} of the {rows:grouped} rows, so "
    "the variance is overstated.",
    "refits_scored_on_a_sample": "They are scored on a sample of {rows:grouped} held-out rows.",
    "fresh_draws": "The truth, the fan and the dartboard are from fresh draws.",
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
        return "Too few sizes could be fitted to tell whether more rows would help."
    twice, tenfold = curve.forecasts
    if curve.level_from is not None:
        return (
            f"More rows would not help much: the error levels off from {curve.level_from:,} rows. "
            f"Ten times the rows should lower it by about {percent(curve.gain(tenfold))}."
        )
    erratic = curve.erratic_until == curve.sizes[-1]
    return (
        f"More rows should help: twice as many give an error of about {number(twice.error)} "
        f"(−{percent(curve.gain(twice))}), ten times about {number(tenfold.error)} "
        f"(−{percent(curve.gain(tenfold))})."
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


def iterations_sentence(curve: Iterations) -> str:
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
    if best < (1 - policy.NOTICEABLE_SHARE) * final:
        return (
            f"Stopping early helps: the validation error is lowest at step {step:,} "
            f"({number(best)}), {percent(1 - best / final)} below the last step's."
        )
    if still_falling(curve):
        return f"The validation error is still falling at the last step, {last:,}: train longer."
    return f"The validation error settles at {number(best)}, so stopping early gains nothing."


def shares_sentence(along: AxisComponents) -> str:
    return _shares(along.parts, along.selected) + _beside_the_truth(along)


def _shares(parts: Components, at: int) -> str:
    total = float(parts.total[at])
    if not total > 0:
        return "There is no error to split." if total == 0 else "The refits failed at this setting."
    bias2, variance, noise = (
        each[at] / total for each in (parts.bias2, parts.variance, parts.noise)
    )
    return (
        f"Of an expected error of {number(total)}, bias² is {percent(bias2)}, variance "
        f"{percent(variance)} and noise {percent(noise)}."
    )


def _beside_the_truth(along: AxisComponents) -> str:
    at = along.selected
    if along.truth is None or not along.truth.total[at] > 2 * along.parts.total[at]:
        return ""
    return (
        f" On fresh draws it is {number(along.truth.total[at])}: a few of those fits go wild, "
        "which one table seldom shows."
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
        f"{axis.label} {number(axis.values[best])} gives the least total. From the simplest "
        f"setting to the most complex, bias² goes from {bias2} and variance from {variance}."
    )
