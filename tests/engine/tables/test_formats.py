"""Workbooks, Parquet and ARFF give the table that the plain CSV gives."""

import datetime as dt
import io

import openpyxl
import polars as pl
import pytest
import xlwt
from odf import opendocument, table, text

from engine.runtime.errors import InputError

HEADER = ["day", "city", "area", "sold"]
ROWS = [
    [dt.date(2024, 3, n), ["Rome", "New York"][n % 2], n * 1.125, n % 3 == 0] for n in range(1, 11)
]
CSV = "".join(",".join(map(str, row)) + "\n" for row in [HEADER, *ROWS])


def saved(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def xlsx(merged=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cells in merged:
        sheet.merge_cells(cells)
    return saved(book.save)


def xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for at, row in enumerate([HEADER, *ROWS]):
        for column, cell in enumerate(row):
            form = "yyyy-mm-dd" if isinstance(cell, dt.date) else "General"
            sheet.write(at, column, cell, xlwt.easyxf(num_format_str=form))
    return saved(book.save)


def ods():
    book = opendocument.OpenDocumentSpreadsheet()
    sheet = table.Table(name="data")
    kinds = {
        float: ("float", "value"),
        dt.date: ("date", "datevalue"),
        bool: ("boolean", "booleanvalue"),
    }
    for cells in [HEADER, *ROWS]:
        sheet.addElement(row := table.TableRow())
        for cell in cells:
            kind, attribute = kinds.get(type(cell), ("string", None))
            value = {attribute: str(cell).lower()} if attribute else {}
            row.addElement(made := table.TableCell(valuetype=kind, **value))
            made.addElement(text.P(text=str(cell)))
    book.spreadsheet.addElement(sheet)
    return saved(book.write)


def parquet():
    return saved(pl.DataFrame(ROWS, schema=HEADER, orient="row").write_parquet)


def arff():
    rows = "".join(f"{day},'{city}',{area},{sold}\n" for day, city, area, sold in ROWS)
    return (
        "% Flats\n@RELATION flats\n@attribute day date 'yyyy-MM-dd'\n"
        "@attribute 'city' {Rome, 'New York'}\n@ATTRIBUTE area REAL\n"
        f"@attribute sold{{True,False}}\n\n@data\n% the rows\n{rows}"
    )


@pytest.mark.parametrize("make", [lambda: xlsx(data=[HEADER, *ROWS]), xls, ods, parquet, arff])
def test_every_format_gives_the_same_table_whatever_its_suffix(read, shown, make):
    found = read(make(), "d[1].csv")
    assert shown(found) == shown(read(CSV, "text.xls"))
    assert found.notes == ()


@pytest.mark.parametrize("make", [lambda: xlsx(data=[HEADER, *ROWS]), xls, ods, parquet])
@pytest.mark.parametrize("share", [0.1, 0.5, 0.7])
def test_a_cut_off_container_is_refused_with_a_remedy(read, make, share):
    content = make()
    with pytest.raises(InputError, match=r"cut off.* again"):
        read(content[: int(len(content) * share)])


def test_the_first_sheet_with_a_table_is_read_unless_another_is_chosen(read, shown):
    content = xlsx(
        blank=[],
        cover=[["Flats"], ["Author", "Ann"], ["Version", 2]],
        data=[HEADER, *ROWS],
        more=[["x"], [1], [2]],
    )
    found = read(content)
    assert shown(found) == shown(read(CSV))
    assert (found.reading.sheet, found.sheets) == ("data", ("blank", "cover", "data", "more"))
    assert read(content, sheet="More").rows == 2
    with pytest.raises(InputError, match=r"no sheet “gone”.*“data”"):
        read(content, sheet="gone")
    with pytest.raises(InputError, match=r"“blank”.* is empty"):
        read(content, sheet="blank")


def test_a_dressed_up_sheet_gives_the_clean_table_with_the_sheets_line_numbers(read, shown):
    rows = [
        ["Flats"],
        [],
        HEADER,
        [None, None, "m²"],
        *ROWS,
        ["Total", None, 61.875],
        ["Source: us"],
    ]
    rows[6] = [*rows[6], None, "check this"]
    found = read(xlsx(data=[[], *([None, *row] for row in rows)]))
    assert shown(found) == shown(read(CSV))
    for line in (2, 5, 8, 16, 17):
        assert f"(line {line})" in " ".join(found.notes)


def test_text_and_errors_among_a_sheets_numbers(read, shown):
    cells = [1.234, "2,5", "#DIV/0!", "3,25", 4, " 5 "]
    found = read(xlsx(data=[["x", "t"], *([cell, dt.time(6, 30)] for cell in cells)]))
    assert shown(found)["x"] == ("number", ["1.234", "2.5", "", "3.25", "4", "5"])
    assert found.column("t").values[0] == 6.5
    assert "“#DIV/0!”" in found.notes[0]


def test_a_label_merged_downwards_belongs_to_all_its_rows(read, shown):
    content = xlsx(["A2:A3", "A4:A5"], data=[["g", "x"], ["a", 1], [None, 2], ["b", 5], [None, 4]])
    assert shown(read(content))["g"] == ("category", ["a", "a", "b", "b"])


def test_parquet_keeps_its_categories_and_names_what_it_cannot_hold(read, shown):
    frame = pl.DataFrame(
        {
            "c": pl.Series(["1", "2"], dtype=pl.Categorical),
            "x": [float("inf"), 1.5],
            "t": pl.Series([dt.datetime(2024, 3, 4, 1)] * 2).dt.replace_time_zone("Europe/Rome"),
            "l": [[1], [2]],
        }
    )
    found = read(saved(frame.write_parquet))
    assert shown(found) == {
        "c": ("category", ["1", "2"]),
        "x": ("number", ["", "1.5"]),
        "t": ("date", ["2024-03-04"] * 2),
    }
    assert all(name in " ".join(found.notes) for name in ("“l”", "“x”"))


def test_sparse_arff_rows_are_zero_or_the_first_level_elsewhere(read, shown):
    header = "@relation r\n@attribute x numeric\n@attribute c {0,1}\n@data\n"
    found = read(header + "{0 2.5}\n{1 1}\n{0 ?}\n{0 1")
    assert shown(found) == {"x": ("number", ["2.5", "0", ""]), "c": ("category", ["0", "1", "0"])}
    assert "(line 8)" in found.notes[0]


def test_a_short_summary_sheet_gives_way_to_the_data_behind_it(read):
    summary = [["city", "flats", "mean"], ["Rome", 5, 1.5], ["Oslo", 3, 2.5], ["Bern", 2, 4.5]]
    assert read(xlsx(Summary=summary, Data=[HEADER, *ROWS])).reading.sheet == "Data"
    assert read(xlsx(Notes=[["By Ann"]], Summary=summary)).reading.sheet == "Summary"
