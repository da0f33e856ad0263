"""Classes so unequal that always answering the commonest looks good."""

from collections.abc import Iterator

from engine.data.target import class_counts, is_imbalanced
from engine.diagnosis.checks.check import Check
from engine.diagnosis.checks.context import CheckContext
from engine.runtime.formatting import percent


def on_table(evidence: CheckContext) -> Iterator[Check]:
    target = evidence.target
    if not is_imbalanced(target, evidence.plan):
        return
    shares = class_counts(target.y[evidence.plan.final]) / len(evidence.plan.final)
    present = [(share, name) for share, name in zip(shares, target.classes, strict=False) if share]
    (most, commonest), (least, rarest) = max(present), min(present)
    few = percent(least) if least >= 0.001 else "under 0.1%"
    message = (
        f"The classes are unequal: “{commonest}” has {percent(most)} of the rows and “{rarest}” "
        f"{few}. "
    )
    columns = (target.name,)
    if evidence.metric in (None, "balanced_error"):
        message += "So the error is the balanced error, in which every class counts the same."
        plain = {"metric": "error"}
        yield Check("imbalance", columns, message, "Use the error rate", plain, handled=True)
    else:
        message += f"With this metric, a model that never answers “{rarest}” can look good."
        balanced = {"metric": "balanced_error"}
        yield Check("imbalance", columns, message, "Use the balanced error", balanced)
