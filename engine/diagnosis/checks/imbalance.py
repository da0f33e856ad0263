"""Classes so unequal that always predicting the commonest looks good."""

from collections.abc import Iterator

from engine.data.target import class_counts, is_imbalanced
from engine.diagnosis.checks.check import Check, CheckContext
from engine.runtime.reasons import Reason


def on_table(context: CheckContext) -> Iterator[Check]:
    target = context.target
    if not is_imbalanced(target, context.plan):
        return
    shares = class_counts(target.y[context.plan.final]) / len(context.plan.final)
    present = [(share, name) for share, name in zip(shares, target.classes, strict=False) if share]
    (most, commonest), (least, rarest) = max(present), min(present)
    unequal = Reason("unequal", commonest=commonest, most=most, rarest=rarest, least=least)
    if handled := context.metric in (None, "balanced_error"):
        reason, remedy = Reason("balanced", unequal=unequal), Reason("use_error_rate")
    else:
        reason, remedy = Reason("unbalanced", unequal=unequal), Reason("use_balanced_error")
    changes = {"metric": "error" if handled else "balanced_error"}
    yield Check("imbalance", (target.name,), reason, remedy, changes, handled)
