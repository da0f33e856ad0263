"""The table is found whatever surrounds it."""

import pytest

from engine.runtime.errors import InputError
from engine.runtime.jobs import finish
from engine.study.schema import Reading
from engine.tables.load import read_file, read_pasted

HEADER = "city,area,price\n"
ROWS = "Rome,1.5,10\nOslo,2.25,25\nRome,3,31\nOslo,4.5,47\nRome,7,52\nOslo,6.5,68\n"
CLEAN = HEADER + ROWS
LINES = CLEAN.splitlines(keepends=True)


def with_line(at, line):
    return "".join([*LINES[:at], line, *LINES[at:]])


def each_line(change):
    return "".join(change(line.rstrip("\n")) + "\n" for line in LINES)


# The file, and what its notes must say.
AWKWARD = {
    "title": ("Flats for sale\n" + CLEAN, "1 title or comment line (line 1)"),
    "padded title": ("Flats,,\n,,\n" + CLEAN, "(line 1)"),
    "title with commas": ("Flats, houses, and huts\n\n" + CLEAN, "(line 1)"),
    "metadata": ("Author:,Ann\nRows:,6\nMade:,2024-01-05\n" + CLEAN, "(lines 1, 2, 3)"),
    "metadata with a gap": ("Author,Ann\nVersion,6\n\n" + CLEAN, "(lines 1, 2)"),
    "long preamble": ("".join(f"key {n} = on\n" for n in range(60)) + CLEAN, "60 title"),
    "very long preamble": ("# licence, terms\n" * 400 + CLEAN, "400 title"),
    "comments": ("# made, by, hand\n" + with_line(3, "# checked, 2\n"), "1 comment line (line 5)"),
    "header in a comment": ("# Flats\n# " + CLEAN, "(line 1)"),
    "units": (with_line(1, ",m²,EUR\n"), "units or remarks under the header (line 2)"),
    "units in brackets": (with_line(1, "[-],[m2],[kEUR]\n"), "(line 2)"),
    "types": (with_line(1, "string,float,int\n"), "(line 2)"),
    "groups above": (",Measures,\n" + CLEAN, "(line 1)"),
    "full groups above": ("Place,Measures,Measures\n" + CLEAN, "(line 1)"),
    "total": (CLEAN + "Total,24.75,233\n", "1 total row (line 8)"),
    "total and mean": (CLEAN + "\nSum,24.75,233\nAverage,4.1,38.8\n", "2 total rows"),
    "statistics": (CLEAN + "\nStatistics\nStd. deviation,2.1,20\nMaximum,7,68\n", "2 total rows"),
    "summary below": (
        CLEAN + "\nBy city\ncity,flats\nRome,3\nOslo,3\n",
        "4 rows of a smaller table",
    ),
    "roles": (with_line(1, "d,c,c\nmeta,,class\n"), "under the header (lines 2, 3)"),
    "names in single quotes": ("'city','area','price'\n" + ROWS, ""),
    "chinese total": (CLEAN + "合计,24.75,233\n", "1 total row"),
    "unlabelled total": (CLEAN + ",24.75,233\n", "1 total row"),
    "total first": (with_line(1, "Total,24.75,233\n"), "1 total row (line 2)"),
    "subtotals": (
        with_line(4, "Subtotal,6.75,66\n") + "Subtotal,18,167\nGrand Total,24.75,233\n",
        "3 total rows (lines 5, 9, 10)",
    ),
    "footnotes": (CLEAN + "\nSource: the land registry\n* provisional\n", "2 footnotes"),
    "footnote with commas": (CLEAN + "Note: prices, in euros\n", "1 footnote (line 8)"),
    "empty rows": (with_line(3, "\n,,\n  \n"), "3 empty rows (lines 4, 5, 6)"),
    "empty columns": (each_line(lambda line: "," + line.replace(",", ",,", 1)), "2 empty columns"),
    "repeated header": (with_line(4, HEADER), "1 repeated header (line 5)"),
    "long row": (CLEAN.replace("31\n", "31,see me\n"), "beyond the last column in 1 row (line 4)"),
    "sep line": ("sep=;\n" + CLEAN.replace(",", ";"), ""),
    "trailing separators": (each_line(lambda line: line + ",,"), ""),
    "trailing separator in rows": (HEADER + ROWS.replace("\n", ",\n"), ""),
    "stray spaces": (each_line(lambda line: f" {line.replace(',', ' , ')} "), ""),
    "quotes after spaces": (each_line(lambda line: '"' + line.replace(",", '", "') + '"'), ""),
    "aligned": (each_line(lambda line: "{:>8}{:>7}{:>7}".format(*line.split(","))), ""),
    "markdown": (
        "".join(
            f"| {line[:-1].replace(',', ' | ')} |\n"
            for line in with_line(1, "---,---:,---\n").splitlines(True)
        ),
        "(line 2)",
    ),
    "carriage returns": (CLEAN.replace("\n", "\r"), ""),
    "doubled carriage returns": (CLEAN.replace("\n", "\r\r\n"), ""),
    "no last line end": (CLEAN.rstrip(), ""),
    "byte-order mark": ("\ufeff" + CLEAN, ""),
    "end-of-file mark": (CLEAN + "\x1a", ""),
}


@pytest.mark.parametrize("form", AWKWARD)
def test_an_awkward_file_gives_the_clean_table_and_says_what_it_skipped(read, shown, form):
    content, said = AWKWARD[form]
    table = read(content)
    assert shown(table) == shown(read(CLEAN))
    assert said in " ".join(table.notes)


@pytest.mark.parametrize("form", AWKWARD)
def test_the_reading_that_was_worked_out_gives_the_same_table(read, shown, tmp_path, form):
    table = read(AWKWARD[form][0])
    again = finish(read_file(str(tmp_path / "table.csv"), table.reading))
    assert shown(again) == shown(table)


def test_a_clean_file_has_nothing_to_say(read):
    table = read(CLEAN)
    assert (table.notes, table.questions) == ((), ())
    assert table.column("area").values.tolist() == [1.5, 2.25, 3, 4.5, 7, 6.5]
    assert table.column("city").levels == ("Oslo", "Rome")


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        (ROWS, ["column 1", "column 2", "column 3"], 6),
        ("Flats\n" + ROWS, ["column 1", "column 2", "column 3"], 6),
        ("1,2,3\n4,5,6\n7,8,9\n", ["column 1", "column 2", "column 3"], 3),
        ("1,5;2,5\n3,5;4\n1,25;7,5\n", ["column 1", "column 2"], 3),
        ("?,1,2\n3,4,5\n6,7,8\n", ["column 1", "column 2", "column 3"], 3),
        ("1,,\n3,4,5\n6,7,8\n", ["column 1", "column 2", "column 3"], 3),
        ("p,x\ne,x\np,y\ne,y\n", ["column 1", "column 2"], 4),
        ("class,cap\ne,x\np,y\ne,y\n", ["class", "cap"], 3),
        ('"","x"\n"1",2.5\n"2",3.5\n"3",1.5\n', ["column 1", "x"], 3),
        (",class,cap\n0,e,x\n1,p,y\n2,e,y\n3,p,x\n", ["column 1", "class", "cap"], 4),
        (",e,x\n1,p,y\n2,e,y\n3,p,x\n", ["column 1", "column 2", "column 3"], 4),
        ("0,1,2\n.5,.1,.7\n.2,.9,.3\n", ["0", "1", "2"], 2),
        ("land,2019,2020\nPeru,5,7\nChad,9,8\nMali,1,4\n", ["land", "2019", "2020"], 3),
        ("id,0.1,0.5,0.9\n1,7,5,6\n2,8,4,9\n3,1,0,2\n", ["id", "0.1", "0.5", "0.9"], 3),
        (",x,y\n0,1.5,2\n1,2.5,3\n", ["column 1", "x", "y"], 2),
        ('"x" "y"\n"Fiat 128" 1.5 2\n"Valiant" 2.5 3\n', ["column 1", "x", "y"], 2),
        ("x,y\n1,1.5,2\n2,2.5,3\n", ["column 1", "x", "y"], 2),
        ("# x y\n1.5 2\n2.5 3\n", ["x", "y"], 2),
        ("#,x\n1,5\n2,7\n", ["#", "x"], 2),
        ("# of rooms,x\n1,5\n2,7\n", ["# of rooms", "x"], 2),
        ("% fat,x\n1,5\n2,7\n", ["% fat", "x"], 2),
        ("colour,x\n#ff0000,5\n#00ff00,7\n", ["colour", "x"], 2),
        ("x,x,x (2),X\n1,2,3,4\n5,6,7,8\n", ["x", "x (3)", "x (2)", "X"], 2),
        ('"net\nweight",y\n1,2\n3,5\n', ["net weight", "y"], 2),
        (
            "id,Size,,Mass,\n,min,max,min,max\n1,2,3,4,5\n2,4,6,1,7\n",
            ["id", "Size min", "Size max", "Mass min", "Mass max"],
            2,
        ),
        (
            "land,Sales,,Cost,\n,2019,2020,2019,2020\nPeru,5,7,1,2\nChad,9,8,4,3\n",
            ["land", "Sales 2019", "Sales 2020", "Cost 2019", "Cost 2020"],
            2,
        ),
        ("time,heat\nseconds,kelvin\n1,2\n3,7\n", ["time", "heat"], 2),
        ("epoch,loss,val_loss\r\n0,0.9,NA\r\n1,0.5,0.7\r\n", ["epoch", "loss", "val_loss"], 2),
        ("mass\n1.5\n2.5\n", ["mass"], 2),
        ("net mass\n1,5\n2,25\n3\n", ["net mass"], 3),
        ("1.5\n2.5\n", ["column 1"], 2),
        ("full name\nAnn Lee\nBo Chan\n", ["full name"], 2),
        ("when\n2024-01-05 10:00\n2024-01-06 11:00\n", ["when"], 2),
        ("home town   net mass\nNew York    1.5\nSan Jose    2.5\n", ["home town", "net mass"], 2),
        ("name,y\nAnn,oops\nBo,2\nCy,3\nDi,4\nEd,7\n", ["name", "y"], 5),
        ("x,y\n1,2\n3,4\n5,6\n(3 rows)\n", ["x", "y"], 3),
        ("x,y\n-1,-1\n1,1\n1,1\n-1,-1\n1,1\n1,1\n", ["x", "y"], 6),
        ("name,x\nAnn,1\nBo,2\nMax,3\n", ["name", "x"], 3),
        ("name,x\nAnn,1\nBo,2\nMean,1.5\nMax,2\n", ["name", "x"], 2),
        ("film,x\nAlien: Covenant,1\nUp,2\nDune: Part Two,\n", ["film", "x"], 3),
        ("post,y\nnice,1\n# party,1\nbad,0\nfine,1\n", ["post", "y"], 4),
        ("x\ty\n1\t2\n3\t\t4\n5\t6\n7\t9\n", ["x", "y"], 4),
        ("x,c\n1,a\n2,c\n3,c\n", ["x", "c"], 3),
        ("name,1,2,3\nAnn,.5,.1,.7\nBo,.2,.9,.3\n", ["name", "1", "2", "3"], 2),
        ("x,y\nND,ND\n1.5,2.5\nND,3.5\n2.5,ND\n3.5,1.5\n4.5,7.5\n", ["x", "y"], 6),
        ("x,y\n1,2\n", ["x", "y"], 1),
        ("x,y\nNA,NA\n1,2\n3,4\nNA,NA\n", ["x", "y"], 4),
        ("name,x,y\nAnn,1,2\nBo,3,4\nCy,,\n", ["name", "x", "y"], 3),
        ("rating,x\nAverage,1\nGood,2\nPoor,9\nAverage,4\n", ["rating", "x"], 4),
        ("firm,x\nShell,1\nTotal,7\nEni,9\nBP,4\n", ["firm", "x"], 4),
        ("sex,x\nM,1\nF,2\nTotal,1.5\nM,3\nF,5\nTotal,4\n", ["sex", "x"], 6),
    ],
)
def test_headers_and_rows_are_told_apart(read, content, names, rows):
    table = read(content)
    assert ([column.name for column in table.columns], table.rows) == (names, rows)


def test_short_rows_are_filled_and_counted(read):
    table = read(CLEAN.replace("3,31", "3").replace("7,52", "7,"))
    assert table.column("price").missing == 2
    assert table.notes == ("Filled out 1 short row with missing values (line 4).",)


def test_lines_are_counted_through_quoted_line_ends(read):
    table = read('note,x\n"one\ntwo",1\n"say ""hi""",2\n5" nail,3\nlast,#REF!\n')
    assert table.column("note").levels == ('5" nail', "last", "one\ntwo", 'say "hi"')
    assert "(line 6)" in table.notes[0]
    assert "(line 5)" in read('note,x\n"one\ntwo",1\nb,2\nlast,#REF!\n').notes[0]


def test_an_unclosed_quote_does_not_swallow_the_rows_after_it(read):
    assert read(CLEAN.replace("Rome,3", '"Rome,3')).column("price").values[2:4].tolist() == [31, 47]


def test_the_user_has_the_last_word_on_header_and_separator(read):
    assert read(CLEAN, header_row=0).rows == 7
    assert read(CLEAN, header_row=2).columns[0].name == "Rome"
    assert len(read(CLEAN, separator=";").columns) == 1
    assert read(CLEAN.replace(",", "::"), separator="::").column("price").values[0] == 10
    with pytest.raises(InputError, match="Line 99"):
        read(CLEAN, header_row=99)


def test_pasted_cells_read_like_a_file(read, shown):
    pasted = finish(read_pasted(CLEAN.replace(",", "\t").replace("\n", "\r\n"), Reading()))
    assert shown(pasted) == shown(read(CLEAN))


def test_the_fingerprint_follows_the_content_and_not_the_reading(read):
    assert read(CLEAN).fingerprint == read(CLEAN, "other.txt", header_row=0).fingerprint
    assert read(CLEAN).fingerprint != read(CLEAN.replace("68", "69")).fingerprint


def test_tabs_that_only_align_part_no_cells_but_others_do(read):
    assert read("1\t2\n3\t\t4\n5\t6\n").columns[1].values.tolist() == [2, 4, 6]
    assert read("1\t2\t7\n3\t\t4\n5\t6\t8\n").columns[2].values.tolist() == [7, 4, 8]


def test_rows_that_hold_only_a_copied_formulas_zero_are_skipped(read):
    filled = "no,area,rooms,cost\n" + "".join(
        f"{n},{n * 7 % 5},{n % 3},{n % 4}\n" for n in range(9)
    )
    table = read(filled + "9,,,0\n10,,,0\n")
    assert (table.rows, table.notes) == (9, ("Skipped 2 unfilled rows (lines 11, 12).",))
    assert read(filled + "9,,,5\n10,,,0\n").rows == 11


def test_rows_after_a_gap_stay_unless_they_have_a_header(read):
    assert read(CLEAN + "\nRome,8\nOslo,9\n").rows == 8


@pytest.mark.parametrize(
    "head",
    [
        "Model,DPO\nInterval,1e-6\nProbe,10,10\ntime,volts,amps\n",
        "TOA5,Mast,CR1000,1234,Hourly\ntime,volts,amps\nTS,V,A\n",
        "# time,volts,amps\n# s,rms,rms\n",
    ],
)
def test_an_instruments_lines_about_itself_are_not_the_header(read, shown, head):
    rows = "".join(f"{n / 4},{n * 7 % 11},{n * 5 % 13}\n" for n in range(20))
    assert shown(read(head + rows)) == shown(read("time,volts,amps\n" + rows))
