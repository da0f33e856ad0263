"""Reading a study's files in the background, before it takes the open study's place."""

from dataclasses import dataclass

from engine.jobs import Job
from engine.outside.logs import read_logs
from engine.outside.recognition import recognise
from engine.pipeline.choices import deployment_source
from engine.pipeline.store import Store, Task
from engine.sources import load_table
from engine.study import Logged, Predicted, Source, Study
from engine.tables.table import Table


@dataclass(frozen=True)
class Read:
    table: Table | None = None
    deploy: Table | None = None
    logs: tuple[Table, ...] = ()
    outside: Predicted | Logged | None = None  # What the table looks like, if no ordinary one.


def read_afresh(store: Store, source: Source | None) -> Job[Table | None]:
    if source is None:
        return None
    table = yield from load_table(source)
    store.write(Task.of(load_table, source), table)
    return table


def read_study(store: Store, study: Study) -> Job[Read]:
    logs = []
    for source in study.outside.logs if isinstance(study.outside, Logged) else ():
        if log := (yield from read_afresh(store, source)):
            logs.append(log)
    if logs:
        read_logs(logs, None)  # They cannot be corrected later, so they must make sense now.
    table = yield from read_afresh(store, study.data)
    deploy = yield from read_afresh(store, deployment_source(study))
    outside = recognise(table) if table and not study.outside else None
    return Read(table, deploy, tuple(logs), outside)
