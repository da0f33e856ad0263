"""A study's settings as the inputs of tasks. Each gets only what it reads, as that is its key."""

from msgspec.structs import replace

from engine.models.family import Axis, Family
from engine.runtime.errors import InputError
from engine.runtime.jobs import Job
from engine.splits.plan import Plan
from engine.study.schema import Fitting, NamedPoint, Source, Study, name_key
from engine.tables.table import Table

TRAINING_SETTINGS = ("learning_rate", "epochs", "batch_size")


def load_table(source: Source) -> Job[Table]:
    # Imported late: the window opens without the readers.
    from engine.data.examples.bundled import bundled_table
    from engine.data.examples.generator import generate
    from engine.tables.load import read_file, read_pasted

    if source.recipe is not None:
        return generate(source.recipe)
    if source.bundled:
        return bundled_table(source.bundled)
    if source.pasted:
        return (yield from read_pasted(source.pasted, source.reading))
    return (yield from read_file(source.path, source.reading))


def deployment_source(study: Study) -> Source | None:
    """Corrections to the main table's columns hold for the deployment file too."""
    if study.deploy is None or study.data is None:
        return None
    main, own = study.data.reading, study.deploy.reading
    reading = replace(
        own,
        kinds=main.kinds + own.kinds,
        missing_codes=main.missing_codes + own.missing_codes,
        column_codes=main.column_codes + own.column_codes,
        match_labels=main.match_labels + own.match_labels,
    )
    return replace(study.deploy, reading=reading)


def fitting_for(family: Family, fitting: Fitting, training: bool) -> Fitting:
    """The settings that the family reads. `training` is for the iteration curve, which ignores
    `stop_at`."""
    unread: tuple[str, ...] = ("stop_at",) if training else ()
    if not training and family.solved_outright and fitting.stop_at is None:
        unread = TRAINING_SETTINGS
    read = (name for name in family.settings if name not in unread)
    return Fitting(**{name: getattr(fitting, name) for name in read})


def smallest_fit(plan: Plan) -> int:
    return min(fit.size("train") for fit in plan.few_fits)


def given_values(family: Family, axes: tuple[Axis, ...], point: NamedPoint) -> dict[int, float]:
    """The values that the user has set, by the position of their axis."""
    names = [axis.name for axis in axes]
    given = {}
    for name, value in point:
        if name_key(name) not in names:
            has = " and ".join(names) or "none, as it tunes itself"
            raise InputError(f"The {family.name} model has no setting “{name}”. It has {has}.")
        at = names.index(name_key(name))
        axis = axes[at]
        if not axis.low <= value <= axis.high or (axis.whole and value % 1):
            raise InputError(
                f"{axis.label} cannot be {value:g}. Give {'a whole' if axis.whole else 'a'} number "
                f"from {axis.low:g} to {axis.high:g}."
            )
        given[at] = value
    return given
