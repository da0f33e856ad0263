"""Which spellings are one label, which columns are categories, and units."""

import numpy as np
import polars as pl
import pytest

from engine.data.sample import gather
from engine.tables.spellings import near_twins
from tests.engine.tables.test_formats import saved, xlsx

ANSWERS = ["Yes", "yes", "Yes", " YES ", "No", "no", "No "] * 3


def text_of(labels):
    return "x,label\n" + "".join(f'{at / 2},"{each}"\n' for at, each in enumerate(labels))


def parquet(dtype):
    frame = pl.DataFrame({"x": range(21), "label": pl.Series(ANSWERS, dtype=dtype)})
    return saved(frame.write_parquet)


def arff():
    declared = ",".join(f"'{each}'" for each in dict.fromkeys(ANSWERS))
    rows = "".join(f"{at},'{each}'\n" for at, each in enumerate(ANSWERS))
    return f"@relation r\n@attribute x numeric\n@attribute label {{{declared}}}\n@data\n{rows}"


FORMATS = {
    "csv": lambda: text_of(ANSWERS),
    "xlsx": lambda: xlsx(data=[["x", "label"], *enumerate(ANSWERS)]),
    "parquet": lambda: parquet(pl.String),
    "categorical.parquet": lambda: parquet(pl.Categorical),
    "arff": arff,
}


@pytest.mark.parametrize("suffix", FORMATS)
def test_case_and_outer_spaces_make_no_new_label(read, suffix):
    table = read(FORMATS[suffix](), f"table.{suffix}")
    column = table.column("label")
    assert column.levels == ("No", "Yes")
    assert column.values.tolist() == [1, 1, 1, 1, 0, 0, 0] * 3
    assert table.notes == ("Merged labels in “label” that differ only in case or outer spaces.",)


@pytest.mark.parametrize(
    ("labels", "count"),
    [
        (["M", "m", "F", "f"], 2),
        (["UK", "uk", "US", "Us"], 2),
        (["Été", "ÉTÉ", "Hiver"], 2),
        (["red", "red ", "blue"], 2),
        (["AA", "Aa", "aa"], 3),
        (["AA", "aa", "BB", "bb"], 4),
        (["AaBb", "AABB", "aabb"], 3),
    ],
)
def test_case_is_kept_only_where_it_has_a_meaning(read, labels, count):
    table = read(text_of(labels * 5))
    assert len(table.column("label").levels) == count
    assert bool(table.notes) == (count < len(labels))


@pytest.mark.parametrize(
    ("main", "deployed", "levels"),
    [
        (["Yes", "No"], ["yes", "NO "], ["No", "Yes"]),
        (["AA", "Aa"], ["aa", "Aa"], ["AA", "Aa", "aa"]),
    ],
)
def test_deployment_labels_take_the_main_spelling(read, main, deployed, levels):
    sample = gather(read(text_of(main * 5)), read(text_of(deployed * 5), "live.csv"), None)
    assert list(sample.column("label").levels) == levels
    assert bool(sample.notes) == (len(levels) == 2)


@pytest.mark.parametrize(
    "labels",
    ["high|high.", "<=50K|<=50K.", "New York|new-york|NewYork", "St. Ives|St Ives", "café|cafe"],
)
def test_near_twins_are_found(labels):
    assert near_twins([*labels.split("|"), "other"]) == [labels.split("|")]


@pytest.mark.parametrize(
    "labels", ["A+|A-|A", "<5|>5|5", "1.5|15|1-5", "C|C#|C++", "-1|1", ".5|5", "AA|Aa.|aa", "5%|5"]
)
def test_marks_that_carry_meaning_make_no_twins(labels):
    assert near_twins(labels.split("|")) == []


@pytest.mark.parametrize(
    ("numbers", "kind"),
    [
        (np.arange(3200) % 400, "category"),
        (np.arange(60_000) % 15_000, "category"),
        (np.random.default_rng(0).zipf(1.1, 2000), "category"),
        (np.arange(2000), "text"),
        (np.minimum(np.arange(2000), 1200), "text"),
    ],
    ids=["towns", "very many", "long tail", "all distinct", "one stock phrase"],
)
def test_labels_that_repeat_are_a_category_however_many(read, numbers, kind):
    column = read(text_of(f"job no {each} here" for each in numbers)).column("label")
    assert (column.kind, len(column.levels)) == (kind, len(set(numbers)))


def test_a_row_of_units_is_kept_on_the_columns(read):
    rows = [[at + 0.5, at / 3, "甲乙"[at % 2], at * 1.5] for at in range(12)]
    head = [["温度", "压力", "催化剂", "收率"], ["℃", "(MPa)", None, "%"]]
    table = read(xlsx(data=head + rows), "table.xlsx")
    assert [each.unit for each in table.columns] == ["℃", "MPa", "", "%"]


def test_a_unit_left_off_the_cells_is_kept_but_a_remark_is_no_unit(read):
    rows = "".join(f"{at} kg,${at}.50,{at}\n" for at in range(12))
    table = read("mass,price,n\nas weighed,before tax,counted twice\n" + rows)
    assert [each.unit for each in table.columns] == ["kg", "$", ""]
