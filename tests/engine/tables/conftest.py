import pytest

from engine.runtime.jobs import finish
from engine.study.schema import Reading
from engine.tables.load import read_file


@pytest.fixture
def read(tmp_path):
    """Saves text or bytes as a file, and reads it."""

    def read(content, name="table.csv", **reading):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return finish(read_file(str(path), Reading(**reading)))

    return read


@pytest.fixture
def shown():
    """A table as a person sees it, by column name."""
    return lambda table: {
        column.name: (column.kind, [column.cell(row) for row in range(table.rows)])
        for column in table.columns
    }
