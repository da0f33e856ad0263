"""The step that diagnoses a model trained elsewhere."""

from engine.diagnosis.outside.diagnosed import Outside, from_errors, from_logs, from_predictions
from engine.diagnosis.outside.logs import read_logs
from engine.diagnosis.outside.predicted import score
from engine.pipeline.core import Core
from engine.pipeline.sources import load_table
from engine.study.schema import EnteredErrors, Logged
from engine.tables.table import Table


def log_tables(core: Core) -> tuple[Table, ...]:
    given = core.study.outside
    logs = given.logs if isinstance(given, Logged) else ()
    return tuple(core.run(load_table, log) for log in logs)


def outside(core: Core) -> Outside | None:
    study = core.study
    given, bayes = study.outside, study.bayes_error
    if given is None:
        return None
    if isinstance(given, EnteredErrors):
        return core.call(from_errors, given, bayes, study.metric)
    if isinstance(given, Logged):
        tables = log_tables(core) or (core.table,)
        logs = core.call(read_logs, tables, given.measure or study.metric)
        return core.call(from_logs, logs, study.patience, bayes)
    table, sampling = core.table, study.sampling
    scored = core.call(score, table, given, study.columns.task, study.metric, core.revealed)
    return core.call(from_predictions, scored, table, sampling.group, bayes, sampling.seed)
