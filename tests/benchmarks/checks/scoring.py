"""Each check's share of false alarms, and whether the true ones are still raised."""

from engine.pipeline.checking import KINDS
from tests.benchmarks.checks.cases import OF_DEPLOYMENT
from tests.benchmarks.checks.labels import TRUE_ALARMS
from tests.benchmarks.goals import share_of

GOAL = 0.05


def figures(half, records):
    """The goal is held to all of a half's cases. Its 12 whole tables are too few to show 5%."""
    found = []
    for kind in KINDS:
        own = [each for each in records if (each["case"] == "deployed") == (kind in OF_DEPLOYMENT)]
        found.append(share_of(f"False `{kind}`", _false(kind, own), GOAL, at_most=True))
        if whole := [each for each in own if each["case"] == "whole"]:
            found.append(share_of(f"False `{kind}`, whole tables", _false(kind, whole)))
    tables = {each["table"] for each in records}
    raised = {key for each in records for key in _keys(each)}
    known = (key in raised for key in TRUE_ALARMS if key[0] in tables)
    return {half: [*found, share_of("True alarms raised", known, 1.0)]}


def _keys(record):
    return {(record["table"], each["kind"], *each["columns"]) for each in record["alarms"]}


def _false(kind, records):
    return [any(key[1] == kind for key in _keys(each) - TRUE_ALARMS.keys()) for each in records]
