"""The steps that try other settings and other models. A trial is the study that Apply would make,
so it reaches exactly the error that its remedy quotes."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from engine import policy
from engine.analyses.best_model import (
    BEST_FAMILY,
    BestModel,
    best_model_of,
    first_look,
    within_budget,
)
from engine.analyses.comparison import best_on_first_repeat, lasso_points
from engine.analyses.evaluation import Evaluation, evaluate
from engine.analyses.grid import Grid, Scorer, named_point, points_of
from engine.diagnosis.evidence import Role, Trial, Yardstick
from engine.diagnosis.fitted import yardstick_of
from engine.diagnosis.preparations import SHAPING, negative_share, unshaped
from engine.diagnosis.remedies import best_stop, move, promising_points
from engine.models.family import Point
from engine.pipeline.comparing import compared, finished_pins, selecting
from engine.pipeline.core import Core, memoised, optional, together
from engine.pipeline.curves import blend_learning, iterations
from engine.pipeline.preparing import Prepared, affordable, preparations
from engine.pipeline.store import Pending
from engine.runtime.errors import InputError
from engine.runtime.reasons import Reason
from engine.splits.plan import Plan
from engine.study.settings import Changes


def _switch(core: Core, model: str) -> Changes:
    if core.study.model == model:
        return {}
    # The blend needs no shaping, and without it one fit serves every step of Improve.
    plain = unshaped(core.study) if model == BEST_FAMILY else {}
    return affordable(core, {"model": model, **plain})


def _best_like_training(grid: Grid, plan: Plan) -> Point:
    return grid.best(name=plan.like_training) or points_of(grid.axes)[0]


def _grid_best(core: Core) -> Evaluation:
    return core.evaluation_at(core.call(_best_like_training, core.grid, core.plan))


def _blend_on(core: Core, limited: Callable[[Scorer], Scorer]) -> BestModel:
    """The blend on the fits that are `limited` in this way. If it is selected, on all of them."""
    changes = _switch(core, BEST_FAMILY)
    blend = core.after(changes)
    scorer = core.call(limited, blend.scorer) if changes else blend.scorer
    # The curve goes first: the learner keeps its fits, which the scorer may share.
    first = core.call(first_look, blend.scorer) if changes else blend.scorer
    curve = blend_learning(blend, first, to_show=not changes)
    evaluation = core.run(evaluate, scorer, blend.recommended_by(scorer), blend.plan.sets)
    anchor = None if scorer is blend.scorer else _grid_best(core)
    return core.call(best_model_of, evaluation, curve, anchor)


def best_model(core: Core) -> BestModel:
    return _blend_on(core, within_budget)


@memoised
def best_so_far(core: Core) -> BestModel:
    """The best model, or for a hasty `core` a first look at it, while it is being fitted."""
    try:
        return best_model(core)
    except Pending:
        if not core.hasty:
            raise
    return _blend_on(core, first_look)


def _polynomial(core: Core) -> Core:
    return core.after(_switch(core, "polynomial"))


@memoised
def _lasso(core: Core) -> Changes:
    """The best of a few lassos. Empty if the table has too many rows for one to gain."""
    changes = _switch(core, "lasso")
    if not changes:
        return {}
    lasso, degree = core.after(changes), _polynomial(core).recommended[0]
    points = core.call(lasso_points, lasso.data, lasso.plan, lasso.fitting, lasso.axes, degree)
    best = core.run(best_on_first_repeat, lasso.scorer, lasso.axes, points) if points else None
    return {} if best is None else {**changes, "point": named_point(lasso.axes, best)}


@memoised
def yardstick(core: Core) -> Yardstick:
    steps: list[Callable[[], Evaluation | None]] = [
        lambda: _grid_best(core),
        lambda: _grid_best(_polynomial(core)),
        lambda: core.after(changes).evaluation if (changes := _lasso(core)) else None,
    ]
    together(lambda: best_so_far(core), *steps, lambda: preparations(core))
    others = tuple(filter(None, map(optional, steps)))
    prepared = optional(lambda: preparations(core)) or ()
    others += tuple(each.evaluation for each in prepared if not _cures_mismatch(core, each))
    return core.call(yardstick_of, best_so_far(core), others, core.plan, core.draws)


@memoised
def trials(core: Core) -> tuple[Trial, ...]:
    """Every remedy that was measured. One whose model cannot be fitted is left out."""
    sources = (_settings, _stopping, _preparations, _floor, _blend, _other_families)
    steps = [partial(lambda source: list(source(core)), source) for source in sources]
    together(*steps)
    return tuple(trial for step in steps for trial in optional(step) or ())


def _settings(core: Core) -> Iterator[Trial]:
    tuned = core.recommended
    error = core.grid.error(tuned, "val")
    for target in core.call(promising_points, core.curves, core.point, tuned, error):
        proposal = core.call(move, core.axes, core.point, target)
        found, pairs = core.evaluation_at(target), tuple(proposal.changes.items())
        yield core.call(_trial, proposal.kind, proposal.action, found, pairs)


def _stopping(core: Core) -> Iterator[Trial]:
    curve, error = iterations(core), core.evaluation.losses["val"].error
    if curve and (proposal := core.call(best_stop, curve, core.fitting.stop_at, error)):
        changes = affordable(core, proposal.changes)
        found, pairs = core.after(changes).evaluation, tuple(changes.items())
        yield core.call(_trial, proposal.kind, proposal.action, found, pairs)


def _cures_mismatch(core: Core, prepared: Prepared) -> bool:
    kind = prepared.proposal.kind
    return kind == "matching_rows" or (kind == "trend" and core.plan.times is not None)


def _preparations(core: Core) -> Iterator[Trial]:
    for each in preparations(core):
        proposal, point = each.proposal, each.evaluation.point
        if "products" in proposal.changes and core.point[0] > 1:
            continue  # The selected model has them.
        action = proposal.action
        if point != core.point:
            action = Reason(
                "and_move", action=action, move=move(core.axes, core.point, point).action
            )
        role: Role = "steadies" if proposal.kind == "fewer_features" else ""
        role = "matches" if _cures_mismatch(core, each) else role
        pairs = tuple(each.changes.items())
        why = Reason("closer", share=each.closer) if each.closer else None
        yield core.call(_trial, proposal.kind, action, each.evaluation, pairs, role, why)


def _floor(core: Core) -> Iterator[Trial]:
    level = (1 + policy.LEVEL_SHARE) * core.evaluation.losses["val"].error
    by_logarithm = any(each.closer and each.error < level for each in preparations(core))
    if (share := core.call(negative_share, core.data, core.evaluation)) and not by_logarithm:
        point = named_point(core.axes, core.point)
        changes = affordable(core, {"nonnegative": True, "point": point})
        found, pairs = core.after(changes).evaluation, tuple(changes.items())
        action, why = Reason("never_below_zero"), Reason("now_negative", share=share)
        yield core.call(_trial, "floor", action, found, pairs, "", why)


def _blend(core: Core) -> Iterator[Trial]:
    if changes := _switch(core, BEST_FAMILY):
        yield core.call(_blend_trial, best_so_far(core), tuple(changes.items()))


def _other_families(core: Core) -> Iterator[Trial]:
    """The polynomial and the lasso, which are quick to tune, and whatever the user has pinned."""
    found = [selecting(other) for other in finished_pins(core)]
    found += [_switch(core, "polynomial"), optional(partial(_lasso, core)) or {}]
    for changes in found:
        if changes and changes["model"] not in (core.study.model, BEST_FAMILY):
            with suppress(InputError):
                other, pairs = core.after(changes), tuple(changes.items())
                names = other.study.model, core.study.model
                fewer_terms = names == ("lasso", "polynomial") and other.point[0] <= core.point[0]
                action = Reason("use_model", model=compared(other))
                role: Role = "steadies" if fewer_terms else ""
                yield core.call(_trial, "family", action, other.evaluation, pairs, role)


# Changes reach these tasks as pairs, since a task's arguments are its key.
Pairs = tuple[tuple[str, object], ...]


def _trial(
    kind: str,
    action: Reason,
    found: Evaluation,
    changes: Pairs,
    role: Role = "",
    benefit: Reason | None = None,
) -> Trial:
    applied = dict(changes)
    return Trial(
        kind, _in_folds(action, applied), applied, found.losses, role=role, benefit=benefit
    )


def _blend_trial(best: BestModel, changes: Pairs) -> Trial:
    unshapes = any(name in SHAPING for name, _ in changes)
    action = _in_folds(Reason("use_plain_blend" if unshapes else "use_blend"), dict(changes))
    return Trial("family", action, dict(changes), best.losses, tuned=False, sampled=best.sampled)


def _in_folds(action: Reason, changes: Changes) -> Reason:
    return (
        Reason("in_folds", action=action, folds=changes["folds"]) if "folds" in changes else action
    )
