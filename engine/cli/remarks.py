"""What `fitlens run` says on standard error about options, settings and missing results."""

from argparse import Namespace
from collections.abc import Iterator

from engine.cli.options import pair, settings_given
from engine.pipeline.results import Results
from engine.present.glossary import SCHEMES
from engine.present.sentences.models import describe
from engine.runtime import workers
from engine.runtime.formatting import counted
from engine.study.schema import Fitting, Study
from engine.study.settings import OPTIONS


def refuse_misspelt(options: Namespace, results: Results) -> None:
    """Raise InputError if an option for reading a column names none. Readers would ignore it."""
    given, deploy = vars(options), results.deploy_table
    pairs = map(pair, (*given.get("kinds", ()), *given.get("column_codes", ())))
    for name in (*(name for name, _ in pairs), *given.get("match_labels", ())):
        if results.table and not (deploy and deploy.find(name)):
            results.table.column(name)  # Raises if there is none.


def unused_options(options: Namespace, results: Results) -> Iterator[str]:
    given, plan = vars(options), results.plan
    if "sheet" in given and results.table and not results.table.sheets:
        yield f"--sheet has no effect: {results.table.name} is no workbook."
    if plan is None:
        return
    if given.get("trend") and not plan.clock:
        yield "--trend has no effect without a time column. Name one with --time."
    if given.get("loss") == "absolute" and results.data and not results.data.preparation.absolute:
        yield "--loss has no effect on this model: it cannot be fitted by absolute error."
    if "time_gap" in given and plan.times is None:
        yield "--time-gap has no effect without a time column. Name one with --time."
    for name, schemes in {"folds": ("kfold", "iterated"), "repeats": ("iterated",)}.items():
        if name in given and plan.scheme not in schemes:
            used = SCHEMES[plan.scheme]
            yield f"--{name} has no effect under {used}. It is for --scheme {schemes[0]}."


def cleared_settings(options: Namespace, saved: Study, study: Study) -> Iterator[str]:
    given = settings_given(options)
    titles = [
        setting.title
        for setting in OPTIONS
        if setting.name not in given and setting.of(saved) != setting.of(study)
    ]
    if saved.deploy and not study.deploy:
        titles.append("Deployment file")
    if saved.answered != study.answered:
        titles.append("Dismissed warnings")
    titles += [name.capitalize() for name in dict(saved.point) if name not in dict(study.point)]
    if titles:
        yield f"Saved settings that do not suit these options are not used: {', '.join(titles)}."


def missing_fits(results: Results) -> Iterator[str]:
    if lost := workers.calls_lost():
        yield (
            f"A worker process died {counted(lost, 'time')}, perhaps for lack of memory, so the "
            "results lack the fits that it had in hand. Run again, or set FITLENS_WORKERS=1."
        )
    if (grid := results.grid) and grid.failures:
        point, reason = next(iter(grid.failures.items()))
        yield (
            f"The grid has no error at {counted(len(grid.failures), 'setting')}, such as "
            f"{describe(grid.axes, point, Fitting())}. {reason}"
        )
