"""From where a table comes from to the table."""

from engine.jobs import Job
from engine.study import Source
from engine.tables.table import Table


def load_table(source: Source) -> Job[Table]:
    # Imported late: the window opens without the readers.
    from engine.tables.load import read_file, read_pasted

    if source.pasted:
        return read_pasted(source.pasted, source.reading)
    return read_file(source.path, source.reading)
