"""What cannot be read is refused with its cause and remedy."""

import gzip
import io
import random
import zipfile

import polars as pl
import pytest

from engine.runtime.errors import InputError
from engine.runtime.jobs import finish
from engine.study.schema import Reading
from engine.tables import limits
from engine.tables.load import read_file, read_pasted


def zipped(name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty. Choose"),
        ("\ufeff \n\n,,\n", "is empty. Choose"),
        ("a,b,c\n", "no rows. Check"),
        (random.Random(0).randbytes(5000), "binary.*Export"),
        (bytes(5000), "binary.*Export"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x10\0\0\0\x10\x08\x06", "binary.*Export"),
        (gzip.compress(b"a,b\n1,2\n"), "compressed. Unpack"),
        (zipped("a.csv", "a,b\n1,2\n"), "archive.*Unpack"),
        ("<html><table><tr><td>1</td></tr></table>", "web page.*save it"),
        ('[{"a": 1, "b": 2}]', "JSON.*Export"),
        ("@relation r\n@attribute x real\n", "cut off.*again"),
        (",".join(["1"] * 2001) + "\n", "limit of 2,000 columns. Save"),
    ],
    # Archives hold the time of day, and every worker must give a test the same name.
    ids=lambda value: "bytes" if isinstance(value, bytes) else repr(value[:12]),
)
def test_a_file_without_a_table_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_paths_that_are_no_file_are_refused(tmp_path):
    for path, message in (
        (tmp_path / "gone.csv", "not found. Check"),
        (tmp_path, "folder. Choose"),
    ):
        with pytest.raises(InputError, match=message):
            finish(read_file(str(path), Reading()))
    with pytest.raises(InputError, match="nothing to paste"):
        finish(read_pasted(" \n", Reading()))


@pytest.mark.parametrize(
    "reading", [{"encoding": "klingon"}, {"encoding": "hex"}, {"separator": '"'}]
)
def test_impossible_corrections_are_refused(read, reading):
    with pytest.raises(InputError, match="Try"):
        read("a,b\n1,2\n", **reading)


@pytest.mark.parametrize("end", ["7,8", "7", '7,8,"unfinis'])
def test_a_row_that_was_cut_off_is_skipped_and_said(read, end):
    table = read("a,b,c\n1,2,x\n4,5,y\n" + end)
    assert table.rows == 2
    assert "middle of line 4" in table.notes[0]


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (path := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MOST_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 2 GB"):
        next(read_file(str(path), Reading()))


def test_row_and_unpacked_limits_hold_in_every_format(read, monkeypatch):
    monkeypatch.setattr(limits, "MOST_ROWS", 50)
    monkeypatch.setattr(limits, "MOST_UNPACKED_BYTES", 1000)
    assert read("x\n" + "1\n" * 50).rows == 50
    pl.DataFrame({"x": range(51)}).write_parquet(parquet := io.BytesIO())
    for content in ("x\n" + "1\n" * 51, parquet.getvalue()):
        with pytest.raises(InputError, match="limit of 50 rows"):
            read(content)
    with pytest.raises(InputError, match="unpacks to"):
        read(zipped("xl/workbook.xml", " " * 2000))


def test_mangled_text_gives_a_table_or_a_message_and_never_a_crash(read):
    pieces = [
        *",,,;;\t|\"'\n\n\n\r #%-.",
        "1",
        "2.5",
        "1,234",
        "a",
        "Total",
        "NA",
        "3/4/24",
        "é",
        "\0",
    ]
    rng = random.Random(0)
    tables = 0
    for _ in range(400):
        try:
            table = read("".join(rng.choices(pieces, k=rng.randrange(1, 60))))
        except InputError:
            continue
        assert {len(column.values) for column in table.columns} == {table.rows} != {0}
        tables += 1
    assert tables > 200


def test_empty_lines_count_towards_the_line_of_a_cut_off_row(read):
    assert "middle of line 6" in read("a,b,c\n1,2,x\n4,5,y\n\n\n7,8").notes[0]
