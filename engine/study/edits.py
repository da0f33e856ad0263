"""The one way to edit a study, so that no setting is left that no longer applies."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from engine.study.schema import Fitting, Logged, Study, name_key
from engine.study.settings import SETTINGS, Changes, changed

ROLES = ("time", "group", "sets")
# What a new task or target resets, since its errors are of another kind or in other units.
NEW_TASK: dict[str, Any] = {"metric": None, "bayes_error": None, "point": (), "stop_at": None}
NEW_TASK |= {"transform": "none", "nonnegative": False, "loss": None}
NEW_TARGET = NEW_TASK | {"task": None, "features": None, "answered": ()}
VALIDATION_SOURCES = ("deploy", "deploy_where", "sets")  # Only one may be set.
# The changes that free a column from each role.
CLEAR_ROLE: Mapping[str, Changes] = {
    "target": {"target": None},
    "time": {"time": ""},
    "group": {"group": None},
    "split": {"sets": None},
    "deployment": {"deploy_where": None},
}


def edited(study: Study, changes: Changes, in_effect: Changes | None = None) -> Study:
    """The study after these changes, less the settings that they make stale.

    `in_effect` has what Fitlens chose for settings that the study leaves open, as far as that is
    known. Naming the target or the metric that is in use already makes nothing stale.
    """
    asked, in_effect = changed(study, changes), in_effect or {}
    if asked == study:
        return study
    target = in_effect.get("target") or study.columns.target

    def differs(*names: str) -> bool:
        values = ((name, SETTINGS[name].of(asked)) for name in names)
        return any(
            new != SETTINGS[name].of(study) and (new is None or new != in_effect.get(name))
            for name, new in values
        )

    implied: dict[str, Any] = {}
    if differs("model"):
        implied |= {"fitting": Fitting(), "point": (), "patience": None}
    if study.data and asked.data:
        if differs("sheet", "header_row", "separator"):
            implied |= _dropping(study, lambda name: True, target) | NEW_TARGET
            implied |= {"kinds": (), "column_codes": (), "match_labels": ()}
        elif differs("encoding") and "encoding" in in_effect:  # Only if the table could be read.
            implied |= _dropping(study, lambda name: not name.isascii(), target)
            for setting in ("kinds", "column_codes"):
                pairs = getattr(study.data.reading, setting)
                implied[setting] = tuple(pair for pair in pairs if pair[0].isascii())
            implied["match_labels"] = tuple(filter(str.isascii, study.data.reading.match_labels))
        elif differs("kinds"):
            matched = study.data.reading.match_labels
            labelled = (name for name in matched if _kind(asked, name) in (None, "category"))
            implied["match_labels"] = tuple(labelled)
    if "target" in changes and not _matches(target)(asked.columns.target or ""):
        implied |= _dropping(study, _matches(asked.columns.target), None) | NEW_TARGET
    other_source = type(asked.outside) is not type(study.outside)
    if differs("task") or other_source or _kind(asked, target) != _kind(study, target):
        implied |= {**NEW_TASK, "task": None}
    if differs("metric") or _bayes_basis(asked) != _bayes_basis(study):
        implied["bayes_error"] = None
    if changes.get("features") and in_effect.get("trend") is False:
        implied["trend"] = False  # Listing the columns in use does not ask for a trend.
    for role in ROLES:
        if name := changes.get(role):
            implied |= _dropping(study, _matches(name), target)
    if asked.sampling.time and asked.sampling.scheme in ("iterated", "loo"):
        implied["scheme"] = None
    if any(changes.get(name) for name in VALIDATION_SOURCES):
        implied |= dict.fromkeys(VALIDATION_SOURCES)
    if differs(*VALIDATION_SOURCES):
        implied["train_on_deployment"] = False
    return changed(changed(study, implied), changes)


def reading_changes(study: Study, role: str, changes: Changes) -> Changes:
    """Settings of how to read a file, for the main table ("data") or the deployment file."""
    if role == "data":
        return changes
    return {"deploy": changed(Study(data=study.deploy), changes).data}


def column_changes(study: Study, used: Iterable[str], names: Iterable[str], use: bool) -> Changes:
    """The changes that add these columns to the features, now `used`, or exclude them."""
    columns, names = study.columns, tuple(names)
    keys = set(map(name_key, names))
    exclude = tuple(name for name in columns.exclude if name_key(name) not in keys)
    if not use:
        return {"exclude": exclude + names}
    if columns.features is None and keys <= set(map(name_key, columns.exclude)):
        return {"exclude": exclude}
    # A column that Fitlens left out automatically is used only if `features` lists it.
    return {"exclude": exclude, "features": tuple(dict.fromkeys((*used, *names)))}


def role_changes(study: Study, roles: Mapping[str, str], name: str, role: str) -> Changes:
    """Give a column another role. Roles are as in `Selection.unused`, or "feature"."""
    if role == roles.get(name):
        return {}
    changes = dict(CLEAR_ROLE.get(roles.get(name, ""), {}))
    if role in ("feature", "left out"):
        used = (each for each, its in roles.items() if its == "feature")
        named = column_changes(study, used, [name], role == "feature")
        # A column freed from a role becomes a feature without being listed.
        return {**changes, **named} if role == "left out" or not changes else changes
    return changes | {"sets" if role == "split" else role: name}


def _matches(name: str | None) -> Callable[[str], bool]:
    return lambda other: name is not None and name_key(other) == name_key(name)


def _bayes_basis(study: Study) -> object:
    """What else a Bayes error depends on: a log's measure, or a generated table's truth."""
    if isinstance(study.outside, Logged):
        return study.outside.measure
    recipe = study.data and study.data.recipe
    return recipe and (recipe.function, recipe.noise)


def _kind(study: Study, name: str | None) -> str | None:
    kinds = study.data.reading.kinds if study.data else ()
    return next((kind for column, kind in kinds if _matches(name)(column)), None)


def _dropping(study: Study, gone: Callable[[str], bool], target: str | None) -> dict[str, Any]:
    """The changes that take these columns out of every setting that names them."""
    columns, sampling, preparing = study.columns, study.sampling, study.preparing
    changes: dict[str, Any] = {
        "features": tuple(name for name in columns.features or () if not gone(name)) or None,
        "exclude": tuple(name for name in columns.exclude if not gone(name)),
        "log_columns": tuple(name for name in preparing.log_columns if not gone(name)),
        "products": tuple(pair for pair in preparing.products if not any(map(gone, pair))),
        "steps": tuple(step for step in preparing.steps if not gone(step[0])),
    }
    changes |= {role: None for role in ROLES if (name := getattr(sampling, role)) and gone(name)}
    if sampling.deploy_where and gone(sampling.deploy_where[0]):
        changes["deploy_where"] = None
    if (name := columns.target or target) and gone(name):
        changes |= {**NEW_TARGET, "target": None}
    return changes
