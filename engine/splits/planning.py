"""From a sample and the sampling settings to a plan."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.data.sample import Sample
from engine.data.sets import SetName
from engine.data.target import Target
from engine.runtime.arrays import NO_ROWS, Index
from engine.runtime.errors import InputError
from engine.runtime.formatting import counted, listed
from engine.splits.dealing import Shuffler
from engine.splits.own import looks_ahead, own_sets, own_shares, parted_by
from engine.splits.plan import Fit, Plan
from engine.splits.schemes import Blocks, folded, left_out
from engine.splits.ties import find_ties, time_column
from engine.splits.timeline import before_gap, forward_fits, without_shared_groups
from engine.study.schema import Sampling, Scheme
from engine.tables.table import Column

FEWEST_ROWS = 5
SMALL_TABLE = 1000
LARGE_TABLE = 100_000

Sets = dict[SetName, Index]
Split = tuple[float, float, float]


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
    own = _own_sets(sample, sampling.sets, rows) if sampling.sets else None
    unsealed = rows if own is None else np.setdiff1d(rows, own["test"], assume_unique=True)
    ties = find_ties(sample, sampling, unsealed, times)
    strata = np.nan_to_num(target.y).astype(np.intp) if target.classes else None
    noun = ties.noun if time is None else "distinct time"
    dealer = Shuffler(np.random.default_rng(sampling.seed), ties.together, strata, times, noun)

    sets = own or _outer_sets(dealer, sample, rows, main, split, sampling)
    if own is not None and len(own["val"]):
        scheme = "holdout"
        fits = few_fits = _single_fit(sets)
    else:
        fits, few_fits = _fits(dealer, sets, scheme, split, sampling)
    members = {name: fits[0].rows(name) for name in fits[0].blocks} if scheme == "holdout" else sets
    if time is not None and (own or sample.deployed is not None) and looks_ahead(sets, time.values):
        notes.append(f"Some training rows are later in “{time.name}” than held-out ones.")
    elif time is not None:
        notes.append(f"Split by time (“{time.name}”): models learn from the past only.")
    if own is not None:
        notes.append(f"The sets come from “{sample.table.column(sampling.sets or '').name}”.")
        main = np.sort(np.concatenate(list(own.values())))
        split = own_shares(own, split)
        if ties.together is not None and (parted := parted_by(own, ties.together)):
            whole = counted(parted, "group" if sampling.group else "copied row")
            ties = replace(ties, notes=(f"Your split parts {whole}, so errors may look too low.",))
    elif sample.deployed is not None:
        notes.append("Validation and test rows come from the deployment data.")
    # Where a group's rows were dropped to keep it apart, the final model must not see them either.
    labels = ties.units if sampling.group and own is None else np.arange(sample.table.rows)
    return Plan(
        scheme=scheme,
        split=split,
        fits=fits,
        few_fits=few_fits,
        members={name: part for name, part in members.items() if len(part)},
        final=main[~np.isin(labels[main], labels[sets["test"]], kind="table")],
        units=ties.units,
        seed=sampling.seed,
        times=times,
        time_column="" if time is None else time.name,
        deployed=sample.deployed is not None or bool(own and len(own["train_val"])),
        grouped=bool(sampling.group),
        copies=ties.copies,
        notes=(*notes, *ties.notes, *_rare_classes(target, sets["train"], scheme, sampling.folds)),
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


def _own_sets(sample: Sample, name: str, rows: Index) -> Sets:
    if sample.deployed is not None:
        raise InputError(
            "A split column and deployment data would both define the validation set. Keep one."
        )
    sets = own_sets(sample.column(name), rows)
    if not len(sets["train"]):
        raise InputError(f"The split column “{name}” marks no training rows. Mark some as train.")
    if len(sets["train_val"]) and not len(sets["val"]):
        raise InputError(
            f"The split column “{name}” marks training-validation rows but no validation rows. "
            "Mark some as validation."
        )
    return sets


def _outer_sets(
    dealer: Shuffler, sample: Sample, rows: Index, main: Index, split: Split, sampling: Sampling
) -> Sets:
    """The test rows, any fixed validation rows, and as training the pool that fits draw on."""
    train, val, test = split
    sets: Sets
    if sample.deployed is None:
        folds = sampling.folds if dealer.noun == "group" else 1
        pool, sealed = dealer.deal(main, [train + val, test], "the training and test sets", folds)
        if dealer.times is not None and test:
            pool = before_gap(dealer, pool, sampling.time_gap)
        sets = {"train": pool, "val": NO_ROWS, "test": sealed}
    else:
        _require_validation(val)
        deployed = rows[sample.deployed[rows]]
        if len(deployed) < 2:
            raise InputError(
                f"The deployment data has {counted(len(deployed), 'row')} with a target. "
                "It needs rows whose target is known, to score the model on."
            )
        scored, sealed = dealer.deal(deployed, [val, test], "the deployment data's sets")
        if dealer.noun == "group":
            # The main table's rows of a deployed group would give that group away.
            assert dealer.together is not None
            main = main[~np.isin(dealer.together[main], dealer.together[deployed])]
        sets = {"train": main, "val": scored, "test": sealed}
    return _apart(dealer, sets)


def _apart(dealer: Shuffler, sets: Sets) -> Sets:
    if dealer.times is None or dealer.together is None:
        return sets
    return without_shared_groups(sets, dealer.together, dealer.random)


def _require_validation(share: float) -> None:
    if not share:
        raise InputError("The split leaves no validation rows. Give validation a share above 0.")


def _single_fit(sets: Sets) -> Sequence[Fit]:
    return [Fit({name: (rows,) for name, rows in sets.items() if len(rows)})]


def _fits(
    dealer: Shuffler, sets: Sets, scheme: Scheme, split: Split, sampling: Sampling
) -> tuple[Sequence[Fit], Sequence[Fit]]:
    train, val, test = split
    pool = sets["train"]
    fixed: Blocks = {name: (rows,) for name, rows in sets.items() if name != "train" and len(rows)}
    held_out: SetName = "train_val" if "val" in fixed else "val"
    fits: Sequence[Fit]
    if scheme == "holdout":
        _require_validation(val)
    if dealer.times is not None and held_out == "val":
        shares = [train, val] if scheme == "holdout" else [1.0] * (sampling.folds + 1)
        periods = dealer.deal(pool, shares, "validation in time order")
        fits = [
            _single_fit(sets | _apart(dealer, {name: fit.rows(name) for name in fit.blocks}))[0]
            for fit in forward_fits(dealer, periods, sampling.time_gap)
        ]
        return fits, fits
    if dealer.together is not None:
        dealer = replace(dealer, times=None, noun=dealer.noun.replace("distinct time", "group"))
    if scheme == "loo":
        return left_out(dealer, pool, held_out, fixed)
    if scheme == "holdout":
        shares = [train if held_out == "val" else train + test, val]
        kept, held = dealer.deal(pool, shares, "the training and validation sets")
        fits = _single_fit(sets | {"train": kept, held_out: held})
    else:
        repeats = sampling.repeats if scheme == "iterated" else 1
        fits = folded(dealer, pool, sampling.folds, repeats, held_out, fixed)
    return fits, fits


def _rare_classes(target: Target, pool: Index, scheme: Scheme, folds: int) -> tuple[str, ...]:
    if not target.classes or scheme not in ("kfold", "iterated"):
        return ()
    counts = np.bincount(target.y[pool].astype(np.intp), minlength=len(target.classes))
    rare = [name for name, count in zip(target.classes, counts, strict=True) if count < folds]
    if not rare:
        return ()
    return (f"Fewer rows than folds in class {listed(rare)}: some folds are scored without it.",)
