"""The steps from a study to its selected model.

Each step is plain code that asks for earlier results. Asking for one that is not computed yet
raises `Pending`, which names the task to run; the step is simply asked again later.
"""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property, wraps
from typing import cast

from msgspec.structs import replace as with_fields

from engine.analyses.absolute import absolute_is_better
from engine.analyses.best_model import BEST_FAMILY
from engine.analyses.evaluation import Evaluation, evaluate
from engine.analyses.final import FinalModel, final_test_error, fit_final
from engine.analyses.grid import Grid, Scorer, cross, sweep_curves, sweep_grid
from engine.analyses.intervals import Bootstrap, bootstrap
from engine.analyses.losses import Losses, score_baseline
from engine.analyses.profiles import ModelProfile, leading_columns, profile_of
from engine.analyses.recommend import recommend, with_row_bands
from engine.data.dataset import Dataset, Preparation
from engine.data.features import make_dataset, select_columns
from engine.data.metrics import Metric
from engine.data.preparation import plan_preparation, with_preparation
from engine.data.sample import Sample, gather
from engine.data.target import Target, choose_metric, choose_target, is_imbalanced
from engine.diagnosis.checks.screening import Screened, screen
from engine.models import family_named
from engine.models.family import Axis, Family, Learner, Point
from engine.pipeline.inputs import (
    deployment_source,
    fitting_for,
    given_values,
    load_table,
    smallest_fit,
)
from engine.pipeline.store import KeyedTask, Pending, Store
from engine.runtime.errors import InputError
from engine.runtime.jobs import Job
from engine.splits.plan import Plan
from engine.splits.planning import make_plan
from engine.splits.schemes import unrepeated
from engine.study.edits import edited
from engine.study.ledger import Reveals, read_reveals
from engine.study.schema import Fitting, Study
from engine.study.settings import Changes, changed
from engine.tables.table import Table


class Core:
    """A short-lived view of the store for one study. Make a new one to see new results."""

    def __init__(
        self, study: Study, store: Store, revealed: bool = False, hasty: bool = False
    ) -> None:
        self.study = study
        self.store = store
        self.revealed = revealed
        self.hasty = hasty  # It takes a first look at the best model, until that is fitted in full.
        self.known: dict[object, object] = {}  # What `memoised` steps gave, or wait for.
        self._others: dict[Hashable, Core] = {}

    def after(self, changes: Changes) -> Core:
        """The steps for the study that these changes make, with its test rows sealed."""
        if not (changes or self.revealed or self.hasty):
            return self
        if (key := tuple(changes.items())) not in self._others:
            self._others[key] = Core(edited(self.study, changes), self.store)
        return self._others[key]

    def run[**P, T](
        self, job: Callable[P, Job[T]], /, *arguments: P.args, **keywords: P.kwargs
    ) -> T:
        """The cached result of a module-level job. Its arguments are results or settings."""
        return cast(T, self.store.read(KeyedTask.of(job, *arguments, **keywords)))

    def call[**P, T](
        self, function: Callable[P, T], /, *arguments: P.args, **keywords: P.kwargs
    ) -> T:
        """Like `run`, for a quick function."""
        return cast(T, self.store.read(KeyedTask.of(function, *arguments, **keywords)))

    @cached_property
    def table(self) -> Table:
        if self.study.data is None:
            raise InputError("There is no table yet. Open one, or choose an example.")
        return self.run(load_table, self.study.data)

    @cached_property
    def deploy_table(self) -> Table | None:
        source = deployment_source(self.study)
        return None if source is None else self.run(load_table, source)

    @cached_property
    def sample(self) -> Sample:
        return self.call(gather, self.table, self.deploy_table, self.study.sampling.deploy_where)

    @cached_property
    def target(self) -> Target:
        columns, sampling = self.study.columns, self.study.sampling
        named = (sampling.time, sampling.group, sampling.sets, *columns.exclude)
        reserved = (*filter(None, named), *(columns.features or ()))
        if columns.target is not None:
            reserved = ()
        return self.call(choose_target, self.sample, columns.target, columns.task, reserved)

    @cached_property
    def _sets(self) -> Plan:
        """The plan, as far as it is the same for every family."""
        return self.call(make_plan, self.sample, self.target, self.study.sampling)

    @cached_property
    def plan(self) -> Plan:
        # The blend is slow and has nothing to tune, so by default its folds are not repeated.
        once = self.study.model == BEST_FAMILY and self.study.sampling.scheme is None
        return self.call(unrepeated, self._sets) if once else self._sets

    @cached_property
    def selection(self) -> Screened:
        columns, sampling = self.study.columns, self.study.sampling
        dates = self.study.preparing.date_parts, self.study.preparing.trend
        given = self.sample, self.target, self._sets
        usable = self.call(select_columns, *given, columns, sampling, *dates)
        named = columns.features is not None
        return self.run(screen, *given, usable, named)

    def _unprepared(self, sealed: bool) -> Dataset:
        names = self.selection.used
        return self.call(make_dataset, self.sample, self.target, names, self._sets, sealed)

    @cached_property
    def preparation(self) -> Preparation:
        data, named = self._unprepared(sealed=True), self.study.columns.features is not None
        settings = with_fields(self.study.preparing, loss=None)
        planned = self.call(plan_preparation, self.sample, data, self._sets, settings, named)
        median = planned.log_shift is not None and self.metric.name == "mae"
        return replace(planned, median=median, absolute=self._fits_absolute)

    @cached_property
    def _fits_absolute(self) -> bool:
        family, loss = self.family, self.study.preparing.loss
        descends = family.solved_outright and self.study.fitting.stop_at is not None
        if self.target.classes or not family.fits_absolute or descends:
            return False
        if loss is not None or self.metric.name != "mae":
            return loss == "absolute"
        # That depends on the noise more than on the family, so the quickest one decides for all.
        plain = with_fields(self.study, model="polynomial", point=(), fitting=Fitting())
        squared, absolute = (
            Core(changed(plain, {"loss": each}), self.store) for each in ("squared", "absolute")
        )
        least_squares = squared.evaluation_at(squared.recommended)
        return self.run(absolute_is_better, absolute.scorer, absolute.axes, least_squares)

    def _dataset(self, sealed: bool) -> Dataset:
        return self.call(with_preparation, self._unprepared(sealed), self.preparation)

    @cached_property
    def data(self) -> Dataset:
        return self._dataset(sealed=True)

    @cached_property
    def metric(self) -> Metric:
        imbalanced = self.call(is_imbalanced, self.target, self.plan)
        return choose_metric(self.study.metric, self.target.task, imbalanced)

    @cached_property
    def family(self) -> Family:
        return family_named(self.study.model)

    @cached_property
    def fitting(self) -> Fitting:
        """Just the settings that shape this family's fitted models."""
        return fitting_for(self.family, self.study.fitting, training=False)

    @cached_property
    def axes(self) -> tuple[Axis, ...]:
        rows = smallest_fit(self.plan)
        return self.call(self.family.axes, self.data, rows, self.fitting)

    def learner_on(self, data: Dataset, fitting: Fitting | None = None) -> Learner:
        return self.call(self.family.learner, data, fitting or self.fitting, self.plan.seed)

    @cached_property
    def trainer(self) -> Learner:
        """The learner for the iteration curve, which reads the training settings too."""
        return self.learner_on(self.data, fitting_for(self.family, self.study.fitting, True))

    def _scorer_on(self, data: Dataset) -> Scorer:
        one_pass = self.call(self.family.one_pass, data, self.fitting)
        return self.call(Scorer, self.learner_on(data), self.plan, self.metric, one_pass)

    @cached_property
    def scorer(self) -> Scorer:
        return self._scorer_on(self.data)

    @cached_property
    def _given(self) -> dict[int, float]:
        return given_values(self.family, self.axes, self.study.point)

    @cached_property
    def _chosen(self) -> Point | None:
        """The point, if the user has set all of it."""
        if len(self._given) < len(self.axes) or not self.axes:
            return None
        point = tuple(self._given[at] for at in range(len(self.axes)))
        if any(value not in axis.values for value, axis in zip(point, self.axes, strict=True)):
            self.call(self.family.check, self.data, self.fitting, point)
        return point

    @cached_property
    def grid(self) -> Grid:
        try:
            return self.run(sweep_grid, self.scorer, self.axes)
        except Pending:
            if self._chosen is not None and not self.scorer.one_pass:
                # Fit the curves on show first. The scorer caches those fits for the grid.
                self.run(sweep_curves, self.scorer, self.axes, self._chosen)
            raise

    @cached_property
    def recommended(self) -> Point:
        return self.run(recommend, self.scorer, self.grid)

    def recommended_by(self, scorer: Scorer) -> Point:
        return self.run(recommend, scorer, self.run(sweep_grid, scorer, self.axes))

    @cached_property
    def point(self) -> Point:
        """The selected point."""
        if self._chosen is not None:
            return self._chosen
        if not self._given:
            return self.recommended
        # Fix the axes that the user has set, and search the others.
        fixed = {at: replace(self.axes[at], values=(x,), start=x) for at, x in self._given.items()}
        axes = tuple(fixed.get(at, axis) for at, axis in enumerate(self.axes))
        simplest = tuple(axis.values[0] for axis in axes)
        self.call(self.family.check, self.data, self.fitting, simplest)
        return self.run(recommend, self.scorer, self.run(sweep_grid, self.scorer, axes))

    @cached_property
    def curves(self) -> Grid:
        """A grid that holds the curves through the selected point."""
        point = self.point
        try:
            if all(each in self.grid.known for each in cross(self.axes, point)):
                return self.grid
        except Pending:
            if self.scorer.one_pass:
                raise
        return self.run(sweep_curves, self.scorer, self.axes, point)

    @cached_property
    def bands(self) -> Grid | None:
        """The curves with a band over rows, for a single fit, which has no spread over fits."""
        if len(self.plan.fits) > 1:
            return None
        return self.run(with_row_bands, self.scorer, self.curves, self.point)

    def evaluation_at(self, point: Point) -> Evaluation:
        return self.run(evaluate, self.scorer, point, self.plan.sets)

    @cached_property
    def evaluation(self) -> Evaluation:
        return self.evaluation_at(self.point)

    @cached_property
    def draws(self) -> Bootstrap:
        return self.call(_bootstrap_of, self.plan)

    @cached_property
    def baseline(self) -> Losses:
        return self.run(score_baseline, self.data, self.plan, self.metric)

    @cached_property
    def final(self) -> FinalModel:
        return self.run(fit_final, self.scorer, self.point)

    @cached_property
    def _shown_columns(self) -> tuple[int, ...]:
        """One column for the Fit plots, or two for a classifier: the user's, else the strongest."""
        data = self.data
        places = {feature.name: at for at, feature in enumerate(data.features)}
        chosen = [places[name] for name in self.study.shown if name in places]
        leading = self.call(leading_columns, data, self.plan)
        numbers = [at for at in leading if not data.features[at].is_category]
        return tuple(dict.fromkeys([*chosen, *numbers, *leading]))[: 2 if data.classes else 1]

    @cached_property
    def shown(self) -> tuple[str, ...]:
        return tuple(self.data.features[at].name for at in self._shown_columns)

    @cached_property
    def profile(self) -> ModelProfile:
        return self.run(
            profile_of, self.final, self.data, self.plan, self.metric, self._shown_columns
        )

    @cached_property
    def reveals(self) -> Reveals:
        return read_reveals((self.deploy_table or self.table).fingerprint)

    @cached_property
    def _revealed_data(self) -> Dataset | None:
        if not self.revealed or not len(self.plan.test):
            return None
        return self._dataset(sealed=False)

    @cached_property
    def test(self) -> Evaluation | None:
        """The same fits scored on the test rows, once those are revealed."""
        data = self._revealed_data
        if data is None:
            return None
        return self.run(evaluate, self._scorer_on(data), self.point, ("test",))

    @cached_property
    def final_test_error(self) -> float | None:
        data = self._revealed_data
        if data is None:
            return None
        return self.run(final_test_error, self.final, data, self.plan, self.metric)


def _bootstrap_of(plan: Plan) -> Bootstrap:
    return bootstrap(plan.units, plan.seed)


def memoised[T](step: Callable[[Core], T]) -> Callable[[Core], T]:
    """Memoise a step for each `Core`, even while it is pending, as several parts ask for it."""

    @wraps(step)
    def remembered(core: Core) -> T:
        if step not in core.known:
            try:
                core.known[step] = step(core)
            except Pending as pending:
                core.known[step] = Pending(*pending.tasks)
        if isinstance(known := core.known[step], Pending):
            raise Pending(*known.tasks)
        return cast(T, known)

    return remembered


def optional[T](step: Callable[[], T]) -> T | None:
    """The step's result, or None if it raises InputError."""
    try:
        return step()
    except InputError:
        return None


def together(*steps: Callable[[], object]) -> None:
    """Ask for several results at once, so that they need not wait for one another."""
    tasks: list[KeyedTask] = []
    for step in steps:
        try:
            optional(step)
        except Pending as pending:
            tasks += pending.tasks
    if tasks:
        raise Pending(*tasks)
