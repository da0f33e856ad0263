"""Reading a study's files in the background, before it takes the open study's place."""

from engine.diagnosis.outside.logs import read_logs
from engine.diagnosis.outside.recognition import recognise
from engine.pipeline.inputs import deployment_source, load_table
from engine.pipeline.results import Results
from engine.pipeline.store import KeyedTask, Store
from engine.runtime.jobs import Job
from engine.study.schema import Logged, Predicted, Source, Study
from engine.tables.table import Table


def read_afresh(store: Store, source: Source | None) -> Job[Table | None]:
    if source is None:
        return None
    table = yield from load_table(source)
    store.write(KeyedTask.of(load_table, source), table)
    return table


def read_study(store: Store, study: Study) -> Job[tuple[Results, Predicted | Logged | None]]:
    """The study's tables, and the main one's type if it looks like predictions or a log."""
    logs = []
    for source in study.outside.logs if isinstance(study.outside, Logged) else ():
        if log := (yield from read_afresh(store, source)):
            logs.append(log)
    if logs:
        read_logs(logs, None)  # Fail now: the window has no way to correct how a log is read.
    table = yield from read_afresh(store, study.data)
    deploy = yield from read_afresh(store, deployment_source(study))
    outside = recognise(table) if table and not study.outside else None
    return Results(study, table=table, deploy_table=deploy, logs=tuple(logs)), outside
