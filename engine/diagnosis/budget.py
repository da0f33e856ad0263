"""The error budget: the last measured error as noise, bias, variance, mismatch and over-tuning."""

from math import isclose

import numpy as np

from engine.diagnosis.evidence import Evidence
from engine.diagnosis.result import Budget


def tenfold_error(evidence: Evidence) -> float:
    """The held-out error that ten times the rows would leave. Without a forecast, the training
    error stands in for it, as in the ladder."""
    curve, held, noise = evidence.bounded_learning, evidence.held.value, evidence.rungs.get("bayes")
    ahead = evidence.rungs["train"].value
    if curve and curve.forecasts:
        ahead = held * (1 - curve.gain(curve.forecasts[-1]))
    floor = noise.value if noise else 0.0
    return min(floor if ahead < floor or isclose(ahead, floor) else ahead, held)


def steady_error(evidence: Evidence) -> float:
    """The held-out error without its variance. Trees and neighbours grow with their rows, so more
    rows cure their underfitting and not their overfitting. Hence what a simpler setting takes away
    is always variance, and what a more complex one does is bias."""
    ahead, held = tenfold_error(evidence), evidence.held.value
    noise = evidence.rungs["bayes"].value if "bayes" in evidence.rungs else 0.0
    if evidence.steadier_error < evidence.sharper_error:
        steady = min(ahead, evidence.steadier_error)
    else:
        steady = max(ahead, min(noise + held - evidence.sharper_error, held))
    # So is what fewer of the same terms take away, beyond what a more complex setting does.
    bias = max(held - evidence.sharper_error, 0)
    fewer = (each for each in evidence.trials if each.role == "steadies")
    errors = (each.losses[evidence.like_training].error + bias for each in fewer)
    return min(max(min([steady, *errors]), noise), held)


def budget_of(evidence: Evidence) -> Budget:
    errors = {name: each.value for name, each in evidence.rungs.items()}
    held, ahead = evidence.held.value, steady_error(evidence)
    total = errors.get("test", errors["val"])
    noise = errors.get("bayes", ahead)
    parts = np.maximum([ahead - noise, held - max(ahead, noise)], 0)
    # A later set may be easier. The parts before it then shrink in proportion. The noise does so
    # only if it would leave no room for bias and variance, whose ratio names the fault.
    for later in (errors["val"], total):
        spent = parts.sum()
        if spent > 0 and later <= noise:
            noise *= later / (noise + spent)
        room = max(later - noise, 0)
        parts = (
            np.append(parts * room / spent, 0) if spent > room else np.append(parts, room - spent)
        )
    bias, variance, mismatch, tuning = parts.tolist()
    return Budget(
        noise=min(noise, total) if "bayes" in errors else None,
        bias=bias if "bayes" in errors else None,
        variance=variance,
        mismatch=mismatch if "train_val" in errors else None,
        val_overfit=tuning if "test" in errors else None,
        total=total,
    )


def tenfold_share(evidence: Evidence, budget: Budget) -> float:
    """The share of the budget that ten times the rows should take away."""
    saved = min(evidence.held.value - tenfold_error(evidence), budget.variance)
    return budget.share(saved) if evidence.val > evidence.negligible else 0.0
