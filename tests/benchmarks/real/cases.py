"""Each sample goes through the real pipeline at a few settings. Each setting gives one record."""

import tempfile
import traceback
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.pipeline.scheduler import compute
from engine.pipeline.store import Store
from engine.study.edits import edited
from engine.study.schema import Source, Study
from engine.study.settings import changed
from tests.benchmarks.real.judge import Judge
from tests.benchmarks.real.peers import PEERS
from tests.benchmarks.real.tables import load
from tests.benchmarks.recording import findings, kept_evidence
from tests.stories import disagreements

MODEL = ("data", "plan", "metric", "family", "fitting", "axes", "point")
CASES = ("default", "simple", "complex", "tree", "improved")


class Sample:
    """Some rows of a table in a file, opened with the default settings and the target named."""

    def __init__(self, table, size, seed, folder):
        rows, fresh = table.draw(size, seed)
        path = Path(folder, "sample.csv")
        table.frame.iloc[rows].to_csv(path, index=False)
        self.study, self.store = (
            changed(Study(Source(str(path))), {"target": table.target}),
            Store(),
        )
        self.judge = Judge(table, rows, fresh, self.results(self.study, ["plan", "metric"]))
        self.about = {"table": table.name, "size": size, "seed": seed}
        self.about["metric"] = self.judge.metric.name

    def results(self, study, parts=MODEL):
        return compute(study, parts=parts, store=self.store)

    def model(self, name):
        return self.results(edited(self.study, {"model": name}))

    def diagnosed(self, study):
        results = self.results(study, ["plan", "evidence", "diagnosis"])
        kept = {"disagreements": disagreements(results), "evidence": kept_evidence(results)}
        return findings(results.diagnosis) | kept

    def study_for(self, case):
        if case == "default":
            return self.study
        if case == "simple":
            return changed(self.study, {"point": (("degree", 1),)})
        if case == "improved":
            return self.results(self.study, ["improvement"]).improvement.study
        study = edited(self.study, {"model": "tree"}) if case == "tree" else self.study
        axes = self.results(study, ["axes"]).axes
        return changed(study, {"point": tuple((each.name, each.values[-1]) for each in axes)})


def sample_records(name, size, seed, splits):
    with tempfile.TemporaryDirectory() as folder:
        sample = Sample(load(name), size, seed, folder)
        for case in CASES:
            if (record := _record(sample, case)) is None:
                continue
            with _noting_crash(record):
                _add_truth(record, sample)
            yield record
        for split in range(1, splits):
            record = sample.about | {"case": "reseeded", "verdict": "crash"}
            with _noting_crash(record):
                record |= sample.diagnosed(changed(sample.study, {"seed": split}))
            yield record


def noise_records(name, size, seed):
    """Improve, where the target is permuted and so there is nothing to learn."""
    table = load(name)
    permuted = np.random.default_rng([seed, 1]).permutation(table.frame[table.target])
    table = replace(table, frame=table.frame.assign(**{table.target: permuted}))
    with tempfile.TemporaryDirectory() as folder:
        sample = Sample(table, size, seed, folder)
        record = _record(sample, "improved") | {"case": "noise"}
        yield record | {"luck": sample.judge.luck_of_guessing}


@contextmanager
def _noting_crash(record):
    """The record keeps what it has so far, and the scoring counts what it lacks as a miss."""
    try:
        yield
    except Exception:
        record.setdefault("crash", traceback.format_exc())
        traceback.print_exc()


def _record(sample, case):
    """None for a simple setting that is the default one."""
    record, judge = sample.about | {"case": case, "verdict": "crash"}, sample.judge
    with _noting_crash(record):
        model = sample.results(sample.study_for(case))
        if case == "simple" and model.point == sample.results(sample.study).point:
            return None
        record |= {"model": model.family.name, "point": model.point, "own": judge.of_fits(model)}
        if case == "improved":
            steps = sample.results(sample.study, ["improvement"]).improvement.steps
            record["steps"] = [repr(dict(each.changes)) for each in steps]
            record["final"] = judge.of_final(model)
        record |= sample.diagnosed(model.study)
    return record


def _add_truth(record, sample):
    judge = sample.judge
    rivals = {name: judge.of_fits(sample.model(name)) for name in ("polynomial", "blend")}
    record["rivals"] = rivals | {peer: judge.of_peer(peer, judge.trains) for peer in PEERS}
    record["all_rows"] = {name: fresh for name, (fresh, _) in judge.with_all_rows.items()}
    on_fresh, on_sample = min(judge.with_all_rows.values())
    record["luck"] = on_sample / on_fresh
    if record["case"] == "improved":
        record["peers"] = {peer: judge.of_peer(peer, [judge.final]) for peer in PEERS}
    model = sample.results(sample.study_for(record["case"]))
    if record["case"] in ("complex", "tree"):
        # Its family's recommended setting is the same model, made steadier.
        record["steadier"] = judge.of_fits(sample.model(model.family.name))
    record["more_rows"], record["factor"] = judge.with_more_rows(model)
