"""Making the resampling plan from a sample and the sampling settings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.data.sample import Sample
from engine.data.sets import SetName
from engine.data.target import Target
from engine.runtime.arrays import NO_ROWS, Index
from engine.runtime.errors import InputError
from engine.runtime.formatting import counted, listed
from engine.splits.groups import find_units
from engine.splits.plan import Blocks, Fit, Plan, Sets, Split
from engine.splits.predefined import (
    count_split_groups,
    predefined_sets,
    predefined_shares,
    trains_on_future,
)
from engine.splits.schemes import k_fold, leave_one_out
from engine.splits.shuffler import Shuffler
from engine.splits.timeline import (
    before_gap,
    clock_name,
    forward_chaining,
    time_column,
    without_shared_groups,
)
from engine.study.schema import Sampling, Scheme
from engine.tables.table import Column

FEWEST_ROWS = 5
SMALL_TABLE = 1000
LARGE_TABLE = 100_000


def make_plan(sample: Sample, target: Target, sampling: Sampling) -> Plan:
    time = time_column(sample, sampling)
    times = None if time is None else time.values
    rows, notes = _usable_rows(target, time)
    main = rows if sample.deployed is None else rows[~sample.deployed[rows]]
    if len(main) < FEWEST_ROWS:
        raise InputError(
            f"{sample.table.name} has only {counted(len(main), 'row')} with a value for "
            f"“{target.name}”. It needs {FEWEST_ROWS}: add rows or choose another target."
        )
    split = _split(sampling, len(main))
    scheme = _scheme(sampling, len(main), time)
    given = _checked_predefined_sets(sample, sampling.sets, rows) if sampling.sets else None
    unsealed = rows if given is None else np.setdiff1d(rows, given["test"], assume_unique=True)
    units, copies, unit_notes = find_units(sample, sampling, unsealed, times)
    groups = units if sampling.group or copies else None
    strata = np.nan_to_num(target.y).astype(np.intp) if target.classes else None
    noun = "group" if sampling.group else "distinct row" if copies else "row"
    random = np.random.default_rng(sampling.seed)
    shuffler = Shuffler(random, groups, strata, times, noun if time is None else "distinct time")

    sets = given or _outer_sets(shuffler, sample, rows, main, split, sampling)
    if mixed := sampling.train_on_deployment:
        moved, sets = _with_deployment_rows(shuffler, sample, sets)
        main = np.union1d(main, moved)
    if given is not None and len(given["val"]):
        scheme = "holdout"
        fits: Sequence[Fit] = [_fit(sets)]
        few_fits = fits
    else:
        fits, few_fits = _fits(shuffler, sets, scheme, split, sampling)
    members = {name: fits[0].rows(name) for name in fits[0].blocks} if scheme == "holdout" else sets
    sets_are_given = given is not None or sample.deployed is not None
    if time is not None and sets_are_given and trains_on_future(sets, time.values):
        notes.append(f"Some training rows are later in “{time.name}” than held-out ones.")
    elif time is not None:
        notes.append(f"Split by time (“{time.name}”): models learn from the past only.")
    if given is not None:
        notes.append(f"The sets come from “{sample.table.column(sampling.sets or '').name}”.")
        main = np.sort(np.concatenate(list(given.values())))
        split = predefined_shares(given, split)
        if groups is not None and (count := count_split_groups(given, groups)):
            what = counted(count, "group" if sampling.group else "copied row")
            unit_notes = [f"Your split parts {what}, so errors may look too low."]
    elif sample.deployed is not None:
        notes.append("Validation and test rows come from the deployment data.")
        notes += [f"{len(moved):,} other deployment rows are trained on."] if mixed else []
    # The final model must not see any row of a test group, even one that was dropped from the sets.
    labels = units if sampling.group and given is None else np.arange(sample.table.rows)
    return Plan(
        scheme=scheme,
        split=split,
        fits=fits,
        few_fits=few_fits,
        members={name: part for name, part in members.items() if len(part)},
        final=main[~np.isin(labels[main], labels[sets["test"]], kind="table")],
        units=units,
        seed=sampling.seed,
        times=times,
        time_column="" if time is None else time.name,
        clock=clock_name(sample, sampling),
        trains_on_deployment=mixed,
        deployed=sample.deployed is not None or bool(given and len(given["train_val"])),
        grouped=bool(sampling.group),
        copies=copies,
        notes=(
            *sample.notes,
            *notes,
            *unit_notes,
            *_rare_classes(target, main, sets["train"], scheme, sampling.folds),
        ),
    )


def _usable_rows(target: Target, time: Column | None) -> tuple[Index, list[str]]:
    usable, notes = ~np.isnan(target.y), []
    if lacking := int(np.count_nonzero(~usable)):
        notes.append(f"Left out for lack of a target: {counted(lacking, 'row')}.")
    if time is not None and (lacking := int(np.isnan(time.values[usable]).sum())):
        notes.append(f"Left out for lack of a time: {counted(lacking, 'row')}.")
        usable &= ~np.isnan(time.values)
    return np.flatnonzero(usable), notes


def _split(sampling: Sampling, rows: int) -> Split:
    train, val, test = sampling.split or ((90, 5, 5) if rows >= LARGE_TABLE else (60, 20, 20))
    if not train:
        raise InputError("The split leaves no training rows. Give training a share above 0.")
    total = train + val + test
    return 100 * train / total, 100 * val / total, 100 * test / total


def _scheme(sampling: Sampling, rows: int, time: Column | None) -> Scheme:
    if time is not None and sampling.scheme in ("iterated", "loo"):
        raise InputError(
            f"The rows are split by time (“{time.name}”), and iterated K-fold and leave-one-out "
            "would train on the future. Use K-fold or hold-out, or set the time column to none."
        )
    if sampling.scheme is not None:
        return sampling.scheme
    if rows >= LARGE_TABLE:
        return "holdout"
    return "iterated" if rows < SMALL_TABLE and time is None else "kfold"


def _checked_predefined_sets(sample: Sample, name: str, rows: Index) -> Sets:
    if sample.deployed is not None:
        raise InputError(
            "A split column and deployment data would both define the validation set. Keep one."
        )
    sets = predefined_sets(sample.column(name), rows)
    if not len(sets["train"]):
        raise InputError(f"The split column “{name}” marks no training rows. Mark some as train.")
    if len(sets["train_val"]) and not len(sets["val"]):
        raise InputError(
            f"The split column “{name}” marks training-validation rows but no validation rows. "
            "Mark some as validation."
        )
    return sets


def _outer_sets(
    shuffler: Shuffler, sample: Sample, rows: Index, main: Index, split: Split, sampling: Sampling
) -> Sets:
    """The test set, any fixed validation set, and as "train" the rows that are left to split."""
    train, val, test = split
    by_group = bool(sampling.group) and shuffler.times is None
    sets: Sets
    if sample.deployed is None:
        folds = sampling.folds if by_group else 1
        pool, test_rows = shuffler.split(
            main, [train + val, test], "the training and test sets", folds
        )
        if shuffler.times is not None and test:
            pool = before_gap(shuffler, pool, sampling.time_gap)
        sets = {"train": pool, "val": NO_ROWS, "test": test_rows}
    else:
        _require_validation(val)
        deployed = rows[sample.deployed[rows]]
        if len(deployed) < 2:
            raise InputError(
                f"The deployment data has {counted(len(deployed), 'row')} with a target. "
                "It needs rows whose target is known, to score the model on."
            )
        val_rows, test_rows = shuffler.split(deployed, [val, test], "the deployment data's sets")
        if by_group and shuffler.groups is not None:
            # Training on a group that is also in the deployment data would leak it.
            main = main[~np.isin(shuffler.groups[main], shuffler.groups[deployed])]
        sets = {"train": main, "val": val_rows, "test": test_rows}
    return without_shared_groups(shuffler, sets)


def _with_deployment_rows(shuffler: Shuffler, sample: Sample, sets: Sets) -> tuple[Index, Sets]:
    """Moves half of the validation rows, the earlier if they have times, to the training rows."""
    if sample.deployed is None:
        raise InputError("There are no deployment rows to train on. Add some, or turn that off.")
    moved, kept = shuffler.split(sets["val"], [1, 1], "training on some deployment rows")
    return moved, sets | {"train": np.union1d(sets["train"], moved), "val": kept}


def _require_validation(share: float) -> None:
    if not share:
        raise InputError("The split leaves no validation rows. Give validation a share above 0.")


def _fit(sets: Sets) -> Fit:
    return Fit({name: (rows,) for name, rows in sets.items() if len(rows)})


def _fits(
    shuffler: Shuffler, sets: Sets, scheme: Scheme, split: Split, sampling: Sampling
) -> tuple[Sequence[Fit], Sequence[Fit]]:
    """The plan's `fits` and `few_fits`."""
    train, val, test = split
    pool = sets["train"]
    fixed: Blocks = {name: (rows,) for name, rows in sets.items() if name != "train" and len(rows)}
    held_out: SetName = "train_val" if "val" in fixed else "val"
    if scheme == "holdout":
        _require_validation(val)
    if shuffler.times is not None and held_out == "val":
        shares = [train, val] if scheme == "holdout" else [1.0] * (sampling.folds + 1)
        periods = shuffler.split(pool, shares, "validation in time order")
        folds = forward_chaining(shuffler, periods, sampling.time_gap)
        fits = [_fit(sets | without_shared_groups(shuffler, fold)) for fold in folds]
        return fits, fits
    if sampling.group:
        # Deployment data gives the validation set here, so keeping groups whole comes before time.
        shuffler = replace(shuffler, times=None, noun="group")
    if scheme == "loo":
        return leave_one_out(shuffler, pool, held_out, fixed)
    if scheme == "holdout":
        shares = [train if held_out == "val" else train + test, val]
        kept, held = shuffler.split(pool, shares, "the training and validation sets")
        fits = [_fit(sets | {"train": kept, held_out: held})]
    else:
        repeats = sampling.repeats if scheme == "iterated" else 1
        fits = k_fold(shuffler, pool, sampling.folds, repeats, held_out, fixed)
    return fits, fits


def _rare_classes(
    target: Target, main: Index, pool: Index, scheme: Scheme, folds: int
) -> tuple[str, ...]:
    if not target.classes or scheme not in ("kfold", "iterated"):
        return ()
    counts = np.bincount(target.y[pool].astype(np.intp), minlength=len(target.classes))
    # A class of the deployment data alone has a check of its own.
    present = np.unique(target.y[main]).astype(np.intp)
    rare = [target.classes[at] for at in present if counts[at] < folds]
    if not rare:
        return ()
    return (f"Fewer rows than folds in class {listed(rare)}: some folds are scored without it.",)
