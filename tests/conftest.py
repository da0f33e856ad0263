import os
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def private_state(tmp_path_factory, monkeypatch):
    """Tests never touch the user's ledger, recent files or recovery copy."""
    monkeypatch.setenv("FITLENS_STATE", str(tmp_path_factory.mktemp("state")))


@pytest.fixture(scope="session")
def outside_data():
    """The folder of public tables, which are not part of the project."""
    folder = os.environ.get("FITLENS_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("FITLENS_TEST_DATA names no folder")
    return Path(folder).resolve()
