"""From where a table comes from to the table."""

from engine.runtime.jobs import Job
from engine.study.schema import Source
from engine.tables.table import Table


def load_table(source: Source) -> Job[Table]:
    # Imported late: the window opens without the readers.
    from engine.data.examples.bundled import bundled_table
    from engine.data.examples.generator import generate
    from engine.tables.load import read_file, read_pasted

    if source.recipe is not None:
        return generate(source.recipe)
    if source.bundled:
        return bundled_table(source.bundled)
    if source.pasted:
        return (yield from read_pasted(source.pasted, source.reading))
    return (yield from read_file(source.path, source.reading))
