"""The verdict in words: its headline, its evidence, how sure it is, and the notes under it."""

from engine.diagnosis.result import Diagnosis, GapKind

# For the largest finding: plain words, and the textbook's.
FAULTS: dict[GapKind, tuple[str, str]] = {
    "avoidable_bias": ("The model is too simple", "underfitting, high bias"),
    "variance": ("The model has memorised its training rows", "overfitting, high variance"),
    "mismatch": ("Your deployment data is different", "data mismatch"),
    "drift": ("The data changes over time", "drift, a data mismatch"),
    "val_overfit": ("The validation error is too hopeful", "overfitting to the validation set"),
    "further_drift": ("The latest data is different again", "further drift, a data mismatch"),
}
ROWS_FOR = {"mismatch": "deployment rows"}
ROWS_FOR |= dict.fromkeys(("val_overfit", "further_drift"), "validation and test rows")

TEMPLATES = {
    # Headlines.
    "fault": "{gap.kind:fault}",
    "mild_bias": "The model is a little too simple",
    "mild_variance": "The model overfits a little",
    "short_of_rows": "The model is short of rows",
    "no_signal": "Nothing clearly beats guessing",
    "inconclusive": "Too early to tell",
    "nothing_clearly_better": "No model we tried does clearly better",
    "nothing_far_better": "No model we tried does far better",
    "close_to_bayes": "The model is close to the best possible",
    # Evidence.
    "largest_gap": "{gap}",
    "gap_and_forecast": "{gap} No other model does much better, but ten times the rows should take "
    "away {gain:percent}.",
    "held_out_error": "The held-out error is {error}.",
    "against_guessing": "The held-out error is {error}, against {guess} for guessing.",
    "no_clear_fault": "No gap is clearly a fault. {standing}",
    # Confidence.
    "interval": "the gap is {gap.low} to {gap.high} (95% interval)",
    "open_interval": "the gap is at least {gap.low}, and may be vastly more",
    "sure": "Sure: {interval}.",
    "may_be_small": "Fairly sure: {interval}, so it is real but may be small.",
    "other_gap_as_large": "Fairly sure: {interval}, but {other:gap|lower} may be as large.",
    "rests_on_a_forecast": "Fairly sure: the gap is real, but its cure rests on a forecast.",
    "fault_without_intervals": "How sure this is cannot be told from errors alone: give per-row "
    "predictions.",
    "may_be_weak": "A weak pattern could still show with more rows.",
    "ruled_out": "The intervals rule out any fault as large as {share:percent} of the validation "
    "error.",
    "good_without_intervals": "No gap is a tenth of its error, but errors alone give no intervals.",
    # Doubts about a good fit.
    "no_bayes_error": "Without a Bayes error, underfitting cannot be ruled out. Enter one.",
    "wide_interval": "{kind:gap} could be as much as {most}, beside a validation error of {val}. "
    "More {kind:rows_for} would narrow that.",
    "unexplained_lead": "{model} does {gain:percent} better, though no one gap explains it. More "
    "rows would narrow the intervals.",
    "no_better_than_guessing": "This model does no better than guessing, though another does. Try "
    "others.",
    "open_leak": "{columns:listed} may give the target away, which makes any model look good. "
    "{remedy}",
    "open_groups": "Rows that share {columns:listed} lie in several sets, which makes any model "
    "look good. {remedy}",
    "wild_beyond_range": "Just beyond the range of “{column}” this model's fits disagree wildly, "
    "and a few new rows will fall there. {remedy}",
    "wild_with_fewer_rows": "With somewhat fewer rows this model goes wild on a few unusual ones, "
    "and so it may on new rows beyond the range seen. {remedy}",
    "rare_class": "The model finds only {recall:percent} of the rows of the rare class “{label}”, "
    "which this error hardly shows. {remedy}",
    # Notes.
    "another_finding": "Also a finding: {gap.kind:gap|lower}. {gap}",
    "levelled_off": "{curve}",
    "bayes_estimated": "The Bayes error is at most {error}, the lowest held-out error of the "
    "reference models ({model:lower}). A model that was not tried might go lower.",
    "below_bayes": "The held-out error ({error}) is below the Bayes error that you entered, so "
    "that figure is too high or the model sees something that it should not.",
    "tiny_error": "The error is only {share:percent} of that of guessing. Gains under "
    "{least:percent} of the latter count as none, even where they are a large part of what is "
    "left.",
    "variance_may_be_harmless": "Some models, such as forests, always score far better on their "
    "training rows. Check that a simpler or more regularised one really lowers the held-out error.",
    "references_on_a_sample": "The reference models saw a sample: {fits:counted,fit} of up to "
    "{rows:grouped} training rows.",
    # The reference models.
    "grid_best": "The grid's best setting",
    "family": "{label}",
    "kernel_model": "A smooth kernel model",
    "chosen_terms": "A sum of a few chosen terms",
    "blend_of_two": "A blend of two models",
}
TERMS = {"good_fit": "good fit", "no_signal": "no signal", "inconclusive": "inconclusive"}


def textbook_term(diagnosis: Diagnosis) -> str:
    findings = diagnosis.ladder.findings
    return FAULTS[findings[0].kind][1] if findings else TERMS[diagnosis.verdict]
