"""How the predictions or the logs of a model trained elsewhere were read."""

from engine.study.schema import Logged, Predicted

TEMPLATES = {
    "test_as_validation": "There are no validation rows, so the test rows serve as those.",
    "rows_without_a_set": "Left out for having no set: {count:counted,row}.",
    "rows_without_values": "Left out for lacking a true value or a prediction: "
    "{count:counted,row}.",
    "read_as_logits": "The numbers in {columns:listed} are read as logits.",
    "class_order": "The probabilities are read as of {classes:listed,10}.",
    "read_as_confidence": "“{column}” is read as the probability of the predicted class.",
    "read_as_probability": "“{column}” is read as the probability of “{label}”.",
    "at_the_stopping_point": "The errors are those at the stopping point, {unit} {step:grouped}.",
    "runs_averaged": "The {count} runs are averaged as folds.",
    "runs_differ": "They last {shortest:grouped} to {longest:grouped} {unit}s. One that has ended "
    "keeps its last values.",
    "counted_from_zero": "The log counts {unit}s from 0; here they count from 1.",
    "no_training_curve": "The training {measure} is not logged, so the validation curve stands "
    "alone.",
    "log_raised": "The {measure} goes below 0, so the curves are raised by {by}. A gap cannot be "
    "weighed against such an error: for a verdict, follow another measure.",
}


def offer(found: Predicted | Logged) -> str:
    """The question to put to the user."""
    if isinstance(found, Logged):
        return "This looks like a training log. Show its curves and the stopping point?"
    unsealing = ", with its test rows as validation rows" if found.test_as_validation else ""
    return f"This looks like a model's predictions. Diagnose that model{unsealing}?"
