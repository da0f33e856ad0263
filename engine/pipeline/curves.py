"""The steps for the curves against training rows and iterations, and for the blend's members."""

from engine.analyses.best_model import BEST_FAMILY
from engine.analyses.forecast import BLEND_SHARES, CurveKind
from engine.analyses.grid import Scorer, named_point
from engine.analyses.iterations import Iterations, iteration_curve, stop_early
from engine.analyses.learning import Learning, learning_curve
from engine.analyses.subsets import Subsets, nested_subsets
from engine.models.blend import BlendLearner, Member
from engine.models.preparing.learner import PreparedLearner
from engine.models.streams import collect
from engine.pipeline.core import Core, memoised, together
from engine.runtime.jobs import Job


@memoised
def learning(core: Core) -> Learning:
    if core.study.model == BEST_FAMILY:
        return blend_learning(core, core.scorer, to_show=True)
    subsets = core.run(nested_subsets, core.data, core.plan, core.scorer.one_pass)
    kind: CurveKind = "flexible"
    if core.family.solved_outright:
        kind = "fixed" if core.data.classes else "least_squares"
    return core.run(learning_curve, core.scorer, subsets, core.point, kind)


def blend_learning(core: Core, scorer: Scorer, to_show: bool) -> Learning:
    """The forecast reads only the last two sizes, so the first is fitted only `to_show`."""
    subsets = core.run(nested_subsets, core.data, scorer.plan, False, BLEND_SHARES)
    subsets = subsets if to_show else core.call(_last_two, subsets)
    # The smaller fits start with the whole ones, so that no worker idles.
    together(lambda: core.recommended_by(scorer), lambda: core.run(_train, scorer, subsets))
    kind: CurveKind = "blend_of_classifiers" if core.data.classes else "blend"
    return core.run(learning_curve, scorer, subsets, core.recommended_by(scorer), kind)


def _train(scorer: Scorer, subsets: Subsets) -> Job[None]:
    """Train the fits of all but the last size. The blend's learner keeps what they predict."""
    fits = [fit for level in subsets.fits[:-1] for fit in level]
    yield from collect(scorer.learner.errors(fits, [()], scorer.plan.sets, scorer.metric))


def _last_two(subsets: Subsets) -> Subsets:
    return Subsets(subsets.fits[-2:])


@memoised
def iterations(core: Core) -> Iterations | None:
    label = core.family.iterations
    if not core.family.shows_iterations(core.preparation):
        return None
    curve = core.run(iteration_curve, core.trainer, core.plan, core.metric, core.point, label)
    return core.call(stop_early, curve, core.study.patience, named_point(core.axes, core.point))


def members(core: Core) -> tuple[Member, ...] | None:
    # After the evaluation, whose fits the learner has kept.
    blended = core.study.model == BEST_FAMILY and core.evaluation
    return core.run(_members, core.scorer) if blended else None


def _members(scorer: Scorer) -> Job[tuple[Member, ...]]:
    learner = (
        scorer.learner.inner if isinstance(scorer.learner, PreparedLearner) else scorer.learner
    )
    assert isinstance(learner, BlendLearner)
    return learner.members(scorer.plan.few_fits, scorer.plan.sets, scorer.metric)
