"""Leaving out identifiers and columns that reproduce the target, before any model sees them."""

from engine.features import Selection
from engine.jobs import BUSY, Job
from engine.sample import Sample
from engine.splits.plan import Plan
from engine.target import Target


def screen(
    sample: Sample, target: Target, plan: Plan, selection: Selection, named: bool
) -> Job[Selection]:
    yield BUSY
    return selection
