"""Improve: the best remedy, again and again, until none helps beyond chance."""

from dataclasses import dataclass

from engine.diagnosis.result import Advice, Diagnosis
from engine.pipeline.core import Core
from engine.pipeline.diagnosing import diagnosis
from engine.study.schema import MetricName, Study


@dataclass(frozen=True, eq=False)
class Improvement:
    study: Study  # After the last step.
    steps: tuple[Advice, ...]
    before: Diagnosis
    after: Diagnosis
    metric: MetricName


def improvement(core: Core) -> Improvement:
    """Test rows play no part in it, even if they are revealed."""
    core = core.after({})
    before = found = diagnosis(core)
    steps, seen = [], {core.study}
    # A gain that was measured on a sample may not hold, so a step could lead back.
    while (step := found.improvement) and core.after(step.changes).study not in seen:
        core = core.after(step.changes)
        found = diagnosis(core)
        steps.append(step)
        seen.add(core.study)
    return Improvement(core.study, tuple(steps), before, found, core.metric.name)
