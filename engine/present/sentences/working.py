"""What the window says while a verdict or a remedy is being worked out."""

from engine.analyses.best_model import BEST_FAMILY
from engine.diagnosis.result import Diagnosis, ErrorValue
from engine.pipeline.results import Results
from engine.present.sentences import say
from engine.present.sentences.budget import error_words
from engine.runtime.reasons import Reason
from engine.study.schema import MetricName

IMPROVING = "Applying the best remedy, again and again, until none helps beyond chance."


def awaited(results: Results) -> str:
    """What the verdict waits for. It names stages, as the tasks change too fast to read."""
    if results.study.outside is not None:
        return "Reading the model's results."
    if "data" in results.pending:
        return "Reading the table and checking its columns."
    if "evaluation" in results.pending:
        return "Fitting the model, and scoring it on rows that it has not seen."
    if results.study.model == BEST_FAMILY:
        return "Refitting the model on fewer rows, to forecast what more rows would give."
    return "Trying stronger models on the same rows, to see how low the error can go."


def early_standing(results: Results) -> str:
    """The validation error in plain words, which is known well before the verdict."""
    error = results.ladder.errors["val"] if results.ladder else None
    if error is None or results.metric is None:
        return ""
    unit = results.target.unit if results.target else ""
    return say(Reason("standing", error=ErrorValue(error, results.metric.name, unit)))


def before_alone(before: Diagnosis, metric: MetricName | None) -> str:
    """For a remedy whose result is not known yet, or is measured by another metric."""
    return f"Before: {error_words(ErrorValue(before.errors['val'] or 0.0, metric, before.unit))}."
