"""Generated tables come back unchanged from every dialect, at any size."""

import csv
import io
import json
import random

import numpy as np
import pytest

from engine.runtime.jobs import finish
from engine.study.schema import Reading
from engine.tables import text
from engine.tables.load import read_file

DAYS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y/%m/%d"]
LABELS = ["red", "dark blue", "a,b", "x;y", 'say "hi"', "two\nlines", "größer", "it's"]


def generated(rng, rows, separator):
    """Names, true values and their spellings, by column."""
    comma = separator != "," and rng.random() < 0.5
    missing = rng.choice(["NA", "?", "n/a"] + [""] * (separator != " "))
    columns = {}
    for at in range(rng.randrange(2, 7)):
        kind = rng.choice(["float", "money", "whole", "label", "day"]) if at else "float"
        if kind == "label":
            values = cells = rng.choices(rng.sample(LABELS, 3), k=rows)
        elif kind == "day":
            days = np.datetime64("2021-01-13") + np.arange(rows).astype("m8[D]") * rng.randrange(
                1, 9
            )
            form = rng.choice(DAYS)
            values = days.astype("datetime64[s]").astype(float).tolist()
            cells = [day.strftime(form) for day in days.tolist()]
        else:
            form = {"float": "{!r}", "money": "${:,.2f}", "whole": "{:.0f}"}[kind]
            scale = 10 ** rng.randrange(-2 if kind == "float" else 1, 7)
            cells = [form.format(rng.gauss(0, scale)) for _ in range(rows)]
            values = [float(cell.replace("$", "").replace(",", "")) for cell in cells]
            if comma:
                cells = [cell.translate(str.maketrans(",.", ".,")) for cell in cells]
            for row in rng.sample(range(rows), rows // 8 if at else 0):
                values[row], cells[row] = np.nan, missing
        columns[f"{kind} {at}"] = values, cells
    return columns


def assert_round_trip(read, seed, rows):
    rng = random.Random(seed)
    separator = rng.choice(",;\t| ")
    columns = generated(rng, rows, separator)
    writer = csv.writer(
        file := io.StringIO(),
        delimiter=separator,
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    body = list(zip(*(cells for _, cells in columns.values()), strict=True))
    if rng.random() < 0.3:
        body.insert(rng.randrange(rows), ())
    above = rng.choice([[], [], [["Survey results"], []], [["# exported"]]])
    below = rng.choice([[], [], [[], ["Source: our own survey"]]])
    writer.writerows([*above, columns, *body, *below])
    table = read(file.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
    assert [column.name for column in table.columns] == list(columns)
    for column, (values, _) in zip(table.columns, columns.values(), strict=True):
        if column.name.startswith("label"):
            assert [column.cell(row) for row in range(table.rows)] == values
        else:
            np.testing.assert_array_equal(column.values, values)


@pytest.mark.parametrize("seed", range(150))
def test_a_generated_table_survives_its_dialect(read, seed):
    assert_round_trip(read, seed, rows=8 + seed % 40)


@pytest.mark.parametrize("seed", range(25))
def test_block_boundaries_change_nothing(read, monkeypatch, seed):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1001)
    assert_round_trip(read, seed, rows=300)


def test_a_large_file_reports_rising_progress_and_can_be_cancelled(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 2**14)
    (path := tmp_path / "long.csv").write_text("x,y\n" + "1.5,2.5\n" * 30_000)
    steps = [step.fraction for step in read_file(str(path), Reading()) if step.fraction]
    assert len(steps) > 10
    assert steps == sorted(steps)
    job = read_file(str(path), Reading())
    next(step for step in job if step.fraction)
    job.close()
    assert next(job, None) is None


def test_public_tables_read_as_documented(outside_data):
    for entry in json.loads((outside_data / "tables.json").read_text(encoding="utf-8")):
        codes = ("-200",) if "target_mean_with_codes_kept" in entry else ()
        table = finish(read_file(str(outside_data / entry["file"]), Reading(missing_codes=codes)))
        target = table.column(entry["target"])
        found = (table.rows, len(table.columns), target.missing, table.questions)
        assert found == (entry["rows"], entry["columns"], entry["target_missing"], ()), table.name
        if entry["target_mean"] is not None:
            assert np.nanmean(target.values) == pytest.approx(entry["target_mean"], rel=1e-12)
