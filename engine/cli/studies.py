"""The study that a command line asks for."""

from argparse import Namespace

from msgspec.structs import replace

from engine.cli.options import amount, pair, with_options
from engine.data.sets import set_named
from engine.models import FAMILY_NAMES, family_named
from engine.runtime.errors import InputError
from engine.study.file import SavedStudy, is_study, open_study
from engine.study.schema import EnteredErrors, Logged, Pin, Predicted, Source, Study


def study_from(options: Namespace) -> tuple[Study, SavedStudy | None]:
    saved = None
    if options.errors:
        study = _typed(options.errors)
    elif options.file is None:
        raise InputError("Name a table or a study, as in: fitlens run data.csv")
    elif is_study(options.file):
        saved = open_study(options.file)
        study = saved.study
    else:
        study = Study(Source(options.file))
    study = with_options(study, options)
    if options.predictions or options.predicted:
        named = Predicted(study.sampling.sets, study.columns.target, options.predicted)
        study = replace(study, outside=named)
    if options.history is not None and study.data is not None:
        others = (replace(study.data, path=path) for path in options.history)
        study = replace(study, outside=Logged((study.data, *others), options.measure))
    if options.compare is not None:
        pins = (Pin(family_named(name).name) for name in options.compare or FAMILY_NAMES)
        study = replace(study, pins=tuple(dict.fromkeys((*study.pins, *pins))))
    return study, saved


def _typed(texts: list[str]) -> Study:
    errors: dict[str, float] = {}
    for name, text in map(pair, texts):
        rung = "bayes" if name.casefold() == "bayes" else set_named(name)
        if rung is None:
            raise InputError(f"“{name}” is no error. Use bayes, train, train_val, val or test.")
        errors[rung] = amount(f"The {name} error", text)
    if not {"train", "val"} <= errors.keys():
        raise InputError("--errors needs train and val at least, as in: train=0.02 val=0.1")
    bayes = errors.pop("bayes", None)
    return Study(outside=EnteredErrors(**errors), bayes_error=bayes)
