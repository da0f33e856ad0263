"""The part of the report that says how to repeat the study."""

import platform
import shlex
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import PurePath

from msgspec.structs import asdict

from engine import VERSION
from engine.data.sets import SET_LABELS
from engine.models.blend import MEMBER_LABELS
from engine.models.family import Axis
from engine.pipeline.results import Results
from engine.present.glossary import SCHEMES
from engine.present.report.blocks import Block, Code, Listing, Text
from engine.present.sentences import say
from engine.present.sentences.curves import learning_note
from engine.present.sentences.ladder import reveals_sentence
from engine.present.sentences.models import describe
from engine.present.sentences.preparation import preparation_words
from engine.runtime.formatting import counted, listed, number, percent
from engine.splits.plan import Plan
from engine.study.schema import ROW_ORDER, Pin, Source, Study
from engine.study.settings import OPTIONS, SETTINGS
from engine.tables.table import Table

LIBRARIES = ("numpy", "scipy", "scikit-learn", "polars")
MOST_NAMES = 60

Fact = tuple[str, str]


def model_of(results: Results) -> str:
    if not (results.family and results.fitting) or results.axes is None or results.point is None:
        return ""
    settings = describe(results.axes, results.point, results.fitting)
    return ", ".join(filter(None, [results.family.label, settings]))


def protocol(results: Results) -> Iterator[Block]:
    facts = (*_data(results), *_method(results), *_record(results))
    yield Listing((), tuple(fact for fact in facts if fact[1]), (22, 78))
    if words := command_for(results.study, results.revealed):
        yield Text("In the data's folder, this command repeats the study:", leads=True)
        yield Code(shlex.join(["fitlens", "run", *words]))
    else:
        yield Text("To repeat the study, save it in Fitlens and give that file to “fitlens run”.")


def _table(role: str, table: Table) -> Iterator[Fact]:
    size = f"{counted(table.rows, 'row')}, {counted(len(table.columns), 'column')}"
    yield role, f"{table.name}: {size}"
    yield "Fingerprint", table.fingerprint
    reading = (
        f"{SETTINGS[name].title.lower()} {_reading_text(value)}"
        for name, value in asdict(table.reading).items()
        if value not in (None, ())
    )
    yield "Read with", "; ".join(reading)
    yield "Notes on reading", " ".join((*table.notes, *(each.text for each in table.questions)))


def _reading_text(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join("=".join(each) if isinstance(each, tuple) else str(each) for each in value)
    if isinstance(value, str) and not value[:1].isalnum():
        return {"\t": "tab", " ": "spaces"}.get(value, f"“{value}”")
    return str(value)


def _data(results: Results) -> Iterator[Fact]:
    for role, table in (("Data", results.table), ("Deployment data", results.deploy_table)):
        if table is not None:
            yield from _table(role, table)
    if results.study.data and (recipe := results.study.data.recipe):
        yield "Generated with", ", ".join(f"{name} {at}" for name, at in asdict(recipe).items())
    for log in results.logs or ():
        yield from _table("Training log", log)
    if results.target and results.selection:
        yield "Target", f"“{results.target.name}” ({results.target.task})"
        yield "Columns used", listed(results.selection.used, MOST_NAMES)
        unused: dict[str, list[str]] = {}
        for name, why in results.selection.unused.items():
            unused.setdefault(why, []).append(name)
        unused.pop("target", None)
        reasons = (f"{listed(names, MOST_NAMES)} ({why})" for why, names in unused.items())
        yield "Not used", "; ".join(reasons)


def _sets(plan: Plan, study: Study) -> Iterator[Fact]:
    fit = plan.few_fits[-1] if plan.scheme != "loo" else plan.fits[-1]
    sizes = ", ".join(f"{fit.size(name):,} {SET_LABELS[name].lower()}" for name in plan.sets)
    which = "the last fit" if len(plan.fits) > 1 else "the fit"
    shares = "/".join(f"{share:.3g}" for share in plan.split)
    yield "Split", f"{shares}. Rows in {which}: {sizes}. Test rows: {len(plan.test):,}."
    repeats = fit.repeat + 1
    counts = {
        "kfold": f", K = {len(plan.fits)}",
        "iterated": f", K = {len(plan.fits) // repeats}, P = {repeats}",
    }
    scheme = SCHEMES[plan.scheme] + counts.get(plan.scheme, "")
    yield "Scheme", f"{scheme[0].upper()}{scheme[1:]}: {counted(len(plan.fits), 'fit')}"
    yield "Seed", str(plan.seed)
    time = plan.time_column
    yield "Time column", "The order of the rows" if time == ROW_ORDER else time
    yield "Group column", study.sampling.group or ""
    yield "Own split column", study.sampling.sets or ""
    yield "Deployment rows", " = ".join(study.sampling.deploy_where or ())
    yield "Notes on the split", " ".join(plan.notes)


def _range(axis: Axis) -> str:
    low, high = number(min(axis.values)), number(max(axis.values))
    return f"{axis.label}: {counted(len(axis.values), 'value')} from {low} to {high}"


def _chosen_by(results: Results) -> str:
    if results.improvement and results.improvement.steps:
        return " (chosen by Improve)"
    if not results.axes:
        return ""
    return " (recommended)" if results.point == results.recommended else " (chosen by the user)"


def _method(results: Results) -> Iterator[Fact]:
    if results.plan is not None:
        yield from _sets(results.plan, results.study)
    if model := model_of(results):
        yield "Model", model + _chosen_by(results)
    if results.data and results.family:
        words = preparation_words(results.data, results.family)
        yield "Preparation", words[:1].upper() + words[1:]
    weights = (f"{MEMBER_LABELS[m.name]} {percent(m.weight)}" for m in results.members or ())
    yield "Members", ", ".join(weights)
    yield "Grid", "; ".join(map(_range, results.axes or ()))
    yield "Metric", results.metric.label if results.metric else ""
    yield "Patience", str(results.study.patience or "")
    if results.plan is not None:
        learning = learning_note(results.plan) if results.learning else ""
        refits = results.decomposition.notes if results.decomposition else ()
        drawn = "A plot that draws only some of the rows says so in its legend."
        yield "Sampling", say(learning or None, *refits, drawn)


def _record(results: Results) -> Iterator[Fact]:
    if results.reveals is not None:
        yield "Test reveals", reveals_sentence(results.reveals, results.study)
    versions = [f"Fitlens {VERSION}", f"Python {platform.python_version()}"]
    yield "Versions", ", ".join([*versions, *(f"{name} {version(name)}" for name in LIBRARIES)])


def command_for(study: Study, revealed: bool) -> list[str]:
    """The arguments of `fitlens run` that repeat the study; empty if options cannot express it."""
    data, deploy = study.data, study.deploy
    beyond_options = study.outside or study.answered or (deploy and deploy != Source(deploy.path))
    # A pinned model is tried as a remedy, so the verdict can depend on it.
    tuned_pins = any(pin != Pin(pin.model) for pin in study.pins)
    if beyond_options or tuned_pins or not (data and data.path):
        return []
    name = PurePath(data.path).name
    words = [f"./{name}" if name.startswith("-") else name]
    if deploy:
        words += _option("deploy", PurePath(deploy.path).name)
    for setting in OPTIONS:
        if (value := setting.of(study)) != setting.default:
            words += _setting(setting.name, value)
    if study.point:
        words += _option("set", *(f"{name}={_exact(value)}" for name, value in study.point))
    if study.pins:
        words += _option("compare", *(pin.model for pin in study.pins))
    return words + ["--reveal-test"] * revealed


def _exact(value: object) -> str:
    if isinstance(value, tuple):
        return "=".join(map(_exact, value))
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _setting(name: str, value: object) -> list[str]:
    if isinstance(value, bool):
        return _option(name if value else f"no-{name}")
    if name == "time":
        value = {"": "none", ROW_ORDER: "rows"}.get(str(value), value)
    if not isinstance(value, tuple) or name == "deploy_where":
        return _option(name, _exact(value).replace("\t", "tab"))
    values = map("*".join if name == "products" else _exact, value)
    return _option(name, "/".join(values)) if name == "split" else _option(name, *values)


def _option(name: str, *values: str) -> list[str]:
    flag = f"--{name.replace('_', '-')}"
    if any(value.startswith("-") for value in values):
        return [f"{flag}={value}" for value in values]
    return [flag, *values]
