"""The steps that try other preparations of the table, each as the study that Apply would make.

They start from the family's recommended point, so moving a slider tries nothing anew.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from engine import policy
from engine.analyses.evaluation import Evaluation
from engine.analyses.grid import named_point, sweep_grid
from engine.analyses.recommend import recommend
from engine.analyses.relevance import idle_columns, skewed_columns, target_is_skewed
from engine.analyses.residuals import Residuals, missing_terms, numbers_like_codes, residuals_of
from engine.diagnosis.preparations import added_terms, closer_share, is_broad, logarithms
from engine.diagnosis.remedies import Proposal
from engine.models.family import Point
from engine.pipeline.checking import unmatched_classes
from engine.pipeline.core import Core, memoised, optional, together
from engine.runtime.reasons import Reason
from engine.study.edits import column_changes
from engine.study.settings import SETTINGS, Changes


@dataclass(frozen=True, eq=False)
class Prepared:
    proposal: Proposal
    changes: Changes  # The proposal's, and the point that goes with them.
    evaluation: Evaluation
    is_broad: bool  # It changes enough rows for a gain to be beyond chance.
    closer: float  # As in `closer_share`, for the target's logarithm.

    @property
    def error(self) -> float:
        return self.evaluation.losses["val"].error


def affordable(core: Core, changes: Changes) -> Changes:
    """The changes, with K-fold validation if a trial on the study's own fits would take long."""
    if len(core.after(changes).plan.fits) <= policy.MOST_TRIAL_FITS:
        return changes
    folds = policy.TRIAL_FOLDS if core.plan.scheme == "loo" else core.study.sampling.folds
    return {**changes, "scheme": "kfold", "folds": min(folds, policy.TRIAL_FOLDS)}


@memoised
def preparations(core: Core) -> tuple[Prepared, ...]:
    """Of each kind the best, if it does clearly better than tuning alone."""
    steps = [partial(_tried, core, each) for each in _proposals(core)]
    together(*steps)
    goal = (1 - policy.LEAST_SURE_GAIN) * _tuned(core).losses["val"].error
    best: dict[str, Prepared] = {}
    for each in filter(None, map(optional, steps)):
        # The simpler proposals come first, and a later one must earn its place.
        if rival := best.get(each.proposal.kind):
            better = each.error < (1 - policy.LEAST_SURE_GAIN) * rival.error
        else:
            better = (each.error < goal or each.closer > 0) and each.is_broad
        if better:
            best[each.proposal.kind] = each
    return tuple(best.values())


def _tuned(core: Core) -> Evaluation:
    return core.evaluation_at(core.recommended)


def _tried(core: Core, proposal: Proposal) -> Prepared:
    changes = affordable(core, proposal.changes)
    other = core.after(changes)
    if other.axes:
        point = _point_for(other, core.recommended, proposal.kind in ("matching_rows", "trend"))
        changes = {**changes, "point": named_point(other.axes, point)}
    found, closer = core.after(changes).evaluation, 0.0
    if changes.get("transform") == "log" and core.metric.name == "mse":
        closer = core.call(closer_share, _tuned(core), found, core.plan)
    return Prepared(proposal, changes, found, core.call(is_broad, _tuned(core), found), closer)


def _point_for(other: Core, tuned: Point, may_sharpen: bool) -> Point:
    """Least squares is tuned again, up to the degree that it had. Where that degree was held down
    by a mismatch, which the change may cure, all are searched. Other families keep their point."""
    if not other.scorer.one_pass:
        return tuned
    if may_sharpen:
        return other.recommended
    degree, penalty = other.axes
    lower = tuple(each for each in degree.values if each <= tuned[0])
    axes = replace(degree, values=lower, start=lower[-1]), penalty
    return other.run(recommend, other.scorer, other.run(sweep_grid, other.scorer, axes))


def _proposals(core: Core) -> Iterator[Proposal]:
    data, plan, now, reads = core.data, core.plan, core.study.preparing, core.family.reads
    residuals = core.call(residuals_of, data, _tuned(core).held_out[plan.like_training])
    yield from _of_time_and_deployment(core)
    yield from _as_labels(core, residuals)
    if reads == "anything":  # The blend finds the rest for itself.
        return
    columns = () if reads == "splits" else core.call(skewed_columns, data, plan)
    yield from logarithms(now, core.call(target_is_skewed, data, plan), columns)
    if reads == "terms":
        linear = core.recommended[0] == 1
        yield from added_terms(now, core.call(missing_terms, data, plan, residuals, linear))
    yield from _of_fewer_columns(core)


def _of_time_and_deployment(core: Core) -> Iterator[Proposal]:
    plan, columns = core.plan, core.study.columns
    unused = core.selection.unused.get(plan.clock) in ("time", "date") and columns.features is None
    if unused or core.preparation.only_cycles is not None:
        yield Proposal("trend", Reason("add_trend", column=plan.clock), {"trend": True})
    enough = plan.few_fits[0].size("val") >= policy.FEWEST_DEPLOYMENT_ROWS
    open_to_it = core.sample.deployed is not None and not plan.trains_on_deployment
    if open_to_it and enough and not unmatched_classes(core):
        changes = {"train_on_deployment": True}
        yield Proposal("matching_rows", Reason("train_on_deployment"), changes)


def _as_labels(core: Core, residuals: Residuals) -> Iterator[Proposal]:
    source, kinds = core.study.data, SETTINGS["kinds"].of(core.study)
    if source is None or not (source.path or source.pasted):
        return
    typed = {core.table.column(name).name for name, _ in kinds if core.table.find(name)}
    found = core.call(numbers_like_codes, core.data, residuals)
    if names := tuple(name for name in found if name not in typed):
        changes = {"kinds": (*kinds, *((name, "category") for name in names))}
        yield Proposal("labels", Reason("read_as_labels", columns=names), changes)


def _of_fewer_columns(core: Core) -> Iterator[Proposal]:
    """Only a model that does better on its training rows has anything to gain from these."""
    losses = _tuned(core).losses
    if losses["train"].error > (1 - policy.LEAST_SURE_GAIN) * losses["val"].error:
        return
    if names := core.run(idle_columns, core.data, core.plan):
        changes = column_changes(core.study, core.selection.used, names, use=False)
        yield Proposal("fewer_features", Reason("leave_out_idle", columns=names), changes)
    if core.preparation.cycles:
        yield Proposal("fewer_features", Reason("no_date_parts"), {"date_parts": False})
