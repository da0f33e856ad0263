"""Runs every check in this folder. A check is a module with one or both of these generators:

    on_table(context)              needs no model
    on_model(context, evaluation)  looks at the selected model's held-out errors

Each yields its `Check`s, and `BUSY` in between if it is slow.
"""

from collections.abc import Callable, Iterable
from importlib import import_module
from pkgutil import iter_modules

from engine.analyses.evaluation import Evaluation
from engine.diagnosis import checks
from engine.diagnosis.checks.check import Check, CheckContext
from engine.runtime.jobs import BUSY, Job, Progress


def check_table(context: CheckContext) -> Job[tuple[Check, ...]]:
    return _run("on_table", context)


def check_model(context: CheckContext, evaluation: Evaluation) -> Job[tuple[Check, ...]]:
    return _run("on_model", context, evaluation)


def _run(hook: str, *arguments: object) -> Job[tuple[Check, ...]]:
    found = []
    for module in iter_modules(checks.__path__, f"{checks.__name__}."):
        look: Callable[..., Iterable[Check | Progress]] | None
        if look := getattr(import_module(module.name), hook, None):
            for each in look(*arguments):
                if isinstance(each, Check):
                    found.append(each)
                yield BUSY
    return tuple(found)
