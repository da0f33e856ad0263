"""The study that a command line asks for."""

from argparse import Namespace
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from engine.analyses.comparison import with_pins
from engine.cli.options import amount, pair, point_given, settings_given
from engine.data.sets import set_named
from engine.models import FAMILY_NAMES, family_named
from engine.pipeline.results import look
from engine.pipeline.scheduler import compute
from engine.pipeline.store import Store
from engine.runtime.errors import InputError
from engine.study.edits import edited
from engine.study.file import SavedStudy, is_study, open_study
from engine.study.schema import EnteredErrors, Logged, Pin, Predicted, Source, Study
from engine.study.settings import SETTINGS, Changes, changed


def study_from(options: Namespace, store: Store) -> tuple[Study, SavedStudy | None]:
    """The study to run, and the saved one that the options were applied to, if any."""
    saved, study, changes = None, Study(), settings_given(options)
    if options.errors:
        changes = _entered_errors(options.errors) | changes
    elif options.file is None:
        raise InputError("Name a table or a study, as in: fitlens run data.csv")
    elif is_study(options.file):
        saved = open_study(options.file)
        study = saved.study
    else:
        study = Study(Source(options.file))
    for name in changes:
        if study.data is None and SETTINGS[name].path[0] == "data":
            raise InputError(f"--{name.replace('_', '-')} is about a table, and there is none.")
    asked = changed(study, changes)
    if options.predictions or options.predicted:
        changes["outside"] = Predicted(asked.sampling.sets, asked.columns.target, options.predicted)
    if options.history is not None and asked.data is not None:
        others = (replace(asked.data, path=path) for path in options.history)
        changes["outside"] = Logged((asked.data, *others), options.measure)
    if options.compare is not None:
        pins = (Pin(family_named(name).name) for name in options.compare or FAMILY_NAMES)
        changes |= with_pins(study, *pins)
    study = edited(study, changes, _in_effect(study, store) if saved and changes else None)
    point = dict(study.point) | point_given(options)
    return changed(study, {"point": tuple(point.items())}), saved


def _in_effect(study: Study, store: Store) -> Changes:
    with suppress(InputError):  # The options may correct whatever fails here.
        compute(study, parts=("target", "metric"), store=store)
    return look(study, store).in_effect


def _entered_errors(texts: list[str]) -> dict[str, Any]:
    errors: dict[str, float] = {}
    for name, text in map(pair, texts):
        rung = "bayes" if name.casefold() == "bayes" else set_named(name)
        if rung is None:
            raise InputError(f"“{name}” is no error. Use bayes, train, train_val, val or test.")
        errors[rung] = amount(f"The {name} error", text)
    if not {"train", "val"} <= errors.keys():
        raise InputError("--errors needs train and val at least, as in: train=0.02 val=0.1")
    bayes = errors.pop("bayes", None)
    return {"outside": EnteredErrors(**errors), "bayes_error": bayes}
