"""Every threshold and budget behind a diagnosis. The benchmarks `real` and `calibration` judge a
change."""

# A gap or a gain is a finding if it is large by both of these measures, and beyond chance.
MATERIAL_SHARE = 0.1  # Of the higher of its two errors.
NEGLIGIBLE_SHARE_OF_GUESS = 1e-6  # Of the error of guessing; below it lie rounding errors.

# Verdicts.
SHORT_OF_ROWS_SHARE = 0.25  # Of the error, that ten times the rows should take away.
UNSETTLED_SHARE = 0.3  # A gap or gain that could be chance, or could be this large, is left open.
FEWEST_UNITS = 10  # Validation rows, groups, or rows outside the commonest class.

# The words for a verdict.
MILD_SHARE = 0.25  # A fault is mild if a change gains less than this share of the error.
RIVAL_RATIO = 0.75  # Bias and variance are close if the smaller is this share of the larger.
LEAST_RELATIVE_SPREAD = 0.02  # Of a target over its mean, for its error to be given in per cent.
RARE_CLASS_RATIO = 0.2  # A class is rare below this share of the commonest one's rows,
LEAST_RECALL = 0.5  # and overlooked if the model finds less than this share of it.

# Remedies. Each number is a share of the selected model's validation error.
LEAST_SURE_GAIN = 0.03  # For a gain that is beyond chance; any other must be material.
EQUAL_ERROR_SHARE = 0.01  # Within this, moving one control is as good as moving two.
LEVEL_SHARE = 0.05  # A curve that changes by less has levelled off.
NOTICEABLE_SHARE = 0.02  # The least that stopping early or training longer must change.
STRONG_LOGARITHM_SHARE = 0.25  # Of the absolute error. Such a logarithm goes before the blend.
FEWEST_CHANGED_ROWS = 6  # Even if all of them get better, fewer fail a sign test.
FEWEST_DEPLOYMENT_ROWS = 40  # Validation rows, for half of them to be trained on in a trial.

# Intervals, by the Bayesian bootstrap.
BOOTSTRAP_DRAWS = 2000
BOOTSTRAP_BUCKETS = 512  # More units are pooled at random, which keeps the spread of a mean.
# A sample usually lacks the rare large losses. That cancels in a paired difference, but between two
# sets it would pass for a gap, so that interval is widened.
SET_WIDENING = 1.15

# The work that a trial of another family may do.
MOST_TRIAL_FITS = 20  # A study with more is tried, and the remedy applied, under K-fold,
TRIAL_FOLDS = 10  # with at most so many folds.
TRIAL_ROWS, TRIAL_CELLS = 50_000, 600_000  # Over all fits. Past these the blend gets a sample.
FEWEST_TRIAL_ROWS = 1000  # No fit's training rows are thinned below this.
SAMPLE_HELD_OUT_ROWS = 8000  # A sample is scored on about so many rows.
# The window's first verdict, and the blend's forecast, need only these many held-out rows,
FIRST_LOOK_HELD_OUT_ROWS = 1500
FIRST_LOOK_SHARE = 0.25  # and this share of the training rows that a trial may have.
ROWS_PER_TERM = 30  # With more, a polynomial has no variance for the lasso to remove.
LASSO_TERMS = 500  # Shared among the classes.
LASSO_LAMBDA = 1e-3  # The least that is tried.
