"""Options that were given, but that the study had no use for."""

from argparse import Namespace
from collections.abc import Iterator

from engine.cli.options import pair
from engine.pipeline.results import Results
from engine.present.glossary import SCHEMES


def refuse_misspelt(options: Namespace, results: Results) -> None:
    """The readers ignore a correction for a column that is not there. Here it is a typo."""
    given, deploy = vars(options), results.deploy_table
    for name, _ in map(pair, (*given.get("kinds", ()), *given.get("column_codes", ()))):
        if results.table and not (deploy and deploy.find(name)):
            results.table.column(name)


def unheeded(options: Namespace, results: Results) -> Iterator[str]:
    given, plan = vars(options), results.plan
    if "sheet" in given and results.table and not results.table.sheets:
        yield f"--sheet has no effect: {results.table.name} is no workbook."
    if plan is None:
        return
    if "time_gap" in given and plan.times is None:
        yield "--time-gap has no effect without a time column. Name one with --time."
    for name, schemes in {"folds": ("kfold", "iterated"), "repeats": ("iterated",)}.items():
        if name in given and plan.scheme not in schemes:
            used = SCHEMES[plan.scheme]
            yield f"--{name} has no effect under {used}. It is for --scheme {schemes[0]}."
