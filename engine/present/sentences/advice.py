"""Advice in words."""

from collections.abc import Iterable

from engine.models.family import Axis
from engine.runtime.formatting import number

TEMPLATES = {
    # What was measured, or read off a curve.
    "measured": "{action}: {error}{gain}.",
    "unsure": "{action}: {error}{gain}, though that could be chance.",
    "measured_on_a_sample": "{action}: {error}{gain} on a sample of the rows.",
    "gain": " ({error:measure} −{share:percent})",
    "for_benefit": "{action}: {error}. {why}",
    "closer": "The average miss falls by {share:percent}, though the squared error, which a few "
    "rows decide, shows no clear gain.",
    "now_negative": "{share:few|capital} of the predictions are negative now, and no target is.",
    "and_move": "{action}; {move:uncapital}",
    "log_target": "Fit the target's logarithm",
    "no_log_target": "Fit the target itself, not its logarithm",
    "log_columns": "Take the {columns:plural,logarithm,logarithms} of {columns:listed,3}",
    "log_both": "Take the logarithms of the target and of {columns:listed,3}",
    "add_terms": "Add {terms}",
    "add_trend": "Add a trend along “{column}”",
    "no_date_parts": "Leave out the dates' hour, weekday and season",
    "read_as_labels": "Read {columns:listed,3} as labels, not as amounts",
    "leave_out_idle": "Leave out {columns:listed}, which {columns:plural,says,say} little",
    "never_below_zero": "Predict nothing below 0",
    "train_on_deployment": "Train on some of the deployment rows, and validate on the rest",
    "in_folds": "{action}, validated in {folds} folds",
    "move": "{steps:moves}",
    "use_model": "Use {model}",
    "use_blend": "Use the blend of strong models",
    "use_plain_blend": "Use the blend of strong models, which needs no logarithms or terms",
    "train_to": "Train for longer, to step {step:grouped}",
    "stop_at": "Stop early, at step {step:grouped}",
    "past_the_grid": "{action}: the curve is still falling at its end.",
    "diverges": "Training diverges. Lower the learning rate to {rate}.",
    "still_falling_to": "Train for longer, to step {step:grouped}: the validation error is still "
    "falling.",
    "more_terms": "Collect many more rows: the model has more terms than these can pin down.",
    "more_rows": "Collect more rows: the validation error's forecast is −{twice:percent} for twice "
    "as many and −{tenfold:percent} for ten times.",
    "match_first": "{action}: the deployment data spells the classes differently.",
    "count_classes_equally": "Measure the balanced error, so that every class counts equally.",
    # The classic remedies for each verdict.
    "add_columns": "Collect columns that say more about the target.",
    "derive_columns": "Add columns that say more about the target, or ratios and logarithms of "
    "these.",
    "drop_columns": "Leave out columns that say little about the target.",
    "add_relevant_columns": "Add columns that bear on the target, and check that it is the right "
    "one.",
    "add_new_information": "To do much better, add columns that say something new about the "
    "target.",
    "like_rows": "Collect training rows like the deployment data: up to −{gain:percent}. {cause}",
    "recent_rows": "Retrain on recent rows as they arrive: up to −{gain:percent}. {cause}",
    "columns_moved": "What moved: {columns:listed}.",
    "no_column_moved": "No column moved clearly, so the target's relation to them, or its noise, "
    "may have changed.",
    "retrain": "Retrain on the latest rows, and again as new ones arrive.",
    "larger_validation": "Trust the test error, and tune on a larger validation set or with "
    "K-fold. Judge the next model on fresh test rows.",
    # What would settle a doubt.
    "narrow_intervals": "Hold out or collect more rows, to narrow the intervals.",
    "answer_the_warning": "Answer that warning under Checks.",
    "use_original_rows": "Open the table as it was before any oversampling.",
    "simplify_or_add_rows": "Choose a simpler setting or another family, or collect more rows.",
    "collect_positives": "Collect more rows of the rarer classes.",
    # For a model trained elsewhere.
    "larger_model": "Use a larger model, or another kind of model.",
    "regularise_less": "Regularise less.",
    "try_longer": "Train for longer.",
    "collect_rows": "Collect more training rows.",
    "regularise_more": "Regularise more, or use a smaller model.",
    "try_stopping": "Stop training early.",
    "compare_columns": "Compare the two sets' columns to see how they differ.",
    "check_alignment": "Check that the predictions are in the same order and units as the true "
    "values.",
    "enter_bayes_error": "Enter a Bayes error: that of an expert, or of the best model that you "
    "know.",
    "log_diverges": "Lower the learning rate: training diverges.",
    "keep_step": "Keep the model of {unit} {step:grouped}: −{gain:percent} against the last one.",
    "still_falling": "Train for longer: the validation error is still falling.",
}


def moves(steps: Iterable[tuple[Axis, float, float]]) -> str:
    """Such as "Lower the degree to 3 and raise λ to 0.1"."""
    text = " and ".join(
        f"{'raise' if new > old else 'lower'} {_noun(axis)} to {number(new)}"
        for axis, old, new in steps
        if new != old
    )
    return text[:1].upper() + text[1:]


def _noun(axis: Axis) -> str:
    return axis.label if len(axis.label) == 1 else f"the {axis.label.lower()}"
