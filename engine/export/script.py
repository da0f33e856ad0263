"""A Python script that rebuilds the selected model on the same fits, and its two files."""

import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from engine.data.dataset import Dataset
from engine.data.metrics import Metric
from engine.export import script_parts as parts
from engine.export.guard import script_companions
from engine.export.spreadsheet_csv import csv_bytes
from engine.models.family import Script
from engine.pipeline.results import Results
from engine.runtime.arrays import Floats, Index
from engine.runtime.errors import InputError
from engine.splits.plan import LeaveOneOut, Plan

WIDTH = 100


def script_files(results: Results, script: Path) -> dict[Path, bytes]:
    """The script first, then its data and its split. No test row is in them."""
    data, plan, metric, family = results.data, results.plan, results.metric, results.family
    fitting, axes, evaluation = results.fitting, results.axes, results.evaluation
    if axes is None or not (data and plan and metric and family and fitting and evaluation):
        raise InputError("There is no model to write a script for yet. Wait until it is fitted.")
    data_file, split_file = script_companions(script)
    unsealed = (rows for name, rows in plan.members.items() if name != "test")
    rows = np.unique(np.concatenate([plan.final, *unsealed]))
    point = zip(axes, evaluation.point, strict=True)
    model = family.script(data, fitting, plan.seed, evaluation.point)
    units = data.units if model.takes_units else None
    needs_fitlens = any(line.startswith("from fitlens ") for line in model.imports)
    heading = parts.HEADING.format(
        model=", ".join([family.label, *(f"{axis.name} {value:g}" for axis, value in point)]),
        needs="Fitlens and scikit-learn" if needs_fitlens else "only scikit-learn",
        metric=metric.short,
        error=evaluation.losses["val"].error,
    )
    constants = _constants(data, rows, data_file.name, split_file.name)
    pieces = [
        Script(parts.IMPORTS, constants),
        model,
        *_steps(data, plan, metric, units is not None),
    ]
    imports = _import_block(line for piece in pieces for line in piece.imports)
    body = "\n\n\n".join(piece.code.strip("\n") for piece in pieces)
    return {
        script: f"{heading}\n{imports}\n\n{body}\n".encode(),
        data_file: _data_bytes(data, rows),
        split_file: _split_bytes(plan, rows, units),
    }


def _steps(data: Dataset, plan: Plan, metric: Metric, with_units: bool) -> list[Script]:
    fits, folds = parts.LISTED_FITS, plan.fits
    if isinstance(folds, LeaveOneOut):
        fits = parts.LEFT_OUT_FITS if folds.held_out == "val" else parts.DEPLOYED_LEFT_OUT_FITS
    fit = parts.FIT_ANY_CLASSES if data.classes and _trains_on_one_class(data, plan) else parts.FIT
    fit, rows = (parts.FIT_WITH_UNITS, parts.ROWS_WITH_UNITS) if with_units else (fit, parts.ROWS)
    weighted = fits is parts.LEFT_OUT_FITS and metric.name == "balanced_error"
    averaging = parts.BALANCED_MEAN if weighted else parts.MEAN
    final = rows.format('lists["final"]')
    ending = Script((), parts.ENDING.format(metric=metric.short, averaging=averaging, final=final))
    error = parts.error_script(metric.name, rows)
    return [Script((), f"{parts.READING}\n{fits}"), fit, error, ending]


def _trains_on_one_class(data: Dataset, plan: Plan) -> bool:
    """Whether some fit may train on one class alone, which most estimators refuse."""
    return any(np.ptp(data.y[fit.rows("train")]) == 0 for fit in plan.few_fits)


def _constants(data: Dataset, rows: Index, data_name: str, split_name: str) -> str:
    lines = [
        f"DATA = Path(__file__).with_name({data_name!r})",
        f"SPLIT = Path(__file__).with_name({split_name!r})",
        "",
        "# Each column with its levels, or None for a number. A date is seconds since 1970.",
        "COLUMNS = {",
    ]
    for feature, values in zip(data.features, data.x.T, strict=True):
        levels = "None"
        if feature.is_category:
            used = (int(code) for code in np.unique(values[rows]) if not np.isnan(code))
            levels = _list_literal([feature.levels[code] for code in used], 4)
        lines.append(f"    {feature.name!r}: {levels},")
    lines += [
        "}",
        f"TARGET = {data.target!r}",
        f"CLASSES = {_list_literal(data.classes, 0) if data.classes else None}",
        "NUMERIC = [at for at, levels in enumerate(COLUMNS.values()) if levels is None]",
        "CATEGORY = [at for at, levels in enumerate(COLUMNS.values()) if levels is not None]",
    ]
    return "\n".join(lines)


def _list_literal(labels: Sequence[str], indent: int) -> str:
    """The list as Python source, wrapped if long. `repr` escapes whatever the labels hold."""
    if len(whole := repr(list(labels))) < WIDTH - 30:
        return whole
    lines = [""]
    for label in labels:
        if lines[-1] and len(lines[-1]) + len(repr(label)) > WIDTH - 10:
            lines.append("")
        lines[-1] += f"{label!r}, "
    body = "\n".join(f"    {line.rstrip()}" for line in lines)
    return "[\n" + textwrap.indent(f"{body}\n]", " " * indent)


def _import_block(lines: Iterable[str]) -> str:
    """The standard library, then the rest, with one statement for each module."""
    plain, named = set[str](), dict[str, set[str]]()
    for line in lines:
        if line.startswith("from "):
            start, _, names = line.partition(" import ")
            named.setdefault(start, set()).update(names.split(", "))
        else:
            plain.add(line)
    merged = [f"{start} import {', '.join(sorted(named[start]))}" for start in sorted(named)]
    blocks: tuple[list[str], list[str]] = [], []
    for line in [*sorted(plain), *merged]:
        blocks[line.split()[1].startswith(("fitlens", "numpy", "scipy", "sklearn"))].append(line)
    return "\n\n".join("\n".join(block) for block in blocks)


def _data_bytes(data: Dataset, rows: Index) -> bytes:
    def cells(values: Floats, levels: Sequence[str] | None) -> pl.Series:
        series = pl.Series(values[rows], nan_to_null=True)
        if levels is None:
            return series
        return pl.Series(levels, dtype=pl.String).gather(series.cast(pl.Int64))

    columns = [
        cells(values, feature.levels if feature.is_category else None)
        for feature, values in zip(data.features, data.x.T, strict=True)
    ]
    header = [*(feature.name for feature in data.features), data.target]
    return csv_bytes(header, [*columns, cells(data.y, data.classes or None)])


def _split_bytes(plan: Plan, rows: Index, units: Index | None) -> bytes:
    """A line for each row of each named list. The rows keep the order in which they were fitted,
    since that affects some models, and are numbered as in the data file. A last list, "units",
    holds a label for each row of that file."""
    lists = {"final": plan.final}
    if isinstance(fits := plan.fits, LeaveOneOut):
        for at, left_out in enumerate(np.split(fits.pool, fits.bounds[1:-1]), 1):
            lists[f"out {at}"] = left_out
        if fits.held_out != "val":
            lists["val"] = fits[0].rows("val")
    else:
        for at, fit in enumerate(fits, 1):
            lists |= {f"train {at}": fit.rows("train"), f"val {at}": fit.rows("val")}
    place = np.zeros(len(plan.units), dtype=np.intp)
    place[rows] = np.arange(len(rows))
    lists = {name: place[each] for name, each in lists.items()}
    if units is not None:
        lists["units"] = units[rows]
    which = np.repeat(np.arange(len(lists)), [len(each) for each in lists.values()])
    names = pl.Series(list(lists), dtype=pl.Enum(list(lists))).gather(which)
    return csv_bytes(["list", "row"], [names, np.concatenate(list(lists.values()))])
