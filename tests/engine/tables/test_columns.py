"""Cells are read as what they mean, and doubt is said."""

import numpy as np
import pytest

from engine.tables.build import table_of


@pytest.fixture
def column(read):
    """Reads cells as the column `x` of a tab-separated file; gives the table too."""

    def column(cells, name="x", **reading):
        rows = "".join(f"{n % 2}\t{cell}\n" for n, cell in enumerate(cells.split("|")))
        table = read(f"n\t{name}\n{rows}", **reading)
        found = table.column(name)
        return found.kind, "|".join(found.cell(row) for row in range(table.rows)), table

    return column


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        ("1,5|2|-3,25", "1.5|2|-3.25"),
        ("1,234|12,345.5|7", "1234|12345.5|7"),
        ("1,234|2,5", "1.234|2.5"),
        ("1.234|1.234.567|12", "1234|1234567|12"),
        ("1.234,5|7,25", "1234.5|7.25"),
        ("0,123|1,234", "0.123|1.234"),
        ("1 234,5|12\u202f000|1\u00a0000", "1234.5|12000|1000"),
        ("1'234.5|2’000", "1234.5|2000"),
        ("12,34,567|1,000", "1234567|1000"),
        ("12%|7.5 %|-3%", "12|7.5|-3"),
        ("$1,200.50|-$3|$-4|($5.00)|$ (6)|$ -", "1200.5|-3|-4|-5|-6|"),
        ("12,50 €|1.000,00 €", "12.5|1000"),
        ("(12)|7-|−3|+4", "-12|-7|-3|4"),
        ("１２．５|３", "12.5|3"),
        ("1e-3|1.5E+02|2D+01|-.5|3.", "0.001|150|20|-0.5|3"),
        ("1,5E-03|2,5", "0.0015|2.5"),
        ("5 kg|7.5 kg|12kg", "5|7.5|12"),
        ("1|NA|n/a|?|-|NULL|None|***|#N/A|nan||2", "1|||||||||||2"),
        ("01|02|12", "1|2|12"),
        ("18.00.00|06.30.00", "18|6.5"),
        ("6:15 PM|12:00 AM|09:45", "18.25|0|9.75"),
    ],
)
def test_spellings_of_numbers(column, cells, meant):
    kind, read, table = column(cells)
    assert (kind, read, table.questions) == ("number", meant, ())


@pytest.mark.parametrize(
    "cells",
    [
        "2024-03-04|2024-12-25",
        "2024/3/4|2024/12/25",
        "04/03/2024|25/12/2024",
        "3/4/24|12/25/24",
        "04.03.2024|25.12.2024",
        "04.03.24|25.12.24",
        "4-Mar-24|25-Dec-24",
        "4 March 2024|25 Dec 2024",
        "Mar 4, 2024|December 25, 2024",
        "Monday, March 4th, 2024|Wed, 25 Dec 2024",
        "04MAR2024|25DEC2024",
        "2024年3月4日|2024年12月25日",
        "2024-03-04T00:00:00Z|2024-12-25 05:30:00+05:30",
        "3/4/2024 12:00:00 AM|12/25/2024 0:00",
        "2024-03-04 00:00:00.000 UTC|Wed Dec 25 00:00:00 2024",
        "2024-03-04|25/12/2024",
    ],
)
def test_spellings_of_dates(column, cells):
    kind, read, table = column(cells)
    assert (kind, read, table.notes + table.questions) == ("date", "2024-03-04|2024-12-25", ())


@pytest.mark.parametrize(
    "cells",
    [
        "2024-01|2024-04",
        "Jan 2024|Apr-24",
        "2024Q1|Q2 2024",
        "1/2024|04/2024",
        "2024年1月|2024年4月",
    ],
)
def test_months_and_quarters_are_their_first_days(column, cells):
    assert column(cells)[:2] == ("date", "2024-01-01|2024-04-01")


@pytest.mark.parametrize("cells", ["20240304|20241225", "45355|45651", "1709510400|1735084800"])
def test_numbers_are_dates_when_the_name_or_the_user_says_so(column, cells):
    dates = ("date", "2024-03-04|2024-12-25")
    assert column(cells)[0] == column(cells, "updates")[0] == "number"
    assert column(cells, "Order date")[:2] == column(cells, kinds=(("x", "date"),))[:2] == dates


@pytest.mark.parametrize(
    ("cells", "kind", "meant"),
    [
        ("'-1'|'1'|'-1'", "category", "-1|1|-1"),
        ("TRUE|false|True", "category", "True|False|True"),
        ("02134|10001|02134|02134", "category", None),
        ("12345678901234567890|12345678901234567891|12345678901234567892", "text", None),
        ("0|1|2|3+|" * 9 + "0|1|2|1|0", "category", None),
        ("None|Stone|NA|None", "category", "None|Stone||None"),
        ("US|NA|DE|FR|US", "category", None),
        ("+|-|+|-", "category", None),
        ("12A|12B|13A|14A", "text", None),
        ("S1|S2|S3", "text", None),
        ("1st|2nd|3rd|1st", "category", None),
        ("5 kg|300 g|2 lb|7 oz", "text", None),
        ("1.2.3|1.2.4|2.0.1", "text", None),
        ("10-20|20-30|10-20", "category", None),
        ("e\u0301|é|a\u00a0b|a b", "category", "é|é|a b|a b"),
    ],
)
def test_labels_stay_labels(column, cells, kind, meant):
    assert column(cells)[:2] == (kind, meant or cells)


@pytest.mark.parametrize("bad", ["#DIV/0!", "#VALUE!", "inf", "1e999", "oops", "12abc", "<0.1"])
def test_one_bad_cell_is_missing_and_is_named_with_its_line(column, bad):
    kind, read, table = column(f"1.5|2.5|{bad}|4.5|5.5")
    assert (kind, read) == ("number", "1.5|2.5||4.5|5.5")
    (note,) = table.notes
    assert "1 unreadable cell in “x”" in note
    assert "(line 4)" in note


@pytest.mark.parametrize(
    ("cells", "used", "other"),
    [
        ("1,234|5,678", "1234|5678", "1.234|5.678"),
        ("03/04/2024|05/04/2024", "2024-04-03|2024-04-05", "2024-03-04|2024-05-04"),
        (
            "12/1/2023|1/1/2024|2/1/2024",
            "2023-12-01|2024-01-01|2024-02-01",
            "2023-01-12|2024-01-01|2024-01-02",
        ),
    ],
)
def test_what_the_column_leaves_open_is_asked(column, cells, used, other):
    _, read, table = column(cells)
    (question,) = table.questions
    assert read == used
    assert "“x”" in question.text
    for (_, changes), meant in zip(question.answers, (used, other), strict=True):
        _, read, table = column(cells, **changes)
        assert (read, table.questions) == (meant, ())


def test_other_columns_settle_an_ambiguous_one(read):
    table = read("a;b;c;d\n1.234;0,5;03/04/2024;12/25/2024\n5.678;1,5;05/04/2024;12/26/2024\n")
    assert (table.column("a").cell(0), table.column("c").cell(0)) == ("1234", "2024-03-04")
    assert not table.questions
    assert read("a;b\n1.234;1\n5.678;2\n").questions


def test_evidence_far_down_a_column_counts(column):
    assert column("1.234|" * 500 + "1.234.567,5")[1].startswith("1234|")
    assert column("1.50|" * 500 + "red|green|blue|pink|" * 100)[1].startswith("1.50|")
    assert column("01/02/2024|" * 500 + "01/13/2024")[1].startswith("2024-01-02|")


def test_codes_are_blanked_only_when_asked(read):
    content = "a;b;c\n-200;-200,0;x\n1,5;2;-200\n2;-200;x\n"

    def missing(**reading):
        return [column.missing for column in read(content, **reading).columns]

    assert missing() == [0, 0, 0]
    assert missing(missing_codes=("−200",))[:2] == [1, 2]
    assert missing(missing_codes=("-200",)) == [1, 2, 1]
    assert missing(column_codes=(("B", "-200"), ("absent", "2"))) == [0, 2, 0]
    assert "Blanked 4" in read(content, missing_codes=("-200",)).notes[0]


def test_the_user_has_the_last_word_on_types(column):
    def as_kind(cells, kind):
        return column(cells, kinds=(("X", kind), ("absent", "text")))[:2]

    assert as_kind("1|2|10", "category") == ("category", "1|2|10")
    assert as_kind("007|008", "number") == ("number", "7|8")
    assert as_kind("'-1'|'1'", "number") == ("number", "-1|1")
    assert as_kind("a|b|3", "number") == ("number", "||3")
    assert as_kind("a|b|2024-03-04|c|d", "date") == ("date", "||2024-03-04||")
    assert as_kind("a|b|a", "text") == ("text", "a|b|a")
    assert as_kind("a|b", "date") == ("date", "|")


def test_very_many_levels_are_sorted_and_point_back_to_their_cells(read):
    ids = [f"id {n}" for n in np.random.default_rng(0).permutation(25_000)]
    found = read("name,x\n" + "".join(f"{each},1\n" for each in ids)).column("name")
    assert (found.kind, list(found.levels)) == ("text", sorted(ids))
    assert [found.cell(row) for row in (0, 777, 24_999)] == [ids[0], ids[777], ids[-1]]


def test_a_built_table_matches_the_same_table_read(read, shown):
    columns = {
        "x": [1.5, np.nan, 3],
        "c": ["b", None, "a"],
        "d": np.array(["2024-03-04", "NaT", "2024-03-06"], "datetime64[D]"),
        "n": [1, 2, 4],
    }
    built = table_of("made", columns)
    assert shown(built) == shown(read("x,c,d,n\n1.5,b,2024-03-04,1\n,,,2\n3,a,2024-03-06,4\n"))
    assert built.fingerprint == table_of("other", columns).fingerprint
    assert built.fingerprint != table_of("made", columns | {"n": [1, 2, 5]}).fingerprint


def test_two_digit_years_run_from_1950_to_2049(column):
    assert column("25/12/50|25/12/49")[1] == "1950-12-25|2049-12-25"


def test_a_stray_case_takes_the_usual_spelling_unless_case_has_a_meaning(read):
    sexes = ["Male"] * 6 + ["male", "MALE"] + ["Female"] * 3 + ["NA"]
    genes = ["AA"] * 9 + ["Aa", "Aa", "aa"]
    rows = (f"{sex},{gene},{at}\n" for at, (sex, gene) in enumerate(zip(sexes, genes, strict=True)))
    table = read("sex,gene,at\n" + "".join(rows))
    assert [table.column("sex").cell(at) for at in range(12)] == ["Male"] * 8 + ["Female"] * 3 + [
        ""
    ]
    assert table.column("gene").levels == ("AA", "Aa", "aa")
    assert "“sex” that differ only in case" in table.notes[0]


def test_subjects_with_a_letter_are_not_lost_among_numbered_ones(read):
    cells = [*range(100, 140), "207a", "207b"] * 2
    table = read("subject,dose\n" + "".join(f"{cell},{cell}\n" for cell in cells))
    assert (len(table.column("subject").levels), table.column("subject").missing) == (42, 0)
    assert table.column("dose").kind == "number"
