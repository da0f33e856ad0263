import csv
import io

import numpy as np

from engine.export.spreadsheet_csv import csv_bytes


def read(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))


def test_text_that_a_spreadsheet_would_run_stays_text():
    rows = read(csv_bytes(["=SUM(A1)"], [["@cmd", "+1+1", "-2.5", 'a,"b"']]))
    assert rows == [["'=SUM(A1)"], ["'@cmd"], ["'+1+1"], ["-2.5"], ['a,"b"']]


def test_numbers_keep_every_digit_and_gaps_are_empty():
    header, first, second = read(csv_bytes(["温度", "n"], [np.array([0.1 + 0.2, np.nan]), [1, 2]]))
    assert header == ["温度", "n"]
    assert (float(first[0]), second) == (0.1 + 0.2, ["", "2"])
