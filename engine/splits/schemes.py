"""The fits of K-fold and leave-one-out cross-validation."""

from collections.abc import Sequence
from dataclasses import replace

from engine.data.sets import SetName
from engine.runtime.arrays import Index
from engine.runtime.errors import InputError
from engine.splits.plan import Blocks, Fit, LeaveOneOut, Plan
from engine.splits.shuffler import Shuffler

MOST_FITS = 1000
MOST_LEFT_OUT = 25_000
SUBSTITUTE_FOLDS = 10


def k_fold(
    shuffler: Shuffler, pool: Index, folds: int, repeats: int, held_out: SetName, fixed: Blocks
) -> list[Fit]:
    if folds * repeats > MOST_FITS:
        raise InputError(
            f"{folds} folds repeated {repeats} times are {folds * repeats:,} fits, and the limit "
            f"is {MOST_FITS:,}. Use fewer folds or repeats."
        )
    fits = []
    for repeat in range(repeats):
        parts = shuffler.split(pool, [1] * folds, f"{folds} folds")
        for at, part in enumerate(parts):
            train = parts[:at] + parts[at + 1 :]
            fits.append(Fit({**fixed, "train": train, held_out: (part,)}, repeat))
    return fits


def unrepeated(plan: Plan) -> Plan:
    """Iterated K-fold as plain K-fold on its first repeat. Any other plan stays as it is."""
    if plan.scheme != "iterated":
        return plan
    fits = [fit for fit in plan.fits if fit.repeat == 0]
    return replace(plan, scheme="kfold", fits=fits, few_fits=fits)


def leave_one_out(
    shuffler: Shuffler, pool: Index, held_out: SetName, fixed: Blocks
) -> tuple[Sequence[Fit], Sequence[Fit]]:
    """The leave-one-out fits, and the K-fold fits that replace them in slow analyses."""
    fits = LeaveOneOut(*shuffler.order(pool), held_out, fixed)
    if len(fits) > MOST_LEFT_OUT:
        raise InputError(
            f"Leave-one-out would need {len(fits):,} fits, and the limit is {MOST_LEFT_OUT:,}. "
            "Use K-fold, which is as reliable on a table this large."
        )
    return fits, k_fold(
        shuffler, pool, max(2, min(SUBSTITUTE_FOLDS, len(fits))), 1, held_out, fixed
    )
