"""Labels and units in the window."""

import re

from tests.engine.diagnosis.checks.helpers import plain
from tests.gui.driver import load, press, settle
from tests.studies import write_table


def test_twins_are_matched_and_parted_again_and_the_error_has_its_unit(window, tmp_path):
    columns, random = plain(100)
    bands = random.choice(["high", "high.", "low"], 100)
    columns = {"band": bands, **columns, "y": [f"{each + 50:.2f}%" for each in columns["y"]]}
    load(window, write_table(tmp_path / "t.csv", columns))
    assert re.fullmatch(r"Typically off by [\d.]+%", window.diagnosis.verdict.standing.text())
    for button, count in (("Match these labels", 2), ("Keep them apart", 3)):
        press(window, button)
        assert len(settle(window).table.column("band").levels) == count
