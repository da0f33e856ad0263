"""The verdict in words: its headline, its evidence, how sure it is, and the notes under it."""

from engine.diagnosis.result import Diagnosis, GapKind

# For each fault: plain words, and the textbook's.
FAULTS: dict[GapKind, tuple[str, str]] = {
    "avoidable_bias": ("The model is too simple", "underfitting, high bias"),
    "variance": ("The model has memorised its training rows", "overfitting, high variance"),
    "mismatch": ("Your deployment data is different", "data mismatch"),
    "drift": ("The data changes over time", "drift, a data mismatch"),
    "val_overfit": ("The validation error is too hopeful", "overfitting to the validation set"),
    "further_drift": ("The latest data is different again", "further drift, a data mismatch"),
}

TEMPLATES = {
    # Headlines.
    "fault": "{gap.kind:fault}",
    "mild_bias": "The model is a little too simple",
    "mild_variance": "The model overfits a little",
    "short_of_rows": "The model is short of rows",
    "no_signal": "Nothing clearly beats guessing",
    "inconclusive": "Too early to tell",
    "good_fit": "No model we tried does far better",
    "close_to_bayes": "The model is close to the best possible",
    # The error.
    "standing": "{error:capital}",
    "standing_in_per_cent": "{error:capital} ({share:fine_percent} of the mean)",
    # Evidence.
    "bias_part": "Bias is {share:percent} of the error: more rows will not remove it, but a better "
    "model would.",
    "variance_part": "Variance is {share:percent} of the error: more rows or a steadier model "
    "would remove it.",
    "variance_beyond_rows": "Variance is {share:percent} of the error: this model overfits however "
    "many rows it gets, but a steadier one would not.",
    "magnified": "The validation rows magnify the model's {part:part|lower}, which makes it look "
    "like a mismatch, but a better model removes that too.",
    "part_and_remedy": "{part} The best change takes away {gain:percent}.",
    "largest_gap": "{gap}",
    "blunted": "A more detailed model would have less bias, but the validation rows undo that "
    "gain: the blend is {gap.value} worse on them than on rows like its training rows.",
    "little_signal": "The columns say little: the model is only {share:percent} better than "
    "guessing. {rest}",
    "change_and_rows": "{change} {rows}",
    "left_out_might_help": "{shown} What {columns:listed,3} might add is not counted, as "
    "{columns:plural,it is,they are} not used.",
    "no_change_helps": "No change that was tried helps much.",
    "small_change": "The best change that was tried takes away {gain:percent} of the error.",
    "tenfold_gain": "Ten times the rows should take away {share:percent}.",
    "held_out_error": "On held-out rows: {error}.",
    "against_guessing": "On held-out rows: {error}. Guessing: {guess}.",
    "no_clear_fault": "No fault is clear. {standing}",
    # Confidence.
    "interval": "the gap is {gap.low} to {gap.high} (95% interval)",
    "gain_interval": "that change takes away {low:percent} to {high:percent} (95% interval)",
    "room_interval": "{low:percent} to {high:percent} of the error could go (95% interval)",
    "sure": "Sure: {interval}.",
    "may_be_small": "Fairly sure: {interval}, so the fault is real but may be small.",
    "other_part_as_large": "Fairly sure: {interval}, but {other:part|lower} may be as large.",
    "of_the_best": "Fairly sure: for the blend {interval}.",
    "rests_on_a_forecast": "This rests on a forecast, whose 80% range is {low:percent} to "
    "{high:percent}.",
    "without_a_forecast": "The rows are too few for a forecast, so this rests on the training "
    "error.",
    "fault_without_intervals": "How sure this is cannot be told from errors alone: give per-row "
    "predictions.",
    "may_be_weak": "A weak pattern could still show with more rows.",
    "gain_at_most": "At the lucky end of its 95% interval, the best change gives: {error}.",
    "room_at_most": "Up to {most:percent} of the error could still go (95% interval).",
    "none_can_be_better": "Nothing that was tried does better, even allowing for chance.",
    "good_without_intervals": "No gap is a tenth of its error, but errors alone give no intervals.",
    # Doubts about a good fit.
    "no_bayes_error": "Without a Bayes error, underfitting cannot be ruled out. Enter one.",
    "unsure_gain": "A change might take away {most:percent} of the error, or nothing (95% "
    "interval). More rows would tell.",
    "unsure_gap": "{gap.kind:gap} could be anything from {gap.low} to {gap.high} (95% interval). "
    "More held-out rows would tell.",
    "few_rows": "The model is scored on only {count:counted,row}.",
    "few_groups": "The model is scored on only {count:counted,group}.",
    "few_positives": "The model is scored on only {count:counted,row} outside the class “{label}”.",
    "open_leak": "{columns:listed} may give the target away, which makes any model look good.",
    "open_groups": "Rows that share {columns:listed} lie in several sets, which makes any model "
    "look good.",
    "open_interpolated": "Some rows seem made from others, which makes any model look good.",
    "wild_beyond_range": "Just beyond the range of “{column}” this model's fits disagree wildly, "
    "and a few new rows will fall there.",
    # Notes.
    "another_finding": "Also a finding: {gap.kind:gap|lower}. {gap}",
    "rare_class": "The model finds only {recall:percent} of the rows of the rare class “{label}”, "
    "which this error hardly shows.",
    "bayes_estimated": "The Bayes error is estimated at {error} ({low} to {high}): what the best "
    "model should reach with ten times the rows.",
    "below_bayes": "The held-out error ({error}) is below the Bayes error that you entered, so "
    "that figure is too high or the model sees something that it should not.",
    "variance_may_be_harmless": "Some models, such as forests, always score far better on their "
    "training rows. Check that a simpler or more regularised one really lowers the held-out error.",
    "blend_on_a_sample": "The blend was tried on a sample of the rows.",
}
TERMS = {
    "short_of_rows": "more rows would help",
    "good_fit": "good fit",
    "no_signal": "no signal",
    "inconclusive": "inconclusive",
}


def textbook_term(diagnosis: Diagnosis) -> str:
    return FAULTS[diagnosis.fault.kind][1] if diagnosis.fault else TERMS[diagnosis.verdict]
