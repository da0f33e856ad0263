import json
from pathlib import Path

import pytest

from gui.launch import launch
from tests.studies import noisy_cubic, write_table


def strict(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("FITLENS_WORKERS", "0")
    monkeypatch.chdir(tmp_path)

    def result_of(file, options=""):
        assert launch(["run", str(file), *options.split(), "--out", "result.json"]) == 0
        return strict(Path("result.json").read_text("utf-8"))

    return result_of


@pytest.fixture
def cubic(tmp_path):
    return write_table(tmp_path / "cubic.csv", noisy_cubic())
